//! Binding by the texture coordinates of each root.

use glam::Vec3;
use primrow_scene::Container;
use rayon::prelude::*;

use super::{Target, median, nearest_candidate, root_distance};
use crate::bvh::Bvh;
use crate::primvar::{self, Primvar};
use crate::{Anchor, Strands, Surface, closest};

/// Blender's name and Unreal's.
const NAMES: [&str; 2] = ["surface_uv_coordinate", "groom_root_uv"];

/// How far outside an island a root may fall: what storing a UV as a half float can cost.
const TOLERANCE: f32 = 1.0 / 2048.0;

/// The roots that decide which way V runs.
const SAMPLES: usize = 256;

/// The anchor of each strand whose UV lies on a target; none if the groom has no root UVs.
///
/// Programs disagree on which way V runs, and no file says. So both ways are tried, and the second
/// result is whether the roots fit `1 - v` better.
pub fn find(
    strands: &Strands,
    curves: &Container,
    surfaces: &[Surface],
    targets: &[Target],
) -> Option<(Vec<Option<Anchor>>, bool)> {
    let read = |name| primvar::per_strand(curves, name, strands, primvar::vectors);
    let root_uvs = NAMES.into_iter().find_map(read)?;

    let mut triangles = Vec::new();
    let maps: Vec<_> =
        surfaces.iter().zip(targets).map(|(s, t)| Primvar::uvs(s, &t.data)).collect();
    for (target, (surface, map)) in surfaces.iter().zip(&maps).enumerate() {
        let Some(map) = map else { continue };
        for triangle in surface.triangles() {
            let [a, b, c] =
                surface.face_vertices(triangle).map(|v| map.at_corner(triangle.face, v));
            // Faces that were never unwrapped lie on one UV, which says nothing of where a root is.
            if (b - a).cross(c - a).z.is_normal() {
                triangles.push(([a, b, c].map(flat), (target, triangle, map)));
            }
        }
    }
    let triangles = Bvh::new(triangles);

    // Mirrored halves and separate targets share UVs, so there may be several candidates.
    let anchor = |candidates: &mut Vec<Anchor>, (strand, uv): (usize, Vec3)| {
        let uv = uv.is_finite().then_some(flat(uv))?;
        let reach = TOLERANCE * TOLERANCE;
        triangles.search(uv, reach, |item| {
            let (corners, (target, triangle, map)) = triangles.items()[item];
            if closest::on_triangle(corners, uv).1 <= reach {
                let position = |corner| flat(map.at_corner(triangle.face, corner));
                let anchor = surfaces[target].anchor_where(triangle, uv, position);
                candidates.push(Anchor { target: target as u32, ..anchor });
            }
            reach
        });
        nearest_candidate(strands, strand, surfaces, candidates.drain(..))
    };
    let invert = |uv: Vec3| uv.with_y(1.0 - uv.y);
    let misfit = |read: &dyn Fn(Vec3) -> Vec3| {
        let sample = root_uvs.iter().enumerate().step_by(root_uvs.len() / SAMPLES + 1);
        let distance = |(strand, &uv): (usize, &Vec3)| {
            let found = anchor(&mut Vec::new(), (strand, read(uv)));
            found.map_or(f32::INFINITY, |found| root_distance(strands, strand, surfaces, found))
        };
        median(sample.map(distance).collect())
    };
    // On a symmetric layout both fit but for rounding, and the stored reading stays.
    let is_inverted = 2.0 * misfit(&invert) < misfit(&|uv| uv);
    let read = root_uvs.par_iter().map(|&uv| if is_inverted { invert(uv) } else { uv });
    Some((read.enumerate().map_init(Vec::new, anchor).collect(), is_inverted))
}

/// Houdini's UVs have a third number.
fn flat(uv: Vec3) -> Vec3 {
    uv.with_z(0.0)
}
