//! Render passes and every kind of draw, on targets of 4×1 pixels.

use std::sync::LazyLock;

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{
    Blend, Block, Device, DrawCount, Draws, Error, Gpu, Image, ImageDesc, Pass, Pipeline, Raster,
    Result, Target, vk,
};
use primrow_shaders::Shader;

use crate::rig::{Rig, tiny};

const BLACK: [u8; 4] = [0; 4];
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];

/// Instance `n` is bar `n`: from a left to a right edge, in pixels, at a depth, in a colour.
static BARS: LazyLock<Shader> = LazyLock::new(|| {
    let wgsl = "var<immediate> bars: u32;
        struct Out { @builtin(position) position: vec4f, @location(0) color: vec4f }
        @vertex
        fn vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) bar: u32) -> Out {
            let x = load_f32(bars + bar * 4u + (corner & 1u)) / 2.0 - 1.0;
            let position = vec4f(x, f32(corner & 2u) - 1.0, load_f32(bars + bar * 4u + 2u), 1.0);
            return Out(position, unpack4x8unorm(load_u32(bars + bar * 4u + 3u)));
        }
        @fragment
        fn fragment(in: Out) -> @location(0) vec4f { return in.color; }";
    primrow_shaders::compile("bars.wgsl", wgsl).unwrap()
});

fn bar(left: f32, right: f32, depth: f32, color: [u8; 4]) -> [u32; 4] {
    [left.to_bits(), right.to_bits(), depth.to_bits(), u32::from_le_bytes(color)]
}

fn pipeline(blend: Blend) -> Pipeline {
    let mut raster = Raster::default();
    raster.topology = vk::PrimitiveTopology::TRIANGLE_STRIP;
    raster.blend = blend;
    Pipeline::new(&BARS, "vertex", Some("fragment"), raster)
}

pub fn target(gpu: &Gpu, samples: u32) -> Image {
    gpu.create_image(ImageDesc::target([4, 1], vk::Format::R8G8B8A8_UNORM, samples)).unwrap()
}

/// Submits a pass over `bars`.
fn draw(
    rig: &mut Rig,
    pass: &Pass,
    (bars, blend): (&Block, Blend),
    calls: impl FnOnce(&mut Draws) -> Result<()>,
) -> Result<()> {
    let mut frame = rig.gpu.encode(rig.submitter.begin()?)?;
    frame.render(pass, |draws| {
        draws.bind(&pipeline(blend), None)?;
        draws.push(&bars.address())?;
        calls(draws)
    })?;
    rig.submitter.submit(frame).map(drop)
}

/// Uploads two bars, has a kernel colour the second, draws them and reads the pixels back.
pub fn picture(rig: &mut Rig) -> Result<Vec<u8>> {
    let bars = rig.upload(&[bar(0.0, 1.0, 0.0, RED), bar(2.0, 3.0, 0.0, [3, 4, 5, 6])])?;
    rig.step(bars.address() + 7, 1)?;
    let image = rig.create_image(ImageDesc::target([4, 1], vk::Format::R8G8B8A8_UNORM, 1))?;
    let pass = Pass { name: "bars", colors: &[Target::clear(&image, [0.0; 4])], depth: None };
    draw(rig, &pass, (&bars, Blend::Replace), |draws| draws.draw(0..4, 0..2))?;

    let pixels = rig.read_image(&image)?;
    rig.submitter.run(&rig.gpu)?;
    Ok(pixels.get()?.to_vec())
}

/// What [`picture`] gives.
pub const PICTURE: [[u8; 4]; 4] = [RED, BLACK, [10, 12, 15, 18], BLACK];

#[test]
fn a_pass_sees_the_uploads_and_kernels_before_it_and_is_timed() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.set_timing(true);
    assert_eq!(picture(&mut rig).unwrap(), PICTURE.as_flattened());
    assert_eq!(Vec::from_iter(rig.take_timings().unwrap().iter().map(|each| each.name)), ["bars"]);
}

#[test]
fn every_kind_of_draw_works_from_any_page() {
    check_every_kind_of_draw(&TestDevice::new());
}

#[test]
fn every_kind_of_draw_works_without_draw_indirect_count() {
    // The layers would report a counted draw, since the feature is off.
    check_every_kind_of_draw(&TestDevice::with_required_features_only());
}

