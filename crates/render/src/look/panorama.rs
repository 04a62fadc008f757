//! Latitude-longitude images on the host, and what a rough surface reflects of them.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use rayon::prelude::*;

/// Radiance in every direction, in rows from the top.
#[derive(Clone)]
pub(super) struct Panorama {
    pub size: [u32; 2],
    pub texels: Vec<Vec3>,
}

impl Panorama {
    pub fn from_fn(size: [u32; 2], texel: impl Fn(u32, u32) -> Vec3 + Sync) -> Self {
        let texel = &texel;
        let row = |y| (0..size[0]).map(move |x| texel(x, y));
        Self { size, texels: (0..size[1]).into_par_iter().flat_map_iter(row).collect() }
    }

    /// It wraps around, and its first and last rows repeat.
    fn at(&self, x: i32, y: i32) -> Vec3 {
        let [width, height] = self.size.map(|side| side as i32);
        self.texels[(y.clamp(0, height - 1) * width + x.rem_euclid(width)) as usize]
    }

    /// The sine of a row's angle from the pole, to which the solid angle of its texels is
    /// proportional.
    fn girth(&self, y: u32) -> f32 {
        (PI * (y as f32 + 0.5) / self.size[1] as f32).sin()
    }

    pub fn direction(&self, x: u32, y: u32) -> Vec3 {
        let (sin, cos) = (TAU * (x as f32 + 0.5) / self.size[0] as f32).sin_cos();
        let (radius, height) = (PI * (y as f32 + 0.5) / self.size[1] as f32).sin_cos();
        Vec3::new(radius * cos, height, radius * sin)
    }

    /// Each new texel is the mean over its solid angle, so that a small sun keeps its power.
    pub fn averaged(&self, size: [u32; 2]) -> Self {
        let [columns, rows] = [0, 1].map(|axis| overlaps(self.size[axis], size[axis]));
        Self::from_fn(size, |x, y| {
            let mut sum = Vec3::ZERO;
            let mut total = 0.0;
            for &(row, height) in &rows[y as usize] {
                let height = height * self.girth(row);
                for &(column, width) in &columns[x as usize] {
                    sum += self.texels[(row * self.size[0] + column) as usize] * (width * height);
                    total += width * height;
                }
            }
            sum / total
        })
    }

    /// Filtered bilinearly.
    pub fn interpolated(self, size: [u32; 2]) -> Self {
        if size == self.size {
            return self;
        }
        let place = |index: u32, axis: usize| {
            let center = (index as f32 + 0.5) * self.size[axis] as f32 / size[axis] as f32 - 0.5;
            (center.floor() as i32, center - center.floor())
        };
        Self::from_fn(size, |x, y| {
            let (x, across) = place(x, 0);
            let (y, down) = place(y, 1);
            let row = |y| self.at(x, y).lerp(self.at(x + 1, y), across);
            row(y).lerp(row(y + 1), down)
        })
    }

    /// What a white GGX surface reflects when it is seen head on, as in Karis, "Real Shading in
    /// Unreal Engine 4" (2013). An `alpha` of 1 gives Lambert's cosine. Every texel is weighed for
    /// every other, so the image must be small.
    pub fn convolved(&self, alpha: f32) -> Self {
        let [width, height] = self.size;
        let row = |y| {
            // A row's texels have the same weights, shifted.
            let normal = self.direction(0, y);
            let mut sums = vec![Vec3::ZERO; width as usize];
            let mut total = 0.0;
            for (from_y, sources) in (0..).zip(self.texels.chunks(width as usize)) {
                for shift in 0..width {
                    let cosine = normal.dot(self.direction(shift, from_y));
                    if cosine <= 0.0 {
                        continue;
                    }
                    // The squared cosine of the half vector is (1 + cosine) / 2.
                    let lobe = 0.5 * (1.0 + cosine) * (alpha * alpha - 1.0) + 1.0;
                    let weight = cosine * self.girth(from_y) / (lobe * lobe);
                    let (before, after) = sources.split_at(shift as usize);
                    for (sum, source) in sums.iter_mut().zip(after.iter().chain(before)) {
                        *sum += source * weight;
                    }
                    total += weight;
                }
            }
            sums.into_iter().map(move |sum| sum / total)
        };
        Self { size: self.size, texels: (0..height).into_par_iter().flat_map_iter(row).collect() }
    }

    /// Under a Gaussian whose deviation is `sigma` texels at the equator.
    pub fn blurred(&self, sigma: f32) -> Self {
        let half_way_round = self.size[0] as i32 / 2;
        let rows = (0..self.size[1]).map(|y| gaussian(sigma / self.girth(y), half_way_round));
        let rows: Vec<_> = rows.collect();
        let across = Self::from_fn(self.size, |x, y| {
            let tap = |&(step, weight): &(i32, f32)| self.at(x as i32 + step, y as i32) * weight;
            rows[y as usize].iter().map(tap).sum()
        });
        let column = gaussian(sigma, half_way_round);
        Self::from_fn(self.size, |x, y| {
            column.iter().map(|&(step, weight)| across.at(x as i32, y as i32 + step) * weight).sum()
        })
    }
}

/// Steps of at most `reach` each way, with weights that add up to 1.
fn gaussian(sigma: f32, reach: i32) -> Vec<(i32, f32)> {
    let reach = reach.min((3.0 * sigma) as i32);
    let weight = |step: i32| (-0.5 * (step as f32 / sigma).powi(2)).exp();
    let total: f32 = (-reach..=reach).map(weight).sum();
    (-reach..=reach).map(|step| (step, weight(step) / total)).collect()
}

/// For each of `to` equal parts of a side, those of `from` parts that it overlaps, and by how much.
fn overlaps(from: u32, to: u32) -> Vec<Vec<(u32, f32)>> {
    // In units of which the side has `from * to`, every end is a whole number.
    let part = |index: u32| {
        let start = index * from;
        let end = start + from;
        let shared = |source: u32| end.min((source + 1) * to) - start.max(source * to);
        (start / to..end.div_ceil(to)).map(|it| (it, shared(it) as f32 / from as f32)).collect()
    };
    (0..to).map(part).collect()
}
