//! One face as triangles that stay inside its outline.
//!
//! A face is the indices of its points, which must be in range. Triangles name its corners by
//! position, and keep its winding.

use earcut::Earcut;
use glam::{DVec3, Vec3};

/// Ear clipping is quadratic at worst; a concave face with more corners than this gets a fan.
const MAX_CLIPPED_CORNERS: usize = 20_000;

/// The triangles that share the first corner.
pub(super) fn fan(corners: usize) -> impl Iterator<Item = [u32; 3]> {
    (2..corners as u32).map(|corner| [0, corner - 1, corner])
}

/// Whether no triangle of the [`fan`] turns against the face.
#[inline]
pub(super) fn fan_covers(face: &[u32], points: &[Vec3]) -> bool {
    let area = |triangle| area(triangle, face, points);
    match face.len() {
        0..=3 => true,
        4 => area([0, 1, 2]).dot(area([0, 2, 3])) >= 0.0,
        corners => {
            let normal = normal(face, points);
            fan(corners).all(|triangle| area(triangle).dot(normal) >= 0.0)
        }
    }
}

pub(super) fn triangulate(face: &[u32], points: &[Vec3], mut push: impl FnMut([u32; 3])) {
    if fan_covers(face, points) || face.len() > MAX_CLIPPED_CORNERS {
        return fan(face.len()).for_each(push);
    }
    if face.len() == 4 {
        return [[1, 2, 3], [1, 3, 0]].into_iter().for_each(push);
    }

    let Some(normal) = normal(face, points).try_normalize() else {
        return fan(face.len()).for_each(push);
    };
    let (u, v) = normal.any_orthonormal_pair();
    let outline = face.iter().map(|&point| points[point as usize].as_dvec3());
    let mut corners: Vec<u32> = Vec::new();
    Earcut::new().earcut(outline.map(|point| [point.dot(u), point.dot(v)]), &[], &mut corners);

    if corners.is_empty() {
        return fan(face.len()).for_each(push);
    }
    for &[a, b, c] in corners.as_chunks().0 {
        push(if area([a, b, c], face, points).dot(normal) >= 0.0 { [a, b, c] } else { [a, c, b] });
    }
}

/// Twice the triangle's area, along its normal.
#[inline]
fn area(triangle: [u32; 3], face: &[u32], points: &[Vec3]) -> DVec3 {
    let [a, b, c] = triangle.map(|corner| points[face[corner as usize] as usize].as_dvec3());
    (b - a).cross(c - a)
}

fn normal(face: &[u32], points: &[Vec3]) -> DVec3 {
    fan(face.len()).map(|triangle| area(triangle, face, points)).sum()
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    /// Star-shaped outlines are simple, and mostly concave.
    #[test]
    fn triangles_tile_the_outline_and_keep_its_winding() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let corners = rng.u32(4..16);
            let rotation =
                Quat::from_scaled_axis(Vec3::from_array([0; 3].map(|_| rng.f32() * 6.0)));
            let corner = |index| {
                let (sin, cos) = (index as f32 / corners as f32 * std::f32::consts::TAU).sin_cos();
                rotation * Vec3::new(cos, sin, 0.0) * (0.2 + rng.f32())
            };
            let points: Vec<Vec3> = (0..corners).map(corner).collect();
            let face: Vec<u32> = (0..corners).collect();

            let whole = normal(&face, &points);
            let mut covered = 0.0;
            triangulate(&face, &points, |triangle| {
                let part = area(triangle, &face, &points);
                assert!(part.dot(whole) >= 0.0);
                covered += part.length();
            });
            assert!((covered - whole.length()).abs() < 1e-4, "{covered} of {}", whole.length());
        }
    }
}
