//! Hair on a skinned character, as Blender exports both, and the other choices of `groom bind`.

use std::fs;

use primrow::glam::{DVec3, Vec2, Vec3, dvec3};
use primrow::scene::Value;
use primrow::scene::schema::{hair, prim, sim};

use crate::groom::{data_of, folder_with, hair_points, run};

/// Two triangles on a joint that stands 1 high at the start and rises to 3, with a strand on each
/// that has risen with them. At time 5 alone the strands stand 0.25 off.
const CHARACTER: &str = r#"#usda 1.0
(
    startTimeCode = 0
    endTimeCode = 10
)
def Material "Red" {
    token outputs:surface.connect = </Red/Surface.outputs:surface>
    def Shader "Surface" {
        uniform token info:id = "UsdPreviewSurface"
    }
}
def SkelRoot "Rig" (prepend apiSchemas = ["SkelBindingAPI"]) {
    rel skel:skeleton = </Rig/Bones>
    def Skeleton "Bones" (prepend apiSchemas = ["SkelBindingAPI"]) {
        uniform token[] joints = ["a"]
        uniform matrix4d[] bindTransforms = [((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,0,0,1))]
        uniform matrix4d[] restTransforms = [((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,0,0,1))]
        rel skel:animationSource = </Rig/Bones/Rise>
        def SkelAnimation "Rise" {
            uniform token[] joints = ["a"]
            float3[] translations.timeSamples = {0: [(0, 1, 0)], 10: [(0, 3, 0)]}
            quatf[] rotations = [(1, 0, 0, 0)]
            half3[] scales = [(1, 1, 1)]
        }
    }
    class Mesh "Skin" (prepend apiSchemas = ["SkelBindingAPI"]) {
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        int[] primvars:skel:jointIndices = [0]
        float[] primvars:skel:jointWeights = [1]
    }
    def Mesh "Left" (inherits = </Rig/Skin>) {
        point3f[] points = [(0, 0, 0), (0, 0, 1), (1, 0, 0)]
    }
    def Mesh "Right" (inherits = </Rig/Skin>) {
        point3f[] points = [(2, 0, 0), (2, 0, 1), (3, 0, 0)]
    }
    def BasisCurves "Hair" {
        rel material:binding = </Red>
        uniform token type = "linear"
        int[] curveVertexCounts = [2, 2]
        float[] widths = [0.2, 0.1, 0.2, 0.1] (interpolation = "vertex")
        point3f[] points.timeSamples = {
            0: [(0.2, 1, 0.2), (0.2, 2, 0.2), (2.2, 1, 0.2), (2.2, 2, 0.2)],
            5: [(0.45, 2, 0.2), (0.45, 3, 0.2), (2.45, 2, 0.2), (2.45, 3, 0.2)],
            10: [(0.2, 3, 0.2), (0.2, 4, 0.2), (2.2, 3, 0.2), (2.2, 4, 0.2)],
        }
    }
}"#;

const HAIR_AT_REST: &str = "v .2 0 .2\nv .2 1 .2\nv 2.2 0 .2\nv 2.2 1 .2\nl 1 2\nl 3 4\n";

/// Asserts that both strands stand at the end where the joint has taken them, `aside` along X.
#[track_caller]
fn assert_follows(points: &[DVec3], aside: f64) {
    let expected = [(0.2, 3.0), (0.2, 4.0), (2.2, 3.0), (2.2, 4.0)];
    assert_eq!(points.len(), expected.len());
    for (point, (x, y)) in points.iter().zip(expected) {
        assert!(point.distance(dvec3(x + aside, y, 0.2)) < 1e-5, "{points:?}");
    }
}

#[test]
fn posed_curves_are_bound_to_the_meshes_in_the_same_pose() {
    let folder = folder_with(&[("hero.usda", CHARACTER)]);
    for (flags, pose, aside) in [("", "time 0", 0.0), (" --time 5", "time 5", 0.25)] {
        let outcome =
            run(&folder, &format!("groom bind hero.usda --target hero.usda -o o.usda{flags}"));
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
        assert!(outcome.stdout.contains(pose), "{}", outcome.stdout);
        assert_follows(&hair_points(&folder, "o.usda", 10.0), aside);
    }
}

