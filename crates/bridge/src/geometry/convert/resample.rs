//! Primvars at other elements than those that they are authored for.

use std::iter::Sum;
use std::ops::Mul;

use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::primvars::{INTERPOLATION, POINTS, PRIMVARS, VALUE, VERTEX};
use primrow_scene::{Array, Container, DataSource, Token, Value};
use smallvec::SmallVec;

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
    fn array<T>(&self, primvar: PrimvarReader<'_>, values: Array<T>) -> Option<Value>
    where
        T: Copy + Mul<f32, Output = T> + Sum,
        Array<T>: Into<Value>,
    {
        let values = primvar.flatten(values).ok().filter(|values| values.len() >= self.inputs)?;
        let element = |index| {
            (self.stencil)(index).into_iter().map(|(from, weight)| values[from] * weight).sum()
        };
        Some((0..self.outputs).map(element).collect::<Array<T>>().into())
    }

    fn apply(&self, primvar: PrimvarReader<'_>) -> Option<Container> {
        let value = match primvar.value()? {
            Value::Floats(values) => self.array(primvar, values),
            Value::Doubles(values) => {
                self.array(primvar, values.iter().map(|&it| it as f32).collect())
            }
            Value::Ints(values) => {
                self.array(primvar, values.iter().map(|&it| it as f32).collect())
            }
            Value::Vec2s(values) => self.array(primvar, values),
            Value::Vec3s(values) => self.array(primvar, values),
            Value::Vec4s(values) => self.array(primvar, values),
            _ => None,
        };
        Some(primvar_of(value?, self.interpolation))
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
