//! Textures, their mip levels, and blits.

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{
    Error, Image, ImageDesc, Pass, Pipeline, Raster, Resource, Sampler, SamplerDesc, Target,
    TextureSet, vk,
};

use crate::passes::target;
use crate::rig::{Rig, tiny};

const RGBA: vk::Format = vk::Format::R8G8B8A8_UNORM;

const SAMPLE: &str = "
    @group(1) @binding(0) var image: texture_2d_array<f32>;
    @group(1) @binding(1) var nearest: sampler;
    var<immediate> level_layer: vec2u;
    @vertex
    fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
        return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner & 2u) * 2.0 - 1.0, 0.0, 1.0);
    }
    @fragment
    fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
        return textureSampleLevel(image, nearest, vec2f(pixel.x / 4.0, 0.5), level_layer.y, f32(level_layer.x));
    }";

/// The red of four samples across one level of one layer.
fn sample(rig: &mut Rig, texture: &Image, level: u32, layer: u32) -> Vec<u8> {
    let shader = primrow_shaders::compile("sample.wgsl", SAMPLE).unwrap();
    let pipeline = Pipeline::new(&shader, "vertex", Some("fragment"), Raster::default());
    let mut nearest = SamplerDesc::default();
    nearest.filter = vk::Filter::NEAREST;
    let sampler = Resource::Sampler(Sampler::new(rig.device(), nearest).unwrap());
    let set = TextureSet::new(rig.device(), vec![Resource::Texture(texture.clone()), sampler]);

    let image = target(rig, 1);
    let mut frame = rig.frame();
    let pass = Pass { name: "sample", colors: &[Target::clear(&image, [0.0; 4])], depth: None };
    let drawn = frame.render(&pass, |draws| {
        assert!(matches!(draws.bind(&pipeline, None), Err(Error::Misuse(_))));
        // The set is dropped while the frame is still open.
        draws.bind(&pipeline, Some(&set?))?;
        draws.push(&[level, layer])?;
        draws.draw(0..3, 0..1)
    });
    drawn.and_then(|()| rig.submitter.submit(frame)).unwrap();
    rig.texels(&image).iter().map(|texel| texel[0]).collect()
}

#[test]
fn an_image_comes_back_as_it_was_written() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, tiny());
    for (format, texel) in [(vk::Format::R8_UNORM, 1), (RGBA, 4), (vk::Format::R32G32_UINT, 8)] {
        let image = rig.create_image(ImageDesc::texture([13, 7], format)).unwrap();
        let texels: Vec<_> = (0..13 * 7 * texel).map(|n| (n % 251) as u8).collect();
        rig.write_image(&image, 0, 0, &texels).unwrap();
        let readback = rig.read_image(&image).unwrap();
        drop(rig.frame());
        rig.run();
        assert_eq!(readback.get().unwrap(), texels);
    }
}

#[test]
fn mip_levels_average_each_layer() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let mut desc = ImageDesc::texture([4, 1], RGBA);
    desc.layers = Some(2);
    let texture = rig.create_image(desc).unwrap();
    for (layer, reds) in [(0, [0, 40, 80, 200]), (1, [8, 8, 16, 16])] {
        rig.write_image(&texture, 0, layer, reds.map(|red| [red; 4]).as_flattened()).unwrap();
    }
    rig.generate_mips(&texture).unwrap();

    assert_eq!(sample(&mut rig, &texture, 0, 0), [0, 40, 80, 200]);
    assert_eq!(sample(&mut rig, &texture, 1, 0), [20, 20, 140, 140]);
    assert_eq!(sample(&mut rig, &texture, 2, 0), [80; 4]);
    assert_eq!(sample(&mut rig, &texture, 2, 1), [12; 4]);
}

#[test]
fn a_blit_converts_the_format() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let [from, to] = [RGBA, vk::Format::B8G8R8A8_UNORM]
        .map(|format| rig.create_image(ImageDesc::texture([1, 1], format)).unwrap());
    rig.write_image(&from, 0, 0, &[1, 2, 3, 4]).unwrap();
    let mut frame = rig.frame();
    frame.blit(&from, &to).unwrap();
    rig.submitter.submit(frame).unwrap();
    assert_eq!(rig.texels(&to), [[3, 2, 1, 4]]);
}

#[test]
fn impossible_images_and_transfers_are_errors() {
    let device = TestDevice::new();
    let rig = Rig::new(&device);
    let impossible = [
        ImageDesc::texture([0, 4], RGBA),
        ImageDesc::texture([1 << 30, 1], RGBA),
        ImageDesc::target([4, 4], RGBA, 3),
    ];
    for desc in impossible {
        assert!(matches!(rig.create_image(desc), Err(Error::Unsupported(_))), "{desc:?}");
    }

    let texture = rig.create_image(ImageDesc::texture([2, 2], RGBA)).unwrap();
    let outcomes = [
        rig.write_image(&texture, 0, 0, &[0; 15]),
        rig.write_image(&texture, 2, 0, &[0; 4]),
        rig.write_image(&texture, 0, 1, &[0; 16]),
        rig.write_image(&target(&rig, 1), 0, 0, &[0; 16]),
        rig.read_image(&target(&rig, 4)).map(drop),
    ];
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Misuse(_)))));
}
