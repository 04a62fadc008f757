//! The formats of image files, and the precision that their numbers keep.

use exr::prelude::{AnyChannel, AnyChannels, Compression, Encoding, FlatSamples, Layer};
use exr::prelude::{LayerAttributes, WritableImage, f16};
use image::{ImageBuffer, Luma, Rgb, RgbImage};

use super::materials::{DARK, GREEN, RED};
use super::{Shot, Studio, card, flat};

/// A card that emits a file, with `more` inputs of the texture.
fn showing(file: &str, more: &str) -> String {
    let material = format!(
        r#"def Material "Look" {{
            token outputs:surface.connect = </Look/Surface.outputs:surface>
            def Shader "Surface" {{
                uniform token info:id = "UsdPreviewSurface"
                color3f inputs:emissiveColor.connect = </Look/Image.outputs:rgb>
            }}
            def Shader "Image" {{
                uniform token info:id = "UsdUVTexture"
                asset inputs:file = @{file}@
                float2 inputs:st.connect = </Look/Uv.outputs:result>
                token inputs:wrapS = "clamp"
                token inputs:wrapT = "clamp"
                {more}
            }}
            def Shader "Uv" {{
                uniform token info:id = "UsdPrimvarReader_float2"
                string inputs:varname = "st"
            }}
        }}
        "#
    );
    material + DARK + &card("Card", [0.0, 0.0, 64.0, 64.0], 0.0, "rel material:binding = </Look>")
}

/// Saves 32×32 pixels of these channels.
pub fn save_exr(
    studio: &Studio,
    file: &str,
    compression: Compression,
    channels: &[(&str, FlatSamples)],
) {
    let channels = channels.iter().map(|(name, samples)| AnyChannel::new(*name, samples.clone()));
    let encoding = Encoding { compression, ..Encoding::UNCOMPRESSED };
    let channels = AnyChannels::sort(channels.collect());
    let layer = Layer::new((32, 32), LayerAttributes::default(), encoding, channels);
    let file = studio.folder.path().join(file);
    exr::prelude::Image::from_layer(layer).write().to_file(file).unwrap();
}

fn halves(value: f32) -> FlatSamples {
    FlatSamples::F16(vec![f16::from_f32(value); 32 * 32])
}

#[track_caller]
fn assert_light(shot: &Shot, expected: [f64; 3]) {
    let found = shot.light(32, 32);
    assert!(found.abs_diff_eq(expected.into(), 0.015), "{found}, not {expected:?}");
}

#[test]
fn every_format_of_bytes_shows_the_right_way_up() {
    let mut studio = Studio::new();
    let image = RgbImage::from_fn(4, 4, |_, y| Rgb(if y < 2 { [255, 0, 0] } else { [0, 255, 0] }));
    for file in ["a.tga", "a.tiff", "a.bmp"] {
        image.save(studio.folder.path().join(file)).unwrap();
        let shot = studio.shoot(&showing(file, ""), flat());
        shot.assert_pixel([32, 56], RED);
        shot.assert_pixel([32, 8], GREEN);
    }
}

#[test]
fn openexr_is_read_in_any_compression_layer_and_number_of_channels() {
    let mut studio = Studio::new();
    let eighth = "float4 inputs:scale = (0.125, 0.125, 0.125, 1)";
    for compression in [Compression::ZIP16, Compression::PIZ, Compression::DWAA(None)] {
        for names in [["R", "G", "B"], ["beauty.R", "beauty.G", "beauty.B"]] {
            let channels = [0, 1, 2].map(|index| (names[index], halves([4.0, 2.0, 1.0][index])));
            save_exr(&studio, "a.exr", compression, &channels);
            assert_light(&studio.shoot(&showing("a.exr", eighth), flat()), [0.5, 0.25, 0.125]);
        }
    }
    for name in ["Y", "R", "A", "height"] {
        save_exr(&studio, "a.exr", Compression::RLE, &[(name, halves(4.0))]);
        assert_light(&studio.shoot(&showing("a.exr", eighth), flat()), [0.5; 3]);
    }
}

