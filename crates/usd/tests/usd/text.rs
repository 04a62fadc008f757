//! Forms of text that USD reads.

use glam::Vec3;
use primrow_scene::schema::prim::WARNINGS;
use primrow_scene::schema::{instancer, primvars, shape};
use primrow_scene::{Array, Token};
use primrow_usd::UsdScene;

use crate::{Folder, assert_says, cases, data, prims, warnings};

#[test]
fn unusual_statements_are_read() {
    for line in [
        "double a = .5",
        "double a = 7.",
        "Vec3f a = (1, 2, 3)",
        "PointIndex[] a = [1]",
        "uint[] a = [1]",
        "asset a = \"file.png\"",
        "token a = </Ball>",
        "double a = 1 (customData = { asset b = @c@ }\n source = @d@)",
        "double größe = 1",
        "// A comment.",
        "int[] a = [1.0, 1e2]",
        "uint64[] a = [18446744073709551615]",
        "bool a = yes",
        "reorder rel a = [</Ball>]",
        "reorder /* why */ double a.connect = </Ball.radius>",
        "double a = AnimationBlock",
        "int[] a = edit [append 1]",
        "future a = 1",
    ] {
        let body = format!("def Sphere \"Ball\" {{\n{line}\ndouble radius = 3\n}}");
        let scene = Folder::new().open(&body).unwrap_or_else(|error| panic!("{line}: {error}"));
        assert_eq!(data(&scene, "/Ball").get(shape::RADIUS), Some(3.0), "{line}");
    }
}

#[test]
fn values_have_their_declared_types() {
    let scene = Folder::new().open(
        "def Cylinder \"A\" {
            double radius.timeSamples = {0: 0, 10: 4}
            double height = -.25e1
            token axis.timeSamples = {0: \"X\"}
        }
        def Points \"B\" {
            PointFloat[] points = [(1., .5, -2)]
        }
        def PointInstancer \"C\" {
            int[] protoIndices = [0, 0]
            uint[] invisibleIds = [1]
        }",
    );
    let scene = &scene.unwrap();
    scene.set_time(2.5);
    let cylinder = data(scene, "/A");
    assert_eq!([shape::RADIUS, shape::HEIGHT].map(|f| cylinder.get(f)), [Some(1.0), Some(-2.5)]);
    assert_eq!(cylinder.get(shape::AXIS), Some(Token::new("X")));
    assert_eq!(data(scene, "/B").get(primvars::POINTS), Some([Vec3::new(1.0, 0.5, -2.0)].into()));
    assert_eq!(data(scene, "/C").get(instancer::MASK), Some(Array::from([true, false])));
}

#[test]
fn flags_and_integers_are_read_in_any_spelling() {
    for (flag, is_set) in [("0.0", false), ("no", false), ("\"False\"", false), ("2", true)] {
        let scene = Folder::new().open(&format!("def \"A\" (active = {flag}) {{}}")).unwrap();
        assert_eq!(prims(&scene).contains_key("/A"), is_set, "{flag}");
    }
    let samples = "int[] protoIndices.timeSamples = {0: [0], 0.5: [1.0, 2e1]}";
    let scene = Folder::new().open(&format!("def PointInstancer \"A\" {{ {samples} }}")).unwrap();
    for (time, indices) in [(0.25, &[0][..]), (0.5, &[1, 20])] {
        scene.set_time(time);
        assert_eq!(data(&scene, "/A").get(instancer::PROTO_INDICES), Some(indices.into()));
    }
}

#[test]
fn every_way_of_saving_reads_the_same() {
    let clean = std::fs::read_to_string(cases().join("gprims.usda")).unwrap();
    let wide = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    let folder = Folder::new();
    let wanted = prims(&UsdScene::open(folder.write("clean.usda", &clean)).unwrap());
    for (name, bytes) in [
        ("mark.usda", format!("\u{feff}{clean}").into_bytes()),
        ("windows.usda", clean.replace('\n', "\r\n").into()),
        ("old mac.usda", clean.replace('\n', "\r").into()),
        ("tabs.usd", clean.replace("    ", "\t").trim_end().into()),
        ("little.usda", wide(u16::to_le_bytes)),
        ("big.usda", wide(u16::to_be_bytes)),
        ("Größe 髪/TEXT.USDC", clean.clone().into()),
    ] {
        let scene = UsdScene::open(folder.write(name, bytes)).unwrap();
        let mut found = prims(&scene);
        if ["mark.usda", "old mac.usda", "little.usda", "big.usda"].contains(&name) {
            let [warning] = &warnings(&scene)[..] else { panic!("{name}") };
            assert_says(warning, &["Pixar's USD will not open", name]);
            found.entry("/".into()).and_modify(|root| root.data = root.data.without(WARNINGS));
        }
        assert_eq!(found, wanted, "{name}");
    }
}

