//! A frame is the same however it is reached.

use glam::{DMat4, DVec3, Vec3};
use primrow_deform::{Deform, read_deformed, seek};
use primrow_gpu::Submitter;
use primrow_runtime::Runtime;
use primrow_scene::Prim;
use primrow_scene::schema::{prim, primvars, rig, shape, sim, types};

use super::{add_head, farthest, glance, moved, stage};
use crate::session::{Session, assert_close, widen};

/// A head that never comes to rest, in gusts, and swells by its points.
fn restless() -> Session {
    let session = stage();
    add_head(&session, |time| glance((time % 24.0 - 12.0).abs()));
    session.set("/Hair", sim::WIND, Vec3::Z * 2.0);
    let rest = session.data("/Head").get(primvars::POINTS).unwrap();
    let swell = move |time: f64| {
        Vec::from_iter(rest.iter().map(|&point| point * (1.0 + 0.05 * (time as f32).sin())))
    };
    session.set("/Head", primvars::POINTS, session.clock.animate(swell));
    session
}

#[test]
fn playing_scrubbing_and_loading_give_the_same_bits() {
    let mut session = restless();
    let played: Vec<_> = (0..=40).map(|half| session.hair_at(f64::from(half) / 2.0)).collect();
    assert!(farthest(&played[10], &played[34]) > 0.01);

    let mut scrubbed = restless();
    for half in [27, 40, 3, 16, 15, 0, 38, 26] {
        assert!(scrubbed.hair_at(half as f64 / 2.0) == played[half], "at {half} halves");
    }
}

#[test]
fn a_step_back_starts_from_a_checkpoint_and_a_still_frame_costs_nothing() {
    let mut session = stage();
    add_head(&session, glance);
    let mut dispatches = |time| {
        session.set_time(time);
        session.frame().dispatches
    };
    let _ = dispatches(100.0);
    let one_frame = dispatches(101.0);
    assert!(dispatches(93.0) <= 8 * one_frame);
    assert_eq!(session.frame().dispatches, 0);
}

#[test]
fn a_shutter_sample_is_the_frame_at_its_time() {
    let mut session = restless();
    let expected = [5.75, 6.25].map(|time| session.hair_at(time));

    let mut sampled = restless();
    sampled.set_time(6.0);
    for (offset, expected) in [-0.25, 0.25].into_iter().zip(expected) {
        let prims = read_deformed(&mut sampled.runtime, &mut sampled.submitter, offset).unwrap();
        assert_close(&widen(&prims[0].points), &expected, 1e-6);
    }
    assert!(sampled.hair_at(6.0) == session.hair_at(6.0));
}

#[test]
fn any_edit_of_the_past_shows_as_on_a_fresh_load() {
    let mut session = stage();
    add_head(&session, glance);
    session.add("/Set", Prim::new(types::XFORM));
    session.collide_with(&["/Set/Rock"]);
    let rock = Prim::new(types::SPHERE).with(shape::RADIUS, 0.1);
    let edits: [&dyn Fn(&Session); 7] = [
        &|it| it.set("/Hair", sim::DAMPING, 0.02),
        &|it| it.add("/Set/Rock", rock.clone()),
        &|it| it.set("/Set", prim::XFORM, DMat4::from_translation(DVec3::new(0.2, -0.2, 0.0))),
        // The pose of the current frame stays the same.
        &|it| it.set("/Head", prim::XFORM, it.clock.animate(|time| glance(2.0 * time - 12.0))),
        &|it| it.set("/Hair", sim::GUIDE_INDICES, vec![3, 60, 90]),
        &|it| it.set("/Hair", sim::STEPS_PER_SECOND, 48.0),
        &|it| it.remove("/Set"),
    ];
    let mut before = session.hair_at(13.0);
    for (index, edit) in edits.into_iter().enumerate() {
        edit(&session);
        let after = session.points("/Hair");
        assert!(farthest(&std::mem::replace(&mut before, after), &before) > 1e-4, "edit {index}");
        session.assert_equals_a_fresh_load(Deform::default());
    }
}

#[test]
fn an_edit_of_the_look_replays_nothing() {
    let mut session = stage();
    add_head(&session, glance);
    session.hair_at(20.0);
    session.set("/Hair", sim::STRENGTH, 0.5);
    session.set("/Hair", primvars::WIDTHS, primvars::primvar(vec![0.1_f32], primvars::CONSTANT));
    assert!(session.frame().dispatches < 8);
    session.set("/Hair", rig::HAIR_WIDTH_SCALE, 2.0);
    assert!(session.frame().dispatches < 9);
}

#[test]
fn a_live_simulation_follows_a_host_that_sets_each_pose() {
    let mut animated = stage();
    let mut hosted = stage();
    add_head(&animated, glance);
    add_head(&hosted, glance);
    hosted.set("/Hair", sim::LIVE, true);
    for time in (0..10).map(f64::from) {
        hosted.set("/Head", prim::XFORM, glance(time));
        assert_close(&hosted.hair_at(time), &animated.hair_at(time), 1e-6);
    }

    // Once it is no longer live, the head has always stood where it stands.
    hosted.set("/Hair", sim::LIVE, false);
    let settled = moved(&animated.hair_at(0.0), glance(9.0));
    assert!(farthest(&hosted.hair_at(9.0), &settled) < 1e-3);
}

#[test]
fn a_seek_in_pieces_gives_the_same_bits_and_can_be_cancelled() {
    let prepare = || {
        let session = stage();
        add_head(&session, |time| glance((time % 24.0 - 12.0).abs()));
        session.set("/Hair", sim::STEPS_PER_SECOND, 24.0);
        session.set_time(200.5);
        session
    };
    let mut whole = prepare();
    let at_once = whole.frame().dispatches;

    let mut session = prepare();
    let mut left = Vec::new();
    let mut most_dispatches = 0;
    for is_cancelled in [true, false] {
        let frame = |runtime: &mut Runtime, submitter: &mut Submitter| {
            runtime.run(submitter)?;
            most_dispatches = runtime.stats().device.dispatches.max(most_dispatches);
            Ok::<_, Box<dyn std::error::Error>>(())
        };
        let progress = |frames| {
            left.push(frames);
            if is_cancelled { Err("cancelled".into()) } else { Ok(()) }
        };
        let outcome = seek(&mut session.runtime, &mut session.submitter, frame, progress);
        assert_eq!(outcome.is_err(), is_cancelled);
    }
    // The pre-roll, and frames 0 to 201.
    assert_eq!(left, [162, 98, 34]);
    assert!(3 * most_dispatches < at_once, "{most_dispatches} of {at_once}");
    assert_eq!(session.frame().dispatches, 0);
    assert!(session.points("/Hair") == whole.points("/Hair"));
}
