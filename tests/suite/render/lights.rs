//! How bright each kind of light makes a matt card.

use std::f64::consts::PI;

use image::{Rgb, RgbImage};
use primrow::render::MAX_LIGHTS;

use super::{Studio, card, flat};

fn light(kind: &str, name: &str, inputs: &str) -> String {
    format!(
        r#"def {kind} "{name}" {{
            float inputs:specular = 0
            double3 xformOp:translate = (32, 32, 20)
            uniform token[] xformOpOrder = ["xformOp:translate"]
            {inputs}
        }}
        "#
    )
}

fn white_card() -> String {
    card("Card", [0.0, 0.0, 64.0, 64.0], 0.0, "color3f[] primvars:displayColor = [(1, 1, 1)]")
}

#[test]
fn each_kind_of_light_has_its_brightness() {
    let sun = PI * (0.53_f64 / 2.0).to_radians().powi(2);
    let cases = [
        ("DistantLight", "float inputs:intensity = 20000", 20_000.0 * sun / PI),
        ("SphereLight", "float inputs:intensity = 100\nfloat inputs:exposure = 3", 200.0 / 400.0),
        ("RectLight", "float inputs:intensity = 200\nfloat inputs:width = 3", 600.0 / 400.0 / PI),
        (
            "RectLight",
            "float inputs:intensity = 200\nfloat inputs:width = 3\nbool inputs:normalize = 1",
            0.5 / PI,
        ),
        ("DomeLight", "float inputs:intensity = 0.3", 0.3),
    ];
    let mut studio = Studio::new();
    for (kind, inputs, expected) in cases {
        let found =
            studio.shoot(&(light(kind, "Light", inputs) + &white_card()), flat()).light(32, 32).y;
        // The card's surface reflects 4% before any is scattered.
        assert!((0.93..1.02).contains(&(found / expected)), "{kind} gives {found}, not {expected}");
    }
}

#[test]
fn a_domes_image_lights_what_faces_it() {
    let mut studio = Studio::new();
    let sky = RgbImage::from_fn(16, 8, |_, y| Rgb(if y < 4 { [0, 0, 255] } else { [255, 0, 0] }));
    sky.save(studio.folder.path().join("sky.png")).unwrap();
    let ball = r#"def Sphere "Ball" {
        double radius = 24
        double3 xformOp:translate = (32, 32, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }"#;
    let shot = studio.shoot(
        &(light("DomeLight", "Sky", "asset inputs:texture:file = @sky.png@") + ball),
        flat(),
    );
    let top = shot.light(32, 52);
    let bottom = shot.light(32, 11);
    assert!(top.z > 5.0 * top.x && bottom.x > 5.0 * bottom.z, "{top} above, {bottom} below");
    assert_eq!(shot.pixel(2, 2)[3], 0);

    // The camera looks down -Z, so the ball's middle faces the top of a dome whose pole is Z.
    let cases = [
        ("Z", "DomeLight_1", "", true),
        ("Y", "DomeLight_1", "uniform token poleAxis = \"Z\"", true),
        ("Z", "DomeLight_1", "uniform token poleAxis = \"Y\"", false),
        ("Z", "DomeLight", "", false),
    ];
    for (up, kind, pole, faces_the_top) in cases {
        let dome = light(kind, "Sky", &format!("asset inputs:texture:file = @sky.png@\n{pole}"));
        let shot = studio.shoot(&format!("(upAxis = \"{up}\")\n{dome}{ball}"), flat());
        let middle = shot.light(32, 32);
        assert_eq!(middle.z > 5.0 * middle.x, faces_the_top, "{up} {kind} {pole}: {middle}");
    }
}

#[test]
fn lights_past_the_limit_are_reported() {
    let lamps: String =
        (0..=MAX_LIGHTS).map(|index| light("SphereLight", &format!("L{index}"), "")).collect();
    let shot = Studio::new().shoot_with_warnings(&(lamps + &white_card()), flat());
    shot.assert_warns(&["16 brightest of 17"]);
}
