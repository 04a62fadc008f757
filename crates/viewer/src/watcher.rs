//! Tells when a scene's files have been saved.

use std::collections::HashSet;
use std::path::{self, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

/// An editor saves in several steps, so the files must have been quiet for this long.
const QUIET: Duration = Duration::from_millis(120);

pub struct Watcher {
    context: egui::Context,
    system: Option<RecommendedWatcher>,
    changes: (Sender<Instant>, Receiver<Instant>),
    last_change: Option<Instant>,
}

impl Watcher {
    pub fn new(context: &egui::Context) -> Self {
        Self { context: context.clone(), system: None, changes: channel(), last_change: None }
    }

    /// Watches `files` from now on. One that has changed since they were `read` counts as saved.
    ///
    /// It is their folders that are watched, since saving by rename replaces the file.
    pub fn watch(&mut self, files: &[PathBuf], read: SystemTime) -> notify::Result<()> {
        let names: HashSet<PathBuf> = files.iter().flat_map(|file| real_names(file)).collect();
        let folders: HashSet<PathBuf> =
            names.iter().flat_map(|it| it.parent()).map(Into::into).collect();

        let context = self.context.clone();
        let changes = self.changes.0.clone();
        let mut system = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let is_change = |it: Event| {
                !it.kind.is_access() && it.paths.iter().any(|path| names.contains(path))
            };
            if event.is_ok_and(is_change) && changes.send(Instant::now()).is_ok() {
                context.request_repaint();
            }
        })?;
        folders.iter().try_for_each(|folder| system.watch(folder, RecursiveMode::NonRecursive))?;
        self.system = Some(system);

        let mut times = files.iter().flat_map(|file| file.metadata()?.modified());
        if times.any(|time| (read..SystemTime::now()).contains(&time)) {
            self.last_change = Some(Instant::now());
        }
        Ok(())
    }

    /// Whether a save has ended since the last call.
    pub fn poll(&mut self) -> bool {
        self.last_change = self.changes.1.try_iter().last().or(self.last_change);
        self.last_change.take_if(|time| time.elapsed() >= QUIET).is_some()
    }

    /// Whether a save has begun.
    pub fn is_waiting(&self) -> bool {
        self.last_change.is_some()
    }
}

/// The names under which the system tells of a file: its own, and its target's if it is a link.
fn real_names(file: &path::Path) -> impl Iterator<Item = PathBuf> + use<> {
    let own =
        || Some(path::absolute(file).ok()?.parent()?.canonicalize().ok()?.join(file.file_name()?));
    own().into_iter().chain(file.canonicalize())
}
