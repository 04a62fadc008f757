//! Scenes with several lights: their shadows, their instances, and thousands of them.

use std::f64::consts::PI;

use primrow::Setup;
use primrow::glam::{DVec2, DVec3};
use primrow::render::{Camera, MAX_LIGHTS, View};

use super::lights::white_card;
use super::{Studio, card, flat};

/// A matt light whose intensity is its irradiance at a distance of 1.
pub fn lamp(name: &str, [x, y, z]: [f64; 3], intensity: f64, more: &str) -> String {
    format!(
        r#"def SphereLight "{name}" {{
            float inputs:intensity = {intensity}
            bool inputs:normalize = 1
            float inputs:radius = 0.01
            float inputs:specular = 0
            double3 xformOp:translate = ({x}, {y}, {z})
            uniform token[] xformOpOrder = ["xformOp:translate"]
            {more}
        }}
        "#
    )
}

pub fn tinted(color: &str) -> String {
    format!("color3f inputs:color = ({color})\n")
}

/// Curves side by side, or points, that cover 4×4 units around a place.
pub fn patch(kind: &str, name: &str, [x, y, z]: [f64; 3]) -> String {
    let points = match kind {
        "Points" => format!("({x}, {y}, {z})"),
        _ => format!("({x}, {}, {z}), ({x}, {}, {z})", y - 2.0, y + 2.0),
    };
    format!(
        r#"def {kind} "{name}" {{
            uniform token type = "linear"
            int[] curveVertexCounts = [2]
            point3f[] points = [{points}]
            float[] widths = [4] (interpolation = "constant")
            color3f[] primvars:displayColor = [(1, 1, 1)]
        }}
        "#
    )
}

fn instancer(name: &str, places: &[DVec3], prototype: &str) -> String {
    let positions: Vec<_> =
        places.iter().map(|it| format!("({}, {}, {})", it.x, it.y, it.z)).collect();
    let leaf = prototype.split('"').nth(1).unwrap();
    format!(
        r#"def PointInstancer "{name}" {{
            rel prototypes = <{leaf}>
            int[] protoIndices = {:?}
            point3f[] positions = [{}]
            {prototype}
        }}
        "#,
        vec![0; places.len()],
        positions.join(", "),
    )
}

#[test]
fn each_light_casts_its_own_shadow_on_meshes_curves_and_points() {
    // The roof is halfway up, so each shadow lies as far beyond it as its light lies before it.
    let sun = r#"def DistantLight "Sun" {
        float inputs:intensity = 1
        bool inputs:normalize = 1
        float inputs:specular = 0
        color3f inputs:color = (0, 0, 1)
        float xformOp:rotateX = 45
        uniform token[] xformOpOrder = ["xformOp:rotateX"]
    }
    "#;
    let set = [
        lamp("Red", [12.0, 32.0, 40.0], 6000.0, &tinted("1, 0, 0")),
        lamp("Green", [52.0, 32.0, 40.0], 5000.0, &tinted("0, 1, 0")),
        sun.to_owned(),
        card("Roof", [26.0, 26.0, 38.0, 38.0], 20.0, ""),
        white_card(),
    ];
    let shadows = [[52, 32], [12, 32], [32, 52]];
    let mut studio = Studio::new();
    for kind in [None, Some("BasisCurves"), Some("Points")] {
        let mut layer = set.concat();
        for [x, y] in shadows {
            let place = [x.into(), y.into(), 2.0];
            layer.extend(kind.map(|kind| patch(kind, &format!("At{x}"), place)));
        }
        let shot = studio.shoot(&layer, flat());
        for (channel, [x, y]) in shadows.into_iter().enumerate() {
            let light = shot.light(x, y);
            let is_dark = light.to_array().map(|value| value < 0.02);
            assert_eq!(is_dark, [0, 1, 2].map(|it| it == channel), "{kind:?} {channel}: {light}");
        }
    }
}

#[test]
fn a_lamp_among_walls_casts_shadows_every_way_and_none_on_the_open_floor() {
    let post = |name: &str, x: u32, y: u32| {
        format!(
            r#"def Cube "{name}" {{
                double size = 6
                double3 xformOp:translate = ({x}, {y}, 3)
                uniform token[] xformOpOrder = ["xformOp:translate"]
            }}
            "#
        )
    };
    let set = [post("E", 44, 32), post("W", 20, 32), post("N", 32, 44), post("S", 32, 20)].concat();
    let mut studio = Studio::new();
    // It is the key light, and then a lesser one.
    for other in [String::new(), lamp("Key", [0.0, 0.0, 9.0], 1e5, &tinted("0, 0, 1"))] {
        let own = lamp("Lamp", [32.0, 32.0, 4.0], 3000.0, &tinted("1, 0, 0"));
        let layer = own + &other + &set + &white_card();
        let shadowed = studio.shoot(&layer, flat());
        let mut settings = flat();
        settings.shadows = false;
        let plain = studio.shoot(&layer, settings);
        for [x, y] in [[56, 32], [8, 32], [32, 56], [32, 8]] {
            assert!(shadowed.pixel(x, y)[0] == 0 && plain.pixel(x, y)[0] > 60, "{x} {y}");
        }
        for step in 0..64 {
            assert_eq!(shadowed.pixel(step, step)[0], plain.pixel(step, step)[0], "{step}");
        }
    }
}

