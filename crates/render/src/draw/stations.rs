//! The table by which `render/spline.wgsl` finds the curve of each vertex.

use primrow_bridge::geometry::{Basis, Curves};
use primrow_gpu::{Block, Gpu, Result};

/// The steps that a shape's cubic segments share. A few curves are smooth at any zoom, and a
/// groom, whose segments are some pixels long, stays cheap.
const STEP_BUDGET: u64 = 1 << 17;
/// Lavapipe shades vertices on one thread, at about two microseconds each.
const SOFTWARE_STEP_BUDGET: u64 = 1 << 14;
const MAX_STEPS: u64 = 24;

const STATIONS_PER_HINT: u32 = 16;

pub(super) struct Stations {
    pub table: Block,
    pub count: u32,
    /// Steps along each segment.
    pub steps: u32,
}

impl Stations {
    pub fn new(gpu: &Gpu, curves: &Curves) -> Result<Self> {
        let lengths = || curves.ranges().map(|points| points.len() as u32);
        let segments: u64 = lengths().map(|points| u64::from(curves.segments(points))).sum();
        let budget =
            if crate::is_software(gpu.device()) { SOFTWARE_STEP_BUDGET } else { STEP_BUDGET };
        let affordable = budget / segments.max(1);
        let steps = match curves.basis() {
            Basis::Linear => 1,
            Basis::Bezier => affordable.clamp(4, MAX_STEPS),
            Basis::BSpline | Basis::CatmullRom => affordable.clamp(2, MAX_STEPS),
        } as u32;

        let (mut hints, mut firsts) = (Vec::new(), Vec::with_capacity(2 * curves.starts().len()));
        let (mut count, mut varying) = (0_u32, 0);
        for (curve, points) in (0..).zip(lengths()) {
            firsts.extend([count, varying]);
            varying += curves.varying(points);
            count += match curves.segments(points) {
                0 => 0,
                segments => segments * steps + 3,
            };
            hints.resize(count.div_ceil(STATIONS_PER_HINT) as usize, curve);
        }
        firsts.extend([count, varying]);
        hints.append(&mut firsts);
        Ok(Self { table: gpu.upload(&hints)?, count, steps })
    }
}
