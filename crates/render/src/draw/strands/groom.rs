//! The table by which `strands/spline.wgsl` finds a segment of curves or points by its number.

use primrow_bridge::geometry::Curves;
use primrow_gpu::{Address, Block, Gpu, Result};
use primrow_shaders::{constant, record};

record!(struct GroomRow, "strands/spline.wgsl");

const SEGMENTS_PER_HINT: u32 = constant!(SEGMENTS_PER_HINT, "strands/spline.wgsl");

/// One topology of curves or points, on the device.
pub(crate) struct Groom {
    row: Block,
    /// The ranks and the hints, if the curves differ in length.
    _tables: [Block; 2],
    pub strands: u32,
    pub segments: u32,
    pub is_points: bool,
}

impl Groom {
    pub fn of_points(gpu: &Gpu, count: u32) -> Result<Self> {
        let row = GroomRow {
            strands: count,
            segments: count,
            points_each: 1,
            segments_each: 1,
            varying_each: 1,
            ..GroomRow::default()
        };
        Self::upload(gpu, row, Default::default())
    }

    pub fn of_curves(gpu: &Gpu, curves: &Curves) -> Result<Self> {
        let mut lengths = curves.ranges().map(|points| points.len() as u32);
        let points_each = lengths.next().unwrap_or(0);
        let segments_each = curves.segments(points_each);
        if segments_each == 0 || lengths.any(|points| points != points_each) {
            return Self::of_unequal_curves(gpu, curves);
        }

        let strands = curves.ranges().len() as u32;
        let row = GroomRow {
            strands,
            segments: strands * segments_each,
            points_each,
            segments_each,
            varying_each: curves.varying(points_each),
            ..GroomRow::default()
        };
        Self::upload(gpu, row, Default::default())
    }

    pub fn address(&self) -> Address {
        self.row.address()
    }

    fn of_unequal_curves(gpu: &Gpu, curves: &Curves) -> Result<Self> {
        // Each entry starts with the curve's number of segments, and ends with its first one there.
        let mut ranks = Vec::new();
        let mut varying = 0;
        for (curve, points) in (0..).zip(curves.ranges()) {
            let points = points.len() as u32;
            ranks.extend(Some([curves.segments(points), curve, varying]).filter(|it| it[0] > 0));
            varying += curves.varying(points);
        }
        fastrand::Rng::with_seed(0).shuffle(&mut ranks);

        let mut hints = Vec::new();
        let mut segments = 0;
        for (rank, [first, ..]) in (0..).zip(&mut ranks) {
            let count = std::mem::replace(first, segments);
            segments += count;
            hints.resize(segments.div_ceil(SEGMENTS_PER_HINT) as usize, rank);
        }
        let strands = ranks.len() as u32;
        hints.push(strands.saturating_sub(1));
        ranks.push([segments, 0, 0]);

        let tables = [gpu.upload(&ranks)?, gpu.upload(&hints)?];
        let [ranks, hints] = tables.each_ref().map(Block::address);
        Self::upload(
            gpu,
            GroomRow { strands, segments, ranks, hints, ..GroomRow::default() },
            tables,
        )
    }

    fn upload(gpu: &Gpu, row: GroomRow, tables: [Block; 2]) -> Result<Self> {
        Ok(Self {
            row: gpu.upload(&[row])?,
            _tables: tables,
            strands: row.strands,
            segments: row.segments,
            is_points: row.points_each == 1,
        })
    }
}
