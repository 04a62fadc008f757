//! The files that one reading of a scene uses, each read once.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use parking_lot::Mutex;
use primrow_scene::Asset;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::printable;
use crate::file::{FileAsset, Location, Stamp};
use crate::layer::Layer;
use crate::{Error, sequence};

/// The coarsest clock of any file system. A file younger than this can change and keep its stamp.
const STAMP_RESOLUTION: Duration = Duration::from_secs(2);

/// A layer, and where it came from.
#[derive(Debug)]
pub struct LayerFile {
    pub location: Location,
    pub layer: Arc<Layer>,
    /// Present if the file can't change without its stamp changing.
    stamp: Option<Stamp>,
    checksum: u64,
}

impl LayerFile {
    /// A layer that is in no file, and whose asset paths would start at `location`.
    pub fn in_memory(layer: Layer, location: Location) -> Self {
        Self { location, layer: Arc::new(layer), stamp: None, checksum: 0 }
    }
}

/// Layers from an earlier reading.
pub type Layers = HashMap<Location, Arc<LayerFile>>;

/// Whether a reading looks for changes in layers that an earlier one read.
#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    Recheck,
    Reuse,
}

type Slot = Arc<OnceLock<Result<Arc<LayerFile>, Error>>>;

pub struct Library {
    earlier: Layers,
    freshness: Freshness,
    layers: Mutex<HashMap<Location, Slot>>,
    /// Every place that was looked at, and the file there if there is one.
    looked_at: Mutex<HashMap<Location, Option<Arc<dyn Asset>>>>,
}

impl Library {
    pub fn new(earlier: Layers, freshness: Freshness) -> Self {
        Self { earlier, freshness, layers: Mutex::default(), looked_at: Mutex::default() }
    }

    /// The file that an asset path in the layer at `anchor` leads to.
    pub fn find(&self, anchor: &Location, asset: &str) -> Option<(Location, Arc<dyn Asset>)> {
        let mut looked_at = self.looked_at.lock();
        anchor.candidates(asset).into_iter().find_map(|location| {
            let look = || {
                (location.exists() || location.is_sequence())
                    .then(|| Arc::new(FileAsset::new(location.clone())) as Arc<dyn Asset>)
            };
            let found = looked_at.entry(location.clone()).or_insert_with(look).clone()?;
            Some((location, found))
        })
    }

    /// The layer that an asset path leads to, or what to tell the user.
    pub fn find_layer(&self, anchor: &Location, asset: &str) -> Result<Arc<LayerFile>, String> {
        match self.find(anchor, asset) {
            Some((location, _)) => self.layer(&location).map_err(|error| error.to_string()),
            None => Err(format!(
                "there is no file {} from {}; check the path",
                printable(asset),
                anchor.name()
            )),
        }
    }

    pub fn layer(&self, location: &Location) -> Result<Arc<LayerFile>, Error> {
        let slot = self.layers.lock().entry(location.clone()).or_default().clone();
        slot.get_or_init(|| self.read(location)).clone()
    }

    fn read(&self, location: &Location) -> Result<Arc<LayerFile>, Error> {
        let stamp = location.stamp();
        let earlier = self.earlier.get(location);
        if let Some(earlier) = earlier
            && (self.freshness == Freshness::Reuse || (stamp.is_some() && earlier.stamp == stamp))
        {
            return Ok(earlier.clone());
        }

        let unreadable = |cause: io::Error| match cause.kind() {
            io::ErrorKind::InvalidData => {
                Error::Corrupt { file: location.name(), reason: cause.to_string() }
            }
            _ => Error::Read { file: location.name(), cause: cause.into() },
        };
        let is_settled = |stamp: &Stamp| {
            SystemTime::now().duration_since(stamp.modified).is_ok_and(|age| age > STAMP_RESOLUTION)
        };
        let stamp = stamp.filter(is_settled);
        let location = location.clone().root_layer().map_err(unreadable)?;
        let bytes = location.read().map_err(unreadable)?;

        let checksum = xxh3_64(&bytes);
        let layer = match earlier.filter(|earlier| earlier.checksum == checksum) {
            Some(earlier) => earlier.layer.clone(),
            None => Arc::new(Layer::parse(bytes, &location.name())?),
        };
        Ok(Arc::new(LayerFile { location, layer, stamp, checksum }))
    }

    /// The layers that were read.
    pub fn layers(&self) -> Layers {
        let layers = self.layers.lock();
        layers
            .iter()
            .filter_map(|(location, slot)| Some((location.clone(), slot.get()?.clone().ok()?)))
            .collect()
    }

    /// The fault of a layer that the earlier reading could read and this one can't.
    pub fn newly_broken(&self) -> Option<Error> {
        let layers = self.layers.lock();
        self.earlier.keys().find_map(|location| layers.get(location)?.get()?.clone().err())
    }

    /// The files whose change, creation or removal would change the reading.
    pub fn files(&self) -> Vec<PathBuf> {
        let (layers, looked_at) = (self.layers.lock(), self.looked_at.lock());
        let mut files: Vec<PathBuf> =
            layers.keys().chain(looked_at.keys()).map(|location| location.disk.clone()).collect();
        files.extend(sequence::members(&files));
        files.sort();
        files.dedup();
        files
    }
}
