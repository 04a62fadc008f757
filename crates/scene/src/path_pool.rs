//! Paths that are used again.

use foldhash::HashSet;

use crate::Path;

/// Hands out paths for things that come and go, and takes them back.
///
/// A name is kept for the life of the process, at about 100 bytes. A program that spawns under these
/// paths makes only as many names as it ever has things at once.
///
/// ```
/// let mut foxes = primrow_scene::PathPool::new("/World", "Fox");
/// let first = foxes.take();
/// assert_eq!(foxes.take(), "/World/Fox1".into());
/// foxes.give_back(first);
/// assert_eq!(foxes.take(), first);
/// ```
#[derive(Debug)]
pub struct PathPool {
    parent: Path,
    stem: String,
    taken: HashSet<Path>,
    free: Vec<Path>,
}

impl PathPool {
    /// A pool of the children of `parent` whose names are `stem` and a number.
    pub fn new(parent: impl Into<Path>, stem: &str) -> Self {
        Self {
            parent: parent.into(),
            stem: stem.into(),
            taken: HashSet::default(),
            free: Vec::new(),
        }
    }

    /// A path that nobody has from this pool.
    pub fn take(&mut self) -> Path {
        // With none free, all numbers below this one are taken.
        let next = || self.parent.child(&*format!("{}{}", self.stem, self.taken.len()));
        let path = self.free.pop().unwrap_or_else(next);
        self.taken.insert(path);
        path
    }

    /// Frees a path whose prim has been removed. One that is not taken is ignored.
    pub fn give_back(&mut self, path: Path) {
        if self.taken.remove(&path) {
            self.free.push(path);
        }
    }
}
