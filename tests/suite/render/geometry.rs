//! NURBS, Hermite curves, ribbons, hairlines, and points that follow their velocities.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use primrow::Setup;
use primrow::glam::{DVec2, DVec3};
use primrow::runtime::Draw;
use primrow::scene::Path;

use super::{Studio, card, flat};

/// What is on the device at a time, and the warnings.
fn drawn(layer: &str, time: f64) -> (Vec<Draw>, Vec<String>) {
    let mut studio = Studio::new();
    let file = studio.open(layer);
    file.set_time(time);
    let mut runtime = Setup::default().runtime(file.index(), &studio.device).unwrap();
    runtime.run(&mut studio.submitter).unwrap();
    let warnings = runtime.bridge().warnings().list().iter().map(ToString::to_string).collect();
    (runtime.read_draws(&mut studio.submitter).unwrap(), warnings)
}

#[track_caller]
fn only_draw(layer: &str, time: f64) -> Draw {
    let (mut draws, warnings) = drawn(layer, time);
    assert_eq!((draws.len(), warnings), (1, Vec::new()));
    draws.remove(0)
}

/// An exact quarter of the unit circle, and a straight line.
fn nurbs_curves(more: &str) -> String {
    format!(
        r#"def NurbsCurves "Arcs" {{
            int[] curveVertexCounts = [3, 2]
            int[] order = [3, 2]
            double[] knots = [0, 0, 0, 1, 1, 1, 0, 0, 4, 4]
            double2[] ranges = [(0, 1), (1, 3)]
            point3f[] points = [(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 5), (4, 0, 5)]
            double[] pointWeights = [1, {FRAC_1_SQRT_2}, 1, 1, 1]
            {more}
        }}
        "#
    )
}

#[test]
fn nurbs_curves_follow_their_weights_ranges_and_primvars() {
    let more = r#"float[] widths = [1, 1, 1, 0, 8] (interpolation = "vertex")
        color3f[] primvars:displayColor = [(1, 0, 0), (1, 0, 0), (0, 0, 0), (0, 1, 0)] (
            interpolation = "varying"
        )"#;
    let shape = only_draw(&nurbs_curves(more), 0.0).shape;
    let (arc, line) = shape.points.split_at(shape.counts[0] as usize);
    assert!(
        arc.len() > 8 && arc.iter().all(|point| (point.length() - 1.0).abs() < 1e-6),
        "{arc:?}"
    );
    assert_eq!([line[0].x, line[line.len() - 1].x], [1.0, 3.0]);
    for (index, point) in shape.points.iter().enumerate().skip(arc.len()) {
        assert!((shape.widths[index] - 2.0 * point.x).abs() < 1e-5);
        assert!((shape.colors[index].y - point.x / 4.0).abs() < 1e-5);
    }
}

#[test]
fn nurbs_that_do_not_add_up_are_left_out_with_a_warning() {
    let (draws, warnings) = drawn(&nurbs_curves("").replace("0, 0, 4, 4]", "0, 4, 4]"), 0.0);
    assert_eq!(draws.len(), 0);
    assert_eq!(warnings, ["/Arcs: it has 3 knots where 4 are needed, so the prim is not drawn"]);
}

