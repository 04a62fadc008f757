//! Models that are drawn as cards, a box or axes.

use glam::{Vec2, Vec3};
use primrow_scene::schema::{material, prim, primvars};
use primrow_scene::{Array, Path, SceneIndex};
use primrow_usd::UsdScene;

use crate::{Folder, assert_says, data, prims, warnings};

/// Its parts reach from (-1, -1, -1) to (5, 2, 2). The guide and the hidden one don't count.
const PROP: &str = r#"def Xform "Prop" (kind = "component") {
    def Sphere "Ball" {}
    def Xform "Arm" {
        double3 xformOp:translate = (3, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
        def Points "Tip" { point3f[] points = [(0, 0, 0), (2, 2, 2)]; }
    }
    def Cube "Guide" { double size = 99; uniform token purpose = "guide"; }
    def Cube "Hidden" { double size = 99; token visibility = "invisible"; }
}"#;

fn set(mode: &str, metadata: &str, more: &str) -> String {
    format!(
        r#"def Xform "Set" {{
            uniform token model:drawMode = "{mode}"
            def "A" (references = @props/prop.usda@</Prop>; {metadata}) {{
                {more}
            }}
        }}"#
    )
}

fn children(scene: &UsdScene) -> Vec<&'static str> {
    scene.view().children("/Set/A".into()).iter().map(|path| path.name().as_str()).collect()
}

fn span(scene: &UsdScene, path: &str) -> [Vec3; 2] {
    let points = data(scene, path).get(primvars::POINTS).unwrap();
    [Vec3::min, Vec3::max].map(|pick| points.iter().copied().reduce(pick).unwrap())
}

#[test]
fn a_box_takes_the_place_of_a_component_or_of_its_instance() {
    let folder = Folder::new();
    folder.layer("props/prop.usda", PROP);
    for metadata in ["", "instanceable = true"] {
        let scene = folder.open(&set("bounds", metadata, "")).unwrap();
        assert_eq!((children(&scene), warnings(&scene)), (vec!["Bounds"], Vec::new()));
        assert_eq!(span(&scene, "/Set/A/Bounds"), [Vec3::NEG_ONE, Vec3::new(5.0, 2.0, 2.0)]);
    }
    let hint = "float3[] extentsHint = [(0, 0, 0), (1, 2, 3), (9, 9, 9), (-9, -9, -9)]";
    let scene = folder.open(&set("bounds", "", hint)).unwrap();
    assert_eq!(span(&scene, "/Set/A/Bounds"), [Vec3::ZERO, Vec3::new(1.0, 2.0, 3.0)]);
}

#[test]
fn a_reload_follows_the_mode_and_the_parts() {
    let folder = Folder::new();
    folder.layer("props/prop.usda", PROP);
    let scene = folder.open(&set("default", "", "")).unwrap();
    let is_off = "uniform bool model:applyDrawMode = false";
    let larger = PROP.replace("(3, 0, 0)", "(30, 0, 0)");
    for (mode, more, prop, count) in [
        ("origin", "", PROP, 1),
        ("cards", "", PROP, 6),
        ("cards", "", &larger, 6),
        ("cards", is_off, PROP, 4),
    ] {
        folder.layer("props/prop.usda", prop);
        let file = folder.layer("scene.usda", &set(mode, "", more));
        scene.reload().unwrap();
        assert_eq!(children(&scene).len(), count, "{mode}");
        assert_eq!(prims(&scene), prims(&UsdScene::open(file).unwrap()), "{mode}");
    }
}

#[test]
fn a_mode_reaches_the_components_inside_an_instance() {
    let folder = Folder::new();
    folder.layer("props/prop.usda", &format!("def Xform \"Prop\" {{\n{PROP}\n}}"));
    let scene = folder.open(&set("origin", "instanceable = true", "")).unwrap();
    let all = prims(&scene);
    assert!(all.keys().any(|path| path.ends_with("/Prop/Origin")), "{:?}", all.keys());
    assert!(all.keys().all(|path| !path.ends_with("/Ball")));
}

