//! What a game can count on, measured on this one under the validation layers.

use std::sync::Mutex;

use primrow::glam::{DMat4, DVec3, Mat4, Vec3};
use primrow::gpu::Features;

use crate::creature::{Pose, Species};
use crate::game::Game;
use crate::{Vulkan, time_step};

const RED: Vec3 = Vec3::new(0.9, 0.0, 0.0);

fn play(strands: usize, test: impl FnOnce(&mut Game)) {
    let messages = &*Box::leak(Box::new(Mutex::new(Vec::new())));
    let vulkan = Vulkan::new(Features::required(), Some(messages)).unwrap();
    let species = Species::new(strands).unwrap();
    let mut game = Game::new(&vulkan, &species, [96, 54]).unwrap();
    game.is_shown = false;
    test(&mut game);

    let warnings = game.runtime.bridge().warnings().list();
    assert_eq!(Vec::from_iter(warnings.iter().map(ToString::to_string)), [""; 0]);
    drop(game);
    drop(vulkan);
    assert_eq!(*messages.lock().unwrap(), [""; 0]);
}

/// Runs a frame, and returns each creature's fur as it was before that, seen from its first joint.
fn step(game: &mut Game, seconds: f64) -> Vec<Vec<Vec3>> {
    let read = |it: &crate::game::Creature| {
        let points = game.runtime.read_points(it.path.child(Species::FUR)).unwrap().unwrap();
        (points, it.pose.joints[0].inverse())
    };
    let reads: Vec<_> = game.creatures.iter().map(read).collect();
    game.frame(seconds).unwrap();
    let seen = reads.into_iter().map(|(points, to_joint)| {
        points.get().unwrap().iter().map(|&point| to_joint.transform_point3(point)).collect()
    });
    seen.collect()
}

fn farthest(one: &[Vec3], other: &[Vec3]) -> f32 {
    assert!(one.len() == other.len() && one.iter().chain(other).all(|point| point.is_finite()));
    one.iter().zip(other).map(|(one, other)| one.distance(*other)).fold(0.0, f32::max)
}

fn moved_by_joints(metres: f64) -> Pose {
    Pose { joints: [Mat4::from_translation(Vec3::Z * metres as f32); 2], ..Pose::REST }
}

#[test]
fn hair_is_calm_on_a_steady_run_follows_its_joints_and_starts_where_it_is_spawned() {
    play(40, |game| {
        game.spawn(RED, Box::new(|_| Pose::REST));
        game.frame(0.0).unwrap();
        let at_start = game.runtime.stats().device.dispatches;
        let at_rest = step(game, 0.01).remove(0);
        game.remove(0);

        // One runs by its joints and the other by its transform, at 5 m/s.
        game.spawn(RED, Box::new(|time| moved_by_joints(5.0 * time)));
        let place = |time| DMat4::from_translation(DVec3::Z * 5.0 * time);
        game.spawn(RED, Box::new(move |time| Pose { place: place(time), ..Pose::REST }));
        while game.time < 1.5 {
            game.frame(time_step(game.frames)).unwrap();
        }
        let frames: Vec<_> = (0..20).map(|_| step(game, time_step(game.frames))).collect();
        for runner in 0..2 {
            let pairs = frames.iter().flat_map(|one| frames.iter().map(move |other| (one, other)));
            let shake = pairs.map(|(a, b)| farthest(&a[runner], &b[runner])).fold(0.0, f32::max);
            let blown = farthest(&frames[0][runner], &at_rest);
            println!("{:.2} mm of shake, blown back by {:.0} mm", shake * 1e3, blown * 1e3);
            assert!(shake < 0.005, "it shakes by {shake} m");
            assert!(blown > 0.01, "the run blows it back by only {blown} m");
        }
        game.remove(1);
        game.remove(0);

        game.frame(60.0).unwrap();
        let born = game.time;
        let jump = move |time| moved_by_joints(if time > born + 0.02 { 17.0 } else { 0.0 });
        game.spawn(RED, Box::new(jump));
        game.frame(0.016).unwrap();
        let late = game.runtime.stats().device.dispatches;
        println!("{late} dispatches for a late spawn, and {at_start} at the start");
        assert!(late <= 400, "{late} dispatches");

        game.frame(0.016).unwrap();
        let behind = farthest(&step(game, 0.016)[0], &at_rest);
        println!("{:.2} mm from its place after a jump of 17 m", behind * 1e3);
        assert!(behind < 0.01, "it is left {behind} m behind");
    });
}

#[test]
fn fur_shows_in_the_engines_picture_unless_a_stone_hides_it_or_it_is_removed() {
    play(600, |game| {
        let red_pixels = |game: &mut Game| {
            // The temporal filter takes some frames to forget what was there.
            (0..6).for_each(|_| game.frame(0.016).unwrap());
            let picture = game.engine.picture().unwrap();
            picture.pixels().filter(|pixel| u32::from(pixel[0]) > 30 + u32::from(pixel[1])).count()
        };
        let standing = |z| Pose { place: DMat4::from_translation(DVec3::Z * z), ..Pose::REST };
        game.is_shown = true;
        game.eye = DVec3::new(0.0, 0.4, 2.5);

        game.spawn(RED, Box::new(move |_| standing(0.8)));
        let before_the_stone = red_pixels(game);
        assert!(before_the_stone > 300, "{before_the_stone}");
        game.remove(0);
        assert_eq!(red_pixels(game), 0);

        game.spawn(RED, Box::new(move |_| standing(-1.5)));
        let behind_it = red_pixels(game);
        assert!(behind_it < 5, "{behind_it}");
    });
}
