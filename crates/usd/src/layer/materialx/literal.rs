//! A document's names and values, as a text layer spells them.

use std::fmt::Write;

use roxmltree::Node;

use super::source::joined;

/// A name as an identifier.
pub fn identifier(name: &str) -> String {
    let is_kept = |letter: char| letter.is_ascii_alphanumeric();
    let name: String = name.chars().map(|it| if is_kept(it) { it } else { '_' }).collect();
    if name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_') {
        name
    } else {
        format!("_{name}")
    }
}

pub fn string(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// USD's type for one of MaterialX's, and the numbers in it.
pub fn usd_type(name: &str) -> (&'static str, usize) {
    match name {
        "float" => ("float", 1),
        "integer" => ("int", 1),
        "boolean" => ("bool", 0),
        "vector2" => ("float2", 2),
        "vector3" => ("float3", 3),
        "vector4" => ("float4", 4),
        "color3" => ("color3f", 3),
        "color4" => ("color4f", 4),
        "matrix33" => ("matrix3d", 9),
        "matrix44" => ("matrix4d", 16),
        "filename" => ("asset", 0),
        "string" => ("string", 0),
        _ => ("token", 0),
    }
}

/// An input's value does not fit its type.
pub struct Misfit;

/// What follows an attribute's name to give it the value of `input`, if that has one. A file
/// lies in `folder`.
pub fn assignment(input: Node, type_name: &str, folder: &str) -> Result<Option<String>, Misfit> {
    let Some(value) = input.attribute("value").filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let inherited = |name| input.ancestors().find_map(|element| element.attribute(name));
    let literal = match usd_type(type_name) {
        ("token", _) => return Ok(None),
        ("string", _) => string(value),
        ("bool", _) => u8::from(value.trim() == "true").to_string(),
        ("int", _) => value.trim().parse::<i32>().map_err(|_| Misfit)?.to_string(),
        ("asset", _) => {
            let path = [inherited("fileprefix").unwrap_or_default(), value].concat();
            let path = joined(folder, &path);
            if path.contains(char::is_control) || path.contains("@@@") || path.ends_with('@') {
                return Err(Misfit);
            }
            format!("@@@{}@@@", path.replace('\\', "/"))
        }
        (_, size) => numbers(value, size)?,
    };
    let mut text = format!(" = {literal}");
    let has_color = type_name.starts_with("color") || type_name == "filename";
    if let Some(space) = inherited("colorspace").filter(|space| has_color && !space.is_empty()) {
        _ = write!(text, " (colorSpace = {})", string(space));
    }
    Ok(Some(text))
}

fn numbers(text: &str, size: usize) -> Result<String, Misfit> {
    let words = text.split([',', ' ', '\n', '\t']).filter(|word| !word.is_empty());
    let number = |word: &str| word.parse::<f32>().ok().filter(|it| it.is_finite());
    let numbers: Vec<_> = words.map(number).collect::<Option<_>>().ok_or(Misfit)?;
    let words: Vec<_> = numbers.iter().map(|number| format!("{number:?}")).collect();
    match (size, &words[..]) {
        (1, [only]) => Ok(only.clone()),
        (9 | 16, _) if words.len() == size => {
            let rows = words.chunks(size.isqrt()).map(|row| format!("({})", row.join(", ")));
            Ok(format!("({})", Vec::from_iter(rows).join(", ")))
        }
        _ if words.len() == size => Ok(format!("({})", words.join(", "))),
        _ => Err(Misfit),
    }
}
