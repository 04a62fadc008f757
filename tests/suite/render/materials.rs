//! `UsdPreviewSurface` and its textures. Emission in a dark scene shows an input as it is.

use std::fs;

use image::{GrayImage, Rgba, RgbaImage};
use primrow::Setup;
use primrow::gpu::Fault;
use primrow::render::MAX_TEXTURE_SIZE;

use super::{Studio, card, flat};

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
const GREY: [u8; 4] = [128, 128, 128, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

pub const DARK: &str = "def DistantLight \"Off\" {\nfloat inputs:intensity = 0\n}\n";
const WHOLE: [f64; 4] = [0.0, 0.0, 64.0, 64.0];

/// A card with a material of its own, whose inputs may connect to `<../Texture>`.
pub fn surface(
    name: &str,
    place: [f64; 4],
    z: f64,
    inputs: &str,
    texture: &str,
    uv: &str,
) -> String {
    let inputs = inputs.replace("<../", &format!("</{name}/Look/"));
    let material = format!(
        r#"rel material:binding = </{name}/Look>
        def Material "Look" {{
            token outputs:surface.connect = </{name}/Look/Surface.outputs:surface>
            def Shader "Surface" {{
                uniform token info:id = "UsdPreviewSurface"
                token outputs:surface
                {inputs}
            }}
            def Shader "Texture" {{
                uniform token info:id = "UsdUVTexture"
                float2 inputs:st.connect = </{name}/Look/Place.outputs:result>
                {texture}
            }}
            def Shader "Place" {{
                uniform token info:id = "UsdTransform2d"
                float2 inputs:in.connect = </{name}/Look/St.outputs:result>
                {uv}
            }}
            def Shader "St" {{
                uniform token info:id = "UsdPrimvarReader_float2"
                string inputs:varname = "st"
            }}
        }}"#
    );
    card(name, place, z, &material)
}

/// A card over the whole picture that emits a texture.
pub fn emitting(texture: &str, uv: &str) -> String {
    let inputs = "color3f inputs:emissiveColor.connect = <../Texture.outputs:rgb>";
    surface("Card", WHOLE, 0.0, inputs, texture, uv) + DARK
}

/// A studio with `quarters.png`: red and green above, blue and grey below. The grey is half clear.
fn studio() -> Studio {
    let quarters = [[RED, GREEN], [BLUE, [128, 128, 128, 100]]];
    let texture = RgbaImage::from_fn(16, 16, |x, y| Rgba(quarters[y as usize / 8][x as usize / 8]));
    let studio = Studio::new();
    texture.save(studio.folder.path().join("quarters.png")).unwrap();
    studio
}

#[test]
fn textures_are_placed_wrapped_and_decoded_as_their_inputs_say() {
    let moved = "float2 inputs:translation = (1, 0)";
    let turned = "float inputs:rotation = 90\nfloat2 inputs:translation = (1, 0)";
    let cases = [
        ("", "", [RED, GREEN, BLUE, GREY]),
        ("", turned, [BLUE, RED, GREY, GREEN]),
        (r#"token inputs:wrapS = "repeat""#, moved, [RED, GREEN, BLUE, GREY]),
        (r#"token inputs:wrapS = "mirror""#, moved, [GREEN, RED, GREY, BLUE]),
        (r#"token inputs:wrapS = "clamp""#, moved, [GREEN, GREEN, GREY, GREY]),
        (r#"token inputs:wrapS = "black""#, moved, [BLACK; 4]),
        (r#"token inputs:sourceColorSpace = "raw""#, "", [RED, GREEN, BLUE, [188, 188, 188, 255]]),
        ("float4 inputs:scale = (0, 0, 0, 1)\nfloat4 inputs:bias = (0, 1, 0, 0)", "", [GREEN; 4]),
        // So many texels to the pixel that only a mip level gives their mean.
        (
            "token inputs:wrapS = \"repeat\"\ntoken inputs:wrapT = \"repeat\"",
            "float2 inputs:scale = (97, 97)",
            [[150, 150, 150, 255]; 4],
        ),
    ];
    let mut studio = studio();
    for (texture, uv, expected) in cases {
        let shot = studio.shoot(
            &emitting(&format!("asset inputs:file = @quarters.png@\n{texture}"), uv),
            flat(),
        );
        for (place, color) in [[16, 48], [48, 48], [16, 16], [48, 16]].into_iter().zip(expected) {
            shot.assert_pixel(place, color);
        }
    }
}

#[test]
fn opacity_blends_and_a_threshold_cuts_out() {
    let glowing = |color: &str| format!("color3f inputs:emissiveColor = {color}\n");
    let cut = glowing("(0, 1, 0)")
        + "float inputs:opacity.connect = <../Texture.outputs:a>\nfloat inputs:opacityThreshold = 0.5";
    let layer = [
        surface("Wall", [0.0, 0.0, 64.0, 48.0], 0.0, &glowing("(0, 0, 1)"), "", ""),
        surface("Glass", [0.0, 32.0, 32.0, 64.0], 2.0, "float inputs:opacity = 0.75", "", ""),
        surface(
            "Leaf",
            [32.0, 0.0, 64.0, 32.0],
            1.0,
            &cut,
            "asset inputs:file = @quarters.png@",
            "",
        ),
        card("Faded", [32.0, 32.0, 64.0, 64.0], 1.0, "float[] primvars:displayOpacity = [0.5]"),
        DARK.into(),
    ];
    let shot = studio().shoot(&layer.concat(), flat());
    shot.assert_pixel([8, 40], [0, 0, 137, 255]);
    shot.assert_pixel([8, 56], [0, 0, 0, 191]);
    shot.assert_pixel([40, 40], [0, 0, 188, 255]);
    shot.assert_pixel([40, 8], GREEN);
    shot.assert_pixel([56, 8], BLUE);
    assert_eq!(shot.path(56, 8), Some("/Wall".into()));
}

#[test]
fn a_normal_map_turns_a_surface_toward_its_tangents() {
    let mut studio = studio();
    let inputs =
        "normal3f inputs:normal.connect = <../Texture.outputs:rgb>\nfloat inputs:roughness = 1";
    let texture = "asset inputs:file = @quarters.png@";
    for (turn, lit, unlit) in [("rotateY = 80", 16, 48), ("rotateX = -80", 48, 16)] {
        let sun = format!(
            "def DistantLight \"Sun\" {{\nfloat xformOp:{turn}\nuniform token[] xformOpOrder = [\"xformOp:{}\"]\n}}",
            &turn[..7]
        );
        let shot = studio.shoot(&(surface("Card", WHOLE, 0.0, inputs, texture, "") + &sun), flat());
        assert!(shot.light(lit, 48).y > 0.1 && shot.light(unlit, 48).y < 0.02, "{turn}");
    }
}

#[test]
fn a_texture_that_cant_be_used_is_reported_and_its_fallback_shows() {
    let mut studio = studio();
    let folder = studio.folder.path().to_owned();
    GrayImage::new(MAX_TEXTURE_SIZE + 1, 1).save(folder.join("wide.png")).unwrap();
    fs::write(folder.join("cut.png"), &fs::read(folder.join("quarters.png")).unwrap()[..60])
        .unwrap();
    fs::write(folder.join("text.png"), "no image").unwrap();

    let causes = [("wide", "16385×1"), ("cut", "corrupt"), ("text", "not PNG"), ("gone", "")];
    for (name, cause) in causes {
        let texture =
            format!("asset inputs:file = @{name}.png@\nfloat4 inputs:fallback = (0, 1, 0, 1)");
        let shot = studio.shoot_with_warnings(&emitting(&texture, ""), flat());
        shot.assert_warns(&["/Card/Look", &format!("{name}.png"), cause]);
        shot.assert_pixel([8, 8], GREEN);
    }
}

#[test]
fn a_texture_that_finds_no_memory_fails_its_frame_and_is_there_in_the_next() {
    let mut studio = studio();
    let dome = "def DomeLight \"Sky\" {\nasset inputs:texture:file = @quarters.png@\n}\n";
    let card = emitting("asset inputs:file = @quarters.png@", "");
    for layer in [card.clone(), card + dome] {
        let expected = studio.shoot(&layer, flat());
        let mut runtime = studio.runtime(&Setup::default(), &studio.open(&layer), flat());
        for survivors in 0..4 {
            studio.device.inject(Some(Fault::Allocation(survivors)));
            assert!(runtime.run(&mut studio.submitter).is_err(), "fault {survivors}");
        }
        let found = studio.capture(&mut runtime);
        assert_eq!((found.picture, found.warnings), (expected.picture, Vec::new()));
    }
}

#[test]
fn unsupported_prims_and_materials_are_reported_and_the_rest_is_drawn() {
    let painted =
        surface("Card", WHOLE, 0.0, "", "", "").replace("UsdPreviewSurface", "StudioPaint");
    let layer = painted
        .replace("rel material", "color3f[] primvars:displayColor = [(1, 0, 0)]\nrel material");
    let shot = Studio::new().shoot_with_warnings(&(layer + "def Volume \"Smoke\" {}"), flat());
    shot.assert_warns(&["/Smoke", "Volume"]);
    shot.assert_warns(&["/Card/Look", "StudioPaint"]);
    assert!(shot.light(8, 8).x > 10.0 * shot.light(8, 8).y);
}

#[test]
fn weights_show_from_blue_to_red_on_request() {
    let ramp = "float[] primrow:weights:fade:positions = [0, 1]\nfloat[] primrow:weights:fade:values = [0, 1]";
    let layer =
        card("Card", WHOLE, 0.0, ramp).replace("MaterialBindingAPI", "PrimrowWeightMapAPI:fade");
    let mut studio = Studio::new();
    let mut settings = flat();
    let plain = studio.shoot(&layer, settings.clone());
    plain.assert_pixel([1, 32], plain.pixel(62, 32));

    settings.show_weights = true;
    let shot = studio.shoot(&layer, settings);
    assert_eq!([1, 32, 62].map(|x| shot.light(x, 32).max_position()), [2, 1, 0]);
}

#[test]
fn each_of_many_grooms_reads_its_own_texture() {
    // More than one run of the shading kernel can bind, and one groom with none.
    let mut studio = Studio::new();
    let mut layer = "def DomeLight \"Sky\" {}\n".to_owned();
    for index in 0..9_u8 {
        let colors = [[255, 30 * index, 0, 255], BLUE];
        let texture = RgbaImage::from_fn(8, 1, |x, _| Rgba(colors[x as usize / 4]));
        texture.save(studio.folder.path().join(format!("{index}.png"))).unwrap();

        let inputs = match index {
            4 => "color3f inputs:diffuseColor = (0, 1, 0)",
            _ => "color3f inputs:diffuseColor.connect = <../Texture.outputs:rgb>",
        };
        let file = format!("asset inputs:file = @{index}.png@\ntoken inputs:wrapT = \"clamp\"");
        let y = 4.0 + 7.0 * f64::from(index);
        // The first half of a card's outline runs from u = 0 to 1 along its bottom.
        let curve = "int[] curveVertexCounts = [2, 2]\nuniform token type = \"linear\"\nfloat[] widths = [5]";
        let card = surface(&format!("G{index}"), [0.0, y, 64.0, 99.0], 0.0, inputs, &file, "");
        layer += &card
            .replace("def Mesh", "def BasisCurves")
            .replace("int[] faceVertexCounts = [4]", curve);
    }
    let mut settings = flat();
    settings.shadows = false;
    let shot = studio.shoot(&layer, settings);
    for index in 0..9_u8 {
        let [left, right] = [16, 48].map(|x| shot.pixel(x, 4 + 7 * u32::from(index)));
        // A fibre's surface reflects a twentieth of the sky, whatever its colour.
        let wanted = if index == 4 { [GREEN; 2] } else { [[255, 30 * index, 0, 255], BLUE] };
        for (found, wanted) in [left, right].into_iter().zip(wanted) {
            let is_near = |(found, wanted): (u8, u8)| {
                found.abs_diff(wanted) <= if wanted < 150 { 64 } else { 10 }
            };
            assert!(
                found.into_iter().zip(wanted).all(is_near),
                "{index}: {found:?}, not {wanted:?}"
            );
        }
    }
}
