//! Primvars of a surface, read at anchors.

use glam::Vec3;
use primrow_scene::read::primvar::{PrimvarReader, UV_NAMES};
use primrow_scene::schema::primvars;
use primrow_scene::{Container, Token, Value};

use crate::{Anchor, Strands, Surface};

/// A primvar of one to three numbers that is known to fit its surface.
///
/// Every value reads as a vector: one number fills it, and two are followed by zero.
#[derive(Clone, Debug)]
pub struct Primvar {
    surface: Surface,
    values: Vec<Vec3>,
    interpolation: Token,
}

impl Primvar {
    /// The primvar `name` of the mesh `data`, if it is there and has as many values as it should.
    pub fn read(surface: &Surface, data: &Container, name: Token) -> Option<Self> {
        Self::read_at(surface, data, name, 0.0)
    }

    /// The same, `offset` time codes from now.
    #[doc(hidden)]
    pub fn read_at(surface: &Surface, data: &Container, name: Token, offset: f64) -> Option<Self> {
        let primvar = PrimvarReader::find(data, name)?.at(offset);
        let values = primvar.flatten(vectors(primvar)?).ok()?;
        let interpolation = primvar.interpolation();
        let expected = match interpolation {
            primvars::CONSTANT => 1,
            primvars::UNIFORM => surface.face_count(),
            primvars::FACE_VARYING => surface.face_vertex_count(),
            _ => surface.points().len(),
        };
        (values.len() == expected).then(|| Self { surface: surface.clone(), values, interpolation })
    }

    /// The mesh's texture coordinates: a primvar with a usual name, else its first of two numbers.
    pub fn uvs(surface: &Surface, data: &Container) -> Option<Self> {
        let pairs = data.container(primvars::PRIMVARS)?.iter().filter_map(|(name, primvar)| {
            matches!(primvar.as_container()?.get(primvars::VALUE)?, Value::Vec2s(_)).then_some(name)
        });
        let mut names = UV_NAMES.into_iter().map(Token::new).chain(pairs);
        names.find_map(|name| Self::read(surface, data, name))
    }

    /// The value at `anchor`; zero if that is not on the surface.
    pub fn at(&self, anchor: Anchor) -> Vec3 {
        self.surface.corners(anchor).map_or(Vec3::ZERO, |corners| {
            let weighted = corners.face_vertices.into_iter().zip(corners.weights);
            weighted.map(|(corner, weight)| self.at_corner(anchor.face, corner) * weight).sum()
        })
    }

    pub(crate) fn at_corner(&self, face: u32, face_vertex: u32) -> Vec3 {
        let index = match self.interpolation {
            primvars::CONSTANT => 0,
            primvars::UNIFORM => face,
            primvars::FACE_VARYING => face_vertex,
            _ => self.surface.point_at(face_vertex),
        };
        self.values[index as usize]
    }
}

/// The values of a primvar, before its indices apply.
pub(crate) fn vectors(primvar: PrimvarReader<'_>) -> Option<Vec<Vec3>> {
    Some(match primvar.value()? {
        Value::Float(value) => vec![Vec3::splat(value as f32)],
        Value::Vec3(value) => vec![value],
        Value::Floats(values) => values.iter().map(|&value| Vec3::splat(value)).collect(),
        Value::Doubles(values) => values.iter().map(|&value| Vec3::splat(value as f32)).collect(),
        Value::Vec2s(values) => values.iter().map(|value| value.extend(0.0)).collect(),
        Value::Vec3s(values) => values.to_vec(),
        _ => return None,
    })
}

/// The same for whole numbers, which some exporters write as flags or as floats.
pub(crate) fn integers(primvar: PrimvarReader<'_>) -> Option<Vec<i32>> {
    Some(match primvar.value()? {
        Value::Ints(values) => values.to_vec(),
        Value::Bools(values) => values.iter().map(|&value| value.into()).collect(),
        Value::Floats(values) => values.iter().map(|&value| value as i32).collect(),
        _ => return None,
    })
}

/// One value for each strand, from a primvar that has one for each strand or for each point.
pub(crate) fn per_strand<T: Copy + Default>(
    data: &Container,
    name: &str,
    strands: &Strands,
    read: fn(PrimvarReader<'_>) -> Option<Vec<T>>,
) -> Option<Vec<T>> {
    let primvar = PrimvarReader::find(data, Token::new(name))?;
    let values = primvar.flatten(read(primvar)?).ok()?;
    if values.len() == strands.len() {
        return Some(values);
    }
    let at_root = |strand| values[strands.range(strand)].first().copied().unwrap_or_default();
    (values.len() == strands.points().len()).then(|| (0..strands.len()).map(at_root).collect())
}
