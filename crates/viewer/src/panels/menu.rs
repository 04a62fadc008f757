//! The menus, and the keys that do the same.

use std::time::Instant;

use egui::{
    Align, Atom, AtomExt, Button, Grid, Key, KeyboardShortcut, Layout, MenuBar, Modifiers,
    RichText, ScrollArea, Ui,
};
use primrow::scene::schema::prim::VISIBILITY;

use super::display::MAX_REFINE;
use super::{WARNING, grouped};
use crate::display::{Display, Shading};
use crate::document::Document;
use crate::playback::Playback;
use crate::worker::{Change, Command, Steer};
use crate::workspace::{Leave, Tab, Workspace};

const MOUSE: [(&str, &str); 6] = [
    ("Orbit", "Drag, with or without Alt"),
    ("Pan", "Middle drag, or Ctrl+drag"),
    ("Zoom", "Scroll, or right drag"),
    ("Select", "Click"),
    ("Add to the selection", "Shift+click, or Ctrl+click"),
    ("Open a file", "Drop it on the window"),
];

const NONE: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const SHIFT: Modifiers = Modifiers::SHIFT;

/// A name, its keys, and what it does.
struct Item(&'static str, Modifiers, Key, fn(&mut Workspace));

const OPEN: &[Item] = &[Item("Open…", CTRL, Key::O, Workspace::choose_file)];

const FILE: &[Item] = &[
    Item("Reload", CTRL, Key::R, |it| it.send(Command::Change(Change::Reload))),
    Item("Save edits", CTRL, Key::S, |it| it.save(None)),
    Item("Save edits as…", CTRL.plus(SHIFT), Key::S, |it| it.save_as(None)),
    Item("Save screenshot", NONE, Key::F12, |it| it.send(Command::Screenshot)),
];

const QUIT: &[Item] = &[Item("Quit", CTRL, Key::Q, |it| it.leave(Leave::Quit))];

const SELECTION: &[Item] = &[
    Item("Frame", NONE, Key::F, |it| it.send(Command::Steer(Steer::Frame))),
    Item("Hide", CTRL, Key::H, |it| set_visible(it, false)),
    Item("Show", SHIFT, Key::H, |it| set_visible(it, true)),
    Item("Undo all hiding and showing", CTRL, Key::U, |it| {
        it.document.iter_mut().for_each(|it| it.revert(|_, at| at == VISIBILITY.locator()));
    }),
    Item("Select nothing", NONE, Key::Escape, |it| {
        it.document.iter_mut().for_each(|document| document.select(None, false));
    }),
];

const TIME: &[Item] = &[
    Item("Play or pause", NONE, Key::Space, |it| with_playback(it, |it| it.toggle(Instant::now()))),
    Item("Next frame", NONE, Key::ArrowRight, |it| with_playback(it, |it| it.step_by(1.0))),
    Item("Previous frame", NONE, Key::ArrowLeft, |it| with_playback(it, |it| it.step_by(-1.0))),
    Item("First frame", NONE, Key::Home, |it| with_playback(it, |it| it.time = it.start)),
    Item("Last frame", NONE, Key::End, |it| with_playback(it, |it| it.time = it.end)),
];

const DISPLAY: &[Item] = &[
    Item("Shaded, both or wireframe", NONE, Key::W, |it| {
        with_display(it, |it| {
            it.shading = match it.shading {
                Shading::Shaded => Shading::WireframeOnShaded,
                Shading::WireframeOnShaded => Shading::Wireframe,
                Shading::Wireframe => Shading::Shaded,
            }
        });
    }),
    Item("Bounds on or off", NONE, Key::B, |it| with_display(it, |it| it.bounds ^= true)),
    Item("Refine more", NONE, Key::PageUp, |it| {
        with_display(it, |it| it.refine += u32::from(it.refine < MAX_REFINE));
    }),
    Item("Refine less", NONE, Key::PageDown, |it| {
        with_display(it, |it| it.refine = it.refine.saturating_sub(1));
    }),
    Item("All switches", NONE, Key::D, |it| it.tab = Tab::Display),
];

pub fn take_shortcuts(ui: &Ui, workspace: &mut Workspace) {
    if workspace.dialog.is_none() {
        // A key without Shift would also match with it, so the later of two such items goes first.
        for item in [OPEN, FILE, QUIT].into_iter().flatten().rev() {
            (0..presses(ui, item)).for_each(|_| item.3(workspace));
        }
    }
    if workspace.dialog.is_none() && !ui.ctx().egui_wants_keyboard_input() {
        for item in SELECTION {
            workspace.deferred.extend((0..presses(ui, item)).map(|_| item.3));
        }
        for item in TIME.iter().chain(DISPLAY) {
            (0..presses(ui, item)).for_each(|_| item.3(workspace));
        }
    }
    if workspace.document.as_ref().is_none_or(|document| document.picks == 0) {
        for action in std::mem::take(&mut workspace.deferred) {
            action(workspace);
            ui.ctx().request_repaint();
        }
    }

    let dropped = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().into()));
    if let Some(file) = dropped {
        workspace.leave(Leave::Open(file));
        ui.ctx().request_repaint();
    }
}