#[test]
fn animated_curves_that_are_bound_on_load_are_deformed_once() {
    for (setting, aside) in [("", 0.0), ("double hairProc:bindTime = 5", 0.25)] {
        let layer = format!(
            "#usda 1.0\n(\nsubLayers = [@hero.usda@]\nstartTimeCode = 0\n)\nover \"Rig\" {{\nover \"Hair\" {{\n\
             rel hairProc:target = [</Rig/Left>, </Rig/Right>]\n{setting}\n}}\n}}"
        );
        let folder = folder_with(&[("hero.usda", CHARACTER), ("shot.usda", &layer)]);
        assert_follows(&hair_points(&folder, "shot.usda", 10.0), aside);
    }
}

#[test]
fn a_groom_at_rest_fits_the_bind_pose_and_replaces_the_exported_one() {
    let folder = folder_with(&[("hero.usda", CHARACTER), ("hair.obj", HAIR_AT_REST)]);
    let line = "groom bind hair.obj --target hero.usda -o o.usda";
    assert!(run(&folder, line).stderr.contains("/Rig/Hair, so the groom shows twice"));
    assert_eq!(run(&folder, &format!("{line} --replace")).stderr, "");
    assert_follows(&hair_points(&folder, "o.usda", 10.0), 0.0);
}

#[test]
fn colour_width_and_colliders_are_written() {
    let folder = folder_with(&[("hero.usda", CHARACTER)]);
    let line =
        "groom bind hero.usda --target hero.usda -o o.usda --simulate --color 0,0,1 --width 0.05";
    run(&folder, &format!("{line} --collider /Red")).assert_fails_with(&["/Red", "--collider"]);
    assert_eq!(run(&folder, &format!("{line} --collider /Rig/Left")).status, 0);

    let hair = data_of(&folder.path().join("o.usda"), "/Rig/Hair");
    let value = |at: &str| hair.source(at).unwrap().get_at::<Value>(0.0).unwrap();
    assert_eq!(value("primvars/widths/value"), Value::from(vec![0.05_f32, 0.025, 0.05, 0.025]));
    assert_eq!(value("primvars/displayColor/value"), Value::from(vec![Vec3::Z]));
    assert_eq!(hair.get(prim::MATERIAL_BINDING), None);
    assert_eq!(*hair.get(sim::COLLIDERS).unwrap(), ["/Rig/Left".into()]);
}

/// A unit square, whose V runs along Z.
const SCALP: &str =
    "v 0 0 0\nv 0 0 1\nv 1 0 1\nv 1 0 0\nvt 0 0\nvt 0 1\nvt 1 1\nvt 1 0\nf 1/1 2/2 3/3 4/4\n";

