//! Skinning against its CPU reference, and hair on a skin.

use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3};
use primrow_bridge::geometry::Bounds;
use primrow_deform::{Deform, read_deformed};
use primrow_scene::schema::{prim, primvars, skel, types};
use primrow_scene::{Container, DataSource, Locator, Path, Prim};

use crate::cpu_reference::{self, Scalp};
use crate::scenes::*;
use crate::session::{Session, assert_close, widen, with};

const TOLERANCE: f64 = 1e-5;

fn joints(time: f64) -> Vec<DMat4> {
    let angle = (time + 1.0) / 10.0;
    vec![
        DMat4::from_rotation_x(angle),
        DMat4::from_rotation_z(angle) * DMat4::from_translation(DVec3::Y),
    ]
}

/// Two joints and one that the skeleton lacks, with weights that don't add up to 1.
fn influences(point: Vec3) -> [(i32, f32); 3] {
    [(0, 0.9 - point.y / 4.0), (1, point.y / 4.0), (-1, 0.05)]
}

/// A tube at `/Root/Skin`, bound to the skeleton at `/Root/Bones`.
fn character() -> Session {
    let session = Session::new();
    let random = &mut Rng::with_seed(1);
    let bones = Prim::new(types::SKELETON).with(prim::XFORM, random_transform(random));
    session
        .add("/Root/Bones", with(bones, skel::SKINNING_TRANSFORMS, session.clock.animate(joints)));

    let points = tube_points(0.0);
    let (indices, weights): (Vec<_>, Vec<_>) = points.iter().flat_map(|&p| influences(p)).unzip();
    let skin = tube(&session.clock, false)
        .with(primvars::POINTS, points)
        .with(prim::XFORM, random_transform(random))
        .with(skel::SKELETON, "/Root/Bones")
        .with(skel::GEOM_BIND_TRANSFORM, random_transform(random))
        .with(skel::JOINT_INDICES, indices)
        .with(skel::JOINT_WEIGHTS, weights)
        .with(skel::INFLUENCES, 3);
    session.add("/Root/Skin", skin);
    session
}

fn xform(session: &Session, path: &str) -> DMat4 {
    session.data(path).get(prim::XFORM).unwrap()
}

/// The skin's points in the world.
fn reference_skin(session: &Session, time: f64) -> Vec<DVec3> {
    let bind = session.data("/Root/Skin").get(skel::GEOM_BIND_TRANSFORM).unwrap();
    let skin = |point: Vec3| {
        let moved = influences(point).map(|(joint, weight)| {
            let joint = joints(time).get(joint as usize).copied().unwrap_or_default();
            (joint * bind).transform_point3(point.as_dvec3()) * f64::from(weight)
        });
        xform(session, "/Root/Bones").transform_point3(moved.into_iter().sum())
    };
    tube_points(0.0).into_iter().map(skin).collect()
}

#[test]
fn skinning_matches_the_reference_whatever_the_prims_own_transform() {
    let mut session = character();
    let own = xform(&session, "/Root/Skin");
    for (time, scale) in [(0.0, 1.0), (4.0, 1.0), (5.0, -1.0), (6.0, 0.0), (7.0, 2.0)] {
        session.set("/Root/Skin", prim::XFORM, own * DMat4::from_scale(DVec3::splat(scale)));
        session.set_time(time);
        let draw = session.draw("/Root/Skin");
        assert_close(
            &draw.world_points().collect::<Vec<_>>(),
            &reference_skin(&session, time),
            TOLERANCE,
        );
        assert_eq!(Some(draw.shape.bounds), Bounds::of(&draw.shape.points));
    }
}

#[test]
fn moving_a_whole_character_dispatches_nothing() {
    let mut session = character();
    session.frame();
    session.set("/Root", prim::XFORM, random_transform(&mut Rng::with_seed(2)));
    assert_eq!(session.frame().dispatches, 0);
}

