//! The numbered files that one name stands for: the frames of an image sequence, or UDIM tiles.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

/// The files on disk whose names are one of `patterns` with a number for its last run of `#`.
pub fn members(patterns: &[PathBuf]) -> Vec<PathBuf> {
    // Thousands of textures may share a folder, so each folder is listed once.
    let mut listings = HashMap::default();
    let mut found = Vec::new();
    for pattern in patterns {
        let name = pattern.file_name().and_then(|name| name.to_str());
        let Some((before, after)) = name.and_then(|name| name.rsplit_once('#')) else { continue };
        let Some(folder) = pattern.parent() else { continue };
        let before = before.trim_end_matches('#');

        let names = listings.entry(folder).or_insert_with(|| sorted_names(folder));
        let first = names.partition_point(|name| name.as_str() < before);
        for rest in names[first..].iter().map_while(|name| name.strip_prefix(before)) {
            if rest.strip_suffix(after).is_some_and(|number| number.parse::<i64>().is_ok()) {
                found.push(folder.join([before, rest].concat()));
            }
        }
    }
    found
}

fn sorted_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.sort_unstable();
    names
}
