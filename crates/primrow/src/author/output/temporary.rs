//! The file that holds an output until it is complete.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

/// Where the system allows it, the file has no name while it is written. The system then deletes it
/// however the process ends: by Ctrl-C, by a render farm's kill, or for lack of memory.
#[derive(Debug)]
pub struct Temporary {
    file: File,
    folder: PathBuf,
    name: Option<TempPath>,
}

impl Temporary {
    /// Unlike most temporary files, this one has the permissions of any new file.
    pub fn create(folder: &Path) -> io::Result<Self> {
        if let Ok(file) = unnamed::create(folder) {
            return Ok(Self { file, folder: folder.into(), name: None });
        }
        let named = Builder::new().make_in(folder, |path| File::create_new(path))?;
        let (file, name) = named.into_parts();
        Ok(Self { file, folder: folder.into(), name: Some(name) })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Closes the file, and gives it a name to be renamed from: a link can't replace another file.
    pub fn into_path(self) -> io::Result<TempPath> {
        if let Some(name) = self.name {
            return Ok(name);
        }
        let linked =
            Builder::new().make_in(&self.folder, |path| unnamed::link(&self.file, path))?;
        Ok(linked.into_temp_path())
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// It fails on a file system that has no such files, as NFS has none.
    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?);
        // Without `/proc`, the file could never be linked.
        descriptor_path(&file).metadata()?;
        Ok(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
