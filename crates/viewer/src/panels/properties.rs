//! A table of authored attributes and relationships. A click on a name tells more.

use egui::{Align, Color32, Label, Layout, RichText, Sense, Ui, vec2};
use primrow::scene::{Path, Token};
use primrow::usd::AuthoredProperty;

use super::values::describe;

/// The most properties, or targets of one, that are listed.
const LISTED: usize = 200;

/// The colour of values that change over time.
const ANIMATED: Color32 = Color32::from_rgb(140, 220, 140);

/// Shows those with `filter` in their name. A click on a link sets `target`.
pub fn show(ui: &mut Ui, all: &[AuthoredProperty], filter: &str, target: &mut Option<Path>) {
    let filter = filter.trim().to_lowercase();
    let mut shown = all.iter().filter(|it| it.name.as_str().to_lowercase().contains(&filter));
    for property in shown.by_ref().take(LISTED) {
        row(ui, property, target);
    }
    match shown.count() {
        0 if all.is_empty() => _ = ui.weak("None is authored."),
        0 => {}
        more => _ = ui.weak(format!("And {more} more, which the filter finds.")),
    }
}

fn row(ui: &mut Ui, property: &AuthoredProperty, target: &mut Option<Path>) {
    let id = ui.id().with(property.name);
    let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let described = property.value.as_ref().map(describe);
    let mut link = |ui: &mut Ui, (prim, name): (Path, Option<Token>), is_whole: bool| {
        let whole = name.map_or(prim.to_string(), |name| format!("{prim}.{name}"));
        let short = name.map_or(prim.name().to_string(), |name| format!("{}.{name}", prim.name()));
        let text = RichText::new(if is_whole { &whole } else { &short });
        let label = Label::new(text.color(ui.visuals().hyperlink_color)).sense(Sense::CLICK);
        let label = if is_whole { label.wrap() } else { label.truncate() };
        if ui.add(label).on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
            *target = Some(prim);
        }
    };

    ui.horizontal(|ui| {
        let size = vec2(ui.available_width() * 0.52, 16.0);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(size.x);
            let name = Label::new(property.name.as_str()).truncate().sense(Sense::CLICK);
            is_open ^= ui.add(name).clicked();
        });
        // A connection wins over a value.
        let summary = match (&property.targets[..], &described) {
            (&[only], _) => return link(ui, only, false),
            ([], Some((summary, _))) if property.varies => RichText::new(summary).color(ANIMATED),
            ([], Some((summary, _))) => RichText::new(summary).strong(),
            ([], None) if property.is_relationship => RichText::new("no targets").weak(),
            ([], None) if property.layers.is_empty() => RichText::new("no value").weak(),
            ([], None) => RichText::new("blocked").weak(),
            (many, _) => RichText::new(format!("{} targets", many.len())).strong(),
        };
        is_open ^= ui.add(Label::new(summary).truncate().sense(Sense::CLICK)).clicked();
    });
    ui.data_mut(|data| data.insert_temp(id, is_open));
    if !is_open {
        return;
    }

    ui.indent(id, |ui| {
        property.targets.iter().take(LISTED).for_each(|&it| link(ui, it, true));
        if let Some((summary, lines)) = described {
            let text = if lines.is_empty() { summary } else { lines.join("\n") };
            ui.add(Label::new(RichText::new(text).monospace().size(11.0)).wrap());
        }
        for (place, layer) in property.layers.iter().enumerate() {
            let text = format!("{} {}", if place == 0 { "From" } else { "Over" }, file_name(layer));
            ui.add(Label::new(RichText::new(text).weak()).wrap()).on_hover_text(&**layer);
        }
    });
}

/// The last part of a layer's name, with its place in a package.
pub fn file_name(layer: &str) -> &str {
    let on_disk = if layer.ends_with(']') { layer.split('[').next() } else { Some(layer) };
    let start = on_disk.and_then(|name| name.rfind(['/', '\\'])).map_or(0, |slash| slash + 1);
    &layer[start..]
}
