//! The topology of curves.

use std::ops::Range;

use primrow_scene::Container;
use primrow_scene::schema::curves as fields;

use super::primvar::Layout;
use super::{Content, Interpolation, ShapeError};

/// How control points make a curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Basis {
    /// Straight from each to the next.
    Linear = 0,
    /// Cubic, through every third.
    Bezier = 1,
    /// Cubic, near all and through none.
    BSpline = 2,
    /// Cubic, through all.
    CatmullRom = 3,
}

/// What happens at a curve's ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// Nothing.
    NonPeriodic = 0,
    /// They join.
    Periodic = 1,
    /// A mirrored point beyond each makes a B-spline or Catmull-Rom curve reach it.
    Pinned = 2,
}

/// Which points make which curve.
#[derive(Clone, Debug, PartialEq)]
pub struct Curves {
    starts: Content<u32>,
    basis: Basis,
    wrap: Wrap,
}

impl Curves {
    pub(super) fn read(data: &Container) -> Result<Self, ShapeError> {
        let basis = match (data.get(fields::TYPE), data.get(fields::BASIS)) {
            (Some(fields::LINEAR), _) => Basis::Linear,
            (_, None | Some(fields::BEZIER)) => Basis::Bezier,
            (_, Some(fields::BSPLINE)) => Basis::BSpline,
            (_, Some(fields::CATMULL_ROM)) => Basis::CatmullRom,
            (_, Some(other)) => return Err(ShapeError::Basis(other)),
        };
        let wrap = match (data.get(fields::WRAP), basis) {
            (Some(fields::PERIODIC), _) => Wrap::Periodic,
            (Some(fields::PINNED), Basis::BSpline | Basis::CatmullRom) => Wrap::Pinned,
            _ => Wrap::NonPeriodic,
        };
        let counts = data.get(fields::CURVE_VERTEX_COUNTS).unwrap_or_default();
        Ok(Self { starts: super::faces::starts(&counts, "curveVertexCounts")?, basis, wrap })
    }

    /// The first point of each curve, and then the number of points.
    pub fn starts(&self) -> &Content<u32> {
        &self.starts
    }

    /// The points of each curve.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<u32>> {
        self.starts.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// The basis.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// The wrap. It is pinned only where that makes a difference.
    pub fn wrap(&self) -> Wrap {
        self.wrap
    }

    /// The number of segments of a curve with this many points. Too few points make none.
    pub fn segments(&self, points: u32) -> u32 {
        match (self.basis, self.wrap) {
            _ if points < 2 => 0,
            (Basis::Bezier, Wrap::Periodic) => points / 3,
            (Basis::Bezier, _) => (points - 1) / 3,
            (_, Wrap::Periodic) => points,
            (Basis::Linear, _) | (_, Wrap::Pinned) => points - 1,
            (_, Wrap::NonPeriodic) => points.saturating_sub(3),
        }
    }

    /// The number of varying values of a curve with this many points.
    pub fn varying(&self, points: u32) -> u32 {
        match (self.basis, self.wrap, self.segments(points)) {
            (Basis::Linear, ..) | (_, Wrap::Pinned, _) => points,
            (_, Wrap::Periodic, segments) | (.., segments @ 0) => segments,
            (.., segments) => segments + 1,
        }
    }

    pub(super) fn point_count(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    pub(super) fn layout(&self) -> Layout {
        use Interpolation::{Constant, Uniform, Varying, Vertex};
        let vertex = (Vertex, self.point_count());
        let varying = match self.basis {
            Basis::Linear => vertex,
            _ => (Varying, self.ranges().map(|r| self.varying(r.len() as u32) as usize).sum()),
        };
        [(Constant, 1), (Uniform, self.ranges().len()), varying, vertex, varying]
    }
}
