//! Shapes strands from their roots.

use glam::Vec3;
use rayon::prelude::*;

use crate::bvh::Bvh;
use crate::random::Random;
use crate::{Anchor, Strands, Surface};

/// A strand's width at its tip, as a share of that at its root.
const TIP_WIDTH: f32 = 0.15;

/// The least slope of a strand away from the surface, so that drooping fur lies on it, not in it.
const LEAST_RISE: f32 = 0.15;

/// The shape of grown fur. Lengths are in the surface's units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Style {
    /// Chooses the random variations.
    pub seed: u64,
    /// The control points of each strand: at least 2.
    pub points: usize,
    /// The mean length.
    pub length: f32,
    /// The share by which a strand may be longer or shorter, from 0 to 1.
    pub length_variation: f32,
    /// The width at the root. Strands taper.
    pub width: f32,
    /// The way that strands bend: gravity, or a comb. At length 1, a tip leans by 45 degrees.
    pub droop: Vec3,
    /// How far strands stray from each other, from 0 to about 1.
    pub frizz: f32,
    /// How far tips gather into clumps, from 0 to 1.
    pub clump: f32,
    /// The mean number of strands in a clump.
    pub clump_strands: usize,
}

impl Style {
    /// Soft fur of `count` strands that covers a surface of `area`, drooping toward -Y.
    ///
    /// The numbers were chosen by eye, on a sphere and on a human figure.
    pub fn fur(area: f32, count: usize) -> Self {
        let length = 0.04 * area.sqrt();
        // Laid flat, the strands would cover the surface about five times.
        let covering = 8.0 * area / (count.max(1) as f32 * length);
        Self {
            seed: 0,
            points: 5,
            length,
            length_variation: 0.3,
            width: covering.min(length / 16.0),
            droop: Vec3::NEG_Y * 0.8,
            frizz: 0.25,
            clump: 0.5,
            clump_strands: (count / 2000).max(12),
        }
    }
}

/// Grown strands, in the order of their anchors.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fur {
    /// Their points, in the surface's space.
    pub strands: Strands,
    /// The width at each point.
    pub widths: Vec<f32>,
    /// For each strand, the leader of its clump: the strand that it leans toward.
    pub clumps: Vec<u32>,
}

/// Grows a strand from each anchor, along the surface's normal.
///
/// The first anchors become the leaders of clumps, so they should be spread all over the surface,
/// as those of [`scatter`](crate::scatter) are.
///
/// # Panics
///
/// If an anchor is not on the surface, or there would be 2³² points.
pub fn grow(surface: &Surface, anchors: &[Anchor], style: &Style) -> Fur {
    let normals = surface.normals();
    let root = |&anchor: &Anchor| {
        let corners = surface.corners(anchor).expect("the anchor is on the surface");
        // The two sides of a sheet share their positions, where their normals cancel.
        let flat = || surface.face_triangles(anchor.face).map(|t| surface.area_vector(t)).sum();
        let normal = corners.blend(&normals).try_normalize();
        let normal = normal.unwrap_or_else(|| Vec3::normalize_or(flat(), Vec3::Y));
        Root { position: corners.blend(surface.points()), normal }
    };
    let roots: Vec<_> = anchors.par_iter().map(root).collect();
    let clumps = clumps(&roots, roots.len().div_ceil(style.clump_strands.max(1)));

    let count = style.points.max(2);
    let mut points = vec![Vec3::ZERO; roots.len() * count];
    points.par_chunks_mut(count).enumerate().for_each(|(strand, points)| {
        shape(points, &roots, strand, clumps[strand] as usize, style);
    });

    let taper = (0..count).map(|point| point as f32 / (count - 1) as f32);
    let taper = taper.map(|along| style.width * (1.0 - (1.0 - TIP_WIDTH) * along * along));
    let widths = taper.cycle().take(points.len()).collect();
    let strands = Strands::new(points.into(), &vec![count as i32; roots.len()]);
    Fur { strands: strands.expect("there are fewer than 2^32 points"), widths, clumps }
}

#[derive(Clone, Copy)]
struct Root {
    position: Vec3,
    normal: Vec3,
}

/// For each root, the nearest of the first `leaders` roots.
fn clumps(roots: &[Root], leaders: usize) -> Vec<u32> {
    let leaders = Bvh::new((0..leaders).map(|leader| ([roots[leader].position], leader)).collect());
    let nearest = |(strand, root): (usize, &Root)| {
        let mut best = strand;
        let mut reach = f32::INFINITY;
        leaders.search(root.position, reach, |item| {
            let ([position], leader) = leaders.items()[item];
            let distance = position.distance_squared(root.position);
            if distance < reach {
                best = leader;
                reach = distance;
            }
            reach
        });
        // A clump does not reach through to the other side of an ear.
        if roots[best].normal.dot(root.normal) > 0.0 { best as u32 } else { strand as u32 }
    };
    roots.par_iter().enumerate().map(nearest).collect()
}

fn shape(points: &mut [Vec3], roots: &[Root], strand: usize, leader: usize, style: &Style) {
    // A clump's strands share part of their length and their lean.
    // The top bits of the seed keep these streams apart from each other and from `scatter`'s.
    let mut shared = Random::new(style.seed ^ 1 << 62, leader);
    let mut own = Random::new(style.seed ^ 1 << 63, strand);
    let variation = (shared.signed() + own.signed()) / 2.0;
    let length = style.length * (1.0 + style.length_variation * variation);
    let lean = (shared.in_ball() + own.in_ball() * (1.0 - 0.7 * style.clump)) * style.frizz;
    let curl = (shared.in_ball() + own.in_ball() * 0.5) * 2.0 * style.frizz;

    let Root { position, normal } = roots[strand];
    // Sparse fur has clumps wider than they are long, which can only lean together.
    let to_leader = (roots[leader].position - position) / length;
    let to_leader =
        if to_leader.is_finite() { to_leader.clamp_length_max(0.7) } else { Vec3::ZERO };
    let start = normal + lean + to_leader * style.clump;

    let segments = (points.len() - 1) as f32;
    points[0] = position;
    for point in 1..points.len() {
        let along = (point as f32 - 0.5) / segments;
        let direction = start + style.droop * (0.3 + 0.7 * along) + curl * along * along;
        let lift = (LEAST_RISE - direction.dot(normal)).max(0.0);
        let direction = (direction + normal * lift).normalize_or(normal);
        points[point] = points[point - 1] + direction * (length / segments);
    }
}
