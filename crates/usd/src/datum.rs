//! Values as layers store them.

use std::sync::Arc;

use glam::{DMat4, DQuat, DVec2, DVec3, DVec4};
use half::f16;
use primrow_scene::{Array, Token, Value};

/// An authored value: the scene's own where that loses nothing that the reader needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// No value. It hides weaker opinions.
    Block,
    Value(Value),
    /// Translations need all their precision.
    Vector(DVec3),
    Rotation(DQuat),
    /// Instance ids.
    Longs(Array<i64>),
    /// An asset path as it is written, which means something only together with its layer.
    Asset(Arc<str>),
    Assets(Array<Arc<str>>),
}

impl Datum {
    pub fn into_value(self) -> Option<Value> {
        let narrow = |&long: &i64| long.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        Some(match self {
            Self::Value(value) => value,
            Self::Vector(vector) => vector.as_vec3().into(),
            Self::Rotation(rotation) => Value::Vec4(rotation.as_quat().to_array()),
            Self::Longs(longs) => Value::Ints(longs.iter().map(narrow).collect()),
            Self::Asset(name) => Value::String(name),
            Self::Assets(names) => Value::Strings(names),
            Self::Block => return None,
        })
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Value(Value::Float(number)) => Some(number),
            Self::Value(Value::Int(number)) => Some(number as f64),
            Self::Value(Value::Bool(flag)) => Some(u8::from(flag).into()),
            _ => None,
        }
    }

    pub fn token(&self) -> Option<Token> {
        match self {
            Self::Value(Value::Token(token)) => Some(*token),
            Self::Value(Value::String(text)) | Self::Asset(text) => Some(Token::new(text)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Byte,
    Int,
    Uint,
    /// Signed or not.
    Long,
    Half,
    Float,
    Double,
}

impl Scalar {
    /// `real` as this type holds it.
    #[inline]
    pub fn round(self, real: f64) -> f64 {
        match self {
            Self::Half => f16::from_f64(real).into(),
            Self::Float => (real as f32).into(),
            _ => real,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    One,
    Vector(usize),
    /// With its real part first.
    Quat,
    Matrix(usize),
}

/// One of USD's types that are made of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric(pub Scalar, pub Shape);

impl Numeric {
    /// The numbers in one value.
    pub fn width(self) -> usize {
        match self.1 {
            Shape::One => 1,
            Shape::Vector(size) => size,
            Shape::Quat => 4,
            Shape::Matrix(size) => size * size,
        }
    }

    /// Takes [`width`](Self::width) numbers.
    pub fn single(self, numbers: &[f64]) -> Datum {
        Datum::Value(match self {
            Self(Scalar::Bool, _) => Value::Bool(numbers[0] != 0.0),
            Self(Scalar::Half | Scalar::Float | Scalar::Double, Shape::One) => numbers[0].into(),
            Self(_, Shape::One) => Value::Int(numbers[0] as i64),
            Self(_, Shape::Vector(2)) => DVec2::from_slice(numbers).as_vec2().into(),
            Self(_, Shape::Vector(3)) => return Datum::Vector(DVec3::from_slice(numbers)),
            Self(_, Shape::Vector(_)) => DVec4::from_slice(numbers).as_vec4().into(),
            Self(_, Shape::Quat) => return Datum::Rotation(quaternion(numbers)),
            Self(_, Shape::Matrix(4)) => DMat4::from_cols_slice(numbers).into(),
            Self(_, Shape::Matrix(_)) => Value::Doubles(numbers.into()),
        })
    }

    /// An array of a type that the scene lacks counts as a block.
    pub fn array(self, numbers: &[f64]) -> Datum {
        let items = numbers.chunks_exact(self.width());
        let each = numbers.iter();
        Datum::Value(match self {
            Self(Scalar::Bool, _) => Value::Bools(each.map(|&flag| flag != 0.0).collect()),
            Self(Scalar::Byte | Scalar::Int, _) => Value::Ints(each.map(|&n| n as i32).collect()),
            Self(Scalar::Uint | Scalar::Long, _) => {
                return Datum::Longs(each.map(|&n| n as i64).collect());
            }
            Self(Scalar::Double, Shape::One) => Value::Doubles(numbers.into()),
            Self(_, Shape::One) => Value::Floats(each.map(|&n| n as f32).collect()),
            Self(_, Shape::Vector(2)) => {
                Value::Vec2s(items.map(|item| DVec2::from_slice(item).as_vec2()).collect())
            }
            Self(_, Shape::Vector(3)) => {
                Value::Vec3s(items.map(|item| DVec3::from_slice(item).as_vec3()).collect())
            }
            Self(_, Shape::Vector(_)) => {
                Value::Vec4s(items.map(|item| DVec4::from_slice(item).as_vec4()).collect())
            }
            Self(_, Shape::Quat) => Value::Quats(items.map(|q| quaternion(q).as_quat()).collect()),
            Self(_, Shape::Matrix(4)) => {
                Value::Matrices(items.map(DMat4::from_cols_slice).collect())
            }
            Self(_, Shape::Matrix(_)) => return Datum::Block,
        })
    }
}

fn quaternion(numbers: &[f64]) -> DQuat {
    DQuat::from_xyzw(numbers[1], numbers[2], numbers[3], numbers[0])
}
