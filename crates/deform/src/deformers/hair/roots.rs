//! A groom's checked anchors, laid out for `deform/hair_points.wgsl`.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use primrow_gpu::{Block, Gpu, Result};
use primrow_groom::Anchor;
use primrow_scene::Path;

use super::error::{AnchorError, Error};
use super::scalp::Scalp;

/// The top bit of a root's face says that the face is a quad.
const ON_QUAD: u32 = 1 << 31;

/// The points that one mark covers, and the strands that a workgroup has room for.
const MARK_POINTS: u32 = 32;
const TILE_STRANDS: u32 = 256;

/// The most points that a workgroup takes. On an H200, half as many are as fast, and a quarter
/// are a sixth slower.
const TILE_POINTS: u32 = 4096;

primrow_shaders::record!(struct Root, "deform/strand_transform.wgsl");

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Mark {
    /// The strands that start before these points.
    before: u32,
    /// A bit for each point that starts one.
    starts: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Tile {
    first_point: u32,
    end_point: u32,
    first_strand: u32,
    strand_count: u32,
}

/// How a groom sits on its targets.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// Whether it was styled on their refined surfaces.
    pub is_on_refined: bool,
    pub follows_triangles: bool,
}

/// The strands that have points. They wait on the host until they are first used.
pub(super) struct Roots {
    waiting: Vec<Root>,
    resident: Option<Resident>,
}

pub(super) struct Resident {
    pub roots: Block,
    pub marks: Block,
    pub tiles: Block,
    pub strand_count: u32,
    pub tile_count: u32,
}

impl Roots {
    /// Checks every anchor, and tells the scalps which frames are needed.
    pub fn new(
        starts: &[u32],
        anchors: &[Anchor],
        scalps: &[Arc<Scalp>],
        fit: Fit,
        paths: &[Path],
    ) -> Result<Self, Error> {
        let mut roots = Vec::with_capacity(anchors.len() + 1);
        for (strand, (&anchor, span)) in anchors.iter().zip(starts.windows(2)).enumerate() {
            if span[0] < span[1] {
                let root = Root::new(anchor, span[0], scalps, fit)
                    .ok_or_else(|| Error::Anchor(strand, diagnose(anchor, scalps, paths)))?;
                roots.push(root);
            }
        }
        for run in roots.chunk_by(|a, b| a.target_index == b.target_index) {
            let mut frames = scalps[run[0].target_index as usize].frames.lock();
            run.iter().for_each(|root| frames.require(root.corners));
        }
        roots.push(Root { first_point: starts[starts.len() - 1], ..Zeroable::zeroed() });
        Ok(Self { waiting: roots, resident: None })
    }

    pub fn resident(&mut self, gpu: &Gpu) -> Result<&Resident> {
        let resident = match self.resident.take() {
            Some(resident) => resident,
            None => upload(&std::mem::take(&mut self.waiting), gpu)?,
        };
        Ok(self.resident.insert(resident))
    }
}

impl Root {
    fn new(on_cage: Anchor, first_point: u32, scalps: &[Arc<Scalp>], fit: Fit) -> Option<Self> {
        let scalp = scalps.get(on_cage.target as usize)?;
        let surface = &scalp.surface;
        let anchor = scalp.on_surface(on_cage)?;
        let corners = surface.corners(anchor)?;
        let rest =
            if fit.is_on_refined { surface.position(anchor) } else { scalp.cage.position(on_cage) };
        let rest = rest.filter(|rest| rest.is_finite())?;
        let face = anchor.face | if surface.face(anchor.face).len() == 4 { ON_QUAD } else { 0 };
        let corners = corners.points;
        let uv = anchor.uv;
        let target_index = anchor.target;
        let root = Self { corners, rest, face, uv, target_index, first_point };
        let is_split = fit.follows_triangles && face >= ON_QUAD && scalp.refinement.is_none();
        Some(if is_split { root.on_triangle(surface.points()) } else { root })
    }

