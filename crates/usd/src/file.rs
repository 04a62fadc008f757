//! Files on disk and inside packages, and how asset paths lead to them.

use std::fs;
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use primrow_scene::Asset;
use zip::{CompressionMethod, ZipArchive};

use crate::blob::{Blob, Stamp};
use crate::error::printable;
use crate::hash::fingerprint;
use crate::limits;

/// A file on disk, or an entry of a `.usdz` package, which may itself be an entry of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub disk: PathBuf,
    entries: Vec<String>,
}

impl Location {
    pub fn on_disk(file: &Path) -> Self {
        let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let mut disk = PathBuf::new();
        for component in absolute.components() {
            if component != Component::ParentDir || disk.is_symlink() || !disk.pop() {
                disk.push(component);
            }
        }
        Self { disk, entries: Vec::new() }
    }

    /// The name in USD's notation, `package.usdz[entry]`.
    pub fn name(&self) -> String {
        let entries: String = self.entries.iter().flat_map(|entry| ["[", entry]).collect();
        printable(&format!("{}{entries}{}", self.disk.display(), "]".repeat(self.entries.len())))
    }

    /// Where an asset path in this file may lead, likeliest first.
    pub fn candidates(&self, asset: &str) -> Vec<Self> {
        // Arguments are for the plugins of other formats.
        let asset = asset.split_once(":SDF_FORMAT_ARGS:").map_or(asset, |parts| parts.0);
        // Layers saved on Windows use its separator.
        let asset = asset.replace('\\', "/");
        let mut parts = match asset.ends_with(']') {
            true => asset.trim_end_matches(']').split('[').collect(),
            false => vec![asset.as_str()],
        };
        let outer = parts.remove(0);
        let is_anchored = outer.starts_with("./") || outer.starts_with("../");

        let mut found = Vec::new();
        if let Some((own, packages)) =
            self.entries.split_last().filter(|_| Path::new(outer).is_relative())
        {
            let beside = format!("{own}/../{outer}");
            for entry in [beside.as_str(), outer] {
                found.push(Self {
                    disk: self.disk.clone(),
                    entries: [packages, &[tidy_entry(entry)]].concat(),
                });
            }
        }
        found.push(Self::on_disk(&self.disk.with_file_name("").join(outer)));
        if !is_anchored {
            found.push(Self::on_disk(Path::new(outer)));
        }
        for location in &mut found {
            location.entries.extend(parts.iter().copied().map(tidy_entry));
        }
        found
    }

    pub fn stamp(&self) -> io::Result<Stamp> {
        Stamp::of(&fs::metadata(&self.disk)?)
    }

    /// Whether it stands for numbered files, by a `#` in its own name.
    pub fn is_sequence(&self) -> bool {
        let name = self.entries.last().map_or(self.disk.as_path(), Path::new).file_name();
        name.is_some_and(|name| name.as_encoded_bytes().contains(&b'#'))
    }

    fn sibling(&self, name: &str) -> Self {
        let mut sibling = self.clone();
        match sibling.entries.last_mut() {
            Some(entry) => *entry = tidy_entry(&format!("{entry}/../{name}")),
            None => sibling.disk.set_file_name(name),
        }
        sibling
    }

    fn is_package(&self) -> bool {
        let name = self.entries.last().map_or(self.disk.as_path(), Path::new);
        name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("usdz"))
    }

    /// The package that holds it, and its name there.
    fn split(&self) -> Option<(Self, &str)> {
        let (entry, outer) = self.entries.split_last()?;
        Some((Self { disk: self.disk.clone(), entries: outer.into() }, entry))
    }
}

/// A package's directory, and its bytes.
type Package = Arc<(Mutex<ZipArchive<BufReader<Blob>>>, Blob)>;

/// Opens files, and reads each package's directory once. Every file on disk must have the stamp
/// that is given with it.
#[derive(Default)]
pub struct Opener(Mutex<HashMap<(Location, Stamp), Package>>);

impl Opener {
    pub fn exists(&self, location: &Location, stamp: Stamp) -> bool {
        location.split().is_none_or(|(package, entry)| {
            self.package(package, stamp).is_ok_and(|it| it.0.lock().index_for_name(entry).is_some())
        })
    }

    pub fn open(&self, location: &Location, stamp: Stamp) -> io::Result<Blob> {
        let Some((package, name)) = location.split() else {
            return Blob::open(&location.disk, stamp);
        };
        let (directory, blob) = &*self.package(package, stamp)?;
        let mut directory = directory.lock();
        let entry = directory.by_name(name).map_err(damaged)?;
        let size = entry.size();
        if let (CompressionMethod::Stored, Some(start)) = (entry.compression(), entry.data_start())
        {
            return blob.part(start, size).map_err(damaged);
        }
        if size > limits::expansion(entry.compressed_size() as usize) as u64 {
            return Err(damaged("an entry expands far beyond its size"));
        }
        // One byte more reaches the end, where the checksum is tested.
        let mut bytes = Vec::new();
        entry.take(size.saturating_add(1)).read_to_end(&mut bytes).map_err(damaged)?;
        Ok(Blob::in_memory(bytes))
    }

    /// This file, or if it is a package, the layer that stands for it: its first entry.
    pub fn root_layer(&self, mut location: Location, stamp: Stamp) -> io::Result<Location> {
        while location.is_package() {
            let package = self.package(location.clone(), stamp)?;
            let directory = package.0.lock();
            let is_layer = |name: &&str| {
                !name.starts_with("__MACOSX/")
                    && [".usd", ".usda", ".usdc", ".usdz"]
                        .iter()
                        .any(|end| name.to_lowercase().ends_with(end))
            };
            let mut names = (0..directory.len()).filter_map(|at| directory.name_for_index(at));
            let first =
                names.find(is_layer).ok_or_else(|| damaged("the package holds no layer"))?;
            location.entries.push(first.into());
        }
        Ok(location)
    }

    /// Lets go of the packages' handles.
    pub fn close(&self) {
        self.0.lock().clear();
    }

    fn package(&self, location: Location, stamp: Stamp) -> io::Result<Package> {
        if location.entries.len() > limits::NESTING {
            return Err(damaged("packages are nested too deep"));
        }
        let key = (location, stamp);
        if let Some(known) = self.0.lock().get(&key) {
            return Ok(known.clone());
        }
        let blob = self.open(&key.0, stamp)?;
        let directory = ZipArchive::new(BufReader::new(blob.clone())).map_err(damaged)?;
        Ok(self.0.lock().entry(key).or_insert(Arc::new((directory.into(), blob))).clone())
    }
}

fn damaged(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, printable(&cause.to_string()))
}

fn tidy_entry(entry: &str) -> String {
    let mut steps = Vec::new();
    for step in entry.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

/// A file that the scene hands on unread, such as a texture.
pub struct FileAsset {
    location: Location,
    name: String,
    version: u64,
}

impl FileAsset {
    pub fn new(location: Location) -> Self {
        Self { name: location.name(), version: fingerprint(location.stamp().ok()), location }
    }
}

impl Asset for FileAsset {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> u64 {
        self.version
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        Opener::default().open(&self.location, self.location.stamp()?)?.to_vec()
    }

    fn sibling(&self, file_name: &str) -> Option<Arc<dyn Asset>> {
        let location = self.location.sibling(file_name);
        let exists = Opener::default().exists(&location, location.stamp().ok()?);
        exists.then(|| Arc::new(Self::new(location)) as _)
    }
}
