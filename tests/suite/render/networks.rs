//! Materials as networks. Emission in a dark scene shows an input as it is.

use std::time::{Duration, Instant};

use image::{Rgba, RgbaImage};
use primrow::Setup;
use primrow::render::Renderer;

use super::materials::{BLUE, DARK, GREEN, RED};
use super::{Studio, card, flat};

pub const BLACK: [u8; 4] = [0, 0, 0, 255];
pub const WHOLE: [f64; 4] = [0.0, 0.0, 64.0, 64.0];
pub const BOUND: &str = "rel material:binding = </Look>\n";

/// A material whose surface is its first shader. Each has a name, an id and properties, in which
/// `<Name.output>` is a connection.
pub fn material(name: &str, shaders: &[[&str; 3]]) -> String {
    let [surface, id, _] = shaders[0];
    let context = if id.starts_with("ND_") { "mtlx:" } else { "" };
    let mut text = format!("def Material \"{name}\" {{\n");
    for output in ["surface", "displacement"] {
        text += &format!(
            "token outputs:{context}{output}.connect = </{name}/{surface}.outputs:{output}>\n"
        );
    }
    for [shader, id, properties] in shaders {
        let mut properties = properties.to_string();
        for [other, ..] in shaders {
            properties =
                properties.replace(&format!("<{other}."), &format!("</{name}/{other}.outputs:"));
        }
        text += &format!(
            "def Shader \"{shader}\" {{\nuniform token info:id = \"{id}\"\n{properties}\n}}\n"
        );
    }
    text + "}\n"
}

/// It emits a primvar, or else blue.
fn emitting_primvar(name: &str, primvar: &str) -> String {
    let reader =
        format!("string inputs:varname = \"{primvar}\"\nfloat3 inputs:fallback = (0, 0, 1)");
    let surface = "color3f inputs:emissiveColor.connect = <Read.result>";
    material(
        name,
        &[["S", "UsdPreviewSurface", surface], ["Read", "UsdPrimvarReader_float3", &reader]],
    )
}

/// A card, two curves and two points, in rows at y = 12, 32 and 52. Each has two `values` of the
/// primvar that `declaration` declares: one for x = 16, and one for x = 48.
pub fn every_kind(declaration: &str, values: &str) -> String {
    let primvar = |rate| format!("{BOUND}{declaration} = {values} (interpolation = \"{rate}\")");
    let uniform = primvar("uniform");
    let vertex = primvar("vertex");
    format!(
        r#"def Mesh "Mesh" {{
            int[] faceVertexCounts = [4, 4]
            int[] faceVertexIndices = [0, 1, 4, 3, 1, 2, 5, 4]
            point3f[] points = [(0, 4, 0), (32, 4, 0), (64, 4, 0), (0, 20, 0), (32, 20, 0), (64, 20, 0)]
            {uniform}
        }}
        def BasisCurves "Curves" {{
            uniform token type = "linear"
            int[] curveVertexCounts = [2, 2]
            point3f[] points = [(6, 32, 0), (26, 32, 0), (38, 32, 0), (58, 32, 0)]
            float[] widths = [8] (interpolation = "constant")
            {uniform}
        }}
        def Points "Points" {{
            point3f[] points = [(16, 52, 0), (48, 52, 0)]
            float[] widths = [12, 12]
            {vertex}
        }}
        {DARK}"#
    )
}

#[track_caller]
pub fn assert_every_kind(shot: &super::Shot, left: [u8; 4], right: [u8; 4]) {
    for y in [12, 32, 52] {
        shot.assert_pixel([16, y], left);
        shot.assert_pixel([48, y], right);
    }
}

pub fn save(studio: &Studio, name: &str, colors: &[[u8; 4]]) {
    let image = RgbaImage::from_fn(8 * colors.len() as u32, 8, |x, _| Rgba(colors[x as usize / 8]));
    image.save(studio.folder.path().join(name)).unwrap();
}

#[test]
fn any_input_reads_a_primvar_or_its_fallback_on_every_kind_of_gprim() {
    let mut studio = Studio::new();
    for name in ["glow", "displayColor"] {
        let look = emitting_primvar("Look", name);
        let colors = "[(1, 0, 0), (0, 1, 0)]";
        let with = every_kind(&format!("color3f[] primvars:{name}"), colors);
        assert_every_kind(&studio.shoot(&(with + &look), flat()), RED, GREEN);
        let without = every_kind("color3f[] primvars:other", colors);
        assert_every_kind(&studio.shoot(&(without + &look), flat()), BLUE, BLUE);
    }
}

