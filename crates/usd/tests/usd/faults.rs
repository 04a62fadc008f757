//! What is said about files that are missing, wrong or too large.

use std::fmt::Write;

use primrow_scene::schema::shape;
use primrow_usd::{Error, Options, UsdScene};

use crate::{Folder, assert_says, cases, data, prims, warnings};

/// Opens a scene that has the prim `/Good`, and returns its only warning.
#[track_caller]
fn only_warning(folder: &Folder, body: &str) -> String {
    let scene = folder.open(&format!("{body}\ndef Cube \"Good\" {{}}")).unwrap();
    assert!(prims(&scene).contains_key("/Good"));
    let warnings = warnings(&scene);
    assert_eq!(warnings.len(), 1, "{warnings:?} for {body}");
    warnings.concat()
}

#[test]
fn a_root_that_cannot_be_read_is_an_error() {
    let folder = Folder::new();
    let fault = |file| UsdScene::open(file).unwrap_err();
    assert_says(fault(folder.0.path().join("none.usd")), &["none.usd", "check the path"]);
    assert_says(fault(folder.0.path().into()), &["not a file"]);
    assert_says(fault(folder.write("empty.usd", "")), &["empty.usd", "not a USD file"]);
    assert_says(
        fault(folder.write("photo.usdz", b"\x89PNG\r\n")),
        &["photo.usdz", "not a readable"],
    );
    let pointer = folder.write("big.usd", "version https://git-lfs.github.com/spec/v1\n");
    assert_says(fault(pointer), &["big.usd", "git lfs pull"]);
    assert_says(fault(folder.write("cut.usdc", "PXR-USDC")), &["cut.usdc", "not a readable"]);
}

#[test]
fn a_syntax_error_names_its_line() {
    for (body, line, words) in [
        ("def Cube \"A\" {\n  double size = \n}", 4, "a value"),
        ("def Cube \"A\" {\n  float3 v = (1, 2)\n}", 3, "3 numbers"),
        ("# .5\ndef Cube \"A\" {\n  double size = .5\n  string s = \"open\n}", 5, "never closed"),
        ("def Cube \"A\" (\n  active = flase\n) {}", 3, "`true` or `false`"),
        ("def Cube \"A\" {}\ndef Cube \"A\" {}", 3, "already"),
        ("def Cube \"A\" {\n  double size = 1\n", 5, "end of the file"),
        ("def Cube \"A\" {\n  double size = \"\x1b[2J\"\n}", 3, ""),
    ] {
        let error = Folder::new().open(body).unwrap_err();
        assert_says(error, &[&format!("scene.usda:{line}:"), words]);
    }
}

#[test]
fn a_missing_or_broken_part_is_a_warning() {
    let folder = Folder::new();
    folder.layer("broken.usda", "def Cube \"A\" {");
    folder.layer("bare.usda", "def Cube \"A\" {}");
    let clips = |files: &str| {
        format!(
            "def \"A\" (clips = {{ dictionary walk = {{\n{files}\nstring primPath = \"/A\"\n}} }}) {{}}"
        )
    };
    for (body, words) in [
        ("(subLayers = [@gone.usda@])", &["/: ", "sublayer", "gone.usda", "missing"][..]),
        ("(subLayers = [@broken.usda@])", &["sublayer", "broken.usda:3"]),
        ("def \"A\" (references = @gone.usda@) {}", &["/A: ", "reference", "gone.usda"]),
        ("def \"A\" (payload = @broken.usda@</A>) {}", &["/A: ", "payload", "broken.usda:3"]),
        ("def \"A\" (references = @bare.usda@) {}", &["/A: ", "defaultPrim"]),
        ("def \"A\" (references = @bare.usda@</B>) {}", &["/A: ", "no prim /B"]),
        ("def DomeLight \"A\" {\nasset inputs:texture:file = @sky.png@\n}", &["/A: ", "sky.png"]),
        ("def Cube \"A\" {\nrel material:binding = </None>\n}", &["/A: ", "no material at /None"]),
        (
            "def \"A\" (kind = \"component\") {\nuniform token model:drawMode = \"cards\"\n}",
            &["/A: ", "cards", "extentsHint"],
        ),
        (
            "def SkelRoot \"A\" {\ndef Skeleton \"S\" {}\n\
             def Mesh \"M\" (apiSchemas = [\"SkelBindingAPI\"]) {\nrel skel:skeleton = </A/S>\n\
             int[] primvars:skel:jointIndices = [0]\n\
             float[] primvars:skel:jointWeights.timeSamples = {0: [1], 1: [0]}\n}\n}",
            &["/A/M: ", "weights change over time"],
        ),
        (
            "def \"A\" (apiSchemas = [\"CollectionAPI:c\"]) {\n\
             uniform pathExpression collection:c:membershipExpression = \"//Good\"\n}",
            &["/A: ", "path expression"],
        ),
        (
            &clips("asset[] assetPaths = [@gone.usda@]\ndouble2[] active = [(0, 0)]"),
            &["walk", "gone"],
        ),
        (&clips("asset[] assetPaths = [@bare.usda@]\ndouble2[] active = [(0, 3)]"), &["no clip 3"]),
        (
            &clips(
                "string templateAssetPath = \"c.#.usda\"\ndouble templateStartTime = 0\n\
                 double templateEndTime = 1e12\ndouble templateStride = 1",
            ),
            &["100000 clips"],
        ),
    ] {
        assert_says(only_warning(&folder, body), words);
    }
}

