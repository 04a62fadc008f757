//! `primrow groom`.

use std::fs;
use std::path::Path;

use primrow::glam::{DVec3, Vec3, dvec3};
use primrow::scene::schema::{hair, material, mesh, prim};
use primrow::scene::{Container, Value};
use primrow::{OpenOptions, SceneFile};
use tempfile::TempDir;

use crate::primrow;

/// A unit square that faces up, with texture coordinates.
const SQUARE: &str = "o Scalp\nv 0 0 0\nv 0 0 1\nv 1 0 1\nv 1 0 0\n\
                      vt 0 0\nvt 0 1\nvt 1 1\nvt 1 0\nf 1/1 2/2 3/3 4/4\n";

/// Two triangles with transforms of their own, of which the second rises by 3.
const TWO_MESHES: &str = r#"#usda 1.0
(
    defaultPrim = "Body"
    startTimeCode = 0
    endTimeCode = 10
)
def Xform "Body" {
    double3 xformOp:translate = (0, 1, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
    def Mesh "Left" {
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        point3f[] points = [(0, 0, 0), (0, 0, 1), (1, 0, 0)]
    }
    def Mesh "Right" {
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        point3f[] points = [(0, 0, 0), (0, 0, 1), (1, 0, 0)]
        double3 xformOp:translate.timeSamples = { 0: (5, 0, 0), 10: (5, 3, 0) }
        float3 xformOp:scale = (2, 2, 2)
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]
    }
}"#;

const TWO_STRANDS: &str = "v .2 1 .2\nv .2 2 .2\nv 5.5 1 .5\nv 5.5 2 .5\nl 1 2\nl 3 4\n";

pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

pub fn run(folder: impl AsRef<Path>, line: &str) -> crate::Outcome {
    primrow(folder, &line.split(' ').collect::<Vec<_>>())
}

/// The points in the world of all curves of `file`.
pub fn hair_points(folder: impl AsRef<Path>, file: &str, time: f64) -> Vec<DVec3> {
    let report = run(folder, &format!("inspect {file} --time {time} --json --geometry")).json();
    assert_eq!(report["warnings"], serde_json::json!([]));
    let mut draws: Vec<_> = report["draws"].as_array().unwrap().iter().collect();
    draws.retain(|draw| draw["kind"] == "curves");
    draws.sort_by_key(|draw| draw["path"].as_str());
    let points = draws.iter().flat_map(|draw| draw["points"].as_array().unwrap());
    points.map(|point| [0, 1, 2].map(|axis| point[axis].as_f64().unwrap()).into()).collect()
}

#[test]
fn a_bound_groom_rests_where_it_was_and_follows_each_of_its_meshes() {
    let folder = folder_with(&[("body.usda", TWO_MESHES), ("hair.obj", TWO_STRANDS)]);
    let outcome = run(&folder, "groom bind hair.obj --target body.usda -o new/bound.usda");
    assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
    for line in ["2, bound by nearest point", "/Body/Right carries 1", "failed   none"] {
        assert!(outcome.stdout.contains(line), "{}", outcome.stdout);
    }

    for (time, rise) in [(0.0, 0.0), (10.0, 3.0)] {
        let right = [dvec3(5.5, 1.0 + rise, 0.5), dvec3(5.5, 2.0 + rise, 0.5)];
        let expected = [[dvec3(0.2, 1.0, 0.2), dvec3(0.2, 2.0, 0.2)], right].concat();
        let found = hair_points(&folder, "new/bound.usda", time);
        assert_eq!(found.len(), 4);
        assert!(found.iter().zip(&expected).all(|(a, b)| a.distance(*b) < 1e-5), "{found:?}");
    }
}

/// The data of a prim of a file, with what it inherits.
pub fn data_of(file: &Path, path: &str) -> Container {
    let scene = SceneFile::open(file, &OpenOptions::default()).unwrap().index();
    scene.view().prim(path.into()).unwrap().data.clone()
}

