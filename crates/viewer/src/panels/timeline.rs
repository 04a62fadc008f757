//! The transport buttons and the slider of time.

use std::time::Instant;

use egui::{Align, Button, DragValue, Layout, Slider, SliderClamping, Ui};

use crate::playback::Playback;

pub const HEIGHT: f32 = 34.0;

pub fn show(ui: &mut Ui, playback: &mut Playback) {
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
            ui.weak(format!("{} fps", (playback.rate * 100.0).round() / 100.0));
            ui.separator();
            ui.weak(playback.end.to_string());
            scrub(ui, playback);
        });
    });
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
