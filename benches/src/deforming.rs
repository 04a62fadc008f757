//! What the benchmarks of deformers share: timing their passes, and a plain copy.

use std::sync::Arc;
use std::time::Duration;

use primrow::Runtime;
use primrow::deform::Deform;
use primrow::gpu::{Device, Gpu, GpuOptions, Kernel, Submitter};
use primrow::runtime::Options;
use primrow::scene::{Edit, RetainedScene};

use crate::phases::Timed;
use crate::{Error, PhaseTimes, Result, median_ms};

const FRAMES: u32 = 21;

/// Medians over frames.
pub(crate) struct Played {
    /// On the device, by the name of the scope.
    scopes: Vec<(&'static str, Duration)>,
    /// From the start of a frame until the device has finished it.
    pub frame_ms: f64,
    /// The CPU's part of that, and each of its phases.
    pub cpu_ms: f64,
    pub phases: PhaseTimes,
    pub upload_bytes: u64,
    pub dispatches: u64,
}

impl Played {
    /// Plays `scene`, which `animate` brings to each frame.
    pub fn measure(
        device: &Device,
        scene: &Arc<RetainedScene>,
        deform: Deform,
        animate: impl Fn(&mut Edit<'_>, u32),
    ) -> Result<Self> {
        let mut runtime = Runtime::new(scene.clone(), device, Options::default())?;
        runtime.add_stage(deform)?;
        let mut submitter = Submitter::new(device)?;
        let mut play = |runtime: &mut Runtime, timed: &mut Timed, frame| {
            scene.edit(|edit| animate(edit, frame));
            timed.frame(None, runtime, &mut submitter)
        };

        // These load, compile and grow the heap.
        for frame in 0..2 {
            play(&mut runtime, &mut Timed::default(), frame)?;
        }
        if let Some(warning) = runtime.bridge().warnings().list().first() {
            return Err(Error::Unsound(warning.to_string()));
        }
        runtime.gpu().set_timing(true);
        let mut timed = Timed::default();
        for frame in 2..2 + FRAMES {
            play(&mut runtime, &mut timed, frame)?;
        }

        let counters = runtime.stats().device;
        Ok(Self {
            scopes: timings(runtime.gpu())?,
            frame_ms: timed.total_ms(),
            cpu_ms: timed.cpu_ms(),
            phases: timed.cpu_phases(),
            upload_bytes: counters.upload_bytes,
            dispatches: counters.dispatches,
        })
    }

    /// The device's time in the scopes of this name; 0 if there were none.
    pub fn scope_ms(&self, name: &str) -> f64 {
        let times = self.scopes.iter().filter(|scope| scope.0 == name).map(|scope| scope.1);
        median_ms(times.collect()).max(0.0)
    }

    /// The device's time in all passes of the deformers, and in the normals and bounds that follow.
    pub fn deform_ms(&self) -> f64 {
        self.scope_ms("deform") + self.scope_ms("normals and bounds")
    }
}

/// The device's time for a kernel that reads this many bytes and writes them, 16 to a thread.
pub(crate) fn copy_ms(device: &Device, bytes: u64) -> Result<f64> {
    let gpu = Gpu::new(device, GpuOptions::default())?;
    let mut submitter = Submitter::new(device)?;
    let threads = bytes.div_ceil(16) as usize;
    let allocate = || gpu.allocate_for::<[u32; 4]>(threads);
    let source = allocate()?;
    let output = allocate()?;
    gpu.fill(source.address(), source.words(), 1)?;

    let kernel = Kernel::new(&primrow::shaders::bench::COPY);
    let constants = [source.address(), output.address(), threads as u32];
    for frame in 0..=FRAMES {
        gpu.set_timing(frame > 0);
        let scope = gpu.scope("copy")?;
        gpu.dispatch(&kernel, &constants, threads as u32)?;
        drop(scope);
        submitter.run(&gpu)?;
    }
    Ok(median_ms(timings(&gpu)?.into_iter().map(|scope| scope.1).collect()))
}

fn timings(gpu: &Gpu) -> Result<Vec<(&'static str, Duration)>> {
    let timings = gpu.take_timings()?;
    if timings.is_empty() {
        return Err(Error::NoTimestamps);
    }
    Ok(timings.into_iter().map(|timing| (timing.name, timing.duration)).collect())
}
