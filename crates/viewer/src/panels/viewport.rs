//! The picture, the pointer on it, and the messages over it.

use std::time::Duration;

use egui::emath::GuiRounding;
use egui::{
    Align2, Area, Color32, Frame, PointerButton, ProgressBar, Rect, Response, Sense, Ui, Vec2, pos2,
};
use primrow::glam::DVec2;

use super::ERROR;
use crate::document::{Document, Progress};
use crate::workspace::Workspace;
use crate::{Result, painter};

/// A drag or a scroll of this many points doubles the size of things.
const POINTS_PER_DOUBLING: f32 = 240.0;

/// A task that ends sooner than this shows no progress, which would only flicker.
const QUICK: Duration = Duration::from_millis(250);
const NOTE_SHOWS: Duration = Duration::from_secs(4);

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let rect = ui.available_rect_before_wrap().round_to_pixels(ui.pixels_per_point());
    let response = ui.allocate_rect(rect, Sense::CLICK | Sense::DRAG);
    workspace.with_document(|document| {
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(painter::SCENE, rect, whole, Color32::WHITE);
        let pixels = rect.size() * ui.pixels_per_point();
        document.settings().size = [pixels.x, pixels.y].map(|side| (side.round() as u32).max(1));
        if document.wants_framing {
            document.frame_selection()?;
        }
        follow_pointer(ui, &response, document)
    });
    show_messages(ui, rect, workspace);
}

fn follow_pointer(ui: &Ui, response: &Response, document: &mut Document) -> Result<()> {
    let modifiers = ui.input(|input| input.modifiers);
    let scale = ui.pixels_per_point();
    let is_pick = response.clicked() && !modifiers.alt;
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| is_pick) {
        let pixel = (pointer - response.rect.min) * scale;
        let toggles = modifiers.shift || modifiers.command;
        return document.pick([pixel.x as u32, pixel.y as u32], toggles);
    }

    let drag = response.drag_delta();
    let size = document.settings().size;
    let up = document.renderer().up();
    let is_held = |button| drag != Vec2::ZERO && response.dragged_by(button);
    let points = DVec2::new(drag.x.into(), drag.y.into());
    let zoom = |it: f32| (it / POINTS_PER_DOUBLING).exp2();
    let scrolled = ui.input(|input| zoom(input.smooth_scroll_delta.y) * input.zoom_delta());

    if is_held(PointerButton::Middle) || (is_held(PointerButton::Primary) && modifiers.command) {
        document.steer(|orbit| orbit.pan(points * f64::from(scale), size))
    } else if is_held(PointerButton::Primary) {
        document.steer(|orbit| orbit.tumble(points, up))
    } else if is_held(PointerButton::Secondary) {
        document.steer(|orbit| orbit.zoom(zoom(drag.x + drag.y).into()))
    } else if response.hovered() && scrolled != 1.0 {
        document.steer(|orbit| orbit.zoom(scrolled.into()))
    } else {
        Ok(())
    }
}

fn show_messages(ui: &Ui, rect: Rect, workspace: &mut Workspace) {
    let is_first = workspace.document.is_none();
    if let Some(task) =
        workspace.task.as_ref().filter(|task| is_first || task.started.elapsed() > QUICK)
    {
        let Progress { step, share } = task.progress;
        let seconds = task.started.elapsed().as_secs();
        card(ui, rect, Align2::CENTER_CENTER, |ui| {
            ui.label(format!("{step}… {seconds} s"));
            ui.add(ProgressBar::new(share).desired_width(260.0).desired_height(6.0));
        });
    } else if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        card(ui, rect, Align2::CENTER_CENTER, |ui| _ = ui.heading("Drop to open"));
    }

    if let Some(error) = workspace.error.clone() {
        card(ui, rect, Align2::CENTER_TOP, |ui| {
            ui.set_width((rect.width() - 60.0).clamp(100.0, 640.0));
            ui.colored_label(ERROR, error);
            workspace.error.take_if(|_| ui.button("Dismiss").clicked());
        });
    }
    workspace.note.take_if(|(_, since)| since.elapsed() >= NOTE_SHOWS);
    if let Some((note, since)) = &workspace.note {
        card(ui, rect, Align2::CENTER_BOTTOM, |ui| _ = ui.add(egui::Label::new(note).extend()));
        ui.ctx().request_repaint_after(NOTE_SHOWS.saturating_sub(since.elapsed()));
    }
}

fn card(ui: &Ui, rect: Rect, anchor: Align2, fill: impl FnOnce(&mut Ui)) {
    let area = Area::new(ui.id().with(anchor))
        .pivot(anchor)
        .fixed_pos(anchor.pos_in_rect(&rect.shrink(12.0)));
    area.show(ui.ctx(), |ui| Frame::popup(ui.style()).inner_margin(10.0).show(ui, fill));
}
