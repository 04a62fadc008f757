//! Slow work, done on another thread so that the window keeps answering.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, JoinHandle};
use std::time::{Instant, SystemTime};

use primrow::gpu::Device;
use primrow::scene::{Path, Token};
use primrow::usd::UsdScene;
use primrow::{OpenError, OpenOptions, SceneFile, Setup};

use crate::Result;
use crate::document::{Document, Progress};

/// Something that reads the files of a USD scene again.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Reload,
    Variant { prim: Path, set: Token, choice: Token },
    Payload { prim: Path, is_loaded: bool },
}

impl Change {
    fn make(self, scene: &UsdScene) -> Result<(), OpenError> {
        Ok(match self {
            Self::Reload => scene.reload().map(drop),
            Self::Variant { prim, set, choice } => {
                scene.select_variant(prim, set.as_str(), choice.as_str())
            }
            Self::Payload { prim, is_loaded } => scene.set_loaded(prim, is_loaded),
        }?)
    }
}

/// Work under way, which may end in a new document. Dropping it waits for it.
pub struct Task {
    thread: Option<JoinHandle<Result<Option<Document>>>>,
    reports: Receiver<Progress>,
    pub progress: Progress,
    pub started: Instant,
    /// The same moment, by the clock that dates files.
    pub started_on_disk: SystemTime,
}

impl Task {
    pub fn open(
        file: PathBuf,
        options: OpenOptions,
        setup: Setup,
        texture_budget: Option<u64>,
        device: Device,
    ) -> Self {
        Self::spawn("Reading the file", move |report| {
            Document::open(file, &options, &setup, texture_budget, &device, report).map(Some)
        })
    }

    pub fn change(file: SceneFile, change: Change) -> Self {
        Self::spawn("Reading what changed", move |_| {
            file.usd().map_or(Ok(()), |scene| change.make(scene))?;
            Ok(None)
        })
    }

    fn spawn(
        first: &'static str,
        work: impl FnOnce(&dyn Fn(Progress)) -> Result<Option<Document>> + Send + 'static,
    ) -> Self {
        let (sender, reports) = channel();
        let started = Instant::now();
        let started_on_disk = SystemTime::now();
        let thread = Some(thread::spawn(move || work(&|progress| _ = sender.send(progress))));
        Self {
            thread,
            reports,
            progress: Progress { step: first, share: 0.1 },
            started,
            started_on_disk,
        }
    }

    /// The outcome, once there is one.
    pub fn poll(&mut self) -> Option<Result<Option<Document>>> {
        self.progress = self.reports.try_iter().last().unwrap_or(self.progress);
        let thread = self.thread.take_if(|thread| thread.is_finished())?;
        Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        // A driver may crash if the process ends while a thread is inside it.
        _ = self.thread.take().map(JoinHandle::join);
    }
}
