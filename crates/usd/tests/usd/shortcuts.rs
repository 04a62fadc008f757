//! Skipping work, where there is nothing to compose or it was done already, changes nothing.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;
use primrow_scene::schema::{prim, primvars, shape};
use primrow_scene::{Array, Asset, DataSource, Field};
use primrow_usd::{Options, UsdScene};

use crate::{Folder, cases, data, prims, scenes_in, warnings};

#[track_caller]
fn assert_same_as_composed(file: &Path, context: &str) {
    let quick = prims(&UsdScene::open(file).unwrap());
    let composed = UsdScene::open_with(file, Options::default().composing_every_prim());
    let composed = prims(&composed.unwrap());
    assert_eq!(Vec::from_iter(quick.keys()), Vec::from_iter(composed.keys()), "{context}");
    for (path, prim) in &quick {
        assert_eq!(prim, &composed[path], "{path} of {context}");
    }
}

#[test]
fn in_the_sample_scenes() {
    for file in [cases(), cases().join("binary")].iter().flat_map(|folder| scenes_in(folder)) {
        assert_same_as_composed(&file, &file.display().to_string());
    }
}

#[test]
fn where_an_arc_leads_to_a_sibling_that_is_a_copy() {
    let folder = Folder::new();
    folder.layer("asset.usda", "def Sphere \"A\" {\ndef Cube \"Part\" {}\n}");
    let copies =
        ["a", "b"].map(|name| format!("def \"{name}\" (references = @asset.usda@</A>) {{}}"));
    for arc in ["references", "payload", "inherits", "specializes"] {
        for (target, kind) in [("/W/b", "Sphere"), ("/W/b/Part", "Cube")] {
            let body = format!(
                "def \"W\" {{\n{}\n}}\ndef \"X\" ({arc} = <{target}>) {{}}",
                copies.join("\n")
            );
            let file = folder.layer("scene.usda", &body);
            assert_eq!(prims(&UsdScene::open(&file).unwrap())["/X"].kind.as_str(), kind, "{body}");
            assert_same_as_composed(&file, &body);
        }
    }
}

#[test]
fn references_to_one_asset_share_only_what_is_the_same_in_each() {
    let folder = Folder::new();
    folder.layer(
        "asset.usda",
        r#"def "A" {
            def Material "Paint" {}
            def Cube "Still" { double size = 3; }
            def Cube "Painted" { rel material:binding = </A/Paint>; }
            def Cube "Growing" { double size.timeSamples = {0: 1, 10: 11}; }
            def Cube "Pointing" { rel primrow:target = </A/Still>; }
            def Cube "Mapped" { asset primrow:map = @`"${MAP}.png"`@; }
            def Cube "Odd" { uniform token[] xformOpOrder = ["odd"]; }
        }"#,
    );
    for name in ["a", "b"] {
        folder.write(&format!("{name}.png"), name);
        let variables = format!("(expressionVariables = {{ string MAP = \"{name}\" }})");
        let prim = "def \"A\" (references = @asset.usda@</A>) {}";
        folder.layer(&format!("{name}.usda"), &format!("{variables}\n{prim}"));
    }
    // A variable on the way adds no spec of a cube, so all three have the same.
    let scene = folder.open(
        r#"def "One" (references = @a.usda@</A>) {}
        def "Two" (references = @b.usda@</A> (offset = -4)) {}
        def "Red" (references = @a.usda@</A>) { color3f[] primvars:displayColor = [(1, 0, 0)]; }"#,
    );
    let scene = scene.unwrap();
    assert!(data(&scene, "/One/Still").is(&data(&scene, "/Two/Still")));

    for (name, size, map, is_red) in
        [("One", 1.0, b"a", false), ("Two", 5.0, b"b", false), ("Red", 1.0, b"a", true)]
    {
        let path = |part| primrow_scene::Path::new(&format!("/{name}/{part}"));
        let part = |part| data(&scene, &path(part).to_string());
        assert_eq!(part("Painted").get(prim::MATERIAL_BINDING), Some(path("Paint")));
        assert_eq!(part("Growing").get(shape::SIZE), Some(size));
        let target = DataSource::from(vec![path("Still")]);
        assert_eq!(part("Pointing").source("primrow/target"), Some(&target));
        let file = part("Mapped").get(Field::<Arc<dyn Asset>>::new("primrow/map")).unwrap();
        assert_eq!(file.read().unwrap(), map);
        let color = primvars::DISPLAY_COLOR.locator().child(primvars::VALUE.name());
        let red = DataSource::from(Array::from([Vec3::X]));
        assert_eq!(part("Still").source(color), is_red.then_some(&red));
        assert!(warnings(&scene).iter().any(|it| it.starts_with(&format!("/{name}/Odd: "))));
    }
}