#[test]
fn cards_find_their_textures_and_show_them_from_both_sides() {
    let folder = Folder::new();
    folder.write("props/fr@@@nt.png", "");
    let textured = "{\nasset model:cardTextureYNeg = @@@./fr\\@@@nt.png@@@\n";
    folder.layer("props/prop.usda", &PROP.replacen('{', textured, 1));
    let scene =
        folder.open(&set("cards", "", "uniform token model:cardGeometry = \"box\"")).unwrap();
    assert_eq!((children(&scene), warnings(&scene)), (vec!["YPos", "YNeg"], Vec::new()));

    for (card, y) in [("/Set/A/YPos", 2.0), ("/Set/A/YNeg", -1.0)] {
        assert_eq!(span(&scene, card), [Vec3::new(-1.0, y, -1.0), Vec3::new(5.0, y, 2.0)]);
        let card = data(&scene, card);
        let uvs = card.container(primvars::PRIMVARS.locator().child(material::ST)).unwrap();
        let uvs: Array<Vec2> = uvs.source(primvars::VALUE).unwrap().get_at(0.0).unwrap();
        for (point, uv) in card.get(primvars::POINTS).unwrap().iter().zip(uvs.iter()) {
            assert_eq!(*uv, Vec2::new((point.x + 1.0) / 6.0, (point.z + 1.0) / 3.0));
        }
        let look: Path = card.get(prim::MATERIAL_BINDING).unwrap();
        let look = data(&scene, &look.to_string());
        let file = look.container(material::DIFFUSE_COLOR).unwrap().get(material::FILE).unwrap();
        assert!(file.name().ends_with("fr@@@nt.png"), "{}", file.name());
    }
}

#[test]
fn simple_cards_are_inherited_and_leave_out_those_of_the_up_axis() {
    let folder = Folder::new();
    folder.layer("props/prop.usda", PROP);
    let visibility = |name| format!("uniform token model:cardVisibility = \"{name}\"\n");
    for (up, own, expected) in [
        ("Y", "inherited", &["XPos", "XNeg", "ZPos", "ZNeg"][..]),
        ("Z", "inherited", &["XPos", "XNeg", "YPos", "YNeg"]),
        ("Z", "full", &["XPos", "XNeg", "YPos", "YNeg", "ZPos", "ZNeg"]),
    ] {
        let set = set("cards", "", &visibility(own)).replacen(
            '\n',
            &format!("\n{}", visibility("simple")),
            1,
        );
        let scene = folder.open(&format!("(upAxis = \"{up}\")\n{set}")).unwrap();
        assert_eq!((&*children(&scene), warnings(&scene)), (expected, Vec::new()));
    }
}

#[test]
fn a_box_is_measured_at_the_start_and_without_what_resets_its_transform() {
    let folder = Folder::new();
    let moving = PROP.replace(" = (3, 0, 0)", ".timeSamples = {0: (3, 0, 0), 9: (7, 0, 0)}");
    folder.layer("props/prop.usda", &moving);
    let scene = folder.open(&format!("(startFrame = 9)\n{}", set("bounds", "", ""))).unwrap();
    assert_eq!(span(&scene, "/Set/A/Bounds")[1].x, 9.0);

    folder
        .layer("props/prop.usda", &PROP.replace("[\"xformOp", "[\"!resetXformStack!\", \"xformOp"));
    let scene = folder.open(&set("bounds", "", "")).unwrap();
    assert_eq!(span(&scene, "/Set/A/Bounds"), [Vec3::NEG_ONE, Vec3::ONE]);
    assert_says(warnings(&scene).concat(), &["/Set/A", "resets", "extentsHint"]);
}

#[test]
fn a_model_that_is_a_gprim_is_drawn_in_full_with_a_warning() {
    let mode = "uniform token model:drawMode = \"bounds\"";
    for (metadata, more) in
        [("kind = \"component\"", ""), ("", "uniform bool model:applyDrawMode = 1")]
    {
        let scene =
            Folder::new().open(&format!("def Cube \"A\" ({metadata}) {{\n{mode}\n{more}\n}}"));
        assert_says(warnings(&scene.unwrap()).concat(), &["/A", "bounds", "in full"]);
    }
}
