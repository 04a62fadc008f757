//! Hair in a scene that changes, and what that costs.

use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3};
use primrow_deform::{Deform, read_deformed};
use primrow_runtime::Options;
use primrow_scene::schema::{hair, instancer, prim, primvars, types};
use primrow_scene::{Path, Prim};

use crate::hair::{TOLERANCE, expected, furry};
use crate::scenes::*;
use crate::session::{Session, assert_close, widen, with};

#[test]
fn an_unchanged_frame_or_a_target_that_only_moves_dispatches_nothing() {
    let mut session = furry(Session::new(), 20);
    let still = Prim { kind: types::MESH, data: session.data("/Tube") };
    let still = still.with(primvars::POINTS, tube_points(0.0)).with(prim::PURPOSE, prim::PROXY);
    session.add("/Tube", with(still, prim::XFORM, session.clock.animate(DMat4::from_rotation_x)));
    session.add("/Loose", unbound(Prim { kind: types::BASIS_CURVES, data: session.data("/Hair") }));
    assert!(session.frame().dispatches > 0);

    let idle = session.frame();
    assert_eq!((idle.dispatches, idle.upload_bytes), (0, 0));
    for time in [0.1, 0.7, 1.3] {
        session.set_time(time);
        assert_eq!(session.frame().dispatches, 0);
    }
    assert_close(
        &session.points("/Hair"),
        &expected(&session, "/Hair", &["/Tube"], 1.3),
        TOLERANCE,
    );
}

#[test]
fn many_grooms_share_three_dispatches() {
    let mut session = Session::new();
    let random = &mut Rng::with_seed(6);
    let mesh = tube(&session.clock, true).with(prim::VISIBILITY, false);
    let names = |index| (format!("/Hair{index:02}"), format!("/Tube{}", index % 7));
    for (index, (hair, target)) in (0..40).map(names).enumerate() {
        let strands = if index == 9 { 900 } else { 1 + index };
        session.add(&hair, groom(&[(&target, &mesh)], strands, 1..=9, random));
        session.add(&target, mesh.clone());
    }
    session.frame();
    session.set_time(4.0);
    assert_eq!(session.frame().dispatches, 3);
    for (draw, (hair, target)) in session.draws().iter().zip((0..40).map(names)) {
        assert_close(
            &widen(&draw.shape.points),
            &expected(&session, &hair, &[&target], 4.0),
            TOLERANCE,
        );
    }
}

#[test]
fn a_groom_larger_than_a_page_works() {
    let mut options = Options::default();
    options.gpu.page_bytes = 1 << 16;
    let mut session = furry(Session::with(Deform::default(), options), 500);
    session.set_time(2.0);
    let points = session.points("/Hair");
    assert!(points.len() * 12 > 1 << 16);
    assert_close(&points, &expected(&session, "/Hair", &["/Tube"], 2.0), TOLERANCE);
}

#[test]
fn removal_frees_everything() {
    let mut session = furry(Session::new(), 50);
    let hair = Prim { kind: types::BASIS_CURVES, data: session.data("/Hair") };
    session.remove("/Hair");
    session.frame();
    let bare = session.runtime.gpu().usage().blocks;

    session.add("/Hair", hair);
    for time in 0..4 {
        session.set_time(time.into());
        session.frame();
    }
    assert!(session.runtime.gpu().usage().blocks > bare);
    session.remove("/Hair");
    session.frame();
    assert_eq!(session.runtime.gpu().usage().blocks, bare);
}

