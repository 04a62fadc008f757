//! One shape, as a GPU reads it.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use primrow_bridge::geometry::{Interpolation, Normals, Primvar, Shape, Topology};
use primrow_gpu::Address;

/// What joins a shape's points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShapeKind {
    /// Triangles.
    Mesh = 1,
    /// Curves.
    Curves = 2,
    /// Nothing.
    Points = 3,
}

impl ShapeKind {
    /// The kind of `shape`.
    pub fn of(shape: &Shape) -> Self {
        match shape.topology() {
            Topology::Mesh(_) => Self::Mesh,
            Topology::Curves(_) => Self::Curves,
            Topology::Points => Self::Points,
        }
    }
}

/// One shape, as `runtime/shape.wgsl` declares it. Arrays are packed, and an absent one is at 0.
///
/// A row whose `points` is 0 draws nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct ShapeRow {
    /// The least corner of the box around the authored points.
    pub min: Vec3,
    /// The greatest width of a curve or a point; 0 for a mesh.
    pub max_width: f32,
    /// The greatest corner of that box.
    pub max: Vec3,
    /// If the shape is deformed, the box that holds instead: see `shape_bounds` in WGSL.
    pub deformed_bounds: Address,
    /// The points, deformed if they are, as three `f32` each.
    pub points: Address,
    /// The same in the previous frame, if those are [kept](crate::Options::previous_points).
    pub previous_points: Address,
    /// The normals. A mesh with none is flat shaded.
    pub normals: Address,
    /// From bit 0: the [`ShapeKind`] (2 bits); whether a mesh is double-sided (1); the basis (2)
    /// and wrap (2) of curves; whether a material displaces it (1); and the interpolations (4 bits
    /// each) of the normals, texture coordinates, colours, opacities, widths and weights.
    pub flags: u32,
    /// Texture coordinates, as two `f32` each.
    pub uvs: Address,
    /// Colours, as three `f32` each.
    pub colors: Address,
    /// Opacities.
    pub opacities: Address,
    /// Widths. With none, all are [`max_width`](Self::max_width).
    pub widths: Address,
    /// The point of each corner, if a mesh's triangles index corners instead of points.
    pub corner_points: Address,
    /// The face of each corner, likewise.
    pub corner_faces: Address,
    /// The first point of each curve, and then the number of points.
    pub curve_starts: Address,
    /// The number of points.
    pub point_count: u32,
    /// The [weights](crate::Overlay::weights) that a renderer can show.
    pub weights: Address,
    /// Unused.
    pub padding: [u32; 3],
}

impl ShapeRow {
    // Where in the flags each array's interpolation starts.
    pub(crate) const NORMALS: u32 = 8;
    const UVS: u32 = 12;
    pub(crate) const COLORS: u32 = 16;
    pub(crate) const OPACITIES: u32 = 20;
    pub(crate) const WIDTHS: u32 = 24;
    pub(crate) const WEIGHTS: u32 = 28;

    pub(crate) fn interpolation(&self, shift: u32) -> Interpolation {
        use Interpolation::{Constant, FaceVarying, Uniform, Varying, Vertex};
        let all = [Constant, Uniform, Varying, Vertex, FaceVarying];
        all.into_iter().find(|&it| it as u32 == self.flags >> shift & 15).unwrap_or(Constant)
    }

    /// The values that an array of `shape` needs.
    pub(crate) fn value_count(&self, shape: &Shape, interpolation: Interpolation) -> usize {
        match (interpolation, shape.topology()) {
            (Interpolation::Constant, _) | (Interpolation::Uniform, Topology::Points) => 1,
            (Interpolation::Uniform, Topology::Mesh(mesh)) => mesh.faces.ranges().len(),
            (Interpolation::Uniform, Topology::Curves(curves)) => curves.ranges().len(),
            (Interpolation::FaceVarying, Topology::Mesh(mesh)) => mesh.faces.corner_points().len(),
            (Interpolation::Varying, Topology::Curves(curves)) => {
                curves.ranges().map(|it| curves.varying(it.len() as u32) as usize).sum()
            }
            _ => self.point_count as usize,
        }
    }

    /// The values in the array that is drawn. An overlay may have another interpolation than the
    /// `authored` primvar that it stands in for.
    pub(crate) fn drawn_count<T>(
        &self,
        shape: &Shape,
        shift: u32,
        authored: Option<&Primvar<T>>,
    ) -> usize {
        let drawn = self.interpolation(shift);
        let authored = authored.filter(|it| it.interpolation == drawn);
        authored.map_or_else(|| self.value_count(shape, drawn), |it| it.values.len())
    }

    /// The row of `shape`, with no addresses yet.
    pub(super) fn describing(shape: &Shape) -> Self {
        let kind = ShapeKind::of(shape);
        let max_width = match shape.widths() {
            _ if kind == ShapeKind::Mesh => 0.0,
            Some(widths) => widths.values.iter().fold(0.0, |max, width| width.abs().max(max)),
            None => shape.default_width(),
        };
        Self {
            min: shape.bounds().min,
            max: shape.bounds().max,
            max_width,
            flags: kind as u32
                | topology_flags(shape)
                | u32::from(shape.is_displaced()) << 7
                | interpolation_flags(shape),
            point_count: shape.point_count(),
            ..Self::default()
        }
    }
}

fn topology_flags(shape: &Shape) -> u32 {
    match shape.topology() {
        Topology::Mesh(mesh) => u32::from(mesh.double_sided) << 2,
        Topology::Curves(curves) => (curves.basis() as u32) << 3 | (curves.wrap() as u32) << 5,
        Topology::Points => 0,
    }
}

fn interpolation_flags(shape: &Shape) -> u32 {
    fn of<T>(primvar: Option<&Primvar<T>>) -> u32 {
        primvar.map_or(0, |primvar| primvar.interpolation as u32)
    }
    let normals = match shape.mesh().map(|mesh| &mesh.normals) {
        Some(Normals::Authored(normals)) => normals.interpolation as u32,
        _ => shape.ribbon_normals().map_or(Interpolation::Vertex, |it| it.interpolation) as u32,
    };
    normals << ShapeRow::NORMALS
        | of(shape.uvs()) << ShapeRow::UVS
        | of(shape.colors()) << ShapeRow::COLORS
        | of(shape.opacities()) << ShapeRow::OPACITIES
        | of(shape.widths()) << ShapeRow::WIDTHS
}

#[cfg(test)]
mod tests {
    use primrow_bridge::InstanceRow;
    use primrow_shaders::assert_layout;

    use super::ShapeRow;

    #[test]
    fn rows_lie_as_the_shaders_expect() {
        assert_layout!(
            ShapeRow {
                min,
                max_width,
                max,
                deformed_bounds,
                points,
                previous_points,
                normals,
                flags,
                uvs,
                colors,
                opacities,
                widths,
                corner_points,
                corner_faces,
                curve_starts,
                point_count,
                weights,
                padding,
            },
            "runtime/shape.wgsl"
        );
        assert_layout!(
            InstanceRow { x_axis, shape, y_axis, opacity, z_axis, high, low, color },
            "runtime/instance.wgsl"
        );
    }
}
