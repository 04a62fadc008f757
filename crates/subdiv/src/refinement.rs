//! A cage refined to some level.

use std::ops::{Add, Mul, Range};

use crate::base::{Base, Star};
use crate::level::{Level, SHARP};
use crate::masks::{self, Rules};

use crate::{Boundary, Cage, Error, Scheme, Stencils};

/// The refined faces of a cage, and how values on the cage are refined to them.
#[derive(Clone, Debug)]
pub struct Refinement {
    pub(crate) rules: Rules,
    pub(crate) base: Level,
    pub(crate) stars: Vec<Star>,
    /// Where each face of the cage has its corners there, left-out faces included.
    pub(crate) cage_starts: Vec<u32>,
    /// The first refined face of each face of the cage, and then the number of refined faces.
    first_children: Vec<u32>,
    holes: Vec<bool>,
    /// Whether the sharpness of a crease or a corner outlasts the levels.
    pub(crate) stays_sharp: bool,
    levels: Vec<Stencils>,
    corner_points: Vec<u32>,
}

impl Refinement {
    /// Refines `level` times, in time and memory linear in the result.
    pub fn new(cage: &Cage<'_>, level: u32) -> Result<Self, Error> {
        cage.check()?;
        let max = cage.max_level();
        if !(1..=max).contains(&level) {
            return Err(Error::Level { level, max });
        }

        let mut base = Base::of(cage);
        let mut boundary_holes = base.boundary_holes(cage).into_iter();
        let is_hole = |&count: &i32| count < 3 || boundary_holes.next() == Some(true);
        let mut holes: Vec<bool> = cage.counts.iter().map(is_hole).collect();
        for &face in cage.holes {
            holes.get_mut(face as usize).into_iter().for_each(|hole| *hole = true);
        }
        let tags = base.level.edge_sharpness.iter().chain(&base.level.point_sharpness);
        let stays_sharp = tags.fold(0.0, |most: f32, &tag| most.max(tag)) >= level as f32 + SHARP;
        base.sharpen(cage.boundary == Boundary::EdgeAndCorner);

        let Cage { scheme, smooth_triangles, .. } = *cage;
        let rules = Rules { scheme, smooth_triangles, linear: scheme == Scheme::Bilinear };
        let (levels, corner_points) = refine(&base.level, rules, level);
        let children = |count: i32| match (count, scheme) {
            (..3, _) => 0,
            (_, Scheme::Loop) => 4,
            _ => count as u32,
        };
        Ok(Self {
            rules,
            base: base.level,
            stars: base.stars,
            cage_starts: running_sum(cage.counts.iter().map(|&count| count as u32)),
            first_children: running_sum(
                cage.counts.iter().map(|&count| children(count) << (2 * (level - 1))),
            ),
            holes,
            stays_sharp: stays_sharp && scheme != Scheme::Bilinear,
            levels,
            corner_points,
        })
    }

    /// The stencils of each level, first to last.
    pub fn levels(&self) -> &[Stencils] {
        &self.levels
    }

    /// The number of refined points.
    pub fn point_count(&self) -> usize {
        self.levels.last().map_or(0, |last| last.point_count() as usize)
    }

    /// The number of refined faces, holes among them.
    pub fn face_count(&self) -> usize {
        self.corner_points.len() / self.face_size()
    }

    /// The number of corners of every refined face: 3 or 4.
    pub fn face_size(&self) -> usize {
        if self.rules.scheme == Scheme::Loop { 3 } else { 4 }
    }

    /// The point at each corner of the refined faces, which run the same way round as the cage's.
    pub fn corner_points(&self) -> &[u32] {
        &self.corner_points
    }

    /// The refined faces that a face of the cage becomes; none if there is no such face.
    pub fn children(&self, face: usize) -> Range<u32> {
        match self.first_children.get(face..) {
            Some(&[start, end, ..]) => start..end,
            _ => 0..0,
        }
    }

    /// The refined faces that are not drawn.
    pub fn holes(&self) -> impl Iterator<Item = u32> {
        (0..self.holes.len()).filter(|&face| self.holes[face]).flat_map(|face| self.children(face))
    }

    /// Refines points, or a primvar that is smoothed as they are.
    ///
    /// # Panics
    /// If the cage has more points than there are `values`.
    pub fn vertex<T>(&self, values: &[T]) -> Vec<T>
    where
        T: Copy + Default + Add<Output = T> + Mul<f32, Output = T>,
    {
        apply(&self.levels, values)
    }

    /// The stencils of a primvar that is interpolated linearly between the points.
    pub fn varying(&self) -> Vec<Stencils> {
        refine(&self.base, Rules { linear: true, ..self.rules }, self.levels.len() as u32).0
    }
}

/// The stencils of `count` levels, and the corners of the last.
pub(crate) fn refine(base: &Level, rules: Rules, count: u32) -> (Vec<Stencils>, Vec<u32>) {
    let mut levels = vec![masks::stencils(base, rules)];
    let mut latest = None;
    for _ in 1..count {
        let child = latest.as_ref().unwrap_or(base).child(rules.scheme);
        levels.push(masks::stencils(&child, rules));
        latest = Some(child);
    }
    (levels, latest.as_ref().unwrap_or(base).child_corner_points(rules.scheme))
}

pub(crate) fn apply<T>(levels: &[Stencils], values: &[T]) -> Vec<T>
where
    T: Copy + Default + Add<Output = T> + Mul<f32, Output = T>,
{
    levels.iter().fold(values.to_vec(), |values, level| level.apply(&values))
}

fn running_sum(counts: impl Iterator<Item = u32>) -> Vec<u32> {
    let sums = counts.scan(0, |sum, count| {
        *sum += count;
        Some(*sum)
    });
    std::iter::once(0).chain(sums).collect()
}
