//! Tells why a groom does not sit on its scalp.

use std::fmt;

use glam::Vec3;

use super::median;
use super::nearest::Nearest;
use crate::Strands;
use crate::bvh::Bounds;

/// Roots are far when their median distance is this share of the targets' size, or twice this
/// share of the groom's. Untidy real grooms stay under a fifth of that.
const FAR: f32 = 0.05;

/// A root has strayed when its distance is this share of the groom's size: 20 mm on a head of hair.
/// Roots that were styled on a subdivided scalp stand about a quarter of that from its cage.
const STRAY: f32 = 0.035;

/// A handful of strands, such as whiskers, has no size to judge distances by.
const LEAST_STRANDS: usize = 50;

/// The roots that each remedy is tried on: enough for a steady median.
const SAMPLES: usize = 128;

/// The ratios between metres, decimetres, centimetres, millimetres, inches and feet that occur.
const SCALES: [f32; 12] =
    [100.0, 0.01, 10.0, 0.1, 1000.0, 0.001, 2.54, 0.3937, 39.37, 0.0254, 30.48, 0.3048];

/// A groom whose roots stand far from its targets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Misfit {
    /// The median distance of the roots.
    pub distance: f32,
    /// The diagonal of the box around the targets.
    pub target_size: f32,
    /// The scale and the rotation about X, in degrees, that would put the groom on its targets, if
    /// a change of units or of the up axis does.
    pub remedy: Option<(f32, f32)>,
}

impl Misfit {
    pub(super) fn diagnose(
        strands: &Strands,
        nearest: &Nearest<'_>,
        distance: f32,
    ) -> Option<Self> {
        let sample = (0..strands.len()).step_by(strands.len().div_ceil(SAMPLES).max(1));
        let points = sample.clone().flat_map(|strand| strands.strand(strand)).copied();
        let groom_size = Bounds::around(points).diagonal();
        let target_size = nearest.size();
        let limit = |scale: f32| FAR * target_size.min(2.0 * groom_size * scale);
        // The second test is for a groom with no size, whose distance is rounding.
        if distance <= limit(1.0) || distance <= 1e-5 * target_size {
            return None;
        }

        let roots: Vec<_> = sample.filter_map(|strand| strands.root(strand)).collect();
        let score = |(scale, degrees): (f32, f32)| {
            let remedied = |root: &Vec3| root.rotate_x(degrees.to_radians()) * scale;
            median(roots.iter().map(|root| nearest.distance(remedied(root))).collect())
                / limit(scale)
        };
        let scales = [1.0].into_iter().chain(SCALES);
        let remedies = scales.flat_map(|scale| [0.0, -90.0, 90.0].map(|degrees| (scale, degrees)));

        // A remedy has to fit well, not barely, to be worth suggesting.
        let fitting = remedies.map(|remedy| (score(remedy), remedy)).filter(|fit| fit.0 < 0.25);
        let best = fitting.min_by(|a, b| a.0.total_cmp(&b.0)).map(|fit| fit.1);
        Some(Self { distance, target_size, remedy: best.filter(|&remedy| remedy != (1.0, 0.0)) })
    }
}

/// The distance that a tenth of the roots exceed, if that hints at a groom in another pose than its
/// target. Such a groom cuts through the surface, so its median distance can be small.
pub(super) fn stray_distance(strands: &Strands, root_distances: &[f32]) -> Option<f32> {
    let mut distances = root_distances.to_vec();
    let rank = distances.len().checked_sub(1)? * 9 / 10;
    let distance = *distances.select_nth_unstable_by(rank, f32::total_cmp).1;
    let finite = strands.points().iter().copied().filter(|point| point.is_finite());
    let size = Bounds::around(finite).diagonal();
    (strands.len() >= LEAST_STRANDS && size > 0.0 && distance > STRAY * size).then_some(distance)
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { distance, target_size, remedy } = self;
        write!(f, "the roots stand {distance:.3} from a target that is {target_size:.3} across; ")?;
        match remedy {
            None => write!(f, "move the groom onto its scalp, or choose the right mesh"),
            Some((scale, 0.0)) => write!(f, "the groom is in other units: scale it by {scale}"),
            Some((1.0, degrees)) => {
                write!(f, "the groom has another up axis: rotate it {degrees} degrees about X")
            }
            Some((scale, degrees)) => write!(
                f,
                "the groom has other units and another up axis: scale it by {scale} and rotate it \
                 {degrees} degrees about X"
            ),
        }
    }
}
