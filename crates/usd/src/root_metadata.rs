//! Metadata that USD reads from a stage's root layer alone, and that the root prim doesn't hold.

use primrow_scene::{Token, Value};

use crate::datum::Datum;
use crate::layer::{Dictionary, Entry, Layer};
use crate::write::{Literal, Metadata};

pub fn of(root: &Layer) -> Metadata {
    let settings = &root.metadata().settings;
    let mut metadata = Metadata::new();
    if let Some(path) = settings.token("renderSettingsPrimPath") {
        metadata = metadata.set("renderSettingsPrimPath", path.as_str());
    }
    if let Some(variables) = settings.dictionary("expressionVariables") {
        metadata = metadata.set("expressionVariables", Variables(variables));
    }
    metadata
}

struct Variables<'a>(&'a Dictionary);

impl Literal for Variables<'_> {
    fn spell(&self, text: &mut String) {
        text.push('{');
        for (name, entry) in &self.0.0 {
            if let Entry::Datum(datum) = entry {
                spell_variable(*name, datum, text);
            }
        }
        text.push_str(" }");
    }
}

/// Expressions read no other types than these.
fn spell_variable(name: Token, datum: &Datum, text: &mut String) {
    let mut entry = |type_name: &str, value: &dyn Literal| {
        text.extend([" ", type_name, " "]);
        name.as_str().spell(text);
        text.push_str(" = ");
        value.spell(text);
        text.push(';');
    };
    match datum {
        Datum::Value(Value::String(string)) => entry("string", &&**string),
        Datum::Value(Value::Bool(flag)) => entry("bool", flag),
        Datum::Value(Value::Int(number)) => entry("int64", number),
        Datum::Value(Value::Strings(all)) => {
            entry("string[]", &Vec::from_iter(all.iter().map(|string| &**string)));
        }
        Datum::Value(Value::Bools(all)) => entry("bool[]", &&**all),
        Datum::Value(Value::Ints(all)) => entry("int64[]", &&**all),
        Datum::Longs(all) => entry("int64[]", &&**all),
        _ => {}
    }
}
