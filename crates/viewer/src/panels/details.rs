//! The selected prim's variants, payload and data.

use egui::{CollapsingHeader, ComboBox, Label, RichText, Ui};
use primrow::scene::{Container, DataSource, Path, Value};
use primrow::usd::VariantSet;

use super::grouped;
use crate::document::Document;
use crate::tasks::Change;
use crate::workspace::{Request, Workspace};

/// The most variant sets, or elements of an array, that are listed.
const LISTED: usize = 32;

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let Some(document) = &workspace.document else { return };
    let selected = document.selection().last().copied();
    let prim = selected.and_then(|path| document.prim(path));
    match selected {
        Some(path) => {
            ui.add(Label::new(RichText::new(path.to_string()).strong()).wrap());
            ui.weak(prim.as_ref().map_or("Inside an instance", |prim| prim.kind.as_str()));
        }
        None => {
            _ = ui.add(Label::new(RichText::new("Click a prim to see its data.").weak()).wrap())
        }
    }

    if let Some(change) = choices(ui, document, selected) {
        workspace.request(Request::Change(change));
    }
    if let Some(prim) = prim {
        ui.separator();
        container(ui, &prim.data);
    }
}

/// The variant sets that bear on a prim, or with none the scene's first, and the prim's payload.
fn choices(ui: &mut Ui, document: &Document, selected: Option<Path>) -> Option<Change> {
    let mut change = None;
    let bears = |set: &&VariantSet| selected.is_none_or(|path| path.starts_with(set.prim));
    let mut owner = None;
    for set in document.variant_sets.iter().filter(bears).take(LISTED) {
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

    let payload = document.payloads.iter().find(|payload| Some(payload.0) == selected);
    if let Some(&(prim, mut is_loaded)) = payload
        && ui.checkbox(&mut is_loaded, "Load the payload").changed()
    {
        change = Some(Change::Payload { prim, is_loaded });
    }
    change
}

fn container(ui: &mut Ui, data: &Container) {
    data.iter().for_each(|(name, source)| entry(ui, name.as_str(), source));
}

fn entry(ui: &mut Ui, name: &str, source: &DataSource) {
    match source {
        DataSource::Container(inner) => _ = ui.collapsing(name, |ui| container(ui, inner)),
        DataSource::Vector(sources) => {
            let numbered = sources.iter().take(LISTED).enumerate();
            ui.collapsing(name, |ui| {
                numbered.for_each(|(index, it)| entry(ui, &index.to_string(), it))
            });
        }
        leaf => match leaf.value(0.0).map(|value| describe(&value)) {
            Some((summary, lines)) if !lines.is_empty() => {
                let header = CollapsingHeader::new(format!("{name}   {summary}")).id_salt(name);
                header.show(ui, |ui| ui.monospace(lines.join("\n")));
            }
            described => {
                ui.horizontal(|ui| {
                    ui.add_space(ui.spacing().indent);
                    ui.label(name);
                    ui.monospace(described.map_or("blocked".into(), |it| it.0));
                });
            }
        },
    }
}

/// A value in one line, and in several if that is only a summary.
fn describe(value: &Value) -> (String, Vec<String>) {
    let one = |text: String| (text, Vec::new());
    match value {
        Value::Bool(value) => one(value.to_string()),
        Value::Int(value) => one(value.to_string()),
        Value::Float(value) => one((*value as f32).to_string()),
        Value::Vec2(value) => one(value.to_string()),
        Value::Vec3(value) => one(value.to_string()),
        Value::Vec4(value) => one(format!("{value:?}")),
        Value::Token(value) => one(value.to_string()),
        Value::Path(value) => one(value.to_string()),
        Value::String(value) => one(value.chars().take(200).collect()),
        Value::Asset(value) => one(value.name().into()),
        Value::Matrix(value) => {
            ("4 × 4".into(), value.to_cols_array_2d().map(|row| format!("{row:7.3?}")).into())
        }
        Value::Bools(all) => list(all, ToString::to_string),
        Value::Ints(all) => list(all, ToString::to_string),
        Value::Floats(all) => list(all, ToString::to_string),
        Value::Doubles(all) => list(all, ToString::to_string),
        Value::Vec2s(all) => list(all, |it| format!("{it:.3}")),
        Value::Vec3s(all) => list(all, |it| format!("{it:.3}")),
        Value::Vec4s(all) => list(all, |it| format!("{it:.3}")),
        Value::Quats(all) => list(all, |it| format!("{it:.3}")),
        Value::Matrices(all) => list(all, |it| format!("{it:.3}")),
        Value::Tokens(all) => list(all, ToString::to_string),
        Value::Paths(all) => list(all, ToString::to_string),
        Value::Strings(all) => list(all, ToString::to_string),
        Value::Assets(all) => list(all, |it| it.name().into()),
        other => one(format!("{other:?}")),
    }
}

fn list<T>(all: &[T], line: impl Fn(&T) -> String) -> (String, Vec<String>) {
    if let [only] = all {
        return (line(only), Vec::new());
    }
    let lines = all.iter().take(LISTED).map(line).chain((all.len() > LISTED).then(|| "…".into()));
    (format!("{} values", grouped(all.len() as u64)), lines.collect())
}
