//! Which prims a light shines on, and which cast its shadow.

use image::{Rgb, RgbImage};

use super::lights::white_card;
use super::many_lights::{lamp, patch, tinted};
use super::{Studio, card, flat};

/// A mesh, a transparent one, curves, points, and a mesh under each kind of instancing, in a row.
fn row(name: &str, y: f64, z: f64) -> String {
    let square = |name, x: f64, more| card(name, [x - 2.0, y - 2.0, x + 2.0, y + 2.0], z, more);
    let members = [
        square("Mesh", 8.0, ""),
        square("Veil", 16.0, "float[] primvars:displayOpacity = [0.95]"),
        patch("BasisCurves", "Curves", [24.0, y, z]),
        patch("Points", "Points", [32.0, y, z]),
    ];
    format!(
        r#"class "{name}Library" {{
            def Xform "Asset" {{ {} }}
            {}
        }}
        def Xform "{name}" {{
            {}
            def Xform "Native" (instanceable = true
                references = </{name}Library/Asset>) {{}}
            def PointInstancer "Scatter" {{
                rel prototypes = </{name}Library/Tile>
                int[] protoIndices = [0]
                point3f[] positions = [(0, 0, 0)]
            }}
        }}
        "#,
        square("Part", 40.0, ""),
        square("Tile", 48.0, ""),
        members.concat(),
    )
}

const COLUMNS: [u32; 6] = [8, 16, 24, 32, 40, 48];

#[test]
fn a_light_shines_only_on_its_collection() {
    let only_upper = "uniform bool collection:lightLink:includeRoot = 0
        rel collection:lightLink:includes = </Upper>";
    let not_upper = "rel collection:lightLink:excludes = </Upper>";
    let dome = format!(
        "def DomeLight \"Sky\" {{\nasset inputs:texture:file = @blue.png@\n{only_upper}\n}}\n"
    );
    let layer = [
        lamp("Red", [32.0, 32.0, 90.0], 2e4, &(tinted("1, 0, 0") + only_upper)),
        lamp("Green", [32.0, 32.0, 90.0], 2e4, &(tinted("0, 1, 0") + not_upper)),
        dome,
        row("Upper", 48.0, 0.0),
        row("Lower", 16.0, 0.0),
    ];
    let mut studio = Studio::new();
    let blue = RgbImage::from_pixel(2, 1, Rgb([0, 0, 255]));
    blue.save(studio.folder.path().join("blue.png")).unwrap();
    let shot = studio.shoot(&layer.concat(), flat());
    for x in COLUMNS {
        let is_lit = |y| shot.light(x, y).to_array().map(|value| value > 0.01);
        assert_eq!([is_lit(48), is_lit(16)], [[true, false, true], [false, true, false]], "{x}");
    }
}

#[test]
fn only_a_lights_collection_casts_its_shadow() {
    let sun = |name: &str, color: &str, spared: &str| {
        format!(
            r#"def DistantLight "{name}" {{
                float inputs:intensity = 3
                bool inputs:normalize = 1
                color3f inputs:color = ({color})
                float xformOp:rotateX = 45
                uniform token[] xformOpOrder = ["xformOp:rotateX"]
                rel collection:shadowLink:excludes = <{spared}>
            }}
            "#
        )
    };
    let layer = [
        sun("Red", "1, 0, 0", "/Upper"),
        sun("Green", "0, 1, 0", "/Lower"),
        row("Upper", 40.0, 10.0),
        row("Lower", 10.0, 10.0),
        white_card(),
    ];
    let shot = Studio::new().shoot(&layer.concat(), flat());
    for x in COLUMNS {
        let is_lit = |y| shot.light(x, y).truncate().to_array().map(|value| value > 0.5);
        assert_eq!([is_lit(50), is_lit(20)], [[true, false], [false, true]], "{x}");
    }
}

#[test]
fn links_past_the_limit_are_reported() {
    let linked = |index| {
        let more = format!(
            "bool inputs:shadow:enable = 0\nrel collection:lightLink:excludes = </P{index}>"
        );
        lamp(&format!("L{index:02}"), [0.0, 0.0, 9.0], 1.0, &more)
    };
    let shot = Studio::new().shoot_with_warnings(&String::from_iter((0..33).map(linked)), flat());
    shot.assert_warns(&["/L32: ", "32 different links"]);
    assert_eq!(shot.warnings.len(), 1);
}
