//! NURBS curves and patches, checked and ready to evaluate.

mod spline;

use glam::{DMat4, DVec4};

pub use self::spline::{Knots, Local, Patch, Sampling};
use crate::schema::{nurbs, primvars};
use crate::{Array, Container, Field, Value};

/// What is wrong with a curve or a patch, in words that follow its name.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum NurbsError {
    #[error("has fewer points than curveVertexCounts says")]
    CurveCounts,
    #[error("has {points} points for {rows} rows of {columns}")]
    PatchCounts { points: usize, rows: usize, columns: usize },
    #[error("has {weights} pointWeights for {points} points")]
    WeightCount { weights: usize, points: usize },
    #[error("has a point or a transform that is not finite, or a weight that is not positive")]
    NotFinite,
    #[error(
        "has the order {order} with {points} points: it must be from 2 to {max}, and no more than \
         the points"
    )]
    Order { order: i64, points: usize, max: usize },
    #[error("has {found} knots where {needed} are needed")]
    KnotCount { found: usize, needed: usize },
    #[error("has knots that don't increase")]
    KnotOrder,
}

/// Each curve of a `NurbsCurves` prim, `offset` time codes from now, moved by `transform`.
pub fn read_curves(
    data: &Container,
    offset: f64,
    transform: DMat4,
) -> Result<Vec<Patch>, NurbsError> {
    let counts = data.get_at(nurbs::CURVE_VERTEX_COUNTS, offset).unwrap_or_default();
    let all_points = control_points(data, offset, transform)?;
    let orders = data.get_at(nurbs::ORDER, offset).unwrap_or_default();
    let all_knots = data.get_at(nurbs::KNOTS, offset).unwrap_or_default();
    let ranges = pairs(data, nurbs::RANGES, offset);

    let mut points = &all_points[..];
    let mut knots = &all_knots[..];
    let curves = counts.iter().enumerate().map(|(index, &count)| {
        let own = points.split_off(..count as usize).ok_or(NurbsError::CurveCounts)?;
        let order = orders.get(index).or(orders.last()).copied().unwrap_or(0);
        let own_knots = knots.split_off(..own.len() + order.max(0) as usize).unwrap_or(knots);
        let u = Knots::new(own_knots, order.into(), own.len(), ranges.get(index).copied())?;
        Ok(Patch { u, v: Knots::none(), points: own.to_vec() })
    });
    curves.collect()
}

/// The same for a `NurbsPatch`.
pub fn read_patch(data: &Container, offset: f64, transform: DMat4) -> Result<Patch, NurbsError> {
    let number = |field: Field<i64>| data.get_at(field, offset).unwrap_or(0);
    let points = control_points(data, offset, transform)?;
    let [columns, rows] =
        [nurbs::U_VERTEX_COUNT, nurbs::V_VERTEX_COUNT].map(|field| number(field).max(0) as usize);
    if columns.checked_mul(rows) != Some(points.len()) || points.is_empty() {
        return Err(NurbsError::PatchCounts { points: points.len(), rows, columns });
    }
    let direction = |knots: Field<_>, order, count, range| {
        let knots: Array<f64> = data.get_at(knots, offset).unwrap_or_default();
        Knots::new(&knots, number(order), count, pairs(data, range, offset).first().copied())
    };
    Ok(Patch {
        u: direction(nurbs::U_KNOTS, nurbs::U_ORDER, columns, nurbs::U_RANGE)?,
        v: direction(nurbs::V_KNOTS, nurbs::V_ORDER, rows, nurbs::V_RANGE)?,
        points,
    })
}

/// A prim's points in the space that `transform` leads to, each times its weight, which is `w`.
pub fn control_points(
    data: &Container,
    offset: f64,
    transform: DMat4,
) -> Result<Vec<DVec4>, NurbsError> {
    let points = data.get_at(primvars::POINTS, offset).unwrap_or_default();
    let weights = data.get_at(nurbs::POINT_WEIGHTS, offset).unwrap_or_default();
    if !weights.is_empty() && weights.len() != points.len() {
        return Err(NurbsError::WeightCount { weights: weights.len(), points: points.len() });
    }
    let weighted = points.iter().enumerate().map(|(index, point)| {
        let weight = weights.get(index).copied().unwrap_or(1.0);
        let point = transform.transform_point3(point.as_dvec3()).extend(1.0) * weight;
        (weight > 0.0 && point.as_vec4().is_finite()).then_some(point)
    });
    weighted.collect::<Option<_>>().ok_or(NurbsError::NotFinite)
}

fn pairs(data: &Container, field: Field<Value>, offset: f64) -> Vec<[f64; 2]> {
    match data.get_at(field, offset) {
        Some(Value::Vec2(pair)) => vec![pair.as_dvec2().into()],
        Some(Value::Vec2s(pairs)) => pairs.iter().map(|pair| pair.as_dvec2().into()).collect(),
        Some(Value::Doubles(numbers)) => numbers.as_chunks().0.to_vec(),
        _ => Vec::new(),
    }
}
