//! Hair on a character that a program spawns, poses and renames by edits.

use std::sync::Arc;

use glam::{DMat4, DVec3};
use primrow_deform::{Deform, read_deformed};
use primrow_runtime::{Options, Runtime};
use primrow_scene::filter::{Merging, Prefixing};
use primrow_scene::schema::{globals, hair, prim, primvars, sim, skel, types};
use primrow_scene::{Path, Prim, RetainedScene, SceneIndex};

use super::{add_head, farthest, glance, head_and_hair, moved, stage};
use crate::scenes::unbound;
use crate::session::Session;

const HAIR: &str = "/Hero/Hair";

/// Adds a head that one joint moves, and live hair with all of its dynamics on.
fn add_hero(scene: &RetainedScene, change_hair: impl FnOnce(Prim) -> Prim) {
    let (head, strands) = head_and_hair();
    let bones = Prim::new(types::SKELETON).with(skel::SKINNING_TRANSFORMS, [DMat4::IDENTITY]);
    let head = head
        .with(skel::SKELETON, "/Hero/Bones")
        .with(skel::JOINT_INDICES, [0])
        .with(skel::JOINT_WEIGHTS, [1.0]);
    // The distance field of a skin is built in every frame, which is most of a test's time.
    let strands = strands
        .with(hair::TARGET, [Path::new("/Hero/Head")])
        .with(sim::COLLIDE_WITH_TARGET, false)
        .with(sim::HOLD_STYLE, 1.0)
        .with(sim::TWIST, 0.1)
        .with(sim::VOLUME, 1.0)
        .with(sim::SELF_FRICTION, 5.0)
        .with(sim::DAMPING, 1.0)
        .with(sim::PREROLL, 0.1)
        .with(sim::LIVE, true);
    scene.edit(|edit| {
        edit.add("/Hero/Bones", bones);
        edit.add("/Hero/Head", head);
        edit.add(HAIR, change_hair(strands));
    });
}

/// Where a steady run at 5 m/s has come at a time code.
fn run(time: f64) -> DMat4 {
    DMat4::from_translation(DVec3::X * 5.0 * time / 24.0)
}

impl Session {
    fn pose(&self, joint: DMat4) {
        self.set("/Hero/Bones", skel::SKINNING_TRANSFORMS, vec![joint]);
    }

    /// Poses the hero at a time code, and returns its hair as seen from the joint.
    fn hair_in_pose(&mut self, time: f64, joint: DMat4) -> Vec<DVec3> {
        self.set_time(time);
        self.pose(joint);
        moved(&self.points(HAIR), joint.inverse())
    }
}

/// The hair of a hero whose joint is a function of the time, as seen from that joint.
fn animated(motion: fn(f64) -> DMat4) -> impl FnMut(f64) -> Vec<DVec3> {
    let mut session = stage();
    session.set("/", globals::FRAMES_PER_SECOND, 60.0);
    add_hero(&session.scene, |hair| hair.with(sim::LIVE, false));
    let joints = session.clock.animate(move |time| vec![motion(time)]);
    session.set("/Hero/Bones", skel::SKINNING_TRANSFORMS, joints);
    move |time| {
        session.set_time(time);
        moved(&session.points(HAIR), motion(time).inverse())
    }
}

#[test]
fn hair_on_a_steady_run_is_calm_at_any_frame_rate() {
    let calm = animated(run)(36.0);
    let random = &mut fastrand::Rng::with_seed(1);
    // The least and the most milliseconds of a frame once the hair has settled, and the stated rate.
    for (least, most, rate) in
        [(11.0, 23.0, None), (11.0, 23.0, Some(60.0)), (0.3, 5.0, Some(30.0)), (4.0, 150.0, None)]
    {
        let mut session = stage();
        if let Some(rate) = rate {
            session.set("/", globals::FRAMES_PER_SECOND, rate);
        }
        add_hero(&session.scene, |hair| hair);
        let style = session.hair_in_pose(0.0, run(0.0));
        assert!(farthest(&style, &calm) > 0.02, "the run does not blow the hair back");
        for time in (1..=30).map(f64::from) {
            session.hair_in_pose(time, run(time));
        }

        let mut time = 30.0;
        let mut worst: f64 = 0.0;
        for _ in 0..24 {
            time += 0.024 * (least + (most - least) * random.f64());
            worst = worst.max(farthest(&session.hair_in_pose(time, run(time)), &calm));
        }
        println!("frames of {least} to {most} ms: {:.2} mm", worst * 1e3);
        assert!(worst < 0.005, "{worst} m in frames of {least} to {most} ms");
        assert_eq!(session.warnings(), [""; 0]);
    }
}

