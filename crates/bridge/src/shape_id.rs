//! The name of a distinct shape.

use std::num::NonZeroU32;

/// An index into [`Shapes`](crate::Shapes). It stays the same for as long as a prim uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShapeId(NonZeroU32);

impl ShapeId {
    /// The id with this index. Index 0 stands for no shape.
    pub fn new(index: u32) -> Option<Self> {
        NonZeroU32::new(index).map(Self)
    }

    /// The shape's row in tables by shape.
    #[inline]
    pub fn index(self) -> u32 {
        self.0.get()
    }

    /// Keys count from 0, and ids from 1.
    pub(crate) fn slab_key(self) -> usize {
        self.index() as usize - 1
    }
}