#[test]
fn a_nurbs_patch_covers_its_exact_area() {
    // A quarter of a disc, whose inner edge shrinks to a point. Each of its two rings has a colour.
    let patch = format!(
        r#"def NurbsPatch "Fan" {{
            int uVertexCount = 3
            int vVertexCount = 3
            int uOrder = 3
            int vOrder = 2
            double[] uKnots = [0, 0, 0, 1, 1, 1]
            double[] vKnots = [0, 0, 1, 2, 2]
            point3f[] points = [
                (60, 0, 0), (60, 60, 0), (0, 60, 0), (30, 0, 0), (30, 30, 0), (0, 30, 0),
                (0, 0, 0), (0, 0, 0), (0, 0, 0)
            ]
            double[] pointWeights = {:?}
            color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0)] (interpolation = "uniform")
        }}
        "#,
        [1.0, FRAC_1_SQRT_2, 1.0].repeat(3)
    );
    let shot = Studio::new().shoot(&patch, flat());
    assert!((shot.coverage() / (PI * 900.0) - 1.0).abs() < 0.01, "{}", shot.coverage());
    let [outer, inner] = [shot.light(30, 30), shot.light(10, 10)];
    assert!(outer.x > 4.0 * outer.y && inner.y > 4.0 * inner.x, "{outer} {inner}");

    for (orientation, z) in [("rightHanded", 1.0), ("leftHanded", -1.0)] {
        let order = format!("uniform token orientation = \"{orientation}\"\nint uOrder");
        let shape = only_draw(&patch.replace("int uOrder", &order), 0.0).shape;
        assert!(shape.normals.iter().all(|normal| (normal.z - z).abs() < 1e-4));
        let [a, b, c] = shape.triangles[0].map(|corner| shape.points[corner as usize]);
        assert_eq!((b - a).cross(c - a).z.signum(), z);
    }
}

#[test]
fn nurbs_are_not_drawn_while_they_drive_a_weight_map() {
    let mut studio = Studio::new();
    let map = "token primrow:weights:near:mapping = \"curve\"
        rel primrow:weights:near:driver = </Arcs>";
    let layer = |more| nurbs_curves("") + &card("Card", [0.0, 0.0, 1.0, 1.0], 0.0, more);
    let file = studio.open(&layer(map));
    let mut runtime = Setup::default().runtime(file.index(), &studio.device).unwrap();
    for (text, is_drawn) in
        [(layer(map), false), (layer(""), true), (layer(map), false), (nurbs_curves(""), true)]
    {
        studio.open(&text);
        file.usd().unwrap().reload().unwrap();
        runtime.run(&mut studio.submitter).unwrap();
        let draws = runtime.read_draws(&mut studio.submitter).unwrap();
        assert_eq!(draws.iter().any(|draw| draw.path == Path::new("/Arcs")), is_drawn);
    }
}

#[test]
fn hermite_curves_pass_through_their_points_along_their_tangents() {
    let curve = r#"def HermiteCurves "Arch" {
        int[] curveVertexCounts = [2]
        point3f[] points = [(8, 8, 0), (56, 8, 0)]
        vector3f[] tangents = [(0, 120, 0), (0, -120, 0)]
        float[] widths = [2, 6] (interpolation = "vertex")
    }
    "#;
    let shot = Studio::new().shoot(curve, flat());
    for t in [0.1, 0.3, 0.5, 0.7, 0.9] {
        let at = DVec2::new(8.0 + 48.0 * t * t * (3.0 - 2.0 * t), 8.0 + 120.0 * t * (1.0 - t));
        assert!(shot.pixel(at.x as u32, at.y as u32)[3] > 200, "{at}");
    }
    let across_top: f64 = (30..46).map(|y| f64::from(shot.pixel(32, y)[3]) / 255.0).sum();
    assert!((across_top - 4.0).abs() < 0.2, "{across_top}");

    let (_, warnings) = drawn(&curve.replace(", (0, -120, 0)", ""), 0.0);
    assert_eq!(warnings, ["/Arch: there are 1 tangents for 2 points, so the prim is not drawn"]);
}

fn upright_strand(more: &str) -> String {
    format!(
        r#"def BasisCurves "Strand" {{
            uniform token type = "linear"
            int[] curveVertexCounts = [2]
            point3f[] points = [(32.5, 12, 0), (32.5, 52, 0)]
            {more}
        }}
        "#
    )
}

#[test]
fn a_curve_with_no_widths_is_a_pixel_wide_at_any_zoom() {
    let mut studio = Studio::new();
    for scale in [1.0, 0.25] {
        let scaled = format!(
            "float3 xformOp:scale = ({scale}, {scale}, 1)\nuniform token[] xformOpOrder = [\"xformOp:scale\"]"
        );
        let width = studio.shoot(&upright_strand(&scaled), flat()).coverage() / (40.0 * scale);
        assert!((width - 1.0).abs() < 0.15, "{width}");
    }
}