#[test]
fn hair_that_lies_on_a_running_skin_is_calm_too() {
    let mut session = stage();
    add_hero(&session.scene, |hair| {
        hair.with(sim::COLLIDE_WITH_TARGET, true).with(sim::FRICTION, 0.3)
    });
    let random = &mut fastrand::Rng::with_seed(3);
    let mut time = 0.0;
    let mut after = |milliseconds: f64| {
        time += 0.024 * milliseconds;
        session.hair_in_pose(time, run(time))
    };
    let calm = (0..12).map(|_| after(125.0)).reduce(|_, last| last).unwrap();
    let shakes = (0..16).map(|_| farthest(&after(11.0 + 12.0 * random.f64()), &calm));
    let worst = shakes.fold(0.0, f64::max);
    println!("{:.2} mm on the skin", worst * 1e3);
    assert!(worst < 0.005, "{worst} m");
}

#[test]
fn a_swing_in_uneven_frames_is_that_of_the_same_motion_as_a_function_of_time() {
    let mut expected = animated(glance);
    let style = expected(0.0);
    let mut session = stage();
    add_hero(&session.scene, |hair| hair);
    let random = &mut fastrand::Rng::with_seed(2);
    let mut time = 0.0;
    let mut worst: f64 = 0.0;
    let mut swing: f64 = 0.0;
    while time < 16.0 {
        let hair = session.hair_in_pose(time, glance(time));
        worst = worst.max(farthest(&hair, &expected(time)));
        swing = swing.max(farthest(&hair, &style));
        time += 0.024 * (11.0 + 12.0 * random.f64());
    }
    println!("{:.2} mm in a swing of {:.2} mm", worst * 1e3, swing * 1e3);
    assert!(worst < 0.005 && swing > 3.0 * worst, "{worst} m in a swing of {swing} m");
}

#[test]
fn a_hitch_and_a_clock_that_is_set_back_cost_one_frame_and_disturb_nothing() {
    let mut session = stage();
    add_hero(&session.scene, |hair| hair);
    let style = session.hair_in_pose(0.0, run(0.0));
    for (time, place) in [(0.4, 0.0), (2400.0, 100.0), (2400.4, 100.0), (7.0, 3.0), (7.3, 3.0)] {
        session.set_time(time);
        session.pose(run(place));
        assert!(session.frame().dispatches < 20, "at {time}");
        assert!(farthest(&session.hair_in_pose(time, run(place)), &style) < 0.002, "at {time}");
    }

    // A shutter that reaches past the last pose simulates nothing ahead.
    let before = session.points(HAIR);
    for offset in [-5.0, -0.1, 0.25] {
        read_deformed(&mut session.runtime, &mut session.submitter, offset).unwrap();
    }
    assert!(session.points(HAIR) == before);
}

#[test]
fn a_late_spawn_starts_where_it_appears() {
    let spawn = |time, is_running: bool| {
        let mut session = stage();
        session.set_time(time);
        if is_running {
            session.frame();
        }
        add_hero(&session.scene, |hair| {
            let data = hair.data.without(sim::PREROLL).without(sim::COLLIDE_WITH_TARGET);
            Prim { data, ..hair }
        });
        (session.frame().dispatches, session.points(HAIR))
    };
    let first = spawn(0.0, false);
    println!("{} dispatches", first.0);
    assert!(first.0 <= 400, "{}", first.0);
    assert!(spawn(60.0 * 24.0 + 0.3, true) == first);
    assert!(spawn(60.0 * 24.0, false) == first);
}

#[test]
fn live_hair_with_time_samples_is_replayed_only_if_it_was_there_from_the_start() {
    let load = |is_live: bool, is_late: bool| {
        let mut session = stage();
        session.set_time(9.0);
        if is_late {
            session.frame();
        }
        add_head(&session, glance);
        session.set("/Hair", sim::LIVE, is_live);
        session.points("/Hair")
    };
    let replayed = load(false, false);
    assert!(load(true, false) == replayed);
    assert!(farthest(&load(true, true), &replayed) > 0.005);
}

#[test]
fn hair_that_is_fed_by_edits_and_is_not_live_gets_a_warning() {
    let mut session = stage();
    add_hero(&session.scene, |hair| hair.with(sim::LIVE, false));
    for time in [0.0, 1.0] {
        session.hair_in_pose(time, run(time));
        assert_eq!(session.warnings(), [""; 0]);
    }
    session.hair_in_pose(2.0, run(2.0));
    session.assert_warns(HAIR, "set hairProc:sim:live");

    session.set(HAIR, sim::LIVE, true);
    session.hair_in_pose(3.0, run(3.0));
    assert_eq!(session.warnings(), [""; 0]);
}

/// Hair that is bound on load and not simulated.
fn rigid(hair: Prim, is_live: bool) -> Prim {
    unbound(hair).with(sim::ENABLED, false).with(sim::LIVE, is_live)
}

