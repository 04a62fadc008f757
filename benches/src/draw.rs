//! `bench draw`: updating, culling and drawing cubes that are all in view, beside a bare draw.

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use primrow::bridge::ShapeId;
use primrow::glam::{DVec3, Vec3};
use primrow::gpu::{
    Address, Device, ImageDesc, Pass, Pipeline, Raster, Submitter, Target, Timing, vk,
};
use primrow::render::{Camera, Extent, Renderer, Rendering, Settings, View};
use primrow::{Runtime, Setup};
use serde::Serialize;

use crate::phases::Timed;
use crate::{Cubes, Machine, PhaseTimes, Result, median_ms};

const UPDATES: usize = 41;
const PICTURES: usize = 5;
const WHOLE_FRAMES: usize = 9;

/// Medians over frames. Both ways of drawing have four samples in a pixel, and no shadow.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The cubes.
    pub prims: u32,
    /// From the change of time until all futures are done.
    pub update_ms: f64,
    /// The mean of the views'.
    pub cull_ms: f64,
    /// The mean of the views'.
    pub draw_ms: f64,
    /// The mean of the views'.
    pub bare_ms: f64,
    /// The parts of `update_ms`.
    pub phases: PhaseTimes,
    /// From opposite sides, since the order of a bare draw suits one and not the other.
    pub views: [Side; 2],
}

/// The times for one view: the device's, but for those of whole frames.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Side {
    /// `front`, from which the cubes are stored far to near, or `back`.
    pub view: &'static str,
    /// A whole frame by the clock, from the change of time until the picture is finished.
    pub frame_ms: f64,
    /// The same with the key light's shadow.
    pub shadowed_frame_ms: f64,
    /// Culling to the view, and sorting.
    pub cull_ms: f64,
    /// Every pass of the picture, with the tests for occlusion that lie between its draws.
    pub draw_ms: f64,
    /// One instanced draw from the same buffers, with one matt light and no material.
    pub bare_ms: f64,
    /// The whole picture with the key light's shadow, culling included.
    pub shadowed_ms: f64,
    /// The share of the picture that the cubes cover.
    pub coverage: f64,
    /// The same in the bare draw.
    pub bare_coverage: f64,
}

/// Draws `count` equal cubes, of which a fresh choice of `moving` moves in each frame.
pub fn cubes(device: &Device, count: u32, moving: u32, size: [u32; 2]) -> Result<Report> {
    let cubes = Cubes { count, distinct: false };
    let mut settings = Settings::new(size);
    (settings.background, settings.paused) = (None, true);
    let extent = Extent { min: DVec3::NEG_ONE, max: DVec3::splat(f64::from(2 * cubes.side() - 1)) };
    let front = Camera::framing(extent, DVec3::Y, settings.aspect());
    let opposite = 2.0 * extent.center() - front.transform.translation;
    let back =
        Camera::look_at(opposite, extent.center(), DVec3::Y, 2.0 * (front.window.y / 2.0).atan());

    let (scene, mut stirrer) = cubes.animated();
    let submitter = &mut Submitter::new(device)?;
    let runtime = &mut Setup::default().runtime(scene, device)?;
    runtime.add_stage(Renderer::new(settings))?;
    Timed::default().frame(None, runtime, submitter)?;

    let mut play = |runtime: &mut Runtime, submitter: &mut Submitter, frames| {
        let mut timed = Timed::default();
        for _ in 0..frames {
            // An odd count of samples rounds down to the same picture, but is a change. So a scene
            // in which nothing moves is drawn too.
            runtime.render_settings()?.samples ^= 1;
            let chosen = stirrer.choose(moving);
            let start = Instant::now();
            stirrer.stir(chosen);
            timed.frame(Some(("notify", start)), runtime, submitter)?;
        }
        Ok(timed)
    };
    let update = play(runtime, submitter, UPDATES)?;

    let mut side = |view, camera| draw_side(runtime, submitter, view, camera, &mut play);
    let views = [side("front", front)?, side("back", back)?];
    let mean = |time: fn(&Side) -> f64| time(&views[0]).midpoint(time(&views[1]));
    Ok(Report {
        machine: Machine::new(device),
        prims: count,
        update_ms: update.total_ms(),
        cull_ms: mean(|side| side.cull_ms),
        draw_ms: mean(|side| side.draw_ms),
        bare_ms: mean(|side| side.bare_ms),
        phases: update.phases(),
        views,
    })
}