#[test]
fn arguments_for_a_file_format_are_no_part_of_a_path() {
    let folder = Folder::new();
    folder.layer("ball.usda", "def Sphere \"Ball\" { double radius = 2 }");
    let body = "def \"A\" (references = @ball.usda:SDF_FORMAT_ARGS:target=usd@</Ball>) {}";
    assert_eq!(data(&folder.open(body).unwrap(), "/A").get(shape::RADIUS), Some(2.0));
}

#[test]
fn layers_that_are_referred_to_may_be_saved_in_any_way_too() {
    let folder = Folder::new();
    let part = "\u{feff}#usda 1.0\r\ndef Sphere \"Bäll\" {\r\ndouble radius = .5\r\n}\r\n";
    folder.write("Téil 1/髪.usda", part);
    let scene = folder.open("def \"A\" (references = @.\\Téil 1\\髪.usda@</Bäll>) {}").unwrap();
    let [warning] = &warnings(&scene)[..] else { panic!() };
    assert_says(warning, &["髪.usda", "byte-order mark"]);
    assert_eq!(data(&scene, "/A").get(shape::RADIUS), Some(0.5));
}

/// Pixar's USD 26.11 refuses the first of each pair, and opens the second.
#[test]
fn what_only_primrow_opens_gets_a_warning_with_its_line() {
    for (lenient, strict) in [
        ("def \"B\" { def \"C\" {} }", "def \"B\" { def \"C\" {}\n}"),
        ("def \"B\" { double a = 1 }", "def \"B\" { double a = 1; }"),
        ("def \"B\" {};", "def \"B\" {} # A comment."),
        ("def\n\"B\" {}", "def \"B\"\n{}"),
        ("def \"1B\" {}", "def \"Bäll_1\" {}"),
        ("def \"B\" (kind = \"a\", doc = \"b\") {}", "def \"B\" (kind = \"a\"; doc = \"b\") {}"),
        ("def \"B\" (variants = {string a = \"x\" string b = \"y\"}) {}", "def \"B\" (\n) {}"),
        ("double a = 1 double b = 2", "double a = 1; double b = 2"),
        ("double a = 1,", "double a = 1;"),
        ("double a =\n1", "double a = 1"),
        ("double a = 1\n(doc = \"b\")", "double a = 1 (\ndoc = \"b\"\n)"),
        ("int[] a = [1 2]", "int[] a = [\n1,\n2,\n]"),
        ("int[] a = [1,, 2]", "int[] a = []"),
        ("float3 a = (1; 2; 3)", "float3 a = (1, 2, 3,)"),
        ("double a.timeSamples = {1: 1\n2: 2}", "double a.timeSamples = {1: 1, 2: 2}"),
        (
            "variantSet \"v\" = { \"a\" { double a = 1 } }",
            "variantSet \"v\" = { \"a\" {} \"b\" {} }",
        ),
    ] {
        let warnings =
            |text| warnings(&Folder::new().open(&format!("def \"A\" {{\n{text}\n}}")).unwrap());
        assert_eq!(warnings(strict), [""; 0], "{strict}");
        let [warning] = &warnings(lenient)[..] else { panic!("{lenient}") };
        assert_says(warning, &["Pixar's USD will not open", "scene.usda:3:"]);
    }
}

#[test]
fn letters_that_are_not_utf_8_get_a_warning() {
    let folder = Folder::new();
    let file = folder.write("old.usda", b"#usda 1.0\ndef \"A\" (doc = \"T\xeate\") {}\n");
    let [warning] = &warnings(&UsdScene::open(file).unwrap())[..] else { panic!() };
    assert_says(warning, &["old.usda", "save it as UTF-8"]);
}
