//! Skipping composition where there is nothing to compose changes nothing.

use std::path::Path;

use primrow_usd::{Options, UsdScene};

use crate::{Folder, cases, prims, scenes_in};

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