#[test]
fn hair_in_a_prototype_is_deformed_once_and_drawn_for_each_instance() {
    let mut session = Session::new();
    let random = &mut Rng::with_seed(7);
    let target = "/Crowd/Beast/Tube";
    let hair = "/Crowd/Beast/Hair";
    let crowd = Prim::new(types::POINT_INSTANCER)
        .with(instancer::PROTOTYPES, [Path::new("/Crowd/Beast")])
        .with(instancer::PROTO_INDICES, [0, 0])
        .with(instancer::POSITIONS, [Vec3::X * 10.0, Vec3::X * 20.0]);
    let mesh = tube(&session.clock, false).with(prim::XFORM, random_transform(random));
    session.add("/Crowd", crowd);
    session.add(hair, groom(&[(target, &mesh)], 10, 3..=3, random));
    session.add(target, mesh);
    session.set_time(5.0);

    let reference = expected(&session, hair, &[target], 5.0);
    let draws = session.draws().into_iter().filter(|draw| draw.path == hair.into());
    let mut draws: Vec<Vec<_>> = draws.map(|draw| draw.world_points().collect()).collect();
    draws.sort_by(|a, b| a[0].x.total_cmp(&b[0].x));
    assert_eq!(draws.len(), 2);
    for (points, x) in draws.iter().zip([10.0, 20.0]) {
        assert_close(
            points,
            &reference.iter().map(|&p| p + DVec3::X * x).collect::<Vec<_>>(),
            TOLERANCE,
        );
    }
}

#[test]
fn a_sample_at_an_offset_equals_the_frame_at_that_time_and_leaves_the_drawn_points_alone() {
    let mut options = Options::default();
    options.previous_points = true;
    let mut session = furry(Session::with(Deform::default(), options), 40);
    let random = &mut Rng::with_seed(8);
    let own = random_transform(random);
    session.set("/Hair", prim::XFORM, own);
    session.set("/Tube", prim::XFORM, session.clock.animate(DMat4::from_rotation_x));
    session.set_time(2.0);
    let before = session.draw("/Hair").shape;

    let sampled = read_deformed(&mut session.runtime, &mut session.submitter, 0.25).unwrap();
    assert_eq!(session.draw("/Hair").shape.points, before.points);
    session.set_time(2.25);
    let after = session.draw("/Hair");
    assert_eq!(after.shape.previous_points, before.points);

    let [hair] = &sampled[..] else { panic!("only the hair is deformed") };
    let in_world: Vec<_> = widen(&hair.points).iter().map(|&p| own.transform_point3(p)).collect();
    assert_close(&in_world, &after.world_points().collect::<Vec<_>>(), TOLERANCE);
}

#[test]
fn random_edits_equal_a_fresh_load() {
    let mut session = Session::new();
    let random = &mut Rng::with_seed(9);
    let meshes = ["/G/A", "/G/B", "/C"];
    let grooms = ["/G/X", "/Y", "/Z"];
    for step in 0..240 {
        let [mesh, other] = [0; 2].map(|_| meshes[random.usize(..3)]);
        let hair = grooms[random.usize(..3)];
        let shape = tube(&session.clock, random.bool());
        let any = if random.bool() { mesh } else { hair };
        let strands =
            groom(&[(mesh, &shape), (other, &shape)][..random.usize(1..=2)], 6, 2..=4, random);
        let moving = session.clock.animate(|time| DMat4::from_rotation_y(time / 9.0));

        // An edit of a prim that isn't there is refused, and changes nothing.
        let mut time = None;
        let _refused = session.scene.edit(|edit| {
            match random.u8(..16) {
                0..=2 => edit.add(mesh, shape),
                3..=5 => edit.add(hair, strands),
                6 => edit.add(hair, unbound(strands)),
                7 => edit.remove(if random.u8(..4) == 0 { "/G" } else { any }),
                8 => edit.rename(any, if any == mesh { other } else { "/Y" })?,
                9 => edit.set(any, prim::XFORM, random_transform(random))?,
                10 => edit.set_source(mesh, prim::XFORM, moving)?,
                11 => edit.set(mesh, hair::TARGET_REST, tube_points(random.f64()))?,
                12 => edit.set(hair, hair::FRAME_MODE, hair::FACE)?,
                13 => edit.set(
                    any,
                    primvars::WIDTHS,
                    primvars::primvar(random.f32(), primvars::CONSTANT),
                )?,
                14 => edit.clear(hair, hair::TARGET)?,
                _ => time = Some(random.f64() * 9.0),
            }
            Ok::<_, primrow_scene::EditError>(())
        });
        if let Some(time) = time.or((step % 5 == 0).then_some(f64::from(step) / 40.0)) {
            session.set_time(time);
        }
        if step % 8 == 7 {
            session.assert_equals_a_fresh_load(Deform::default());
        } else if random.bool() {
            session.frame();
        }
    }
}
