//! Primvars, flattened and checked.

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec4};
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::primvars as fields;
use primrow_scene::{Array, Container, Token, Value};

use super::{Content, PrimvarError};
use crate::Tint;

/// What each value of a primvar belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// The whole prim.
    Constant = 0,
    /// A face or a curve.
    Uniform = 1,
    /// An end of a curve's segment. On meshes and points this is read as `Vertex`.
    Varying = 2,
    /// A point.
    Vertex = 3,
    /// A corner of a face. On curves this is read as `Varying`.
    FaceVarying = 4,
}

impl Interpolation {
    fn of(primvar: PrimvarReader<'_>) -> Result<Self, PrimvarError> {
        match primvar.interpolation() {
            fields::CONSTANT => Ok(Self::Constant),
            fields::UNIFORM => Ok(Self::Uniform),
            fields::VARYING => Ok(Self::Varying),
            fields::VERTEX => Ok(Self::Vertex),
            fields::FACE_VARYING => Ok(Self::FaceVarying),
            other => Err(PrimvarError::Interpolation(other)),
        }
    }
}

/// Values that vary over a shape, with any indices already applied.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Primvar<T> {
    /// At least as many as the interpolation calls for.
    pub values: Content<T>,
    /// What each belongs to.
    pub interpolation: Interpolation,
}

/// Whether `tint` stands for the primvar `name`.
#[inline]
pub(super) fn is_tint(tint: Tint, name: Token) -> bool {
    (name == fields::DISPLAY_COLOR.name() && tint.color.is_some())
        || (name == fields::DISPLAY_OPACITY.name() && tint.opacity.is_some())
}

/// For each interpolation as authored: what it is read as, and how many values that takes.
pub(super) type Layout = [(Interpolation, usize); 5];

/// A type that primvars are read as.
pub(crate) trait Element: Pod {
    const NAME: &'static str;

    /// The values that `value` holds, if they have this type.
    fn slice(value: &Value) -> Option<&[Self]>;

    /// The same as an array, shared if possible, and converted from a related type if need be.
    fn array(value: Value) -> Option<Array<Self>>;
}

impl Element for f32 {
    const NAME: &'static str = "numbers";

    fn slice(value: &Value) -> Option<&[Self]> {
        if let Value::Floats(values) = value { Some(values) } else { None }
    }

    fn array(value: Value) -> Option<Array<Self>> {
        match value {
            Value::Floats(values) => Some(values),
            Value::Doubles(values) => Some(values.iter().map(|&value| value as f32).collect()),
            Value::Float(value) => Some([value as f32].into()),
            _ => None,
        }
    }
}

impl Element for Vec2 {
    const NAME: &'static str = "pairs of numbers";

    fn slice(value: &Value) -> Option<&[Self]> {
        if let Value::Vec2s(values) = value { Some(values) } else { None }
    }

    fn array(value: Value) -> Option<Array<Self>> {
        match value {
            Value::Vec2s(values) => Some(values),
            Value::Vec3s(values) => Some(values.iter().map(|value| value.truncate()).collect()),
            Value::Vec2(value) => Some([value].into()),
            _ => None,
        }
    }
}

impl Element for Vec3 {
    const NAME: &'static str = "triples of numbers";

    fn slice(value: &Value) -> Option<&[Self]> {
        if let Value::Vec3s(values) = value { Some(values) } else { None }
    }

    fn array(value: Value) -> Option<Array<Self>> {
        match value {
            Value::Vec3s(values) => Some(values),
            Value::Vec4s(values) => Some(values.iter().map(|value| value.truncate()).collect()),
            Value::Vec3(value) => Some([value].into()),
            Value::Vec4(value) => Some([Vec3::from_slice(&value)].into()),
            _ => None,
        }
    }
}

impl Element for Vec4 {
    const NAME: &'static str = "four numbers each";

    fn slice(value: &Value) -> Option<&[Self]> {
        if let Value::Vec4s(values) = value { Some(values) } else { None }
    }

    fn array(value: Value) -> Option<Array<Self>> {
        match value {
            Value::Vec4s(values) => Some(values),
            Value::Vec4(value) => Some([value.into()].into()),
            _ => None,
        }
    }
}

fn all_finite<T: Element>(values: &[T]) -> bool {
    bytemuck::cast_slice::<T, f32>(values).iter().fold(true, |all, number| all & number.is_finite())
}

/// A primvar's values with its indices applied; none if it has no value. An error reads on from
/// the primvar's name.
pub(crate) fn elements<T: Element>(primvar: PrimvarReader<'_>) -> Result<Array<T>, PrimvarError> {
    let Some(value) = primvar.value() else { return Ok(Array::default()) };
    let values = T::array(value).ok_or(PrimvarError::Type(T::NAME))?;
    if !all_finite(&values) {
        return Err(PrimvarError::NotFinite);
    }
    Ok(primvar.flatten(values)?)
}

/// Reads the primvar called `name`, unless it is absent or empty.
pub(super) fn read<T: Element>(
    data: &Container,
    name: Token,
    layout: &Layout,
) -> Result<Option<Primvar<T>>, PrimvarError> {
    let Some(primvar) = PrimvarReader::find(data, name) else { return Ok(None) };
    let values = elements::<T>(primvar)?;
    let interpolation = fit(primvar, values.len(), layout)?;
    Ok(interpolation.map(|interpolation| Primvar { values: Content::new(values), interpolation }))
}

/// What a primvar of `count` values is read as, unless it is empty.
pub(super) fn fit(
    primvar: PrimvarReader<'_>,
    count: usize,
    layout: &Layout,
) -> Result<Option<Interpolation>, PrimvarError> {
    match (count, layout[Interpolation::of(primvar)? as usize]) {
        (0, _) => Ok(None),
        // Exporters often write one value under the default interpolation.
        (1, _) => Ok(Some(Interpolation::Constant)),
        (found, (interpolation, needed)) if found >= needed => Ok(Some(interpolation)),
        (found, (_, needed)) => Err(PrimvarError::TooShort { found, needed }),
    }
}

/// The one value of a primvar that doesn't vary.
#[inline]
pub(super) fn constant<T: Element>(primvar: &Container) -> Option<T> {
    let reader = PrimvarReader::new(primvar);
    let is_constant = || reader.interpolation() == fields::CONSTANT;
    let first = |values: &[T]| {
        let usable = (values.len() == 1 || is_constant()) && all_finite(values);
        values.first().copied().filter(|_| usable)
    };
    let value = primvar.source(fields::VALUE)?.value(0.0)?;
    match T::slice(&value) {
        Some(values) if primvar.source(fields::INDICES).is_none() => first(values),
        _ => first(&elements(reader).ok()?),
    }
}

/// The display colour and opacity of a prim, where they don't vary.
#[inline]
pub(crate) fn constant_tint(data: &Container) -> Tint {
    Tint {
        color: data.container(fields::DISPLAY_COLOR).and_then(constant),
        opacity: data.container(fields::DISPLAY_OPACITY).and_then(constant),
    }
}
