//! Smooth normals.

use glam::Vec3;
use primrow_scene::Array;
use rayon::prelude::*;

use super::Faces;
use super::faces::TASK;

/// For each point, the sum of the cross products of the edges at its corners, made unit length;
/// zero where there is no area. `points` must cover the faces' indices.
pub fn smooth_normals(faces: &Faces, points: &[Vec3]) -> Array<Vec3> {
    let mut sums = vec![Vec3::ZERO; points.len()];
    for_each_corner(faces, |at, ends| sums[at] += area(points, at, ends));
    sums.iter().map(|&sum| unit(sum, faces)).collect()
}

/// Exactly the same, in parallel. It keeps a table with `faces`, which repays only points that move.
pub(super) fn moving_normals(faces: &Faces, points: &[Vec3]) -> Array<Vec3> {
    let fans = faces.kept_fans.get_or_init(|| fans(faces, faces.points_needed));
    let normal = |at: usize| {
        let corners = match at < faces.points_needed {
            true => fans[fans[at] as usize..fans[at + 1] as usize].as_chunks().0,
            false => &[],
        };
        unit(corners.iter().fold(Vec3::ZERO, |sum, &ends| sum + area(points, at, ends)), faces)
    };
    Vec::from_par_iter((0..points.len()).into_par_iter().with_min_len(TASK).map(normal)).into()
}

/// For each of `points` points the offset of its corners, then the end of the last; and at those
/// offsets, the points before and after each corner in its face.
pub fn fans(faces: &Faces, points: usize) -> Vec<u32> {
    let mut words = vec![0; points + 1];
    for_each_corner(faces, |at, _| words[at + 1] += 2);
    words[0] = points as u32 + 1;
    (0..points).for_each(|point| words[point + 1] += words[point]);

    let mut next = words.clone();
    words.resize(words[points] as usize, 0);
    for_each_corner(faces, |at, ends| {
        words[next[at] as usize..][..2].copy_from_slice(&ends);
        next[at] += 2;
    });
    words
}

/// Visits each corner's point, with the points before and after it.
#[inline]
fn for_each_corner(faces: &Faces, mut visit: impl FnMut(usize, [u32; 2])) {
    for corners in faces.ranges() {
        let face @ &[.., _, mut before, mut at] = &faces.corner_points()[corners] else { continue };
        for &after in face {
            visit(at as usize, [before, after]);
            (before, at) = (at, after);
        }
    }
}

#[inline]
fn area(points: &[Vec3], at: usize, [before, after]: [u32; 2]) -> Vec3 {
    (points[after as usize] - points[at]).cross(points[before as usize] - points[at])
}

#[inline]
fn unit(sum: Vec3, faces: &Faces) -> Vec3 {
    let side = if faces.is_left_handed() { -1.0 } else { 1.0 };
    // Squaring the areas of a tiny mesh would underflow.
    (sum * (side / sum.abs().max_element())).normalize_or_zero()
}

#[cfg(test)]
mod tests {
    use super::super::faces::Authored;
    use super::*;

    #[test]
    fn gathering_gives_the_same_bits_as_scattering() {
        let mut rng = fastrand::Rng::with_seed(5);
        let counts: Array<i32> = (0..9000).map(|_| rng.i32(0..7)).collect();
        let indices = (0..counts.iter().sum()).map(|_: i32| rng.i32(0..9000)).collect();
        let faces = Faces::new(Authored::new(counts, indices)).unwrap();
        let points = Vec::from_iter((0..9100).map(|_| Vec3::new(rng.f32(), rng.f32(), rng.f32())));
        assert_eq!(moving_normals(&faces, &points), smooth_normals(&faces, &points));
    }
}
