//! Tells when a scene's files have been saved.

use std::collections::HashSet;
use std::path::{self, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use notify_debouncer_mini::notify::{self, RecommendedWatcher, RecursiveMode};
use notify_debouncer_mini::{
    DebounceEventResult, DebouncedEventBatch, DebouncedEventKind, Debouncer, new_debouncer,
};

/// An editor saves in several steps, so a file must have been quiet for this long.
const QUIET: Duration = Duration::from_millis(120);

/// Whether a file has been saved, for another thread to ask.
#[derive(Clone, Default)]
pub struct Saves(Arc<AtomicBool>);

impl Saves {
    /// Whether a save has ended since the last call.
    pub fn take(&self) -> bool {
        self.0.swap(false, Ordering::Relaxed)
    }

    fn note(&self, context: &egui::Context) {
        self.0.store(true, Ordering::Relaxed);
        context.request_repaint();
    }
}

pub struct Watcher {
    context: egui::Context,
    /// What watches the present files, and their names.
    debouncer: Option<(Debouncer<RecommendedWatcher>, HashSet<PathBuf>)>,
    saves: Saves,
}

impl Watcher {
    pub fn new(context: &egui::Context, saves: Saves) -> Self {
        Self { context: context.clone(), debouncer: None, saves }
    }

    /// Watches `files` from now on. One that has changed since they were `read` counts as saved.
    pub fn watch(&mut self, files: &[PathBuf], read: SystemTime) -> notify::Result<()> {
        let names: HashSet<PathBuf> = files.iter().flat_map(|file| real_names(file)).collect();
        // A new debouncer would forget a save that is under way.
        if self.debouncer.as_ref().is_none_or(|(_, watched)| *watched != names) {
            self.debouncer = Some((self.start(&names)?, names));
        }

        let mut times = files.iter().flat_map(|file| file.metadata()?.modified());
        if times.any(|time| (read..SystemTime::now()).contains(&time)) {
            self.saves.note(&self.context);
        }
        Ok(())
    }

    fn start(&self, names: &HashSet<PathBuf>) -> notify::Result<Debouncer<RecommendedWatcher>> {
        let context = self.context.clone();
        let saves = self.saves.clone();
        let watched = names.clone();
        let mut debouncer = new_debouncer(QUIET, move |batch: DebounceEventResult| {
            let has_ended = match batch {
                // The other kind tells of a file that is still being written.
                Ok(DebouncedEventBatch::Events(events)) => events
                    .iter()
                    .any(|it| it.kind == DebouncedEventKind::Any && watched.contains(&it.path)),
                // The system has lost events, which may have been a save's.
                Ok(_) => true,
                Err(_) => false,
            };
            if has_ended {
                saves.note(&context);
            }
        })?;

        // Saving by rename replaces a file, so it is the folders that are watched.
        let folders: HashSet<_> = names.iter().flat_map(|name| name.parent()).collect();
        for folder in folders {
            debouncer.watcher().watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(debouncer)
    }
}

/// The names under which the system tells of a file: its own, and its target's if it is a link.
fn real_names(file: &path::Path) -> impl Iterator<Item = PathBuf> + use<> {
    let own =
        || Some(path::absolute(file).ok()?.parent()?.canonicalize().ok()?.join(file.file_name()?));
    own().into_iter().chain(file.canonicalize())
}

#[cfg(test)]
mod tests {
    use std::time::Instant;
    use std::{fs, thread};

    use super::*;

    #[test]
    fn a_save_is_noticed_and_reading_or_a_neighbour_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let [scene, other] = ["scene.usda", "other.usda"].map(|name| folder.path().join(name));
        fs::write(&scene, "first").unwrap();
        let saves = Saves::default();
        let mut watcher = Watcher::new(&egui::Context::default(), saves.clone());
        watcher.watch(std::slice::from_ref(&scene), SystemTime::now()).unwrap();

        fs::read(&scene).unwrap();
        fs::write(&other, "second").unwrap();
        thread::sleep(QUIET * 3);
        assert!(!saves.take());

        fs::rename(&other, &scene).unwrap();
        let start = Instant::now();
        while !saves.take() {
            assert!(start.elapsed() < Duration::from_secs(20), "the save was not noticed");
            thread::sleep(QUIET / 4);
        }
        assert!(!saves.take());
    }
}