fn check_every_kind_of_draw(device: &Device) {
    let mut rig = Rig::with(device, tiny());
    let _first_page = rig.allocate(1020).unwrap();
    let indices = rig.upload(&[0_u32, 1, 2, 3]).unwrap();
    let _second_page = rig.allocate(1020).unwrap();
    let bars = rig.upload(&[bar(0.0, 1.0, 0.0, RED), bar(1.0, 2.0, 0.0, GREEN)]).unwrap();
    let plain = rig.upload(&[[4_u32, 1, 0, 0], [4, 1, 0, 1]]).unwrap();
    let indexed = rig.upload(&[[4_u32, 1, 0, 0, 0], [4, 1, 0, 0, 1]]).unwrap();
    let one = rig.upload(&[1_u32]).unwrap();
    let counts = rig.upload(&[0_u32, 9]).unwrap();
    let both = DrawCount::Exactly(2);
    let stored = DrawCount::Stored { address: one.address(), max: 2 };

    let image = target(&rig, 1);
    let pass = Pass { name: "bars", colors: &[Target::clear(&image, [0.0; 4])], depth: None };
    let mut check = |calls: &dyn Fn(&mut Draws) -> Result<()>, expected: [[u8; 4]; 2]| {
        draw(&mut rig, &pass, (&bars, Blend::Replace), calls).unwrap();
        assert_eq!(rig.texels(&image), [expected, [BLACK; 2]].concat());
    };
    check(&|draws| draws.draw(0..4, 1..2), [BLACK, GREEN]);
    check(&|draws| draws.draw_indexed(indices.address(), 4, 0..2), [RED, GREEN]);
    check(&|draws| draws.draw_indirect(plain.address(), both), [RED, GREEN]);
    check(&|draws| draws.draw_indirect(plain.address(), stored), [RED, BLACK]);
    check(&|draws| draws.draw_indexed_indirect(1, indexed.address(), both), [RED, GREEN]);
    check(&|draws| draws.draw_indexed_indirect(1, indexed.address(), stored), [RED, BLACK]);
    // Lists in one pass keep their own counts, and a count leaves its commands as they were.
    let none = DrawCount::Stored { address: counts.address(), max: 2 };
    let capped = DrawCount::Stored { address: counts.address() + 1, max: 1 };
    let several = |draws: &mut Draws| {
        draws.draw_indirect(plain.address(), none)?;
        draws.draw_indexed_indirect(1, indexed.address() + 5, capped)?;
        draws.draw_indexed_indirect(1, indexed.address(), none)
    };
    check(&several, [BLACK, GREEN]);
    check(&|draws| draws.draw_indirect(plain.address(), both), [RED, GREEN]);
    let scissored = |draws: &mut Draws| {
        draws.scissor([1, 0], [3, 1]);
        draws.draw(0..4, 0..2)
    };
    check(&scissored, [BLACK, GREEN]);
}

#[test]
fn depth_hides_and_samples_resolve() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let bars = rig.upload(&[bar(1.0, 2.5, 0.2, RED), bar(0.0, 3.0, 0.6, GREEN)]).unwrap();
    let samples = target(&rig, 4);
    let image = target(&rig, 1);
    let depth = rig.create_image(ImageDesc::target([4, 1], vk::Format::D32_SFLOAT, 4)).unwrap();
    let pass = Pass {
        name: "bars",
        colors: &[Target::clear(&samples, [0.0; 4]).resolve_to(&image).discard()],
        depth: Some(Target::clear_depth(&depth, 1.0).discard()),
    };
    draw(&mut rig, &pass, (&bars, Blend::Replace), |draws| draws.draw(0..4, 0..2)).unwrap();

    let pixels = rig.texels(&image);
    assert_eq!([pixels[0], pixels[1], pixels[3]], [GREEN, RED, BLACK]);
    assert!(pixels[2][..2].iter().all(|half| (127..=128).contains(half)), "{pixels:?}");
}

#[test]
fn a_loaded_target_is_blended_with() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let bars = rig.upload(&[bar(0.0, 2.0, 0.0, RED), bar(1.0, 3.0, 0.0, [0, 51, 0, 51])]).unwrap();
    let image = target(&rig, 1);
    for (blend, red) in [(Blend::Over, 204), (Blend::Add, 255)] {
        for (bar, target) in [(0, Target::clear(&image, [0.0; 4])), (1, Target::load(&image))] {
            let pass = Pass { name: "bars", colors: &[target], depth: None };
            draw(&mut rig, &pass, (&bars, blend), |draws| draws.draw(0..4, bar..bar + 1)).unwrap();
        }
        assert_eq!(rig.texels(&image), [RED, [red, 51, 0, 255], [0, 51, 0, 51], BLACK]);
    }
}

#[test]
fn reading_what_a_dropped_frame_drew_fails() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let image = target(&rig, 1);
    let mut frame = rig.frame();
    let pass = Pass { name: "clear", colors: &[Target::clear(&image, [1.0; 4])], depth: None };
    frame.render(&pass, |_| Ok(())).unwrap();
    let flushed = rig.read_image(&image).unwrap();
    frame.flush().unwrap();
    let queued = rig.read_image(&image).unwrap();

    drop(frame);
    rig.run();
    assert_eq!([flushed.get(), queued.get()], [Err(Error::Cancelled), Err(Error::Cancelled)]);
}

#[test]
fn misused_passes_are_errors() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, tiny());
    let image = target(&rig, 1);
    let samples = target(&rig, 4);
    let wide = rig.allocate(2000).unwrap();
    let mut frame = rig.frame();
    let mut check = |colors: &[Target], calls: &dyn Fn(&mut Draws) -> Result<()>, cause: &str| {
        let error = frame.render(&Pass { name: "bad", colors, depth: None }, calls).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    };

    let good = [Target::load(&image)];
    check(&[], &|_| Ok(()), "has no target");
    check(&[good[0], Target::load(&samples)], &|_| Ok(()), "differ in size or samples");
    check(&[good[0].resolve_to(&samples)], &|_| Ok(()), "must resolve many samples to one");
    check(&good, &|draws| draws.draw(0..3, 0..1), "bind a pipeline first");
    check(&good, &|draws| draws.draw_indexed(wide.address(), 2000, 0..1), "within one page");
    let unknown = Pipeline::new(&BARS, "other", None, Raster::default());
    check(&good, &|draws| draws.bind(&unknown, None), "no Vertex entry point other");
    rig.submitter.submit(frame).unwrap();
}
