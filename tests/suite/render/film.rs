//! What a camera does beyond projecting: exposure, tone maps, clipping planes and blur.

use primrow::Setup;
use primrow::render::{Rendering, Settings, ToneMap, View};

use super::lights::white_card;
use super::many_lights::{lamp, patch};
use super::{Shot, Studio, card, flat};

/// It sees the plane z = 0 as [`flat`] does, in perspective.
fn camera(name: &str, more: &str) -> String {
    format!(
        r#"def Camera "{name}" {{
            float focalLength = 100
            float horizontalAperture = 64
            float verticalAperture = 64
            double3 xformOp:translate = (32, 32, 100)
            uniform token[] xformOpOrder = ["xformOp:translate"]
            {more}
        }}
        "#
    )
}

fn through_camera() -> Settings {
    let mut settings = flat();
    settings.view = View::Auto;
    settings
}

fn dome(intensity: f64) -> String {
    format!("def DomeLight \"Sky\" {{\nfloat inputs:intensity = {intensity}\n}}\n")
}

/// A mesh, a transparent one, curves and points, at y = 32.
fn each_kind(z: f64) -> String {
    card("Mesh", [14.0, 30.0, 18.0, 34.0], z, "")
        + &card("Veil", [26.0, 30.0, 30.0, 34.0], z, "float[] primvars:displayOpacity = [0.9]")
        + &patch("BasisCurves", "Curves", [38.0, 32.0, z])
        + &patch("Points", "Points", [50.0, 32.0, z])
}

const COLUMNS: [u32; 4] = [16, 28, 38, 50];

fn shoot_blurred(studio: &mut Studio, layer: &str) -> Shot {
    let file = studio.open(layer);
    let mut runtime = studio.runtime(&Setup::default(), &file, through_camera());
    let mut take = || {
        let mut seek = |offset| file.set_time(offset);
        let capture = runtime.capture_blurred(&mut studio.submitter, 16, &mut seek).unwrap();
        capture.wait(&studio.submitter).unwrap()
    };
    let picture = take();
    assert!(picture == take(), "a second picture differs");
    Shot { picture, warnings: Vec::new() }
}

#[test]
fn exposure_makes_up_for_lights_in_any_units() {
    let mut studio = Studio::new();
    let expected =
        studio.shoot(&(camera("Eye", "") + &dome(0.5) + &each_kind(0.0)), through_camera());

    // That is 2 to the power of -20, and the light is far past what half floats hold.
    let exposure = "float exposure = -13\nfloat exposure:iso = 200\nfloat exposure:fStop = 4
        float exposure:time = 0.125\nfloat exposure:responsivity = 0.5";
    let mut settings = through_camera();
    settings.exposure = -2.0;
    let layer = camera("Eye", exposure) + &dome(f64::from(1 << 21)) + &each_kind(0.0);
    let shot = studio.shoot(&layer, settings);
    for x in COLUMNS {
        assert!((60..250).contains(&expected.pixel(x, 32)[0]));
        shot.assert_pixel([x, 32], expected.pixel(x, 32));
    }
}

#[test]
fn tone_maps_have_their_curves_and_leave_linear_light_alone() {
    let cases = [
        (ToneMap::None, 4.0, 1.0),
        (ToneMap::PbrNeutral, 0.5, 0.46),
        (ToneMap::PbrNeutral, 2.0, 0.96),
        // Middle grey lies halfway up AgX's curve, which is for a display with a gamma of 2.2.
        (ToneMap::Agx, 0.18, 0.218),
        (ToneMap::Agx, 1.0, 0.590),
        (ToneMap::Agx, 16.0, 1.0),
    ];
    let mut studio = Studio::new();
    for (tone_map, light, shown) in cases {
        let mut settings = flat();
        settings.background = Some([light; 3].into());
        settings.tone_map = tone_map;
        settings.linear = true;
        let shot = studio.shoot("", settings);
        let found = shot.light(9, 9).y;
        assert!((found - shown).abs() < 0.01, "{tone_map:?} shows {light} as {found}");
        assert!((shot.picture.linear.unwrap()[1] / light - 1.0).abs() < 1e-3);
    }
}

