//! Chooses guides for a dense groom, and how much each strand follows them.

use glam::Vec3;
use primrow_scene::Container;
use rayon::prelude::*;

use crate::bvh::Bvh;
use crate::{Strands, primvar};

/// The guides nearest a root that are considered. Beside a parting, half lie on the other side.
const CANDIDATES: usize = 12;

/// The cosine of the angle, 60 degrees, past which a guide counts as across a parting.
const SAME_SIDE: f32 = 0.5;

/// The guides that one strand follows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GuideWeights {
    /// Their indices among the guides, strongest first. One with no weight repeats the first.
    pub guides: [u32; 3],
    /// They add up to 1, or are all 0 where the strand or every guide has no finite shape.
    pub weights: [f32; 3],
}

/// The strands that Unreal's `groom_guide` primvar marks as guides, if it marks any.
pub fn authored_guides(strands: &Strands, curves: &Container) -> Option<Vec<u32>> {
    let marks = primvar::per_strand(curves, "groom_guide", strands, primvar::integers)?;
    let guides: Vec<_> = (0..).zip(marks).filter(|(_, mark)| *mark != 0).map(|(s, _)| s).collect();
    (!guides.is_empty()).then_some(guides)
}

/// Picks `count` strands that stand for the others, or all if there are fewer; in order.
///
/// Strands are grouped by where their roots, middles and tips lie, so each side of a parting and
/// each layer of a haircut gets guides of its own. Strands of no length are never picked.
pub fn pick_guides(strands: &Strands, count: usize) -> Vec<u32> {
    let mut outlines: Vec<_> = outlines(strands).filter(|o| o.heading() != Vec3::ZERO).collect();
    let mut guides = vec![0; count.min(outlines.len())];
    pick(&mut outlines, &mut guides);
    guides.sort_unstable();
    guides
}

/// Weighs up to three of `guides` for each strand: near ones that run the same way.
///
/// A strand that is itself a guide follows only that.
pub fn weigh_guides(strands: &Strands, guides: &Strands) -> Vec<GuideWeights> {
    let guides = Bvh::new(outlines(guides).map(|guide| ([guide.points[0]], guide)).collect());
    let weights = |near: &mut Vec<_>, strand| {
        Outline::new(strands, strand).map_or_else(GuideWeights::default, |outline| {
            find_candidates(&guides, outline.points[0], near);
            weigh(&outline, near)
        })
    };
    (0..strands.len()).into_par_iter().map_init(Vec::new, weights).collect()
}

/// A strand's root, middle and tip.
#[derive(Clone, Copy)]
struct Outline {
    points: [Vec3; 3],
    strand: u32,
}

impl Outline {
    fn new(strands: &Strands, strand: usize) -> Option<Self> {
        let all = strands.strand(strand);
        let (&root, &tip) = all.first().zip(all.last())?;
        let middle = all[(all.len() - 1) / 2].midpoint(all[all.len() / 2]);
        let is_finite = all.iter().all(|point| point.is_finite());
        is_finite.then_some(Self { points: [root, middle, tip], strand: strand as u32 })
    }

    /// The way that the first half runs: long hair ends up hanging alike on both sides.
    fn heading(&self) -> Vec3 {
        (self.points[1] - self.points[0]).normalize_or_zero()
    }

    fn distance_squared(&self, points: [Vec3; 3]) -> f32 {
        (0..3).map(|i| self.points[i].distance_squared(points[i])).sum()
    }
}

fn outlines(strands: &Strands) -> impl Iterator<Item = Outline> {
    (0..strands.len()).filter_map(|strand| Outline::new(strands, strand))
}

/// Splits the group where it varies most, until each part has one guide: its most typical strand.
fn pick(group: &mut [Outline], guides: &mut [u32]) {
    let centre = |i: usize| group.iter().map(|o| o.points[i].as_dvec3()).sum::<glam::DVec3>();
    let mean = [0, 1, 2].map(|i| (centre(i) / group.len() as f64).as_vec3());
    if guides.len() <= 1 {
        let oddness = |outline: &Outline| outline.distance_squared(mean);
        let typical = group.iter().min_by(|a, b| oddness(a).total_cmp(&oddness(b)));
        guides.fill(typical.map_or(0, |outline| outline.strand));
        return;
    }

    // An outline is a point in nine dimensions: `k` picks a coordinate of one of its points.
    let offset = |outline: &Outline, k: usize| outline.points[k / 3][k % 3] - mean[k / 3][k % 3];
    let variances = (0..9).map(|k| (group.iter().map(|o| offset(o, k).powi(2)).sum::<f32>(), k));
    let widest = variances.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, k)| k);

    // Cutting at the mean, not the median, tends to cut through the gap that a parting leaves.
    let size = group.len();
    let count = guides.len();
    let below = group.iter().filter(|o| offset(o, widest) < 0.0).count();
    let below = if below == 0 || below == size { size / 2 } else { below };
    group.select_nth_unstable_by(below, |a, b| offset(a, widest).total_cmp(&offset(b, widest)));

    // Guides are shared out by size, but each part gets at least one and at most one a strand.
    let fewest = count.saturating_sub(size - below).max(1);
    let share = ((count * below + size / 2) / size).clamp(fewest, below.min(count - 1));
    let (first, second) = group.split_at_mut(below);
    let (first_guides, second_guides) = guides.split_at_mut(share);
    rayon::join(|| pick(first, first_guides), || pick(second, second_guides));
}

/// Fills `near` with the guides whose roots are nearest, and their squared distances.
fn find_candidates(guides: &Bvh<Outline, 1>, root: Vec3, near: &mut Vec<(f32, Outline)>) {
    near.clear();
    guides.search(root, f32::INFINITY, |item| {
        let ([position], guide) = guides.items()[item];
        let distance = position.distance_squared(root);
        near.insert(near.partition_point(|entry| entry.0 <= distance), (distance, guide));
        near.truncate(CANDIDATES);
        near.get(CANDIDATES - 1).map_or(f32::INFINITY, |entry| entry.0)
    });
}

fn weigh(strand: &Outline, near: &mut Vec<(f32, Outline)>) -> GuideWeights {
    for (distance, guide) in near.iter_mut() {
        *distance = strand.distance_squared(guide.points).sqrt();
    }
    near.sort_by(|a, b| a.0.total_cmp(&b.0));
    let Some(&(_, most_alike)) = near.first() else { return GuideWeights::default() };

    near.retain(|(_, guide)| guide.heading().dot(strand.heading()) >= SAME_SIDE);
    let best = near.first().map_or(most_alike.strand, |(_, guide)| guide.strand);

    // Shepard's weights as Franke and Nielson localise them: a guide fades out before the fourth
    // replaces it, so neighbouring strands move alike.
    let cutoff = near.get(3).map_or(0.0, |entry| entry.0.recip());
    let weight = |i: usize| near.get(i).map_or(0.0, |entry| (entry.0.recip() - cutoff).powi(2));
    let weights = Vec3::from([0, 1, 2].map(weight));
    let weights =
        Some(weights / weights.element_sum()).filter(|w| w.is_finite()).unwrap_or(Vec3::X);

    let guides = [0, 1, 2].map(|i| near.get(i).filter(|_| weights[i] > 0.0));
    let guides = guides.map(|entry| entry.map_or(best, |(_, guide)| guide.strand));
    GuideWeights { guides, weights: weights.into() }
}
