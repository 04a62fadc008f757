//! The layout of the window. Each panel is a function of the workspace.

mod controls;
mod details;
mod form;
mod menu;
mod outliner;
mod ramp;
mod stats;
mod timeline;
mod viewport;

use egui::{CentralPanel, Color32, Context, Frame, Panel, RichText, ScrollArea, Ui};

use crate::workspace::{Tab, Workspace};

const ERROR: Color32 = Color32::from_rgb(255, 130, 120);
const WARNING: Color32 = Color32::from_rgb(240, 190, 80);

pub fn set_style(context: &Context) {
    context.set_theme(egui::Theme::Dark);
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
        left.show(ui, |ui| outliner::show(ui, workspace));
        let right = Panel::right("tabs").default_size(300.0).size_range(widths);
        right.show(ui, |ui| tabs(ui, workspace));
    }
    let backdrop = Frame::NONE.fill(Color32::from_rgb(60, 62, 66));
    CentralPanel::no_frame().frame(backdrop).show(ui, |ui| viewport::show(ui, workspace));
    // Last, so that a key acts on what a click in the same frame selected.
    menu::take_shortcuts(ui, workspace);
}

fn tabs(ui: &mut Ui, workspace: &mut Workspace) {
    let warnings = match workspace.document.as_ref().map_or(0, |it| it.warnings.len()) {
        0 => RichText::new("Warnings"),
        count => RichText::new(format!("Warnings ({count})")).color(WARNING),
    };
    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        ui.selectable_value(&mut workspace.tab, Tab::Prim, "Prim");
        ui.selectable_value(&mut workspace.tab, Tab::Controls, "Controls");
        ui.selectable_value(&mut workspace.tab, Tab::Frame, "Frame");
        ui.selectable_value(&mut workspace.tab, Tab::Warnings, warnings);
    });
    ui.separator();

    let area = ScrollArea::both().id_salt(workspace.tab as u8).auto_shrink(false);
    area.show(ui, |ui| match (workspace.tab, &mut workspace.document) {
        (Tab::Prim, _) => details::show(ui, workspace),
        (Tab::Controls, _) => controls::show(ui, workspace),
        (Tab::Frame, Some(document)) => stats::show(ui, document),
        (Tab::Warnings, Some(document)) => stats::show_warnings(ui, document),
        (_, None) => {}
    });
}

/// A whole number with its thousands set apart.
fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};
    use std::sync::Arc;
    use std::time::Duration;

    use primrow::gpu::testing::TestDevice;

    use super::*;
    use crate::Options;

    #[derive(Debug)]
    struct Dropped(PathBuf);

    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            Err("it is opened by its name".into())
        }
    }

    /// Drops a file on the window, and runs frames until all is done.
    fn drop_on(workspace: &mut Workspace, context: &Context, file: PathBuf) {
        let mut input = egui::RawInput::default();
        input.dropped_files.push(Arc::new(Dropped(file)));
        loop {
            workspace.begin_frame().unwrap();
            let input = std::mem::take(&mut input);
            context.run_ui(input, |ui| show(ui, workspace)).textures_delta.clear();
            if !workspace.is_busy() {
                return;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[test]
    fn a_dropped_file_replaces_the_scene_unless_it_is_broken() {
        let device = TestDevice::new();
        let folder = tempfile::tempdir().unwrap();
        let files = [("a.usda", "def \"A\" {}"), ("b.usda", "def \"B\" {}"), ("c.usda", "def def")];
        let [first, second, broken] = files.map(|(name, text)| {
            let file = folder.path().join(name);
            std::fs::write(&file, format!("#usda 1.0\n{text}")).unwrap();
            file
        });
        let options = Options::new(|_, _| Ok(()));
        let context = Context::default();
        let mut workspace = Workspace::new(first, options, &device, &context);

        // The first file is still being read.
        drop_on(&mut workspace, &context, second);
        assert_eq!((&*workspace.title(), &workspace.error), ("b.usda - primrow", &None));
        drop_on(&mut workspace, &context, broken);
        assert!(workspace.error.as_ref().is_some_and(|error| error.contains("c.usda")));
        assert_eq!(workspace.document.unwrap().outline.rows(), ["/B".into()]);
    }
}