/// Adds characters like the first, with arrays of their own. Each is a time code further on.
fn add_crowd(session: &Session, count: u32) {
    let skin = Prim { kind: types::MESH, data: session.data("/Root/Skin") };
    let bones = Prim { kind: types::SKELETON, data: session.data("/Root/Bones") };
    for index in 0..count {
        let skeleton = format!("/Crowd/Bones{index}");
        let padded =
            move |time| [joints(time + f64::from(index)), vec![DMat4::IDENTITY; 58]].concat();
        let pose = session.clock.animate(padded);
        session.add(&skeleton, with(bones.clone(), skel::SKINNING_TRANSFORMS, pose));
        let weights = skin.data.get(skel::JOINT_WEIGHTS).unwrap().to_vec();
        let skin = skin.clone().with(skel::SKELETON, &*skeleton).with(skel::JOINT_WEIGHTS, weights);
        session.add(&format!("/Crowd/Skin{index}"), skin);
    }
}

#[test]
fn each_character_of_a_crowd_has_its_own_pose_and_bounds() {
    let mut session = character();
    add_crowd(&session, 200);
    // With this many joints in use, several threads copy them.
    let mut indices = session.data("/Root/Skin").get(skel::JOINT_INDICES).unwrap().to_vec();
    indices.iter_mut().filter(|joint| **joint == -1).for_each(|joint| *joint = 59);
    for index in 0..200 {
        session.set(&format!("/Crowd/Skin{index}"), skel::JOINT_INDICES, indices.clone());
    }
    for time in [0.0, 7.0, 2.0] {
        session.set_time(time);
        let draws = session.draws();
        assert_eq!(draws.len(), 201);
        for draw in draws {
            let lead = draw.path.name().as_str()["Skin".len()..].parse().unwrap_or(0.0);
            let points = Vec::from_iter(draw.world_points());
            assert_close(&points, &reference_skin(&session, time + lead), TOLERANCE);
            assert_eq!(Some(draw.shape.bounds), Bounds::of(&draw.shape.points));
        }
    }
}

#[test]
fn a_crowd_shares_its_influences_until_one_character_is_given_others() {
    let mut session = character();
    session.frame();
    let influence_bytes = 3 * 8 * tube_points(0.0).len() as u64;
    add_crowd(&session, 50);
    let bytes = session.frame().upload_bytes;
    assert!(bytes < 50 * influence_bytes / 2, "{bytes} bytes, and {influence_bytes} in a binding");

    let weights = vec![0.0_f32; 3 * tube_points(0.0).len()];
    session.set("/Crowd/Skin1", skel::JOINT_WEIGHTS, weights);
    let collapsed = session.draw("/Crowd/Skin1").shape.bounds;
    assert_eq!(collapsed.min, collapsed.max);
    assert_close(&session.points("/Crowd/Skin2"), &reference_skin(&session, 2.0), TOLERANCE);
}

#[test]
fn one_points_worth_of_joints_binds_a_prim_rigidly() {
    let mut session = character();
    session.set("/Root/Skin", skel::JOINT_INDICES, vec![1, 0, 0]);
    session.set("/Root/Skin", skel::JOINT_WEIGHTS, vec![1.0_f32, 0.0, 0.0]);
    let bind = session.data("/Root/Skin").get(skel::GEOM_BIND_TRANSFORM).unwrap();
    let whole = xform(&session, "/Root/Bones") * joints(0.0)[1] * bind;
    let moved: Vec<_> =
        widen(&tube_points(0.0)).iter().map(|&p| whole.transform_point3(p)).collect();
    assert_close(&session.points("/Root/Skin"), &moved, TOLERANCE);
}

#[test]
fn blend_shapes_pass_through_their_inbetweens_and_go_on_beyond_the_ends() {
    let mut session = Session::new();
    let offsets = |vectors: &[Vec3]| Container::default().with(skel::OFFSETS, vectors);
    let half = offsets(&[Vec3::Y]).with(skel::WEIGHT, 0.5_f32);
    let sparse = offsets(&[Vec3::X]).with(skel::POINT_INDICES, [1]).with(skel::INBETWEENS, [half]);
    let shapes = [sparse.with(skel::CHANNEL, 1), offsets(&[Vec3::Z; 2]).with(skel::CHANNEL, 0)];
    let dots = Prim::new(types::POINTS).with(primvars::POINTS, [Vec3::ZERO; 2]);
    session.add("/Dots", dots.with(skel::SKELETON, "/Bones").with(skel::BLEND_SHAPES, shapes));
    session
        .add("/Bones", Prim::new(types::SKELETON).with(prim::XFORM, DMat4::from_rotation_x(1.0)));

    for (weight, x, y) in
        [(0.25, 0., 0.5), (0.5, 0., 1.), (0.75, 0.5, 0.5), (1.5, 2., -1.), (-0.5, 0., -1.)]
    {
        session.set("/Bones", skel::BLEND_SHAPE_WEIGHTS, vec![2.0_f32, weight]);
        assert_close(&session.points("/Dots"), &[DVec3::Z * 2.0, DVec3::new(x, y, 2.0)], 1e-6);
    }
}

