//! The controls of weight maps, with an editor for the keys of a ramp.

use egui::{DragValue, Slider, SliderClamping, Ui};
use primrow::glam::Vec3;
use primrow::scene::schema::weights::{self, COLORS, POSITIONS, VALUES};
use primrow::scene::{Array, Field, FromSource, Value};

use super::form::Form;

/// A longer ramp was made by a program, and is not for editing key by key.
const MAX_KEYS: usize = 32;

pub fn show(ui: &mut Ui, form: &mut Form<'_>, shows_weights: &mut bool) {
    if form.data.source(weights::WEIGHTS).is_some() {
        ui.checkbox(shows_weights, "Show weights as colours");
    }
    form.each(ui, "Weights", weights::WEIGHTS, |ui, form| {
        match form.data.get(weights::SOURCE).unwrap_or(weights::RAMP) {
            weights::RAMP => keys(ui, form, VALUES, value),
            weights::COLOR_RAMP => keys(ui, form, COLORS, color),
            _ => {}
        }
        form.slider(ui, "Gain", weights::GAIN, 1.0, -2.0..=2.0);
        form.slider(ui, "Bias", weights::BIAS, 0.0, -1.0..=1.0);
    });
}

fn keys<T: Copy>(
    ui: &mut Ui,
    form: &mut Form<'_>,
    field: Field<Array<T>>,
    edit: fn(&mut Ui, &mut T) -> bool,
) where
    Array<T>: FromSource + Into<Value>,
{
    let positions = form.data.get(POSITIONS).unwrap_or_default();
    let values = form.data.get(field).unwrap_or_default();
    if positions.len() != values.len() || !(1..=MAX_KEYS).contains(&values.len()) {
        return;
    }
    let mut keys: Vec<(f32, T)> = positions.iter().copied().zip(values.iter().copied()).collect();
    let mut is_changed = false;
    let mut added = None;
    let mut removed = None;
    for (index, (position, value)) in keys.iter_mut().enumerate() {
        ui.horizontal(|ui| {
            let dragged = DragValue::new(position).speed(0.005).prefix("at ").fixed_decimals(2);
            is_changed |= ui.add_sized([58.0, 18.0], dragged).changed() | edit(ui, value);
            if values.len() < MAX_KEYS
                && ui.small_button("+").on_hover_text("Add a key after this").clicked()
            {
                added = Some(index);
            }
            if values.len() > 1 && ui.small_button("−").on_hover_text("Remove this key").clicked()
            {
                removed = Some(index);
            }
        });
    }

    if let Some(index) = added {
        let (position, value) = keys[index];
        let next = keys.get(index + 1).map(|key| key.0);
        let between = next.map_or(position + 0.1, |next| next.midpoint(position));
        keys.insert(index + 1, (between, value));
    } else if let Some(index) = removed {
        keys.remove(index);
    }
    if is_changed || keys.len() != values.len() {
        form.set(POSITIONS, Array::from_iter(keys.iter().map(|key| key.0)));
        form.set(field, Array::from_iter(keys.iter().map(|key| key.1)));
    }
    let kinds = [weights::LINEAR, weights::STEP, weights::SMOOTH, weights::SPLINE];
    form.choice(ui, "Between keys", weights::INTERPOLATION, &kinds);
}

fn value(ui: &mut Ui, value: &mut f32) -> bool {
    ui.spacing_mut().slider_width = 80.0;
    ui.add(Slider::new(value, 0.0..=1.0).clamping(SliderClamping::Never).max_decimals(2)).changed()
}

fn color(ui: &mut Ui, color: &mut Vec3) -> bool {
    ui.color_edit_button_rgb(color.as_mut()).changed()
}
