//! The dialogs that choose a file, and the one that asks about unsaved edits.

use std::path::PathBuf;

use egui::{Align, Button, Id, Key, Label, Layout, Modal, RichText, ScrollArea, TextEdit, Ui};

use super::{ERROR, WARNING};
use crate::browser::{Browser, Entry};
use crate::workspace::{Dialog, Leave, Workspace};

const ROW: f32 = 20.0;

pub fn show(ui: &Ui, workspace: &mut Workspace) {
    let Some(mut dialog) = workspace.dialog.take() else { return };
    let room = ui.ctx().content_rect().size();
    let modal = Modal::new(Id::new("dialog")).show(ui.ctx(), |ui| match &mut dialog {
        Dialog::Open(browser) => {
            browse(ui, browser, room).map(|file| workspace.leave(Leave::Open(file)))
        }
        Dialog::Save(browser, then) => {
            browse(ui, browser, room).map(|file| workspace.save_to(file, then.take()))
        }
        Dialog::Unsaved(leave) => ask(ui, workspace, leave),
    });
    // An answer may have opened the next dialog.
    if modal.inner.is_none() && !modal.should_close() {
        workspace.dialog = Some(dialog);
    } else {
        ui.ctx().request_repaint();
    }
}

/// Gives something once the user has answered.
fn ask(ui: &mut Ui, workspace: &mut Workspace, leave: &Leave) -> Option<()> {
    ui.set_width(360.0);
    ui.heading("Save your edits?");
    ui.label("What you set with the controls, your variant choices and what you hid will be lost.");
    buttons(ui, |ui| {
        if ui.button("Save").clicked() || ui.input(|input| input.key_pressed(Key::Enter)) {
            workspace.save(Some(leave.clone()));
        } else if ui.button("Don't save").clicked() {
            workspace.leave_now(leave.clone());
        } else {
            return None;
        }
        Some(())
    })
}

fn browse(ui: &mut Ui, browser: &mut Browser, room: egui::Vec2) -> Option<PathBuf> {
    ui.set_width((room.x - 80.0).min(560.0));
    ui.heading(if browser.saves { "Save edits as a layer over the scene" } else { "Open a scene" });
    ui.horizontal(|ui| {
        let parent = browser.folder.parent().map(PathBuf::from);
        if ui.add_enabled(parent.is_some(), Button::new("Up")).clicked() {
            parent.inspect(|parent| browser.enter(parent));
        }
        ui.add(Label::new(browser.folder.display().to_string()).truncate());
    });
    ui.separator();

    let mut confirms = false;
    if let Some((entry, twice)) = entries(ui, browser, (room.y - 220.0).clamp(60.0, 300.0)) {
        if entry.is_folder && twice {
            browser.enter(&entry.path);
        } else if !(entry.is_folder && browser.saves) {
            browser.set_name(entry.name);
            confirms = twice;
        }
    }
    ui.separator();

    let mut name = browser.name.clone();
    let field = TextEdit::singleline(&mut name).hint_text("A name, or a whole path");
    let field = ui.add(field.desired_width(f32::INFINITY));
    if field.changed() {
        browser.set_name(name);
    }
    confirms |= field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if std::mem::take(&mut browser.wants_focus) {
        field.request_focus();
    }
    if let Some(remark) = &browser.remark {
        ui.colored_label(WARNING, remark);
    }

    let verb = match (browser.saves, &browser.replaced) {
        (false, _) => "Open",
        (true, None) => "Save",
        (true, Some(_)) => "Replace",
    };
    confirms |= buttons(ui, |ui| ui.button(verb).clicked());
    confirms.then(|| browser.confirm()).flatten()
}

/// Gives the entry that was clicked, and whether it was twice.
fn entries(ui: &mut Ui, browser: &Browser, height: f32) -> Option<(Entry, bool)> {
    let all = match &browser.entries {
        Ok(all) => all,
        Err(error) => {
            ui.label(RichText::new(format!("This folder can't be read: {error}")).color(ERROR));
            return None;
        }
    };
    let mut clicked = None;
    let area = ScrollArea::vertical().id_salt(&browser.folder).auto_shrink(false);
    area.max_height(height).min_scrolled_height(height).show_rows(
        ui,
        ROW,
        all.len(),
        |ui, rows| {
            for entry in &all[rows] {
                let text = format!("{}{}", entry.name, if entry.is_folder { "/" } else { "" });
                let row = Button::selectable(entry.name == browser.name, text).right_text("");
                let row = ui.add_sized([ui.available_width(), ROW], row.truncate());
                if row.clicked() {
                    // egui counts any click soon after a double one as a third.
                    clicked = Some((entry.clone(), row.double_clicked() || row.triple_clicked()));
                }
            }
        },
    );
    clicked
}

/// A row of buttons from the right, which ends with one that closes the dialog.
fn buttons<T>(ui: &mut Ui, fill: impl FnOnce(&mut Ui) -> T) -> T {
    ui.add_space(8.0);
    let size = egui::vec2(ui.available_width(), ROW);
    let row = ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let answer = fill(ui);
        if ui.button("Cancel").clicked() {
            ui.close();
        }
        answer
    });
    row.inner
}