#[test]
fn hair_follows_a_skin_in_the_targets_own_space() {
    let mut session = character();
    let skin = Prim { kind: types::MESH, data: session.data("/Root/Skin") };
    session.add("/Hair", groom(&[("/Root/Skin", &skin)], 50, 2..=4, &mut Rng::with_seed(3)));
    let own = xform(&session, "/Root/Skin");
    for (time, scale) in [(3.0, 1.0), (5.0, -1.0)] {
        let world = own * DMat4::from_scale(DVec3::splat(scale));
        session.set("/Root/Skin", prim::XFORM, world);
        session.set_time(time - 0.5);
        let sampled = read_deformed(&mut session.runtime, &mut session.submitter, 0.5).unwrap();
        session.set_time(time);

        let now =
            reference_skin(&session, time).into_iter().map(|p| world.inverse().transform_point3(p));
        let scalp = Scalp { now: now.collect(), ..Scalp::read(&skin.data, time, world) };
        let reference = cpu_reference::hair(&session.data("/Hair"), &[scalp]);
        assert_close(&session.points("/Hair"), &reference, 2.0 * TOLERANCE);
        assert_close(&widen(&sampled[0].points), &reference, 2.0 * TOLERANCE);
    }
}

#[test]
fn a_groom_with_no_binding_fits_the_skin_as_it_is_posed_at_the_start() {
    let mut session = character();
    let roots = reference_skin(&session, 0.0);
    let points: Vec<_> =
        roots.iter().flat_map(|root| [root.as_vec3(), root.as_vec3() + 0.3]).collect();
    session.add("/Hair", strands_of(points.clone(), vec![2; roots.len()], &["/Root/Skin"]));
    assert_close(&session.points("/Hair"), &widen(&points), TOLERANCE);

    session.set_time(8.0);
    let moved: Vec<_> = session.points("/Hair").into_iter().step_by(2).collect();
    assert_close(&moved, &reference_skin(&session, 8.0), 1e-4);
    session.assert_equals_a_fresh_load(Deform::default());
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn a_faulty_binding_leaves_the_prim_unskinned_with_one_warning() {
    let mut session = character();
    let sound = Prim { kind: types::MESH, data: session.data("/Root/Skin") };
    let count = 3 * tube_points(0.0).len();
    let shape = Container::default().with(skel::OFFSETS, [Vec3::X]);
    let faults: [(Locator, DataSource, &str); 8] = [
        (skel::SKELETON.into(), Path::new("/Gone").into(), "/Gone does not exist"),
        (skel::JOINT_INDICES.into(), vec![2; count].into(), "holds 2, but the skeleton has 2"),
        (skel::JOINT_INDICES.into(), vec![0].into(), "1 jointIndices but"),
        (skel::JOINT_WEIGHTS.into(), vec![f32::NAN; count].into(), "not finite"),
        (skel::INFLUENCES.into(), (-3_i64).into(), "are not -3 for each"),
        (skel::GEOM_BIND_TRANSFORM.into(), DMat4::NAN.into(), "not finite"),
        (skel::BLEND_SHAPES.into(), vec![shape.clone()].into(), "has 1 offsets for"),
        (skel::BLEND_SHAPES.into(), vec![shape.with(skel::POINT_INDICES, [-1])].into(), "point -1"),
    ];
    for (locator, source, cause) in faults {
        session.add("/Root/Skin", with(sound.clone(), locator, source));
        assert_eq!(session.draw("/Root/Skin").shape.points, tube_points(0.0));
        let [warning] = &session.warnings()[..] else {
            panic!("{cause}: {:?}", session.warnings())
        };
        assert!(warning.contains(cause), "{warning}");
    }
}
