//! The curves and patches that coordinates are measured on, all read as NURBS.

use glam::{DMat4, DVec4};
use primrow_scene::schema::{curves, nurbs, primvars, types};
use primrow_scene::{Container, Field, Prim, Value};

use super::nurbs::{Knots, Patch};
use crate::deformers::weights::error::DriverError;

/// Each curve of a prim, `offset` time codes from now.
pub(super) fn read_curves(
    prim: &Prim,
    offset: f64,
    to_sites: DMat4,
) -> Result<Vec<Patch>, DriverError> {
    let data = &prim.data;
    let counts = match prim.kind {
        types::BASIS_CURVES => data.get_at(curves::CURVE_VERTEX_COUNTS, offset),
        nurbs::NURBS_CURVES => data.get_at(nurbs::CURVE_VERTEX_COUNTS, offset),
        _ => return Err(DriverError::NotCurves),
    };
    let all_points = control_points(data, offset, to_sites)?;
    let orders = data.get_at(nurbs::ORDER, offset).unwrap_or_default();
    let all_knots = data.get_at(nurbs::KNOTS, offset).unwrap_or_default();
    let ranges = pairs(data, nurbs::RANGES, offset);

    let mut points = &all_points[..];
    let mut knots = &all_knots[..];
    let counts = counts.filter(|counts| !counts.is_empty()).ok_or(DriverError::NoCurve)?;
    let curves = counts.iter().enumerate().map(|(index, &count)| {
        let own = points.split_off(..count as usize).ok_or(DriverError::CurveCounts)?;
        if prim.kind == types::BASIS_CURVES {
            return basis_curve(data, own);
        }
        let order = orders.get(index).or(orders.last()).copied().unwrap_or(0);
        let own_knots = knots.split_off(..own.len() + order.max(0) as usize).unwrap_or(knots);
        let u = Knots::new(own_knots, order.into(), own.len(), ranges.get(index).copied())?;
        Ok(Patch { u, v: Knots::none(), points: own.to_vec() })
    });
    curves.collect()
}

/// The same for a `NurbsPatch`.
pub(super) fn read_patch(prim: &Prim, offset: f64, to_sites: DMat4) -> Result<Patch, DriverError> {
    if prim.kind != nurbs::NURBS_PATCH {
        return Err(DriverError::NotPatch);
    }
    let data = &prim.data;
    let number = |field: Field<i64>| data.get_at(field, offset).unwrap_or(0);
    let points = control_points(data, offset, to_sites)?;
    let [columns, rows] =
        [nurbs::U_VERTEX_COUNT, nurbs::V_VERTEX_COUNT].map(|field| number(field).max(0) as usize);
    if columns.checked_mul(rows) != Some(points.len()) || points.is_empty() {
        return Err(DriverError::PatchCounts { points: points.len(), rows, columns });
    }
    let direction = |knots: Field<_>, order, count, range| {
        let knots: primrow_scene::Array<f64> = data.get_at(knots, offset).unwrap_or_default();
        Knots::new(&knots, number(order), count, pairs(data, range, offset).first().copied())
    };
    Ok(Patch {
        u: direction(nurbs::U_KNOTS, nurbs::U_ORDER, columns, nurbs::U_RANGE)?,
        v: direction(nurbs::V_KNOTS, nurbs::V_ORDER, rows, nurbs::V_RANGE)?,
        points,
    })
}

fn control_points(
    data: &Container,
    offset: f64,
    to_sites: DMat4,
) -> Result<Vec<DVec4>, DriverError> {
    let points = data.get_at(primvars::POINTS, offset).unwrap_or_default();
    let weights = data.get_at(nurbs::POINT_WEIGHTS, offset).unwrap_or_default();
    if !weights.is_empty() && weights.len() != points.len() {
        return Err(DriverError::WeightCount { weights: weights.len(), points: points.len() });
    }
    let weighted = points.iter().enumerate().map(|(index, point)| {
        let weight = weights.get(index).copied().unwrap_or(1.0);
        let point = to_sites.transform_point3(point.as_dvec3()).extend(1.0) * weight;
        (weight > 0.0 && point.as_vec4().is_finite()).then_some(point)
    });
    weighted.collect::<Option<_>>().ok_or(DriverError::NotFinite)
}

fn pairs(data: &Container, field: Field<Value>, offset: f64) -> Vec<[f64; 2]> {
    match data.get_at(field, offset) {
        Some(Value::Vec2(pair)) => vec![pair.as_dvec2().into()],
        Some(Value::Vec2s(pairs)) => pairs.iter().map(|pair| pair.as_dvec2().into()).collect(),
        Some(Value::Doubles(numbers)) => numbers.as_chunks().0.to_vec(),
        _ => Vec::new(),
    }
}

/// One curve of `BasisCurves`, as Bézier segments that each take an equal share of the range.
fn basis_curve(data: &Container, points: &[DVec4]) -> Result<Patch, DriverError> {
    let (&[first, second, ..], &[.., before_last, last]) = (points, points) else {
        return Err(DriverError::ShortCurve);
    };
    let is_linear = data.get(curves::TYPE) == Some(curves::LINEAR);
    let basis =
        if is_linear { curves::LINEAR } else { data.get(curves::BASIS).unwrap_or(curves::BEZIER) };
    let is_spline = [curves::BSPLINE, curves::CATMULL_ROM].contains(&basis);
    let points = match data.get(curves::WRAP) {
        Some(curves::PERIODIC) => points
            .iter()
            .cycle()
            .take(points.len() + if is_spline { 3 } else { 1 })
            .copied()
            .collect(),
        Some(curves::PINNED) if is_spline => {
            [&[2.0 * first - second], points, &[2.0 * last - before_last]].concat()
        }
        _ => points.to_vec(),
    };

    let to_bezier = |&[a, b, c, d]: &[DVec4; 4]| match basis {
        curves::BSPLINE => [
            (a + 4.0 * b + c) / 6.0,
            (2.0 * b + c) / 3.0,
            (b + 2.0 * c) / 3.0,
            (b + 4.0 * c + d) / 6.0,
        ],
        curves::CATMULL_ROM => [b, b + (c - a) / 6.0, c - (d - b) / 6.0, c],
        _ => [a, b, c, d],
    };
    let segments: Vec<[DVec4; 4]> = match basis {
        curves::LINEAR => points
            .array_windows()
            .map(|&[a, b]| [0.0, 1.0, 2.0, 3.0].map(|k| a.lerp(b, k / 3.0)))
            .collect(),
        _ => points.array_windows().step_by(if is_spline { 1 } else { 3 }).map(to_bezier).collect(),
    };
    let start = segments.first().ok_or(DriverError::ShortCubic)?[0];
    let points: Vec<DVec4> =
        [start].into_iter().chain(segments.iter().flat_map(|&[_, b, c, d]| [b, c, d])).collect();
    let inner = (0..=segments.len()).flat_map(|knot| [knot as f64; 3]);
    let knots: Vec<f64> = [0.0].into_iter().chain(inner).chain([segments.len() as f64]).collect();
    Ok(Patch { u: Knots::new(&knots, 4, points.len(), None)?, v: Knots::none(), points })
}
