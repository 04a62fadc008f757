//! Tells when a scene's files have been saved.

use std::collections::{HashMap, HashSet};
use std::path::{self, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use notify_debouncer_mini::notify::{self, RecommendedWatcher, RecursiveMode};
use notify_debouncer_mini::{
    DebounceEventResult, DebouncedEventBatch, DebouncedEventKind, Debouncer, new_debouncer,
};
use parking_lot::Mutex;

/// An editor saves in several steps, so a file must have been quiet for this long.
const QUIET: Duration = Duration::from_millis(120);

/// The files that have been saved, for other threads to ask.
#[derive(Clone, Default)]
pub struct Saves(Arc<Mutex<Unread>>);

#[derive(Default)]
struct Unread {
    is_new: bool,
    files: Vec<PathBuf>,
    /// Whether any other may have changed too.
    is_incomplete: bool,
}

impl Saves {
    /// Whether a save has ended since the last call.
    pub fn take(&self) -> bool {
        std::mem::take(&mut self.0.lock().is_new)
    }

    /// Those that were saved since the last call, unless it isn't known which.
    pub fn take_files(&self) -> Option<Vec<PathBuf>> {
        let mut unread = self.0.lock();
        let files = std::mem::take(&mut unread.files);
        (!std::mem::take(&mut unread.is_incomplete)).then_some(files)
    }

    /// Has the next reload look at every file.
    pub fn lose_track(&self) {
        self.0.lock().is_incomplete = true;
    }

    /// `files` is none if it isn't known which they are.
    fn note(&self, files: Option<Vec<PathBuf>>, context: &egui::Context) {
        if files.as_ref().is_some_and(Vec::is_empty) {
            return;
        }
        let mut unread = self.0.lock();
        unread.is_new = true;
        unread.is_incomplete |= files.is_none();
        unread.files.extend(files.into_iter().flatten());
        drop(unread);
        context.request_repaint();
    }
}

/// For each name under which the system tells of a file, the scene's names for it.
type Names = HashMap<PathBuf, Vec<PathBuf>>;

pub struct Watcher {
    context: egui::Context,
    /// What watches the present files, and their names.
    debouncer: Option<(Debouncer<RecommendedWatcher>, Names)>,
    pub saves: Saves,
}

impl Watcher {
    pub fn new(context: &egui::Context, saves: Saves) -> Self {
        Self { context: context.clone(), debouncer: None, saves }
    }

    /// Watches `files` from now on. One that has changed since they were `read` counts as saved.
    pub fn watch(&mut self, files: &[PathBuf], read: SystemTime) -> notify::Result<()> {
        let mut names = Names::new();
        for file in files {
            real_names(file).for_each(|name| names.entry(name).or_default().push(file.clone()));
        }
        // A new debouncer would forget a save that is under way.
        if self.debouncer.as_ref().is_none_or(|(_, watched)| *watched != names) {
            self.debouncer = Some((self.start(&names)?, names));
        }

        let is_newer = |file: &&PathBuf| {
            let time = file.metadata().and_then(|metadata| metadata.modified());
            time.is_ok_and(|time| (read..SystemTime::now()).contains(&time))
        };
        self.saves.note(Some(files.iter().filter(is_newer).cloned().collect()), &self.context);
        Ok(())
    }

    fn start(&self, names: &Names) -> notify::Result<Debouncer<RecommendedWatcher>> {
        let context = self.context.clone();
        let saves = self.saves.clone();
        let watched = names.clone();
        let mut debouncer = new_debouncer(QUIET, move |batch: DebounceEventResult| match batch {
            Ok(DebouncedEventBatch::Events(events)) => {
                // The other kind tells of a file that is still being written.
                let ended = events.iter().filter(|it| it.kind == DebouncedEventKind::Any);
                let files = ended.filter_map(|it| watched.get(&it.path)).flatten();
                saves.note(Some(files.cloned().collect()), &context);
            }
            // The system has lost events, which may have been a save's.
            Ok(_) => saves.note(None, &context),
            Err(_) => {}
        })?;

        // Saving by rename replaces a file, so it is the folders that are watched.
        let folders: HashSet<_> = names.keys().flat_map(|name| name.parent()).collect();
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
        assert_eq!(saves.take_files().map(HashSet::from_iter), Some(HashSet::from([scene])));
        saves.lose_track();
        assert_eq!([saves.take_files(), saves.take_files()], [None, Some(Vec::new())]);
    }
}
