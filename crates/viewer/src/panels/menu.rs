//! The menus, and the keys that do the same.

use std::time::Instant;

use egui::{Button, Grid, Key, KeyboardShortcut, MenuBar, Modifiers, ScrollArea, Ui};
use primrow::bridge::Purpose;
use primrow::render::View;
use primrow::scene::schema::prim::VISIBILITY;

use crate::document::Document;
use crate::playback::Playback;
use crate::tasks::Change;
use crate::workspace::{Request, Workspace};

const PURPOSES: [(Purpose, &str); 4] = [
    (Purpose::Default, "Default"),
    (Purpose::Render, "Render"),
    (Purpose::Proxy, "Proxy"),
    (Purpose::Guide, "Guide"),
];

const MOUSE: [(&str, &str); 6] = [
    ("Orbit", "Drag, with or without Alt"),
    ("Pan", "Middle drag, or Ctrl+drag"),
    ("Zoom", "Scroll, or right drag"),
    ("Select", "Click"),
    ("Add to the selection", "Shift+click, or Ctrl+click"),
    ("Open a file", "Drop it on the window"),
];

/// A name, its keys, and what it does.
struct Command(&'static str, Modifiers, Key, fn(&mut Workspace));

const FILE: &[Command] = &[
    Command("Reload", Modifiers::COMMAND, Key::R, |it| it.request(Request::Change(Change::Reload))),
    Command("Save screenshot", Modifiers::NONE, Key::F12, Workspace::screenshot),
    Command("Quit", Modifiers::COMMAND, Key::Q, |it| it.wants_to_quit = true),
];

const SELECTION: &[Command] = &[
    Command("Frame", Modifiers::NONE, Key::F, |it| it.with_document(Document::frame_selection)),
    Command("Hide", Modifiers::COMMAND, Key::H, |it| set_visible(it, false)),
    Command("Show", Modifiers::SHIFT, Key::H, |it| set_visible(it, true)),
    Command("Undo all hiding and showing", Modifiers::COMMAND, Key::U, |it| {
        it.edit(|document| {
            document.revert(|_, at| at == VISIBILITY.locator());
            Ok(())
        });
    }),
    Command("Select nothing", Modifiers::NONE, Key::Escape, |it| {
        it.document.iter_mut().for_each(|document| document.select(None, false));
    }),
];

const TIME: &[Command] = &[
    Command("Play or pause", Modifiers::NONE, Key::Space, |it| {
        with_playback(it, |it| it.toggle(Instant::now()))
    }),
    Command("Next frame", Modifiers::NONE, Key::ArrowRight, |it| {
        with_playback(it, |it| it.step_by(1.0))
    }),
    Command("Previous frame", Modifiers::NONE, Key::ArrowLeft, |it| {
        with_playback(it, |it| it.step_by(-1.0))
    }),
    Command("First frame", Modifiers::NONE, Key::Home, |it| {
        with_playback(it, |it| it.time = it.start)
    }),
    Command("Last frame", Modifiers::NONE, Key::End, |it| with_playback(it, |it| it.time = it.end)),
];

pub fn take_shortcuts(ui: &Ui, workspace: &mut Workspace) {
    let is_typing = ui.ctx().egui_wants_keyboard_input();
    let commands =
        FILE.iter().chain([SELECTION, TIME].into_iter().flatten().filter(|_| !is_typing));
    for Command(_, modifiers, key, run) in commands {
        for _ in 0..ui.input_mut(|input| input.count_and_consume_key(*modifiers, *key)) {
            run(workspace);
            ui.ctx().request_repaint();
        }
    }
    let dropped = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().into()));
    if let Some(file) = dropped {
        workspace.request(Request::Open(file));
    }
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    MenuBar::new().ui(ui, |ui| {
        for (name, commands) in [("File", FILE), ("Selection", SELECTION), ("Time", TIME)] {
            ui.menu_button(name, |ui| items(ui, commands, workspace));
        }
        if let Some(document) = &mut workspace.document {
            ui.menu_button("Display", |ui| display(ui, document));
            ui.menu_button("Camera", |ui| {
                workspace.with_document(|document| cameras(ui, document))
            });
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
    });
}

fn items(ui: &mut Ui, commands: &[Command], workspace: &mut Workspace) {
    for Command(name, modifiers, key, run) in commands {
        let keys = ui.ctx().format_shortcut(&KeyboardShortcut::new(*modifiers, *key));
        if ui.add(Button::new(*name).shortcut_text(keys)).clicked() {
            run(workspace);
        }
    }
}

fn display(ui: &mut Ui, document: &mut Document) {
    let settings = document.settings();
    ui.checkbox(&mut settings.shadows, "Shadows");
    ui.checkbox(&mut settings.all_strands, "All strands");
    ui.checkbox(&mut settings.scene_lights, "The scene's lights");
    ui.checkbox(&mut settings.show_weights, "Weight maps as colours");

    ui.separator();
    ui.weak("Purposes");
    let mut chosen = Vec::new();
    for (purpose, name) in PURPOSES {
        let mut is_drawn = document.purposes.contains(purpose);
        ui.checkbox(&mut is_drawn, name);
        chosen.extend(is_drawn.then_some(purpose));
    }
    let chosen = chosen.into_iter().collect();
    if std::mem::replace(&mut document.purposes, chosen) != chosen {
        document.runtime.bridge_mut().set_purposes(chosen);
    }
}

fn cameras(ui: &mut Ui, document: &mut Document) -> crate::Result<()> {
    let paths = document.renderer().cameras().to_vec();
    let view = document.settings().view;
    let current = match view {
        View::Free(_) => None,
        View::Prim(path) if paths.contains(&path) => Some(path),
        _ => paths.first().copied(),
    };
    if ui.radio(current.is_none(), "Free camera").clicked() {
        document.steer(|_| {})?;
    }
    ScrollArea::vertical().show(ui, |ui| {
        for path in paths {
            if ui.radio(current == Some(path), path.to_string()).clicked() {
                document.look_through(path);
            }
        }
    });
    Ok(())
}

fn set_visible(workspace: &mut Workspace, is_visible: bool) {
    workspace.edit(|document| {
        let selection = document.selection().to_vec();
        selection.into_iter().try_for_each(|path| document.set(path, VISIBILITY, is_visible))
    });
}

fn with_playback(workspace: &mut Workspace, action: impl FnOnce(&mut Playback)) {
    if let Some(document) = workspace.document.as_mut().filter(|it| it.playback.has_range()) {
        action(&mut document.playback);
    }
}
