//! Any primvar, as one value for each point.

use std::sync::Arc;

use glam::Vec4;
use primrow_bridge::geometry::{Curves, Shape, Topology};
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::primvars;
use primrow_scene::{Array, Container, DataSource, Token, Value};

use super::upload::Upload;
use crate::compare::{same, same_array};

/// Why a primvar gives no value for each point.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PrimvarError {
    #[error("there is no primvar {0:?}")]
    Absent(Token),
    #[error("the primvar {0:?} does not hold numbers")]
    NotNumbers(Token),
    #[error("the primvar {0:?} holds a number that is not finite")]
    NotFinite(Token),
    #[error("the primvar {0:?} has an index out of range")]
    Index(Token),
    #[error("the primvar {0:?} has too few values")]
    TooFew(Token),
    #[error("the primvar {0:?} does not fit the points that earlier deformers made")]
    OtherTopology(Token),
}

/// Values of one to four numbers each, packed.
pub(crate) struct Values {
    pub width: usize,
    pub numbers: Upload<f32>,
}

impl Values {
    /// The values of `primvar`, before its indices apply.
    fn read(primvar: PrimvarReader<'_>) -> Option<Self> {
        let copy = |numbers: &[f32]| Array::from(numbers);
        let (width, numbers) = match primvar.value()? {
            Value::Floats(values) => (1, values),
            Value::Doubles(values) => (1, values.iter().map(|&value| value as f32).collect()),
            Value::Ints(values) => (1, values.iter().map(|&value| value as f32).collect()),
            Value::Vec2s(values) => (2, copy(bytemuck::cast_slice(&values))),
            Value::Vec3s(values) => (3, copy(bytemuck::cast_slice(&values))),
            Value::Vec4s(values) => (4, copy(bytemuck::cast_slice(&values))),
            Value::Float(value) => (1, copy(&[value as f32])),
            Value::Int(value) => (1, copy(&[value as f32])),
            Value::Vec2(value) => (2, copy(value.as_ref())),
            Value::Vec3(value) => (3, copy(value.as_ref())),
            Value::Vec4(value) => (4, copy(&value)),
            _ => return None,
        };
        Some(Self { width, numbers: Upload::new(numbers) })
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// A value as a colour: one number is grey, and alpha is 1 unless it is given.
    pub fn get(&self, index: usize) -> Vec4 {
        match self.numbers[index * self.width..][..self.width] {
            [x] => Vec4::new(x, x, x, 1.0),
            [x, y] => Vec4::new(x, y, 0.0, 1.0),
            [x, y, z] => Vec4::new(x, y, z, 1.0),
            ref all => Vec4::from_slice(all),
        }
    }

    /// The values at `indices`, unless one is out of range.
    pub fn pick(&self, indices: impl Iterator<Item = usize>) -> Option<Self> {
        let mut numbers = Vec::with_capacity(indices.size_hint().0 * self.width);
        for index in indices {
            numbers.extend(self.numbers.get(index.checked_mul(self.width)?..)?.get(..self.width)?);
        }
        Some(Self { width: self.width, numbers: Upload::new(numbers) })
    }

    /// `previous` if it holds the same, since that is on the device already.
    pub fn or_kept(self, previous: Option<&Arc<Self>>) -> Arc<Self> {
        let is_same = |old: &&Arc<Self>| {
            old.width == self.width && same_array(old.numbers.array(), self.numbers.array())
        };
        previous.filter(is_same).cloned().unwrap_or_else(|| Arc::new(self))
    }
}

pub(crate) fn find(data: &Container, name: Token) -> Option<&DataSource> {
    data.container(primvars::PRIMVARS)?.child(name)
}

/// Whether the primvar `name` is known to be the same in both, at any two times.
pub(crate) fn is_still(a: &Container, b: &Container, name: Token) -> bool {
    let mut leaves =
        find(a, name).and_then(DataSource::as_container).into_iter().flat_map(Container::iter);
    same(find(a, name), find(b, name))
        && !leaves.any(|(_, leaf)| matches!(leaf, DataSource::Sampled(_)))
}

/// The primvar `name` at each point of `shape`. A point with several values takes its first.
pub(crate) fn at_points(
    data: &Container,
    shape: &Shape,
    name: Token,
    offset: f64,
) -> Result<Values, PrimvarError> {
    let primvar = PrimvarReader::find(data, name).ok_or(PrimvarError::Absent(name))?.at(offset);
    let mut values = Values::read(primvar).ok_or(PrimvarError::NotNumbers(name))?;
    if !values.numbers.iter().all(|number| number.is_finite()) {
        return Err(PrimvarError::NotFinite(name));
    }
    if let Some(indices) = primvar.indices(values.len()).map_err(|_| PrimvarError::Index(name))? {
        values = values
            .pick(indices.iter().map(|&index| index as usize))
            .ok_or(PrimvarError::Index(name))?;
    }

    let count = shape.point_count() as usize;
    let default = if name == primvars::POINTS.locator().names()[1] {
        primvars::VERTEX
    } else {
        primvars::CONSTANT
    };
    let indices = match (primvar.interpolation_or(default), shape.topology()) {
        _ if values.len() == 1 => vec![0; count],
        (primvars::CONSTANT, _) | (primvars::UNIFORM, Topology::Points) => vec![0; count],
        (rate @ (primvars::UNIFORM | primvars::FACE_VARYING), Topology::Mesh(mesh)) => {
            let mut indices = vec![0; count];
            // Going backwards leaves each point with its first corner.
            for (corner, &point) in mesh.faces.corner_points().iter().enumerate().rev() {
                indices[point as usize] = if rate == primvars::UNIFORM {
                    mesh.faces.corner_faces()[corner] as usize
                } else {
                    corner
                };
            }
            indices
        }
        (primvars::UNIFORM, Topology::Curves(curves)) => curves
            .ranges()
            .enumerate()
            .flat_map(|(curve, points)| points.map(move |_| curve))
            .collect(),
        (primvars::VARYING | primvars::FACE_VARYING, Topology::Curves(curves)) => {
            nearest_varying(curves)
        }
        _ if values.len() == count => return Ok(values),
        _ => (0..count).collect(),
    };
    values.pick(indices.into_iter()).ok_or(PrimvarError::TooFew(name))
}

/// For each control point, the varying value that is as far along its curve.
fn nearest_varying(curves: &Curves) -> Vec<usize> {
    let mut indices = Vec::new();
    let mut first = 0;
    for points in curves.ranges().map(|range| range.len()) {
        let values = curves.varying(points as u32) as usize;
        let last_point = points.max(2) - 1;
        let last_value = values.saturating_sub(1);
        // Adding half of the divisor rounds to the nearest.
        let nearest = |point| first + (point * last_value + last_point / 2) / last_point;
        indices.extend((0..points).map(nearest));
        first += values;
    }
    indices
}
