//! Primvars at other elements than those that they are authored for.

use std::iter::Sum;
use std::ops::Mul;

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec4};
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::primvars::{INTERPOLATION, POINTS, PRIMVARS, VALUE, VERTEX};
use primrow_scene::{Array, Container, DataSource, Token, Value};
use smallvec::SmallVec;

use crate::geometry::numbers;

/// The authored elements that make a new one, with their weights.
pub(super) type Stencil = SmallVec<[(usize, f32); 16]>;

/// Makes the new elements of the primvars that have one interpolation.
pub(super) struct Resampling<'a> {
    /// The interpolation that the results have.
    pub interpolation: Token,
    /// The numbers of authored elements and of new ones.
    pub inputs: usize,
    pub outputs: usize,
    /// A stencil of a patch has up to 256 terms, so each is made when it is needed.
    pub stencil: &'a dyn Fn(usize) -> Stencil,
}

impl Resampling<'_> {
    fn array<T>(&self, numbers: &[f32]) -> Value
    where
        T: Pod + Mul<f32, Output = T> + Sum,
        Array<T>: Into<Value>,
    {
        // A `Vec4` is aligned more strictly than the numbers are.
        let value = |index: usize| -> T {
            let bytes: &[u8] = bytemuck::cast_slice(numbers);
            bytemuck::pod_read_unaligned(&bytes[index * size_of::<T>()..][..size_of::<T>()])
        };
        let element = |index| {
            (self.stencil)(index).into_iter().map(|(from, weight)| value(from) * weight).sum()
        };
        (0..self.outputs).map(element).collect::<Array<T>>().into()
    }

    fn apply(&self, primvar: PrimvarReader<'_>) -> Option<Container> {
        let (numbers, size) = numbers(primvar).ok()?;
        let value = match size {
            _ if numbers.len() < self.inputs * size => return None,
            1 => self.array::<f32>(&numbers),
            2 => self.array::<Vec2>(&numbers),
            3 => self.array::<Vec3>(&numbers),
            _ => self.array::<Vec4>(&numbers),
        };
        Some(primvar_of(value, self.interpolation))
    }
}

pub(super) fn primvar_of(value: impl Into<Value>, interpolation: Token) -> Container {
    Container::default().with_source(VALUE, value.into()).with(INTERPOLATION, interpolation)
}

/// `data` with each primvar resampled as `choose` says. One that can't be stays as it is, and is
/// found wanting when it is read.
pub(super) fn resampled<'a>(
    data: &Container,
    choose: impl Fn(Token, &Container) -> Option<&'a Resampling<'a>>,
) -> Container {
    let resample = |name: Token, source: &DataSource| {
        let container = source.as_container()?;
        let primvar = PrimvarReader::new(container);
        let is_points = name == POINTS.locator().names()[1];
        let interpolation = if is_points { VERTEX } else { primvar.interpolation() };
        choose(interpolation, container)?.apply(primvar).map(DataSource::from)
    };
    let all = data.container(PRIMVARS).into_iter().flat_map(Container::iter);
    let all =
        all.map(|(name, source)| (name, resample(name, source).unwrap_or_else(|| source.clone())));
    data.with(PRIMVARS, all.collect::<Container>())
}