#[test]
fn a_usd_groom_keeps_its_material_its_primvars_and_its_settings() {
    let groom = r#"#usda 1.0
    def Xform "Groom" {
        color3f[] primvars:displayColor = [(1, 0, 0)]
        def Material "Red" {
            token outputs:surface.connect = </Groom/Red/Surface.outputs:surface>
            def Shader "Surface" {
                uniform token info:id = "UsdPreviewSurface"
                float inputs:roughness = 0.25
            }
        }
        def BasisCurves "Hair" (prepend apiSchemas = ["MaterialBindingAPI"]) {
            rel material:binding = </Groom/Red>
            uniform token type = "linear"
            int[] curveVertexCounts = [2]
            point3f[] points.timeSamples = {0: [(2, -2, 10), (2, -2, 20)], 1: [(0, 0, 0), (0, 0, 1)]}
            float[] primvars:widths = [0.5] (interpolation = "constant")
            normal3f[] normals = [(0, 1, 0), (0, 1, 0)]
            float primvars:melanin = 0.75
            float hairProc:sim:style = 8
            rel hairProc:sim:colliders = </Groom/Hat>
        }
    }"#;
    let folder = folder_with(&[("body.usda", TWO_MESHES), ("groom.usda", groom)]);
    let line = "groom bind groom.usda --target body.usda --scale 0.1 --rotate-x -90 -o new/o.usda";
    let outcome = run(&folder, line);
    assert_eq!((outcome.status, outcome.stderr.lines().count()), (0, 2), "{}", outcome.stderr);
    assert!(outcome.stderr.contains("its points are animated"));
    assert!(outcome.stderr.contains("hairProc:sim:colliders leads to /Groom/Hat"));
    assert!(hair_points(&folder, "new/o.usda", 1.0)[1].distance(dvec3(0.2, 2.0, 0.2)) < 1e-6);

    let file = folder.path().join("new/o.usda");
    let hair = data_of(&file, "/Body/Hair");
    let value = |data: &Container, at: &str| data.source(at).unwrap().get_at::<Value>(0.0).unwrap();
    assert_eq!(value(&hair, "primvars/widths/value"), Value::from(vec![0.05_f32]));
    assert_eq!(value(&hair, "primvars/displayColor/value"), Value::from(vec![Vec3::X]));
    assert_eq!(value(&hair, "primvars/melanin/value"), Value::Float(0.75));
    assert_eq!(value(&hair, "hairProc/sim/style"), Value::Float(8.0));
    let Value::Vec3s(normals) = value(&hair, "primvars/normals/value") else { panic!() };
    assert!(normals[0].abs_diff_eq(Vec3::NEG_Z, 1e-6));
    let material = data_of(&file, &hair.get(prim::MATERIAL_BINDING).unwrap().to_string());
    assert_eq!(value(&material, "material/roughness"), Value::Float(0.25));
}

#[test]
fn fur_takes_the_material_of_the_subset_that_it_grows_on() {
    let sheet = r#"#usda 1.0
    def Material "Red" {}
    def Material "Blue" {}
    def Mesh "Sheet" {
        rel material:binding = </Red>
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 3, 1]
        point3f[] points = [(0, 0, 0), (0, 0, 1), (1, 0, 0), (-3, 0, 0)]
        def GeomSubset "Left" {
            int[] indices = [1]
            rel material:binding = </Blue>
        }
    }"#;
    let folder = folder_with(&[("sheet.usda", sheet)]);
    assert_eq!(run(&folder, "groom grow sheet.usda --strands 40 -o f.usda").status, 0);
    let mut found = ["/Fur", "/Fur_2"].map(|path| {
        let fur = data_of(&folder.path().join("f.usda"), path);
        let faces = fur.get(hair::PRIM).unwrap();
        assert!(faces.iter().all(|&face| face == faces[0]));
        (faces[0], fur.get(prim::MATERIAL_BINDING).unwrap().to_string())
    });
    found.sort();
    assert_eq!(found, [(0, "/Red".into()), (1, "/Blue".into())]);
}

#[test]
fn a_groom_in_other_units_is_pointed_out_with_the_flag_that_fits_it() {
    let strand = |index: i32| {
        let x = 10 + index % 3 * 40;
        let z = 10 + index / 3 * 40;
        format!("v {x} 0 {z}\nv {x} 30 {z}\nl -2 -1\n")
    };
    let hair: String = (0..9).map(strand).collect();
    let scalp = SQUARE.replace("v 0 0 0", "v .05 0 .05");
    let folder = folder_with(&[("scalp.obj", &scalp), ("hair.obj", &hair)]);

    let line = "groom bind hair.obj --target scalp.obj -o bound.usda";
    let advice = run(&folder, line).stderr;
    assert!(advice.contains("other units") && advice.contains("with --scale 0.01"), "{advice}");
    assert_eq!(run(&folder, &format!("{line} --scale 0.01")).stderr, "");
    assert!(hair_points(&folder, "bound.usda", 0.0)[1].distance(dvec3(0.1, 0.3, 0.1)) < 1e-6);
}

#[test]
fn fur_is_shared_out_by_area_and_is_the_same_for_the_same_seed() {
    let folder = folder_with(&[("body.usda", TWO_MESHES)]);
    let grow = |seed: u32| {
        let outcome =
            run(&folder, &format!("groom grow body.usda --strands 50 --seed {seed} -o f.usda"));
        assert!(outcome.stdout.contains("10 strands on /Body/Left"), "{}", outcome.stdout);
        assert!(outcome.stdout.contains("40 strands on /Body/Right"));
        fs::read(folder.path().join("f.usda")).unwrap()
    };
    assert!(grow(1) == grow(1) && grow(1) != grow(2));

    let points = hair_points(&folder, "f.usda", 10.0);
    let roots: Vec<_> = points.iter().step_by(5).map(|root| root.y.round()).collect();
    assert_eq!(roots, [vec![1.0; 10], vec![4.0; 40]].concat());
}

