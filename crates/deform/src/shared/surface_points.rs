//! Points that are spread evenly over a mesh's triangles.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use primrow_bridge::geometry::ShapeReader;
use primrow_scene::Array;
use primrow_scene::schema::primvars;

use crate::contract::{Build, Upstream};

/// The steps of Roberts' R2 sequence (2018), of which any run covers a square evenly. They are
/// fractions of 2⁶⁴, so an addition that wraps takes the fractional part.
const STEPS: [u64; 2] = [0xc13f_a9a9_02a6_328f, 0x91e1_0da5_c79e_7b1d];

/// A point on a triangle: its corners, and the barycentric weights of the last two as
/// `unpack2x16unorm` reads them.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TrianglePoint {
    pub corners: [u32; 3],
    weights: [u16; 2],
}

impl TrianglePoint {
    pub fn weights(&self) -> Vec2 {
        Vec2::from(self.weights.map(f32::from)) / f32::from(u16::MAX)
    }
}

/// A prim's authored points at the start time, so that what is made from them does not depend on
/// the time at which the scene is opened.
pub(crate) fn points_at_start(prim: &Upstream<'_>, cx: &Build<'_>) -> Array<Vec3> {
    let now = prim.authored.points().map(|points| points.array().clone()).unwrap_or_default();
    let is_usable = |points: &Array<Vec3>| {
        points.len() == now.len() && points.iter().all(|point| point.is_finite())
    };
    prim.data.get_at(primvars::POINTS, cx.start_offset()).filter(is_usable).unwrap_or(now)
}

/// The triangles of a mesh with these `points`, counter-clockwise from the front.
pub(crate) fn triangles(
    mesh: &Upstream<'_>,
    points: &Array<Vec3>,
    cx: &Build<'_>,
) -> Vec<[u32; 3]> {
    let data = mesh.data.with(primvars::POINTS, points.clone());
    let shape = ShapeReader::new(cx.scene).read(mesh.kind, &data, Some(mesh.authored)).shape;
    let Some(mesh) = shape.as_ref().and_then(|shape| shape.mesh()) else { return Vec::new() };
    let point = |index: u32| match mesh.by_corner {
        true => mesh.faces.corner_points()[index as usize],
        false => index,
    };
    let all = mesh.submeshes.iter().flat_map(|submesh| submesh.triangles.iter());
    all.map(|triangle| triangle.map(point)).collect()
}

pub(crate) fn areas(triangles: &[[u32; 3]], points: &[Vec3]) -> Vec<f64> {
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| points[corner as usize].as_dvec3());
        (b - a).cross(c - a).length() / 2.0
    };
    triangles.iter().map(area).collect()
}

/// Shares `count` points out among the triangles by their `shares`; none if those are all zero.
pub(crate) fn spread(
    triangles: &[[u32; 3]],
    shares: &[f64],
    count: usize,
    seed: u64,
) -> Vec<TrianglePoint> {
    let total = shares.iter().sum::<f64>();
    let mut so_far = 0.0;
    let mut state = [0, 1].map(|axis| seed.wrapping_mul(STEPS[axis].reverse_bits() | 1));
    let mut points = Vec::with_capacity(count);
    for (&corners, share) in triangles.iter().zip(shares) {
        so_far += share;
        // Rounding the running total, and not each share, makes the counts add up.
        let end = (so_far / total * count as f64).round() as usize;
        points.resize_with(end, || {
            state = [0, 1].map(|axis| state[axis].wrapping_add(STEPS[axis]));
            let [u, v] = state.map(|bits| (bits >> 48) as u16);
            // `!v` is 1 - v. The half of the square beyond the diagonal folds onto the triangle.
            TrianglePoint { corners, weights: if u > !v { [!u, !v] } else { [u, v] } }
        });
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_go_by_share_and_cover_each_triangle_evenly() {
        let points = spread(&[[0, 1, 2], [3, 4, 5], [6, 7, 8]], &[1.0, 0.0, 3.0], 4000, 7);
        let first: Vec<_> = points.iter().filter(|point| point.corners[0] == 0).collect();
        assert_eq!((points.len(), first.len()), (4000, 1000));
        assert!(points.iter().all(|point| point.weights().element_sum() <= 1.0 + 1e-6));

        // The half of the way to a corner holds a quarter of the area.
        for axis in 0..2 {
            let near = first.iter().filter(|point| point.weights()[axis] > 0.5).count();
            assert!(near.abs_diff(250) <= 10, "{near}");
        }
        assert!(spread(&[[0, 1, 2]], &[0.0], 10, 0).is_empty());
    }
}
