//! The scene that serves deformed points.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DMat4, Vec3};
use primrow_deform::{Deform, DeformedScene};
use primrow_runtime::{Options, Runtime};
use primrow_scene::schema::{hair, prim, primvars, rig};
use primrow_scene::{Container, Notice, Path, RecordingObserver, SceneIndex};

use crate::rigs::*;
use crate::scenes::*;
use crate::session::{Session, assert_close, widen};

fn furry() -> (Session, Arc<DeformedScene>) {
    let session = Session::new();
    let random = &mut Rng::with_seed(1);
    let tube = tube(&session.clock, true);
    session.add("/Hair", groom(&[("/Tube", &tube)], 20, 2..=4, random));
    session.add("/Tube", tube.with(prim::XFORM, random_transform(random)));
    let filter = DeformedScene::new(session.scene.clone());
    (session, filter)
}

fn update(session: &mut Session, filter: &DeformedScene, shutter: &[f64]) {
    filter.update(&mut session.runtime, &mut session.submitter, shutter).unwrap();
}

fn data(filter: &DeformedScene, path: &str) -> Container {
    filter.view().prim(path.into()).unwrap().data.clone()
}

#[test]
fn a_consumer_that_follows_the_notices_draws_the_same_and_deforms_nothing_twice() {
    let (mut session, filter) = furry();
    let mut consumer = Runtime::new(filter.clone(), &session.device, Options::default()).unwrap();
    consumer.add_stage(Deform::default()).unwrap();
    let edits: [fn(&Session); 6] = [
        |session| session.set_time(3.0),
        |session| session.set("/Tube", rig::REFINE_LEVEL, 1_i64),
        |session| session.set("/Hair", prim::XFORM, DMat4::from_rotation_x(1.0)),
        |session| session.scene.edit(|edit| edit.rename("/Hair", "/Mane")).unwrap(),
        |session| session.set("/Tube", rig::REFINE_LEVEL, 0_i64),
        |session| session.remove("/Tube"),
    ];
    for (step, edit) in edits.iter().enumerate() {
        edit(&session);
        update(&mut session, &filter, &[]);
        let expected = session.draws();
        std::mem::swap(&mut session.runtime, &mut consumer);
        assert_eq!(session.frame().dispatches, 0, "step {step}");
        let found = session.draws();
        std::mem::swap(&mut session.runtime, &mut consumer);

        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(expected) {
            let [a, b] = [found, &expected].map(|draw| draw.world_points().collect::<Vec<_>>());
            assert_close(&a, &b, 1e-5);
            assert_eq!(found.shape.triangles.len(), expected.shape.triangles.len());
        }
    }
}

#[test]
fn an_update_dirties_only_what_changed() {
    let (mut session, filter) = furry();
    update(&mut session, &filter, &[0.5]);
    assert_eq!(data(&filter, "/Hair").source(hair::HAIR), None);
    let observer = RecordingObserver::new(&*filter);
    update(&mut session, &filter, &[0.5]);
    assert_eq!(observer.take(), []);

    session.set_time(1.0);
    observer.take();
    update(&mut session, &filter, &[0.5]);
    let paths = [Path::new("/Hair")].into();
    let locators = [primvars::POINTS].into();
    assert_eq!(observer.take(), [Notice::Dirtied { paths, locators }]);
}

#[test]
fn points_have_a_sample_at_each_shutter_offset() {
    let (mut session, filter) = furry();
    session.set_time(2.0);
    update(&mut session, &filter, &[0.5, -0.5, 0.5]);
    let hair = data(&filter, "/Hair");
    let offsets = |interval| hair.source(primvars::POINTS).unwrap().sample_offsets(interval);
    assert_eq!(offsets(-0.25..=0.25), [-0.5, 0.0, 0.5]);
    assert_eq!(offsets(0.0..=0.1), [0.0, 0.5]);

    let at = |offset| widen(&hair.get_at(primvars::POINTS, offset).unwrap());
    let halfway: Vec<_> = at(0.0).iter().zip(at(0.5)).map(|(a, b)| a.midpoint(b)).collect();
    assert_close(&at(0.25), &halfway, 1e-6);
    for offset in [-0.5, 0.0, 0.5] {
        session.set_time(2.0 + offset);
        assert_close(&at(offset), &session.points("/Hair"), 1e-5);
    }
}

#[test]
fn authored_normals_come_back_rotated() {
    let (mut session, filter) = furry();
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y];
    let triangle = mesh_of(&[vec![0, 1, 2]])
        .with(primvars::POINTS, corners)
        .with(primrow_scene::schema::mesh::SUBDIVISION_SCHEME, primrow_scene::schema::mesh::NONE)
        .vertex("normals", vec![Vec3::Z; 3])
        .deformers(&["blend:rotation"]);
    session.add("/Rotated", cloud(&corners.map(|corner| corner.rotate_y(0.5))));
    session.add("/Face", triangle.set("primrow:blend:rotation:target", Path::new("/Rotated")));
    update(&mut session, &filter, &[]);
    let normals = data(&filter, "/Face")
        .source("primvars/normals/value")
        .unwrap()
        .get_at::<primrow_scene::Array<Vec3>>(0.0);
    assert_close(&widen(&normals.unwrap()), &widen(&[Vec3::Z.rotate_y(0.5); 3]), 1e-6);
}
