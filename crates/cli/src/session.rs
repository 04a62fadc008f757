//! An open scene with its runtime.

use anyhow::Result;
use primrow::gpu::Submitter;
use primrow::{Runtime, SceneFile};

use crate::flags::SceneFlags;
use crate::terminal::{WarningLog, progress_bar};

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

    /// The result of `frame`, which runs one, once all simulations have reached the scene's time.
    pub fn seek<T, E: Into<anyhow::Error>>(
        &mut self,
        mut frame: impl FnMut(&mut Runtime, &mut Submitter) -> Result<T, E>,
    ) -> Result<T> {
        let mut bar = None;
        let show = |frames_left: u64| {
            let bar = bar.get_or_insert_with(|| progress_bar(frames_left as u32));
            bar.set_position(bar.length().unwrap_or(0).saturating_sub(frames_left));
            Ok(())
        };
        let frame =
            |runtime: &mut _, submitter: &mut _| frame(runtime, submitter).map_err(Into::into);
        primrow::deform::seek(&mut self.runtime, &mut self.submitter, frame, show)
    }

    /// Submits one frame, and prints its new warnings.
    pub fn run(&mut self) -> Result<()> {
        self.seek(Runtime::run)?;
        self.warnings.print_new(&self.runtime);
        Ok(())
    }
}
