//! The layout of the window. Each panel is a function of the workspace.

mod controls;
mod details;
mod dialogs;
mod display;
mod form;
mod menu;
mod outliner;
mod properties;
mod ramp;
mod stats;
mod timeline;
mod values;
mod viewport;

use egui::{CentralPanel, Color32, Context, Frame, Panel, RichText, ScrollArea, Ui};

use crate::workspace::{Tab, Workspace};

const ERROR: Color32 = Color32::from_rgb(255, 130, 120);
const WARNING: Color32 = Color32::from_rgb(240, 190, 80);

pub fn set_style(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    // egui times a click by the frames that see its two ends, which a busy machine sets far apart.
    context.options_mut(|options| options.input_options.max_click_duration = 5.0);
    context.all_styles_mut(|style| {
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(190);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(215);
        style.visuals.selection.bg_fill = Color32::from_rgb(140, 84, 24);
        style.visuals.selection.stroke.color = Color32::WHITE;
        style.visuals.weak_text_alpha = 0.75;
        style.visuals.slider_trailing_fill = true;
        style.interaction.selectable_labels = false;
        // A blinking cursor would keep a still window busy.
        style.visuals.text_cursor.blink = false;
    });
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    Panel::top("menu").show(ui, |ui| menu::show(ui, workspace));
    if let Some(document) = &mut workspace.document {
        if document.playback.has_range() {
            // Left to find its own height, it would have the scene drawn at two sizes in a row.
            let bottom = Panel::bottom("timeline").exact_size(timeline::HEIGHT);
            bottom.show(ui, |ui| timeline::show(ui, document));
        }
        // Each leaves the picture a third of a small window.
        let widths = 150.0..=(ui.available_width() / 3.0).max(150.0);
        let left = Panel::left("outliner").default_size(240.0).size_range(widths.clone());
        left.show(ui, |ui| outliner::show(ui, document));
        let right = Panel::right("tabs").default_size(330.0).size_range(widths);
        right.show(ui, |ui| tabs(ui, workspace));
    }
    let backdrop = Frame::NONE.fill(Color32::from_rgb(60, 62, 66));
    CentralPanel::no_frame().frame(backdrop).show(ui, |ui| viewport::show(ui, workspace));
    dialogs::show(ui, workspace);
    // Last, so that a key acts on what a click in the same frame selected.
    menu::take_shortcuts(ui, workspace);
}

fn tabs(ui: &mut Ui, workspace: &mut Workspace) {
    let Workspace { document: Some(document), tab, filter, .. } = workspace else { return };
    let warnings = match document.report.warnings.len() {
        0 => RichText::new("Warnings"),
        count => RichText::new(format!("Warnings ({count})")).color(WARNING),
    };
    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.selectable_value(tab, Tab::Prim, "Prim");
        ui.selectable_value(tab, Tab::Controls, "Controls");
        ui.selectable_value(tab, Tab::Display, "Display");
        ui.selectable_value(tab, Tab::Frame, "Frame");
        ui.selectable_value(tab, Tab::Warnings, warnings);
    });
    ui.separator();

    document.inspects = *tab == Tab::Prim;
    ScrollArea::both().id_salt(*tab as u8).auto_shrink(false).show(ui, |ui| match tab {
        Tab::Prim => details::show(ui, document, filter),
        Tab::Controls => controls::show(ui, document),
        Tab::Display => display::show(ui, &mut document.display),
        Tab::Frame => stats::show(ui, &document.report),
        Tab::Warnings => stats::show_warnings(ui, document),
    });
}

/// A whole number with its thousands set apart.
fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
