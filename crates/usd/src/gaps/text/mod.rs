//! Makes a text layer fit for `openusd`'s parser, and puts right what comes out.

mod mend;
mod scanner;

use std::borrow::Cow;
use std::fmt::Write;

use openusd::sdf;
use primrow_scene::{Token, Value};

pub use mend::mend;

use crate::layer::Datum;

/// Starts a name that is not ASCII, whose bytes follow in hexadecimal.
const ESCAPE: &str = "_utf8_in_hex_";

/// Starts a key that stands for one edit of `inactiveIds`, whose keyword follows.
const ID_EDIT: &str = "inactiveIds:";

/// Takes a prim's `inactiveIds` out of its fields, where [`mend`] left a list for each edit.
pub fn inactive_ids(fields: &mut Vec<(String, sdf::Value)>) -> Option<sdf::Value> {
    let mut found = None;
    for (key, ids) in fields.extract_if(.., |(key, _)| key.starts_with(ID_EDIT)) {
        let list: &mut sdf::ListOp<i64> = found.get_or_insert_default();
        let ids = ids.try_as_int_64_vec().unwrap_or_default();
        match &key[ID_EDIT.len()..] {
            "add" | "append" | "prepend" => list.appended_items.extend(ids),
            "delete" => list.deleted_items = ids,
            "reorder" => {}
            _ => *list = sdf::ListOp::explicit(ids),
        }
    }
    found.map(sdf::Value::Int64ListOp)
}

fn escaped_name(name: &str) -> String {
    name.bytes().fold(ESCAPE.into(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

/// A name as it was before [`mend`].
pub fn restored_name(name: &str) -> Cow<'_, str> {
    let restored = name.strip_prefix(ESCAPE).and_then(|hex| {
        let byte = |place| u8::from_str_radix(hex.get(place..place + 2)?, 16).ok();
        String::from_utf8((0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?).ok()
    });
    restored.map_or(name.into(), Cow::Owned)
}

/// A value as its attribute's type. The parser types a plain sample by its looks, and reads
/// strings in an array as tokens.
pub fn cast(value: &sdf::Value, type_name: &str) -> Datum {
    use sdf::Value as V;
    Datum::Value(match (type_name, value) {
        ("half" | "float" | "double", V::Token(_)) => Value::Float(f64::NAN),
        ("half" | "float", &V::Double(real)) => Value::Float((real as f32).into()),
        ("half" | "float" | "double", &V::Int64(int)) => Value::Float(int as f64),
        ("bool", V::Token(word)) => Value::Bool(word.as_str() == "true"),
        ("token", V::String(text)) => Value::Token(Token::new(text)),
        ("asset", V::String(text)) => return Datum::Asset(text.as_str().into()),
        ("string[]", V::TokenVec(texts)) => {
            Value::Strings(texts.iter().map(|text| text.as_str().into()).collect())
        }
        _ => return Datum::new(value),
    })
}