/// Upright strands of two points, with the UV that each root is given.
fn tfx(roots: &[Vec3], uv: impl Fn(Vec3) -> [f32; 2]) -> Vec<u8> {
    let count = roots.len() as u32;
    let mut words = vec![4_f32.to_bits(), count, 2, 160, 160 + 32 * count];
    words.resize(40, 0);
    let points = roots.iter().flat_map(|&root| [root, root + 0.1 * Vec3::Y]);
    words.extend(points.flat_map(|point| point.extend(1.0).to_array()).map(f32::to_bits));
    words.extend(roots.iter().flat_map(|&root| uv(root)).map(f32::to_bits));
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn root_uvs_are_read_the_way_that_fits_the_roots() {
    let folder = folder_with(&[("scalp.obj", SCALP)]);
    let roots = [Vec3::new(0.1, 0.0, 0.48), Vec3::new(0.9, 0.0, 0.49)];
    for (is_inverted, words) in [(false, "fit as stored"), (true, "fit with V inverted")] {
        let uv = |root: Vec3| [root.x, if is_inverted { 1.0 - root.z } else { root.z }];
        fs::write(folder.path().join("hair.tfx"), tfx(&roots, uv)).unwrap();
        let outcome = run(&folder, "groom bind hair.tfx --target scalp.obj -o o.usda");
        assert!(outcome.stdout.contains(words), "{}", outcome.stdout);

        let hair = data_of(&folder.path().join("o.usda"), "/World/Hair");
        let Some(Value::Vec2s(uvs)) =
            hair.source("primvars/groom_root_uv/value").unwrap().get_at(0.0)
        else {
            panic!("the UVs are lost")
        };
        for uv in [uvs[0], hair.get(hair::PARAMUV).unwrap()[0]] {
            assert!(uv.abs_diff_eq(Vec2::new(0.1, 0.48), 1e-5), "{uv}");
        }
    }
}

#[test]
fn a_groom_that_cuts_through_its_scalp_is_pointed_out() {
    let folder = folder_with(&[("scalp.obj", SCALP)]);
    for (slope, is_warned) in [(0.02, false), (0.1, true)] {
        let root = |index: u8| {
            Vec3::new(0.0, -slope / 2.0, 0.5)
                + Vec3::new(1.0, slope, 0.0) * f32::from(index) / 100.0
        };
        let roots = Vec::from_iter((0..100).map(root));
        fs::write(folder.path().join("hair.tfx"), tfx(&roots, |it| [it.x, it.z])).unwrap();
        let stderr = run(&folder, "groom bind hair.tfx --target scalp.obj -o o.usda").stderr;
        assert_eq!(stderr.contains("in the same pose"), is_warned, "{stderr}");
    }
}

#[test]
fn a_root_follows_its_quad_or_one_of_its_triangles() {
    for (follows_triangles, heights) in [(false, [0.0625, 0.5625]), (true, [0.0, 0.5])] {
        let scene = format!(
            r#"#usda 1.0
            def Mesh "Scalp" {{
                int[] faceVertexCounts = [4]
                int[] faceVertexIndices = [0, 1, 2, 3]
                point3f[] primvars:rest = [(0, 0, 0), (0, 0, 1), (1, 0, 1), (1, 0, 0)]
                point3f[] points = [(0, 0, 0), (0, 0, 1), (1, 0, 1), (1, 1, 0)]
            }}
            def BasisCurves "Hair" {{
                uniform token type = "linear"
                int[] curveVertexCounts = [2, 2]
                point3f[] points = [(0.25, 0, 0.75), (0, 1, 0), (0.75, 0, 0.25), (0, 1, 0)]
                rel hairProc:target = </Scalp>
                int[] hairProc:prim = [0, 0]
                float2[] hairProc:paramuv = [(0.25, 0.75), (0.75, 0.25)]
                bool hairProc:followTriangles = {follows_triangles}
            }}"#
        );
        let points = hair_points(folder_with(&[("s.usda", &scene)]), "s.usda", 0.0);
        assert!(points[0].distance(dvec3(0.25, heights[0], 0.75)) < 1e-6, "{points:?}");
        assert!(points[2].distance(dvec3(0.75, heights[1], 0.25)) < 1e-6, "{points:?}");
    }
}

#[test]
fn binary_layers_hold_what_text_ones_do() {
    let folder = folder_with(&[("hero.usda", CHARACTER), ("gro@om.usda", CHARACTER)]);
    let [text, binary] = ["usda", "usdc"].map(|extension| {
        for line in [
            "groom bind gro@om.usda --target hero.usda --replace --simulate -o bound.EXT",
            "bake bound.EXT --frames 10:0:-2 -o baked.EXT",
        ] {
            assert_eq!(run(&folder, &line.replace("EXT", extension)).status, 0);
        }
        ["bound", "baked"].map(|name| hair_points(&folder, &format!("{name}.{extension}"), 6.0))
    });
    assert_eq!(binary, text);
    assert!(binary[1][0].distance(dvec3(0.2, 2.2, 0.2)) < 1e-5);
    assert!(fs::read(folder.path().join("baked.usdc")).unwrap().starts_with(b"PXR-USDC"));
}