#[test]
fn a_thousand_lights_all_shine() {
    let grid = |index: u32| DVec3::new((index % 32 * 2).into(), (index / 32 * 2).into(), 1.5);
    let places: Vec<_> = (0..1024).map(grid).collect();
    let mut studio = Studio::new();
    let mut oblique = flat();
    let eye = DVec3::new(32.0, -20.0, 40.0);
    oblique.view = View::Free(Camera::look_at(eye, DVec3::new(32.0, 28.0, 0.0), DVec3::Z, 0.5));

    // The faint ones are each far under what a cluster may leave out, but add up.
    let cases = [(1.0, 180.0, 0.0), (3.0, 50.0, 0.0), (2.0, 180.0, 60.0)];
    for (intensity, cone, lift) in cases {
        let more =
            format!("bool inputs:shadow:enable = 0\nfloat inputs:shaping:cone:angle = {cone}");
        let lamps = instancer("Lamps", &places, &lamp("Lamp", [0.0, 0.0, lift], intensity, &more));
        for mut settings in [flat(), oblique.clone()] {
            settings.size = [16; 2];
            settings.linear = true;
            let View::Free(camera) = settings.view else { unreachable!() };
            let shot = studio.shoot(&(lamps.clone() + &white_card()), settings);

            for (index, found) in (0..256_u32).zip(shot.picture.linear.unwrap().chunks(4)) {
                let pixel = DVec2::new((index % 16).into(), (index / 16).into()) + 0.5;
                let (origin, direction) = camera.ray(pixel, [16; 2]);
                let point = origin - direction * (origin.z / direction.z);
                // A light at the very edge of its cone may count or not.
                let [least, most] = [cone - 0.1, cone + 0.1].map(|cone: f64| {
                    let ways = places.iter().map(|place| place + DVec3::Z * lift - point);
                    let lit = ways.filter(|way| way.angle_between(DVec3::Z) < cone.to_radians());
                    lit.map(|way| 0.96 / PI * intensity * way.z / way.length().powi(3)).sum::<f64>()
                });
                let range = least * 0.995 - 1.0 / 2048.0..most * 1.005 + 1e-6;
                assert!(range.contains(&found[0].into()), "{point}: {found:?}, not {range:?}");
            }
        }
    }
}

#[test]
fn lights_and_shadows_past_their_limits_are_reported() {
    let mut studio = Studio::new();
    let mut shoot = |count| {
        let prototype = lamp("Lamp", [32.0, 32.0, 20.0], 30.0, "");
        let layer = instancer("Lamps", &vec![DVec3::ZERO; count], &prototype) + &white_card();
        let mut settings = flat();
        settings.size = [8; 2];
        studio.shoot_with_warnings(&(layer + &patch("BasisCurves", "Hair", [4.0; 3])), settings)
    };
    let within = shoot(MAX_LIGHTS);
    assert_eq!(within.warnings, [""; 0]);
    let twice = shoot(2 * MAX_LIGHTS);
    twice.assert_warns(&["16 brightest of 32 cast shadows"]);
    for pixel in [0, 4] {
        let ratio = twice.light(pixel, pixel).x / within.light(pixel, pixel).x;
        assert!((ratio - 2.0).abs() < 0.1, "{ratio}");
    }
    shoot(4097).assert_warns(&["4096 brightest of 4097 lights shine"]);
}

#[test]
fn lights_follow_their_instancers_at_any_depth() {
    let pair = [DVec3::ZERO, DVec3::X * 30.0];
    let inner = instancer("Pair", &pair, &lamp("Lamp", [10.0, 10.0, 8.0], 100.0, ""));
    let moving = "point3f[] positions.timeSamples = {0: [(0, 0, 0)], 1: [(5, 40, 0)]}";
    let outer = instancer("Outer", &[DVec3::ZERO], &inner);
    let layer = outer.replacen("point3f[] positions = [(0, 0, 0)]", moving, 1) + &white_card();

    let mut studio = Studio::new();
    let file = studio.open(&layer);
    let mut runtime = studio.runtime(&Setup::default(), &file, flat());
    for (time, [x, y]) in [(0.0, [10.0, 10.0]), (1.0, [15.0, 50.0])] {
        file.set_time(time);
        let instanced = studio.capture(&mut runtime);
        let plain = lamp("A", [x, y, 8.0], 100.0, "") + &lamp("B", [x + 30.0, y, 8.0], 100.0, "");
        let expected = studio.shoot(&(plain + &white_card()), flat());
        assert_eq!(instanced.warnings, [""; 0]);
        assert!(instanced.picture.color == expected.picture.color, "at {time}");
    }
}

#[test]
fn a_lamp_that_stands_apart_draws_no_more_shadow_maps_than_a_sun() {
    let mut studio = Studio::new();
    let mut draws = |light: &str| {
        let file = studio.open(&(white_card() + light));
        let mut runtime = studio.runtime(&Setup::default(), &file, flat());
        studio.capture(&mut runtime);
        runtime.stats().device.draws
    };
    let of_sun = draws("def DistantLight \"Sun\" {}");
    assert_eq!(draws(&lamp("Far", [32.0, 32.0, 95.0], 1.0, "")), of_sun);
    assert_eq!(draws(&lamp("Near", [32.0, 32.0, 5.0], 1.0, "")), of_sun + 6);
}
