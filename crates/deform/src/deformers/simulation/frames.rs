//! The points that tell how each styled guide has rotated since the start.

use glam::Vec3;
use primrow_groom::Strands;
use rayon::prelude::*;

/// A point spans a plane with a guide if it lies this share of the guide's reach off its axis.
const LEAST_OFFSET: f32 = 0.05;

/// The other roots that a straight guide chooses from, spread evenly over all guides.
const CANDIDATES: usize = 128;

/// For each `chosen` strand, its point farthest from the root, and a point off that axis. That is
/// one of its own if it is curved, else the nearest other root that serves, else its own root.
pub(super) fn spanning_points(strands: &Strands, chosen: &[u32]) -> Vec<[u32; 2]> {
    let points = strands.points();
    let roots = chosen.iter().step_by(chosen.len() / CANDIDATES + 1);
    let roots = Vec::from_iter(roots.map(|&strand| strands.range(strand as usize).start));
    let span = |&strand: &u32| {
        let own = strands.range(strand as usize);
        let arm = |point: usize| points[point] - points[own.start];
        let farthest = |measure: &dyn Fn(Vec3) -> f32| {
            own.clone()
                .max_by(|&a, &b| measure(arm(a)).total_cmp(&measure(arm(b))))
                .unwrap_or(own.start)
        };
        let tip = farthest(&Vec3::length_squared);
        let offset = |it: Vec3| it.cross(arm(tip).normalize_or_zero()).length();
        let serves = |&point: &usize| offset(arm(point)) > LEAST_OFFSET * arm(tip).length();
        let nearest_root = || {
            roots
                .iter()
                .copied()
                .filter(serves)
                .min_by(|&a, &b| arm(a).length().total_cmp(&arm(b).length()))
        };
        let aside = Some(farthest(&offset)).filter(serves).or_else(nearest_root);
        [tip as u32, aside.unwrap_or(own.start) as u32]
    };
    chosen.par_iter().map(span).collect()
}
