//! The colour of a whole prim.

use glam::Vec3;

/// A display colour and opacity that hold for a whole prim.
///
/// They are kept apart from its shape, so that prims which differ only in these share one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tint {
    /// Linear red, green and blue.
    pub color: Option<Vec3>,
    /// From 0 to 1.
    pub opacity: Option<f32>,
}

impl Tint {
    /// This tint with what it lacks taken from `outer`.
    #[inline]
    pub(crate) fn or(self, outer: Self) -> Self {
        Self { color: self.color.or(outer.color), opacity: self.opacity.or(outer.opacity) }
    }
}
