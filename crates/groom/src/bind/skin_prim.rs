//! Binding by Houdini's `skinprim` and `skinprimuv`.

use glam::{Vec2, Vec2Swizzles, Vec3};
use primrow_scene::Container;
use rayon::prelude::*;

use super::{nearest_candidate, root_distance};
use crate::{Anchor, Strands, Surface, primvar};

/// The anchor of each strand whose face exists; none if the groom has no `skinprim`.
pub fn find(
    strands: &Strands,
    curves: &Container,
    surfaces: &[Surface],
) -> Option<Vec<Option<Anchor>>> {
    let faces = primvar::per_strand(curves, "skinprim", strands, primvar::integers)?;
    let uvs = primvar::per_strand(curves, "skinprimuv", strands, primvar::vectors);

    let anchors = |order: fn(Vec2) -> Vec2| -> Vec<_> {
        let anchor = |strand: usize| {
            let face = u32::try_from(faces[strand]).ok()?;
            let uv = uvs.as_ref().map(|uvs| order(uvs[strand].truncate()));
            let candidates = (0..).zip(surfaces).filter_map(|(target, surface)| {
                Some(Anchor { target, ..on_face(surface, face, uv, strands.root(strand))? })
            });
            nearest_candidate(strands, strand, surfaces, candidates)
        };
        (0..strands.len()).into_par_iter().map(anchor).collect()
    };
    let total_distance = |anchors: &[Option<Anchor>]| -> f64 {
        let found = anchors.iter().enumerate().filter_map(|(strand, a)| Some((strand, (*a)?)));
        found.map(|(strand, a)| f64::from(root_distance(strands, strand, surfaces, a))).sum()
    };

    // A left-handed mesh has Houdini's order of corners. One that was made right-handed on export
    // has them reversed after the first, which swaps u and v. Files do not always say which
    // happened, but the roots do.
    let kept = anchors(|uv| uv);
    let reversed = anchors(|uv| uv.yx());
    Some(if total_distance(&reversed) < total_distance(&kept) { reversed } else { kept })
}

/// On triangles and quads Houdini's coordinates are the schema's. On larger faces they are polar,
/// and the point of the face nearest the root serves instead.
fn on_face(surface: &Surface, face: u32, uv: Option<Vec2>, root: Option<Vec3>) -> Option<Anchor> {
    if let (Some(uv), 3..=4) = (uv, surface.face(face).len()) {
        let is_inside = uv.is_finite() && uv.min_element() > -0.01 && uv.max_element() < 1.01;
        return is_inside.then_some(Anchor { target: 0, face, subface: 0, uv });
    }

    let root = root?;
    let distance = |&anchor: &Anchor| surface.position(anchor).map_or(0.0, |p| p.distance(root));
    let anchors = surface.face_triangles(face).map(|triangle| surface.anchor_near(triangle, root));
    anchors.min_by(|a, b| distance(a).total_cmp(&distance(b)))
}
