//! The value between two samples.

use glam::{DQuat, Vec4};
use primrow_scene::{Array, Value};

use crate::datum::Datum;

/// Whether values of this type glide from one sample to the next, instead of jumping.
pub fn glides(datum: &Datum) -> bool {
    use Value::{
        Doubles, Float, Floats, Matrices, Matrix, Quats, Vec2, Vec2s, Vec3, Vec3s, Vec4, Vec4s,
    };
    matches!(
        datum,
        Datum::Vector(_)
            | Datum::Rotation(_)
            | Datum::Value(Float(_) | Vec2(_) | Vec3(_) | Vec4(_) | Matrix(_))
            | Datum::Value(
                Floats(_) | Doubles(_) | Vec2s(_) | Vec3s(_) | Vec4s(_) | Quats(_) | Matrices(_)
            )
    )
}

/// The value `share` of the way from `from` to `to`; `None` where `from` holds instead.
pub fn between(from: &Datum, to: &Datum, share: f64) -> Option<Datum> {
    Some(match (from, to) {
        (Datum::Vector(a), Datum::Vector(b)) => Datum::Vector(a.lerp(*b, share)),
        (Datum::Rotation(a), Datum::Rotation(b)) => Datum::Rotation(slerp(*a, *b, share)),
        (Datum::Value(a), Datum::Value(b)) => Datum::Value(between_values(a, b, share)?),
        _ => return None,
    })
}

fn between_values(from: &Value, to: &Value, share: f64) -> Option<Value> {
    let rest = 1.0 - share;
    let single = share as f32;
    Some(match (from, to) {
        (Value::Float(a), Value::Float(b)) => Value::Float(a * rest + b * share),
        (Value::Vec2(a), Value::Vec2(b)) => a.lerp(*b, single).into(),
        (Value::Vec3(a), Value::Vec3(b)) => a.lerp(*b, single).into(),
        (Value::Vec4(a), Value::Vec4(b)) => Vec4::from(*a).lerp(Vec4::from(*b), single).into(),
        (Value::Matrix(a), Value::Matrix(b)) => (**a * rest + **b * share).into(),
        (Value::Floats(a), Value::Floats(b)) => {
            each(a, b, |a, b| a * (1.0 - single) + b * single)?.into()
        }
        (Value::Doubles(a), Value::Doubles(b)) => each(a, b, |a, b| a * rest + b * share)?.into(),
        (Value::Vec2s(a), Value::Vec2s(b)) => each(a, b, |a, b| a.lerp(b, single))?.into(),
        (Value::Vec3s(a), Value::Vec3s(b)) => each(a, b, |a, b| a.lerp(b, single))?.into(),
        (Value::Vec4s(a), Value::Vec4s(b)) => each(a, b, |a, b| a.lerp(b, single))?.into(),
        (Value::Quats(a), Value::Quats(b)) => {
            each(a, b, |a, b| slerp(a.as_dquat(), b.as_dquat(), share).as_quat())?.into()
        }
        (Value::Matrices(a), Value::Matrices(b)) => each(a, b, |a, b| a * rest + b * share)?.into(),
        _ => return None,
    })
}

/// An array that changes its length jumps, and one that stays the same is not copied.
fn each<T: Copy>(from: &Array<T>, to: &Array<T>, blend: impl Fn(T, T) -> T) -> Option<Array<T>> {
    let blends = from.len() == to.len() && !Array::ptr_eq(from, to);
    blends.then(|| from.iter().zip(to.iter()).map(|(&a, &b)| blend(a, b)).collect())
}

/// Along the shorter arc. Unlike glam's, and like USD's, it takes quaternions of any length.
fn slerp(from: DQuat, to: DQuat, share: f64) -> DQuat {
    let cosine = from.dot(to);
    let mut first = 1.0 - share;
    let mut second = share;
    if 1.0 - cosine.abs() > 1e-5 {
        let angle = cosine.abs().acos();
        first = (first * angle).sin() / angle.sin();
        second = (second * angle).sin() / angle.sin();
    }
    from * first + to * if cosine < 0.0 { -second } else { second }
}
