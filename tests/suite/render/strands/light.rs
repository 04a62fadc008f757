//! How hair is lit, and the shadows that it casts.

use primrow::glam::{DMat4, DVec3, Vec3, vec3};
use primrow::render::Rendering;
use primrow::scene::Prim;
use primrow::scene::schema::{light, prim, primvars, shape, types};

use super::{BROWN, NEAR, Shot, Studio, facing, groom, pompom, scene_of, sun};

const SIDE: u32 = 96;

/// Upright strands side by side from `left` to `right`, which cover as much as they span.
fn curtain(left: f32, right: f32, z: f32, color: Vec3) -> Prim {
    let strand = |index: i32| {
        let x = left + (right - left) * (index as f32 + 0.5) / 400.0;
        vec![vec3(x, 1.0, z), vec3(x, -1.0, z)]
    };
    groom(&Vec::from_iter((0..400).map(strand)), (right - left) / 400.0, color)
}

/// A white wall whose face lies at `z`.
fn wall(z: f64) -> Prim {
    Prim::new(types::CUBE)
        .with(shape::SIZE, 4.0)
        .with(prim::XFORM, DMat4::from_translation(DVec3::Z * (z - 2.0)))
        .with(primvars::DISPLAY_COLOR, primvars::primvar(vec![Vec3::ONE], primvars::CONSTANT))
}

/// Pictures with and without shadows.
fn shoot(studio: &mut Studio, prims: Vec<(&str, Prim)>) -> [Shot; 2] {
    let mut runtime = studio.watch(&scene_of(prims), facing([SIDE; 2], NEAR));
    [true, false].map(|shadows| {
        runtime.render_settings().unwrap().shadows = shadows;
        studio.capture(&mut runtime)
    })
}

/// The light at a place in the plane z = 0.
fn light_at(shot: &Shot, x: f64, y: f64) -> DVec3 {
    let [x, y] = [x, y].map(|it| ((it / 2.4 + 0.5) * f64::from(SIDE)) as u32);
    shot.light(x, y)
}

#[test]
fn every_light_that_casts_a_shadow_casts_that_of_hair() {
    let colored = |from, color: Vec3| sun(from, 2.0).with(light::COLOR, color);
    let lamp = Prim::new(types::SPHERE_LIGHT)
        .with(prim::XFORM, DMat4::from_translation(DVec3::new(-3.0, 0.0, 3.0)))
        .with(light::INTENSITY, 30.0_f32)
        .with(light::NORMALIZE, true)
        .with(light::COLOR, Vec3::Y);
    let [shadowed, plain] = shoot(
        &mut Studio::new(),
        vec![
            ("/Hair", curtain(-0.2, 0.2, 0.7, BROWN)),
            ("/Wall", wall(0.0)),
            ("/Red", colored(DVec3::new(1.0, 0.0, 1.0), Vec3::X)),
            ("/Green", lamp),
            (
                "/Blue",
                colored(DVec3::new(1.0, 0.0, 1.0), Vec3::Z).with(light::SHADOW_ENABLE, false),
            ),
        ],
    );
    let share = |x| light_at(&shadowed, x, 0.0) / light_at(&plain, x, 0.0);
    for (x, shaded) in [(-0.7, Some(0)), (0.9, Some(1)), (-0.35, None)] {
        for (channel, share) in share(x).to_array().into_iter().enumerate() {
            // Strands that cover their span once let through 1/e at most, if they lie at random.
            let wanted = if shaded == Some(channel) { 0.0..0.4 } else { 0.97..1.03 };
            assert!(wanted.contains(&share), "{share} of channel {channel} at {x}");
        }
    }
}

