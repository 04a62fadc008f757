//! Weight maps on hair.

use glam::{DMat4, DVec3, Vec2, Vec3, vec2, vec3};
use primrow_deform::read_deformed;
use primrow_groom::Anchor;
use primrow_scene::schema::{prim, primvars, rig, sim};
use primrow_scene::{Path, Prim, Value};

use crate::rigs::*;
use crate::scenes::*;
use crate::session::Session;

/// Where the strands stand along the lawn, which is also their weight in its map `w`.
const ALONG: [f32; 3] = [0.0, 0.25, 1.0];

/// A session with a unit square at `/Lawn`, and three strands for it of unit length and width.
fn lawn() -> (Session, Prim) {
    let session = Session::new();
    let corners = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
    let lawn = mesh_of(&[vec![0, 1, 2, 3]])
        .with(primvars::POINTS, corners.map(|at| vec3(at.x, 0.0, at.y)));
    session.add("/Lawn", lawn.vertex("st", corners.to_vec()).ramp(&[0.0, 1.0], &[0.0, 1.0]));
    let points = ALONG.iter().flat_map(|&x| [0.0, 0.5, 1.0].map(|y| vec3(x, y, 0.5))).collect();
    let anchors = ALONG.map(|x| Anchor { uv: vec2(x, 0.5), ..Anchor::default() });
    (session, bound(strands_of(points, vec![3; 3], &["/Lawn"]), &anchors))
}

fn heights(session: &mut Session) -> Vec<f64> {
    session.points("/Hair").chunks(3).flat_map(|strand| [strand[0].y, strand[2].y]).collect()
}

#[test]
fn length_follows_a_map_on_the_target_or_on_the_hair_itself() {
    let (mut session, hair) = lawn();
    let hair = hair.with(rig::HAIR_LENGTH_SCALE, 3.0);
    session.add("/Hair", hair.clone());
    assert_near(&heights(&mut session), &[0.0, 3.0, 0.0, 3.0, 0.0, 3.0], 1e-6);

    let hair = hair.token("hairProc:lengthWeights", "w");
    session.add("/Hair", hair.clone());
    assert_near(&heights(&mut session), &[0.0, 1.0, 0.0, 1.5, 0.0, 3.0], 1e-6);
    session.set("/Lawn", "primrow/weights/w/values", vec![1.0_f32, 0.0]);
    assert_near(&heights(&mut session), &[0.0, 3.0, 0.0, 2.5, 0.0, 1.0], 1e-6);

    let line = strands_of(vec![Vec3::ZERO, Vec3::X * 2.0], vec![2], &[]);
    let own = hair.ramp(&[0.0, 1.0], &[0.0, 1.0]).token("primrow:weights:w:mapping", "curve");
    session.add("/Line", line);
    session.add("/Hair", own.set("primrow:weights:w:driver", Path::new("/Line")));
    assert_near(&heights(&mut session), &[0.0, 1.0, 0.0, 1.25, 0.0, 2.0], 1e-6);
    assert_eq!(session.warnings(), [""; 0]);

    session.set("/Hair", rig::HAIR_LENGTH_SCALE, -1.0);
    assert_near(&heights(&mut session), &[0.0, 1.0, 0.0, 1.0, 0.0, 1.0], 1e-6);
    session.assert_warns("/Hair", "lengthScale is ignored");
}

#[test]
fn scaled_widths_are_drawn_and_read_back_until_the_scale_goes() {
    let (mut session, hair) = lawn();
    let hair = hair.with(primvars::WIDTHS, primvars::primvar(vec![0.5_f32], primvars::CONSTANT));
    session.add("/Hair", hair.with(rig::HAIR_WIDTH_SCALE, 5.0).token("hairProc:widthWeights", "w"));
    assert_eq!(*session.draw("/Hair").shape.widths, [0.5, 1.0, 2.5]);

    let read = read_deformed(&mut session.runtime, &mut session.submitter, 0.0).unwrap();
    let widths = Value::from(vec![0.5_f32, 1.0, 2.5]);
    assert_eq!(
        read[0].data.get(primvars::WIDTHS),
        Some(primvars::primvar(widths, primvars::UNIFORM))
    );

    session.scene.edit(|edit| edit.clear("/Hair", rig::HAIR_WIDTH_SCALE)).unwrap();
    assert_eq!(*session.draw("/Hair").shape.widths, [0.5]);
}

#[test]
fn the_strength_of_a_simulation_follows_a_map() {
    let (mut session, hair) = lawn();
    let hair = hair.with(sim::ENABLED, true).with(sim::GRAVITY, Vec3::Z * 9000.0);
    session.add("/Hair", hair.token("hairProc:simWeights", "w"));
    let leans = session
        .points("/Hair")
        .chunks(3)
        .map(|it| (it[2] - it[0]).angle_between(DVec3::Y))
        .collect::<Vec<_>>();
    assert!(leans[0] == 0.0 && leans[2] > 0.1, "{leans:?}");
    assert!((leans[1] / leans[2] - 0.25).abs() < 0.01, "{leans:?}");
}

#[test]
fn widths_come_back_in_the_hairs_own_space() {
    let (mut session, hair) = lawn();
    session.set("/Lawn", prim::XFORM, DMat4::from_scale(DVec3::splat(4.0)));
    session.add(
        "/Hair",
        hair.with(primvars::WIDTHS, primvars::primvar(vec![0.5_f32], primvars::CONSTANT)),
    );
    let hair = read_deformed(&mut session.runtime, &mut session.submitter, 0.0).unwrap().remove(0);
    let widths = hair.data.get(primvars::WIDTHS).unwrap().get(primvars::VALUE);
    assert_eq!(widths, Some(Value::from(vec![2.0_f32])));
}

#[test]
fn widths_keep_their_size_in_the_world_when_hair_is_bound_on_load_to_a_scaled_target() {
    let (mut session, hair) = lawn();
    let widths = primvars::primvar(vec![0.5_f32], primvars::CONSTANT);
    let hair = unbound(hair).with(primvars::WIDTHS, widths.clone());
    session.add(
        "/Hair",
        hair.with(primvars::NORMALS, primvars::primvar(vec![Vec3::Z], primvars::CONSTANT)),
    );
    for scale in [4.0, 1.0, 2.0] {
        session.set("/Lawn", prim::XFORM, DMat4::from_scale(DVec3::splat(scale)));
        assert_eq!(*session.draw("/Hair").shape.widths, [0.5 / scale as f32]);
        assert_near(&heights(&mut session), &[0.0, 1.0, 0.0, 1.0, 0.0, 1.0], 1e-6);

        let read = read_deformed(&mut session.runtime, &mut session.submitter, 0.0).unwrap();
        assert_eq!(read[0].data.get(primvars::WIDTHS).as_ref(), Some(&widths));
        assert_eq!(read[0].data.get(primvars::NORMALS), None);
    }
    session.set_time(1.0);
    assert_eq!(session.frame().dispatches, 0);
}
