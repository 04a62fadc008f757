//! Live controls for hair, wind, weight maps and deformers. Each overrides a value of the scene.

use egui::{Label, RichText, Slider, SliderClamping, Ui};
use primrow::scene::schema::prim::VISIBILITY;
use primrow::scene::schema::{globals, hair, rig, sim, types};
use primrow::scene::{Container, Path, Value};

use super::form::{Form, section};
use super::ramp;
use crate::document::Document;

/// The most prims whose controls show at once. A selection narrows them.
const LISTED: usize = 24;

/// The strongest wind on a slider, in metres a second: a gale.
const GALE: f32 = 20.0;

pub fn show(ui: &mut Ui, document: &mut Document) {
    let all = &document.survey.controlled;
    let is_selected = |path: &Path| document.selection.iter().any(|&root| path.starts_with(root));
    let is_narrowed = all.iter().any(is_selected);
    let shown: Vec<_> =
        all.iter().copied().filter(|it| !is_narrowed || is_selected(it)).take(LISTED).collect();

    let hint = match shown.is_empty() {
        true => "This scene has no bound hair, weight maps or deformers.",
        false => "Ctrl+S saves your changes as a layer over the scene.",
    };
    ui.add(Label::new(RichText::new(hint).weak()).wrap());
    let root = document.prim(Path::ROOT).unwrap_or_default();
    let metres =
        root.data.get(globals::METERS_PER_UNIT).filter(|it| *it > 0.0).unwrap_or(0.01) as f32;

    for path in shown {
        let Some(prim) = document.prim(path) else { continue };
        let mut edits = Vec::new();
        let mut reverts = false;
        ui.separator();
        ui.horizontal_wrapped(|ui| {
            ui.strong(path.to_string());
            reverts = document.is_edited(path) && ui.small_button("Revert").clicked();
        });
        let form = &mut Form::new(&prim.data, &mut edits);
        ui.push_id(path, |ui| {
            if prim.kind == types::BASIS_CURVES && prim.data.source(hair::HAIR).is_some() {
                section(ui, "Hair", |ui| groom(ui, form));
                section(ui, "Simulation", |ui| simulation(ui, form, metres));
            }
            ramp::show(ui, form, &mut document.display.show_weights);
            deformers(ui, form);
        });

        // Otherwise each edit would simulate again from the start.
        if edits.iter().any(|(at, _)| sim::SIM.locator().covers(*at)) {
            edits.insert(0, (sim::LIVE.locator(), true.into()));
        }
        document.revert(|other, at| reverts && other == path && at != VISIBILITY.locator());
        edits.into_iter().for_each(|(at, value)| document.set(path, at, value));
    }
}

fn groom(ui: &mut Ui, form: &mut Form<'_>) {
    form.slider(ui, "Length", rig::HAIR_LENGTH_SCALE, 1.0, 0.0..=3.0);
    form.slider(ui, "Width", rig::HAIR_WIDTH_SCALE, 1.0, 0.0..=5.0);
    form.choice(ui, "Frames", hair::FRAME_MODE, &[hair::SMOOTH, hair::FACE]);
}

fn simulation(ui: &mut Ui, form: &mut Form<'_>, metres_per_unit: f32) {
    let mut is_on = form.data.get(sim::ENABLED) == Some(true);
    if ui.checkbox(&mut is_on, "Simulate while playing").changed() {
        form.set(sim::ENABLED, is_on);
    }
    if !is_on {
        return;
    }
    form.slider(ui, "Strength", sim::STRENGTH, 1.0, 0.0..=1.0);
    form.slider(ui, "Keep style", sim::STYLE, 3.0, 0.0..=20.0);
    form.slider(ui, "Resist bending", sim::BEND, 0.1, 0.0..=2.0);
    form.slider(ui, "Damping", sim::DAMPING, 0.2, 0.0..=1.0);

    let mut wind = form.data.get(sim::WIND).unwrap_or_default() * metres_per_unit;
    for (axis, name) in ["Wind X, m/s", "Wind Y, m/s", "Wind Z, m/s"].into_iter().enumerate() {
        let slider = Slider::new(&mut wind[axis], -GALE..=GALE).clamping(SliderClamping::Never);
        if ui.add(slider.text(name).max_decimals(2)).changed() {
            form.set(sim::WIND, wind / metres_per_unit);
        }
    }
    form.slider(ui, "Gusts", sim::GUST, 0.5, 0.0..=2.0);
    form.slider(ui, "Drag", sim::DRAG, 2.0, 0.0..=20.0);
}

fn deformers(ui: &mut Ui, form: &mut Form<'_>) {
    let envelope = |ui: &mut Ui, form: &mut Form<'_>| {
        form.slider(ui, "Envelope", rig::ENVELOPE, 1.0, 0.0..=1.0)
    };
    form.each(ui, "Blend", rig::BLEND, envelope);
    form.each(ui, "Displace", rig::DISPLACE, |ui, form| {
        form.slider(ui, "Amount", rig::AMOUNT, 1.0, -1.0..=1.0)
    });
    form.each(ui, "Kernel", rig::KERNEL, |ui, form| {
        envelope(ui, form);
        for (name, source) in form.data.container(rig::PARAMS).into_iter().flat_map(Container::iter)
        {
            if matches!(source.value(0.0).as_deref(), Some(Value::Float(_))) {
                form.slider(ui, name.as_str(), rig::PARAMS.locator().child(name), 0.0, -5.0..=5.0);
            }
        }
    });
}
