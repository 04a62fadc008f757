//! Each mapping against geometry whose nearest points are known in closed form.

use std::f32::consts::TAU;

use glam::{DMat4, DVec3, Vec3, vec2, vec3};
use primrow_deform::{Deform, WeightMaps};
use primrow_runtime::Options;
use primrow_scene::schema::{curves, nurbs, prim, primvars, types};
use primrow_scene::{Path, Prim, Token};

use crate::rigs::*;
use crate::session::Session;

/// A gauge whose weight is one part of its coordinate on `/Driver`.
fn driven(points: &[Vec3], mapping: &str, axis: &str) -> Prim {
    gauge(points)
        .ramp(&[0.0, 1.0], &[0.0, 1.0])
        .token("primrow:weights:w:mapping", mapping)
        .token("primrow:weights:w:axis", axis)
        .set("primrow:weights:w:driver", Path::new("/Driver"))
}

fn curve(points: &[Vec3], basis: Token, wrap: Token) -> Prim {
    Prim::new(types::BASIS_CURVES)
        .with(primvars::POINTS, points)
        .with(curves::CURVE_VERTEX_COUNTS, [points.len() as i32])
        .with(curves::TYPE, if basis == curves::LINEAR { basis } else { curves::CUBIC })
        .with(curves::BASIS, if basis == curves::LINEAR { curves::BEZIER } else { basis })
        .with(curves::WRAP, wrap)
}

fn along_x(xs: &[f32]) -> Vec<Vec3> {
    xs.iter().map(|&x| Vec3::X * x).collect()
}

/// The control points of a quarter of the unit circle, and their weights.
const ARC: [Vec3; 3] = [Vec3::X, vec3(1.0, 1.0, 0.0), Vec3::Y];
const ARC_WEIGHTS: [f64; 3] = [1.0, std::f64::consts::FRAC_1_SQRT_2, 1.0];

/// The parameter of that arc at an angle, from the tangent of the half angle about its middle.
fn arc_parameter(degrees: f64) -> f64 {
    0.5 + 0.5 * ((degrees - 45.0) / 2.0).to_radians().tan() / 22.5_f64.to_radians().tan()
}

fn around_z(degrees: f64, radius: f32, z: f32) -> Vec3 {
    vec3(radius, 0.0, z).rotate_z(degrees.to_radians() as f32)
}