#[test]
fn udim_tiles_are_read_on_every_kind_of_gprim_and_a_missing_one_is_the_fallback() {
    let mut studio = Studio::new();
    save(&studio, "tile.1002.png", &[RED]);
    save(&studio, "tile.1011.png", &[BLACK, GREEN]);
    let image = "asset inputs:file = @tile.<UDIM>.png@\nfloat4 inputs:fallback = (0, 0, 1, 1)";
    let surface = "color3f inputs:emissiveColor.connect = <Image.rgb>";
    let look =
        material("Look", &[["S", "UsdPreviewSurface", surface], ["Image", "UsdUVTexture", image]]);
    for (places, left, right) in [
        ("[(1.5, 0.5), (0.8, 1.5)]", RED, GREEN),
        ("[(2, 1), (1, 2)]", RED, GREEN),
        ("[(0.5, 0.5), (10.8, 0.5)]", BLUE, BLUE),
    ] {
        let layer = every_kind("texCoord2f[] primvars:st", places) + &look;
        assert_every_kind(&studio.shoot(&layer, flat()), left, right);
    }
}

/// It emits `halves.png`, read at a primvar.
fn emitting_texture(name: &str, coordinates: &str) -> String {
    let image = "asset inputs:file = @halves.png@\nfloat2 inputs:st.connect = <Uv.result>";
    material(
        name,
        &[
            ["S", "UsdPreviewSurface", "color3f inputs:emissiveColor.connect = <Image.rgb>"],
            ["Image", "UsdUVTexture", image],
            [
                "Uv",
                "UsdPrimvarReader_float2",
                &format!("string inputs:varname = \"{coordinates}\""),
            ],
        ],
    )
}

#[test]
fn curves_and_points_read_the_textures_of_any_input() {
    let mut studio = Studio::new();
    save(&studio, "halves.png", &[RED, GREEN]);
    let gprims = every_kind("texCoord2f[] primvars:st", "[(0.25, 0.5), (0.75, 0.5)]");
    assert_every_kind(
        &studio.shoot(&(gprims + &emitting_texture("Look", "st")), flat()),
        RED,
        GREEN,
    );
}

#[test]
fn each_subset_reads_its_own_coordinates() {
    let mut studio = Studio::new();
    save(&studio, "halves.png", &[RED, GREEN]);
    let subset = r#"texCoord2f[] primvars:second = [(0.75, 0.5)]
        def GeomSubset "Right" {
            int[] indices = [1]
            rel material:binding = </Other>
        }
        int[] faceVertexCounts"#;
    let gprims = every_kind("texCoord2f[] primvars:st", "[(0.25, 0.5), (0.25, 0.5)]");
    let layer = gprims.replace("int[] faceVertexCounts", subset)
        + &emitting_texture("Look", "st")
        + &emitting_texture("Other", "second");
    let shot = studio.shoot(&layer, flat());
    shot.assert_pixel([16, 12], RED);
    shot.assert_pixel([48, 12], GREEN);
}

#[test]
fn instancers_give_each_instance_its_primvar_at_each_time() {
    let tile = |name, x, more| card(name, [x, 0.0, x + 8.0, 8.0], 0.0, &format!("{BOUND}{more}"));
    let inheriting = tile("Inheriting", 0.0, "");
    let own = tile("Own", 10.0, "color3f[] primvars:glow = [(1, 1, 0)]");
    let layer = format!(
        r#"def PointInstancer "Outer" {{
            point3f[] positions = [(0, 0, 0), (32, 0, 0)]
            int[] protoIndices = [0, 0]
            rel prototypes = </Outer/Group>
            color3f[] primvars:glow (interpolation = "vertex")
            color3f[] primvars:glow.timeSamples = {{ 0: [(1, 0, 0), (0, 1, 0)], 1: [(0, 1, 0), (1, 0, 0)] }}
            def Xform "Group" {{
                {inheriting}{own}
                def PointInstancer "Inner" {{
                    point3f[] positions = [(4, 20, 0)]
                    int[] protoIndices = [0]
                    rel prototypes = </Outer/Group/Inner/Dot>
                    def Points "Dot" {{
                        point3f[] points = [(0, 0, 0)]
                        float[] widths = [8]
                        {BOUND}
                    }}
                }}
            }}
        }}
        def Xform "Ancestor" {{
            color3f[] primvars:glow = [(0, 1, 1)]
            def Xform "Native" (instanceable = true
                references = </Source>) {{}}
        }}
        class Xform "Source" {{
            {native}
        }}
        {DARK}{look}"#,
        native = card("Card", [0.0, 40.0, 8.0, 48.0], 0.0, "rel material:binding = </Source/Look>")
            + &emitting_primvar("Look", "glow").replace("</Look", "</Source/Look"),
        look = emitting_primvar("Look", "glow"),
    );
    let mut studio = Studio::new();
    let file = studio.open(&layer);
    let mut runtime = studio.runtime(&Setup::default(), &file, flat());
    for (time, left, right) in [(0.0, RED, GREEN), (1.0, GREEN, RED)] {
        file.set_time(time);
        let shot = studio.capture(&mut runtime);
        for y in [4, 20] {
            shot.assert_pixel([4, y], left);
            shot.assert_pixel([36, y], right);
        }
        shot.assert_pixel([14, 4], [255, 255, 0, 255]);
        shot.assert_pixel([4, 44], [0, 255, 255, 255]);
    }
}

