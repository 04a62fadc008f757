//! An open scene with its runtime.

use std::ops::ControlFlow;

use anyhow::Result;
use primrow::gpu::Submitter;
use primrow::render::Capture;
use primrow::{Runtime, SceneFile, Shot};

use crate::flags::SceneFlags;
use crate::terminal::{WarningLog, simulation_progress};

/// A file, and a runtime for it that has not run yet.
pub struct Session {
    pub file: SceneFile,
    pub runtime: Runtime,
    pub submitter: Submitter,
    pub warnings: WarningLog,
}

impl Session {
    /// Opens the file at `time`, or at its start.
    pub fn open(file: &std::path::Path, flags: &SceneFlags, time: Option<f64>) -> Result<Self> {
        let options = flags.open_options(time);
        let (file, device) = flags.device.open_during(|| SceneFile::open(file, &options))?;
        // The process ends with its one session, and freeing a large scene would add a tenth to it.
        std::mem::forget(file.index());
        Ok(Self {
            runtime: flags.setup().runtime(file.index(), &device)?,
            submitter: Submitter::new(&device)?,
            warnings: WarningLog::default(),
            file,
        })
    }

    /// Submits frames until all simulations have reached the scene's time, and prints new warnings.
    pub fn run(&mut self) -> Result<()> {
        let mut show = simulation_progress();
        primrow::deform::seek(&mut self.runtime, &mut self.submitter, Runtime::run, |left| {
            show(left);
            Ok(())
        })?;
        self.warnings.print_new(&self.runtime);
        Ok(())
    }

    /// Starts the picture of the scene's time.
    pub fn capture(&mut self, shot: &mut Shot) -> Result<Capture> {
        let mut show = simulation_progress();
        Ok(shot.capture(&self.file, &mut self.runtime, &mut self.submitter, &mut |left| {
            show(left);
            ControlFlow::Continue(())
        })?)
    }
}
