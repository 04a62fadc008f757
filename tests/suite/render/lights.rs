//! How bright each kind of light makes a matt card.

use std::f64::consts::PI;

use image::{Rgb, RgbImage};

use super::{Shot, Studio, card, flat};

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

pub fn white_card() -> String {
    card("Card", [0.0, 0.0, 64.0, 64.0], 0.0, "color3f[] primvars:displayColor = [(1, 1, 1)]")
}

#[test]
fn each_kind_of_light_has_its_brightness() {
    let sun = PI * (0.53_f64 / 2.0).to_radians().powi(2);
    let blender = |intensity: f64| {
        format!(
            "float inputs:intensity = {intensity}\nbool inputs:normalize = 1
            custom string userProperties:blender:data_name = \"Light\""
        )
    };
    let cases = [
        ("DistantLight", "float inputs:intensity = 20000", 20_000.0 * sun / PI),
        ("SphereLight", "float inputs:intensity = 100\nfloat inputs:exposure = 3", 200.0 / 400.0),
        ("RectLight", "float inputs:intensity = 200\nfloat inputs:width = 3", 600.0 / 400.0 / PI),
        (
            "RectLight",
            "float inputs:intensity = 200\nfloat inputs:width = 3\nbool inputs:normalize = 1",
            0.5 / PI,
        ),
        ("DiskLight", "float inputs:intensity = 50\nfloat inputs:radius = 2", 200.0 / 400.0),
        ("CylinderLight", "float inputs:intensity = 200\nfloat inputs:length = 3", 1.5 / PI),
        ("DomeLight", "float inputs:intensity = 0.3", 0.3),
        // Blender's lamp of 1,000 watts, and its sun of strength 1.
        ("SphereLight", &blender(1000.0 / PI), 1000.0 / (4.0 * PI * 400.0) / PI),
        ("DistantLight", &blender(0.25), 1.0 / PI),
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
fn blenders_world_stands_upright() {
    let mut studio = Studio::new();
    let sky = RgbImage::from_fn(16, 8, |_, y| Rgb(if y < 4 { [0, 0, 255] } else { [255, 0, 0] }));
    sky.save(studio.folder.path().join("sky.png")).unwrap();
    for (name, angles, is_upright) in [
        ("env_light", "0, 0, 0", true),
        ("env_light", "90, 0, 90", true),
        ("Sky", "0, 0, 0", false),
    ] {
        let dome = format!(
            r#"(upAxis = "Z")
            def DomeLight "{name}" {{
                asset inputs:texture:file = @sky.png@
                float3 xformOp:rotateXYZ = ({angles})
                uniform token[] xformOpOrder = ["xformOp:rotateXYZ"]
            }}
            "#
        );
        let floor = studio.shoot(&(dome + &white_card()), flat()).light(32, 32);
        assert_eq!(floor.z > 5.0 * floor.x, is_upright, "{name} {angles}: {floor}");
    }
}

#[test]
fn a_cone_and_a_focus_fade_as_usdlux_says() {
    let mut studio = Studio::new();
    let mut shoot = |shaping: &str| {
        let inputs = format!("float inputs:intensity = 1200\nbool inputs:normalize = 1\n{shaping}");
        studio.shoot(&(light("DiskLight", "Lamp", &inputs) + &white_card()), flat())
    };
    let even = shoot("");
    let share = |shot: &Shot, x| shot.light(x, 32) / even.light(x, 32);
    let angle = |x: u32| ((f64::from(x) - 31.5).hypot(0.5) / 20.0).atan();

    let hard = shoot("float inputs:shaping:cone:angle = 45");
    assert_eq!([51, 52].map(|x| share(&hard, x).x), [1.0, 0.0]);

    let soft =
        shoot("float inputs:shaping:cone:angle = 45\nfloat inputs:shaping:cone:softness = 0.5");
    let focused =
        shoot("float inputs:shaping:focus = 4\ncolor3f inputs:shaping:focusTint = (0, 0, 1)");
    for x in [32, 38, 43, 46, 49, 55] {
        let t = ((45.0 - angle(x).to_degrees()) / 22.5).clamp(0.0, 1.0);
        assert!((share(&soft, x).x - t * t * (3.0 - 2.0 * t)).abs() < 0.02, "{x}");
        let faded = angle(x).cos().powi(4);
        assert!(share(&focused, x).abs_diff_eq([faded, faded, 1.0].into(), 0.02), "{x}");
    }
}

#[test]
fn a_cylinder_is_dim_toward_its_ends() {
    let tube = light("CylinderLight", "Tube", "float inputs:intensity = 1200");
    let shot = Studio::new().shoot(&(tube + &white_card()), flat());
    let ratio = shot.light(52, 32).x / shot.light(32, 52).x;
    assert!((ratio - 0.70).abs() < 0.03, "{ratio}");
}

#[test]
fn a_light_grows_with_its_transform() {
    let mut studio = Studio::new();
    for (kind, size) in [("SphereLight", "radius"), ("DiskLight", "radius"), ("RectLight", "width")]
    {
        let lamp = |value, scale| {
            let inputs = format!("float inputs:intensity = 40\nfloat inputs:{size} = {value}");
            let across = if size == "width" { 1 } else { scale };
            let ops =
                format!("float3 xformOp:scale = ({scale}, {across}, {scale})\nuniform token[]");
            let layer = light(kind, "Lamp", &inputs).replace("uniform token[]", &ops);
            layer.replace(r#"translate"]"#, r#"translate", "xformOp:scale"]"#) + &white_card()
        };
        let expected = studio.shoot(&lamp(3, 1), flat()).pixel(32, 32);
        assert!(expected[0] > 60, "{kind}");
        studio.shoot(&lamp(1, 3), flat()).assert_pixel([32, 32], expected);
    }
}

#[test]
fn a_dome_has_its_own_diffuse_and_specular_weights() {
    let mut studio = Studio::new();
    RgbImage::from_pixel(2, 1, Rgb([255; 3])).save(studio.folder.path().join("sky.png")).unwrap();
    let red = "color3f[] primvars:displayColor = [(1, 0, 0)]";
    for image in ["", "asset inputs:texture:file = @sky.png@"] {
        let mut shoot = |diffuse, specular| {
            let dome = format!(
                "def DomeLight \"Sky\" {{\n{image}
                float inputs:diffuse = {diffuse}\nfloat inputs:specular = {specular}\n}}\n"
            );
            studio
                .shoot(&(dome + &card("Card", [0.0, 0.0, 64.0, 64.0], 0.0, red)), flat())
                .light(9, 9)
        };
        let matte = shoot(0.5, 0.0);
        assert!(matte.abs_diff_eq([0.48, 0.0, 0.0].into(), 0.01), "{matte}");
        let gloss = shoot(0.0, 4.0);
        assert!(gloss.x == gloss.y && gloss.y > 0.08, "{gloss}");
    }
}

#[test]
fn what_is_left_out_of_a_light_is_reported() {
    let unread = "color3f inputs:shadow:color = (1, 0, 0)
        float inputs:shadow:distance = 5
        asset inputs:shaping:ies:file = @scene.usda@
        asset inputs:texture:file = @scene.usda@";
    let layer = [
        light("RectLight", "Odd", unread),
        light("RectLight", "Usual", "float inputs:shadow:distance = -1"),
        light("RectLight", "Broken", "float inputs:shaping:cone:angle = nan"),
        "def Cube \"Glow\" (apiSchemas = [\"MeshLightAPI\"]) {}".to_owned(),
    ];
    let shot = Studio::new().shoot_with_warnings(&layer.concat(), flat());
    shot.assert_warns(&["/Odd: ", "shadow:color", "shadow:distance", "ies:file", "texture:file"]);
    shot.assert_warns(&["/Broken: ", "not finite"]);
    shot.assert_warns(&["/Glow: ", "MeshLightAPI"]);
    assert_eq!(shot.warnings.len(), 3);
}

#[test]
fn blenders_flat_lights_fade_with_the_cosine() {
    let mut studio = Studio::new();
    let inputs = "float inputs:intensity = 800\nbool inputs:normalize = 1\n";
    let [storms, blenders] =
        ["", "string userProperties:blender:data_name = \"Area\""].map(|mark| {
            studio.shoot(
                &(light("RectLight", "Area", &format!("{inputs}{mark}")) + &white_card()),
                flat(),
            )
        });
    for (x, cosine) in [(32, 1.0), (52, 20.0 / 20.5_f64.hypot(20.0))] {
        let share = blenders.light(x, 32).x / storms.light(x, 32).x;
        assert!((share - cosine).abs() < 0.02, "{x}: {share}");
    }
}
