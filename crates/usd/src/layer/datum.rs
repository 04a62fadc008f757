//! Values as layers store them.

use std::sync::Arc;

use bytemuck::Pod;
use glam::{DMat4, DQuat, DVec2, DVec3, Vec2, Vec3, Vec4};
use openusd::gf::f16;
use openusd::sdf;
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
    /// A value of a type that the scene lacks counts as a block.
    pub fn new(value: &sdf::Value) -> Self {
        let found = scalar(value).map(Self::Value).or_else(|| tuple(value));
        found.or_else(|| array(value)).unwrap_or(Self::Block)
    }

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

fn scalar(value: &sdf::Value) -> Option<Value> {
    use sdf::Value as V;
    Some(match value {
        &V::Bool(flag) => Value::Bool(flag),
        &V::Uchar(int) => Value::Int(int.into()),
        &V::Int(int) => Value::Int(int.into()),
        &V::Uint(int) => Value::Int(int.into()),
        &V::Int64(int) => Value::Int(int),
        &V::Uint64(int) => Value::Int(int.cast_signed()),
        &V::Half(real) => Value::Float(real.into()),
        &V::Float(real) => Value::Float(real.into()),
        &V::Double(real) | &V::TimeCode(sdf::TimeCode(real)) => Value::Float(real),
        V::String(text) | V::PathExpression(text) => Value::String(text.as_str().into()),
        V::Token(token) => Value::Token(Token::new(token)),
        V::Matrix2d(matrix) => Value::Doubles(matrix.0.into()),
        V::Matrix3d(matrix) => Value::Doubles(matrix.0.into()),
        V::Matrix4d(matrix) => DMat4::from_cols_array(&matrix.0).into(),
        _ => return None,
    })
}

fn tuple(value: &sdf::Value) -> Option<Datum> {
    use sdf::Value as V;
    let pair = |numbers| Datum::Value(DVec2::from_array(numbers).as_vec2().into());
    let triple = |numbers| Datum::Vector(DVec3::from_array(numbers));
    let four = |numbers: [f64; 4]| Datum::Value(Value::Vec4(numbers.map(|x| x as f32)));
    let turn = |[w, x, y, z]: [f64; 4]| Datum::Rotation(DQuat::from_xyzw(x, y, z, w));
    Some(match *value {
        V::Vec2h(v) => pair(widened::<f16, _>(v)),
        V::Vec2f(v) => pair(widened::<f32, _>(v)),
        V::Vec2d(v) => pair(widened::<f64, _>(v)),
        V::Vec2i(v) => pair(widened::<i32, _>(v)),
        V::Vec3h(v) => triple(widened::<f16, _>(v)),
        V::Vec3f(v) => triple(widened::<f32, _>(v)),
        V::Vec3d(v) => triple(widened::<f64, _>(v)),
        V::Vec3i(v) => triple(widened::<i32, _>(v)),
        V::Vec4h(v) => four(widened::<f16, _>(v)),
        V::Vec4f(v) => four(widened::<f32, _>(v)),
        V::Vec4d(v) => four(widened::<f64, _>(v)),
        V::Vec4i(v) => four(widened::<i32, _>(v)),
        V::Quath(q) => turn(widened::<f16, _>(q)),
        V::Quatf(q) => turn(widened::<f32, _>(q)),
        V::Quatd(q) => turn(widened::<f64, _>(q)),
        V::AssetPath(ref asset) => Datum::Asset(asset.as_str().into()),
        _ => return None,
    })
}

fn array(value: &sdf::Value) -> Option<Datum> {
    use sdf::Value as V;
    let turn = |[w, x, y, z]: [f32; 4]| glam::Quat::from_xyzw(x, y, z, w);
    Some(Datum::Value(match value {
        V::BoolVec(flags) => Value::Bools(flags[..].into()),
        V::UcharVec(ints) => Value::Ints(ints.iter().copied().map(i32::from).collect()),
        V::IntVec(ints) => Value::Ints(ints[..].into()),
        V::UintVec(ints) => return Some(Datum::Longs(ints.iter().map(|&i| i.into()).collect())),
        V::Int64Vec(ints) => return Some(Datum::Longs(ints[..].into())),
        V::Uint64Vec(ints) => return Some(Datum::Longs(bytemuck::cast_slice(ints).into())),
        V::HalfVec(reals) => Value::Floats(reals.iter().copied().map(f32::from).collect()),
        V::FloatVec(reals) => Value::Floats(reals[..].into()),
        V::DoubleVec(reals) => Value::Doubles(reals[..].into()),
        V::TimeCodeVec(times) => Value::Doubles(times.iter().map(|time| time.0).collect()),
        V::StringVec(texts) => Value::Strings(texts.iter().map(|t| t.as_str().into()).collect()),
        V::TokenVec(tokens) => Value::Tokens(tokens.iter().map(|t| Token::new(t)).collect()),
        V::AssetPathVec(assets) => {
            return Some(Datum::Assets(assets.iter().map(|asset| asset.as_str().into()).collect()));
        }
        V::Vec2fVec(v) => Value::Vec2s(bytemuck::cast_slice(v).into()),
        V::Vec3fVec(v) => Value::Vec3s(bytemuck::cast_slice(v).into()),
        V::Vec2hVec(v) => Value::Vec2s(singles::<f16, _, _>(v, Vec2::from_array)),
        V::Vec2dVec(v) => Value::Vec2s(singles::<f64, _, _>(v, Vec2::from_array)),
        V::Vec3hVec(v) => Value::Vec3s(singles::<f16, _, _>(v, Vec3::from_array)),
        V::Vec3dVec(v) => Value::Vec3s(singles::<f64, _, _>(v, Vec3::from_array)),
        V::Vec4hVec(v) => Value::Vec4s(singles::<f16, _, _>(v, Vec4::from_array)),
        V::Vec4fVec(v) => Value::Vec4s(singles::<f32, _, _>(v, Vec4::from_array)),
        V::Vec4dVec(v) => Value::Vec4s(singles::<f64, _, _>(v, Vec4::from_array)),
        V::QuathVec(q) => Value::Quats(singles::<f16, _, _>(q, turn)),
        V::QuatfVec(q) => Value::Quats(singles::<f32, _, _>(q, turn)),
        V::QuatdVec(q) => Value::Quats(singles::<f64, _, _>(q, turn)),
        V::Vec2iVec(v) => Value::Ints(bytemuck::cast_slice(v).into()),
        V::Vec3iVec(v) => Value::Ints(bytemuck::cast_slice(v).into()),
        V::Vec4iVec(v) => Value::Ints(bytemuck::cast_slice(v).into()),
        V::Matrix4dVec(m) => {
            Value::Matrices(m.iter().map(|m| DMat4::from_cols_array(&m.0)).collect())
        }
        _ => return None,
    }))
}

fn widened<Number: Pod + Into<f64>, const N: usize>(tuple: impl Pod) -> [f64; N] {
    let numbers: &[Number] = bytemuck::cast_slice(std::slice::from_ref(&tuple));
    std::array::from_fn(|index| numbers[index].into())
}

fn singles<Number: Pod + Into<f64>, const N: usize, T>(
    tuples: &[impl Pod],
    make: impl Fn([f32; N]) -> T,
) -> Array<T> {
    tuples.iter().map(|&tuple| make(widened::<Number, N>(tuple).map(|x| x as f32))).collect()
}
