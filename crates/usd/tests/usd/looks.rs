//! Materials, lights, subsets and inherited primvars.

use glam::{DVec3, Vec2, Vec3};
use primrow_scene::schema::{material, mesh, prim, primvars};
use primrow_scene::{Array, Path, Token};

use crate::{Folder, assert_says, data, warnings};

const MATERIAL: &str = r#"
def Material "Wood" {
    token inputs:coordinates = "uvMap"
    token outputs:surface.connect = </Wood/Surface.outputs:surface>
    def Shader "Surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </Wood/Graph.outputs:color>
    }
    def NodeGraph "Graph" {
        color3f outputs:color.connect = </Wood/Image.outputs:rgb>
    }
    def Shader "Image" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @maps/grain.png@
        token inputs:wrapS = "mirror"
        float2 inputs:st.connect = </Wood/Place.outputs:result>
    }
    def Shader "Place" {
        uniform token info:id = "UsdTransform2d"
        float2 inputs:scale = (2, 3)
        float2 inputs:in.connect = </Wood/Reader.outputs:result>
    }
    def Shader "Reader" {
        uniform token info:id = "UsdPrimvarReader_float2"
        token inputs:varname.connect = </Wood.inputs:coordinates>
    }
}"#;

#[test]
fn a_network_becomes_a_surface_whose_files_lie_beside_its_layer() {
    let folder = Folder::new();
    folder.layer("library/wood.usda", MATERIAL);
    folder.write("library/maps/grain.png", "pixels");
    let scene = folder.open("def \"M\" (references = @library/wood.usda@</Wood>) {}").unwrap();
    assert_eq!(warnings(&scene), [""; 0]);

    let surface = data(&scene, "/M");
    let texture = surface.container(material::DIFFUSE_COLOR).unwrap();
    assert_eq!(texture.get(material::FILE).unwrap().read().unwrap(), b"pixels");
    assert_eq!(texture.get(material::PRIMVAR), Some(Token::new("uvMap")));
    assert_eq!(texture.get(material::WRAP_S), Some(Token::new("mirror")));
    assert_eq!(texture.get(material::UV_SCALE), Some(Vec2::new(2.0, 3.0)));
}

#[test]
fn another_kind_of_surface_is_named_in_a_warning() {
    let scene = Folder::new().open(&MATERIAL.replace("UsdPreviewSurface", "PxrSurface")).unwrap();
    assert_says(warnings(&scene).concat(), &["/Wood", "PxrSurface", "display colour"]);
}

#[test]
fn subsets_bind_and_constant_primvars_are_inherited() {
    let body = r#"
        def Material "Paint" {}
        def Xform "Group" {
            color3f[] primvars:displayColor = [(1, 0, 0)]
            float[] primvars:displayOpacity = [0.5] (interpolation = "vertex")
            def Mesh "Mesh" {
                def GeomSubset "Top" {
                    int[] indices = [1]
                    rel material:binding = </Paint>
                }
                def GeomSubset "Unbound" {
                    int[] indices = [0]
                }
            }
        }"#;
    let found = data(&Folder::new().open(body).unwrap(), "/Group/Mesh");
    let color = found.container(primvars::DISPLAY_COLOR).unwrap().get(primvars::VALUE);
    assert_eq!(color, Some(vec![Vec3::X].into()));
    assert_eq!(found.container(primvars::DISPLAY_OPACITY), None);

    let [subset] = found.get(mesh::SUBSETS).unwrap().try_into().unwrap();
    assert_eq!(subset.get(mesh::SUBSET_INDICES), Some(Array::from([1])));
    assert_eq!(subset.get(mesh::SUBSET_MATERIAL), Some(Path::new("/Paint")));
}

#[test]
fn the_newer_dome_has_its_pole_where_it_says() {
    for (up, kind, axis, pole) in [
        ("Z", "DomeLight_1", "scene", DVec3::Z),
        ("Z", "DomeLight_1", "Y", DVec3::Y),
        ("Y", "DomeLight_1", "Z", DVec3::Z),
        ("Y", "DomeLight_1", "scene", DVec3::Y),
        ("Z", "DomeLight", "scene", DVec3::Y),
    ] {
        let body = format!("(upAxis = {up:?})\ndef {kind} \"Sky\" {{ token poleAxis = {axis:?} }}");
        let rotation = data(&Folder::new().open(&body).unwrap(), "/Sky").get(prim::XFORM);
        assert!(rotation.unwrap_or_default().transform_vector3(DVec3::Y).abs_diff_eq(pole, 1e-9));
    }
}

#[test]
fn what_a_schema_asks_for_in_vain_gives_one_warning() {
    let folder = Folder::new();
    for (kind, schema, properties, word) in [
        ("Mesh", "MaterialBindingAPI", "rel material:binding:full = </A>", "purpose full"),
        ("Xform", "VisibilityAPI", "token renderVisibility = \"invisible\"", "renderVisibility"),
        ("Xform", "MotionAPI", "float motion:blurScale = 0", "blurScale"),
        ("Scope", "ColorSpaceAPI", "token colorSpace:name = \"lin_ap1_scene\"", "lin_ap1_scene"),
        ("Camera", "BackPlateAPI:plate", "", "back plate"),
        ("Points", "", "color3f[] primvars:displayColor = [] (colorSpace = \"acescg\")", "acescg"),
        ("RectLight", "", "color3f inputs:color = (1, 0, 0) (colorSpace = \"acescg\")", "acescg"),
        ("RectLight", "", "float inputs:intensity.connect = </A.inputs:other>", "connection"),
        ("Material", "", "token outputs:volume.connect = </A/Fog.outputs:out>", "volume"),
        ("GeomSubset", "", "rel material:binding = </A>", "faces"),
    ] {
        let prim = |schemas: &str, properties: &str| {
            let layer = format!("def {kind} \"A\" (apiSchemas = [{schemas}]) {{\n{properties}\n}}");
            warnings(&folder.open(&layer).unwrap())
        };
        let schemas = if schema.is_empty() { String::new() } else { format!("{schema:?}") };
        let found = prim(&schemas, properties);
        assert_eq!(found.iter().filter(|it| it.contains(word)).count(), 1, "{word}: {found:?}");
        assert_eq!(prim(if properties.is_empty() { "" } else { &schemas }, ""), [""; 0]);
    }
}
