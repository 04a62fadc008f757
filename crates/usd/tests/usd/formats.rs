//! Alembic and glTF files, as `files/make_formats.py` writes them.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use fastrand::Rng;
use glam::{DVec3, Vec2, Vec3};
use primrow_scene::schema::{camera, curves, globals, light, mesh, prim, primvars, skel};
use primrow_scene::{Array, Asset, Container, FromSource, Token};
use primrow_usd::{Options, UsdScene};

use crate::mutations::mutate;
use crate::{Folder, assert_says, data, prims, warnings};

fn sample(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/files/formats").join(name)
}

#[track_caller]
fn value<T: FromSource>(data: &Container, at: &str) -> T {
    data.source(at).and_then(|source| source.get_at(0.0)).expect(at)
}

#[test]
fn an_archive_plays_with_every_kind_of_time_sampling() {
    let scene = UsdScene::open(sample("shapes.abc")).unwrap();
    let root = data(&scene, "/");
    let range = [globals::START_TIME, globals::END_TIME, globals::TIME_CODES_PER_SECOND];
    assert_eq!(range.map(|field| root.get(field).unwrap()), [1.0, 20.0, 10.0]);

    // Uniform after two repeats, cyclic, and acyclic.
    for (path, times) in
        [("skin_1", [3.0, 4.5, 6.0]), ("cage", [1.0, 6.5, 12.0]), ("dust", [1.0, 3.5, 20.0])]
    {
        let heights = times.map(|time| {
            scene.set_time(time);
            data(&scene, &format!("/body/{path}")).get(primvars::POINTS).unwrap()[2].y
        });
        assert_eq!(heights, [1.0, 2.5, 4.0], "{path}");
    }

    scene.set_time(1.5);
    let moved = data(&scene, "/body").get(prim::XFORM).unwrap().transform_point3(DVec3::X);
    assert!(moved.distance(DVec3::new(2.0, 1.0, 0.0)) < 1e-9, "{moved}");
    assert_ne!(data(&scene, "/body/dust").get(prim::VISIBILITY), Some(false));
    scene.set_time(2.0);
    assert_eq!(data(&scene, "/body/dust").get(prim::VISIBILITY), Some(false));
}

#[test]
fn an_archives_objects_become_prims() {
    let scene = UsdScene::open(sample("shapes.abc")).unwrap();
    let [warning] = &warnings(&scene)[..] else { panic!("{:?}", warnings(&scene)) };
    assert_says(warning, &["shapes.abc", "NuPatch"]);
    for path in ["/body/skin_1", "/set/again"] {
        let skin = data(&scene, path);
        assert_eq!(skin.get(mesh::ORIENTATION), Some(mesh::LEFT_HANDED));
        assert_eq!(*value::<Array<i32>>(&skin, "primvars/st/indices"), [0, 1, 1]);
        assert_eq!(value::<Token>(&skin, "primvars/st/interpolation"), primvars::FACE_VARYING);
    }
    let cage = data(&scene, "/body/cage");
    assert_eq!(cage.get(mesh::SUBDIVISION_SCHEME), Some(mesh::LOOP));
    assert_eq!(*cage.get(mesh::CORNER_SHARPNESSES).unwrap(), [5.0]);

    let hair = data(&scene, "/body/hair");
    assert_eq!(
        (hair.get(curves::TYPE), hair.get(curves::WRAP)),
        (Some(curves::CUBIC), Some(curves::PINNED))
    );
    assert_eq!(value::<Token>(&hair, "primvars/widths/interpolation"), primvars::VERTEX);
    assert_eq!(
        *value::<Array<Vec2>>(&hair, "primvars/groom_root_uv/value"),
        [Vec2::new(0.25, 0.5)]
    );
    assert_eq!(*value::<Array<i32>>(&hair, "primvars/groom_guide/value"), [1]);
    assert_eq!(data(&scene, "/set/lens").get(camera::HORIZONTAL_APERTURE), Some(36.0));
}

#[test]
fn usd_refers_to_a_whole_archive_and_binds_its_face_sets() {
    let folder = Folder::new();
    folder.write("shapes.abc", fs::read(sample("shapes.abc")).unwrap());
    let scene = folder.open(
        r#"(timeCodesPerSecond = 20)
        def Material "Red" {}
        def "Hero" (references = @shapes.abc@) {
            over "body" { over "skin_1" { over "red" { rel material:binding = </Red> } } }
        }"#,
    );
    let scene = scene.unwrap();
    scene.set_time(9.0);
    assert_eq!(data(&scene, "/Hero/set/again").get(primvars::POINTS).unwrap()[2].y, 2.5);
    let subsets = data(&scene, "/Hero/body/skin_1").get(mesh::SUBSETS).unwrap();
    assert_eq!(*subsets[0].get(mesh::SUBSET_INDICES).unwrap(), [0]);
}