#[test]
fn hair_that_is_bound_on_load_follows_edits_of_the_joints() {
    let far = run(82.0) * glance(12.0);
    let mut session = stage();
    add_hero(&session.scene, |hair| rigid(hair, false));
    let style = session.points(HAIR);
    assert!(farthest(&session.hair_in_pose(0.0, far), &style) < 1e-4);

    // The pose at the start is in the scene no more, and has to outlast all of these.
    session.pose(DMat4::NAN);
    session.frame();
    session.pose(far);
    session.runtime.move_to(&session.device).unwrap();
    session.set(HAIR, primvars::WIDTHS, primvars::primvar(0.1_f32, primvars::CONSTANT));
    session.frame();
    session.scene.edit(|edit| edit.rename("/Hero", "/Team/Lead")).unwrap();
    assert!(farthest(&session.points("/Team/Lead/Hair"), &moved(&style, far)) < 1e-4);

    // One that is spawned in a pose fits its head as that was modelled.
    add_hero(&session.scene, |hair| rigid(hair, false));
    assert!(farthest(&session.hair_in_pose(1.0, far), &style) < 1e-4);
}

#[test]
fn live_hair_that_is_bound_on_load_follows_edits_of_transforms_and_points_too() {
    let mut session = stage();
    add_hero(&session.scene, |hair| rigid(hair, true));
    let style = session.points(HAIR);

    session.set("/Hero/Bones", prim::XFORM, run(82.0));
    assert!(farthest(&session.points(HAIR), &moved(&style, run(82.0))) < 1e-4);
    let points = session.data("/Hero/Head").get(primvars::POINTS).unwrap();
    let turned = points.iter().map(|&point| glance(12.0).as_mat4().transform_point3(point));
    session.set("/Hero/Head", primvars::POINTS, Vec::from_iter(turned));
    assert!(farthest(&session.points(HAIR), &moved(&style, run(82.0) * glance(12.0))) < 1e-4);
}

#[test]
fn a_rename_keeps_the_simulation_and_replays_nothing() {
    for is_live in [true, false] {
        let mut sessions = [stage(), stage()];
        for session in &mut sessions {
            add_hero(&session.scene, |hair| hair.with(sim::LIVE, is_live));
            let joints = session.clock.animate(|time| vec![glance(time)]);
            session.set("/Hero/Bones", skel::SKINNING_TRANSFORMS, joints);
            session.set_time(6.0);
            session.frame();
            // A live simulation has a past from here on that no replay gives.
            if is_live {
                session.set(HAIR, sim::STYLE, 0.5);
            }
            session.set_time(8.0);
            session.frame();
            session.set_time(9.0);
        }
        let [kept, renamed] = &mut sessions;
        renamed.scene.edit(|edit| edit.rename("/Hero", "/Team/Lead")).unwrap();
        assert!(renamed.frame().dispatches <= kept.frame().dispatches + 2);
        assert!(renamed.points("/Team/Lead/Hair") == kept.points(HAIR));
        assert_eq!(renamed.warnings(), [""; 0]);
    }
}

#[test]
fn copies_of_one_scene_are_posed_apart_and_renamed_through_merging() {
    let asset = RetainedScene::new();
    add_hero(&asset, |hair| hair);
    let copies = Prefixing::new(asset);
    let mut game = stage();
    let inputs: Vec<Arc<dyn SceneIndex>> = vec![game.scene.clone(), copies.clone()];
    game.runtime = Runtime::new(Merging::new(inputs), &game.device, Options::default()).unwrap();
    game.runtime.add_stage(Deform::default()).unwrap();
    let mut alone = stage();
    add_hero(&alone.scene, |hair| hair);
    let style = alone.points(HAIR);

    copies.add("/Still").unwrap();
    copies.add("/A").unwrap();
    let mut name = "/A";
    let mut entities = Vec::new();
    for (frame, next) in ["/A", "/A", "/B", "/B", "/Team/C", "/Team/C"].into_iter().enumerate() {
        // The two scenes are renamed in either order.
        let rename_poses = || game.scene.edit(|edit| edit.rename(name, next)).unwrap();
        match next {
            _ if next == name => {}
            "/B" => {
                rename_poses();
                copies.rename(name, next).unwrap();
            }
            _ => {
                copies.rename(name, next).unwrap();
                rename_poses();
            }
        }
        name = next;
        let time = 0.9 * frame as f64;
        let pose = Prim::default().with(skel::SKINNING_TRANSFORMS, [run(time)]);
        game.scene.edit(|edit| edit.update(&*format!("{name}/Hero/Bones"), pose));
        game.set_time(time);

        let hair = format!("{name}{HAIR}");
        let found = moved(&game.points(&hair), run(time).inverse());
        assert!(farthest(&found, &alone.hair_in_pose(time, run(time))) < 1e-6, "in frame {frame}");
        entities.push(game.runtime.bridge().prims().entity(Path::new(&hair)));
    }
    entities.dedup();
    assert_eq!(entities.len(), 1);
    assert!(farthest(&game.points("/Still/Hero/Hair"), &style) < 1e-3);
    assert_eq!(game.warnings(), [""; 0]);
}
