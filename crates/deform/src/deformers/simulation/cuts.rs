//! What `sim/cuts.wgsl` needs to tell a cut.

use glam::Vec3;
use primrow_groom::Strands;

/// Roots that span less than this share of the groom are too close to show how it rotates.
const LEAST_ROOT_SPAN: f32 = 0.1;

/// The room for a `Span` after the planes of a state.
pub(super) const SPAN_WORDS: u32 = 16;

primrow_shaders::record!(pub(super) struct CutJob, "sim/cuts.wgsl");

impl CutJob {
    /// `degrees` is `hairProc:sim:teleportAngle`.
    pub fn new(corners: [u32; 3], degrees: f64, is_marked: bool) -> Self {
        let chord = 2.0 * (degrees.to_radians() / 2.0).sin();
        let least_change = if degrees < 180.0 { chord as f32 } else { 1e18 };
        Self { corners, least_change, is_marked: is_marked.into() }
    }
}

/// Three points that span the groom. They are roots if possible, since tips magnify how the skin
/// bends beneath them.
pub(super) fn spanning_triangle(strands: &Strands) -> [u32; 3] {
    let points = strands.points();
    let roots = (0..strands.len()).filter_map(|strand| strands.range(strand).next());
    let of_roots = widest(points, roots);
    let of_all = widest(points, 0..points.len());
    let span = |[a, b, _]: [usize; 3]| points[a].distance(points[b]);
    let chosen = if span(of_roots) > LEAST_ROOT_SPAN * span(of_all) { of_roots } else { of_all };
    chosen.map(|index| index as u32)
}

/// A large triangle among the `candidates`, with its longest edge first.
fn widest(points: &[Vec3], candidates: impl Iterator<Item = usize> + Clone) -> [usize; 3] {
    let farthest = |measure: &dyn Fn(Vec3) -> f32| {
        let measured = candidates.clone().map(|index| (measure(points[index]), index));
        measured.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, index)| index)
    };
    let a = farthest(&|point| point.distance_squared(points[0]));
    let b = farthest(&|point| point.distance_squared(points[a]));
    let c = farthest(&|point| (point - points[a]).cross(points[b] - points[a]).length_squared());
    [a, b, c]
}
