//! Adds a pass to the renderer's frame: fog, which thickens with distance.
//!
//! The pass names the images that it reads and writes. The renderer makes sure that they exist,
//! binds them, and puts in the barriers.

use std::error::Error;

use primrow::glam::{DMat4, DVec3};
use primrow::gpu::{Device, Kernel, Submitter};
use primrow::render::{
    Camera, FrameImage, FramePass, PassContext, Picture, Renderer, Rendering, Settings, View,
};
use primrow::scene::schema::{prim, types};
use primrow::scene::{Prim, RetainedScene};

const SIZE: [u32; 2] = [320, 120];

const FOG: &str = "
    @group(1) @binding(0) var ids: texture_2d<u32>;
    @group(1) @binding(1) var color: texture_storage_2d<rgba16float, read_write>;

    // The fog's colour, and its density.
    var<immediate> fog: vec4f;

    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        let size = textureDimensions(color);
        let pixel = vec2u(thread_index(id) % size.x, thread_index(id) / size.x);
        if pixel.y < size.y {
            let hit = textureLoad(ids, pixel, 0);
            let showing = select(exp(-fog.w * bitcast<f32>(hit.y)), 0.0, hit.x == 0u);
            textureStore(color, pixel, mix(vec4f(fog.rgb, 1.0), textureLoad(color, pixel), showing));
        }
    }";

struct Fog {
    kernel: Kernel,
    color_and_density: [f32; 4],
}

impl FramePass for Fog {
    fn reads(&self) -> &[FrameImage] {
        &[FrameImage::Ids]
    }

    fn writes(&self) -> &[FrameImage] {
        &[FrameImage::Color]
    }

    fn record(&mut self, cx: &mut PassContext<'_>) -> primrow::runtime::Result<()> {
        cx.for_each_pixel(&self.kernel, &self.color_and_density)
    }
}

/// A near ball on the left, and a far one on the right.
fn draw_balls_in_fog(device: &Device) -> Result<Picture, Box<dyn Error>> {
    let ball = |x, z| {
        Prim::new(types::SPHERE).with(prim::XFORM, DMat4::from_translation(DVec3::new(x, 0.0, z)))
    };
    let scene = RetainedScene::new();
    scene.edit(|edit| {
        edit.add("/Near", ball(-1.5, -6.0));
        edit.add("/Far", ball(5.0, -20.0));
    });

    let mut settings = Settings::new(SIZE);
    settings.view = View::Free(Camera::look_at(DVec3::ZERO, DVec3::NEG_Z, DVec3::Y, 0.4));
    let mut renderer = Renderer::new(settings);
    let kernel = Kernel::new(&primrow::shaders::compile("fog.wgsl", FOG)?);
    renderer.add_pass(
        "fog",
        "transparent",
        Fog { kernel, color_and_density: [0.0, 0.3, 0.6, 0.08] },
    )?;

    let mut submitter = Submitter::new(device)?;
    let mut runtime = primrow::Setup::default().runtime(scene, device)?;
    runtime.add_stage(renderer)?;
    Ok(runtime.capture(&mut submitter)?.wait(&submitter)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let picture = draw_balls_in_fog(&Device::open(None)?)?;
    image::save_buffer("fog.png", &picture.color, SIZE[0], SIZE[1], image::ColorType::Rgba8)?;
    println!("fog.png");
    Ok(())
}

#[test]
fn the_far_ball_is_deeper_in_the_fog() {
    let device = primrow::gpu::testing::TestDevice::new();
    let picture = draw_balls_in_fog(&device).unwrap();
    let [near, far, sky] = [86, 234, 160].map(|x| picture.color.as_chunks::<4>().0[60 * 320 + x]);
    assert!(near[0] > far[0] + 30 && far[0] > 30, "{near:?} {far:?}");
    assert!(sky[0] == 0 && sky[2].abs_diff(203) < 2, "{sky:?}");
}