#[test]
fn opacity_reads_a_primvar_on_every_kind_of_gprim() {
    let surface = "color3f inputs:emissiveColor = (0, 1, 0)\nfloat inputs:opacityThreshold = 0.5
        float inputs:opacity.connect = <Read.result>";
    let reader = ["Read", "UsdPrimvarReader_float", "string inputs:varname = \"mask\""];
    let look = material("Look", &[["S", "UsdPreviewSurface", surface], reader]);
    let layer = every_kind("float[] primvars:mask", "[0.2, 0.8]") + &look;
    assert_every_kind(&Studio::new().shoot(&layer, flat()), [0; 4], GREEN);
}

#[test]
fn presence_dims_emission_and_transparency_does_not() {
    let mut studio = Studio::new();
    let wall = card("Wall", WHOLE, -1.0, "") + DARK;
    let reader = [
        "Read",
        "UsdPrimvarReader_float3",
        "float3 inputs:fallback = (0, 1, 0)\nstring inputs:varname = \"a\"",
    ];
    // The first is drawn by the built-in shaders, and the second as a network.
    for emission in [" = (0, 1, 0)", ".connect = <Read.result>"] {
        for (mode, opacity, green) in
            [("transparent", 0.0, 255), ("presence", 0.0, 0), ("presence", 0.5, 188)]
        {
            let inputs = format!(
                "color3f inputs:emissiveColor{emission}\nfloat inputs:opacity = {opacity}
                token inputs:opacityMode = \"{mode}\""
            );
            let look = material("Look", &[["S", "UsdPreviewSurface", &inputs], reader]);
            let shot = studio.shoot(&(card("Card", WHOLE, 0.0, BOUND) + &wall + &look), flat());
            shot.assert_pixel([20, 30], [0, green, 0, 255]);
        }
    }
}

#[test]
fn displacement_moves_points_along_their_normals() {
    let reader = ["Read", "UsdPrimvarReader_float", "string inputs:varname = \"height\""];
    let surface = ["S", "UsdPreviewSurface", "float inputs:displacement.connect = <Read.result>"];
    let heights = "float[] primvars:height = [0, 8, 8, 0] (interpolation = \"vertex\")
        uniform token subdivisionScheme = \"none\"";
    let layer = card("Card", WHOLE, 0.0, &format!("{BOUND}{heights}"))
        + &material("Look", &[surface, reader]);
    let shot = Studio::new().shoot(&layer, flat());
    let depths = &shot.picture.ids.as_ref().unwrap().depths;
    for x in [8, 56] {
        let expected = 100.0 - (x as f32 + 0.5) / 8.0;
        assert!((depths[shot.index(x, 30)] - expected).abs() < 0.01, "{x}");
    }
}

