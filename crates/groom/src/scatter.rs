//! Scatters roots on a surface.

use rayon::prelude::*;

use crate::random::{GOLDEN_RATIO, Random};
use crate::surface::Triangle;
use crate::{Anchor, Error, Surface};

/// The least mean density. A root takes as many tries as its inverse, so this bounds the time.
const LEAST_DENSITY: f32 = 1e-3;

/// The points that the mean density is measured at.
const PROBES: usize = 1 << 14;

/// Scatters `count` roots by area times `density`, which runs from 0 to 1.
///
/// The same seed gives the same roots, and a larger count only adds to them.
pub fn scatter(
    surface: &Surface,
    count: usize,
    seed: u64,
    density: impl Fn(Anchor) -> f32 + Sync,
) -> Result<Vec<Anchor>, Error> {
    let areas = Areas::new(surface)?;
    let evenly = |index: usize| (index as u64).wrapping_mul(GOLDEN_RATIO);

    let probe = |index| density(areas.anchor(evenly(index), &mut Random::new(0, index)));
    let mut sum = 0.0;
    let is_dense_enough = (0..PROBES).map(probe).filter(|&density| density > 0.0).any(|density| {
        sum += density.min(1.0);
        sum >= LEAST_DENSITY * PROBES as f32
    });
    if !is_dense_enough {
        return Err(Error::NoDensity);
    }

    // Each root's first try is spread evenly over the faces, which leaves no bald patch.
    let phase = Random::new(seed, usize::MAX).bits();
    let root = |strand| {
        let mut random = Random::new(seed, strand);
        let mut share = evenly(strand).wrapping_add(phase);
        loop {
            let anchor = areas.anchor(share, &mut random);
            // Rejection sampling: a root is kept with the probability of its density.
            if random.unit() < density(anchor) {
                return anchor;
            }
            share = random.bits();
        }
    };
    Ok((0..count).into_par_iter().map(root).collect())
}

/// Each triangle, with the area up to and including it.
struct Areas<'a> {
    surface: &'a Surface,
    running: Vec<(f64, Triangle)>,
    total: f64,
}

impl<'a> Areas<'a> {
    fn new(surface: &'a Surface) -> Result<Self, Error> {
        let mut total = 0.0;
        let running = surface.triangles().map(|triangle| {
            total += f64::from(surface.area_vector(triangle).length());
            (total, triangle)
        });
        let running: Vec<_> = running.collect();
        if running.is_empty() { Err(Error::NoArea) } else { Ok(Self { surface, running, total }) }
    }

    /// A random anchor on the triangle that lies `share` of 2⁶⁴ of the way through the area.
    fn anchor(&self, share: u64, random: &mut Random) -> Anchor {
        let area = share as f64 / u64::MAX as f64 * self.total;
        let index = self.running.partition_point(|entry| entry.0 <= area);
        let (_, triangle) = self.running[index.min(self.running.len() - 1)];

        let u = random.unit();
        let v = random.unit();
        // The half of the square beyond the diagonal folds onto the triangle.
        let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
        let [a, b, c] = self.surface.triangle_points(triangle);
        self.surface.anchor_near(triangle, a + (b - a) * u + (c - a) * v)
    }
}
