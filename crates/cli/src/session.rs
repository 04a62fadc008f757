//! An open scene with its runtime.

use anyhow::Result;
use primrow::gpu::Submitter;
use primrow::{Runtime, SceneFile};

use crate::flags::SceneFlags;
use crate::terminal::WarningLog;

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
        Ok(Self {
            runtime: flags.setup().runtime(file.index(), &device)?,
            submitter: Submitter::new(&device)?,
            warnings: WarningLog::default(),
            file,
        })
    }

    /// Submits one frame, and prints its new warnings.
    pub fn run(&mut self) -> Result<()> {
        self.runtime.run(&mut self.submitter)?;
        self.warnings.print_new(&self.runtime);
        Ok(())
    }
}