#[test]
fn wide_numbers_keep_their_precision() {
    let mut studio = Studio::new();
    // Each magnifies a step that the next narrower type would lose.
    let magnified = |from: f64, step: f64| {
        let scale = 0.5 / step;
        let bias = -from * scale;
        format!(
            "float4 inputs:scale = ({scale}, {scale}, {scale}, 1)
            float4 inputs:bias = ({bias}, {bias}, {bias}, 0)"
        )
    };
    // They are larger than the picture, so that a lower mip level shows.
    let grey = ImageBuffer::from_pixel(257, 256, Luma([32_896_u16 + 8]));
    for file in ["a.png", "a.tiff"] {
        grey.save(studio.folder.path().join(file)).unwrap();
        let inputs = magnified(32_896.0 / 65_535.0, 8.0 / 65_535.0);
        assert_light(&studio.shoot(&showing(file, &inputs), flat()), [0.5; 3]);
    }
    let floats = ImageBuffer::from_pixel(257, 256, Rgb([100.01_f32; 3]));
    for file in ["b.exr", "b.tiff"] {
        floats.save(studio.folder.path().join(file)).unwrap();
        assert_light(&studio.shoot(&showing(file, &magnified(100.0, 0.01)), flat()), [0.5; 3]);
    }
}

#[test]
fn a_gamma_tag_decides_the_colour_space_unless_the_material_does() {
    let mut studio = Studio::new();
    let srgb = r#"token inputs:sourceColorSpace = "sRGB""#;
    let cases = [
        (png::ColorType::Rgb, None, "", 128),
        (png::ColorType::Rgb, Some(1.0), "", 188),
        (png::ColorType::Rgb, Some(1.0), srgb, 128),
        (png::ColorType::Grayscale, None, "", 188),
        (png::ColorType::Grayscale, Some(1.0 / 2.2), "", 128),
    ];
    for (color, gamma, inputs, shown) in cases {
        let file = std::fs::File::create(studio.folder.path().join("a.png")).unwrap();
        let mut encoder = png::Encoder::new(file, 1, 1);
        encoder.set_color(color);
        if let Some(gamma) = gamma {
            encoder.set_source_gamma(png::ScaledFloat::new(gamma));
        }
        encoder.write_header().unwrap().write_image_data(&vec![128; color.samples()]).unwrap();
        let shot = studio.shoot(&showing("a.png", inputs), flat());
        shot.assert_pixel([32, 32], [shown, shown, shown, 255]);
    }
}

#[test]
fn a_damaged_file_is_refused_without_a_panic() {
    let studio = Studio::new();
    let folder = studio.folder.path();
    let ramp = FlatSamples::F16((0..1024).map(|it| f16::from_f32(it as f32 / 99.0)).collect());
    let channels = ["R", "G", "B", "A"].map(|name| (name, ramp.clone()));
    save_exr(&studio, "dwa.exr", Compression::DWAA(None), &channels);
    save_exr(&studio, "piz.exr", Compression::PIZ, &channels);
    for file in ["a.tga", "a.tiff", "a.bmp"] {
        RgbImage::from_fn(8, 8, |x, y| Rgb([x as u8, y as u8, 0])).save(folder.join(file)).unwrap();
    }

    for file in ["dwa.exr", "piz.exr", "a.tga", "a.tiff", "a.bmp"] {
        let whole = std::fs::read(folder.join(file)).unwrap();
        let damaged = (0..whole.len().min(700)).map(|place| {
            let mut bytes = whole.clone();
            bytes[place] ^= [0x01, 0x10, 0xff][place % 3];
            bytes
        });
        let refused = damaged.map(primrow::scene::read::image_file::decode).filter(Result::is_err);
        assert_ne!(refused.count(), 0, "{file}");
    }
}

#[test]
fn a_dome_lights_by_its_openexr_image_and_not_at_all_without_it() {
    let mut studio = Studio::new();
    let layer = |file: &str| {
        let white = "color3f[] primvars:displayColor = [(1, 1, 1)]";
        let dome = format!("def DomeLight \"Sky\" {{\nasset inputs:texture:file = @{file}@\n}}\n");
        dome + DARK + &card("Card", [0.0, 0.0, 64.0, 64.0], 0.0, white)
    };
    save_exr(&studio, "sky.exr", Compression::ZIP16, &[("Y", halves(0.25))]);
    assert_light(&studio.shoot(&layer("sky.exr"), flat()), [0.25; 3]);

    for file in ["scene.usda", "missing.exr"] {
        let shot = studio.shoot_with_warnings(&layer(file), flat());
        shot.assert_warns(&["/Sky: ", file]);
        assert_light(&shot, [0.0; 3]);
    }
}
