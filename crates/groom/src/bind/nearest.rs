//! Binding by nearest point.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use crate::bvh::{Bounds, Bvh};
use crate::surface::Triangle;
use crate::{Anchor, Error, Strands, Surface, closest};

/// Roots in one run of searches. It is fixed, so that ties fall alike on any number of threads.
const RUN: usize = 1024;

/// The triangles of all targets, ready to be searched.
pub struct Nearest<'a> {
    pub surfaces: &'a [Surface],
    triangles: Bvh<(u32, Triangle), 3>,
}

impl<'a> Nearest<'a> {
    pub fn new(surfaces: &'a [Surface]) -> Result<Self, Error> {
        let triangles = (0..).zip(surfaces).flat_map(|(target, surface)| {
            surface.triangles().map(move |t| (surface.triangle_points(t), (target, t)))
        });
        let triangles = Bvh::new(triangles.collect());
        if triangles.items().is_empty() {
            return Err(Error::NoArea);
        }
        Ok(Self { surfaces, triangles })
    }

    /// The diagonal of the box around the targets.
    pub fn size(&self) -> f32 {
        self.triangles.bounds().diagonal()
    }

    /// A valid anchor, for a strand that has no root.
    pub fn any_anchor(&self) -> Anchor {
        let (_, (target, triangle)) = self.triangles.items()[0];
        Anchor { target, face: triangle.face, ..Anchor::default() }
    }

    /// How far `point` is from the targets.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.anchor(self.triangle_near(point, 0), point).1
    }

    /// Each of the `chosen` strands that has a root, with its anchor and their distance.
    pub fn find(
        &self,
        strands: &Strands,
        chosen: &[u32],
    ) -> impl Iterator<Item = (u32, Anchor, f32)> {
        // Neighbours in space search the same nodes, and each one's answer bounds the next search.
        let bounds = self.triangles.bounds();
        let keyed = |&strand: &u32| {
            strands.root(strand as usize).map(|root| (morton_code(root, bounds), strand, root))
        };
        let mut roots: Vec<_> = chosen.par_iter().filter_map(keyed).collect();
        roots.par_sort_unstable_by_key(|&(code, strand, _)| (code as u64) << 32 | strand as u64);

        let search = |run: &[(u32, u32, Vec3)]| {
            let mut item = 0;
            let found = run.iter().map(|&(_, strand, root)| {
                item = self.triangle_near(root, item);
                let (anchor, distance) = self.anchor(item, root);
                (strand, anchor, distance)
            });
            found.collect::<Vec<_>>()
        };
        roots.par_chunks(RUN).map(search).collect::<Vec<_>>().into_iter().flatten()
    }

    fn triangle_near(&self, point: Vec3, guess: usize) -> usize {
        let distance = |item: usize| closest::on_triangle(self.triangles.items()[item].0, point).1;
        let mut best = guess;
        let mut reach = distance(guess);
        self.triangles.search(point, reach, |item| {
            let distance = distance(item);
            if distance < reach {
                best = item;
                reach = distance;
            }
            reach
        });
        best
    }

    fn anchor(&self, item: usize, point: Vec3) -> (Anchor, f32) {
        let (_, (target, triangle)) = self.triangles.items()[item];
        let surface = &self.surfaces[target as usize];
        let anchor = Anchor { target, ..surface.anchor_near(triangle, point) };
        (anchor, surface.position(anchor).map_or(0.0, |position| position.distance(point)))
    }
}

/// The position of `point` along a Z-order curve through `bounds`, ten bits to an axis.
fn morton_code(point: Vec3, bounds: Bounds) -> u32 {
    let cell = (Vec3A::from(point) - bounds.low) * (1023.0 / bounds.diagonal());
    let [x, y, z] = cell.to_array().map(|along| {
        // Each step halves the groups of bits and moves them apart, until two zeros follow each.
        let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
        let bits = (along as u32).min(1023);
        steps.into_iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    });
    x | y << 1 | z << 2
}
