//! What the last frame cost, and what is wrong with the scene.

use std::time::Duration;

use egui::{Label, RichText, Sides, Ui};

use super::{WARNING, grouped};
use crate::document::Document;
use crate::worker::Report;

/// More than this would take longer to lay out than a frame lasts.
const LISTED_WARNINGS: usize = 200;

pub fn show(ui: &mut Ui, report: &Report) {
    let stats = &report.stats;
    ui.add(Label::new(RichText::new(&report.device).weak()).wrap());

    let counts = [
        ("Prims pulled", grouped(stats.prims as u64)),
        ("Rows dirtied", grouped(stats.payload_rows as u64)),
        ("Rows uploaded", grouped(stats.device.rows)),
        ("Bytes uploaded", grouped(stats.device.upload_bytes)),
        ("Dispatches", grouped(stats.device.dispatches + stats.device.scatters)),
        ("Draw calls", grouped(stats.device.draws)),
    ];
    table(ui, "The last frame that changed", counts);
    table(ui, "On the CPU", milliseconds(stats.phases.named()));
    table(ui, "On the GPU", milliseconds(report.timings.iter().map(|it| (it.name, it.duration))));

    let megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
    let memory =
        [("The scene's heap", report.heap_bytes), ("All buffers and images", report.device_bytes)];
    table(ui, "Memory", memory.map(|(name, bytes)| (name, megabytes(bytes))));
}

/// The sum under each name, and then of all.
fn milliseconds(
    times: impl Iterator<Item = (&'static str, Duration)>,
) -> impl Iterator<Item = (&'static str, String)> {
    let mut sums: Vec<(&str, Duration)> = Vec::new();
    for (name, time) in times {
        match sums.iter_mut().find(|sum| sum.0 == name) {
            Some(sum) => sum.1 += time,
            None => sums.push((name, time)),
        }
    }
    sums.push(("in all", sums.iter().map(|sum| sum.1).sum()));
    sums.into_iter().map(|(name, time)| (name, format!("{:.2} ms", time.as_secs_f64() * 1e3)))
}

fn table(ui: &mut Ui, title: &str, rows: impl IntoIterator<Item = (&'static str, String)>) {
    ui.add_space(6.0);
    ui.strong(title);
    for (name, value) in rows {
        // In a narrow panel it is the name that gives way.
        let row = Sides::new().height(14.0).shrink_left().truncate();
        row.show(ui, |ui| ui.label(name), |ui| ui.monospace(value));
    }
}

pub fn show_warnings(ui: &mut Ui, document: &mut Document) {
    let warnings = &document.report.warnings;
    let mut clicked = None;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
    for warning in warnings.iter().take(LISTED_WARNINGS) {
        if ui.link(RichText::new(warning.path.to_string()).color(WARNING)).clicked() {
            clicked = Some(warning.path);
        }
        ui.label(&warning.message);
        ui.add_space(4.0);
    }
    if warnings.is_empty() {
        ui.weak("Nothing was left out of the picture.");
    } else if warnings.len() > LISTED_WARNINGS {
        let more = warnings.len() - LISTED_WARNINGS;
        ui.weak(format!("And {more} more, which `primrow inspect --json` lists."));
    }
    if let Some(path) = clicked {
        document.go_to(path);
    }
}
