//! Widgets that read a value of a prim, and note an edit when the user changes it.

use std::ops::RangeInclusive;

use egui::{CollapsingHeader, ComboBox, Slider, SliderClamping, Ui};
use primrow::scene::{Container, DataSource, Field, Locator, Token};

/// The controls of one container in a prim's data, and the edits that they make.
pub struct Form<'a> {
    pub data: &'a Container,
    /// Where `data` lies in the prim.
    locator: Locator,
    edits: &'a mut Vec<(Locator, DataSource)>,
}

impl<'a> Form<'a> {
    /// A form for all of a prim's data.
    pub fn new(data: &'a Container, edits: &'a mut Vec<(Locator, DataSource)>) -> Self {
        Self { data, locator: Locator::ALL, edits }
    }

    pub fn set(&mut self, field: impl Into<Locator>, value: impl Into<DataSource>) {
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
            self.set(field, value);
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
