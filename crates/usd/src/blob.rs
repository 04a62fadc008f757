//! The bytes of one version of a file, read at any position.
//!
//! Nothing is mapped: a mapped file that its author truncates kills the process.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

pub const CHANGED: &str = "it changed while it was open";

/// Half of the 256 that macOS allows a process by default. Further files are opened for each read.
const MOST_HANDLES: usize = 128;
static HANDLES: AtomicUsize = AtomicUsize::new(0);

/// What tells, without reading it, that a file has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    modified: SystemTime,
    size: u64,
    inode: u64,
}

impl Stamp {
    /// Anything but a regular file is refused, since reading a pipe or a device might never end.
    pub fn of(metadata: &fs::Metadata) -> io::Result<Self> {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        match metadata.is_file() {
            true => Ok(Self { modified: metadata.modified()?, size: metadata.len(), inode }),
            false => Err(io::Error::other("it is not a file")),
        }
    }

    /// Whether the file system's clock has ticked since, so that any change makes a new stamp. It
    /// ticks every two seconds where times have no fraction, and else with the kernel's timer.
    pub fn is_settled(&self) -> bool {
        let since_epoch = self.modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let tick = Duration::from_millis(if since_epoch.subsec_nanos() == 0 { 2000 } else { 20 });
        self.modified.elapsed().is_ok_and(|age| age > tick)
    }
}

/// A file that stays readable when another takes its name, as most programs save.
struct Handle {
    path: PathBuf,
    stamp: Stamp,
    file: Option<File>,
}

impl Handle {
    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => &File::open(&self.path)?,
        };
        let result = read_exact_at(file, offset, bytes);
        // A writer changes the stamp before the bytes, so this comes after the read.
        if Stamp::of(&file.metadata()?)? == self.stamp {
            result
        } else {
            Err(io::Error::other(CHANGED))
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        HANDLES.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut offset: u64, mut bytes: &mut [u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let count = std::os::windows::fs::FileExt::seek_read(file, bytes, offset)?;
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        bytes = &mut bytes[count..];
        offset += count as u64;
    }
    Ok(())
}

#[derive(Clone)]
enum Source {
    Disk(Arc<Handle>),
    Memory(Arc<Vec<u8>>),
}

/// A file, or the part of one that is an entry of a package.
#[derive(Clone)]
pub struct Blob {
    source: Source,
    start: u64,
    len: u64,
    /// For [`Read`] and [`Seek`].
    position: u64,
}

impl Blob {
    /// Reads fail unless the file has this stamp.
    pub fn open(path: &Path, stamp: Stamp) -> io::Result<Self> {
        let file = File::open(path)?;
        let file = (HANDLES.fetch_add(1, Ordering::Relaxed) < MOST_HANDLES).then_some(file);
        let source = Source::Disk(Arc::new(Handle { path: path.into(), stamp, file }));
        Ok(Self { source, start: 0, len: stamp.size, position: 0 })
    }

    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self {
            len: bytes.len() as u64,
            source: Source::Memory(bytes.into()),
            start: 0,
            position: 0,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn part(&self, offset: u64, len: u64) -> io::Result<Self> {
        match offset.checked_add(len).is_some_and(|end| end <= self.len) {
            true => Ok(Self { start: self.start + offset, len, position: 0, ..self.clone() }),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let start = self.part(offset, bytes.len() as u64)?.start;
        match &self.source {
            Source::Disk(handle) => handle.read_at(start, bytes),
            Source::Memory(all) => (&all[start as usize..]).read_exact(bytes),
        }
    }

    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len as usize];
        self.read_at(0, &mut bytes).map(|()| bytes)
    }
}

impl Read for Blob {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = bytes.len().min(self.len.saturating_sub(self.position) as usize);
        self.read_at(self.position.min(self.len), &mut bytes[..count])?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Blob {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
