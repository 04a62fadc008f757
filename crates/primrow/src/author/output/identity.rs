//! Which file a name leads to.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{self, Component, Path, PathBuf};

use same_file::Handle;

/// Links that lead on further than this form a loop. It is Linux's own limit.
const MAX_LINKS: u32 = 40;

/// Equal for all names of one regular file: links, hard links and other spellings.
///
/// It is the hash of a [`Handle`], which itself keeps its file open: a scene or a range of frames
/// can have more files than a process may open. A collision could only refuse too much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u64);

impl FileId {
    pub fn of(name: &Path) -> Option<Self> {
        // Opening a pipe would wait for a writer.
        if !name.is_file() {
            return None;
        }
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        Some(Self(match Handle::from_path(name) {
            Ok(handle) => hasher.hash_one(handle),
            // A file that can't be read can still be replaced.
            Err(_) => hasher.hash_one(name.canonicalize().ok()?),
        }))
    }
}

/// The folder in which the last part of `name` lies.
pub fn folder_of(name: &Path) -> &Path {
    name.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Where `name` will lead once its missing folders are made: an absolute path with no link or `..`.
pub fn resolve(name: &Path) -> io::Result<PathBuf> {
    follow(&path::absolute(name)?, &mut 0)
}

fn follow(absolute: &Path, links: &mut u32) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    // On Windows, links and callers may spell a drive `\\?\C:`, which shares no folder with `C:`.
    for component in dunce::simplified(absolute).components() {
        if component == Component::ParentDir {
            // No link is left in `resolved`, so its parent by name is its parent on disk.
            resolved.pop();
            continue;
        }
        resolved.push(component);
        if let Ok(target) = resolved.read_link() {
            *links += 1;
            if *links > MAX_LINKS {
                return Err(io::Error::other("its links form a loop"));
            }
            resolved.pop();
            resolved = follow(&resolved.join(target), links)?;
        }
    }
    Ok(resolved)
}
