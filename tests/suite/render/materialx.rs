//! MaterialX: its nodes, its surfaces and its documents.

use std::f64::consts::PI;
use std::fs;

use primrow::glam::{DQuat, DVec3};
use primrow::render::Settings;
use primrow::{OpenOptions, SceneFile, Setup};

use super::materials::{BLUE, DARK, GREEN, RED};
use super::networks::{BOUND, WHOLE, assert_every_kind, every_kind, material, save};
use super::{Studio, card, flat};

const UNLIT: [&str; 3] =
    ["S", "ND_surface_unlit", "color3f inputs:emission_color.connect = <N.out>"];

#[test]
fn nodes_give_what_the_specification_says() {
    // Each is a node, its inputs, and its output at u = 0.25, v = 0.5.
    let cases: [(&str, &str, [f64; 3]); 15] = [
        ("remap_color3FA", "color3f in = (1, 2, 3); float inhigh = 4", [0.25, 0.5, 0.75]),
        ("modulo_color3FA", "color3f in1 = (-0.25, 1.5, 2); float in2 = 1", [0.75, 0.5, 0.0]),
        ("dotproduct_vector2", "float2 in1 = (1, 2); float2 in2 = (0.1, 0.2)", [0.5; 3]),
        ("normalize_vector3", "float3 in = (3, 0, 4)", [0.6, 0.0, 0.8]),
        ("power_color3FA", "color3f in1 = (-0.5, 0, 1); float in2 = 2", [0.25, 0.0, 1.0]),
        ("hsvtorgb_color3", "color3f in = (0.5, 0.5, 0.8)", [0.4, 0.8, 0.8]),
        ("rgbtohsv_color3", "color3f in = (0.8, 0.4, 0.6)", [11.0 / 12.0, 0.5, 0.8]),
        (
            "swizzle_vector3_color3",
            "float3 in = (0.2, 0.4, 0.6); string channels = \"z1x\"",
            [0.6, 1.0, 0.2],
        ),
        ("convert_vector2_vector3", "float2 in = (0.2, 0.4)", [0.2, 0.4, 0.0]),
        ("switch_color3I", "color3f in3 = (0, 1, 0); int which = 2", [0.0, 1.0, 0.0]),
        (
            "ramplr_color3",
            "color3f valuer = (1, 0, 0); color3f valuel = (0, 0, 1)",
            [0.25, 0.0, 0.75],
        ),
        (
            "disjointover_color4",
            "color4f fg = (0.5, 0, 0, 0.5); color4f bg = (0, 1, 0, 1)",
            [0.5, 0.5, 0.0],
        ),
        ("checkerboard_color3", "float2 uvtiling = (6, 1)", [1.0; 3]),
        ("tangent_vector3", "string space = \"world\"", [1.0, 0.0, 0.0]),
        (
            "constant_color3",
            "color3f value = (0.5, 0.5, 0.5) (colorSpace = \"srgb_texture\")",
            [0.214; 3],
        ),
    ];
    let mut layer = DARK.to_owned();
    for (index, (id, inputs, _)) in cases.iter().enumerate() {
        let inputs: Vec<_> = inputs.split("; ").map(|it| it.replacen(' ', " inputs:", 1)).collect();
        let node = ["N", &format!("ND_{id}"), &inputs.join("\n")];
        let bound = format!("rel material:binding = </L{index}>");
        let y = 4.0 * index as f64;
        layer += &material(&format!("L{index}"), &[UNLIT, node]);
        layer += &card(&format!("C{index}"), [0.5, y + 0.5, 64.5, y + 4.5], 0.0, &bound);
    }
    let shot = Studio::new().shoot(&layer, flat());
    for (index, (id, _, expected)) in (0..).zip(cases) {
        let found = shot.light(16, 4 * index + 2);
        assert!(found.abs_diff_eq(expected.into(), 0.01), "{id} gives {found}");
    }
}

#[test]
fn images_repeat_and_read_the_first_coordinates_under_any_usual_name() {
    let mut studio = Studio::new();
    save(&studio, "halves.png", &[RED, GREEN]);
    let file = "asset inputs:file = @halves.png@\n";
    let bordered = format!(
        "{file}string inputs:uaddressmode = \"constant\"\ncolor3f inputs:default = (0, 0, 1)"
    );
    let gprims = every_kind("texCoord2f[] primvars:UVMap", "[(0.25, 0.5), (1.75, 0.5)]");
    for (id, inputs, right) in [
        ("ND_image_color3", file, GREEN),
        ("ND_UsdUVTexture", file, GREEN),
        ("ND_image_color3", &bordered, BLUE),
    ] {
        let layer = material("Look", &[UNLIT, ["N", id, inputs]]) + &gprims;
        assert_every_kind(&studio.shoot(&layer, flat()), RED, right);
    }
}