fn draw_side(
    runtime: &mut Runtime,
    submitter: &mut Submitter,
    view: &'static str,
    camera: Camera,
    mut play: impl FnMut(&mut Runtime, &mut Submitter, usize) -> Result<Timed>,
) -> Result<Side> {
    let settings = runtime.render_settings()?;
    (settings.view, settings.paused) = (View::Free(camera), false);

    // Alternating makes each frame differ from the last, so that it is drawn.
    let mut plain = Vec::new();
    let mut shadowed = Vec::new();
    for _ in 0..PICTURES {
        for (has_shadows, frames) in [(true, &mut shadowed), (false, &mut plain)] {
            runtime.render_settings()?.shadows = has_shadows;
            frames.push(timed(runtime, submitter, |it, submitter| {
                Ok(it.run(submitter).map(drop)?)
            })?);
        }
    }
    let mut whole_frame = |has_shadows| -> Result<f64> {
        runtime.render_settings()?.shadows = has_shadows;
        Ok(play(runtime, submitter, WHOLE_FRAMES)?.total_ms())
    };
    let shadowed_frame_ms = whole_frame(true)?;
    let frame_ms = whole_frame(false)?;

    let picture = runtime.capture(submitter)?.wait(submitter)?;
    let (bare, bare_picture) = draw_bare(runtime, submitter, &camera, picture.size)?;

    let is_culling = |name: &str| ["fit", "cull"].contains(&name);
    Ok(Side {
        view,
        frame_ms,
        shadowed_frame_ms,
        cull_ms: median_of(&plain, is_culling),
        draw_ms: median_of(&plain, |name| !is_culling(name)),
        bare_ms: median_of(&bare, |_| true),
        shadowed_ms: median_of(&shadowed, |_| true),
        coverage: coverage(&picture.color),
        bare_coverage: coverage(&bare_picture),
    })
}

/// `Constants` of `bare.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Constants {
    clip: [f32; 16],
    eye: Vec3,
    rows: Address,
    points: Address,
}

/// The timings of each frame, and the picture.
fn draw_bare(
    runtime: &mut Runtime,
    submitter: &mut Submitter,
    camera: &Camera,
    size: [u32; 2],
) -> Result<(Vec<Vec<Timing>>, Vec<u8>)> {
    let shader = primrow::shaders::compile("bare.wgsl", include_str!("bare.wgsl"));
    let mut raster = Raster::default();
    raster.depth_test = vk::CompareOp::GREATER_OR_EQUAL;
    let pipeline = Pipeline::new(&shader.expect("it is valid"), "vertex", Some("shade"), raster);

    let geometry = runtime.geometry();
    let gpu = runtime.gpu().clone();
    let shape = ShapeId::new(1).expect("it is not 0");
    let rows = geometry.tables().instances;
    let indices = geometry.triangles(shape)[0].indices;
    let count = geometry.triangles(shape)[0].count;
    let constants = Constants {
        clip: camera.clip(size).as_mat4().to_cols_array(),
        eye: camera.transform.translation.as_vec3(),
        rows: rows.address,
        points: geometry.row(shape).points,
    };

    let image = |format, samples| gpu.create_image(ImageDesc::target(size, format, samples));
    let samples = image(vk::Format::R8G8B8A8_SRGB, 4)?;
    let color = image(vk::Format::R8G8B8A8_SRGB, 1)?;
    let depth = image(vk::Format::D32_SFLOAT, 4)?;
    let pass = Pass {
        name: "bare",
        colors: &[Target::clear(&samples, [0.0; 4]).resolve_to(&color).discard()],
        depth: Some(Target::clear_depth(&depth, 0.0).discard()),
    };
    let draw = |_: &mut Runtime, submitter: &mut Submitter| {
        let mut frame = gpu.encode(submitter.begin()?)?;
        frame.render(&pass, |draws| {
            draws.bind(&pipeline, None)?;
            draws.push(&constants)?;
            draws.draw_indexed(indices, 3 * count, 0..rows.len)
        })?;
        Ok(submitter.submit(frame).map(drop)?)
    };
    let frames = (0..PICTURES).map(|_| timed(runtime, submitter, draw)).collect::<Result<_>>()?;

    let picture = gpu.read_image(&color)?;
    submitter.run(&gpu)?;
    Ok((frames, picture.get()?.to_vec()))
}

/// The device's timings of what `submit` submits.
fn timed(
    runtime: &mut Runtime,
    submitter: &mut Submitter,
    submit: impl FnOnce(&mut Runtime, &mut Submitter) -> Result<()>,
) -> Result<Vec<Timing>> {
    runtime.gpu().set_timing(true);
    submit(runtime, submitter)?;
    submitter.finish()?;
    runtime.gpu().set_timing(false);
    Ok(runtime.gpu().take_timings()?)
}

fn median_of(frames: &[Vec<Timing>], counts: impl Fn(&str) -> bool) -> f64 {
    let total = |frame: &Vec<Timing>| -> Duration {
        frame.iter().filter(|it| counts(it.name)).map(|it| it.duration).sum()
    };
    median_ms(frames.iter().map(total).collect())
}

fn coverage(colors: &[u8]) -> f64 {
    let pixels = colors.as_chunks::<4>().0;
    pixels.iter().map(|pixel| f64::from(pixel[3]) / 255.0).sum::<f64>() / pixels.len() as f64
}
