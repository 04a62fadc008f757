//! Hair against its CPU reference.

use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3, vec2, vec3};
use primrow_bridge::geometry::Bounds;
use primrow_deform::{Deform, Hair};
use primrow_gpu::UploadMethod;
use primrow_groom::Anchor;
use primrow_runtime::Options;
use primrow_scene::schema::{globals, hair, prim, primvars, types};
use primrow_scene::{DataSource, Locator, Path, Prim, Value};

use crate::cpu_reference::{self, Scalp};
use crate::scenes::*;
use crate::session::{Session, assert_close, widen, with};

pub const TOLERANCE: f64 = 1e-5;

/// A session with a mixed tube at `/Tube` and a groom at `/Hair`.
pub fn furry(session: Session, strands: usize) -> Session {
    let tube = tube(&session.clock, true);
    session.add("/Hair", groom(&[("/Tube", &tube)], strands, 0..=24, &mut Rng::with_seed(1)));
    session.add("/Tube", tube);
    session
}

pub fn expected(session: &Session, hair: &str, targets: &[&str], time: f64) -> Vec<DVec3> {
    let scalp = |path: &&str| {
        let data = session.data(path);
        Scalp::read(&data, time, data.get(prim::XFORM).unwrap_or_default())
    };
    cpu_reference::hair(&session.data(hair), &targets.iter().map(scalp).collect::<Vec<_>>())
}

#[test]
fn both_modes_and_both_kernels_match_the_reference_on_every_kind_of_face() {
    for kernel in [Hair::default(), Hair::with_a_thread_per_strand()] {
        let mut session =
            furry(Session::with(Deform::default().with(kernel), Options::default()), 700);
        for (mode, time) in [(hair::SMOOTH, 3.0), (hair::SMOOTH, 17.0), (hair::FACE, 17.0)] {
            session.set("/Hair", hair::FRAME_MODE, mode);
            session.set_time(time);
            let draw = session.draw("/Hair");
            let reference = expected(&session, "/Hair", &["/Tube"], time);
            assert_close(&widen(&draw.shape.points), &reference, TOLERANCE);
            assert_eq!(Some(draw.shape.bounds), Bounds::of(&draw.shape.points));
        }
        assert_eq!(session.warnings(), [""; 0]);
    }
}

#[test]
fn several_targets_keep_their_own_transforms_and_the_curves_lose_theirs() {
    let mut session = Session::new();
    let random = &mut Rng::with_seed(2);
    let a = tube(&session.clock, true);
    let b = tube(&session.clock, false);
    let hair = groom(&[("/A", &a), ("/B", &b)], 60, 2..=5, random);
    let hair = hair.with(hair::BIND_TRANSFORM, random_transform(random));
    session.add("/Hair", hair.with(prim::XFORM, random_transform(random)));
    session.add("/A", a);
    session.add("/B", b);
    session.set_time(5.0);
    for moved in ["/A", "/B", "/A"] {
        session.set(moved, prim::XFORM, random_transform(random));
        assert_close(
            &session.points("/Hair"),
            &expected(&session, "/Hair", &["/A", "/B"], 5.0),
            TOLERANCE,
        );
    }
}

#[test]
fn rest_is_the_hairs_own_then_the_targets_then_the_start_time() {
    let mut session = furry(Session::new(), 20);
    session.set_time(9.0);
    let mut check = |path, locator: Locator, source: Value, rest_time| {
        session.set(path, locator, source);
        let mut scalp = Scalp::read(&session.data("/Tube"), 9.0, DMat4::IDENTITY);
        scalp.rest = widen(&tube_points(rest_time));
        assert_close(
            &session.points("/Hair"),
            &cpu_reference::hair(&session.data("/Hair"), &[scalp]),
            TOLERANCE,
        );
    };
    check("/Hair", hair::REST.into(), Vec::<Vec3>::new().into(), 0.0);
    check("/", globals::START_TIME.into(), 1.0.into(), 1.0);
    check("/Tube", hair::TARGET_REST.into(), tube_points(2.0).into(), 2.0);
    check("/Hair", hair::REST.into(), tube_points(3.0).into(), 3.0);
}

