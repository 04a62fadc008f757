//! The files that a scene uses, each read once, and how they have changed since.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};

use foldhash::{HashMap, HashSet};
use parking_lot::{Mutex, RwLock};
use primrow_scene::Asset;
use rayon::prelude::*;

use crate::blob::Stamp;
use crate::cache::Cache;
use crate::file::{FileAsset, Location, Opener};
use crate::hash::fingerprint;
use crate::layer::{Include, Input, Layer};
use crate::{Error, sequence};

/// Stands for a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u64);

impl FileId {
    /// For a word that tells at a glance which files a set lacks.
    pub fn bit(self) -> u64 {
        1 << (self.0 % 64)
    }
}

/// A layer, and where it came from.
#[derive(Debug)]
pub struct LayerFile {
    pub id: FileId,
    /// Where its asset paths start. For a package, that is its first entry.
    pub location: Location,
    pub layer: Layer,
    pub checksum: u64,
}

/// One version of what lies at a location, which may be nothing.
pub struct File {
    pub id: FileId,
    pub location: Location,
    stamp: Result<Stamp, Arc<io::Error>>,
    /// Whether it can't have changed without its stamp changing.
    is_settled: bool,
    is_root: bool,
    /// Whether an earlier version was a layer that could be read.
    was_readable: bool,
    layer: OnceLock<Result<Arc<LayerFile>, Error>>,
    asset: OnceLock<Arc<dyn Asset>>,
}

impl File {
    fn look(location: Location, library: &Library) -> Self {
        let opener = &library.opener;
        let stamp = location.stamp().and_then(|stamp| match opener.exists(&location, stamp) {
            true => Ok(stamp),
            false => Err(io::ErrorKind::NotFound.into()),
        });
        Self {
            id: FileId(fingerprint(&location)),
            is_root: library.root.as_ref() == Some(&location),
            location,
            is_settled: stamp.as_ref().is_ok_and(Stamp::is_settled) || stamp.is_err(),
            stamp: stamp.map_err(Arc::new),
            was_readable: false,
            layer: OnceLock::new(),
            asset: OnceLock::new(),
        }
    }

    pub fn exists(&self) -> bool {
        self.stamp.is_ok()
    }

    pub fn version(&self) -> u64 {
        fingerprint((self.id, self.stamp.as_ref().ok()))
    }

    /// The layer, if it was read and kept.
    pub fn known_layer(&self) -> Option<&Arc<LayerFile>> {
        self.layer.get()?.as_ref().ok()
    }

    fn includes(&self) -> &[Include] {
        self.known_layer().map_or(&[], |file| &file.layer.includes)
    }

    /// Whether it is, lies in or includes one of these files on disk.
    pub fn is_among(&self, saved: &HashSet<&OsStr>) -> bool {
        let is_saved = |location: &Location| saved.contains(location.disk.as_os_str());
        is_saved(&self.location) || self.includes().iter().any(|it| is_saved(&it.location))
    }

    /// For the scene to hand on unread.
    pub fn asset(&self) -> Arc<dyn Asset> {
        self.asset.get_or_init(|| Arc::new(FileAsset::new(self.location.clone()))).clone()
    }

    /// Reads this version as a layer. Also gives about the memory that it takes.
    pub fn read(&self, opener: &Opener, cache: &Weak<Cache>) -> Result<(LayerFile, usize), Error> {
        let name = || self.location.name();
        let stamp = self.stamp.clone().map_err(|cause| Error::Read { file: name(), cause })?;
        let unreadable = |cause| Error::unreadable(name(), cause);
        let location = opener.root_layer(self.location.clone(), stamp).map_err(unreadable)?;
        let blob = opener.open(&location, stamp).map_err(unreadable)?;
        let size = blob.len() as usize;
        let input = Input {
            blob,
            name: location.name(),
            location: location.clone(),
            version: self.version(),
            cache: cache.clone(),
            is_root: self.is_root,
        };
        let (layer, checksum) = Layer::read(&input)?;
        // A layer that streams holds little, but it holds a handle.
        let size = if checksum == input.version { size.min(1 << 20) } else { size };
        Ok((LayerFile { id: self.id, location, layer, checksum }, size))
    }
}

