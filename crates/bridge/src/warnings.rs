//! What is wrong with the scene as it stands.

use std::fmt;

use foldhash::HashMap;
use primrow_scene::Path;

/// Something about one prim that could not be honoured.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Warning {
    /// The prim; the root for a fault of the whole scene.
    pub path: Path,
    /// The cause, and what was done instead. It may quote the scene's own text.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.message)
    }
}

/// The warnings that hold now. Each goes away with its cause, or with its prim.
#[derive(Debug, Default)]
pub struct Warnings {
    by_path: HashMap<Path, Vec<(&'static str, String)>>,
    version: u64,
}

impl Warnings {
    /// Replaces what was said about `path` on this topic, which is any name of your choosing.
    pub fn set(&mut self, path: Path, topic: &'static str, message: Option<String>) {
        self.clear(path, topic);
        if let Some(message) = message {
            self.add(path, topic, message);
        }
    }

    /// All warnings, by path.
    pub fn list(&self) -> Vec<Warning> {
        let mut list: Vec<Warning> = Vec::new();
        for (&path, entries) in &self.by_path {
            list.extend(
                entries.iter().map(|(_, message)| Warning { path, message: message.clone() }),
            );
        }
        list.sort_by_cached_key(|warning| (warning.path.to_string(), warning.message.clone()));
        list
    }

    /// A number that stays the same for as long as the list does.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    pub(crate) fn has(&self, path: Path) -> bool {
        self.by_path.contains_key(&path)
    }

    pub(crate) fn add(&mut self, path: Path, topic: &'static str, message: String) {
        self.by_path.entry(path).or_default().push((topic, message));
        self.version += 1;
    }

    pub(crate) fn clear(&mut self, path: Path, topic: &'static str) {
        let Some(entries) = self.by_path.get_mut(&path) else { return };
        let before = entries.len();
        entries.retain(|entry| entry.0 != topic);
        self.version += u64::from(entries.len() != before);
        if entries.is_empty() {
            self.by_path.remove(&path);
        }
    }

    pub(crate) fn forget(&mut self, paths: &[Path]) {
        for path in paths {
            self.version += u64::from(self.by_path.remove(path).is_some());
        }
    }
}
