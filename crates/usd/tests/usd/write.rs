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

/// What `write` adds to an open prim, or why the layer is refused.
fn in_prim(write: impl FnOnce(&mut LayerWriter)) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("layer.usda");
    let mut layer = LayerWriter::create(&file, Metadata::NONE).unwrap();
    layer.def("", "A", Metadata::NONE);
    write(&mut layer);
    let outcome = layer.finish().map_err(|error| error.to_string());
    assert_eq!(file.exists(), outcome.is_ok());
    outcome.map(|()| {
        primrow_usd::UsdScene::open(&file).unwrap();
        fs::read_to_string(file).unwrap()
    })
}

/// Any text, as a program's own literal may spell it.
struct Raw(&'static str);

impl Literal for Raw {
    fn spell(&self, text: &mut String) {
        text.push_str(self.0);
    }
}

/// Each line of the file is a verdict of Pixar's USD, which `check_statements.py` confirms.
#[test]
fn a_statement_is_refused_unless_usd_parses_it() {
    for line in include_str!("../files/statements.txt").lines() {
        let [verdict, place, statement] = Vec::from_iter(line.splitn(3, ' '))[..] else { panic!() };
        let (left, value) = statement.split_once(" = ").unwrap();
        let metadata = Metadata::new().set(left, Raw(value));
        let outcome = match place {
            "property" => in_prim(|layer| {
                let (type_name, name) = left.rsplit_once(' ').unwrap();
                layer.attribute(type_name, name, Raw(value));
            }),
            "prim" => in_prim(|layer| layer.def("", "B", &metadata)),
            "attribute" => in_prim(|layer| layer.declare("float", "a", &metadata)),
            _ => {
                let layer = LayerWriter::from_file(tempfile::tempfile().unwrap(), "a", &metadata);
                layer.finish().map(|()| String::new()).map_err(|error| error.to_string())
            }
        };
        assert_eq!(outcome.is_ok(), verdict == "parses", "{line}: {outcome:?}");
    }
}

#[test]
fn a_layer_whose_parts_are_out_of_place_is_refused() {
    let none = Metadata::NONE;
    let in_set = |write: &dyn Fn(&mut LayerWriter)| {
        in_prim(|layer| {
            layer.variant_set("look");
            write(layer);
        })
    };
    let twice = |write: &dyn Fn(&mut LayerWriter, &str), words: [&str; 2]| {
        in_prim(|layer| words.iter().for_each(|word| write(layer, word)))
    };
    let child = |layer: &mut LayerWriter, name: &str| {
        layer.over(name, none);
        layer.end();
    };
    for (outcome, cause) in [
        (twice(&child, ["B", "B"]), "\"B\" already"),
        (twice(&|it, kind| it.attribute(kind, "a", 1), ["int", "float"]), "before as \"int\""),
        (twice(&|it, kind| it.declare(kind, "a", none), ["int", "uniform int"]), "before as"),
        (twice(&|it, _| it.end(), ["", ""]), "never opened"),
        (in_prim(|it| it.def("def", "B", none)), "not a valid prim"),
        (in_prim(|it| it.variant("red", none)), "outside any variant set"),
        (in_prim(|it| it.variant_set("my look")), "not a valid variant"),
        (in_prim(|it| it.relationship("a", &["/My Mesh"])), "`</My Mesh>`"),
        (in_prim(|it| it.relationship("a", &["/B", "/B"])), "each item once"),
        (in_prim(|it| it.connect("float", "a", "")), "path of a prim or a property"),
        (in_prim(|it| it.connect("rel", "a", "/B")), "targets only"),
        (in_prim(|it| it.time_samples("float3", "a", [(0.0, 1.0)])), "in a: expected `(`"),
        (in_set(&|_| {}), "has no variant"),
        (in_set(&|it| it.variant("dark red", none)), "not a valid variant"),
        (in_set(&|it| it.variant_set("size")), "outside any prim"),
        (in_set(&|it| it.def("", "B", none)), "none of its variants"),
        (in_set(&|it| it.attribute("int", "a", 1)), "outside any prim"),
    ] {
        assert!(outcome.as_ref().is_err_and(|it| it.contains(cause)), "{cause}: {outcome:?}");
    }
    assert!(twice(&child, ["B", "C"]).is_ok());
    assert!(twice(&|it, kind| it.attribute(kind, "a", 1), ["custom int", "int"]).is_ok());
}