#[test]
fn smooth_frames_are_continuous_across_edges_and_face_frames_are_not() {
    // Pairs of equal strands on one edge of the twisting tube, each bound to a face beside it.
    let mut session = Session::new();
    let rest = tube_points(0.0);
    let mut points = Vec::new();
    let mut anchors = Vec::new();
    for face in 0..(AROUND * (ALONG - 1)) as u32 {
        let edge = |step| rest[(face / 8 * 8 + 8 + (face + step) % 8) as usize];
        let root = edge(0).lerp(edge(1), 0.3);
        points.extend([root, root + root.with_y(0.0)].repeat(2));
        let on = |face, v| Anchor { face, uv: vec2(0.3, v), ..Anchor::default() };
        anchors.extend([on(face, 1.0), on(face + AROUND as u32, 0.0)]);
    }
    session.add("/Hair", bound(strands_of(points, vec![2; anchors.len()], &["/Tube"]), &anchors));
    session.add("/Tube", tube(&session.clock, false));
    session.set_time(6.0);

    let mut gaps = |mode| {
        session.set("/Hair", hair::FRAME_MODE, mode);
        let points = session.points("/Hair");
        points.chunks(4).map(|pair| pair[1].distance(pair[3])).collect::<Vec<_>>()
    };
    assert!(gaps(hair::SMOOTH).iter().all(|&gap| gap < TOLERANCE));
    assert!(gaps(hair::FACE).iter().all(|&gap| gap > 0.1));
}

#[test]
fn degenerate_faces_weigh_nothing() {
    let mut session = Session::new();
    let random = &mut Rng::with_seed(3);
    // The first face has no area at rest, and the second loses its own.
    let points = |time: f64| {
        let corners = [[0., 0.], [1., 0.], [2., 0.], [0., 1.], [1., 1.], [3., 3.]];
        let mut points = corners.map(|[x, z]| vec3(x, 0.0, z).rotate_x(time as f32));
        points[5] = if time > 0.0 { points[2] } else { points[5] };
        points.to_vec()
    };
    let faces = [vec![0, 1, 2], vec![2, 5, 4], vec![0, 3, 4, 1]];
    let mesh = with(mesh_of(&faces), primvars::POINTS, session.clock.animate(points));
    session.add("/Hair", groom(&[("/Mesh", &mesh)], 30, 2..=2, random));
    session.add("/Mesh", mesh);
    session.set_time(1.0);
    for mode in [hair::SMOOTH, hair::FACE] {
        session.set("/Hair", hair::FRAME_MODE, mode);
        assert_close(
            &session.points("/Hair"),
            &expected(&session, "/Hair", &["/Mesh"], 1.0),
            TOLERANCE,
        );
    }
}