/// A file's version before a reload, and its version now.
pub type Change = [Arc<File>; 2];

#[derive(Default)]
pub struct Library {
    pub cache: Weak<Cache>,
    pub opener: Opener,
    root: Option<Location>,
    files: RwLock<HashMap<FileId, Arc<File>>>,
    /// The fault of a layer that is in use, and was readable before the reload under way.
    newly_broken: Mutex<Option<Error>>,
}

impl Library {
    pub fn new(cache: Weak<Cache>, root: Location) -> Self {
        Self { cache, root: Some(root), ..Self::default() }
    }

    pub fn file(&self, location: Location) -> Arc<File> {
        if let Some(known) = self.files.read().get(&FileId(fingerprint(&location))) {
            return known.clone();
        }
        let file = File::look(location, self);
        self.files.write().entry(file.id).or_insert(Arc::new(file)).clone()
    }

    /// The file that an asset path in the layer at `anchor` leads to. Adds to `tried` each place
    /// that was looked at.
    pub fn find(
        &self,
        anchor: &Location,
        asset: &str,
        tried: &mut Vec<FileId>,
    ) -> Option<Arc<File>> {
        let mut files = anchor.candidates(asset).into_iter().map(|location| self.file(location));
        files.find(|file| {
            tried.push(file.id);
            file.exists() || file.was_readable || file.location.is_sequence()
        })
    }

    pub fn layer(&self, file: &File) -> Result<Arc<LayerFile>, Error> {
        let read = || file.read(&self.opener, &self.cache).map(|(layer, _)| Arc::new(layer));
        let layer = file.layer.get_or_init(read).clone();
        layer.inspect_err(|error| {
            if file.was_readable {
                self.newly_broken.lock().get_or_insert_with(|| error.clone());
            }
        })
    }

    pub fn take_newly_broken(&self) -> Option<Error> {
        self.newly_broken.lock().take()
    }

    /// Moves on to the present versions of the files that `may_differ` picks, and gives those that do.
    pub fn refresh(&self, may_differ: impl Fn(&File) -> bool) -> Vec<Change> {
        let files = Vec::from_iter(self.files.read().values().filter(|it| may_differ(it)).cloned());
        let versions = files.into_par_iter().with_min_len(64).filter_map(|old| {
            let is_same = old.location.stamp().ok() == old.stamp.as_ref().ok().copied();
            let is_same = is_same && !old.includes().iter().any(Include::may_have_changed);
            if is_same && (old.is_settled || old.layer.get().is_none()) {
                return None;
            }
            let mut new = File::look(old.location.clone(), self);
            let mut differs = new.version() != old.version() || old.layer.get().is_some();
            if let Some(before) = old.known_layer() {
                let now = self.layer(&new);
                differs = !now.is_ok_and(|now| now.checksum == before.checksum);
                new.was_readable = differs;
                // The stamps of what it includes are those of the new reading.
                if !differs && before.layer.includes.is_empty() {
                    new.layer = old.layer.clone();
                }
            }
            Some(([old, Arc::new(new)], differs))
        });
        let mut versions: Vec<(Change, bool)> = versions.collect();
        self.files.write().extend(versions.iter().map(|([_, new], _)| (new.id, new.clone())));
        versions.retain(|(_, differs)| *differs);
        versions.into_iter().map(|(change, _)| change).collect()
    }

    /// Goes back to the versions before a reload that failed.
    pub fn revert(&self, changes: &[Change]) {
        self.files.write().extend(changes.iter().map(|[old, _]| (old.id, old.clone())));
    }

    /// Forgets all other files, and frees their layers.
    pub fn retain(&self, used: &HashSet<FileId>) {
        self.files.write().retain(|id, _| used.contains(id));
    }

    /// The files whose change, creation or removal would change the scene.
    pub fn paths(&self) -> Vec<PathBuf> {
        let disk = |file: &Arc<File>| file.location.disk.clone();
        let mut paths: Vec<PathBuf> = self.files.read().values().map(disk).collect();
        for file in self.files.read().values() {
            paths.extend(file.includes().iter().map(|include| include.location.disk.clone()));
        }
        paths.extend(sequence::members(&paths));
        paths.sort();
        paths.dedup();
        paths
    }
}
