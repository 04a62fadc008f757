//! The curves of a groom.

use std::ops::Range;
use std::sync::Arc;

use glam::{DMat4, Vec3};
use primrow_scene::schema::{curves, primvars};
use primrow_scene::{Array, Container};

use crate::Error;

/// The control points of curves, with counts that are known to add up. Cloning shares them.
#[derive(Clone, Debug, PartialEq)]
pub struct Strands {
    points: Array<Vec3>,
    starts: Arc<[u32]>,
}

impl Strands {
    /// Strands of `counts` points each.
    pub fn new(points: Array<Vec3>, counts: &[i32]) -> Result<Self, Error> {
        let length = points.len();
        let error = Error::Counts { counts: "curveVertexCounts", counted: "points", length };
        Ok(Self { points, starts: starts(counts, length).ok_or(error)?.into() })
    }

    /// The strands of a `BasisCurves` prim, `offset` time codes from now.
    pub fn read(data: &Container, offset: f64) -> Result<Self, Error> {
        let points = data.get_at(primvars::POINTS, offset).unwrap_or_default();
        Self::new(points, &data.get_at(curves::CURVE_VERTEX_COUNTS, offset).unwrap_or_default())
    }

    /// The number of strands.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there is no strand.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The points of all strands.
    pub fn points(&self) -> &Array<Vec3> {
        &self.points
    }

    /// The number of points of each strand.
    pub fn counts(&self) -> Vec<i32> {
        (0..self.len()).map(|strand| self.range(strand).len() as i32).collect()
    }

    /// Where a strand lies among the [`points`](Self::points).
    pub fn range(&self, strand: usize) -> Range<usize> {
        self.starts[strand] as usize..self.starts[strand + 1] as usize
    }

    /// The points of one strand, root first.
    pub fn strand(&self, strand: usize) -> &[Vec3] {
        &self.points[self.range(strand)]
    }

    /// The first point of a strand, if it has one and that is finite.
    pub fn root(&self, strand: usize) -> Option<Vec3> {
        self.strand(strand).first().copied().filter(|root| root.is_finite())
    }

    /// The `chosen` strands, in that order.
    #[must_use]
    pub fn select(&self, chosen: &[u32]) -> Self {
        let mut points = Vec::new();
        let mut starts = vec![0];
        for &strand in chosen {
            points.extend_from_slice(self.strand(strand as usize));
            starts.push(points.len() as u32);
        }
        Self { points: points.into(), starts: starts.into() }
    }

    /// These strands in another space.
    #[must_use]
    pub fn transformed(&self, matrix: DMat4) -> Self {
        Self { points: transform(&self.points, matrix), starts: self.starts.clone() }
    }
}

pub(crate) fn transform(points: &Array<Vec3>, matrix: DMat4) -> Array<Vec3> {
    if matrix == DMat4::IDENTITY {
        return points.clone();
    }
    let matrix = glam::DAffine3::from_mat4(matrix);
    points.iter().map(|point| matrix.transform_point3(point.as_dvec3()).as_vec3()).collect()
}

/// Where each run of `counts` starts, and where the last one ends, if that is at `length`.
pub(crate) fn starts(counts: &[i32], length: usize) -> Option<Vec<u32>> {
    let mut starts = Vec::with_capacity(counts.len() + 1);
    let mut end = 0_u32;
    starts.push(end);
    for &count in counts {
        end = end.checked_add(count.try_into().ok()?)?;
        starts.push(end);
    }
    (end as usize == length).then_some(starts)
}