#[test]
fn a_groom_with_no_binding_is_bound_where_the_prims_stand_at_the_start() {
    // Left to itself, a device may upload clean rows too, which would hide what is counted below.
    let mut options = Options::default();
    options.gpu.upload_method = UploadMethod::Regions;
    let mut session = Session::with(Deform::default(), options);
    let random = &mut Rng::with_seed(4);
    let mesh = tube(&session.clock, true);
    let beside = DMat4::from_translation(DVec3::X * 5.0);
    let own = random_transform(random);
    let authored = groom(&[("/A", &mesh), ("/B", &mesh)], 80, 2..=2, random);
    session.add("/Duplicate", authored.clone());
    session.add("/A", mesh.clone());
    let rising = session.clock.animate(move |time| DMat4::from_rotation_z(time / 20.0) * beside);
    session.add("/B", with(mesh, prim::XFORM, rising));

    let at_start = session.points("/Duplicate");
    let local = at_start.iter().map(|&point| own.inverse().transform_point3(point).as_vec3());
    let loose = unbound(authored).with(primvars::POINTS, local.collect::<Vec<_>>());
    session.add("/Hair", loose.with(prim::XFORM, own));
    assert_close(&session.points("/Hair"), &at_start, TOLERANCE);

    // The nearest point is within a centimetre of the authored anchor.
    session.set_time(3.0);
    assert_close(&session.points("/Hair"), &session.points("/Duplicate"), 0.03);
    session.assert_equals_a_fresh_load(Deform::default());
    session.set_time(4.0);
    assert!(session.frame().upload_bytes < 4000, "the groom is bound only once");
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn a_groom_in_other_units_is_pointed_out_for_as_long_as_it_plays() {
    let mut session = Session::new();
    let mesh = tube(&session.clock, false);
    let hair = unbound(groom(&[("/Tube", &mesh)], 50, 2..=2, &mut Rng::with_seed(5)));
    session.add("/Hair", hair.with(prim::XFORM, DMat4::from_scale(DVec3::splat(100.0))));
    session.add("/Tube", mesh);
    for time in [0.0, 1.0] {
        session.set_time(time);
        session.frame();
        let [warning] = &session.warnings()[..] else { panic!("{:?}", session.warnings()) };
        assert!(warning.contains("other units: scale it by 0.01"), "{warning}");
    }
}

#[test]
fn hair_that_cannot_be_bound_is_drawn_undeformed_with_one_warning() {
    let mut session = furry(Session::new(), 2);
    session.add("/Ball", Prim::new(types::SPHERE));
    session.set_time(5.0);
    let sound = Prim { kind: types::BASIS_CURVES, data: session.data("/Hair") };
    let hexagon = 24;
    let sound = sound.with(hair::PRIM, [hexagon; 2]).with(hair::SUBFACE, [0, 3]);
    let faults: [(Locator, DataSource, &str); 11] = [
        (hair::TARGET.into(), vec![Path::new("/Gone")].into(), "/Gone does not exist"),
        (hair::TARGET.into(), vec![Path::new("/Ball")].into(), "is a Sphere, not a Mesh"),
        (hair::TARGET.into(), vec![Path::new("/Hair")].into(), "/Hair follows /Hair"),
        (hair::PRIM.into(), vec![0].into(), "hairProc:prim has 1 entries for 2 strands"),
        (hair::PRIM.into(), vec![0, 999].into(), "strand 1 is on face 999"),
        (hair::PRIM.into(), vec![-1, 0].into(), "strand 0 is on face -1"),
        (hair::SUBFACE.into(), vec![0, 4].into(), "subface 4"),
        (hair::TARGET_INDEX.into(), vec![0, 1].into(), "targetIndex 1"),
        (hair::PARAMUV.into(), vec![vec2(0.0, f32::NAN); 2].into(), "paramuv that is not finite"),
        (hair::REST.into(), vec![Vec3::ZERO].into(), "but hairProc:rest has 1"),
        (hair::BIND_TRANSFORM.into(), DMat4::NAN.into(), "is not finite"),
    ];
    let authored = widen(&sound.data.get(primvars::POINTS).unwrap());
    for (locator, source, cause) in faults {
        session.add("/Hair", with(sound.clone(), locator, source));
        assert_close(&session.points("/Hair"), &authored, 0.0);
        let [warning] = &session.warnings()[..] else {
            panic!("{cause}: {:?}", session.warnings())
        };
        assert!(warning.starts_with("/Hair: ") && warning.contains(cause), "{warning}");

        session.add("/Hair", sound.clone());
        assert_close(
            &session.points("/Hair"),
            &expected(&session, "/Hair", &["/Tube"], 5.0),
            TOLERANCE,
        );
        assert_eq!(session.warnings(), [""; 0]);
    }
}
