//! The flags and benchmarks of deformers, and their data as USD files hold it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::primrow;

/// Writes `scene.usda`: a unit square with `more` properties, and then `after`.
fn square(folder: &Path, more: &str, after: &str) {
    let layer = format!(
        r#"#usda 1.0
        def Mesh "Square" {{
            int[] faceVertexCounts = [4]
            int[] faceVertexIndices = [0, 1, 2, 3]
            point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
            texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")
            {more}
        }}
        {after}"#
    );
    fs::write(folder.join("scene.usda"), layer).unwrap();
}

fn inspect(folder: &Path, flags: &[&str]) -> Value {
    primrow(folder, &[&["inspect", "scene.usda", "--json", "--geometry"], flags].concat()).json()
}

fn heights(report: &Value, path: &str) -> Vec<f64> {
    let draw =
        report["draws"].as_array().unwrap().iter().find(|draw| draw["path"] == path).unwrap();
    let rounded = |point: &Value| (point[2].as_f64().unwrap() * 1e4).round() / 1e4;
    draw["points"].as_array().unwrap().iter().map(rounded).collect()
}

#[test]
fn refine_subdivides_up_to_its_limit() {
    let folder = tempfile::tempdir().unwrap();
    square(folder.path(), "", "");
    assert_eq!(heights(&inspect(folder.path(), &["--refine", "2"]), "/Square").len(), 25);
    assert_eq!(primrow(&folder, &["inspect", "scene.usda", "--refine", "9"]).status, 2);
}

#[test]
fn a_kernel_beside_the_layer_runs_only_when_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let properties = r#"uniform token[] primrow:deformers = ["kernel:lift"]
        asset primrow:kernel:lift:file = @lift.wgsl@
        double primrow:kernel:lift:params:by.timeSamples = {0: 0, 4: 2}"#;
    square(folder.path(), properties, "");
    let wgsl = "fn deform(i: u32) -> vec3f {\n return in_points(i) + vec3f(0, 0, params.by); }";
    fs::write(folder.path().join("lift.wgsl"), wgsl).unwrap();

    let allowed = ["--from", "0", "--time", "1", "--allow-kernels"];
    assert_eq!(heights(&inspect(folder.path(), &allowed), "/Square"), [0.5; 4]);
    let refused = inspect(folder.path(), &allowed[..4]);
    assert_eq!(heights(&refused, "/Square"), [0.0; 4]);
    assert!(refused["warnings"][0]["message"].as_str().unwrap().contains("--allow-kernels"));

    fs::write(folder.path().join("lift.wgsl"), wgsl.replace(".by", ".other")).unwrap();
    let broken = inspect(folder.path(), &allowed);
    assert!(broken["warnings"][0]["message"].as_str().unwrap().contains("lift.wgsl:2: "));
}

#[test]
fn an_image_sequence_is_found_beside_the_layer() {
    let folder = tempfile::tempdir().unwrap();
    let properties = r#"uniform token[] primrow:deformers = ["displace:rise"]
        token primrow:displace:rise:weights = "film"
        token primrow:weights:film:source = "texture"
        asset primrow:weights:film:file = @./film.###.png@"#;
    square(folder.path(), properties, "");
    for (frame, grey) in [(1, 51_u8), (2, 153)] {
        let image = image::GrayImage::from_pixel(1, 1, image::Luma([grey]));
        image.save(folder.path().join(format!("film.00{frame}.png"))).unwrap();
    }
    let report = inspect(folder.path(), &["--from", "1", "--time", "2"]);
    assert_eq!((heights(&report, "/Square"), &report["warnings"]), (vec![0.6; 4], &json!([])));
}