#[test]
fn every_basis_gives_the_parameter_of_the_nearest_point() {
    // Evenly spaced control points make each a line from 0 to 6 at an even pace.
    let drivers = [
        curve(&along_x(&[0., 2., 4., 6.]), curves::LINEAR, curves::NONPERIODIC),
        curve(&along_x(&[0., 1., 2., 3., 4., 5., 6.]), curves::BEZIER, curves::NONPERIODIC),
        curve(&along_x(&[-3., 0., 3., 6., 9.]), curves::BSPLINE, curves::NONPERIODIC),
        curve(&along_x(&[0., 3., 6.]), curves::CATMULL_ROM, curves::PINNED),
    ];
    let mut session = Session::new();
    let points = [-1.0, 0.6, 3.0, 4.5, 8.0].map(|x| vec3(x, 10.0 + x, 0.0));
    for driver in drivers {
        session.add("/Driver", driver);
        assert_near(&session.weigh(driven(&points, "curve", "u")), &[0., 0.1, 0.5, 0.75, 1.], 1e-6);
    }

    session.set("/Driver", prim::XFORM, DMat4::from_translation(DVec3::X * 3.0));
    assert_near(&session.weights(), &[0.0, 0.0, 0.0, 0.25, 5.0 / 6.0], 1e-6);
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn a_rational_curve_is_normalised_whatever_its_knots() {
    let mut session = Session::new();
    let angles = [3.0, 20.0, 45.0, 77.0];
    for [low, high] in [[0.0, 1.0], [-7.0, 250.0]] {
        let arc = Prim::new(nurbs::NURBS_CURVES)
            .with(primvars::POINTS, ARC)
            .with(nurbs::POINT_WEIGHTS, ARC_WEIGHTS)
            .with(nurbs::CURVE_VERTEX_COUNTS, [3])
            .with(nurbs::ORDER, [3])
            .with(nurbs::KNOTS, [low, low, low, high, high, high]);
        session.add("/Driver", arc);
        let points = angles.map(|angle| around_z(angle, 0.3 + angle as f32 / 20.0, 0.0));
        assert_near(
            &session.weigh(driven(&points, "curve", "u")),
            &angles.map(arc_parameter),
            1e-5,
        );
    }
}

#[test]
fn a_patch_gives_both_parameters() {
    let mut session = Session::new();
    let angles = [10.0, 45.0, 60.0];
    let heights = [0.5, 3.0, 9.0];
    let cylinder = Prim::new(nurbs::NURBS_PATCH)
        .with(primvars::POINTS, [ARC, ARC.map(|point| point.with_z(4.0))].concat())
        .with(nurbs::POINT_WEIGHTS, ARC_WEIGHTS.repeat(2))
        .with(nurbs::U_VERTEX_COUNT, 3)
        .with(nurbs::V_VERTEX_COUNT, 2)
        .with(nurbs::U_ORDER, 3)
        .with(nurbs::V_ORDER, 2)
        .with(nurbs::U_KNOTS, [2., 2., 2., 5., 5., 5.])
        .with(nurbs::V_KNOTS, [0., 0., 8., 8.]);
    session.add("/Driver", cylinder);
    let points = [0, 1, 2].map(|index| around_z(angles[index], 2.0, heights[index]));
    assert_near(&session.weigh(driven(&points, "surface", "u")), &angles.map(arc_parameter), 1e-5);
    assert_near(&session.weigh(driven(&points, "surface", "v")), &[0.125, 0.75, 1.0], 1e-5);
}

#[test]
fn curve_space_adds_the_angle_in_frames_that_do_not_flip() {
    let mut session = Session::new();
    session.add("/Driver", curve(&along_x(&[0., 4.]), curves::LINEAR, curves::NONPERIODIC));
    let turns = [0.1, 0.25, 0.6, 0.9];
    let points = turns.map(|turn| vec3(1.0, 2.0, 0.0).rotate_x(turn as f32 * TAU));
    assert_near(&session.weigh(driven(&points, "curveSpace", "v")), &turns, 1e-5);
    assert_near(&session.weigh(driven(&points, "curveSpace", "u")), &[0.25; 4], 1e-5);

    // A wave in the XY plane, whose Frenet frame flips at each inflection. Z stays a quarter turn
    // from the side that is up at the start.
    let wave: Vec<_> = (0..40).map(|x| vec3(x as f32 / 3.0, (x as f32 / 3.0).sin(), 0.0)).collect();
    session.add("/Driver", curve(&wave, curves::CATMULL_ROM, curves::PINNED));
    let above: Vec<_> = wave.iter().map(|point| point.with_z(0.5)).collect();
    assert_near(&session.weigh(driven(&above, "curveSpace", "v")), &[0.25; 40], 1e-4);
}

#[test]
fn indexed_face_varying_uvs_are_read_under_their_usual_names() {
    let uvs = primvars::primvar(vec![vec2(0.2, 0.9), vec2(0.6, 0.1)], primvars::FACE_VARYING);
    let triangle = crate::scenes::mesh_of(&[vec![1, 2, 0]])
        .with(primvars::POINTS, [Vec3::ZERO, Vec3::X, Vec3::Y])
        .set("primvars:UVMap", uvs.with(primvars::INDICES, [0, 1, 1]))
        .deformers(&["displace:rise"])
        .token("primrow:displace:rise:weights", "w")
        .ramp(&[0.0, 1.0], &[0.0, 1.0]);
    assert_near(&Session::new().weigh(triangle), &[0.6, 0.2, 0.6], 1e-6);
}

#[test]
fn animating_a_ramp_uploads_only_the_ramp_and_never_maps_again() {
    let maps = WeightMaps::default();
    let mut session = Session::with(Deform::default().with(maps.clone()), Options::default());
    let points: Vec<_> = (0..5000).map(|index| vec3(index as f32 / 5000.0, 1.0, 0.0)).collect();
    let sliding = session.clock.animate(|time| vec![time as f32 / 10.0, 2.0]);
    session.add("/Driver", curve(&along_x(&[0., 1.]), curves::LINEAR, curves::NONPERIODIC));
    session.weigh(driven(&points, "curve", "u").set("primrow:weights:w:positions", sliding));

    for time in [1.0, 2.0, 3.0] {
        session.set_time(time);
        let sent = session.frame();
        assert!(sent.upload_bytes < 400, "{} bytes are more than keys and jobs", sent.upload_bytes);
        let start = time / 10.0;
        assert_near(&session.weights()[2500..=2500], &[(0.5 - start) / (2.0 - start)], 1e-6);
    }
    let idle = session.frame();
    assert_eq!((maps.mappings(), idle.dispatches, idle.upload_bytes), (1, 0, 0));

    session.set("/Driver", primvars::POINTS, along_x(&[0., 2.]));
    session.frame();
    assert_eq!(maps.mappings(), 2);
}

#[test]
fn a_faulty_driver_gives_zero_weights_and_one_warning() {
    let mut session = Session::new();
    let nurbs = Prim::new(nurbs::NURBS_CURVES)
        .with(primvars::POINTS, ARC)
        .with(nurbs::CURVE_VERTEX_COUNTS, [3])
        .with(nurbs::ORDER, [3]);
    let faults = [
        (Prim::new(types::XFORM), "curve", "is neither BasisCurves nor NurbsCurves"),
        (nurbs.clone(), "surface", "is not a NurbsPatch"),
        (nurbs.clone(), "curve", "has 0 knots where 6 are needed"),
        (nurbs.clone().with(nurbs::KNOTS, [1.0; 6]), "curve", "knots that don't increase"),
        (nurbs.clone().with(nurbs::ORDER, [99]), "curve", "has the order 99"),
        (nurbs.clone().with(nurbs::CURVE_VERTEX_COUNTS, [-1]), "curve", "fewer points"),
        (nurbs.clone().with(nurbs::POINT_WEIGHTS, [0.0; 3]), "curve", "not positive"),
        (nurbs, "sideways", "is not uv, curve"),
    ];
    for (driver, mapping, cause) in faults {
        session.add("/Driver", driver);
        assert_eq!(session.weigh(driven(&[Vec3::X], mapping, "u")), [0.0]);
        session.assert_warns("/Gauge", cause);
    }
}