#[test]
fn hair_hides_the_sky_from_the_skin_and_from_itself() {
    let sky = Prim::new(types::DOME_LIGHT).with(light::INTENSITY, 0.8_f32);
    let fur = groom(&pompom(6000), 0.006, BROWN);
    let [shadowed, plain] =
        shoot(&mut Studio::new(), vec![("/Fur", fur), ("/Sky", sky), ("/Wall", wall(-0.3))]);
    let share = |x, y| light_at(&shadowed, x, y).x / light_at(&plain, x, y).x;
    assert!(
        share(0.0, 0.0) < 0.95 && share(0.93, 0.0) < 0.9,
        "{} {}",
        share(0.0, 0.0),
        share(0.93, 0.0)
    );
    // From the corner the ball hides about a twentieth of the sky.
    assert!((0.9..0.99).contains(&share(1.15, 1.15)), "{}", share(1.15, 1.15));
}

#[test]
fn a_groom_shades_itself_as_deeply_when_others_stand_far_away() {
    let fur = groom(&pompom(6000), 0.006, BROWN);
    let far =
        fur.clone().with(prim::XFORM, DMat4::from_translation(DVec3::new(300.0, 0.0, -300.0)));
    let alone = vec![("/Fur", fur), ("/Sun", sun(DVec3::X, 3.0))];
    let among = [alone.clone(), vec![("/Far", far)]].concat();
    let mut studio = Studio::new();
    for [shadowed, plain] in [alone, among].map(|prims| shoot(&mut studio, prims)) {
        let share = |x| light_at(&shadowed, x, 0.0).x / light_at(&plain, x, 0.0).x;
        assert!(share(-0.6) < 0.3 && share(0.85) > 0.6, "{} {}", share(-0.6), share(0.85));
    }
}

#[test]
fn a_shadow_on_the_skin_stays_sharp_when_other_grooms_stand_far_away() {
    let hair = curtain(-0.2, 0.2, 0.5, BROWN);
    let far =
        hair.clone().with(prim::XFORM, DMat4::from_translation(DVec3::new(300.0, 0.0, -300.0)));
    let sun = sun(DVec3::new(1.0, 0.0, 1.0), 2.0);
    let prims = vec![("/Hair", hair), ("/Far", far), ("/Wall", wall(0.0)), ("/Sun", sun)];
    let [shadowed, plain] = shoot(&mut Studio::new(), prims);
    let shares =
        [-0.85, -0.5, 0.5].map(|x| light_at(&shadowed, x, 0.0).x / light_at(&plain, x, 0.0).x);
    assert!(shares[0] > 0.85 && shares[1] < 0.45 && shares[2] > 0.85, "{shares:?}");
}

#[test]
fn pale_hair_glows_against_the_light_and_dark_hair_shows_a_white_highlight() {
    let mut studio = Studio::new();
    let mut lit = |color, from| {
        let [shot, _] = shoot(
            &mut studio,
            vec![("/Hair", curtain(-1.0, 1.0, 0.0, color)), ("/Sun", sun(from, 0.5))],
        );
        light_at(&shot, 0.0, 0.0)
    };
    let blond = vec3(0.6, 0.42, 0.2);
    let black = vec3(0.012, 0.006, 0.003);

    let glow = lit(blond, DVec3::NEG_Z);
    assert!(glow.x > 2.0 * lit(blond, DVec3::X).x && glow.x > 1.3 * glow.z, "{glow}");
    assert!(glow.x > 5.0 * lit(black, DVec3::NEG_Z).x);

    let highlight = lit(black, DVec3::new(0.0, 0.08, 1.0));
    let beside = lit(black, DVec3::new(0.0, -1.0, 1.0));
    assert!(
        highlight.x > 5.0 * beside.x && highlight.z > 0.6 * highlight.x,
        "{highlight} {beside}"
    );
}

#[test]
fn light_goes_deeper_into_white_hair_than_into_black() {
    let mut studio = Studio::new();
    let [white, black] = [0.9, 0.02].map(|grey| {
        let fur = groom(&pompom(6000), 0.006, Vec3::splat(grey));
        let [shadowed, plain] =
            shoot(&mut studio, vec![("/Fur", fur), ("/Sun", sun(DVec3::X, 3.0))]);
        light_at(&shadowed, -0.2, 0.0).x / light_at(&plain, -0.2, 0.0).x
    });
    assert!(white > 0.4 && black < 0.5 * white, "{white} {black}");
}
