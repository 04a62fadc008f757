//! How values are spelled in a text layer.

use std::fmt::Write;

use glam::{DMat4, DQuat, DVec2, DVec3, DVec4, Mat4, Quat, Vec2, Vec3, Vec4};

/// A value that can be written into a text layer.
///
/// Numbers read back exactly. Arrays of a fixed size are tuples, `(1, 2, 3)`; slices and vectors
/// are lists, `[1, 2, 3]`; `None` is a value block.
pub trait Literal {
    /// Appends the value's text.
    fn spell(&self, text: &mut String);

    /// The little-endian numbers of an array, as its declared type has them, if they are at hand.
    /// A binary layer then takes these, and not the text.
    fn packed(&self) -> Option<&[u8]> {
        None
    }
}

/// The path of a file, written between `@` signs.
#[derive(Clone, Copy, Debug)]
pub struct AssetPath<'a>(pub &'a str);

/// The path of a prim or a property, written between angle brackets.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a>(pub &'a str);

/// The target of a reference or a payload.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    /// The file, or `None` for the layer being written.
    pub file: Option<&'a str>,
    /// The prim, or `None` for the file's default prim.
    pub prim: Option<&'a str>,
}

fn append(text: &mut String, arguments: std::fmt::Arguments<'_>) {
    text.write_fmt(arguments).expect("writing to a string cannot fail");
}

fn spell_all<T: Literal>(items: &[T], open: char, close: char, text: &mut String) {
    text.push(open);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            text.push_str(", ");
        }
        item.spell(text);
    }
    text.push(close);
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Literal for $type {
            fn spell(&self, text: &mut String) {
                append(text, format_args!("{self}"));
            }
        }
    )*};
}
plain!(bool, u8, i32, u32, i64, u64, usize);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Literal for $type {
            fn spell(&self, text: &mut String) {
                if self.is_nan() {
                    text.push_str("nan");
                } else if *self == 0.0 || (1e-5..1e15).contains(&self.abs()) {
                    append(text, format_args!("{self}"));
                } else {
                    append(text, format_args!("{self:e}"));
                }
            }
        }
    )*};
}
floats!(f32, f64);

macro_rules! tuples {
    ($($type:ty => $components:expr),* $(,)?) => {$(
        impl Literal for $type {
            fn spell(&self, text: &mut String) {
                $components(self).spell(text);
            }
        }
    )*};
}
tuples! {
    Vec2 => Vec2::to_array,
    Vec3 => Vec3::to_array,
    Vec4 => Vec4::to_array,
    DVec2 => DVec2::to_array,
    DVec3 => DVec3::to_array,
    DVec4 => DVec4::to_array,
    // USD writes the real part first.
    Quat => |q: &Quat| [q.w, q.x, q.y, q.z],
    DQuat => |q: &DQuat| [q.w, q.x, q.y, q.z],
    // USD multiplies row vectors, so its rows are glam's columns.
    Mat4 => Mat4::to_cols_array_2d,
    DMat4 => DMat4::to_cols_array_2d,
}

impl Literal for str {
    fn spell(&self, text: &mut String) {
        text.push('"');
        for character in self.chars() {
            match character {
                '"' => text.push_str("\\\""),
                '\\' => text.push_str("\\\\"),
                '\n' => text.push_str("\\n"),
                // Octal, because a hexadecimal escape would swallow the digits that follow it.
                c if c.is_ascii_control() => append(text, format_args!("\\{:03o}", c as u32)),
                c => text.push(c),
            }
        }
        text.push('"');
    }
}

impl Literal for String {
    fn spell(&self, text: &mut String) {
        self.as_str().spell(text);
    }
}

impl Literal for AssetPath<'_> {
    fn spell(&self, text: &mut String) {
        // USD has no way to write a control character in an asset path.
        let path = self.0.replace(char::is_control, "\u{fffd}");
        if path.contains('@') {
            append(text, format_args!("@@@{}@@@", path.replace("@@@", "\\@@@")));
        } else {
            append(text, format_args!("@{path}@"));
        }
    }
}

impl Literal for Target<'_> {
    fn spell(&self, text: &mut String) {
        let path = self.0.replace(|c: char| c.is_control() || c == '<' || c == '>', "_");
        append(text, format_args!("<{path}>"));
    }
}

impl Literal for Reference<'_> {
    fn spell(&self, text: &mut String) {
        if let Some(file) = self.file {
            AssetPath(file).spell(text);
        }
        if self.prim.is_some() || self.file.is_none() {
            Target(self.prim.unwrap_or_default()).spell(text);
        }
    }
}

impl<T: Literal, const N: usize> Literal for [T; N] {
    fn spell(&self, text: &mut String) {
        spell_all(self, '(', ')', text);
    }
}

impl<T: Literal> Literal for [T] {
    fn spell(&self, text: &mut String) {
        spell_all(self, '[', ']', text);
    }
}

impl<T: Literal> Literal for Vec<T> {
    fn spell(&self, text: &mut String) {
        self.as_slice().spell(text);
    }
}

impl<T: Literal> Literal for Option<T> {
    fn spell(&self, text: &mut String) {
        match self {
            Some(value) => value.spell(text),
            None => text.push_str("None"),
        }
    }
}

impl<T: Literal + ?Sized> Literal for &T {
    fn spell(&self, text: &mut String) {
        (**self).spell(text);
    }

    fn packed(&self) -> Option<&[u8]> {
        (**self).packed()
    }
}

/// The metadata of a layer, a prim or an attribute.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub(super) entries: Vec<String>,
}

impl Metadata {
    /// No metadata.
    pub const NONE: &'static Self = &Self::new();

    /// Starts with no entries.
    pub const fn new() -> Self {
        Self { entries: Vec::new() }
    }

    /// Adds `key = value`.
    #[must_use]
    pub fn set(mut self, key: &'static str, value: impl Literal) -> Self {
        let mut entry = format!("{key} = ");
        value.spell(&mut entry);
        self.entries.push(entry);
        self
    }

    /// Puts items ahead of a list's weaker opinions, as for `apiSchemas` or `references`.
    #[must_use]
    pub fn prepend<T: Literal>(mut self, key: &'static str, items: &[T]) -> Self {
        let mut entry = format!("prepend {key} = ");
        items.spell(&mut entry);
        self.entries.push(entry);
        self
    }

    /// Names a layer's sublayers, strongest first.
    #[must_use]
    pub fn sublayers(self, files: &[&str]) -> Self {
        self.set("subLayers", files.iter().copied().map(AssetPath).collect::<Vec<_>>())
    }

    /// Selects a prim's variants, as pairs of a set and a choice.
    #[must_use]
    pub fn variants(mut self, selections: &[(&str, &str)]) -> Self {
        let mut entry = String::from("variants = {");
        for (set, choice) in selections {
            entry.push_str(" string ");
            set.spell(&mut entry);
            entry.push_str(" = ");
            choice.spell(&mut entry);
            entry.push(';');
        }
        entry.push_str(" }");
        self.entries.push(entry);
        self
    }
}