#[test]
fn a_nurbs_curve_and_a_patch_drive_maps() {
    let folder = tempfile::tempdir().unwrap();
    let drivers = r#"def NurbsCurves "Curve" {
            token visibility = "invisible"
            int[] curveVertexCounts = [2]
            int[] order = [2]
            double[] knots = [0, 0, 8, 8]
            double2[] ranges = [(0, 4)]
            point3f[] points = [(0, 0, 0), (4, 0, 0)]
        }
        def NurbsPatch "Patch" {
            token visibility = "invisible"
            int uVertexCount = 2
            int vVertexCount = 2
            int uOrder = 2
            int vOrder = 2
            double[] uKnots = [0, 0, 1, 1]
            double[] vKnots = [0, 0, 1, 1]
            point3f[] points = [(0, 0, 1), (5, 0, 1), (0, 4, 1), (5, 4, 1)]
        }"#;
    let cases = [
        ("curve", "Curve", "u", [0., 0.5, 0.5, 0.]),
        ("surface", "Patch", "v", [0., 0., 0.25, 0.25]),
    ];
    for (mapping, driver, axis, expected) in cases {
        let properties = format!(
            r#"uniform token[] primrow:deformers = ["displace:rise"]
            token primrow:displace:rise:weights = "w"
            token primrow:weights:w:mapping = "{mapping}"
            token primrow:weights:w:axis = "{axis}"
            rel primrow:weights:w:driver = </{driver}>
            float[] primrow:weights:w:positions = [0, 1]
            float[] primrow:weights:w:values = [0, 1]"#
        );
        square(folder.path(), &properties, drivers);
        let report = inspect(folder.path(), &[]);
        assert_eq!(heights(&report, "/Square"), expected, "{}", report["warnings"]);
    }
}

#[test]
fn grooms_bind_on_load_as_blender_houdini_and_unreal_write_them() {
    // The root stands a little inside the corner that rises by 2, which its primvars name.
    let rising = "point3f[] points.timeSamples = {
        0: [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], 1: [(0, 0, 0), (1, 0, 1), (1, 1, 2), (0, 1, 1)] }";
    let forms = [
        "",
        r#"float2[] primvars:surface_uv_coordinate = [(1, 1)] (interpolation = "uniform")"#,
        r#"float2[] primvars:groom_root_uv = [(1, 1)] (interpolation = "uniform")"#,
        r#"int[] primvars:skinprim = [0] (interpolation = "uniform")
        float3[] primvars:skinprimuv = [(1, 1, 0)] (interpolation = "uniform")"#,
    ];
    let folder = tempfile::tempdir().unwrap();
    let roots = forms.map(|form| {
        let hair = format!(
            r#"def BasisCurves "Hair" {{
                uniform token type = "linear"
                int[] curveVertexCounts = [2]
                point3f[] points = [(0.99, 0.99, 0), (0.99, 0.99, 1)]
                rel hairProc:target = </Square>
                {form}
            }}"#
        );
        square(folder.path(), rising, &hair);
        heights(&inspect(folder.path(), &["--time", "1"]), "/Hair")[0]
    });
    // Bound at the corner, the root keeps its offset of √2 hundredths along the tilted face.
    let at_corner = 2.0 - 0.02 / 3.0_f64.sqrt();
    assert_eq!(roots[0], 1.98);
    assert!(roots[1..].iter().all(|root| (root - at_corner).abs() < 2e-4), "{roots:?}");
}

#[test]
fn a_baked_wipe_shows_the_same_and_is_not_deformed_or_refined_again() {
    let folder = tempfile::tempdir().unwrap();
    let wipe = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/wipe.usda");
    assert_eq!(
        primrow(&folder, &["bake", wipe, "--frames", "24:24", "-o", "scene.usda"]).status,
        0
    );
    let live = primrow(&folder, &["inspect", wipe, "--json", "--geometry", "--time", "24"]).json();
    let baked = inspect(folder.path(), &[]);
    assert_eq!(baked["warnings"], json!([]));
    for path in ["/World/Skin", "/World/Fur"] {
        assert!(heights(&baked, path) == heights(&live, path), "{path}");
    }
}

#[test]
fn the_benchmarks_report_their_keys() {
    let hair = primrow(
        ".",
        &["bench", "hair", "--strands", "9", "--points", "2:5", "--grooms", "2", "--json"],
    )
    .json();
    // One dispatch for the scalp's normals, and three for both grooms together.
    assert_eq!((&hair["strands"], &hair["dispatches"]), (&json!(9), &json!(4)));
    let produce_ms = hair["phases"]["produce"].as_f64().unwrap();
    assert!(produce_ms > 0.0 && hair["cpu_ms"].as_f64().unwrap() > produce_ms, "{hair}");
    let blend = primrow(".", &["bench", "blend", "--points", "10", "--json"]).json();
    for (report, key) in
        [(&hair, "per_strand_ms"), (&hair, "deform_ms"), (&hair, "copy_ms"), (&blend, "deform_ms")]
    {
        assert!(report[key].as_f64().is_some_and(|time| time > 0.0), "{key} in {report}");
    }
    assert_eq!(primrow(".", &["bench", "hair", "--points", "9:3"]).status, 2);
    primrow(".", &["bench", "hair", "--strands", "4000000000"]).assert_fails_with(&["too many"]);
}
