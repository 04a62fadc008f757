//! The faces of a mesh that a fan doesn't cover: all of its triangulation that depends on points.

use std::ops::Range;

use glam::{Vec3, Vec4, vec4};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::triangulate::{fan_covers, triangulate};

/// Faces in one parallel task: 30 to 60 microseconds, beside which starting a task is cheap.
const TASK: usize = 8192;

/// Waking other threads costs about as much as this many faces.
pub(super) const PARALLEL_FROM: usize = 4 * TASK;

/// A face that needs other triangles than its fan.
#[derive(Debug, PartialEq)]
pub(super) struct Concave {
    pub(super) face: usize,
    /// They name its corners by position.
    pub(super) triangles: SmallVec<[[u32; 3]; 2]>,
}

/// The concave faces, in order. `starts` has the first corner of each face and then the number of
/// corners, and `corners` the point at each.
pub(super) fn find(starts: &[u32], corners: &[u32], points: &[Vec3]) -> Vec<Concave> {
    let count = starts.len() - 1;
    let among = |faces| find_among(faces, starts, corners, points);
    if count < PARALLEL_FROM {
        return among(0..count);
    }
    let task = |first: usize| among(first..count.min(first + TASK));
    (0..count).into_par_iter().step_by(TASK).flat_map_iter(task).collect()
}

fn find_among(
    range: Range<usize>,
    starts: &[u32],
    corners: &[u32],
    points: &[Vec3],
) -> Vec<Concave> {
    let mut found = Vec::new();
    for first in range.clone().step_by(4) {
        if let Some(&[start, ref ends @ ..]) = starts[first..=range.end].first_chunk::<5>()
            && ends.map(|end| end - start) == [4, 8, 12, 16]
            && let Some(quads) = corners[start as usize..].first_chunk()
            && fans_surely_cover(quads, points)
        {
            continue;
        }
        for face in first..range.end.min(first + 4) {
            let outline = &corners[starts[face] as usize..starts[face + 1] as usize];
            if !fan_covers(outline, points) {
                let mut triangles = SmallVec::new();
                triangulate(outline, points, |triangle| triangles.push(triangle));
                found.push(Concave { face, triangles });
            }
        }
    }
    found
}

/// Whether [`fan_covers`] holds for four quads, beyond the doubt of single precision. It takes half
/// the time, with a quad in each lane. A no decides nothing.
#[inline]
fn fans_surely_cover(quads: &[u32; 16], points: &[Vec3]) -> bool {
    let corner = |index: usize| {
        let point = |quad: usize| points[quads[4 * quad + index] as usize];
        let [a, b, c, d] = [point(0), point(1), point(2), point(3)];
        [vec4(a.x, b.x, c.x, d.x), vec4(a.y, b.y, c.y, d.y), vec4(a.z, b.z, c.z, d.z)]
    };
    let origin = corner(0);
    let edge = |index: usize| {
        let end = corner(index);
        [end[0] - origin[0], end[1] - origin[1], end[2] - origin[2]]
    };
    let dot = |u: [Vec4; 3], v: [Vec4; 3]| u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
    let [a, b, c] = [edge(1), edge(2), edge(3)];

    // (a × b) · (b × c), by Lagrange's identity.
    let agreement = dot(a, b) * dot(b, c) - dot(a, c) * dot(b, b);
    // Rounding moves that by less than 24 × 2⁻²⁴ |a| |b|² |c|, which is under a tenth of this
    // margin. The constant leaves underflow to the exact test, and an overflow compares as false.
    let margin = (dot(a, a) + dot(c, c)) * dot(b, b) * 1e-5 + 1e-30;
    agreement.cmpgt(margin).all()
}

#[cfg(test)]
mod tests {
    use glam::{Quat, vec3};
    use primrow_scene::Array;

    use super::super::faces::{Authored, Faces};
    use super::*;

    /// One corner of each quad lies about on its diagonal, where rounding decides.
    #[test]
    fn the_quick_test_never_contradicts_the_exact_one() {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut passed = 0;
        for _ in 0..50_000 {
            let aside = (rng.f32() - 0.5) * 10_f32.powi(rng.i32(-9..=0));
            let flat = [Vec3::ZERO, vec3(0.5, aside, 0.0), Vec3::X, vec3(0.5, rng.f32(), 0.0)];
            let rotation = Quat::from_scaled_axis(vec3(rng.f32(), rng.f32(), rng.f32()) * 6.0);
            let scale = 10_f32.powi(rng.i32(-14..=14));
            let points = flat.map(|point| (rotation * point + 0.3) * scale);
            if fans_surely_cover(&std::array::from_fn(|corner| corner as u32 % 4), &points) {
                assert!(fan_covers(&[0, 1, 2, 3], &points), "{points:?}");
                passed += 1;
            }
        }
        assert!(passed > 2_000, "{passed}");
    }

    #[test]
    fn every_concave_face_is_found_in_order() {
        let mut rng = fastrand::Rng::with_seed(8);
        let count = |_| if rng.u8(..8) == 0 { rng.i32(0..7) } else { 4 };
        let counts: Array<i32> = (0..PARALLEL_FROM + 3).map(count).collect();
        let mut points = Vec::new();
        for &count in counts.iter() {
            for corner in 0..count {
                let radius = if rng.u8(..40) == 0 { -0.5 } else { 1.0 };
                let angle = corner as f32 / count as f32 * std::f32::consts::TAU;
                points.push(Vec3::X.rotate_z(angle) * radius);
            }
        }
        let faces = Faces::new(Authored::new(counts, (0..points.len() as i32).collect())).unwrap();

        let is_concave = |(_, corners): &(usize, Range<usize>)| {
            !fan_covers(&faces.corner_points()[corners.clone()], &points)
        };
        let expected: Vec<_> =
            faces.ranges().enumerate().filter(is_concave).map(|it| it.0).collect();
        assert!(expected.len() > 1_000);
        let found = find(faces.starts(), faces.corner_points(), &points);
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.face)), expected);
    }
}
