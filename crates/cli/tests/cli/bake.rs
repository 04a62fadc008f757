//! `primrow bake`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::groom::{folder_with, run};
use crate::{Outcome, command};

/// A skinned triangle with guides that swing and fill it, twice over as native instances, and a
/// strand that is simulated from frame 2 on.
const SCENE: &str = r#"#usda 1.0
(
    defaultPrim = "World"
    metersPerUnit = 1
    startTimeCode = 0
    endTimeCode = 4
)
class SkelRoot "Pet" (
    prepend apiSchemas = ["SkelBindingAPI"]
) {
    rel skel:skeleton = </Pet/Bones>
    def Skeleton "Bones" (
        prepend apiSchemas = ["SkelBindingAPI"]
    ) {
        uniform token[] joints = ["hip"]
        uniform matrix4d[] bindTransforms = [((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,0,0,1))]
        uniform matrix4d[] restTransforms = [((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,0,0,1))]
        rel skel:animationSource = </Pet/Bones/Hop>
        def SkelAnimation "Hop" {
            uniform token[] joints = ["hip"]
            float3[] translations.timeSamples = { 0: [(0, 0, 0)], 4: [(0.3, 0.2, 0)] }
            quatf[] rotations = [(1, 0, 0, 0)]
            half3[] scales = [(1, 1, 1)]
        }
    }
    def Mesh "Skin" (
        prepend apiSchemas = ["SkelBindingAPI"]
    ) {
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        point3f[] points = [(0, 0, 0), (0, 0, 1), (1, 0, 0)]
        int[] primvars:skel:jointIndices = [0, 0, 0] (interpolation = "vertex")
        float[] primvars:skel:jointWeights = [1, 1, 1] (interpolation = "vertex")
    }
    def BasisCurves "Fur" {
        uniform token type = "linear"
        int[] curveVertexCounts = [2, 2, 2]
        point3f[] points = [(0,0,0), (.1,.2,0), (0,0,1), (.1,.2,1), (1,0,0), (1.1,.2,0)]
        float[] widths = [0.01, 0.02, 0.03] (interpolation = "uniform")
        float3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 4: (9, 9, 9) }
        uniform token[] xformOpOrder = ["xformOp:translate"]
        rel hairProc:target = </Pet/Skin>
        bool hairProc:sim:enabled = true
        int hairProc:fill:perTriangle = 5
        float hairProc:lengthScale = 2
    }
}
def Xform "World" {
    def SkelRoot "A" (
        instanceable = true
        references = </Pet>
    ) {}
    def SkelRoot "B" (
        instanceable = true
        references = </Pet>
    ) {
        float3 xformOp:translate = (3, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def SkelRoot "C" (
        references = </Pet>
    ) {}
    def BasisCurves "Whisker" {
        uniform token type = "linear"
        int[] curveVertexCounts = [2]
        point3f[] points = [(0, 0, 0), (1, 0, 0)]
        bool hairProc:sim:enabled.timeSamples = { 0: false, 2: true }
    }
}"#;

/// The path of each draw, and all their coordinates.
fn drawn(folder: &Path, arguments: &str) -> (Vec<String>, Vec<f64>) {
    let report = run(folder, &format!("inspect {arguments} --json --geometry")).json();
    assert_eq!(report["warnings"], serde_json::json!([]));
    let mut draws = report["draws"].as_array().unwrap().clone();
    draws.sort_by_key(|draw| draw["path"].to_string());
    let list = |value: &Value| value.as_array().unwrap().clone();
    let numbers =
        draws.iter().flat_map(|draw| list(&draw["points"])).flat_map(|point| list(&point));
    let paths = draws.iter().map(|draw| draw["path"].to_string());
    (paths.collect(), numbers.map(|number| number.as_f64().unwrap()).collect())
}

#[track_caller]
fn assert_drawn_alike(folder: &Path, one: &str, other: &str) {
    let one = drawn(folder, one);
    let other = drawn(folder, other);
    assert_eq!((one.0, one.1.len()), (other.0, other.1.len()));
    assert!(
        one.1.iter().zip(&other.1).all(|(a, b)| (a - b).abs() < 1e-5),
        "{:?}",
        (one.1, other.1)
    );
}

#[test]
fn a_baked_scene_shows_the_same_and_is_not_deformed_twice() {
    let folder = folder_with(&[("pets.usda", SCENE)]);
    let outcome = run(&folder, "bake pets.usda -o cache/baked.usda");
    assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
    assert!(outcome.stdout.contains("5 prims, 5 frames"), "{}", outcome.stdout);

    for time in [1, 4] {
        let [live, baked] =
            ["pets.usda", "cache/baked.usda"].map(|it| format!("{it} --time {time}"));
        assert_drawn_alike(folder.path(), &live, &baked);
    }
    let text = fs::read_to_string(folder.path().join("cache/baked.usda")).unwrap();
    assert!(text.contains("@../pets.usda@") && text.contains("defaultPrim = \"World\""));
    let again = run(&folder, "bake cache/baked.usda -o twice.usda");
    assert!(again.stderr.contains("nothing in cache/baked.usda is deformed"), "{}", again.stdout);
}

#[test]
fn a_bake_in_clips_shows_the_same_and_can_be_split() {
    let folder = folder_with(&[("pets.usda", SCENE)]);
    let bake = |flags: &str| run(&folder, &format!("bake pets.usda {flags}"));
    assert_eq!(bake("-o whole.usdc").status, 0);
    let outcome = bake("--clip-frames 1 -o one/baked.usda");
    assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
    assert!(outcome.stdout.contains("5 prims, 5 frames in 5 clips"), "{}", outcome.stdout);

    // The whisker is not deformed in the first clip, whose machine writes the layer.
    assert_eq!(bake("--clip-frames 1 --clip 1 -o farm/baked.usdc").status, 0);
    let elsewhere = folder_with(&[("pets.usda", SCENE)]);
    let [scene, layer] =
        [elsewhere.path().join("pets.usda"), folder.path().join("farm/baked.usdc")];
    let mut other = command(elsewhere.path(), &["bake", "--clip-frames", "1", "--clip", "4"]);
    assert_eq!(Outcome::of(other.arg(scene).arg("-o").arg(layer)).status, 0);
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    for name in ["baked.clip-0001.usdc", "baked.clip-0004.usdc", "baked.manifest.usdc"] {
        assert!(read(&format!("one/{name}")) == read(&format!("farm/{name}")), "{name}");
    }
    assert_eq!(fs::read_dir(folder.path().join("farm")).unwrap().count(), 4);
    for name in ["baked.clip-0002.usdc", "baked.clip-0003.usdc", "baked.clip-0005.usdc"] {
        fs::write(folder.path().join("farm").join(name), read(&format!("one/{name}"))).unwrap();
    }

    for (layer, time) in [("one/baked.usda", 1.5), ("farm/baked.usdc", 3.25)] {
        let [whole, clipped] = ["whole.usdc", layer].map(|it| format!("{it} --time {time}"));
        assert_drawn_alike(folder.path(), &whole, &clipped);
    }
    bake("--clip-frames 2 --clip 4 -o baked.usda").assert_fails_with(&["clips 1 to 3", "--clip"]);
}

#[test]
fn a_part_of_the_range_and_refined_meshes_are_baked_too() {
    let folder = folder_with(&[("pets.usda", SCENE)]);
    assert_eq!(run(&folder, "bake pets.usda --frames 2.5:3 --refine 1 -o baked.usda").status, 0);
    assert_drawn_alike(folder.path(), "pets.usda --time 2.5 --refine 1", "baked.usda");
    assert_drawn_alike(folder.path(), "baked.usda", "baked.usda --refine 1");
}

#[test]
fn each_time_code_is_a_frame_where_only_their_rate_is_stated() {
    let scene = SCENE.replace("endTimeCode = 4", "endTimeCode = 4\ntimeCodesPerSecond = 30");
    let outcome = run(folder_with(&[("pets.usda", &scene)]), "bake pets.usda -o baked.usda");
    assert!(outcome.stdout.contains("5 frames"), "{}", outcome.stdout);
}

#[test]
fn bake_writes_over_no_input_and_takes_only_usd() {
    let shot = "#usda 1.0\n(\nsubLayers = [@pets.usda@]\n)\n";
    let folder = folder_with(&[("pets.usda", SCENE), ("shot.usda", shot), ("a.obj", "")]);
    run(&folder, "bake shot.usda -o pets.usda").assert_fails_with(&["is an input"]);
    run(&folder, "bake a.obj -o baked.usda").assert_fails_with(&["not USD"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn a_summary_counts_what_the_geometry_holds() {
    let folder = folder_with(&[("pets.usda", SCENE)]);
    let full = run(&folder, "inspect pets.usda --time 4 --json --geometry").json();
    let brief = run(&folder, "inspect pets.usda --time 4 --json").json();
    let draws = full["draws"].as_array().unwrap();
    let named = |draw: &Value| serde_json::json!({ "path": draw["path"], "kind": draw["kind"] });
    assert_eq!(brief["draws"], Value::from_iter(draws.iter().map(named)));

    let summary = run(&folder, "inspect pets.usda --time 4").stdout;
    for (label, key) in [("triangles", "triangles"), ("curves", "counts"), ("points", "points")] {
        let total: usize = draws.iter().filter_map(|draw| draw[key].as_array()).map(Vec::len).sum();
        assert!(summary.contains(&format!("{label:11}{total}\n")), "{summary}");
    }
}
