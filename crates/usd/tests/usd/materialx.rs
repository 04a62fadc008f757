//! The includes and the looks of MaterialX documents.

use glam::Vec3;
use primrow_scene::schema::{material, prim};
use primrow_usd::UsdScene;

use crate::{Folder, assert_says, data, prims, warnings};

fn document(body: &str) -> String {
    format!("<materialx version='1.39'>{body}</materialx>")
}

fn preview(name: &str, inputs: &str) -> String {
    format!(
        "<UsdPreviewSurface name='S{name}' type='surfaceshader'>{inputs}</UsdPreviewSurface>
        <surfacematerial name='{name}' type='material'>
            <input name='surfaceshader' type='surfaceshader' nodename='S{name}'/>
        </surfacematerial>"
    )
}

#[test]
fn includes_share_their_nodes_and_are_files_of_the_scene() {
    let folder = Folder::new();
    folder.write("library/maps/grain.png", "pixels");
    let image = "<xi:include href='more.mtlx'/><xi:include href='../wood.mtlx'/>
        <UsdUVTexture name='Grain' type='multioutput'>
            <input name='file' type='filename' value='maps/grain.png'/>
        </UsdUVTexture>";
    folder.write("library/grain.mtlx", document(image));
    let input = "<input name='diffuseColor' type='color3' nodename='Grain' output='rgb'/>";
    let wood = format!("<xi:include href='library/grain.mtlx'/>{}", preview("Wood", input));
    folder.write("wood.mtlx", document(&wood));

    let scene = folder.open("(subLayers = [@wood.mtlx@])").unwrap();
    assert_says(warnings(&scene).concat(), &["wood.mtlx", "more.mtlx", "left out"]);
    let wood = data(&scene, "/MaterialX/Materials/Wood");
    let file = wood.container(material::DIFFUSE_COLOR).unwrap().get(material::FILE).unwrap();
    assert_eq!(file.read().unwrap(), b"pixels");

    for red in [0.25, 0.5] {
        let input = format!("<input name='diffuseColor' type='color3' value='{red}, 0, 0'/>");
        let more = folder.write("library/more.mtlx", document(&preview("Paint", &input)));
        assert!(scene.files().contains(&more));
        let saved = std::slice::from_ref(&more);
        if red == 0.25 { scene.reload() } else { scene.reload_files(saved) }.unwrap();
        let paint = data(&scene, "/MaterialX/Materials/Paint");
        assert_eq!(paint.get(material::DIFFUSE_COLOR), Some(Vec3::X * red));
        assert_eq!(warnings(&scene), [""; 0]);
        let fresh = UsdScene::open(more.with_file_name("../scene.usda")).unwrap();
        assert_eq!(prims(&scene), prims(&fresh));
    }
}

#[test]
fn a_look_binds_materials_beneath_the_model_that_refers_to_it() {
    let looks = "<collection name='legs' includegeom='/Legs' excludegeom='/Legs/Peg'/>
        <look name='Plain'>
            <materialassign name='all' material='Wood' geom='/'/>
        </look>
        <look name='Painted' inherit='Plain'>
            <materialassign name='some' material='Paint' collection='legs'/>
        </look>";
    let folder = Folder::new();
    let parts = "def Cube \"Top\" {}\ndef \"Legs\" {\ndef Cube \"Left\" {}\ndef Cube \"Peg\" {}\n}";
    let open = |looks: &str, metadata: &str| {
        folder.write("a.mtlx", document(&(preview("Wood", "") + &preview("Paint", "") + looks)));
        folder.open(&format!("def Xform \"Table\" ({metadata}) {{\n{parts}\n}}")).unwrap()
    };
    let chosen =
        "references = @a.mtlx@</ModelRoot>\nvariants = { string LookVariant = \"Painted\" }";
    for (metadata, left) in
        [("references = @a.mtlx@</MaterialX/Looks/Plain>", "Wood"), (chosen, "Paint")]
    {
        let scene = open(looks, metadata);
        assert_eq!(warnings(&scene), [""; 0]);
        for (part, name) in [("Top", "Wood"), ("Legs/Left", left), ("Legs/Peg", "Wood")] {
            let bound =
                data(&scene, &format!("/Table/{part}")).get(prim::MATERIAL_BINDING).unwrap();
            assert_eq!(bound.to_string(), format!("/Table/Materials/{name}"));
            assert!(data(&scene, &bound.to_string()).source(material::SURFACE).is_some());
        }
    }

    let unread = looks.replace("geom='/'/>", "geom='/Leg*'/><visibility name='v' geom='/Top'/>");
    assert_says(warnings(&open(&unread, chosen)).concat(), &["a.mtlx", "/Leg*", "visibility"]);
}
