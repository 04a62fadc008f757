//! The transport buttons and the slider of time.

use std::time::Instant;

use egui::{Align, Button, DragValue, Layout, Slider, SliderClamping, Ui};

use crate::document::Document;
use crate::playback::Playback;

pub const HEIGHT: f32 = 34.0;

pub fn show(ui: &mut Ui, document: &mut Document) {
    let is_seeking = document.is_seeking();
    let mut is_cancelled = false;
    let playback = &mut document.playback;
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        let button = |ui: &mut Ui, icon, tip| {
            ui.add_sized([28.0, 20.0], Button::new(icon)).on_hover_text(tip).clicked()
        };
        if button(ui, "⏮", "Previous frame (Left)") {
            playback.step_by(-1.0);
        }
        if button(ui, if playback.is_playing() { "⏸" } else { "▶" }, "Play or pause (Space)") {
            playback.toggle(Instant::now());
        }
        if button(ui, "⏭", "Next frame (Right)") {
            playback.step_by(1.0);
        }
        let time = DragValue::new(&mut playback.time)
            .speed(playback.step / 4.0)
            .custom_formatter(|time, _| ((time * 100.0).round() / 100.0).to_string());
        if ui.add_sized([56.0, 20.0], time.update_while_editing(false)).changed() {
            playback.pause();
        }
        ui.weak(playback.start.to_string());

        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.checkbox(&mut playback.loops, "Loop");
            // One widget of one size either way, so that the slider stays as it is beneath a drag.
            let status = match is_seeking {
                false => Button::new(format!("{} fps", (playback.rate * 100.0).round() / 100.0))
                    .frame(false),
                true => Button::new("Cancel"),
            };
            let status = ui.add_sized([56.0, 20.0], status);
            is_cancelled = is_seeking
                && status.on_hover_text("Go back to the last time that was reached").clicked();
            ui.separator();
            ui.weak(playback.end.to_string());
            scrub(ui, playback);
        });
    });
    if is_cancelled {
        document.cancel_seek();
    }
}

fn scrub(ui: &mut Ui, playback: &mut Playback) {
    ui.spacing_mut().slider_width = ui.available_width();
    let slider = Slider::new(&mut playback.time, playback.start..=playback.end)
        .step_by(playback.step)
        .clamping(SliderClamping::Edits)
        .smart_aim(false)
        .show_value(false);
    if ui.add(slider).changed() {
        playback.pause();
    }
}