#[test]
fn a_cycle_is_reported_and_cut() {
    let folder = Folder::new();
    folder.layer("below.usda", "(subLayers = [@scene.usda@])");
    folder.layer("other.usda", "def \"B\" (references = @scene.usda@</A>) {}");
    for body in [
        "(subLayers = [@below.usda@])",
        "def \"A\" (references = @other.usda@</B>) {}",
        "def \"A\" {\ndef \"B\" (references = </A>) {}\n}",
        "def \"A\" {\ndef \"B\" (inherits = </A>) {}\n}",
    ] {
        assert_says(only_warning(&folder, body), &["cycle"]);
    }
}

#[test]
fn a_cycle_of_classes_beneath_a_root_prim_is_reported() {
    for classes in [
        "def Cube \"A\" (inherits = </W/A>) {}",
        "def Cube \"A\" (inherits = </W/B>) {}\nclass \"B\" (specializes = </W/A>) {}",
        "def Cube \"A\" (inherits = </W/A/B>) {\ndef \"B\" {}\ndef \"C\" (payload = </Good>) {}\n}",
    ] {
        let body = format!("def Cube \"Good\" {{}}\ndef \"W\" {{\n{classes}\n}}");
        let scene = Folder::new().open(&body).unwrap();
        assert_says(warnings(&scene).concat(), &["/W/A: ", "cycle"]);
        assert_eq!(prims(&scene)["/W/A"].kind.as_str(), "Cube");
    }
}

#[test]
fn a_prim_that_holds_itself_by_way_of_a_class_is_cut() {
    let body = r#"
        def "A" { def "y" (specializes = </B>) {} }
        def "B" { def Cube "y" (references = </A/y>) {} }
        def "C" (inherits = </B>) {}
    "#;
    let scene = Folder::new().open(body).unwrap();
    assert_says(warnings(&scene).concat(), &["cycle"]);
    assert!(prims(&scene).len() < 20);
}

#[test]
fn a_warning_names_the_prims_of_a_cycle() {
    for file in ["hang_three_arcs.usda", "slow_two_arcs.usda"] {
        let scene = UsdScene::open(cases().join("faults").join(file)).unwrap();
        assert_says(warnings(&scene).concat(), &["cycle", "</Set/Table", file]);
        assert!(prims(&scene).values().any(|prim| prim.kind.as_str() == "Cube"), "{file}");
    }
}

#[test]
fn a_long_chain_of_references_is_no_cycle() {
    let link = |n| format!("def \"a{n}\" (references = </a{}>) {{}}\n", n + 1);
    let chain: String = (0..150).map(link).collect();
    let scene = Folder::new().open(&(chain + "def Cube \"a150\" {}")).unwrap();
    assert_eq!((prims(&scene)["/a0"].kind.as_str(), warnings(&scene)), ("Cube", vec![]));
}

#[test]
fn a_string_of_a_binary_layer_may_be_latin_1() {
    let scene = UsdScene::open(cases().join("faults/latin1.usdc")).unwrap();
    assert_eq!(warnings(&scene), [""; 0]);
    assert!(prims(&scene).len() > 1);
}

