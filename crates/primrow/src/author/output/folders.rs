//! Folders that are made for an output, and go again if it is refused.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The folders that were made, outermost first. Dropping this removes them.
pub struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    /// Makes whatever is missing on the way to `folder`.
    pub fn make(folder: &Path) -> io::Result<Self> {
        let mut made = Self(Vec::new());
        let mut step = PathBuf::new();
        for component in folder.components() {
            step.push(component);
            match fs::create_dir(&step) {
                Ok(()) => made.0.push(step.clone()),
                Err(_) if step.is_dir() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(made)
    }

    pub fn keep(mut self) {
        self.0.clear();
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        for folder in self.0.iter().rev() {
            // This fails, as it should, if another program has put something there.
            _ = fs::remove_dir(folder);
        }
    }
}