#[test]
fn a_set_that_is_scaled_with_its_camera_looks_the_same() {
    let mut studio = Studio::new();
    let flat_lens = "token projection = \"orthographic\"";
    for lens in ["", flat_lens] {
        // One card lies before the near plane, and one beyond the far plane.
        let set = camera("Eye", &format!("float2 clippingRange = (50, 110)\n{lens}"))
            + &card("Near", [0.0, 0.0, 64.0, 64.0], 60.0, "")
            + &card("Seen", [32.0, 0.0, 64.0, 64.0], 0.0, "")
            + &card("Far", [0.0, 0.0, 64.0, 64.0], -20.0, "");
        for scale in [0.01, 1.0, 100.0] {
            let layer = format!(
                r#"def Xform "Set" {{
                    float3 xformOp:scale = ({scale}, {scale}, {scale})
                    uniform token[] xformOpOrder = ["xformOp:scale"]
                    {set}
                }}"#
            );
            assert_eq!(studio.shoot(&layer, through_camera()).coverage(), 2048.0, "{lens} {scale}");
        }
    }
}

#[test]
fn render_settings_choose_the_camera_and_report_what_is_left_out() {
    let layer = |header: &str, settings: &str| {
        let blind = camera("Blind", "float2 clippingRange = (1, 2)");
        let cameras = blind + &camera("Eye", "") + &white_card();
        format!("({header})\n{cameras}def RenderSettings \"Settings\" {{\n{settings}\n}}")
    };
    let named = "renderSettingsPrimPath = \"/Settings\"";
    let product = "rel camera = </Blind>\nrel products = <Beauty>
        def RenderProduct \"Beauty\" {\nrel camera = </Eye>\n}";
    let mut studio = Studio::new();
    for settings in ["rel camera = </Eye>", product] {
        assert_eq!(studio.shoot(&layer(named, settings), through_camera()).coverage(), 4096.0);
    }

    let faults = [
        ("", "rel camera = </Eye>", ["/Settings: ", "renderSettingsPrimPath"]),
        (named, "rel camera = </Gone>", ["/Gone", "no usable camera"]),
        (named, "uniform float pixelAspectRatio = 2", ["/Settings: ", "pixelAspectRatio"]),
        ("renderSettingsPrimPath = \"/Gone\"", "", ["/Gone", "missing"]),
    ];
    for (header, settings, words) in faults {
        let shot = studio.shoot_with_warnings(&layer(header, settings), through_camera());
        shot.assert_warns(&words);
        assert_eq!((shot.warnings.len(), shot.coverage()), (1, 0.0));
    }
}

#[test]
fn clipping_planes_cut_every_kind_and_spare_its_shadow() {
    let mut studio = Studio::new();
    let thin = patch("BasisCurves", "Thin", [58.5, 32.0, 0.0]).replace("[4]", "[0.2]");
    let cut = camera("Eye", "float4[] clippingPlanes = [(0, 1, 0, 0), (1, 0, 0, 30)]");
    let shot = studio.shoot(&(cut + &each_kind(0.0) + &thin), through_camera());
    for x in COLUMNS.into_iter().chain([58]) {
        assert!(shot.pixel(x, 32)[3] > 40 && shot.path(x, 32).is_some(), "{x}");
        assert_eq!((shot.pixel(x, 31), shot.path(x, 30)), ([0; 4], None), "{x}");
    }

    let layer = camera("Eye", "float4[] clippingPlanes = [(0, 0, -1, -95)]")
        + &lamp("Lamp", [32.0, 32.0, 40.0], 4000.0, "")
        + &card("Roof", [28.0, 28.0, 36.0, 36.0], 20.0, "")
        + &white_card();
    let shot = studio.shoot(&layer, through_camera());
    assert_eq!(shot.path(32, 32), Some("/Card".into()));
    assert!(shot.pixel(32, 32)[0] == 0 && shot.pixel(48, 32)[0] > 100);
}

