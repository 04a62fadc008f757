//! `bench frame`: whole frames, from the change of time until the picture is finished.

use std::path::Path as FilePath;
use std::time::{Duration, Instant};

use primrow::gpu::{Device, Submitter, Timing};
use primrow::render::{Camera, Renderer, Rendering, Settings, View};
use primrow::scene::Path;
use primrow::{OpenOptions, Runtime, SceneFile, Setup};
use serde::Serialize;

use crate::head::Head;
use crate::phases::Timed;
use crate::{Machine, PhaseTimes, Result, median_ms};

/// Frames by the clock, and then frames with timestamps, which cost the processor a little.
const CLOCKED: u32 = 15;
const STAMPED: u32 = 7;

/// Medians over frames, but for the first and the worst.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The curves and points of every visible instance.
    pub strands: u64,
    /// Those that the last frame drew for the camera.
    pub strands_drawn: u64,
    /// From opening the file, or from the finished scene in memory, until the first picture.
    pub first_frame_ms: f64,
    /// A frame after that.
    pub frame_ms: f64,
    /// The slowest of them.
    pub worst_frame_ms: f64,
    /// The processor's part of a frame, from the change of time until it is recorded.
    pub cpu_ms: f64,
    /// The device memory that drawing adds to that of the geometry, textures included, in megabytes.
    pub drawing_mb: f64,
    /// The parts of a frame by the clock.
    pub phases: PhaseTimes,
    /// The device's time in each pass. Those of the deformers lie within `deform`.
    pub passes: PhaseTimes,
}

/// Plays a file forward.
pub fn file(
    device: &Device,
    setup: &Setup,
    file: &FilePath,
    options: &OpenOptions,
    settings: Settings,
) -> Result<Report> {
    let start = Instant::now();
    let file = SceneFile::open(file, options)?;
    let timeline = file.timeline();
    let step = (timeline.end - timeline.start) / f64::from(CLOCKED + STAMPED);
    let step = if step > 0.0 { step.min(1.0) } else { 1.0 };
    let set_time = |frame| file.set_time(timeline.start + step * f64::from(frame));
    measure(device, setup.runtime(file.index(), device)?, settings, start, set_time)
}

/// Plays a head of long hair.
pub fn head(device: &Device, setup: &Setup, strands: u32, settings: Settings) -> Result<Report> {
    let head = Head::new(strands);
    let start = Instant::now();
    let runtime = setup.runtime(head.scene.clone(), device)?;
    measure(device, runtime, settings, start, |frame| head.set_frame(frame))
}

fn measure(
    device: &Device,
    mut runtime: Runtime,
    settings: Settings,
    start: Instant,
    set_time: impl Fn(u32),
) -> Result<Report> {
    let runtime = &mut runtime;
    let submitter = &mut Submitter::new(device)?;
    runtime.add_stage(Renderer::new(settings))?;
    choose_camera(runtime, submitter)?;
    let undrawn = device_bytes(runtime);
    Timed::default().frame(None, runtime, submitter)?;
    let first_frame = start.elapsed();
    let drawing_mb = device_bytes(runtime).saturating_sub(undrawn) as f64 / 1e6;

    let mut play = |runtime: &mut Runtime, timed: &mut Timed, frame| {
        // An odd count of samples rounds down to the same picture, but is a change. So a scene in
        // which nothing moves is drawn too.
        runtime.render_settings()?.samples ^= 1;
        let start = Instant::now();
        set_time(frame);
        timed.frame(Some(("notify", start)), runtime, submitter)
    };
    let mut clocked = Timed::default();
    (1..=CLOCKED).try_for_each(|frame| play(runtime, &mut clocked, frame))?;

    runtime.gpu().set_timing(true);
    let mut stamped = Vec::new();
    for frame in CLOCKED + 1..=CLOCKED + STAMPED {
        play(runtime, &mut Timed::default(), frame)?;
        stamped.push(runtime.gpu().take_timings()?);
    }
    runtime.gpu().set_timing(false);

    let counts = runtime.count_strands(submitter)?;
    Ok(Report {
        machine: Machine::new(device),
        strands: counts.strands,
        strands_drawn: counts.drawn,
        first_frame_ms: first_frame.as_secs_f64() * 1e3,
        frame_ms: clocked.total_ms(),
        worst_frame_ms: clocked.worst_ms(),
        cpu_ms: clocked.cpu_ms(),
        drawing_mb,
        phases: clocked.phases(),
        passes: by_pass(&stamped),
    })
}

/// Loads the scene and, as `primrow render` does, frames it if it has no camera.
fn choose_camera(runtime: &mut Runtime, submitter: &mut Submitter) -> Result<()> {
    let extent = runtime.extent(submitter, &[Path::ROOT])?;
    let unframed = runtime.stage_mut::<Renderer>().filter(|renderer| renderer.cameras().is_empty());
    if let Some((renderer, extent)) = unframed.zip(extent) {
        let camera = Camera::framing(extent, renderer.up(), renderer.settings.aspect());
        renderer.settings.view = View::Free(camera);
    }
    Ok(())
}

/// The median of each pass, in the order in which they first ended.
fn by_pass(frames: &[Vec<Timing>]) -> PhaseTimes {
    let mut passes = Vec::new();
    for timing in frames.iter().flatten() {
        if passes.iter().all(|&(name, _)| name != timing.name) {
            let total = |frame: &Vec<Timing>| -> Duration {
                frame.iter().filter(|it| it.name == timing.name).map(|it| it.duration).sum()
            };
            passes.push((timing.name, median_ms(frames.iter().map(total).collect())));
        }
    }
    PhaseTimes(passes)
}

/// The device memory in use: blocks of the heap, and images.
fn device_bytes(runtime: &Runtime) -> u64 {
    let gpu = runtime.gpu();
    gpu.usage().bytes + gpu.device().live().image_bytes
}