#[test]
fn a_ribbon_shows_as_much_of_its_width_as_faces_the_camera() {
    let mut studio = Studio::new();
    let tilted = DVec3::new(0.8, 0.0, 0.6);
    // One that twists from the front to the back shows half.
    for (root, tip, share) in [
        (DVec3::Z, DVec3::Z, 1.0),
        (tilted, tilted, 0.6),
        (-tilted, -tilted, 0.6),
        (DVec3::X, DVec3::X, 0.0),
        (DVec3::Z, -DVec3::Z, 0.5),
    ] {
        let [root, tip] =
            [root, tip].map(|normal| format!("({}, {}, {})", normal.x, normal.y, normal.z));
        let more = format!("float[] widths = [10]\nnormal3f[] normals = [{root}, {tip}]");
        let found = studio.shoot(&upright_strand(&more), flat()).coverage() / 400.0;
        assert!((found - share).abs() < 0.03, "{root} to {tip}: {found}");
    }
}

#[test]
fn pinned_curves_take_varying_values_in_either_count() {
    let pinned = |widths: &str| {
        format!(
            r#"def BasisCurves "Hair" {{
                uniform token basis = "bspline"
                uniform token wrap = "pinned"
                int[] curveVertexCounts = [5, 4]
                point3f[] points = {:?}
                float[] widths = {widths} (interpolation = "varying")
            }}
            "#,
            Vec::from_iter((0..9).map(|point| (0, point, 0)))
        )
    };
    for widths in ["[1, 2, 3, 4, 5]", "[1, 1, 2, 3, 3, 4, 4, 5, 5]"] {
        let found = only_draw(&pinned(widths), 0.0).shape.widths.clone();
        assert_eq!(found, [1.0, 1.0, 2.0, 3.0, 3.0, 4.0, 4.0, 5.0, 5.0]);
    }
}

#[test]
fn every_kind_of_points_follows_velocities_and_accelerations() {
    for (kind, topology) in [
        ("Points", ""),
        ("BasisCurves", "uniform token type = \"linear\"\nint[] curveVertexCounts = [3]"),
        ("Mesh", "int[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]"),
    ] {
        let layer = format!(
            r#"def {kind} "Moving" {{
                {topology}
                point3f[] points.timeSamples = {{
                    0: [(0, 0, 0), (1, 0, 0), (0, 1, 0)], 24: [(9, 9, 9), (8, 9, 9), (9, 8, 9)]
                }}
                vector3f[] velocities.timeSamples = {{0: {all:?}, 24: {all:?}}}
                vector3f[] accelerations.timeSamples = {{0: {falling:?}, 24: {falling:?}}}
            }}
            "#,
            all = [(2, 0, 0); 3],
            falling = [(0, 0, -8); 3],
        );
        // Half a second after the first sample.
        assert_eq!(only_draw(&layer, 12.0).shape.points[1].to_array(), [2.0, 0.0, -1.0], "{kind}");
    }
}

#[test]
fn a_cylinder_or_a_capsule_may_have_a_radius_for_each_end() {
    let mut studio = Studio::new();
    // The outline of the capsule is two sectors, and two trapezoids along the lines that touch both.
    let latitude = (8.0_f64 / 24.0).asin();
    let sectors = (PI / 2.0 + latitude) * 144.0 + (PI / 2.0 - latitude) * 16.0;
    let capsule = sectors + 16.0 * 24.0 * latitude.cos();
    for (kind, area) in [("Cylinder_1", 16.0 * 24.0), ("Capsule_1", capsule)] {
        let layer = format!(
            r#"def {kind} "Shape" {{
                uniform token axis = "Y"
                double height = 24
                double radiusBottom = 12
                double radiusTop = 4
                double3 xformOp:translate = (32, 32, 0)
                uniform token[] xformOpOrder = ["xformOp:translate"]
            }}"#
        );
        let shot = studio.shoot(&layer, flat());
        assert!((shot.coverage() / area - 1.0).abs() < 0.01, "{kind}: {}", shot.coverage());
        assert_eq!([22, 42].map(|y| shot.path(40, y).is_some()), [true, false], "{kind}");
    }
}
