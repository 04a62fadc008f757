//! Transforms, cameras and visibility: the properties that are a few numbers.

use glam::{DMat4, DQuat, DVec2, DVec3};
use primrow_scene::{Token, Value};

use super::archive::Compound;
use super::ogawa::Result;
use super::signals::Signals;
use crate::datum::Datum;
use crate::layer::import::draft::Spec;

/// Maya's fullest stack has eleven.
const MOST_OPS: usize = 64;

/// USD's name for each kind of op, its number of channels, and its value.
type Op = (&'static str, usize, fn(&[f64]) -> Datum);

/// In the order of their codes.
const OPS: [Op; 7] = [
    ("scale", 3, vector),
    ("translate", 3, vector),
    ("orient", 4, axis_and_angle),
    ("transform", 16, |numbers| Datum::Value(DMat4::from_cols_slice(numbers).into())),
    ("rotateX", 1, number),
    ("rotateY", 1, number),
    ("rotateZ", 1, number),
];

fn vector(numbers: &[f64]) -> Datum {
    Datum::Vector(DVec3::from_slice(numbers))
}

fn number(numbers: &[f64]) -> Datum {
    Datum::Value(numbers[0].into())
}

fn axis_and_angle(numbers: &[f64]) -> Datum {
    let axis = DVec3::from_slice(numbers).normalize_or_zero();
    Datum::Rotation(DQuat::from_scaled_axis(axis * numbers[3].to_radians()))
}

/// Each op stays an op, so that a rotation is interpolated as one. An object at the top has no
/// parent to ignore, so it follows whatever refers to the archive.
pub fn transform(
    schema: &Compound,
    is_top: bool,
    signals: &mut Signals<'_>,
    spec: &mut Spec,
) -> Result<()> {
    let mut order = Vec::new();
    if !is_top && signals.numbers(schema.samples(".inherits"))? == [0.0] {
        order.push(Token::new("!resetXformStack!"));
    }
    if let Some(values) = schema.samples(".vals") {
        // The low four bits of a code are a hint for the program that wrote it.
        let codes = signals.numbers(schema.samples(".ops"))?;
        let ops: Option<Vec<_>> = codes.iter().map(|&code| OPS.get(code as usize >> 4)).collect();
        let ops = ops.filter(|ops| ops.len() <= MOST_OPS);
        let ops =
            ops.ok_or(values.stored[0].fault("a transform has unknown ops for its values"))?;

        let table = signals.table(values, ops.iter().map(|op| op.1).sum())?;
        let mut start = 0;
        for (index, (kind, channels, value)) in ops.into_iter().enumerate() {
            let name = format!("xformOp:{kind}:op{index}");
            spec.signal(&name, table.signal(|row| value(&row[start..])));
            order.push(Token::new(&name));
            start += channels;
        }
    }
    spec.set("xformOpOrder", order);
    Ok(())
}

/// The core holds the focal length in millimetres, then each aperture and its offset in
/// centimetres, then the lens's squeeze. It ends with the clipping planes.
pub fn camera(schema: &Compound, signals: &mut Signals<'_>, spec: &mut Spec) -> Result<()> {
    let Some(core) = schema.samples(".core") else { return Ok(()) };
    let table = signals.table(core, 16)?;
    let mut set = |name, value: fn(&[f64]) -> Value| {
        spec.signal(name, table.signal(|row| Datum::Value(value(row))));
    };
    set("focalLength", |core| core[0].into());
    set("horizontalAperture", |core| (10.0 * core[1] * core[5]).into());
    set("horizontalApertureOffset", |core| (10.0 * core[2] * core[5]).into());
    set("verticalAperture", |core| (10.0 * core[3]).into());
    set("verticalApertureOffset", |core| (10.0 * core[4]).into());
    set("clippingRange", |core| DVec2::new(core[14], core[15]).as_vec2().into());
    Ok(())
}

pub fn visibility(properties: &Compound, signals: &mut Signals<'_>, spec: &mut Spec) -> Result<()> {
    if let Some(visible) = properties.samples("visible") {
        let token = |row: &[f64]| Token::new(if row[0] == 0.0 { "invisible" } else { "inherited" });
        spec.signal(
            "visibility",
            signals.table(visible, 1)?.signal(|row| Datum::Value(token(row).into())),
        );
    }
    Ok(())
}
