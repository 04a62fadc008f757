//! Sets of component types.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use bitvec::array::BitArray;

/// A set of component types, one bit each. [`Bridge::bit`](crate::Bridge::bit) gives yours.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Signature(BitArray<[u32; 8]>);

impl Signature {
    /// No bits.
    pub const NONE: Self = Self(BitArray::ZERO);
    /// Every bit.
    pub const ALL: Self = Self(BitArray { data: [u32::MAX; 8], ..BitArray::ZERO });

    /// [`Transform::local`](crate::Transform::local). Every prim has it.
    pub const LOCAL_TRANSFORM: Self = Self::bit(0);
    /// [`Transform::world`](crate::Transform::world). Every prim has it.
    pub const TRANSFORM: Self = Self::bit(1);
    /// [`Visibility`](crate::Visibility). Every prim has it.
    pub const VISIBILITY: Self = Self::bit(2);
    /// Held while [`Visibility::is_drawn`](crate::Visibility::is_drawn).
    pub const DRAWN: Self = Self::bit(3);
    /// Held while there is a [`Gprim::shape`](crate::Gprim::shape).
    pub const GEOMETRY: Self = Self::bit(4);
    /// [`Gprim::tint`](crate::Gprim::tint).
    pub const TINT: Self = Self::bit(5);
    /// Held while there is a [`Gprim::shape_id`](crate::Gprim::shape_id).
    pub const SHAPE_ID: Self = Self::bit(6);
    /// [`Deformed`](crate::Deformed).
    pub const DEFORMED: Self = Self::bit(7);
    /// The world transform of the prim that [`Deformed::space`](crate::Deformed::space) names.
    pub const SPACE: Self = Self::bit(8);
    /// Held by point instancers and native instances.
    pub const INSTANCER: Self = Self::bit(9);
    /// [`Material`](crate::Material).
    pub const MATERIAL: Self = Self::bit(10);

    /// The materials that a gprim's shape names.
    pub(crate) const BINDING: Self = Self::bit(11);

    /// The bits below this are kept for the constants above, and for later ones.
    pub(crate) const FIRST_FREE: usize = 16;
    pub(crate) const BITS: usize = 256;

    pub(crate) const fn bit(index: usize) -> Self {
        let mut bits = BitArray::<[u32; 8]>::ZERO;
        bits.data[index / 32] = 1 << (index % 32);
        Self(bits)
    }

    /// Whether this has every bit of `other`.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.words(other).all(|(own, other)| own & other == other)
    }

    /// Whether this has any bit of `other`.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.words(other).any(|(own, other)| own & other != 0)
    }

    /// This set less the bits of `other`.
    #[must_use]
    pub fn without(self, other: Self) -> Self {
        Self(BitArray::new(std::array::from_fn(|i| self.0.data[i] & !other.0.data[i])))
    }

    fn words(self, other: Self) -> impl Iterator<Item = (u32, u32)> {
        self.0.data.into_iter().zip(other.0.data)
    }
}

impl BitOr for Signature {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(BitArray::new(std::array::from_fn(|i| self.0.data[i] | other.0.data[i])))
    }
}

impl BitOrAssign for Signature {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.iter_ones()).finish()
    }
}
