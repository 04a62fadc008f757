//! NURBS, tessellated once in their own space.

use glam::{DMat4, DVec2, Vec2, Vec3};
use primrow_scene::read::nurbs::{Knots, Patch, Sampling, read_curves, read_patch};
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::primvars::{FACE_VARYING, NORMALS, PRIMVARS, UNIFORM, VARYING, VERTEX};
use primrow_scene::schema::{curves, material, mesh, nurbs};
use primrow_scene::{Container, Token, Value};
use smallvec::smallvec;

use super::resample::{Resampling, Stencil, primvar_of, resampled};
use crate::geometry::ShapeError;

/// A circle of four spans gets 64 sides, which stray from it by about a thousandth of its radius.
const PATCH_SAMPLING: Sampling = Sampling { total: 64, most_per_span: 16 };

/// Half as fine, since curves come by the hundred thousand.
const CURVE_SAMPLING: Sampling = Sampling { total: 32, most_per_span: 16 };

/// A point of a curve, with where that curve's own elements start among those of all curves.
struct CurveSample<'a> {
    curve: &'a Patch,
    at: f64,
    first_point: usize,
    first_varying: usize,
}

pub(super) fn curves_as_lines(data: &Container) -> Result<Container, ShapeError> {
    let all = read_curves(data, 0.0, DMat4::IDENTITY)?;
    let mut samples = Vec::new();
    let mut counts = Vec::with_capacity(all.len());
    let mut first_point = 0;
    let mut first_varying = 0;
    for curve in &all {
        let own = curve.u.samples(CURVE_SAMPLING);
        counts.push(own.len() as i32);
        samples.extend(own.into_iter().map(|at| CurveSample {
            curve,
            at,
            first_point,
            first_varying,
        }));
        first_point += curve.points.len();
        first_varying += curve.u.segments() + 1;
    }

    let vertex = |index: usize| {
        let CurveSample { curve, at, first_point, .. } = samples[index];
        let weights = curve.weights_at(DVec2::new(at, 0.0)).into_iter();
        weights.map(|(point, weight)| (first_point + point, weight)).collect()
    };
    let varying = |index: usize| {
        let CurveSample { curve, at, first_varying, .. } = samples[index];
        ends_at(&curve.u, at)
            .map(|(end, weight)| (first_varying + end, weight))
            .into_iter()
            .collect()
    };
    let vertex = at_points(first_point, samples.len(), &vertex);
    let varying = at_points(first_varying, samples.len(), &varying);
    let data = resampled(data, |interpolation, _| match interpolation {
        VERTEX => Some(&vertex),
        VARYING | FACE_VARYING => Some(&varying),
        _ => None,
    });
    Ok(data.with(curves::CURVE_VERTEX_COUNTS, counts).with(curves::TYPE, curves::LINEAR))
}

pub(super) fn patch_as_mesh(data: &Container) -> Result<Container, ShapeError> {
    let patch = read_patch(data, 0.0, DMat4::IDENTITY)?;
    let [us, vs] = [&patch.u, &patch.v].map(|knots| knots.samples(PATCH_SAMPLING));
    let columns = us.len();
    let points = columns * vs.len();
    let faces = (columns - 1) * (vs.len() - 1);
    let uv_of = |point: usize| DVec2::new(us[point % columns], vs[point / columns]);
    let first_corner = |face: usize| face + face / (columns - 1);

    let segments = [patch.u.segments(), patch.v.segments()];
    let vertex = |point| patch.weights_at(uv_of(point));
    let varying = |point| {
        let uv = uv_of(point);
        let in_row = |(row, share): (usize, f32)| {
            ends_at(&patch.u, uv.x)
                .map(|(column, weight)| (row * (segments[0] + 1) + column, weight * share))
        };
        ends_at(&patch.v, uv.y).into_iter().flat_map(in_row).collect()
    };
    let uniform = |face| {
        let uv = uv_of(first_corner(face));
        smallvec![(patch.v.segment_at(uv.y).0 * segments[0] + patch.u.segment_at(uv.x).0, 1.0)]
    };
    let vertex = at_points(patch.points.len(), points, &vertex);
    let varying = at_points((segments[0] + 1) * (segments[1] + 1), points, &varying);
    let inputs = segments[0] * segments[1];
    let uniform = Resampling { interpolation: UNIFORM, inputs, outputs: faces, stencil: &uniform };
    let mut mesh = resampled(data, |interpolation, _| match interpolation {
        VERTEX => Some(&vertex),
        VARYING | FACE_VARYING => Some(&varying),
        UNIFORM => Some(&uniform),
        _ => None,
    });

    let orientation = data.get(nurbs::ORIENTATION);
    let side = if orientation == Some(mesh::LEFT_HANDED) { -1.0 } else { 1.0 };
    let normals: Vec<Vec3> =
        (0..points).map(|point| normal_at(&patch, uv_of(point)) * side).collect();
    let uvs: Vec<Vec2> = (0..points).map(|point| uv_of(point).as_vec2()).collect();
    let defaults: [(Token, Value); 2] =
        [(NORMALS.name(), normals.into()), (material::ST, uvs.into())];
    for (name, value) in defaults {
        if PrimvarReader::find(data, name).is_none() {
            mesh = mesh.with_source(PRIMVARS.locator().child(name), primvar_of(value, VERTEX));
        }
    }
    let corners = |first: usize| [0, 1, columns + 1, columns].map(|step| (first + step) as i32);
    Ok(mesh
        .with(mesh::FACE_VERTEX_COUNTS, vec![4; faces])
        .with(
            mesh::FACE_VERTEX_INDICES,
            Vec::from_iter((0..faces).map(first_corner).flat_map(corners)),
        )
        .with(mesh::ORIENTATION, orientation.unwrap_or_default()))
}

fn at_points(inputs: usize, outputs: usize, stencil: &dyn Fn(usize) -> Stencil) -> Resampling<'_> {
    Resampling { interpolation: VERTEX, inputs, outputs, stencil }
}

/// The two ends of the segment at a parameter, with their weights.
fn ends_at(knots: &Knots, at: f64) -> [(usize, f32); 2] {
    let (segment, share) = knots.segment_at(at);
    [(segment, 1.0 - share as f32), (segment + 1, share as f32)]
}

/// An edge may shrink to a point, as at the pole of a ball, so the normal is taken just inside.
fn normal_at(patch: &Patch, uv: DVec2) -> Vec3 {
    let local = patch.at(uv.clamp(DVec2::splat(1e-5), DVec2::splat(1.0 - 1e-5)));
    local.along.cross(local.across).normalize_or_zero().as_vec3()
}