fn presses(ui: &Ui, Item(_, modifiers, key, _): &Item) -> usize {
    let count = ui.input_mut(|input| input.count_and_consume_key(*modifiers, *key));
    if count > 0 {
        ui.ctx().request_repaint();
    }
    count
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    MenuBar::new().ui(ui, |ui| {
        let is_open = workspace.document.is_some();
        ui.menu_button("File", |ui| {
            items(ui, OPEN, workspace);
            ui.add_enabled_ui(!workspace.recent.files.is_empty(), |ui| {
                ui.menu_button("Open recent", |ui| recent(ui, workspace));
            });
            ui.separator();
            ui.add_enabled_ui(is_open, |ui| items(ui, FILE, workspace));
            ui.separator();
            items(ui, QUIT, workspace);
        });
        if is_open {
            for (name, all) in [("Selection", SELECTION), ("Time", TIME), ("View", DISPLAY)] {
                ui.menu_button(name, |ui| items(ui, all, workspace));
            }
        }
        if let Some(document) = &mut workspace.document {
            ui.menu_button("Camera", |ui| cameras(ui, document));
        }
        ui.menu_button("Help", |ui| {
            Grid::new("mouse").show(ui, |ui| {
                for (action, how) in MOUSE {
                    ui.strong(action);
                    ui.label(how);
                    ui.end_row();
                }
            })
        });
        if let Some(document) = &workspace.document {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| status(ui, document));
        }
    });
}

fn items(ui: &mut Ui, items: &[Item], workspace: &mut Workspace) {
    for Item(name, modifiers, key, run) in items {
        let keys = ui.ctx().format_shortcut(&KeyboardShortcut::new(*modifiers, *key));
        if ui.add(Button::new(*name).shortcut_text(keys)).clicked() {
            run(workspace);
        }
    }
}

/// A button for each of the files that were opened last.
pub fn recent(ui: &mut Ui, workspace: &mut Workspace) {
    let mut chosen = None;
    for file in &workspace.recent.files {
        let name = file.file_name().unwrap_or_default().display().to_string();
        let folder = file.parent().unwrap_or(file).display().to_string();
        // Where there is no room for both, it is the folder that is cut short.
        let folder = RichText::new(folder).weak().atom_shrink(true);
        let button = Button::new((name, Atom::grow(), folder)).frame_when_inactive(false);
        if ui.add(button.truncate()).on_hover_text(file.display().to_string()).clicked() {
            chosen = Some(file.clone());
        }
    }
    if let Some(file) = chosen {
        workspace.leave(Leave::Open(file));
    }
}

fn cameras(ui: &mut Ui, document: &mut Document) {
    let current = document.report.camera.map(|(path, _)| path);
    let mut steer = ui.radio(current.is_none(), "Free camera").clicked().then_some(Steer::Free);
    ScrollArea::vertical().show(ui, |ui| {
        for &path in &document.report.cameras {
            if ui.radio(current == Some(path), path.to_string()).clicked() {
                steer = Some(Steer::LookThrough(path));
            }
        }
    });
    if let Some(steer) = steer {
        document.send(Command::Steer(steer));
    }
}

/// Why the picture is not yet what the panels say.
fn status(ui: &mut Ui, document: &Document) {
    let text = match (document.frames_to_simulate(), document.slow_frame()) {
        (0, _) if document.report.is_compiling => "Compiling shaders…".into(),
        (0, Some(waited)) => format!("Drawing… {} s", waited.as_secs()),
        (0, None) => return,
        (frames, _) => format!("Simulating… {} frames to go", grouped(frames)),
    };
    ui.colored_label(WARNING, text);
}

fn set_visible(workspace: &mut Workspace, is_visible: bool) {
    if let Some(document) = &mut workspace.document {
        let selection = document.selection.clone();
        selection.into_iter().for_each(|path| document.set(path, VISIBILITY, is_visible));
    }
}

fn with_playback(workspace: &mut Workspace, action: impl FnOnce(&mut Playback)) {
    if let Some(document) = workspace.document.as_mut().filter(|it| it.playback.has_range()) {
        action(&mut document.playback);
    }
}

fn with_display(workspace: &mut Workspace, action: impl FnOnce(&mut Display)) {
    if let Some(document) = &mut workspace.document {
        action(&mut document.display);
    }
}
