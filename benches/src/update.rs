//! `bench update`: from a change of time until all futures are done, with nothing drawn.

use std::path::Path;
use std::time::Instant;

use primrow::gpu::{Device, Submitter};
use primrow::{OpenOptions, Runtime, SceneFile, Setup};
use serde::Serialize;

use crate::phases::Timed;
use crate::{Cubes, Machine, PhaseTimes, Result};

const FRAMES: u32 = 41;

/// Medians over frames.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The prims in the scene.
    pub prims: usize,
    /// Those that a moving frame pulls.
    pub dirty_prims: usize,
    /// A moving frame.
    pub update_ms: f64,
    /// An unchanged frame.
    pub idle_ms: f64,
    /// What a moving frame uploads.
    pub upload_bytes: u64,
    /// What an unchanged frame uploads.
    pub idle_upload_bytes: u64,
    /// The parts of a moving frame.
    pub phases: PhaseTimes,
}

/// Plays a file forward, each frame at a time that it has not been at.
pub fn file(device: &Device, setup: &Setup, file: &Path, options: &OpenOptions) -> Result<Report> {
    let file = SceneFile::open(file, options)?;
    let timeline = file.timeline();
    let step = Some((timeline.end - timeline.start) / f64::from(FRAMES)).filter(|step| *step > 0.0);
    let step = step.map_or(1.0, |step| step.min(1.0));

    measure(device, setup.runtime(file.index(), device)?, |frame| {
        let start = Instant::now();
        file.set_time(timeline.start + step * f64::from(frame));
        start
    })
}

/// Moves a fresh choice of `moving` cubes in each frame.
pub fn cubes(device: &Device, setup: &Setup, cubes: Cubes, moving: u32) -> Result<Report> {
    let (scene, mut stirrer) = cubes.animated();
    let report = measure(device, setup.runtime(scene, device)?, |_| {
        let chosen = stirrer.choose(moving);
        let start = Instant::now();
        stirrer.stir(chosen);
        start
    })?;
    Ok(Report { prims: cubes.count as usize, ..report })
}

/// `change` changes the scene for a frame, and says when it began to.
fn measure(
    device: &Device,
    mut runtime: Runtime,
    mut change: impl FnMut(u32) -> Instant,
) -> Result<Report> {
    let runtime = &mut runtime;
    let submitter = &mut Submitter::new(device)?;
    Timed::default().frame(None, runtime, submitter)?;

    let mut moving = Timed::default();
    let mut idle = Timed::default();
    for frame in 1..=FRAMES {
        moving.frame(Some(("notify", change(frame))), runtime, submitter)?;
    }
    let dirty_prims = runtime.stats().prims;
    for _ in 0..FRAMES {
        idle.frame(None, runtime, submitter)?;
    }

    Ok(Report {
        machine: Machine::new(device),
        prims: runtime.bridge().prims().count(),
        dirty_prims,
        update_ms: moving.total_ms(),
        idle_ms: idle.total_ms(),
        upload_bytes: moving.upload_bytes(),
        idle_upload_bytes: idle.upload_bytes(),
        phases: moving.phases(),
    })
}
