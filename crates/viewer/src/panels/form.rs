//! Widgets that read a value of a prim, and note an edit when the user changes it.

use std::ops::RangeInclusive;

use egui::collapsing_header::CollapsingState;
use egui::{CollapsingHeader, ComboBox, Label, Sense, Slider, SliderClamping, Ui};
use primrow::scene::{Container, Field, Locator, Token, Value};

/// The controls of one container in a prim's data, and the edits that they make.
pub struct Form<'a> {
    pub data: &'a Container,
    /// Where `data` lies in the prim.
    locator: Locator,
    edits: &'a mut Vec<(Locator, Value)>,
}

impl<'a> Form<'a> {
    /// A form for all of a prim's data.
    pub fn new(data: &'a Container, edits: &'a mut Vec<(Locator, Value)>) -> Self {
        Self { data, locator: Locator::ALL, edits }
    }

    pub fn set(&mut self, field: impl Into<Locator>, value: impl Into<Value>) {
        let at = field.into().names().iter().fold(self.locator, |at, &name| at.child(name));
        self.edits.push((at, value.into()));
    }

    pub fn slider(
        &mut self,
        ui: &mut Ui,
        name: &str,
        field: impl Into<Locator>,
        default: f64,
        range: RangeInclusive<f64>,
    ) {
        let field = Field::<f64>::new(field);
        let mut value = self.data.get(field).unwrap_or(default);
        let slider = Slider::new(&mut value, range).clamping(SliderClamping::Never);
        if ui.add(slider.text(name).max_decimals(3)).changed() {
            // A saved layer holds a float, and has to give the same result.
            self.set(field, f64::from(value as f32));
        }
    }

    /// The first choice is the default.
    pub fn choice(&mut self, ui: &mut Ui, name: &str, field: Field<Token>, choices: &[Token]) {
        let current = self.data.get(field).unwrap_or(choices[0]);
        ComboBox::from_label(name).selected_text(current.as_str()).show_ui(ui, |ui| {
            for &choice in choices {
                if ui.selectable_label(choice == current, choice.as_str()).clicked() {
                    self.set(field, choice);
                }
            }
        });
    }

    /// A section for each container inside `field`.
    pub fn each(
        &mut self,
        ui: &mut Ui,
        kind: &str,
        field: Field<Container>,
        show: impl Fn(&mut Ui, &mut Form<'_>),
    ) {
        for (name, source) in self.data.container(field).into_iter().flat_map(Container::iter) {
            let Some(data) = source.as_container() else { continue };
            let mut inner = Form { data, locator: field.locator().child(name), edits: self.edits };
            section(ui, format!("{kind}: {name}"), |ui| show(ui, &mut inner));
        }
    }
}

pub fn section(ui: &mut Ui, title: impl Into<egui::WidgetText>, fill: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(title).default_open(true).show(ui, fill);
}

/// A section that starts closed, and whose title is cut short if it would widen the panel.
pub fn fold(ui: &mut Ui, id: impl egui::AsIdSalt, title: String, fill: impl FnOnce(&mut Ui)) {
    let state = CollapsingState::load_with_default_open(ui.ctx(), ui.id().with(id), false);
    let mut is_clicked = false;
    let mut header = state.show_header(ui, |ui| {
        is_clicked = ui.add(Label::new(title).truncate().sense(Sense::CLICK)).clicked();
    });
    if is_clicked {
        header.toggle();
    }
    header.body(fill);
}
