//! How hair on a head moves.

use fastrand::Rng;
use glam::{DMat4, DQuat, DVec3, Vec3};
use primrow_scene::schema::{globals, prim, primvars, shape, sim, types};
use primrow_scene::{Prim, Value};

use super::{HEAD_RADIUS, STRAND_POINTS, add_head, farthest, glance, moved, stage};
use crate::scenes::random_vector;
use crate::session::{Session, with};

fn glancing_head() -> Session {
    let session = stage();
    add_head(&session, glance);
    session
}

/// How far the deepest of some points in the head's space is inside it, facets aside.
fn depth(points: &[DVec3]) -> f64 {
    points.iter().map(|point| 0.99 * HEAD_RADIUS - point.length()).fold(0.0, f64::max)
}

#[test]
fn hair_swings_keeps_its_style_stays_out_of_the_head_and_settles() {
    let mut session = glancing_head();
    session.set("/Hair", sim::PREROLL, 2.0);
    let style = session.style();
    let mut on_head = |time| moved(&session.hair_at(time), glance(time).inverse());
    let rest = on_head(0.0);
    assert!((0.005..0.04).contains(&farthest(&rest, &style)), "{}", farthest(&rest, &style));

    let frames: Vec<_> = (1..=48).map(|half| on_head(f64::from(half) / 2.0)).collect();
    let swing = frames.iter().map(|frame| farthest(frame, &rest)).fold(0.0, f64::max);
    assert!(swing > 0.01, "{swing}");
    assert!(frames.iter().all(|frame| depth(frame) < 5e-4));
    let roots = |points: &[DVec3]| Vec::from_iter(points.iter().copied().step_by(STRAND_POINTS));
    assert!(frames.iter().all(|frame| farthest(&roots(frame), &roots(&style)) < 1e-6));

    let late = on_head(72.0);
    let later = on_head(73.0);
    assert!(farthest(&late, &later) < 1e-5, "{}", farthest(&late, &later));
    assert!(farthest(&late, &rest) < 1e-4, "{}", farthest(&late, &rest));
}

#[test]
fn limp_hair_falls_through_a_head_only_when_told_to() {
    let mut session = glancing_head();
    session.set("/Hair", sim::STYLE, 0.0);
    session.set("/Hair", sim::BEND, 0.0);
    assert!(depth(&session.hair_at(0.0)) < 5e-4);
    session.set("/Hair", sim::COLLIDE_WITH_TARGET, false);
    assert!(depth(&session.hair_at(0.0)) > 0.05);
}

#[test]
fn a_head_that_moves_by_its_points_swings_its_hair_as_one_that_moves_by_its_transform() {
    let mut transformed = glancing_head();
    let mut deformed = stage();
    add_head(&deformed, |_| DMat4::IDENTITY);
    let rest = deformed.data("/Head").get(primvars::POINTS).unwrap();
    let posed = move |time| {
        Vec::from_iter(rest.iter().map(|&point| glance(time).as_mat4().transform_point3(point)))
    };
    deformed.set("/Head", primvars::POINTS, deformed.clock.animate(posed));

    // The grid of the head's distances rotates with a transform, and not with points: a cell
    // is 3.6 mm.
    for (collides, tolerance) in [(false, 1e-5), (true, 3.6e-3)] {
        transformed.set("/Hair", sim::COLLIDE_WITH_TARGET, collides);
        deformed.set("/Hair", sim::COLLIDE_WITH_TARGET, collides);
        for time in [4.0, 9.0, 14.0] {
            let distance = farthest(&transformed.hair_at(time), &deformed.hair_at(time));
            assert!(distance < tolerance, "{distance} at {time}");
        }
    }
}

