//! Meshes, instances and culling.

use primrow::Setup;
use primrow::render::Settings;
use primrow::scene::Path;
use primrow_tests::{Tolerance, assert_alike, assert_matches_baseline};

use super::{SAME, SIDE, Studio, card, flat};

const SHAPES: &str = include_str!("../../scenes/shapes.usda");

#[test]
fn shapes_stand_lit_and_shadowed_on_a_floor_whatever_the_page_size() {
    // Devices place samples and round texture reads differently, which shows along edges.
    let tolerance = Tolerance { per_pixel: 6, share: 0.03, ceiling: 130, perceptual: Some(0.03) };
    let mut studio = Studio::new();
    let settings = Settings::new([240, 120]);
    let picture = studio.shoot(SHAPES, settings.clone()).image();
    assert_matches_baseline("shapes", &picture, &studio.device.name(), tolerance);

    let mut setup = Setup::default();
    setup.options.gpu.page_bytes = 32 << 10;
    let mut runtime = studio.runtime(&setup, &studio.open(SHAPES), settings);
    assert_alike("small_pages", &studio.capture(&mut runtime).image(), &picture, SAME);
    assert!(runtime.gpu().usage().extent_bytes > setup.options.gpu.page_bytes);
}

#[test]
fn an_edge_through_a_pixel_covers_its_share() {
    let shot = Studio::new().shoot(&card("Card", [8.0, 8.0, 20.5, 30.25], 0.0, ""), flat());
    let alphas = [(7, 10), (8, 10), (20, 10), (10, 30)].map(|(x, y)| shot.pixel(x, y)[3] / 32);
    assert!(matches!(alphas, [0, 7, 3 | 4, 1 | 2]), "{alphas:?}");
    let [red, green, blue, _] = shot.pixel(10, 10);
    shot.assert_pixel([20, 10], [red, green, blue, 128]);
}

#[test]
fn culling_keeps_every_instance_that_reaches_into_the_picture() {
    // More than a workgroup of rows, of two shapes in turn, on a grid that overhangs the picture.
    let cells = || (-3..20).flat_map(|y| (-3..20).map(move |x| (4 * x, 4 * y)));
    let positions: Vec<_> = cells().map(|(x, y)| format!("({x}, {y}, 0)")).collect();
    let prototypes: Vec<_> = cells().map(|(x, y)| ((x + y) / 4_i32).rem_euclid(2)).collect();
    let layer = format!(
        r#"def PointInstancer "Grid" {{
            point3f[] positions = [{}]
            int[] protoIndices = {prototypes:?}
            rel prototypes = [</Grid/Even>, </Grid/Odd>]
            {} {}
        }}"#,
        positions.join(", "),
        card("Even", [-2.0, -2.0, 2.0, 2.0], 0.0, ""),
        card("Odd", [-2.0, -2.0, 2.0, 2.0], 1.0, ""),
    );

    let shot = Studio::new().shoot(&layer, flat());
    for (x, y) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (x, y))) {
        let expected = ["/Grid/Even", "/Grid/Odd"][((x + 2) / 4 + (y + 2) / 4) as usize % 2];
        assert_eq!(shot.path(x, y), Some(Path::new(expected)), "({x}, {y})");
    }
}

#[test]
fn colours_of_every_interpolation_land_on_their_faces_and_corners() {
    let strip = |y: u32, interpolation: &str, indices: &str| {
        let top = y + 8;
        format!(
            r#"def Mesh "{interpolation}" {{
                int[] faceVertexCounts = [4, 4]
                int[] faceVertexIndices = [0, 1, 4, 3, 1, 2, 5, 4]
                point3f[] points = [(0, {y}, 0), (32, {y}, 0), (64, {y}, 0), (0, {top}, 0), (32, {top}, 0), (64, {top}, 0)]
                color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0), (0, 0, 1)] (interpolation = "{interpolation}")
                int[] primvars:displayColor:indices = {indices}
            }}
            "#
        )
    };
    let layer = [
        strip(0, "constant", "[2]"),
        strip(8, "uniform", "[1, 0]"),
        strip(16, "vertex", "[0, 1, 2, 0, 1, 2]"),
        strip(24, "faceVarying", "[2, 0, 0, 2, 1, 2, 2, 1]"),
    ];
    let shot = Studio::new().shoot(&layer.concat(), flat());
    let channels = |y| [1, 30, 33, 62].map(|x| shot.light(x, y).max_position());
    assert_eq!([4, 12, 20, 28].map(channels), [[2; 4], [1, 1, 0, 0], [0, 1, 1, 2], [2, 0, 1, 2]]);
}

#[test]
fn mirrored_left_handed_and_double_sided_faces_are_lit_from_the_front() {
    let mirror =
        "float3 xformOp:scale = (-1, 1, 1)\nuniform token[] xformOpOrder = [\"xformOp:scale\"]";
    let layer = [
        card("Plain", [0.0, 0.0, 16.0, 16.0], 0.0, ""),
        card("Mirrored", [-32.0, 0.0, -16.0, 16.0], 0.0, mirror),
        card("Left", [48.0, 0.0, 32.0, 16.0], 0.0, r#"uniform token orientation = "leftHanded""#),
        card("Double", [64.0, 0.0, 48.0, 16.0], 0.0, "uniform bool doubleSided = true"),
    ];
    let shot = Studio::new().shoot(&layer.concat(), flat());
    assert!(shot.light(8, 8).x > 0.3);
    for x in [24, 40, 56] {
        shot.assert_pixel([x, 8], shot.pixel(8, 8));
    }
}

#[test]
fn authored_normals_count_unless_the_mesh_is_declared_a_subdivision_surface() {
    let tilted = |name: &str, left: f64, scheme: &str| {
        let normals = r#"normal3f[] normals = [(0, -1, 0)] (interpolation = "constant")"#;
        card(name, [left, 0.0, left + 16.0, 16.0], 0.0, &format!("{normals}\n{scheme}"))
    };
    let layer = [
        card("Plain", [0.0, 0.0, 16.0, 16.0], 0.0, ""),
        tilted("Smooth", 16.0, r#"uniform token subdivisionScheme = "catmullClark""#),
        tilted("Polygons", 32.0, r#"uniform token subdivisionScheme = "none""#),
        tilted("Unsaid", 48.0, ""),
    ];
    let shot = Studio::new().shoot(&layer.concat(), flat());
    assert!(shot.light(40, 8).x < 0.5 * shot.light(8, 8).x);
    shot.assert_pixel([24, 8], shot.pixel(8, 8));
    shot.assert_pixel([56, 8], shot.pixel(40, 8));
}
