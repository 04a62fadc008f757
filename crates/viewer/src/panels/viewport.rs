//! The picture, the pointer on it, and the messages over it.

use std::time::{Duration, Instant};

use egui::emath::GuiRounding;
use egui::{
    Align2, Area, Color32, Frame, Label, PointerButton, Rect, Response, Sense, Stroke, StrokeKind,
    Ui, Vec2, pos2, vec2,
};
use primrow::glam::DVec2;

use super::{ERROR, menu};
use crate::display::Mask;
use crate::document::Document;
use crate::painter;
use crate::worker::{Command, Steer};
use crate::workspace::Workspace;

/// A drag or a scroll of this many points doubles the size of things.
const POINTS_PER_DOUBLING: f32 = 240.0;

/// Work that ends sooner than this shows no message, which would only flicker.
const QUICK: Duration = Duration::from_millis(250);
const NOTE_SHOWS: Duration = Duration::from_secs(4);

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let scale = ui.pixels_per_point();
    let rect = ui.available_rect_before_wrap().round_to_pixels(scale);
    let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
    if let Some(document) = &mut workspace.document {
        let size = [rect.width(), rect.height()].map(|side| ((side * scale).round() as u32).max(1));
        document.viewport = Some((size, scale));
        if let Some([width, height]) = document.picture {
            // Until the worker has followed a new size, the old picture keeps its shape.
            let shown = fitted(vec2(width as f32, height as f32), rect).round_to_pixels(scale);
            let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
            ui.painter().image(painter::SCENE, shown, whole, Color32::WHITE);
            mask(ui, document, shown);
            follow_pointer(ui, &response).into_iter().for_each(|it| document.send(it));
        }
    }
    show_progress(ui, rect, workspace);
    show_messages(ui, rect, workspace);
}

/// The largest rectangle of a shape in the middle of `room`.
fn fitted(shape: Vec2, room: Rect) -> Rect {
    Rect::from_center_size(room.center(), shape * (room.size() / shape).min_elem())
}

/// Covers what the picture shows beyond the frame of a scene's camera.
fn mask(ui: &Ui, document: &Document, picture: Rect) {
    let color = match document.display.mask {
        Mask::Off => return,
        Mask::Dimmed => Color32::from_black_alpha(170),
        Mask::Opaque => Color32::BLACK,
    };
    let Some((_, camera)) = document.report.camera else { return };
    let window = vec2(camera.window.x as f32, camera.window.y as f32);
    let frame = fitted(window, picture).round_to_pixels(ui.pixels_per_point());
    let bars = [
        picture.with_max_x(frame.left()),
        picture.with_min_x(frame.right()),
        picture.with_max_y(frame.top()),
        picture.with_min_y(frame.bottom()),
    ];
    for bar in bars.into_iter().filter(Rect::is_positive) {
        ui.painter().rect_filled(bar, 0.0, color);
    }
    let line = Stroke::new(1.0, Color32::from_gray(130));
    ui.painter().with_clip_rect(picture).rect_stroke(frame, 0.0, line, StrokeKind::Outside);
}

fn follow_pointer(ui: &Ui, response: &Response) -> Option<Command> {
    let modifiers = ui.input(|input| input.modifiers);
    let scale = ui.pixels_per_point();
    let is_pick = response.clicked() && !modifiers.alt;
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| is_pick) {
        let pixel = (pointer - response.rect.min) * scale;
        let toggles = modifiers.shift || modifiers.command;
        return Some(Command::Pick { pixel: [pixel.x as u32, pixel.y as u32], toggles });
    }

    let drag = response.drag_delta();
    let is_held = |button| drag != Vec2::ZERO && response.dragged_by(button);
    let points = DVec2::new(drag.x.into(), drag.y.into());
    let zoom = |it: f32| (it / POINTS_PER_DOUBLING).exp2();
    let scrolled = ui.input(|input| zoom(input.smooth_scroll_delta.y) * input.zoom_delta());

    let pans = is_held(PointerButton::Primary) && modifiers.command;
    let steer = if pans || is_held(PointerButton::Middle) {
        Steer::Pan(points * f64::from(scale))
    } else if is_held(PointerButton::Primary) {
        Steer::Tumble(points)
    } else if is_held(PointerButton::Secondary) {
        Steer::Zoom(zoom(drag.x + drag.y).into())
    } else if response.hovered() && scrolled != 1.0 {
        Steer::Zoom(scrolled.into())
    } else {
        return None;
    };
    Some(Command::Steer(steer))
}

/// What is being waited for, or else in an empty window how to begin.
fn show_progress(ui: &Ui, rect: Rect, workspace: &mut Workspace) {
    let counted = |ui: &mut Ui, step: &str, since: Instant| {
        ui.add(Label::new(format!("{step}… {} s", since.elapsed().as_secs())).extend());
    };
    let step = workspace.document.as_ref().and_then(|document| document.step);
    if let Some(opening) = &workspace.opening {
        let step = format!("Reading {}", opening.name.file_name().unwrap_or_default().display());
        let started = opening.started;
        if started.elapsed() > QUICK {
            card(ui, rect, Align2::CENTER_CENTER, "reading", |ui| {
                counted(ui, &step, started);
                if ui.button("Stop").clicked() {
                    workspace.stop_opening();
                }
            });
        }
    } else if let Some((step, since)) = step.filter(|(_, since)| since.elapsed() > QUICK) {
        card(ui, rect, Align2::CENTER_CENTER, "step", |ui| counted(ui, step, since));
    } else if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        card(ui, rect, Align2::CENTER_CENTER, "drop", |ui| _ = ui.heading("Drop to open"));
    } else if workspace.document.is_none() {
        card(ui, rect, Align2::CENTER_CENTER, "start", |ui| {
            ui.set_width((rect.width() - 60.0).clamp(100.0, 420.0));
            ui.horizontal(|ui| {
                if ui.button("Open a scene…").clicked() {
                    workspace.choose_file();
                }
                ui.weak("or drop one on this window");
            });
            if !workspace.recent.files.is_empty() {
                ui.separator();
                let layout = egui::Layout::top_down_justified(egui::Align::LEFT);
                ui.with_layout(layout, |ui| menu::recent(ui, workspace));
            }
        });
    }
}

fn show_messages(ui: &Ui, rect: Rect, workspace: &mut Workspace) {
    let width = (rect.width() - 60.0).clamp(100.0, 640.0);
    if let Some(error) = workspace.error.clone() {
        card(ui, rect, Align2::CENTER_TOP, "error", |ui| {
            ui.set_width(width);
            ui.colored_label(ERROR, error);
            workspace.error.take_if(|_| ui.button("Dismiss").clicked());
        });
    }
    workspace.note.take_if(|(_, since)| since.elapsed() >= NOTE_SHOWS);
    if let Some((note, since)) = &workspace.note {
        card(ui, rect, Align2::CENTER_BOTTOM, "note", |ui| {
            ui.set_max_width(width);
            ui.add(Label::new(note).wrap());
        });
        ui.ctx().request_repaint_after(NOTE_SHOWS.saturating_sub(since.elapsed()));
    }
}

fn card(ui: &Ui, rect: Rect, anchor: Align2, name: &str, fill: impl FnOnce(&mut Ui)) {
    let area = Area::new(ui.id().with(name))
        .pivot(anchor)
        .fixed_pos(anchor.pos_in_rect(&rect.shrink(12.0)));
    area.show(ui.ctx(), |ui| Frame::popup(ui.style()).inner_margin(10.0).show(ui, fill));
}