#[test]
fn a_network_looks_as_the_same_inputs_do_in_the_built_in_shaders() {
    let mut studio = Studio::new();
    save(&studio, "bumps.png", &[[200, 128, 230, 255], [60, 180, 220, 255]]);
    let inputs = "color3f inputs:diffuseColor.connect = <Image.rgb>\nfloat inputs:clearcoat = 0.5
        normal3f inputs:normal.connect = <Normal.rgb>\nfloat inputs:metallic.connect = <Image.r>\n";
    let image = ["Image", "UsdUVTexture", "asset inputs:file = @bumps.png@"];
    let normal = "asset inputs:file = @bumps.png@\nfloat4 inputs:scale = (2, 2, 2, 1)
        float4 inputs:bias = (-1, -1, -1, 0)";
    let reader = [
        "Read",
        "UsdPrimvarReader_float",
        "float inputs:fallback = 0.3\nstring inputs:varname = \"a\"",
    ];
    let [built_in, network] = [" = 0.3", ".connect = <Read.result>"].map(|roughness| {
        let inputs = format!("{inputs}float inputs:roughness{roughness}");
        let shaders = [
            ["S", "UsdPreviewSurface", &inputs],
            image,
            ["Normal", "UsdUVTexture", normal],
            reader,
        ];
        studio.shoot(&(card("Card", WHOLE, 0.0, BOUND) + &material("Look", &shaders)), flat())
    });
    assert_ne!(built_in.pixel(16, 30), built_in.pixel(48, 30));
    for x in (2..64).step_by(6) {
        network.assert_pixel([x, 30], built_in.pixel(x, 30));
    }
}

#[test]
fn a_cyclic_or_oversized_network_warns_and_shows_the_display_colour() {
    let chain = |length: usize, last: &str| {
        let names: Vec<_> = (0..=length).map(|index| format!("N{index}")).collect();
        let inputs: Vec<_> =
            (1..=length).map(|next| format!("color3f inputs:in.connect = <N{next}.out>")).collect();
        let mut shaders =
            vec![["S", "ND_surface_unlit", "color3f inputs:emission_color.connect = <N0.out>"]];
        shaders.extend(
            names
                .iter()
                .zip(&inputs)
                .map(|(name, input)| [name.as_str(), "ND_absval_color3", input]),
        );
        shaders.push([&names[length], "ND_absval_color3", last]);
        material("Look", &shaders)
    };
    let mut studio = Studio::new();
    let card =
        card("Card", WHOLE, 0.0, &format!("{BOUND}color3f[] primvars:displayColor = [(1, 0, 0)]"));
    for (look, cause) in [
        (chain(2, "color3f inputs:in.connect = <N0.out>"), "cycle"),
        (chain(0, "color3f inputs:in.connect = </Look/N0.inputs:in>"), "cycle"),
        (chain(200, ""), "chain of more than 128"),
        (chain(1030, ""), "more than 1024 nodes"),
    ] {
        let shot = studio.shoot_with_warnings(&(look + &card), flat());
        shot.assert_warns(&["/Look", cause, "display colour"]);
        assert!(shot.light(8, 8).x > 10.0 * shot.light(8, 8).y, "{cause}");
    }
}

#[test]
fn a_changed_value_makes_no_pipeline() {
    let color = "color3f inputs:emission_color.timeSamples = { 0: (1, 0, 0), 1: (0, 1, 0) }";
    let layer =
        card("Card", WHOLE, 0.0, BOUND) + &material("Look", &[["S", "ND_surface_unlit", color]]);
    let mut studio = Studio::new();
    let file = studio.open(&layer);
    let mut runtime = studio.runtime(&Setup::default(), &file, flat());
    let mut objects = Vec::new();
    for (time, color) in [(0.0, RED), (0.0, RED), (1.0, GREEN)] {
        file.set_time(time);
        studio.capture(&mut runtime).assert_pixel([8, 8], color);
        objects.push(studio.device.live().objects);
    }
    assert!(objects[2] <= objects[1], "{objects:?}");
}

#[test]
fn a_renderer_that_does_not_wait_draws_a_stand_in_and_then_the_material() {
    let mut studio = Studio::new();
    let gprims = every_kind("color3f[] primvars:glow", "[(1, 0, 0), (0, 1, 0)]");
    let file = studio.open(&(gprims + &emitting_primvar("Look", "glow")));
    let mut settings = flat();
    settings.waits_for_shaders = false;
    let mut runtime = studio.runtime(&Setup::default(), &file, settings);
    let mut frame = || {
        runtime.run(&mut studio.submitter).unwrap();
        let renderer = runtime.stage::<Renderer>().unwrap();
        let texels = runtime.gpu().read_image(renderer.color().unwrap()).unwrap();
        studio.submitter.run(runtime.gpu()).unwrap();
        let pixels = texels.get().unwrap().as_chunks::<4>().0;
        (renderer.is_compiling(), [12, 32, 52].map(|y| pixels[64 * y + 16]))
    };
    assert_eq!(frame(), (true, [BLACK; 3]));
    let deadline = Instant::now() + Duration::from_secs(300);
    while frame().0 {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(50));
    }
    assert_eq!(frame(), (false, [RED; 3]));
}
