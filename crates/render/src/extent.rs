//! Boxes around instances, on the host.

use glam::DVec3;
use primrow_bridge::InstanceRow;
use primrow_bridge::geometry::Bounds;

/// A box along the world's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The least corner.
    pub min: DVec3,
    /// The greatest corner.
    pub max: DVec3,
}

impl Extent {
    /// The middle.
    pub fn center(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// The box around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box around a shape's points in its instance's place.
    pub fn placed(instance: &InstanceRow, bounds: Bounds) -> Self {
        let world = instance.transform();
        let [min, max] = [bounds.min, bounds.max].map(DVec3::from);
        let center = world.transform_point3(min.midpoint(max));
        let reach = world.matrix3.abs() * (max - min) / 2.0;
        Self { min: center - reach, max: center + reach }
    }

    /// The same, with room for the width of curves and points.
    pub(crate) fn around(instance: &InstanceRow, bounds: Bounds, max_width: f32) -> Self {
        let scale = instance.x_axis.length() + instance.y_axis.length() + instance.z_axis.length();
        let margin = f64::from(max_width * scale) / 6.0;
        let Self { min, max } = Self::placed(instance, bounds);
        Self { min: min - margin, max: max + margin }
    }

    pub(crate) fn corners(self) -> impl Iterator<Item = DVec3> {
        let is_high = |corner: u32| [1, 2, 4].map(|bit| corner & bit != 0).into();
        (0..8).map(move |corner| DVec3::select(is_high(corner), self.max, self.min))
    }
}