#[test]
fn an_asset_may_be_nested_in_itself() {
    let folder = Folder::new();
    folder.layer("link.usda", "def \"Link\" {\ndef Cube \"End\" (inherits = </_End>) {}\n}");
    let link = "def \"Next\" (references = @link.usda@</Link>) {\nover \"End\" {\n";
    let scene = folder.open(&(link.repeat(12) + &"}\n".repeat(24))).unwrap();
    assert_eq!(warnings(&scene), [""; 0]);
    assert_eq!(prims(&scene)[&"/Next/End".repeat(12)].kind.as_str(), "Cube");
}

#[test]
fn arcs_that_fan_out_are_read_up_to_their_limit() {
    let fan = |levels: usize| {
        let level = |n| {
            let arcs = format!("references = [</a{0}>, </b{0}>]", n + 1);
            format!("def \"a{n}\" ({arcs}) {{}}\ndef \"b{n}\" ({arcs}) {{}}\n")
        };
        let last = format!("def Cube \"a{levels}\" {{}}\ndef \"b{levels}\" {{}}\n");
        Folder::new().open(&(0..levels).map(level).chain([last]).collect::<String>())
    };
    assert_eq!(prims(&fan(9).unwrap())["/a0"].kind.as_str(), "Cube");
    assert_says(fan(40).unwrap_err(), &["the arcs of /a0", "more than 20000"]);
}

#[test]
fn a_value_that_is_not_read_is_named_unless_a_stronger_one_hides_it() {
    for file in ["parts/unread.usda", "parts/unread.usdc"] {
        let scene = UsdScene::open(cases().join(file)).unwrap();
        assert_eq!(data(&scene, "/Ball").get(shape::RADIUS), Some(3.0));
        let warnings = warnings(&scene);
        assert_eq!(warnings.len(), 4, "{warnings:?}");
        let wanted = [
            "animation block of blocked",
            "array edit of edited",
            "array edit of sampled",
            "unknown type of strange",
        ];
        assert_says(warnings.concat(), &wanted);
    }
}

#[test]
fn scenes_open_on_every_thread_of_rayon_at_once() {
    let folder = Folder::new();
    let body = String::from_iter((0..5000).map(|n| format!("def Cube \"c{n}\" {{}}\n")));
    let file = folder.layer("many.usda", &body);
    let counts = rayon::broadcast(|_| prims(&UsdScene::open(&file).unwrap()).len());
    assert!(counts.iter().all(|&count| count == 5001));
}

#[test]
fn an_unknown_variant_lists_the_known_ones() {
    let open = |prim, choice| {
        let options = Options::default().variant(prim, "size", choice);
        UsdScene::open_with(cases().join("composition.usda"), options)
    };
    assert_says(open("/Late", "huge").unwrap_err(), &["/Late", "size=huge", "large|small"]);
    assert!(matches!(open("/Nowhere", "large"), Err(Error::NoPrim(_))));
    assert!(prims(&open("/Late", "large").unwrap()).contains_key("/Late/Flag"));
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    let nested = |depth: usize| "def \"a\" {\n".repeat(depth) + &"}\n".repeat(depth);
    assert_eq!(prims(&Folder::new().open(&nested(2500)).unwrap()).len(), 2501);
    assert_says(Folder::new().open(&nested(100_000)).unwrap_err(), &["4096 deep"]);
    let tuples = format!("def \"a\" {{\nint[] a = {}\n}}", "[".repeat(100_000));
    assert_says(Folder::new().open(&tuples).unwrap_err(), &["scene.usda:3:"]);
}

#[test]
fn references_that_multiply_are_refused() {
    let mut body = "class \"L0\" {\ndef Cube \"Cube\" {}\n}\n".to_owned();
    for level in 1..=12 {
        let child = |n| format!("def \"c{n}\" (references = </L{}>) {{}}\n", level - 1);
        writeln!(body, "def \"L{level}\" {{\n{}}}", String::from_iter((0..10).map(child))).unwrap();
    }
    assert_says(Folder::new().open(&body).unwrap_err(), &["more than 20000000 prims"]);

    // Instances that hold a light are expanded.
    let lit =
        body.replace("Cube \"", "SphereLight \"").replace("(ref", "(instanceable = true\nref");
    assert_says(Folder::new().open(&lit).unwrap_err(), &["more than 20000000 prims"]);
}
