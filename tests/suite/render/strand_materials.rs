//! What curves and points take of a material beside its colours: opacity, displacement and normals.

use primrow::Setup;
use primrow::render::Settings;

use super::lights::white_card;
use super::materials::{DARK, GREEN};
use super::networks::{BLACK, BOUND, material, save};
use super::{Studio, card, flat};

/// From x = 12 to 52, with u running from 0 to 1.
fn level_curve(name: &str, y: u32, more: &str) -> String {
    format!(
        r#"def BasisCurves "{name}" {{
            uniform token type = "linear"
            int[] curveVertexCounts = [2]
            point3f[] points = [(12, {y}, 10), (52, {y}, 10)]
            float[] widths = [8] (interpolation = "constant")
            texCoord2f[] primvars:st = [(0, 0.5), (1, 0.5)] (interpolation = "vertex")
            {more}
        }}
        "#
    )
}

/// Shadows take several more kernels, which are slow to compile on a software device.
fn unshadowed() -> Settings {
    let mut settings = flat();
    settings.shadows = false;
    settings
}

fn sun(tilt: f64) -> String {
    format!(
        r#"def DistantLight "Sun" {{
            float inputs:intensity = 2
            bool inputs:normalize = 1
            float xformOp:rotateX = {tilt}
            uniform token[] xformOpOrder = ["xformOp:rotateX"]
        }}
        "#
    )
}

#[test]
fn a_texture_cuts_out_curves_and_points_with_their_shadows_and_ids() {
    let mut studio = Studio::new();
    save(&studio, "mask.png", &[BLACK, GREEN]);
    let surface = "color3f inputs:emissiveColor = (0, 1, 0)\nfloat inputs:opacityThreshold = 0.5
        float inputs:opacity.connect = <Image.g>";
    let image = "asset inputs:file = @mask.png@\ntoken inputs:wrapS = \"clamp\"";
    let look =
        material("Look", &[["S", "UsdPreviewSurface", surface], ["Image", "UsdUVTexture", image]]);
    let points = r#"def Points "Points" {
        point3f[] points = [(16, 12, 10), (48, 12, 10)]
        float[] widths = [6, 6]
        texCoord2f[] primvars:st = [(0.25, 0.5), (0.75, 0.5)] (interpolation = "vertex")
        rel material:binding = </Look>
    }
    "#;
    // The cut lies within the curve's one segment, and its shadow ten units further up.
    let shot = studio.shoot(
        &(level_curve("Curve", 32, BOUND) + points + &look + &white_card() + &sun(45.0)),
        flat(),
    );
    assert_eq!([16, 48].map(|x| shot.pixel(x, 12) == shot.pixel(4, 4)), [true, false]);
    assert_eq!([29, 35].map(|x| shot.path(x, 32).unwrap().to_string()), ["/Card", "/Curve"]);
    shot.assert_pixel([29, 32], shot.pixel(4, 4));
    shot.assert_pixel([20, 42], shot.pixel(4, 4));
    assert!(shot.light(44, 42).x < 0.2 * shot.light(4, 4).x, "{}", shot.light(44, 42));
}

#[test]
fn strands_that_lack_an_opacity_take_their_instancers_or_the_fallback() {
    let surface = "float inputs:opacity.connect = <Read.result>";
    let reader = "string inputs:varname = \"mask\"\nfloat inputs:fallback = 0.25";
    let look = material(
        "Look",
        &[["S", "UsdPreviewSurface", surface], ["Read", "UsdPrimvarReader_float", reader]],
    );
    let instancer = format!(
        r#"def PointInstancer "Many" {{
            point3f[] positions = [(0, -20, 0), (0, 20, 0)]
            int[] protoIndices = [0, 0]
            rel prototypes = <Curve>
            float[] primvars:mask (interpolation = "vertex")
            float[] primvars:mask.timeSamples = {{ 0: [0, 0.5], 1: [1, 0] }}
            {}
        }}
        "#,
        level_curve("Curve", 32, BOUND)
    );
    let mut studio = Studio::new();
    let file = studio.open(&(instancer + &level_curve("Curve", 32, BOUND) + &look + DARK));
    let mut runtime = studio.runtime(&Setup::default(), &file, unshadowed());
    for (time, alphas) in [(0.0, [0, 64, 128]), (1.0, [255, 64, 0])] {
        file.set_time(time);
        let shot = studio.capture(&mut runtime);
        for (y, alpha) in [12, 32, 52].into_iter().zip(alphas) {
            shot.assert_pixel([32, y], [0, 0, 0, alpha]);
        }
    }
}

#[test]
fn displacement_swells_tubes_and_balls_and_moves_ribbons() {
    let look = material("Look", &[["S", "UsdPreviewSurface", "float inputs:displacement = 3"]]);
    let point = "point3f[] points = [(32.5, 52.5, 0)]\nfloat[] widths = [8]";
    let ball = format!("def Points \"Ball\" {{\n{point}\n{BOUND}}}\n");
    let ribbon = level_curve("Ribbon", 10, &format!("{BOUND}normal3f[] normals = [(0, 0, 1)]"));
    let layer = look + &ribbon + &level_curve("Tube", 32, BOUND) + &ball;
    let shot = Studio::new().shoot(&layer, unshadowed());

    for (rows, width) in [(0..20, 8.0), (20..42, 14.0), (42..64, 14.0)] {
        let found: f64 = rows.map(|y| f64::from(shot.pixel(32, y)[3]) / 255.0).sum();
        assert!((found - width).abs() < 0.2, "{found} is not {width}");
    }
    let depth = shot.picture.ids.as_ref().unwrap().depths[shot.index(32, 10)];
    assert!((depth - 87.0).abs() < 0.01, "{depth}");
}

#[test]
fn a_ribbon_is_lit_from_either_side_as_a_mesh_is() {
    let color = "color3f inputs:diffuseColor = (0.8, 0.4, 0.2)";
    // The first is drawn by the built-in shaders, and the second as a network.
    let shaders =
        [["S", "UsdPreviewSurface", color], ["S", "ND_open_pbr_surface_surfaceshader", ""]];
    let mut layer = sun(-20.0);
    for (y, shader) in [0, 32].into_iter().zip(shaders) {
        let bound = format!("rel material:binding = </Look{y}>\n");
        let ribbon = |name, y, normal| {
            level_curve(
                &format!("{name}{y}"),
                y,
                &format!("{bound}normal3f[] normals = [{normal}]"),
            )
        };
        layer += &material(&format!("Look{y}"), &[shader]);
        layer += &ribbon("Front", y + 14, "(0, 0.6, 0.8)");
        layer += &ribbon("Back", y + 25, "(0, -0.6, -0.8)");
        let normal = format!("{bound}normal3f[] normals = [(0, 0.6, 0.8)]");
        layer += &card(&format!("Card{y}"), [0.0, y.into(), 8.0, f64::from(y + 8)], 10.0, &normal);
    }
    let shot = Studio::new().shoot(&layer, flat());
    for y in [0, 32] {
        assert!(shot.light(4, y + 4).x > 0.3);
        for row in [12, 15, 23, 26] {
            shot.assert_pixel([32, y + row], shot.pixel(4, y + 4));
        }
    }
}
