//! Smooth normals.

use std::sync::Arc;

use glam::Vec3;
use primrow_scene::schema::{mesh, primvars};
use primrow_scene::{Array, Container, DataSource};

use super::{Content, Faces, Normals, Shape};

/// The normals of fewer points take the CPU under 50 microseconds, and need no table of fans.
const DEFERRED_FROM: usize = 4096;

/// For each point, the sum of the cross products of the edges at its corners, made unit length;
/// zero where there is no area. `points` must cover the faces' indices.
pub fn smooth_normals(faces: &Faces, points: &[Vec3]) -> Array<Vec3> {
    let mut sums = vec![Vec3::ZERO; points.len()];
    for_each_corner(faces, |at, ends| sums[at] += area(points, at, ends));
    sums.iter().map(|&sum| unit(sum, faces)).collect()
}

/// The smooth normals of the mesh that `data` describes, and whose shape was `previous`.
///
/// Those of a large mesh that moves are [deferred](Content::is_deferred). Computing them on the
/// device needs a table three times their size, which repays only new points on the same faces.
pub(super) fn smooth(
    faces: &Arc<Faces>,
    points: &Content<Vec3>,
    data: &Container,
    previous: Option<&Shape>,
) -> Content<Vec3> {
    let is_sampled = |source| matches!(source, Some(&DataSource::Sampled(_)));
    // Animation counts from the first frame on, so that playing to a time gives the same bits as
    // loading at it.
    let mut moves = is_sampled(data.source(primvars::POINTS));

    if let Some(previous) = previous
        && let Some(mesh) = previous.mesh().filter(|mesh| Arc::ptr_eq(&mesh.faces, faces))
    {
        match &mesh.normals {
            _ if previous.points() != Some(points) => moves = true,
            Normals::Smooth(normals) => return normals.clone(),
            _ => {}
        }
    }
    let compute = |faces: &Faces, points: &[Vec3]| Content::new(smooth_normals(faces, points));
    let keeps_faces = !is_sampled(data.source(mesh::FACE_VERTEX_INDICES));
    match moves && keeps_faces && points.len() >= DEFERRED_FROM {
        true => {
            let faces = faces.clone();
            let points = points.array().clone();
            Content::deferred(Box::new(move || compute(&faces, &points)))
        }
        false => compute(faces, points),
    }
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
