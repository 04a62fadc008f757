//! Settings and grooms that make no sense.

use glam::{DMat4, Vec3};
use primrow_scene::Prim;
use primrow_scene::schema::{curves, prim, sim, types};

use super::{add_head, farthest, glance, simulated, stage, straight};

#[test]
fn absurd_settings_are_clamped_with_a_warning_that_names_each() {
    let mut session = stage();
    add_head(&session, glance);
    session.add("/Box", Prim::new(types::CUBE));
    session.collide_with(&["/Box", "/Gone"]);
    session.set("/Hair", sim::PREROLL, -3.0);
    session.set("/Hair", sim::STEPS_PER_SECOND, 0.0);
    session.set("/Hair", sim::DAMPING, f64::NAN);
    session.set("/Hair", sim::GRAVITY, Vec3::INFINITY);
    session.set("/Hair", sim::WIND, Vec3::splat(1e30));
    session.set("/Hair", sim::GUIDE_INDICES, vec![0, -1]);
    for field in [sim::STYLE, sim::BEND, sim::STRETCH, sim::DRAG, sim::GUST, sim::MARGIN] {
        session.set("/Hair", field, 1e30);
    }

    assert!(farthest(&session.hair_at(6.0), &session.style()) < 0.6);
    let [warning] = &session.warnings()[..] else { panic!("{:?}", session.warnings()) };
    let named = "preroll stepsPerSecond damping gravity wind indices style bend stretch drag gust \
                 margin Cube /Gone";
    assert!(named.split(' ').all(|name| warning.contains(name)), "{warning}");
}

#[test]
fn strands_of_no_length_and_a_scale_of_nothing_give_no_nan() {
    let mut session = stage();
    let doubled = [Vec3::ZERO, Vec3::ZERO, Vec3::X * 0.1, Vec3::X * 0.1, Vec3::X * 0.2];
    let tiny = straight(Vec3::ZERO, Vec3::X * 7.5e-6, 16);
    let strands = [doubled.to_vec(), vec![Vec3::ONE; 4], vec![Vec3::Y], vec![], tiny];
    session.add("/Hair", simulated(&strands).with(sim::GUIDE_INDICES, [0, 1, 2, 3, 4]));
    let shrink = |time: f64| DMat4::from_scale(glam::DVec3::splat(f64::from(time != 2.0)));
    session.set("/Hair", prim::XFORM, session.clock.animate(shrink));

    for time in [0.0, 1.5, 2.5, 4.0, 48.0] {
        let points = session.hair_at(time);
        let style = session.style();
        assert!(farthest(&points[5..], &style[5..]) < 1e-5, "at {time}");
        assert!(points[4].length() <= 0.204, "{} at {time}", points[4]);
    }
    let first = session.hair_at(0.0);
    let last = session.hair_at(48.0);
    assert!(last[4].y < -0.01 && farthest(&first, &last) < 2e-3, "{}", last[4]);
}

#[test]
fn hair_that_cannot_be_simulated_is_drawn_as_styled() {
    let strand = |points| simulated(&[straight(Vec3::ZERO, Vec3::X, points)]);
    for (hair, cause) in [
        (strand(4).with(curves::WRAP, curves::PERIODIC), "periodic"),
        (strand(1025), "over 1024 points"),
        (simulated(&[vec![Vec3::X; 3]]), "no guide has a length"),
    ] {
        let mut session = stage();
        session.add("/Hair", hair);
        assert_eq!(session.hair_at(0.0), session.style());
        assert!(session.warnings()[0].contains(cause), "{:?}", session.warnings());
    }
}

#[test]
fn the_finest_strand_that_is_allowed_hangs_too() {
    let mut session = stage();
    let hair = simulated(&[straight(Vec3::ZERO, Vec3::X * 0.1, 1024)]).with(sim::BEND, 0.0);
    session.add("/Hair", hair.with(sim::DAMPING, 1.0).with(sim::PREROLL, 0.5));
    let tip = session.hair_at(0.0)[1023];
    // The style pulls with three times the strand's weight.
    assert!((tip.y / tip.x + 1.0 / 3.0).abs() < 0.01, "{tip}");
}

#[test]
fn a_time_far_from_the_start_is_not_replayed_to() {
    let mut session = stage();
    add_head(&session, glance);
    let far = session.hair_at(1e12);
    assert!(session.warnings()[0].contains("skipped"));
    assert!(farthest(&far, &session.hair_at(60.0)) < 1e-3);
}
