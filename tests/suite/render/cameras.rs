//! Where things land in the picture.

use primrow::Setup;
use primrow::glam::DVec3;
use primrow::render::{Rendering, Settings, View};
use primrow::scene::Path;
use primrow_tests::assert_alike;

use super::{SAME, Studio, card, flat};

const STILL_LIFE: &str = r#"
    def Cube "Box" {}
    def Sphere "Ball" {
        double3 xformOp:translate = (2.125, 0.5, 0.25)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }"#;

#[test]
fn the_scenes_cameras_project_as_their_lenses_say() {
    let camera = |name: &str, lens: &str| {
        format!(
            r#"def Camera "{name}" {{
                float horizontalAperture = 80
                float verticalAperture = 80
                double3 xformOp:translate = (0, 0, 10)
                uniform token[] xformOpOrder = ["xformOp:translate"]
                {lens}
            }}
            "#
        )
    };
    let layer = [
        camera("Z", "float focalLength = 50"),
        camera("Flat", r#"token projection = "orthographic""#),
        camera("Shifted", "float focalLength = 50\nfloat horizontalApertureOffset = 20"),
        camera("Clipped", "float2 clippingRange = (1, 9)"),
        card("Card", [0.0, 0.0, 2.0, 1.0], 0.0, ""),
    ];

    let mut studio = Studio::new();
    let mut runtime = studio.runtime(&Setup::default(), &studio.open(&layer.concat()), flat());
    let prim = |path: &str| View::Prim(path.into());
    let expected =
        [(View::Auto, 32.0, 32), (prim("/Flat"), 128.0, 32), (prim("/Shifted"), 32.0, 16)];
    for (view, area, left) in expected {
        runtime.render_settings().unwrap().view = view;
        let shot = studio.capture(&mut runtime);
        assert_eq!(shot.coverage(), area, "{view:?}");
        assert_eq!([left - 1, left].map(|x| shot.pixel(x, 32)[3]), [0, 255], "{view:?}");
        let depth = shot.picture.ids.as_ref().unwrap().depths[shot.index(left, 32)];
        assert!((depth - 10.0).abs() < 1e-4, "{view:?}: {depth}");
    }
    runtime.render_settings().unwrap().view = prim("/Clipped");
    assert_eq!(studio.capture(&mut runtime).coverage(), 0.0);
}

#[test]
fn neither_the_up_axis_nor_distance_from_the_origin_changes_the_picture() {
    let placed = |header: &str, kind: &str, op: &str, value: &str| {
        format!(
            r#"{header}
            def Xform "All" {{
                {kind} xformOp:{op} = {value}
                uniform token[] xformOpOrder = ["xformOp:{op}"]
                {STILL_LIFE}
            }}"#
        )
    };
    let mut studio = Studio::new();
    let mut shoot = |layer: &str| studio.shoot(layer, Settings::new([96, 64])).image();
    let expected = shoot(STILL_LIFE);
    assert!(expected.get_pixel(40, 32)[0] > expected.get_pixel(0, 0)[0] + 50);

    let far = placed("", "double3", "translate", "(1000000000.3, -70000000.7, 40000000.1)");
    assert_alike("far", &shoot(&far), &expected, SAME);
    let z_up = placed(r#"(upAxis = "Z")"#, "double", "rotateX", "90");
    assert_alike("z_up", &shoot(&z_up), &expected, SAME);
}

#[test]
fn picking_finds_the_nearest_prim_and_selecting_marks_only_that() {
    let layer = card("Back", [0.0, 0.0, 48.0, 64.0], 0.0, "")
        + &card("Front", [16.0, 16.0, 32.0, 32.0], 7.0, "");
    let mut studio = Studio::new();
    let mut runtime = studio.runtime(&Setup::default(), &studio.open(&layer), flat());
    let before = studio.capture(&mut runtime);

    let hit = runtime.pick(&mut studio.submitter, [20, 40]).unwrap().unwrap();
    assert_eq!(hit.path, Path::new("/Front"));
    assert!(hit.position.abs_diff_eq(DVec3::new(20.5, 23.5, 7.0), 1e-3), "{hit:?}");
    assert_eq!(runtime.pick(&mut studio.submitter, [60, 40]).unwrap(), None);

    runtime.render_settings().unwrap().selection = vec![hit.path];
    let after = studio.capture(&mut runtime);
    after.assert_pixel([16, 20], [255, 195, 39, 255]);
    assert_ne!(after.pixel(24, 24), before.pixel(24, 24));
    assert_eq!(after.pixel(15, 20), before.pixel(15, 20));
}
