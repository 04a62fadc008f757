//! One drawn instance of one shape, as a GPU reads it.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Mat3, Vec3};

use crate::{ShapeId, Tint};

/// What USD's viewers show for a gprim with no colour.
const DEFAULT_COLOR: Vec3 = Vec3::splat(0.5);

/// One drawn instance of one shape.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct InstanceRow {
    /// The world transform's first column.
    pub x_axis: Vec3,
    /// The index of the [`ShapeId`]. A row with 0 is free, and draws nothing.
    pub shape: u32,
    /// The second column.
    pub y_axis: Vec3,
    /// The display opacity, unless the shape has its own.
    pub opacity: f32,
    /// The third column.
    pub z_axis: Vec3,
    /// The translation, rounded.
    pub high: Vec3,
    /// What rounding left. Subtracting the camera's position from each part keeps far scenes still.
    pub low: Vec3,
    /// The display colour, unless the shape has its own.
    pub color: Vec3,
}

impl InstanceRow {
    #[inline]
    pub(crate) fn new(world: &DAffine3, shape: ShapeId, tint: Tint) -> Self {
        let high = world.translation.as_vec3();
        Self {
            x_axis: world.matrix3.x_axis.as_vec3(),
            y_axis: world.matrix3.y_axis.as_vec3(),
            z_axis: world.matrix3.z_axis.as_vec3(),
            high,
            low: (world.translation - high.as_dvec3()).as_vec3(),
            shape: shape.index(),
            color: tint.color.unwrap_or(DEFAULT_COLOR),
            opacity: tint.opacity.unwrap_or(1.0),
        }
    }

    /// The world transform that the row holds.
    pub fn transform(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(
            Mat3::from_cols(self.x_axis, self.y_axis, self.z_axis).as_dmat3(),
            self.high.as_dvec3() + self.low.as_dvec3(),
        )
    }
}
