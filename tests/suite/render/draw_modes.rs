//! Cards that lie where the cameras of their pictures looked.

use std::fs::File;

use exr::meta::attribute::AttributeValue;
use exr::prelude::{Image, SpecificChannels, Vec2, WritableImage};
use primrow::Setup;

use super::{Studio, flat};

/// That of a view down -Z of a square of 16 units around (x, 32), whose screen has y running down.
fn world_to_screen(x: f32) -> [f32; 16] {
    let columns = [
        [0.125, 0.0, 0.0, 0.0],
        [0.0, -0.125, 0.0, 0.0],
        [0.0, 0.0, -1.0, 0.0],
        [-x / 8.0, 4.0, 0.0, 1.0],
    ];
    columns.as_flattened().try_into().unwrap()
}

/// Both files are clear but for their top left quarter.
fn save_png(studio: &Studio, x: f32) {
    let mut encoder =
        png::Encoder::new(File::create(studio.folder.path().join("a.png")).unwrap(), 2, 2);
    encoder.set_color(png::ColorType::GrayscaleAlpha);
    let text = world_to_screen(x).map(|number| number.to_string()).join(", ");
    encoder.add_text_chunk("worldtoscreen".into(), text).unwrap();
    encoder.write_header().unwrap().write_image_data(&[255, 255, 0, 0, 0, 0, 0, 0]).unwrap();
}

fn save_exr(studio: &Studio, x: f32) {
    let texel = |Vec2(x, y)| (1.0_f32, 1.0_f32, 1.0_f32, f32::from((x, y) == (0_usize, 0_usize)));
    let mut image = Image::from_channels((2, 2), SpecificChannels::rgba(texel));
    let matrix = AttributeValue::Matrix4x4(world_to_screen(x));
    image.layer_data.attributes.other.insert("worldtoscreen".into(), matrix);
    image.write().to_file(studio.folder.path().join("a.exr")).unwrap();
}

#[test]
fn a_card_lies_where_its_texture_says_and_follows_a_new_one() {
    let mut studio = Studio::new();
    save_png(&studio, 12.0);
    save_exr(&studio, 52.0);
    image::RgbImage::new(1, 1).save(studio.folder.path().join("bare.png")).unwrap();
    let file = studio.open(
        r#"def Xform "Tree" (kind = "component") {
            uniform token model:drawMode = "cards"
            uniform token model:cardGeometry = "fromTexture"
            asset model:cardTextureXPos = @a.png@
            asset model:cardTextureZNeg = @a.exr@
            asset model:cardTextureYPos = @bare.png@
        }"#,
    );
    let mut runtime = studio.runtime(&Setup::default(), &file, flat());
    for x in [12, 32] {
        let shot = studio.capture(&mut runtime);
        shot.assert_warns(&["/Tree", "YPos", "bare.png", "worldtoscreen"]);
        for middle in [x, 52] {
            let quarters =
                [[middle - 6, 38], [middle + 6, 38], [middle - 6, 26], [middle - 10, 38]];
            assert_eq!(quarters.map(|[x, y]| shot.pixel(x, y)[3]), [255, 0, 0, 0], "{middle}");
        }
        save_png(&studio, 32.0);
        file.usd().unwrap().reload().unwrap();
    }
}
