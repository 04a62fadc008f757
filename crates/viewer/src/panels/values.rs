//! A scene's values as text.

use egui::Ui;
use primrow::scene::{Container, DataSource, Value};

use super::form::fold;
use super::grouped;

/// The most elements of an array that are listed.
const LISTED: usize = 32;

pub fn container(ui: &mut Ui, data: &Container) {
    data.iter().for_each(|(name, source)| entry(ui, name.as_str(), source));
}

fn entry(ui: &mut Ui, name: &str, source: &DataSource) {
    match source {
        DataSource::Container(inner) => fold(ui, name, name.into(), |ui| container(ui, inner)),
        DataSource::Vector(sources) => {
            let numbered = sources.iter().take(LISTED).enumerate();
            fold(ui, name, name.into(), |ui| {
                numbered.for_each(|(index, it)| entry(ui, &index.to_string(), it))
            });
        }
        leaf => match leaf.value(0.0).map(|value| describe(&value)) {
            Some((summary, lines)) if !lines.is_empty() => {
                fold(ui, name, format!("{name}   {summary}"), |ui| {
                    _ = ui.monospace(lines.join("\n"))
                });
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
pub fn describe(value: &Value) -> (String, Vec<String>) {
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
