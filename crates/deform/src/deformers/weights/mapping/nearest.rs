//! The nearest point on curves or a patch: a wire frame finds about where, and descent exactly.

use glam::{DMat2, DVec2, DVec3, Vec3};
use primrow_groom::Bvh;
use primrow_scene::read::nurbs::{Local, Patch, Sampling};

/// The wires in each direction. Sixteen chords stay within 0.2% of the radius of a quarter circle,
/// so only parts of a driver that pass nearer than that are confused.
const WIRES: Sampling = Sampling { total: 256, most_per_span: 16 };

/// Descent takes two to four steps on a smooth driver. The rest are for kinks and poles.
const MAX_STEPS: usize = 24;

/// A step below the precision of the `f32` that a coordinate ends up in.
const SMALL_STEP: f64 = 1e-8;

/// Which patch a piece of wire lies on, and the parameters of its ends.
type Wire = (usize, [DVec2; 2]);

pub(super) struct Nearest<'a> {
    patches: &'a [Patch],
    wires: Bvh<Wire, 2>,
}

/// A point on a patch, with the square of its distance from the goal.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub uv: DVec2,
    pub local: Local,
    distance: f64,
}

impl<'a> Nearest<'a> {
    pub fn new(patches: &'a [Patch]) -> Self {
        let mut wires = Vec::new();
        for (index, patch) in patches.iter().enumerate() {
            let [us, vs] = [&patch.u, &patch.v].map(|knots| knots.samples(WIRES));
            let grid = vs.iter().flat_map(|&v| us.iter().map(move |&u| DVec2::new(u, v)));
            let grid: Vec<_> = grid.map(|uv| (patch.at(uv).position.as_vec3(), uv)).collect();
            let along = grid.chunks(us.len()).flat_map(|row| row.iter().zip(&row[1..]));
            let across = grid.iter().zip(&grid[us.len()..]);
            wires.extend(along.chain(across).map(|(a, b)| ([a.0, b.0], (index, [a.1, b.1]))));
        }
        Self { patches, wires: Bvh::new(wires) }
    }

    /// The patch that comes nearest to `goal`, and where.
    pub fn find(&self, goal: Vec3) -> (usize, Found) {
        let (index, start) = self.on_wires(goal);
        let patch = &self.patches[index];
        let goal = goal.as_dvec3();
        let mut best = descend(patch, start, goal);

        // Where a closed driver's ends meet, the nearest point may lie just across the seam.
        for axis in 0..2 {
            let mut across = best.uv;
            across[axis] = 1.0 - across[axis];
            let is_open = axis == 1 && best.local.across == DVec3::ZERO;
            if across[axis].fract() == 0.0
                && !is_open
                && probe(patch, across, goal).distance <= best.distance * 1.001
            {
                let other = descend(patch, across, goal);
                best = if other.distance < best.distance { other } else { best };
            }
        }
        (index, best)
    }

    fn on_wires(&self, goal: Vec3) -> (usize, DVec2) {
        let mut least = f32::INFINITY;
        let mut best = (0, DVec2::ZERO);
        self.wires.search(goal, least, |item| {
            let ([a, b], (patch, [start, end])) = self.wires.items()[item];
            let share = ((goal - a).dot(b - a) / (b - a).length_squared().max(f32::MIN_POSITIVE))
                .clamp(0.0, 1.0);
            let distance = goal.distance_squared(a.lerp(b, share));
            if distance < least {
                least = distance;
                best = (patch, start.lerp(end, share.into()));
            }
            least
        });
        best
    }
}

fn probe(patch: &Patch, uv: DVec2, goal: DVec3) -> Found {
    let uv = uv.clamp(DVec2::ZERO, DVec2::ONE);
    let local = patch.at(uv);
    Found { uv, local, distance: local.position.distance_squared(goal) }
}

/// Gauss-Newton steps, each scaled by a parabola through the distances, which stands in for the
/// curvature that they leave out.
fn descend(patch: &Patch, start: DVec2, goal: DVec3) -> Found {
    let mut here = probe(patch, start, goal);
    let mut reach = 1.0;
    for _ in 0..MAX_STEPS {
        let (step, pull) = step_from(here, goal);
        let step = (here.uv + step * reach).clamp(DVec2::ZERO, DVec2::ONE) - here.uv;
        if !step.is_finite() || step.abs().max_element() < SMALL_STEP {
            break;
        }
        let full = probe(patch, here.uv + step, goal);
        let fall = step.dot(pull);
        // The lowest point of the parabola with this slope here and that distance at the far end.
        let share = fall / (full.distance - here.distance + 2.0 * fall);
        let scaled = (share > 0.0).then(|| probe(patch, here.uv + step * share.min(8.0), goal));
        let next = scaled.filter(|scaled| scaled.distance < full.distance).unwrap_or(full);
        if next.distance < here.distance {
            here = next;
            reach = 1.0;
        } else {
            // The step overshot, so the next try is shorter.
            reach /= 8.0;
        }
    }
    here
}

/// The step to the goal if the patch were flat, and half the fall of the distance for each
/// parameter. A parameter that presses against its end stays.
fn step_from(here: Found, goal: DVec3) -> (DVec2, DVec2) {
    let Local { position, along, across } = here.local;
    let pull = DVec2::new(along.dot(goal - position), across.dot(goal - position));
    let lengths = DVec2::new(along.length_squared(), across.length_squared());
    let is_free = |axis: usize| {
        lengths[axis] > 0.0 && here.uv[axis] != if pull[axis] > 0.0 { 1.0 } else { 0.0 }
    };
    let metric =
        DMat2::from_cols_array(&[lengths.x, along.dot(across), along.dot(across), lengths.y]);
    let is_regular = metric.determinant() > 1e-12 * lengths.element_product();
    let step = if is_free(0) && is_free(1) && is_regular {
        metric.inverse() * pull
    } else {
        DVec2::from([0, 1].map(|axis| if is_free(axis) { pull[axis] / lengths[axis] } else { 0.0 }))
    };
    (step, pull)
}