#[test]
fn fur_grows_only_where_its_map_is_light() {
    let folder = folder_with(&[("scalp.obj", SQUARE)]);
    let top_right = image::GrayImage::from_raw(2, 2, vec![0, 255, 0, 0]).unwrap();
    top_right.save(folder.path().join("map.png")).unwrap();

    let outcome = run(&folder, "groom grow scalp.obj --strands 200 --density map.png -o f.usda");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let points = hair_points(&folder, "f.usda", 0.0);
    assert_eq!(points.len(), 1000);
    assert!(points.iter().step_by(5).all(|root| root.x > 0.499 && root.z > 0.499));
}

#[test]
fn bad_input_is_refused_in_one_line_and_nothing_is_written() {
    let flat = "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n";
    let files = [("body.usda", TWO_MESHES), ("hair.obj", TWO_STRANDS), ("flat.obj", flat)];
    let folder = folder_with(&files);
    for (line, words) in [
        ("bind body.usda --target hair.obj -o o.usda", ["body.usda", "no BasisCurves"]),
        ("bind hair.obj --target gone.obj -o o.usda", ["gone.obj", "cannot read"]),
        ("bind hair.obj --target flat.obj -o o.usda", ["flat.obj", "no face with an area"]),
        ("bind hair.obj --target body.usda -o body.usda", ["body.usda", "is an input"]),
        ("grow body.usda --mesh /Head --strands 1 -o o.usda", ["/Head", "/Body/Left"]),
        ("grow body.usda --strands 1 --density beard -o o.usda", ["/Body/Left", "beard"]),
        ("grow body.usda --strands 4000000000 -o o.usda", ["limit", "--strands"]),
    ] {
        run(&folder, &format!("groom {line}")).assert_fails_with(&words);
    }
    for line in
        ["--strands 0 -o o.usda", "--strands 1 -o o.usdz", "--strands 1 --length nan -o o.usda"]
    {
        assert_eq!(run(&folder, &format!("groom grow body.usda {line}")).status, 2);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), files.len());
    assert_eq!(fs::read_to_string(folder.path().join("body.usda")).unwrap(), TWO_MESHES);
}

#[test]
fn an_obj_file_keeps_its_materials_alone_and_beneath_fur() {
    let obj = "mtllib my look.mtl\nv 0 0 0\nv 0 0 1\nv 1 0 1\nv 1 0 0\nvt 0 0\n\
               usemtl red\nf 1/1 2/1 3/1\nusemtl wood grain\nf 1/1 3/1 4/1\n";
    let mtl =
        "newmtl red\nKd 1 0 0\nNs 250\nnewmtl wood grain\nmap_Kd -s 2 3 1 oak tree.png\nKd 1 1 1\n";
    let folder =
        folder_with(&[("floor.obj", obj), ("my look.mtl", mtl), ("oak tree.png", "pixels")]);
    assert_eq!(run(&folder, "groom grow floor.obj --strands 20 -o new/f.usda").stderr, "");

    for (file, root) in [("floor.obj", ""), ("new/f.usda", "/World")] {
        let file = folder.path().join(file);
        let subsets = data_of(&file, &format!("{root}/Mesh")).get(mesh::SUBSETS).unwrap();
        let [red, wood] = [0, 1].map(|face| {
            assert_eq!(*subsets[face].get(mesh::SUBSET_INDICES).unwrap(), [face as i32]);
            data_of(&file, &subsets[face].get(mesh::SUBSET_MATERIAL).unwrap().to_string())
        });
        assert_eq!(red.get(material::DIFFUSE_COLOR), Some(Vec3::X));
        assert_eq!(red.get(material::ROUGHNESS), Some(0.5));
        let texture = wood.container(material::DIFFUSE_COLOR).unwrap();
        assert_eq!(texture.get(material::FILE).unwrap().read().unwrap(), b"pixels");
        assert_eq!(texture.get(material::UV_SCALE), Some([2.0, 3.0].into()));
    }
    let fur = data_of(&folder.path().join("new/f.usda"), "/World/Fur");
    assert!(fur.get(prim::MATERIAL_BINDING).unwrap().starts_with("/World/Materials".into()));

    fs::remove_file(folder.path().join("my look.mtl")).unwrap();
    assert!(run(&folder, "inspect floor.obj").stderr.contains("look.mtl"));
}
