//! The selected prim: its variants, its material, its properties and where those come from.

use egui::{CollapsingHeader, ComboBox, Label, RichText, TextEdit, Ui};
use primrow::scene::{Path, Value};
use primrow::usd::{AuthoredPrim, PrimArc, VariantSet};

use super::form::{fold, section};
use super::properties::{self, file_name};
use super::{WARNING, values};
use crate::document::Document;
use crate::worker::{Change, Command, Inspection};

/// The most variant sets, or arcs, that are listed.
const LISTED: usize = 32;

pub fn show(ui: &mut Ui, document: &mut Document, filter: &mut String) {
    let selected = document.selection.last().copied();
    let inspection = document.inspection.as_ref().filter(|it| Some(it.path) == selected);
    let authored = inspection.and_then(|inspection| inspection.prim.as_ref());
    match selected {
        Some(path) => heading(ui, document, path, authored),
        None => _ = ui.weak("Click a prim to see its properties, material and composition."),
    }
    let change = choices(ui, document, selected);

    let mut target = None;
    if let Some(path) = selected {
        ui.separator();
        edits(ui, document, path);
        material(ui, document, path, inspection, &mut target);
        if let Some(prim) = authored {
            section(ui, "Properties", |ui| {
                let field = TextEdit::singleline(filter).hint_text("Filter by name");
                ui.add(field.desired_width(f32::INFINITY));
                properties::show(ui, &prim.properties, filter, &mut target);
            });
        }
        if let Some(inspection) = inspection.filter(|it| !it.arcs.is_empty()) {
            section(ui, "Composition", |ui| arcs(ui, &inspection.arcs));
        }
        if let Some(prim) = document.prim(path) {
            let header = CollapsingHeader::new("As primrow reads it");
            header.default_open(!document.survey.is_usd).show(ui, |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                values::container(ui, &prim.data);
            });
        }
    }

    if let Some(change) = change {
        document.send(Command::Change(change));
    }
    if let Some(path) = target {
        document.go_to(path);
    }
}

fn heading(ui: &mut Ui, document: &Document, path: Path, authored: Option<&AuthoredPrim>) {
    ui.strong(path.to_string());
    let kind = authored.map(|it| it.type_name).or_else(|| Some(document.prim(path)?.kind));
    let mut words = vec![kind.map_or("Not in the scene", |kind| kind.as_str())];
    if let Some(prim) = authored {
        words.extend(prim.is_instance.then_some("instance"));
        words.extend(prim.api_schemas.iter().map(|schema| schema.as_str()));
    }
    words.retain(|word| !word.is_empty());
    ui.weak(words.join(", "));
}

/// The variant sets that bear on a prim, or with none the scene's first, and the prim's payload.
fn choices(ui: &mut Ui, document: &Document, selected: Option<Path>) -> Option<Change> {
    let mut change = None;
    let bears = |set: &&VariantSet| selected.is_none_or(|path| path.starts_with(set.prim));
    let mut owner = None;
    for set in document.survey.variant_sets.iter().filter(bears).take(LISTED) {
        if owner.replace(set.prim) != Some(set.prim) {
            ui.separator();
            ui.add(Label::new(RichText::new(format!("Variants of {}", set.prim)).weak()).wrap());
        }
        let current = set.selection.map_or("", |choice| choice.as_str());
        let menu = ComboBox::new((set.prim, set.name), set.name.as_str()).selected_text(current);
        menu.show_ui(ui, |ui| {
            for &choice in &set.choices {
                let is_selected = set.selection == Some(choice);
                if ui.selectable_label(is_selected, choice.as_str()).clicked() {
                    change = Some(Change::Variant { prim: set.prim, set: set.name, choice });
                }
            }
        });
    }

    let payload = document.survey.payloads.iter().find(|payload| Some(payload.0) == selected);
    if let Some(&(prim, mut is_loaded)) = payload
        && ui.checkbox(&mut is_loaded, "Load the payload").changed()
    {
        change = Some(Change::Payload { prim, is_loaded });
    }
    change
}

/// The user's overrides, which win over the properties beneath them.
fn edits(ui: &mut Ui, document: &Document, path: Path) {
    let line = |(at, value): (primrow::scene::Locator, &Value)| {
        let names: Vec<_> = at.names().iter().map(|name| name.as_str()).collect();
        format!("{} = {}", names.join(":"), values::describe(value).0)
    };
    let mut lines: Vec<_> = document.edits_of(path).map(line).collect();
    lines.sort_unstable();
    if !lines.is_empty() {
        section(ui, "Your edits", |ui| _ = ui.colored_label(WARNING, lines.join("\n")));
    }
}

fn material(
    ui: &mut Ui,
    document: &Document,
    path: Path,
    inspection: Option<&Inspection>,
    target: &mut Option<Path>,
) {
    let materials = document.materials(path);
    if materials.is_empty() {
        return;
    }
    section(ui, "Material", |ui| {
        for material in materials.into_iter().take(LISTED) {
            if ui.link(material.to_string()).clicked() {
                *target = Some(material);
            }
            let shaders = inspection.into_iter().flat_map(|inspection| &inspection.shaders);
            for (path, shader) in shaders.filter(|(path, _)| path.starts_with(material)) {
                let id = shader.properties.iter().find(|it| it.name.as_str() == "info:id");
                let id = id.and_then(|id| id.value.as_ref()).map(|id| values::describe(id).0);
                let title = format!("{}   {}", path.name(), id.unwrap_or_default());
                fold(ui, path, title, |ui| {
                    properties::show(ui, &shader.properties, "inputs:", target);
                });
            }
        }
    });
}

/// Each arc beneath the one that it comes from, with the layers that have opinions there.
fn arcs(ui: &mut Ui, arcs: &[PrimArc]) {
    for arc in arcs.iter().take(LISTED) {
        ui.horizontal(|ui| {
            ui.add_space(8.0 * arc.depth.min(8) as f32);
            ui.vertical(|ui| {
                let whole = format!("{} in {}", arc.path, arc.stack);
                ui.add(Label::new(title(arc)).wrap()).on_hover_text(whole);
                for layer in &arc.layers {
                    let name = RichText::new(format!("    {}", file_name(layer))).strong();
                    ui.add(Label::new(name).truncate()).on_hover_text(layer);
                }
            });
        });
    }
    if arcs.len() > LISTED {
        ui.weak(format!("And {} weaker arcs.", arcs.len() - LISTED));
    }
}

/// A variant's own selection says more than its whole path, and a file more than a path in it.
fn title(arc: &PrimArc) -> String {
    let selection = arc.path.rsplit_once('{').and_then(|(_, rest)| rest.split_once('}'));
    match (arc.kind, selection) {
        ("variant", Some((selection, _))) => format!("variant  {selection}"),
        ("root" | "reference" | "payload", _) if arc.layers.is_empty() => {
            format!("{}  {} in {}", arc.kind, arc.path, file_name(&arc.stack))
        }
        _ => format!("{}  {}", arc.kind, arc.path),
    }
}