#[test]
fn gltf_animations_are_chosen_by_name() {
    for name in ["rig.gltf", "rig.glb"] {
        for (choice, x, weight) in [
            ("default", 1.0, 0.25),
            ("walk", 1.0, 0.0),
            ("jump", 0.0, 0.0),
            ("sway", 1.125, 0.0),
            ("smile", 0.0, 0.25),
        ] {
            let options = Options::default().time(6.0).variant("/Scene", "animation", choice);
            let scene = UsdScene::open_with(sample(name), options).unwrap();
            assert_eq!(warnings(&scene), [""; 0]);
            assert_eq!(
                data(&scene, "/Scene/hips").get(prim::XFORM).unwrap().w_axis.x,
                x,
                "{choice}"
            );

            let body = data(&scene, "/Scene/body/Mesh");
            let skeleton = data(&scene, &body.get(skel::SKELETON).unwrap().to_string());
            let joint = body.get(skel::JOINT_INDICES).unwrap()[0] as usize;
            let transform = skeleton.get(skel::SKINNING_TRANSFORMS).unwrap()[joint];
            assert_eq!(transform.w_axis.truncate(), DVec3::X * x, "{choice}");
            assert_eq!(*skeleton.get(skel::BLEND_SHAPE_WEIGHTS).unwrap(), [weight], "{choice}");
        }
    }
}

#[test]
fn gltf_keeps_its_morphs_its_look_its_camera_and_its_light() {
    let scene = UsdScene::open(sample("rig.glb")).unwrap();
    let body = data(&scene, "/Scene/body/Mesh");
    let offsets = body.get(skel::BLEND_SHAPES).unwrap()[0].get(skel::OFFSETS).unwrap();
    assert_eq!(*offsets, [Vec3::ZERO, Vec3::ZERO, 2.0 * Vec3::Z]);
    assert_eq!(*value::<Array<Vec2>>(&body, "primvars/st/value"), [Vec2::Y, Vec2::ONE, Vec2::ZERO]);

    let material = data(&scene, &body.get(prim::MATERIAL_BINDING).unwrap().to_string());
    assert_eq!(value::<f32>(&material, "material/roughness"), 0.25);
    let color: Container = value(&material, "material/diffuseColor");
    assert_eq!(value::<Arc<dyn Asset>>(&color, "file").read().unwrap(), b"pixels");
    assert_eq!(value::<Vec2>(&color, "uvTranslation"), Vec2::new(0.5, -2.25));

    let lens = data(&scene, "/Scene/eye/Camera");
    let ratio =
        lens.get(camera::VERTICAL_APERTURE).unwrap() / lens.get(camera::FOCAL_LENGTH).unwrap();
    assert!((ratio - 2.0).abs() < 1e-6);
    assert_eq!(data(&scene, "/Scene/eye/Light").get(light::INTENSITY), Some(3.0));
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = Folder::new();
    let gltf = |rest| format!(r#"{{"asset": {{"version": "2.0"}}, {rest}}}"#).into_bytes();
    let archive = fs::read(sample("shapes.abc")).unwrap();
    let huge = r#""scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"type": "VEC3", "componentType": 5126, "count": 4000000000}]"#;
    for (name, bytes, words) in [
        ("old.abc", b"\x89HDF\r\n\x1a\n".to_vec(), "abcconvert"),
        ("short.abc", archive[..archive.len() / 2].to_vec(), "at byte"),
        ("hero.fbx", b"Kaydara FBX Binary".to_vec(), "unknown kind"),
        (
            "draco.gltf",
            gltf(r#""extensionsRequired": ["KHR_draco_mesh_compression"]"#),
            "KHR_draco",
        ),
        (
            "ring.gltf",
            gltf(r#""scenes": [{"nodes": [0]}], "nodes": [{"children": [0]}]"#),
            "node 0",
        ),
        ("parted.gltf", gltf(r#""buffers": [{"byteLength": 1, "uri": "a%20b.bin"}]"#), "a b.bin"),
        ("huge.gltf", gltf(huge), "times its size"),
        ("empty.glb", b"glTF\x02\0\0\0\0\0\0\0".to_vec(), "byte 8"),
    ] {
        assert_says(UsdScene::open(folder.write(name, bytes)).err().unwrap(), &[name, words]);
    }
}

#[test]
fn damaged_files_are_read_or_refused() {
    let folder = Folder::new();
    for name in ["shapes.abc", "rig.glb", "rig.gltf"] {
        let bytes = fs::read(sample(name)).unwrap();
        let mut read = 0;
        for seed in 0..1500 {
            let damaged = mutate(&mut Rng::with_seed(seed), bytes.clone());
            match UsdScene::open_with(folder.write(name, damaged), Options::default().time(4.5)) {
                Ok(scene) => {
                    // Printing evaluates every leaf.
                    std::hint::black_box(format!("{:?}", prims(&scene)));
                    warnings(&scene).iter().for_each(|warning| assert_says(warning, &[]));
                    read += 1;
                }
                Err(error) => assert_says(&error, &[name]),
            }
        }
        assert!((50..1400).contains(&read), "{read} of {name} were read");
    }
}
