//! The curves and patches that coordinates are measured on, all read as NURBS.

use glam::{DMat4, DVec4};
use primrow_scene::read::nurbs::{self, Knots, NurbsError, Patch};
use primrow_scene::schema::nurbs::{NURBS_CURVES, NURBS_PATCH};
use primrow_scene::schema::{curves, types};
use primrow_scene::{Container, Prim};

use crate::deformers::weights::error::DriverError;

/// Each curve of a prim, `offset` time codes from now.
pub(super) fn read_curves(
    prim: &Prim,
    offset: f64,
    to_sites: DMat4,
) -> Result<Vec<Patch>, DriverError> {
    let curves = match prim.kind {
        types::BASIS_CURVES => basis_curves(&prim.data, offset, to_sites)?,
        NURBS_CURVES => nurbs::read_curves(&prim.data, offset, to_sites)?,
        _ => return Err(DriverError::NotCurves),
    };
    if curves.is_empty() { Err(DriverError::NoCurve) } else { Ok(curves) }
}

/// The same for a `NurbsPatch`.
pub(super) fn read_patch(prim: &Prim, offset: f64, to_sites: DMat4) -> Result<Patch, DriverError> {
    if prim.kind != NURBS_PATCH {
        return Err(DriverError::NotPatch);
    }
    Ok(nurbs::read_patch(&prim.data, offset, to_sites)?)
}

fn basis_curves(data: &Container, offset: f64, to_sites: DMat4) -> Result<Vec<Patch>, DriverError> {
    let counts = data.get_at(curves::CURVE_VERTEX_COUNTS, offset).unwrap_or_default();
    let all_points = nurbs::control_points(data, offset, to_sites)?;
    let mut points = &all_points[..];
    let curve = |&count: &i32| {
        basis_curve(data, points.split_off(..count as usize).ok_or(NurbsError::CurveCounts)?)
    };
    counts.iter().map(curve).collect()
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
