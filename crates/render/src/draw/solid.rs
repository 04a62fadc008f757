//! Finds the meshes whose back faces can't be seen from outside.

use glam::Vec3;
use primrow_bridge::geometry::Shape;

/// A shape is examined whenever its points change, which past this takes over 50 µs.
const MAX_TRIANGLES: usize = 4096;

/// Whether every ray from outside meets a front face first.
///
/// That holds if the surface is closed and each triangle faces away from one point. The number of
/// times that it winds round any place is then the number of their tetrahedra that hold that place,
/// which is never negative, and so the first crossing raises it.
pub(super) fn is_solid(shape: &Shape) -> bool {
    let Some((mesh, points)) = shape.mesh().zip(shape.points()) else { return false };
    let count: usize = mesh.submeshes.iter().map(|submesh| submesh.triangles.len()).sum();
    if count > MAX_TRIANGLES || shape.is_displaced() {
        return false;
    }
    let point = |index: u32| match mesh.by_corner {
        true => points[mesh.faces.corner_points()[index as usize] as usize],
        false => points[index as usize],
    };
    let triangles = mesh.submeshes.iter().flat_map(|submesh| submesh.triangles.iter());
    let center = shape.bounds().min.midpoint(shape.bounds().max);
    encloses(triangles.map(|triangle| triangle.map(point)), center)
}

fn encloses(triangles: impl Iterator<Item = [Vec3; 3]>, center: Vec3) -> bool {
    // Each edge adds a hash, and the same edge run backward takes it away. Edges are known by their
    // ends' positions, since exporters split vertices along creases.
    let mut boundary = 0_u64;
    for [a, b, c] in triangles {
        let faces_away = (b - a).cross(c - a).dot(a - center) > 0.0;
        if !(faces_away || a == b || b == c || c == a) {
            return false;
        }
        let [a, b, c] = [a, b, c].map(position_hash);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            boundary = boundary.wrapping_add(edge_hash(from, to).wrapping_sub(edge_hash(to, from)));
        }
    }
    boundary == 0
}

fn position_hash(position: Vec3) -> u64 {
    // Adding zero makes -0 and 0 the same bits.
    (position + 0.0).to_array().iter().fold(1, |hash, it| edge_hash(hash, it.to_bits().into()))
}

/// The two halves of a product, folded. The constants are the first digits of π and e.
fn edge_hash(from: u64, to: u64) -> u64 {
    let product = u128::from(from ^ 0x243f_6a88_85a3_08d3) * u128::from(to ^ 0xb7e1_5162_8aed_2a6a);
    (product >> 64) as u64 ^ product as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn octahedron() -> Vec<[Vec3; 3]> {
        let face = |octant: u32| {
            let signs = [1, 2, 4].map(|bit| if octant & bit == 0 { 1.0 } else { -1.0 });
            let [x, y, z] = [0, 1, 2].map(|axis| Vec3::AXES[axis] * signs[axis]);
            if octant.count_ones().is_multiple_of(2) { [x, y, z] } else { [x, z, y] }
        };
        (0..8).map(face).collect()
    }

    #[test]
    fn only_a_closed_surface_that_faces_outward_is_solid() {
        let whole = octahedron();
        assert!(encloses(whole.iter().copied(), Vec3::ZERO));
        assert!(!encloses(whole[1..].iter().copied(), Vec3::ZERO));
        assert!(!encloses(whole[..4].iter().copied(), Vec3::ZERO));
        assert!(!encloses(whole.iter().map(|&[a, b, c]| [a, c, b]), Vec3::ZERO));
    }

    #[test]
    fn a_corner_may_be_pushed_in_but_not_through() {
        let pushed = |height: f32| {
            let moved = move |it: Vec3| if it == Vec3::Z { Vec3::Z * height } else { it };
            octahedron().into_iter().map(move |triangle| triangle.map(moved))
        };
        assert!(encloses(pushed(-0.2), Vec3::NEG_Z * 0.5));
        assert!(!encloses(pushed(-1.5), Vec3::NEG_Z * 0.75));
    }
}
