//! The files that were opened last. A text file keeps them between sessions, one to a line.

use std::io::Write;
use std::path::{Path, PathBuf};

use primrow::author::Outputs;

const KEPT: usize = 10;

pub struct Recent {
    list: Option<PathBuf>,
    /// The latest first.
    pub files: Vec<PathBuf>,
}

impl Recent {
    pub fn read(list: Option<PathBuf>) -> Self {
        let files = list.as_deref().map(read).unwrap_or_default();
        Self { list, files }
    }

    pub fn add(&mut self, file: &Path) {
        let Ok(file) = std::path::absolute(file) else { return };
        // Another window may have opened files since.
        let earlier = self.list.as_deref().map(read).unwrap_or_default();
        let mut files = vec![file];
        for other in earlier.into_iter().chain(self.files.drain(..)) {
            if !files.contains(&other) && files.len() < KEPT {
                files.push(other);
            }
        }
        self.files = files;

        let Some(list) = &self.list else { return };
        let names = self.files.iter().filter_map(|file| file.to_str());
        let mut lines = names.filter(|name| !name.contains(['\n', '\r']));
        // With no folder to write to, the list lasts as long as the window.
        _ = Outputs::default().write(list, |out| lines.try_for_each(|it| writeln!(out, "{it}")));
    }
}

fn read(list: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(list).unwrap_or_default();
    text.lines().map(PathBuf::from).filter(|file| file.is_absolute()).take(KEPT).collect()
}
