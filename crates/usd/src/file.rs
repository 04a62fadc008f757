//! Files on disk and inside packages, and how asset paths lead to them.

use std::fs;
use std::hash::BuildHasher;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use primrow_scene::Asset;
use zip::ZipArchive;

use crate::error::printable;
use crate::limits;

/// A file on disk, or an entry of a `.usdz` package, which may itself be an entry of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub disk: PathBuf,
    entries: Vec<String>,
}

/// What tells, without reading it, that a file has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub modified: SystemTime,
    size: u64,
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

    pub fn stamp(&self) -> Option<Stamp> {
        let metadata = fs::metadata(&self.disk).ok()?;
        Some(Stamp { modified: metadata.modified().ok()?, size: metadata.len() })
    }

    pub fn exists(&self) -> bool {
        match self.entries.split_last() {
            None => self.disk.is_file(),
            Some((entry, packages)) => {
                self.package(packages).is_ok_and(|package| package.index_for_name(entry).is_some())
            }
        }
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

    pub fn read(&self) -> io::Result<Vec<u8>> {
        match self.entries.split_last() {
            None => self.regular_file().and_then(fs::read),
            Some((entry, packages)) => extract(&mut self.package(packages)?, entry),
        }
    }

    /// This file, or if it is a package, the layer that stands for it: its first entry.
    pub fn root_layer(mut self) -> io::Result<Self> {
        while self.is_package() {
            let package = self.package(&self.entries)?;
            let is_layer = |name: &&str| {
                !name.starts_with("__MACOSX/")
                    && [".usd", ".usda", ".usdc", ".usdz"]
                        .iter()
                        .any(|end| name.to_lowercase().ends_with(end))
            };
            let first =
                (0..package.len()).filter_map(|index| package.name_for_index(index)).find(is_layer);
            self.entries.push(first.ok_or_else(|| damaged("the package holds no layer"))?.into());
        }
        Ok(self)
    }

    fn is_package(&self) -> bool {
        let name = self.entries.last().map_or(self.disk.as_path(), Path::new);
        name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("usdz"))
    }

    /// Reading a pipe or a device might never end.
    fn regular_file(&self) -> io::Result<&Path> {
        if fs::metadata(&self.disk)?.is_file() {
            Ok(&self.disk)
        } else {
            Err(io::Error::other("it is not a file"))
        }
    }

    fn package(&self, inner: &[String]) -> io::Result<Package> {
        if inner.len() > limits::NESTING {
            return Err(damaged("packages are nested too deep"));
        }
        let open = |source: Box<dyn Source>| Package::new(source).map_err(damaged);
        let outermost = open(Box::new(BufReader::new(fs::File::open(self.regular_file()?)?)))?;
        inner.iter().try_fold(outermost, |mut package, entry| {
            open(Box::new(Cursor::new(extract(&mut package, entry)?)))
        })
    }
}

trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

type Package = ZipArchive<Box<dyn Source>>;

fn damaged(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, printable(&cause.to_string()))
}

fn extract(package: &mut Package, name: &str) -> io::Result<Vec<u8>> {
    let entry = package.by_name(name).map_err(damaged)?;
    let size = entry.size();
    if size > limits::expansion(entry.compressed_size() as usize) as u64 {
        return Err(damaged("an entry expands far beyond its size"));
    }
    // One byte more reaches the end, where the checksum is tested.
    let mut bytes = Vec::new();
    entry.take(size.saturating_add(1)).read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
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
        let version = foldhash::quality::FixedState::default().hash_one(location.stamp());
        Self { name: location.name(), location, version }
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
        self.location.read()
    }

    fn sibling(&self, file_name: &str) -> Option<Arc<dyn Asset>> {
        let location = self.location.sibling(file_name);
        location.exists().then(|| Arc::new(Self::new(location)) as _)
    }
}
