//! The text format, `.usda`, through `openusd`'s parser.

use std::collections::HashMap;
use std::sync::Arc;

use openusd::sdf::{self, SpecData, SpecType};
use openusd::usda::parser::Parser;
use primrow_scene::{Token, decode_text};

use super::{Builder, Layer, Metadata, PrimFields, Property, is_used, push_element, unread};
use crate::Error;
use crate::error::printable;
use crate::gaps::arcs;
use crate::gaps::text::{cast, inactive_ids, mend, restored_name};

pub fn parse(bytes: &[u8], file: &str) -> Result<Layer, Error> {
    let text = decode_text(bytes);
    let text = mend(&text).map_err(|mistake| mistake.in_file(file, &text))?;
    let mut parser = Parser::new(&text);
    let specs = parser.parse().map_err(|error| {
        let place = parser.last_error_highlight();
        let (line, column) = place.map_or((1, 1), |place| (place.line, place.column));
        let message = printable(&error.root_cause().to_string());
        Error::Syntax { file: file.into(), line, column, message }
    })?;

    let mut reader = Reader { specs, path: "/".into(), ..Reader::default() };
    reader.prim(Token::EMPTY, 0);
    Ok(reader.builder.finish())
}

#[derive(Default)]
struct Reader {
    specs: HashMap<sdf::Path, SpecData>,
    path: String,
    builder: Builder,
    /// By its printed form, since `openusd`'s values have no hash.
    metadata: foldhash::HashMap<String, Option<Arc<Metadata>>>,
}

impl Reader {
    fn take(&mut self, suffix: std::fmt::Arguments<'_>) -> Option<SpecData> {
        self.specs.remove(&sdf::Path::from(format!("{}{suffix}", self.path).as_str()))
    }

    fn prim(&mut self, name: Token, rank: u32) {
        let Some(mut spec) = self.take(format_args!("")) else { return };
        let mut fields = PrimFields::default();
        let mut entries = Vec::from_iter(Some("inactiveIds").zip(inactive_ids(&mut spec.fields)));
        let [mut children, mut properties, mut variant_sets] = Default::default();
        for (key, value) in spec.fields {
            match (key.as_str(), value) {
                ("specifier", sdf::Value::Specifier(specifier)) => fields.specifier = specifier,
                ("typeName", sdf::Value::Token(name)) => fields.type_name = Token::new(&name),
                ("primChildren", sdf::Value::TokenVec(names)) => children = names,
                ("propertyChildren", sdf::Value::TokenVec(names)) => properties = names,
                ("variantSetChildren", sdf::Value::TokenVec(names)) => variant_sets = names,
                (key, sdf::Value::VariantSelectionMap(selections)) => {
                    let restore = |(set, choice): (String, _)| (restored_name(&set).into(), choice);
                    let selections = selections.into_iter().map(restore).collect();
                    entries.extend(
                        is_used(key).zip(Some(sdf::Value::VariantSelectionMap(selections))),
                    );
                }
                (key, sdf::Value::PathListOp(mut classes)) => {
                    arcs::anchor(&self.path, &mut classes);
                    entries.extend(is_used(key).zip(Some(sdf::Value::PathListOp(classes))));
                }
                (key, value) => entries.extend(is_used(key).zip(Some(value))),
            }
        }
        if !entries.is_empty() {
            let shared = self.metadata.entry(format!("{entries:?}"));
            fields.metadata = shared.or_insert_with(|| Metadata::new(entries)).clone();
        }

        self.builder.open(name, fields);
        for name in properties {
            let Some(spec) = self.take(format_args!(".{name}")) else { continue };
            let property = self.builder.store(property(spec));
            self.builder.attach(Token::new(&restored_name(&name)), property);
        }
        for (name, rank) in children.iter().zip(0..) {
            self.inner(Token::new(name), rank);
        }
        variant_sets.iter().for_each(|set| self.variant_set(set));
        self.builder.close(rank);
    }

    fn variant_set(&mut self, set: &str) {
        let fields = self.take(format_args!("{{{set}=}}")).into_iter().flat_map(|spec| spec.fields);
        for choice in fields.filter_map(|(_, value)| value.try_as_token_vec()).flatten() {
            self.inner(Token::new(&format!("{{{set}={choice}}}")), Builder::VARIANT);
        }
    }

    fn inner(&mut self, name: Token, rank: u32) {
        let length = push_element(&mut self.path, name);
        self.prim(name, rank);
        self.path.truncate(length);
    }
}

fn property(spec: SpecData) -> Property {
    let mut property = Property::default();
    if spec.ty == SpecType::Relationship {
        property.rare_mut().is_relationship = true;
    }
    let type_name = spec.get("typeName").and_then(|name| name.clone().try_as_token());
    let datum = |value| cast(&value, type_name.as_deref().unwrap_or_default());
    for (key, value) in spec.fields {
        match (key.as_str(), value) {
            ("default", value) => property.set_default(datum(value)),
            ("timeSamples", sdf::Value::TimeSamples(samples)) => {
                let times = samples.iter().map(|sample| sample.0).collect();
                let values = samples.into_iter().map(|sample| datum(sample.1)).collect();
                property.set_samples(times, values);
            }
            (unread::KEY, what) => property.set(unread::KEY, what),
            ("targetPaths" | "connectionPaths", value) => property.set("targets", value),
            (key, value) => {
                is_used(key).into_iter().zip([value]).for_each(|(k, v)| property.set(k, v))
            }
        }
    }
    property
}