#[test]
fn matrices_time_and_blur_give_what_the_specification_says() {
    let mut studio = Studio::new();
    save(&studio, "halves.png", &[RED, GREEN]);
    // The quotient undoes the second factor, and so leaves the first: a rotation and a translation.
    let first = "((0, 1, 0, 0), (-1, 0, 0, 0), (0, 0, 1, 0), (0.5, 0, 0.25, 1))";
    let second = "((2, 1, 0, 0.5), (0, 3, 1, 0), (1, 0, 2, 0), (1, 2, 3, 1))";
    let product = format!("matrix4d inputs:in1 = {first}\nmatrix4d inputs:in2 = {second}");
    let quotient =
        format!("matrix4d inputs:in1.connect = <Product.out>\nmatrix4d inputs:in2 = {second}");
    let point =
        "float3 inputs:in = (0.75, 0.25, 0.25)\nmatrix4d inputs:mat.connect = <Quotient.out>";
    let matrices = [
        UNLIT,
        ["N", "ND_transformmatrix_vector3M4", point],
        ["Quotient", "ND_divide_matrix44", &quotient],
        ["Product", "ND_multiply_matrix44", &product],
    ];
    let parts = "float inputs:in1.connect = <Frame.out>\nfloat inputs:in2.connect = <Time.out>
        float inputs:in3.connect = <Volume.out>";
    let scaling = "matrix3d inputs:in = ((0.5, 0, 0), (0, 0.5, 0), (7, 0, 2))";
    let times = [
        UNLIT,
        ["N", "ND_combine3_color3", parts],
        ["Frame", "ND_frame_float", ""],
        ["Time", "ND_time_float", ""],
        ["Volume", "ND_determinant_matrix33", scaling],
    ];
    let blur = [
        UNLIT,
        ["N", "ND_blur_color3", "color3f inputs:in.connect = <Image.out>\nfloat inputs:size = 1"],
        ["Image", "ND_image_color3", "asset inputs:file = @halves.png@"],
    ];
    let mut layer = format!("(timeCodesPerSecond = 4)\n{DARK}");
    for (index, shaders) in (0..).zip([&matrices[..], &times, &blur]) {
        let y = 20.0 * f64::from(index);
        let bound = format!("rel material:binding = </L{index}>");
        layer += &material(&format!("L{index}"), shaders);
        layer += &card(&format!("C{index}"), [0.0, y, 64.0, y + 20.0], 0.0, &bound);
    }
    let file = studio.open(&layer);
    let mut runtime = studio.runtime(&Setup::default(), &file, flat());
    for time in [0.5, 1.0] {
        file.set_time(time);
        let shot = studio.capture(&mut runtime);
        assert_eq!(shot.warnings, [""; 0]);
        for (y, expected) in
            [(10, [0.25, 0.75, 0.5]), (30, [time, time / 4.0, 0.5]), (50, [0.5, 0.5, 0.0])]
        {
            assert!(
                shot.light(16, y).abs_diff_eq(expected.into(), 0.01),
                "{y}: {}",
                shot.light(16, y)
            );
        }
    }
}

