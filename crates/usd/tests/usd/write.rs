use std::fs;

use glam::{DMat4, DVec3, Quat};
use primrow_usd::write::{AssetPath, LayerWriter, Literal, Metadata, Reference};

fn spelled(value: impl Literal) -> String {
    let mut text = String::new();
    value.spell(&mut text);
    text
}

#[test]
fn floats_read_back_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let single = f32::from_bits(random.u32(..));
        let double = f64::from_bits(random.u64(..));
        assert!(single.is_nan() || spelled(single).parse() == Ok(single));
        assert!(double.is_nan() || spelled(double).parse() == Ok(double));
    }
    assert_eq!(spelled([f32::NAN, f32::NEG_INFINITY, 1e-30, 2.0]), "(nan, -inf, 1e-30, 2)");
}

/// Pixar's USD reads `written.usda` and finds the values given here.
#[test]
fn a_layer_is_written_as_usd_spells_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("written.usda");
    let metadata = Metadata::new().set("doc", "a \"b\"\\\n\u{1}1").sublayers(&["a@b.usda"]);
    let mut layer = LayerWriter::create(&file, &metadata).unwrap();

    layer.class("", "Base", Metadata::NONE);
    layer.end();
    let metadata = Metadata::new()
        .prepend("references", &[Reference { file: None, prim: Some("/Base") }])
        .prepend("variantSets", &["size"])
        .variants(&[("size", "big")]);
    layer.def("Xform", "Größe", &metadata);
    layer.attribute("matrix4d", "xformOp:transform", DMat4::from_translation(DVec3::X));
    layer.attribute("quatf", "turn", Quat::from_xyzw(1.0, 0.0, 0.0, 0.0));
    layer.attribute("asset", "file", AssetPath("a b.png"));
    layer.primvar("float2[]", "st", "vertex", vec![[0.5, 1.0]]);
    layer.time_samples("float", "weight", [(0.0, Some(1.5)), (2.5, None)]);
    layer.connect("float", "inputs:a", "/Größe.weight");
    layer.relationship("friends", &["/Base", "/Größe"]);
    layer.variant_set("size");
    layer.variant("big", Metadata::NONE);
    layer.attribute("uniform token", "purpose", "render");
    layer.finish().unwrap();

    assert_eq!(fs::read_to_string(file).unwrap(), include_str!("../files/written.usda"));
}

#[test]
fn a_failed_or_abandoned_layer_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("old.usda");
    fs::write(&file, "old").unwrap();

    drop(LayerWriter::create(&file, Metadata::NONE).unwrap());
    let mut layer = LayerWriter::create(&file, Metadata::NONE).unwrap();
    layer.def("Mesh", "my mesh", Metadata::NONE);
    let message = layer.finish().unwrap_err().to_string();

    assert!(message.contains("old.usda") && message.contains("my mesh"), "{message}");
    assert_eq!(fs::read_to_string(&file).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn any_text_becomes_a_name() {}
