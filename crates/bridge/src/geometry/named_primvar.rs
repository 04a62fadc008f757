//! A primvar that a material reads by its name, of whatever type it has.

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec4};
use primrow_scene::read::network::texcoord_index;
use primrow_scene::read::primvar::{PrimvarReader, UV_NAMES};
use primrow_scene::{Container, Token, Value};

use super::primvar::{self, Element, Layout, elements};
use super::{Content, Interpolation, PrimvarError};

/// A primvar that one of a shape's materials reads.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedPrimvar {
    /// What the material calls it.
    pub name: Token,
    /// What the prim calls it, which differs for MaterialX's numbered texture coordinates.
    pub source: Token,
    /// Its values, one after another. Whole numbers and booleans are converted.
    pub numbers: Content<f32>,
    /// The numbers in a value, from 1 to 4.
    pub size: u32,
    /// What each value belongs to.
    pub interpolation: Interpolation,
}

impl NamedPrimvar {
    /// None if the prim lacks it.
    pub(super) fn read(
        data: &Container,
        name: Token,
        layout: &Layout,
    ) -> Result<Option<Self>, PrimvarError> {
        let source = source_of(data, name);
        let Some(primvar) = PrimvarReader::find(data, source) else { return Ok(None) };
        let (numbers, size) = numbers(primvar)?;
        let interpolation = primvar::fit(primvar, numbers.len() / size, layout)?;
        Ok(interpolation.map(|interpolation| Self {
            name,
            source,
            numbers: Content::new(numbers),
            size: size as u32,
            interpolation,
        }))
    }
}

/// The primvar that stands for `name` on a prim.
fn source_of(data: &Container, name: Token) -> Token {
    let candidates = match texcoord_index(name) {
        None => return name,
        Some(0) => UV_NAMES.map(str::to_owned).to_vec(),
        Some(index) => ["st", "st_", "uv", "UVMap_00"].map(|it| format!("{it}{index}")).to_vec(),
    };
    let mut candidates = candidates.iter().map(|name| Token::new(name));
    candidates.find(|&name| PrimvarReader::find(data, name).is_some()).unwrap_or(name)
}

/// A primvar's numbers with its indices applied, and how many of them make a value.
pub(crate) fn numbers(primvar: PrimvarReader<'_>) -> Result<(Vec<f32>, usize), PrimvarError> {
    fn of<T: Element + Pod>(primvar: PrimvarReader<'_>) -> Result<(Vec<f32>, usize), PrimvarError> {
        Ok((bytemuck::cast_slice(&elements::<T>(primvar)?).to_vec(), size_of::<T>() / 4))
    }
    let single = |values: Vec<f32>| Ok((primvar.flatten(values)?, 1));
    match primvar.value() {
        Some(Value::Vec2(_) | Value::Vec2s(_)) => of::<Vec2>(primvar),
        Some(Value::Vec3(_) | Value::Vec3s(_)) => of::<Vec3>(primvar),
        Some(Value::Vec4(_) | Value::Vec4s(_)) => of::<Vec4>(primvar),
        Some(Value::Int(value)) => single(vec![value as f32]),
        Some(Value::Ints(values)) => single(values.iter().map(|&value| value as f32).collect()),
        Some(Value::Bool(value)) => single(vec![value.into()]),
        Some(Value::Bools(values)) => single(values.iter().map(|&value| value.into()).collect()),
        _ => of::<f32>(primvar),
    }
}