#[test]
fn only_what_is_out_of_focus_is_blurred() {
    // The lens is 10 units across. Focused at 50, it spreads a point at 100 over 10 pixels.
    let layer = |focus: u32, set: &str| {
        camera("Eye", &format!("float fStop = 1\nfloat focusDistance = {focus}")) + set
    };
    let mut studio = Studio::new();
    let half = card("Half", [32.0, -50.0, 150.0, 150.0], 0.0, "");
    let blurred_columns =
        |shot: &Shot| (0..64).filter(|&x| matches!(shot.pixel(x, 32)[3], 1..=254)).count();
    assert_eq!(blurred_columns(&shoot_blurred(&mut studio, &layer(100, &half))), 0);
    let blurred = shoot_blurred(&mut studio, &layer(50, &half));
    assert!((9..=10).contains(&blurred_columns(&blurred)), "{}", blurred_columns(&blurred));
    assert_eq!([31, 32].map(|x| blurred.path(x, 32).is_some()), [false, true]);

    let kinds = shoot_blurred(&mut studio, &layer(50, &each_kind(0.0)));
    for x in COLUMNS {
        assert!((20..100).contains(&kinds.pixel(x, 32)[3]), "{x}: {:?}", kinds.pixel(x, 32));
    }
}

#[test]
fn what_moves_is_spread_over_the_shutter_unless_the_settings_say_no() {
    let moving = format!(
        r#"def Xform "All" {{
            double3 xformOp:translate.timeSamples = {{0: (0, 0, 0), 1: (0, 32, 0)}}
            uniform token[] xformOpOrder = ["xformOp:translate"]
            {}
        }}
        "#,
        each_kind(0.0)
    );
    let layer = camera("Eye", "double shutter:close = 0.5") + &moving;
    let mut studio = Studio::new();
    let shot = shoot_blurred(&mut studio, &layer);
    for x in COLUMNS {
        // Four units pass over sixteen.
        let alphas = [28, 36, 44, 52].map(|y| shot.pixel(x, y)[3]);
        assert!(matches!(alphas, [0, 54..=66, 54..=66, 0]), "{x}: {alphas:?}");
    }

    let settings = "(renderSettingsPrimPath = \"/Settings\")
        def RenderSettings \"Settings\" {\nuniform bool disableMotionBlur = 1\n}\n";
    let shot = shoot_blurred(&mut studio, &(settings.to_owned() + &layer));
    assert_eq!([32, 40].map(|y| shot.pixel(16, y)[3]), [255, 0]);
}

#[test]
fn a_shutter_draws_one_frame_if_nothing_moves_while_it_is_open() {
    let motion = r#"double3 xformOp:translate.timeSamples = {1: (0, 0, 0), 2: (0, 32, 0)}
        uniform token[] xformOpOrder = ["xformOp:translate"]"#;
    let layer = camera("Eye", "double shutter:close = 0.5")
        + &card("Card", [0.0, 0.0, 64.0, 8.0], 0.0, motion);
    let mut studio = Studio::new();
    let file = studio.open(&layer);
    let mut runtime = studio.runtime(&Setup::default(), &file, through_camera());
    // From 0.6, the card starts to move only as the shutter closes.
    for (time, is_blurred) in [(0.0, false), (0.6, true), (3.0, false)] {
        let mut seek = |offset| file.set_time(time + offset);
        seek(0.0);
        runtime.capture_blurred(&mut studio.submitter, 8, &mut seek).unwrap();
        assert_eq!(runtime.stats().device.draws > 0, is_blurred, "{time}");
    }
}
