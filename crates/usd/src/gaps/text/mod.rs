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

/// The text of a file in UTF-8, in UTF-16 with a byte-order mark, or else in Latin-1.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        Cow::Owned(String::from_utf16_lossy(&units))
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => text.into(),
            Err(_) => {
                let chunks = rest.utf8_chunks();
                let latin = |bytes| <[u8]>::iter(bytes).map(|&byte| char::from(byte));
                chunks
                    .flat_map(|chunk| chunk.valid().chars().chain(latin(chunk.invalid())))
                    .collect()
            }
        },
    };
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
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
        ("int" | "uint" | "int64" | "uint64" | "uchar", &V::Double(real)) => {
            Value::Int(real as i64)
        }
        ("bool", &V::Int64(int)) => Value::Bool(int != 0),
        ("bool", V::Token(word)) => Value::Bool(word.eq_ignore_ascii_case("true")),
        ("token", V::String(text)) => Value::Token(Token::new(text)),
        ("asset", V::String(text)) => return Datum::Asset(text.as_str().into()),
        ("string[]", V::TokenVec(texts)) => {
            Value::Strings(texts.iter().map(|text| text.as_str().into()).collect())
        }
        _ => return Datum::new(value),
    })
}
