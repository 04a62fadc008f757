//! Finds a primvar, and applies its defaults and its indices.
//!
//! Which types of value are accepted is up to the caller: a width is one number, while a weight map
//! can be made of nearly anything.

use crate::schema::primvars::{CONSTANT, INDICES, INTERPOLATION, PRIMVARS, VALUE};
use crate::{Array, Container, Token, Value};

/// What exporters call the first set of texture coordinates, starting with USD's own name.
pub const UV_NAMES: [&str; 6] = ["st", "st0", "st_0", "UVMap", "uv", "map1"];

/// A primvar names a value that it does not have. The message follows the primvar's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("has the index {index}, but {count} values")]
pub struct IndexError {
    index: i32,
    count: usize,
}

/// One primvar at one time.
#[derive(Clone, Copy)]
pub struct PrimvarReader<'a> {
    primvar: &'a Container,
    offset: f64,
}

impl<'a> PrimvarReader<'a> {
    /// The primvar with this data, at the current time.
    #[inline]
    pub fn new(primvar: &'a Container) -> Self {
        Self { primvar, offset: 0.0 }
    }

    /// The primvar `name` of the prim with this `data`, at the current time.
    #[inline]
    pub fn find(data: &'a Container, name: Token) -> Option<Self> {
        data.container(PRIMVARS)?.child(name)?.as_container().map(Self::new)
    }

    /// The same primvar, `offset` time codes from the current time.
    #[must_use]
    pub fn at(self, offset: f64) -> Self {
        Self { offset, ..self }
    }

    /// The values as authored, before the indices apply.
    #[inline]
    pub fn value(self) -> Option<Value> {
        self.primvar.get_at(VALUE, self.offset)
    }

    /// What each element belongs to.
    #[inline]
    pub fn interpolation(self) -> Token {
        self.interpolation_or(CONSTANT)
    }

    /// The same with another default, which `points` has.
    #[inline]
    pub fn interpolation_or(self, default: Token) -> Token {
        self.primvar.get(INTERPOLATION).unwrap_or(default)
    }

    /// The indices, which are known to lie among `count` values. An empty array counts as none.
    pub fn indices(self, count: usize) -> Result<Option<Array<i32>>, IndexError> {
        let indices = self.primvar.get_at(INDICES, self.offset).filter(|all| !all.is_empty());
        let all = indices.as_deref().unwrap_or_default();
        // A negative index becomes larger than any count.
        match all.iter().find(|&&index| index as usize >= count) {
            Some(&index) => Err(IndexError { index, count }),
            None => Ok(indices),
        }
    }

    /// The primvar's `values` with its indices applied. With no indices, they are not copied.
    pub fn flatten<T: Copy, V>(self, values: V) -> Result<V, IndexError>
    where
        V: AsRef<[T]> + FromIterator<T>,
    {
        let authored = values.as_ref();
        Ok(match self.indices(authored.len())? {
            Some(indices) => indices.iter().map(|&index| authored[index as usize]).collect(),
            None => values,
        })
    }
}
