//! The held style, twist, friction and volume, each measured with and without.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3, vec3};
use primrow_scene::Prim;
use primrow_scene::schema::{prim, shape, sim, types};

use super::{add_head, farthest, glance, moved, simulated, stage, straight};
use crate::scenes::random_vector;
use crate::session::{Session, with};

fn switch_all_on(session: &Session) {
    session.set("/Hair", sim::HOLD_STYLE, 1.0);
    session.set("/Hair", sim::TWIST, 0.1);
    session.set("/Hair", sim::VOLUME, 1.0);
    session.set("/Hair", sim::SELF_FRICTION, 5.0);
    session.set("/Hair", sim::FRICTION, 0.3);
}

#[test]
fn a_held_style_rests_as_modelled_and_sags_once_it_is_tilted() {
    // Upright until frame 24, and on its side from frame 48.
    let tilt = |time: f64| DMat4::from_rotation_z((time / 24.0 - 1.0).clamp(0.0, 1.0) * 1.5);
    let mut session = stage();
    add_head(&session, move |time| tilt(time) * glance(time));
    let style = session.style();
    assert!(farthest(&session.hair_at(0.0), &style) > 0.005);

    switch_all_on(&session);
    let mut off_style =
        |time| farthest(&session.hair_at(time), &moved(&style, tilt(time) * glance(time)));
    let [at_rest, swinging, tilted] = [0.0, 8.0, 72.0].map(&mut off_style);
    assert!(at_rest < 1e-3 && swinging > 0.01 && tilted > 0.01, "{at_rest} {swinging} {tilted}");
}

#[test]
fn a_held_style_rests_as_modelled_whichever_way_the_head_faces() {
    let mut session = stage();
    add_head(&session, glance);
    switch_all_on(&session);
    let style = moved(&session.style(), glance(72.0));
    let distance = farthest(&session.hair_at(72.0), &style);
    assert!(distance < 1e-3, "{distance}");
}

#[test]
fn a_curl_keeps_its_pitch_and_still_swings() {
    // Five coils of 15 mm radius, 20 mm apart.
    let coil = |index: u8| {
        let turns = f32::from(index) / 8.0;
        vec3(0.015, -0.02 * turns, 0.0).rotate_y(TAU * turns)
    };
    let mut session = stage();
    session.add("/Hair", simulated(&[(0..=40).map(coil).collect()]));
    session.set("/Hair", sim::STYLE, 0.3);
    session.set("/Hair", sim::PREROLL, 4.0);
    let mut stretch_with = |twist| {
        session.set("/Hair", sim::TWIST, twist);
        let points = session.hair_at(0.0);
        points[40].distance(points[0]) / 0.1
    };
    let [limp, firm] = [0.0, 0.1].map(&mut stretch_with);
    assert!(limp > 1.4 && firm < 1.1, "{limp} {firm}");

    // `bend` holds a coil's axis in place. `twist` must not.
    session.set("/Hair", sim::BEND, 0.001);
    session.set("/Hair", sim::GRAVITY, vec3(7.0, -7.0, 0.0));
    let points = session.hair_at(0.0);
    assert!(points[40].x - points[0].x > 0.1, "{}", points[40] - points[0]);
}

#[test]
fn a_strand_stays_on_a_slope_that_is_rough_enough_and_rides_on_it() {
    // A slope of 17 degrees, whose tangent is 0.3. The strand lies level across it.
    let radius = 20.0;
    let centre = -DVec3::new(0.3, 1.0, 0.0).normalize() * (radius + 0.001);
    let mut session = stage();
    let ground = move |time: f64| {
        DMat4::from_translation(centre + DVec3::new(-1.0, 0.3, 0.0) * (time - 24.0).max(0.0) * 1e-3)
    };
    let slope = Prim::new(types::SPHERE).with(shape::RADIUS, radius);
    session.add("/Slope", with(slope, prim::XFORM, session.clock.animate(ground)));
    session.add("/Hair", simulated(&[straight(Vec3::ZERO, 0.1 * Vec3::Z, 6)]));
    session.collide_with(&["/Slope"]);
    session.set("/Hair", sim::STYLE, 0.0);
    session.set("/Hair", sim::BEND, 0.0);

    let mut slide_with = |friction| {
        session.set("/Hair", sim::FRICTION, friction);
        session.hair_at(24.0)[5].x
    };
    let slides = [0.0, 0.15, 0.6].map(&mut slide_with);
    assert!(slides[0] > 0.05 && slides[1] > 0.03 && slides[2].abs() < 0.003, "{slides:?}");
    let carried = session.hair_at(44.0)[5].x - slides[2];
    assert!((carried + 0.02).abs() < 0.005, "{carried}");
}

/// 400 limp strands that are tied in a knot of 1 cm, and fan out to 6 cm around it over 25 cm.
fn ponytail() -> Session {
    let mut random = Rng::with_seed(3);
    let spread = std::iter::repeat_with(|| random_vector(&mut random).with_y(0.0));
    let strand = |at: Vec3| straight(0.01 * at, 0.06 * at - 0.25 * Vec3::Y, 12);
    let session = stage();
    session.add(
        "/Hair",
        simulated(&Vec::from_iter(spread.filter(|it| it.length() < 1.0).take(400).map(strand))),
    );
    session.set("/Hair", sim::STYLE, 0.0);
    session.set("/Hair", sim::BEND, 0.0);
    session.set("/Hair", sim::PREROLL, 3.0);
    session
}

/// The root of the mean square of the tips' distances from their centre.
fn spread_of_tips(points: &[DVec3]) -> f64 {
    let tips = || points.iter().skip(11).step_by(12);
    let centre = tips().sum::<DVec3>() / 400.0;
    (tips().map(|tip| tip.distance_squared(centre)).sum::<f64>() / 400.0).sqrt()
}

#[test]
fn a_hanging_ponytail_keeps_its_volume_and_comes_to_rest() {
    let mut session = ponytail();
    let styled = spread_of_tips(&session.style());
    let flat = spread_of_tips(&session.hair_at(0.0)) / styled;
    session.set("/Hair", sim::VOLUME, 1.0);
    let points = session.hair_at(24.0);
    let full = spread_of_tips(&points) / styled;
    let jitter = farthest(&points, &session.hair_at(25.0));
    assert!(flat < 0.25 && (0.6..1.1).contains(&full) && jitter < 1e-3, "{flat} {full} {jitter}");
}

#[test]
fn hair_brakes_hair_that_moves_through_it() {
    // Let go at the start, the strands fall inward and through each other.
    let speed_with = |rate| {
        let mut session = ponytail();
        session.set("/Hair", sim::PREROLL, 0.0);
        session.set("/Hair", sim::DAMPING, 0.0);
        session.set("/Hair", sim::SELF_FRICTION, rate);
        farthest(&session.hair_at(6.0), &session.hair_at(7.0))
    };
    let [free, braked] = [0.0, 50.0].map(speed_with);
    assert!(braked < 0.6 * free, "{free} {braked}");
}

#[test]
fn all_of_it_scrubs_exactly() {
    let restless = || {
        let session = stage();
        add_head(&session, |time| glance((time % 24.0 - 12.0).abs()));
        switch_all_on(&session);
        session
    };
    let mut session = restless();
    let played = Vec::from_iter((0..20).map(|frame| session.hair_at(frame.into())));
    let mut scrubbed = restless();
    for frame in [19, 3, 13] {
        assert!(scrubbed.hair_at(frame as f64) == played[frame], "at {frame}");
    }
}
