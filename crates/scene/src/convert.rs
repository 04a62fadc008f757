//! Rust types to and from the values of leaves.

use std::sync::Arc;

use glam::{DMat4, Quat, Vec2, Vec3, Vec4};

use crate::{Array, Asset, DataSource, FromSource, Path, Token, Value};

/// Implements both conversions between a type and its variants. The first one is written.
macro_rules! convert {
    ($($type:ty: $write:expr, $($pattern:pat => $read:expr),+;)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                $write(value)
            }
        }

        impl FromSource for $type {
            #[inline]
            fn from_source(source: &DataSource, offset: f64) -> Option<Self> {
                match &*source.value(offset)? {
                    $($pattern => Some($read),)+
                    _ => None,
                }
            }
        }
    )*};
}

macro_rules! convert_arrays {
    ($($variant:ident: $element:ty,)*) => {$(
        convert! { Array<$element>: Value::$variant, Value::$variant(array) => array.clone(); }

        impl From<Vec<$element>> for Value {
            fn from(elements: Vec<$element>) -> Self {
                Self::$variant(elements.into())
            }
        }
    )*};
}

convert! {
    bool: Value::Bool, &Value::Bool(v) => v, &Value::Int(v) => v != 0;
    i64: Value::Int, &Value::Int(v) => v;
    f64: Value::Float, &Value::Float(v) => v, &Value::Int(v) => v as f64;
    f32: |v: f32| Value::Float(v.into()), &Value::Float(v) => v as f32, &Value::Int(v) => v as f32;
    Vec2: Value::Vec2, &Value::Vec2(v) => v;
    Vec3: Value::Vec3, &Value::Vec3(v) => v;
    Vec4: |v: Vec4| Value::Vec4(v.into()), &Value::Vec4(v) => v.into();
    Token: Value::Token, &Value::Token(v) => v, Value::String(v) => Token::new(v);
    Arc<str>: Value::String, Value::String(v) => v.clone(), Value::Token(v) => v.as_str().into();
    Arc<dyn Asset>: Value::Asset, Value::Asset(v) => v.clone();
}

convert_arrays! {
    Bools: bool,
    Ints: i32,
    Floats: f32,
    Doubles: f64,
    Vec2s: Vec2,
    Vec3s: Vec3,
    Vec4s: Vec4,
    Quats: Quat,
    Matrices: DMat4,
    Tokens: Token,
    Paths: Path,
    Strings: Arc<str>,
    Assets: Arc<dyn Asset>,
}

impl From<Path> for Value {
    fn from(path: Path) -> Self {
        Self::Path(path)
    }
}

/// A relationship is a list; read as one path, it gives its first target.
impl FromSource for Path {
    fn from_source(source: &DataSource, offset: f64) -> Option<Self> {
        match &*source.value(offset)? {
            Value::Path(path) => Some(*path),
            Value::Paths(paths) => paths.first().copied(),
            _ => None,
        }
    }
}

impl From<DMat4> for Value {
    fn from(matrix: DMat4) -> Self {
        Self::Matrix(Arc::new(matrix))
    }
}

impl FromSource for DMat4 {
    #[inline]
    fn from_source(source: &DataSource, offset: f64) -> Option<Self> {
        match source {
            DataSource::Value(Value::Matrix(matrix)) => Some(**matrix),
            DataSource::Sampled(sampled) => sampled.matrix(offset),
            _ => None,
        }
    }
}

impl FromSource for Value {
    fn from_source(source: &DataSource, offset: f64) -> Option<Self> {
        Some(source.value(offset)?.into_owned())
    }
}