    /// A root on a quad as one on the half that it lies in. The diagonal is where `u` equals `v`.
    fn on_triangle(self, points: &[Vec3]) -> Self {
        let [p0, p1, p2, p3] = self.corners;
        let Vec2 { x: u, y: v } = self.uv;
        let (corners, uv) = match v > u {
            true => ([p0, p1, p2, p2], Vec2::new(v - u, u)),
            false => ([p0, p2, p3, p3], Vec2::new(v, u - v)),
        };
        let [a, b, c, _] = corners.map(|corner| points[corner as usize]);
        let rest = a * (1.0 - uv.x - uv.y) + b * uv.x + c * uv.y;
        Self { corners, rest, uv, face: self.face & !ON_QUAD, ..self }
    }
}

/// Why an anchor does not lie on its target.
fn diagnose(anchor: Anchor, scalps: &[Arc<Scalp>], paths: &[Path]) -> AnchorError {
    let Some((scalp, &target)) = scalps.iter().zip(paths).nth(anchor.target as usize) else {
        return AnchorError::Target { index: anchor.target as i32, targets: scalps.len() };
    };
    let face = anchor.face as i32;
    let faces = scalp.cage.face_count();
    let corners = scalp.cage.face(anchor.face).len();
    if anchor.face as usize >= faces {
        AnchorError::Face { face, target, faces }
    } else if corners < 3 {
        AnchorError::Degenerate { face, target, corners }
    } else if corners > 4 && anchor.subface as usize >= corners - 2 {
        AnchorError::Subface { subface: anchor.subface as i32, face, target, corners }
    } else {
        AnchorError::NotFinite
    }
}

fn upload(roots: &[Root], gpu: &Gpu) -> Result<Resident> {
    let starts: Vec<_> = roots.iter().map(|root| root.first_point).collect();
    let tiles = tiles(&starts);
    Ok(Resident {
        roots: gpu.upload(roots)?,
        marks: gpu.upload(&marks(&starts))?,
        tiles: gpu.upload(&tiles)?,
        strand_count: roots.len() as u32 - 1,
        tile_count: tiles.len() as u32,
    })
}

/// `starts` rise, and the last is the number of points.
fn marks(starts: &[u32]) -> Vec<Mark> {
    let Some((points, starts)) = starts.split_last() else { return Vec::new() };
    let mut marks = vec![Mark::default(); points.div_ceil(MARK_POINTS) as usize];
    for start in starts {
        marks[(start / MARK_POINTS) as usize].starts |= 1 << (start % MARK_POINTS);
    }
    for index in 1..marks.len() {
        marks[index].before = marks[index - 1].before + marks[index - 1].starts.count_ones();
    }
    marks
}

/// Cuts the points into tiles that start on whole marks. A strand may lie in several.
fn tiles(starts: &[u32]) -> Vec<Tile> {
    let points = starts.last().copied().unwrap_or(0);
    let strand_of = |point: u32| starts.partition_point(|&start| start <= point) as u32 - 1;
    let mut tiles = Vec::new();
    let mut first_point = 0;
    while first_point < points {
        let first_strand = strand_of(first_point);
        // The first strand that has no room ends the tile, at the start of its mark.
        let room = starts.get((first_strand + TILE_STRANDS) as usize);
        let room = room.map_or(points, |start| start - start % MARK_POINTS);
        let end_point = room.min(first_point + TILE_POINTS);
        let strand_count = strand_of(end_point - 1) + 1 - first_strand;
        tiles.push(Tile { first_point, end_point, first_strand, strand_count });
        first_point = end_point;
    }
    tiles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_cover_every_point_once_with_strands_that_fit() {
        let mut random = fastrand::Rng::with_seed(1);
        for longest in [1, 2, 24, 9000] {
            let mut starts = vec![0];
            (0..700).for_each(|strand| starts.push(starts[strand] + random.u32(1..=longest)));

            let mut end = 0;
            for tile in tiles(&starts) {
                assert_eq!((tile.first_point, tile.first_point % MARK_POINTS), (end, 0));
                end = tile.end_point;
                let strands = &starts[tile.first_strand as usize..];
                assert!(
                    strands[0] <= tile.first_point && end <= strands[tile.strand_count as usize]
                );
                assert!(tile.strand_count <= TILE_STRANDS);
            }
            assert_eq!(end, starts[700]);
        }
    }
}
