//! Cubic curves that are not quite as the renderer takes them.

use glam::Vec3;
use primrow_scene::Container;
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::curves::{self, CURVE_VERTEX_COUNTS};
use primrow_scene::schema::primvars::{POINTS, PRIMVARS, VARYING, VERTEX};
use smallvec::smallvec;

use super::resample::{Resampling, resampled};
use crate::geometry::{ShapeError, numbers};

/// A pinned curve has a varying value for each point. Some exporters write as many as it would
/// have unpinned, two fewer; as in Storm, the values at the ends are then repeated.
pub(super) fn with_pinned_ends(data: &Container) -> Option<Container> {
    let is_spline = matches!(data.get(curves::BASIS), Some(curves::BSPLINE | curves::CATMULL_ROM));
    let is_cubic = data.get(curves::TYPE) != Some(curves::LINEAR);
    if !(is_spline && is_cubic && data.get(curves::WRAP) == Some(curves::PINNED)) {
        return None;
    }
    let counts = data.get(CURVE_VERTEX_COUNTS)?;
    // A curve of fewer than four points still has the two ends of one segment.
    let unpinned = |count: i32| (count.max(4) - 2) as usize;
    let inputs: usize = counts.iter().map(|&count| unpinned(count)).sum();
    let points: usize = counts.iter().map(|&count| count.max(0) as usize).sum();

    let mut all =
        data.container(PRIMVARS)?.iter().filter_map(|(_, primvar)| primvar.as_container());
    let is_short = |primvar| {
        PrimvarReader::new(primvar).interpolation() == VARYING && element_count(primvar) == inputs
    };
    if inputs >= points || !all.any(is_short) || data.get(POINTS)?.len() != points {
        return None;
    }

    let mut sources = Vec::with_capacity(points);
    let mut first = 0;
    for &count in counts.iter() {
        let last = unpinned(count) - 1;
        let source =
            |point: i32| first + (point as usize).saturating_sub(usize::from(count > 2)).min(last);
        sources.extend((0..count).map(source));
        first += last + 1;
    }
    let stencil = &|point: usize| smallvec![(sources[point], 1.0)];
    let repeating = Resampling { interpolation: VARYING, inputs, outputs: points, stencil };
    Some(resampled(data, |interpolation, primvar| {
        (interpolation == VARYING && element_count(primvar) == inputs).then_some(&repeating)
    }))
}

fn element_count(primvar: &Container) -> usize {
    numbers(PrimvarReader::new(primvar)).map_or(0, |(numbers, size)| numbers.len() / size)
}

/// The inner control points of a Bézier segment lie a third of a tangent from its ends. The authored
/// points become the ends, so what was given for each of them is now varying.
pub(super) fn hermite_as_bezier(data: &Container) -> Result<Container, ShapeError> {
    let counts = data.get(CURVE_VERTEX_COUNTS).unwrap_or_default();
    let points = data.get(POINTS).unwrap_or_default();
    let tangents = data.get(curves::TANGENTS).unwrap_or_default();
    let count = points.len();
    if tangents.len() != count {
        return Err(ShapeError::TangentCount { tangents: tangents.len(), count });
    }
    let sum = counts.iter().map(|&count| count.max(0) as usize).sum();
    if sum != count {
        return Err(ShapeError::CurvePointCount { sum, count });
    }

    let mut controls: Vec<Vec3> = Vec::with_capacity(3 * count);
    let mut control_counts = Vec::with_capacity(counts.len());
    let mut ends = Vec::with_capacity(count);
    let mut first = 0;
    for &count in counts.iter() {
        let own = first..first + count.max(0) as usize;
        first = own.end;
        let start = controls.len();
        // A lone point makes no segment, and so has no varying value.
        for point in own.clone().filter(|_| count > 1) {
            let reach = tangents[point] / 3.0;
            controls.extend((point != own.start).then(|| points[point] - reach));
            controls.push(points[point]);
            controls.extend((point + 1 != own.end).then(|| points[point] + reach));
            ends.push(point);
        }
        control_counts.push((controls.len() - start) as i32);
    }

    let stencil = &|end: usize| smallvec![(ends[end], 1.0)];
    let varying =
        Resampling { interpolation: VARYING, inputs: count, outputs: ends.len(), stencil };
    let data = resampled(data, |interpolation, _| {
        [VERTEX, VARYING].contains(&interpolation).then_some(&varying)
    });
    Ok(data
        .without(curves::CURVES)
        .with(CURVE_VERTEX_COUNTS, control_counts)
        .with(POINTS, controls))
}