#[test]
fn an_input_that_would_show_and_is_not_read_gives_a_warning() {
    let inputs = "float inputs:diffuse_roughness = 0.5\nfloat inputs:coat_anisotropy = 0.5
        float3 inputs:normal.connect = <Map.out>";
    let shaders = [
        ["S", "ND_standard_surface_surfaceshader", inputs],
        ["Map", "ND_normalmap", "float3 inputs:normal.connect = <Normal.out>"],
        ["Normal", "ND_normal_vector3", "string inputs:space = \"camera\""],
    ];
    let tangents = format!("{BOUND}float3[] primvars:tangents = [(0, 1, 0)]");
    let others = r#"def Points "Discs" {
        point3f[] points = [(0, 0, 0)]
        normal3f[] normals = [(0, 1, 0)]
    }
    def Cube "Die" {
        color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0)] (interpolation = "uniform")
    }
    "#;
    let layer = material("Look", &shaders) + &card("Card", WHOLE, 0.0, &tangents) + others;
    let mut studio = Studio::new();
    let mut settings = flat();
    settings.paused = true;
    let mut runtime = studio.runtime(&Setup::default(), &studio.open(&layer), settings);
    runtime.run(&mut studio.submitter).unwrap();

    let mut warnings: Vec<_> =
        runtime.bridge().warnings().list().iter().map(|it| it.to_string()).collect();
    warnings.sort();
    let words = [
        ["/Card", "tangents"],
        ["/Die", "first value"],
        ["/Discs", "normals"],
        ["diffuse_roughness", "camera"],
    ];
    assert_eq!(warnings.len(), words.len(), "{warnings:#?}");
    for (warning, words) in warnings.iter().zip(words) {
        assert!(words.iter().all(|word| warning.contains(word)), "{warning}");
    }
    // There is no coat to stretch.
    assert!(!warnings.concat().contains("coat"));
}

#[test]
fn an_unknown_node_gives_its_default_and_one_warning() {
    let node = ["N", "ND_studio_rust_color3", "color3f inputs:default = (0, 1, 0)"];
    let layer = material("Look", &[UNLIT, node]) + &card("Card", WHOLE, 0.0, BOUND);
    let shot = Studio::new().shoot_with_warnings(&layer, flat());
    shot.assert_warns(&["/Look/N", "ND_studio_rust_color3"]);
    assert_eq!(shot.warnings.len(), 1);
    shot.assert_pixel([8, 8], GREEN);
}

#[test]
fn materialx_is_drawn_in_place_of_the_preview_beside_it() {
    let preview = ["P", "UsdPreviewSurface", "color3f inputs:emissiveColor = (1, 0, 0)"];
    let surface = [
        "S",
        "ND_open_pbr_surface_surfaceshader",
        "color3f inputs:emission_color = (0, 2, 0)
        float inputs:emission_luminance = 0.5",
    ];
    let look = material("Look", &[surface, preview]).replacen(
        "{\n",
        "{\ntoken outputs:surface.connect = </Look/P.outputs:surface>\n",
        1,
    );
    let layer = look + &every_kind("float[] primvars:unread", "[0, 0]");
    assert_every_kind(&Studio::new().shoot(&layer, flat()), GREEN, GREEN);
}

const DOCUMENT: &str = r#"<?xml version="1.0"?>
<materialx version="1.39" colorspace="srgb_texture" fileprefix="maps/">
  <nodedef name="ND_tinted" node="tinted">
    <input name="in" type="color3" />
    <input name="tint" type="color3" value="0, 1, 1" />
    <output name="result" type="color3" />
  </nodedef>
  <nodegraph name="NG_tinted" nodedef="ND_tinted">
    <multiply name="product" type="color3">
      <input name="in1" type="color3" interfacename="in" />
      <input name="in2" type="color3" interfacename="tint" />
    </multiply>
    <output name="result" type="color3" nodename="product" />
  </nodegraph>
  <nodegraph name="Paint">
    <input name="picture" type="filename" value="grey.png" />
    <image name="an image; fn f() {}" type="color3">
      <input name="file" type="filename" interfacename="picture" />
    </image>
    <tinted name="cyan" type="color3">
      <input name="in" type="color3" nodename="an image; fn f() {}" />
    </tinted>
    <output name="color" type="color3" nodename="cyan" />
  </nodegraph>
  <surface_unlit name="Glow" type="surfaceshader">
    <input name="emission_color" type="color3" nodegraph="Paint" output="color" />
  </surface_unlit>
  <surfacematerial name="Lamp" type="material">
    <input name="surfaceshader" type="surfaceshader" nodename="Glow" />
  </surfacematerial>
</materialx>"#;

fn with_document(document: &str) -> Studio {
    let studio = Studio::new();
    fs::create_dir(studio.folder.path().join("maps")).unwrap();
    save(&studio, "maps/grey.png", &[[128, 128, 128, 255]]);
    fs::write(studio.folder.path().join("lamp.mtlx"), document).unwrap();
    studio
}