#[test]
fn a_thousand_violent_frames_leave_all_finite_and_no_strand_stretched() {
    // A new position and rotation in every frame, at up to 20 m/s, and now and then a kilometre
    // away.
    let thrash = |time: f64| {
        let mut random = Rng::with_seed(time as u64);
        let [position, rotation] = [0; 2].map(|_| random_vector(&mut random).as_dvec3());
        let (reach, angle) = [(0.05, 0.3), (0.25, 1.0), (0.1, 3.0)][time as usize / 50 % 3];
        let far = if time as u64 % 97 == 96 { 1e3 } else { 1.0 };
        DMat4::from_rotation_translation(
            DQuat::from_scaled_axis(rotation * angle),
            position * reach * far,
        )
    };
    let mut session = stage();
    add_head(&session, thrash);
    let club = Prim::new(types::CAPSULE).with(shape::RADIUS, 0.04).with(shape::HEIGHT, 0.5);
    session.add("/Club", with(club, prim::XFORM, session.clock.animate(move |t| thrash(t + 7e3))));
    session.collide_with(&["/Club"]);
    session.set("/Hair", sim::WIND, Vec3::X * 30.0);

    let lengths = |points: &[DVec3]| {
        let length = |strand: &[DVec3]| strand.windows(2).map(|it| it[0].distance(it[1])).sum();
        Vec::<f64>::from_iter(points.chunks(STRAND_POINTS).map(length))
    };
    let styled = lengths(&session.style());
    for frame in (0..1000).map(f64::from) {
        let points = session.hair_at(frame);
        assert!(farthest(&points, &moved(&session.style(), thrash(frame))) > 0.01);
        for (length, styled) in lengths(&points).into_iter().zip(&styled) {
            assert!((length / styled - 1.0).abs() <= 0.02, "{length} for {styled} at {frame}");
        }
    }
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn a_teleport_leaves_the_hair_as_it_was() {
    let there = DMat4::from_translation(DVec3::new(5e3, 20.0, 0.0)) * DMat4::from_rotation_y(2.0);
    let mut session = stage();
    add_head(&session, move |time| if time < 2.5 { DMat4::IDENTITY } else { there });
    session.set("/Hair", sim::PREROLL, 3.0);
    let before = session.hair_at(2.0);
    assert!(farthest(&before, &session.style()) > 0.02);
    for frame in 3..10 {
        let after = moved(&session.hair_at(frame.into()), there.inverse());
        assert!(farthest(&before, &after) < 1e-4, "{} at {frame}", farthest(&before, &after));
    }
}

/// How far the hair strays from its settled shape after the head jumps `there` at frame 3.
fn disturbance_by(there: DMat4, prepare: impl Fn(&Session)) -> f64 {
    let mut session = stage();
    add_head(&session, move |time| if time < 2.5 { DMat4::IDENTITY } else { there });
    session.set("/Hair", sim::PREROLL, 2.0);
    prepare(&session);
    let before = session.hair_at(2.0);
    let after = (3..8).map(|frame| moved(&session.hair_at(frame.into()), there.inverse()));
    after.map(|after| farthest(&before, &after)).fold(0.0, f64::max)
}

#[test]
fn a_sudden_rotation_or_scale_is_a_cut() {
    let rotation = DMat4::from_rotation_y(1.4);
    let without = |it: &Session| it.set("/Hair", sim::TELEPORT_ANGLE, 180.0);
    assert!(disturbance_by(rotation, |_| {}) < 1e-3);
    assert!(disturbance_by(rotation, without) > 0.02);

    // Hair of another size sags differently, so it has no weight here.
    let scale = DMat4::from_scale(DVec3::splat(1.6));
    let weightless = |it: &Session| it.set("/Hair", sim::GRAVITY, Vec3::ZERO);
    assert!(disturbance_by(scale, weightless) < 1e-3);
    let neither = |it: &Session| {
        weightless(it);
        without(it);
    };
    assert!(disturbance_by(scale, neither) > 5e-3);
}

#[test]
fn a_marked_cut_holds_however_small_the_jump() {
    let there = DMat4::from_translation(DVec3::X * 0.1) * DMat4::from_rotation_y(0.4);
    assert!(disturbance_by(there, |it| it.set("/Hair", sim::CUTS, vec![3.0])) < 1e-3);
    assert!(disturbance_by(there, |it| it.set("/Hair", sim::CUTS, vec![30.0])) > 0.02);
}

#[test]
fn the_frame_rate_makes_no_difference_to_speak_of() {
    let at_rate = |rate: f64| {
        let mut session = stage();
        session.set("/", globals::TIME_CODES_PER_SECOND, rate);
        session.set("/", globals::FRAMES_PER_SECOND, rate);
        add_head(&session, move |time| glance(time * 24.0 / rate));
        [1.0, 2.0, 3.0, 4.0, 5.0].map(|sixths| session.hair_at(rate * sixths / 6.0)).concat()
    };
    let usual = at_rate(24.0);
    assert!(farthest(&usual[..1024], &moved(&glancing_head().hair_at(0.0), glance(4.0))) > 0.02);
    for rate in [12.0, 30.0, 60.0, 120.0] {
        let distance = farthest(&at_rate(rate), &usual);
        assert!(distance < 0.005, "{distance} at {rate}");
    }
}

#[test]
fn centimetres_with_z_up_give_the_same_motion() {
    let convert =
        DMat4::from_scale(DVec3::splat(100.0)) * DMat4::from_rotation_x(90_f64.to_radians());
    let mut other = stage();
    other.set("/", globals::METERS_PER_UNIT, 0.01);
    other.set("/", globals::UP_AXIS, Value::Token(shape::Z));
    add_head(&other, move |time| convert * glance(time));

    let expected = glancing_head().hair_at(9.0);
    assert!(farthest(&expected, &moved(&other.style(), glance(9.0))) > 0.01);
    assert!(farthest(&moved(&other.hair_at(9.0), convert.inverse()), &expected) < 1e-4);
}

#[test]
fn strength_fades_from_the_style_to_the_simulation() {
    let mut session = glancing_head();
    let style = moved(&session.style(), glance(8.0));
    let [none, half, full] = [0.0, 0.5, 1.0].map(|strength| {
        session.set("/Hair", sim::STRENGTH, strength);
        farthest(&session.hair_at(8.0), &style)
    });
    assert!(none < 1e-6 && (0.4..0.6).contains(&(half / full)), "{none}, {half}, {full}");
}
