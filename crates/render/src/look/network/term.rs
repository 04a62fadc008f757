//! The result of translating an input or an output.

use glam::{DMat3, DMat4, Mat4, Vec4};
use primrow_scene::{DataSource, Token, Value};

use super::definition::Output;

#[derive(Clone)]
pub(super) struct Term {
    /// An expression that costs nothing to repeat.
    pub code: String,
    /// Never [`Output::Typed`].
    pub kind: Output,
    pub constant: Option<Vec4>,
    /// The primvar that it is, unchanged.
    pub primvar: Option<Token>,
    /// The coordinates of the first image that it depends on.
    pub coordinates: Option<String>,
}

impl Term {
    pub fn new(code: String, kind: Output) -> Self {
        Self { code, kind, constant: None, primvar: None, coordinates: None }
    }

    pub fn numbers(code: impl Into<String>, size: usize) -> Self {
        Self::new(code.into(), Output::Numbers(size))
    }

    /// The number of its components; 0 for a matrix or a surface.
    pub fn size(&self) -> usize {
        if let Output::Numbers(size) = self.kind { size } else { 0 }
    }

    /// With zeros past its last component.
    pub fn masked(&self) -> String {
        let code = &self.code;
        match self.size() {
            1 => format!("vec4f({code}.x, vec3f())"),
            2 => format!("vec4f({code}.xy, vec2f())"),
            3 => format!("vec4f({code}.xyz, 0.0)"),
            _ => code.clone(),
        }
    }

    /// As a wider type. What it lacks is 0, but for an alpha of 1.
    pub fn widened(&self) -> String {
        let code = &self.code;
        match self.size() {
            2 => format!("pair({code}.xy)"),
            1 | 3 => format!("vector({code}.xyz)"),
            _ => code.clone(),
        }
    }

    /// The part that an output's name picks: `r`, `outy`, `rgb`. Any other name is the whole.
    pub fn output(&self, name: &str) -> Self {
        let name = name.strip_prefix("out").unwrap_or(name);
        let (code, size) = match (name, name.chars().next().and_then(channel)) {
            _ if self.size() == 0 => return self.clone(),
            ("rgb" | "color", _) => (self.code.clone(), 3),
            (_, Some(axis)) if name.len() == 1 => (format!("vec4f({}.{axis})", self.code), 1),
            _ => return self.clone(),
        };
        Self { coordinates: self.coordinates.clone(), ..Self::numbers(code, size) }
    }
}

/// WGSL's letter for one of MaterialX's channels.
pub(super) fn channel(letter: char) -> Option<char> {
    match letter {
        'r' | 'x' => Some('x'),
        'g' | 'y' => Some('y'),
        'b' | 'z' => Some('z'),
        'a' | 'w' => Some('w'),
        _ => None,
    }
}

/// A value's numbers and how many it has, if they are finite.
pub(super) fn numbers_of(source: &DataSource) -> Option<(Vec4, usize)> {
    let (numbers, size) = match *source.value(0.0)? {
        Value::Bool(value) => (Vec4::splat(value.into()), 1),
        Value::Int(value) => (Vec4::splat(value as f32), 1),
        Value::Float(value) => (Vec4::splat(value as f32), 1),
        Value::Vec2(value) => (value.extend(0.0).extend(1.0), 2),
        Value::Vec3(value) => (value.extend(1.0), 3),
        Value::Vec4(value) => (value.into(), 4),
        _ => return None,
    };
    numbers.is_finite().then_some((numbers, size))
}

/// A value as a matrix, if it is a finite one.
pub(super) fn matrix_of(source: &DataSource) -> Option<Mat4> {
    let matrix = match &*source.value(0.0)? {
        Value::Matrix(matrix) => **matrix,
        Value::Doubles(nine) if nine.len() == 9 => DMat4::from_mat3(DMat3::from_cols_slice(nine)),
        _ => return None,
    };
    Some(matrix.as_mat4()).filter(Mat4::is_finite)
}

/// The numbers of a default in a [`Definition`](super::definition::Definition).
pub(super) fn parse_default(text: &str) -> (Vec4, usize) {
    let numbers: Vec<f32> = text.split(',').filter_map(|number| number.parse().ok()).collect();
    let value = match numbers[..] {
        [x] => Vec4::splat(x),
        [x, y] => Vec4::new(x, y, 0.0, 1.0),
        [x, y, z] => Vec4::new(x, y, z, 1.0),
        [x, y, z, w] => Vec4::new(x, y, z, w),
        _ => Vec4::ZERO,
    };
    (value, numbers.len())
}
