//! Rational B-splines, after Piegl and Tiller, "The NURBS Book". A curve is a patch of one row.

use std::ops::RangeInclusive;

use glam::{DVec2, DVec3, DVec4};
use smallvec::SmallVec;

use super::NurbsError;

/// The greatest order. Modellers stop at 8.
const MAX_ORDER: usize = 16;

/// The knots of one direction, scaled so that its range is 0 to 1.
#[derive(Clone, Debug)]
pub struct Knots {
    knots: Vec<f64>,
    order: usize,
    /// The first and the last span that have some of the range.
    spans: RangeInclusive<usize>,
}

/// How finely a direction is sampled.
#[derive(Clone, Copy)]
pub struct Sampling {
    /// About how many samples there are.
    pub total: usize,
    /// The most between two knots.
    pub most_per_span: usize,
}

/// The control points that bear on a parameter, with their weights and those weights' slopes.
struct Basis {
    first: usize,
    values: [f64; MAX_ORDER],
    slopes: [f64; MAX_ORDER],
}

impl Knots {
    /// The knots of `count` control points. With no usable `range`, all that they span counts.
    pub fn new(
        knots: &[f64],
        order: i64,
        count: usize,
        range: Option<[f64; 2]>,
    ) -> Result<Self, NurbsError> {
        if !(2..=MAX_ORDER.min(count) as i64).contains(&order) {
            return Err(NurbsError::Order { order, points: count, max: MAX_ORDER });
        }
        let order = order as usize;
        if knots.len() != count + order {
            return Err(NurbsError::KnotCount { found: knots.len(), needed: count + order });
        }
        let first = knots[order - 1];
        let last = knots[count];
        let range = range.map(|[low, high]| [low.max(first), high.min(last)]);
        let [low, high] = range.filter(|[low, high]| low < high).unwrap_or([first, last]);
        let knots: Vec<f64> = knots.iter().map(|knot| (knot - low) / (high - low)).collect();
        if !(low < high && knots.is_sorted() && knots.iter().all(|knot| knot.is_finite())) {
            return Err(NurbsError::KnotOrder);
        }
        let spans = knots.partition_point(|&knot| knot <= 0.0) - 1
            ..=knots.partition_point(|&knot| knot < 1.0) - 1;
        Ok(Self { knots, order, spans })
    }

    /// The second direction of a curve.
    pub fn none() -> Self {
        Self { knots: vec![0.0, 1.0], order: 1, spans: 0..=0 }
    }

    /// The number of control points.
    pub fn count(&self) -> usize {
        self.knots.len() - self.order
    }

    /// Parameters from 0 to 1, every knot among them, and at least 2 to a span.
    pub fn samples(&self, Sampling { total, most_per_span }: Sampling) -> Vec<f64> {
        if self.order == 1 {
            return vec![0.0];
        }
        let spans = self
            .spans
            .clone()
            .map(|span| [self.knots[span].max(0.0), self.knots[span + 1].min(1.0)]);
        let spans: Vec<_> = spans.filter(|[start, end]| start < end).collect();
        let steps = (total / spans.len()).clamp(2, most_per_span);
        let within = |[start, end]: [f64; 2]| {
            (0..steps).map(move |step| start + (end - start) * step as f64 / steps as f64)
        };
        spans.into_iter().flat_map(within).chain([1.0]).collect()
    }

    /// The number of segments as USD counts them, in which knots that repeat make empty ones.
    pub fn segments(&self) -> usize {
        self.count() + 1 - self.order
    }

    /// The segment that a parameter lies in, and how far through it.
    pub fn segment_at(&self, at: f64) -> (usize, f64) {
        let span = self.span_at(at);
        let [start, end] = [self.knots[span], self.knots[span + 1]];
        (span + 1 - self.order, (at - start) / (end - start))
    }

    fn span_at(&self, at: f64) -> usize {
        let span = self.knots.partition_point(|&knot| knot <= at).saturating_sub(1);
        span.clamp(*self.spans.start(), *self.spans.end())
    }

    /// The Cox-de Boor recurrence, one degree at a time, as in the book's algorithm A2.2.
    fn basis(&self, at: f64) -> Basis {
        let knots = &self.knots;
        let span = self.span_at(at);
        let mut values = [0.0; MAX_ORDER];
        let mut slopes = [0.0; MAX_ORDER];
        values[0] = 1.0;
        for degree in 1..self.order {
            let mut value = 0.0;
            let mut slope = 0.0;
            for k in 0..degree {
                let low = knots[span + k + 1 - degree];
                let high = knots[span + k + 1];
                let share = values[k] / (high - low);
                values[k] = value + (high - at) * share;
                slopes[k] = slope - degree as f64 * share;
                value = (at - low) * share;
                slope = degree as f64 * share;
            }
            values[degree] = value;
            slopes[degree] = slope;
        }
        Basis { first: span + 1 - self.order, values, slopes }
    }
}

/// A curve or a surface.
#[derive(Clone, Debug)]
pub struct Patch {
    /// Along a row of control points.
    pub u: Knots,
    /// Across the rows.
    pub v: Knots,
    /// Row by row, each times its weight, which is `w`.
    pub points: Vec<DVec4>,
}

/// A point of a patch, and how it moves with `u` and with `v`.
#[derive(Clone, Copy)]
pub struct Local {
    /// The point.
    pub position: DVec3,
    /// Its derivative by `u`.
    pub along: DVec3,
    /// Its derivative by `v`.
    pub across: DVec3,
}

impl Patch {
    /// The control points that make the point at `uv`, with weights that add up to 1.
    pub fn weights_at(&self, uv: DVec2) -> SmallVec<[(usize, f32); 16]> {
        let u = self.u.basis(uv.x);
        let v = self.v.basis(uv.y);
        let term = |row: usize, column: usize| {
            let index = (v.first + row) * self.u.count() + u.first + column;
            (index, u.values[column] * v.values[row] * self.points[index].w)
        };
        let row = |row| (0..self.u.order).map(move |column| term(row, column));
        let terms = (0..self.v.order).flat_map(row);
        let sum: f64 = terms.clone().map(|(_, weight)| weight).sum();
        terms.map(|(index, weight)| (index, (weight / sum) as f32)).collect()
    }

    /// The point at parameters from 0 to 1.
    pub fn at(&self, uv: DVec2) -> Local {
        let u = self.u.basis(uv.x);
        let v = self.v.basis(uv.y);
        let [mut sum, mut along, mut across] = [DVec4::ZERO; 3];
        for row in 0..self.v.order {
            let points = &self.points[(v.first + row) * self.u.count() + u.first..][..self.u.order];
            let weighted =
                |weights: &[f64]| points.iter().zip(weights).map(|(&p, &w)| p * w).sum::<DVec4>();
            let value = weighted(&u.values);
            sum += value * v.values[row];
            along += weighted(&u.slopes) * v.values[row];
            across += value * v.slopes[row];
        }
        let position = sum.truncate() / sum.w;
        // The quotient rule.
        let slope = |of: DVec4| (of.truncate() - position * of.w) / sum.w;
        Local { position, along: slope(along), across: slope(across) }
    }
}