#[test]
fn a_document_is_referenced_and_its_surface_is_overridden_on_its_material() {
    let mut studio = with_document(DOCUMENT);
    for (opinion, code) in [("", 128), ("float inputs:emission = 2", 176)] {
        let look = format!(
            "def \"Look\" (references = @lamp.mtlx@</MaterialX/Materials/Lamp>) {{\n{opinion}\n}}\n"
        );
        let shot = studio.shoot(&(look + &card("Card", WHOLE, 0.0, BOUND)), flat());
        shot.assert_pixel([8, 8], [0, code, code, 255]);
    }
    assert_eq!(studio.shoot("(subLayers = [@lamp.mtlx@])", flat()).coverage(), 0.0);
}

#[test]
fn a_document_opens_as_a_ball() {
    let mut studio = with_document(DOCUMENT);
    let file =
        SceneFile::open(studio.folder.path().join("lamp.mtlx"), &OpenOptions::default()).unwrap();
    let mut runtime = studio.runtime(&Setup::default(), &file, Settings::new([64, 64]));
    let shot = studio.capture(&mut runtime);
    assert_eq!(shot.warnings, [""; 0]);
    shot.assert_pixel([32, 32], [0, 128, 128, 255]);
}

#[test]
fn a_faulty_document_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.mtlx");
    for (document, cause) in [
        (DOCUMENT.replace("</multiply>", "</add>"), "a.mtlx:12:"),
        ("<html/>".to_owned(), "<materialx>"),
        ("<a b='/>'>".repeat(100_000), "nested more than 32 deep"),
    ] {
        fs::write(&file, document).unwrap();
        let error = SceneFile::open(&file, &OpenOptions::default()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// Sixteen white balls of one surface in four rows, with each of `layers` at each of `roughnesses`.
fn white_balls(layers: [&str; 4], roughnesses: [f64; 4]) -> String {
    let mut text = String::new();
    for (row, layer) in layers.iter().enumerate() {
        for (column, roughness) in roughnesses.iter().enumerate() {
            let mut inputs = "color3f inputs:base_color = (1, 1, 1)\n".to_owned();
            for name in ["specular", "coat", "fuzz"] {
                inputs += &format!("float inputs:{name}_roughness = {roughness}\n");
            }
            inputs.extend(layer.split_whitespace().map(|input| format!("float inputs:{input}\n")));
            let name = format!("{row}{column}");
            let [x, y] = [column, row].map(|index| 16 * index + 8);
            text += &material(
                &format!("L{name}"),
                &[["S", "ND_open_pbr_surface_surfaceshader", &inputs]],
            );
            text += &ball(&name, [x, y]);
        }
    }
    text
}

/// The pixels that lie well within the balls.
fn on_balls() -> impl Iterator<Item = [u32; 2]> {
    let offset = |at: u32| f64::from(at % 16) - 7.5;
    let pixels = (0..64).flat_map(|y| (0..64).map(move |x| [x, y]));
    pixels.filter(move |&[x, y]| offset(x).hypot(offset(y)) < 6.6)
}

#[test]
fn in_a_white_furnace_a_white_surface_neither_gains_nor_loses_energy() {
    let mut studio = Studio::new();
    let wall = card("Wall", WHOLE, -20.0, "rel material:binding = </Even>")
        + &material("Even", &[["S", "ND_surface_unlit", "float inputs:emission = 0.5"]]);
    for layers in [
        ["", "base_metalness=1", "coat_weight=1", "fuzz_weight=1"],
        [
            "base_metalness=0.5 coat_weight=0.5 fuzz_weight=0.5",
            "base_metalness=1 specular_roughness_anisotropy=0.8",
            "transmission_weight=1",
            "thin_film_weight=1 specular_weight=3",
        ],
    ] {
        let dome = "def DomeLight \"Sky\" {\nfloat inputs:intensity = 0.5\n}\n";
        let layer = white_balls(layers, [0.0, 0.3, 0.6, 1.0]) + dome + &wall;
        let shot = studio.shoot(&layer, flat());
        for [x, y] in on_balls() {
            let albedo = shot.light(x, y) / 0.5;
            // Overlapping panes of glass have some grain.
            let tolerance =
                if layers[y as usize / 16].contains("transmission") { 0.15 } else { 0.02 };
            assert!(albedo.abs_diff_eq(DVec3::ONE, tolerance), "({x}, {y}) reflects {albedo}");
        }
    }
}

/// A light visits the whole sphere, and the sum of its pictures is a furnace.
#[test]
fn a_furnace_of_lights_gains_no_energy() {
    const DIRECTIONS: u32 = 250;
    const IRRADIANCE: f64 = 0.25;
    let sample = |index: u32| {
        let z = 1.0 - f64::from(2 * index + 1) / f64::from(DIRECTIONS);
        let (sine, cosine) = (f64::from(index) * 2.39996323).sin_cos();
        let direction = DVec3::new(sine, cosine, 0.0) * (1.0 - z * z).sqrt() + DVec3::Z * z;
        let [x, y, z, w] = DQuat::from_rotation_arc(DVec3::Z, direction).to_array();
        format!("{index}: ({w}, {x}, {y}, {z}),")
    };
    let samples: String = (0..DIRECTIONS).map(sample).collect();
    let sun = format!(
        "def DistantLight \"Sun\" {{\nfloat inputs:intensity = {IRRADIANCE}\nbool inputs:normalize = 1
        quatd xformOp:orient.timeSamples = {{ {samples} }}
        uniform token[] xformOpOrder = [\"xformOp:orient\"]\n}}\n"
    );
    let layers = ["", "base_metalness=1", "coat_weight=1", "fuzz_weight=1"];
    let mut studio = Studio::new();
    let file = studio.open(&(white_balls(layers, [0.5, 0.65, 0.8, 1.0]) + &sun));
    let mut settings = flat();
    settings.shadows = false;
    let mut runtime = studio.runtime(&Setup::default(), &file, settings);

    let mut albedos = vec![0.0; on_balls().count()];
    for index in 0..DIRECTIONS {
        file.set_time(index.into());
        let shot = studio.capture(&mut runtime);
        for (albedo, [x, y]) in albedos.iter_mut().zip(on_balls()) {
            *albedo += shot.light(x, y).y * 4.0 * PI / (f64::from(DIRECTIONS) * IRRADIANCE);
        }
    }
    // The fit of the highlight's albedo loses up to 2%, and so few directions are good to 1%.
    let all = albedos.into_iter().zip(on_balls());
    let wrong: Vec<_> = all.filter(|(albedo, _)| !(0.96..1.012).contains(albedo)).collect();
    assert_eq!(wrong, []);
}

#[test]
fn the_three_surfaces_and_a_graph_of_bsdfs_agree_on_one_look() {
    let color = "color3f inputs:base_color = (0.6, 0.2, 0.1)\n";
    let own = |inputs: &str| format!("{color}{inputs}");
    let rough = own("float inputs:specular_roughness = 0.4");
    let gltf = own("float inputs:roughness = 0.4\nfloat inputs:metallic = 0");
    let graph = [
        ["S", "ND_surface", "token inputs:bsdf.connect = <Layer.out>"],
        [
            "Layer",
            "ND_layer_bsdf",
            "token inputs:top.connect = <Top.out>\ntoken inputs:base.connect = <Base.out>",
        ],
        ["Top", "ND_dielectric_bsdf", "float2 inputs:roughness = (0.16, 0.16)"],
        ["Base", "ND_oren_nayar_diffuse_bsdf", "color3f inputs:color = (0.6, 0.2, 0.1)"],
    ];
    let looks = [
        &[["S", "ND_open_pbr_surface_surfaceshader", &rough]][..],
        &[["S", "ND_standard_surface_surfaceshader", &rough]],
        &[["S", "ND_gltf_pbr_surfaceshader", &gltf]],
        &graph,
    ];
    let mut layer =
        "def DistantLight \"Sun\" {\nfloat inputs:intensity = 2\nbool inputs:normalize = 1\n}\n"
            .to_owned();
    for (index, shaders) in looks.iter().enumerate() {
        layer += &(material(&format!("L{index}"), shaders)
            + &ball(&index.to_string(), [16 * index + 8, 8]));
    }
    let shot = Studio::new().shoot(&layer, flat());
    // The highlight is white, and the rest is not.
    assert!(shot.light(8, 8).z > 2.0 * shot.light(12, 8).z);
    for [x, y] in on_balls().filter(|&[x, y]| x >= 16 && y < 16) {
        shot.assert_pixel([x, y], shot.pixel(x % 16, y));
    }
}

/// It has the material of its name.
fn ball(name: &str, [x, y]: [usize; 2]) -> String {
    format!(
        "def Sphere \"B{name}\" {{\ndouble radius = 7.5\nrel material:binding = </L{name}>
        double3 xformOp:translate = ({x}, {y}, 0)
        uniform token[] xformOpOrder = [\"xformOp:translate\"]\n}}\n"
    )
}
