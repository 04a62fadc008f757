//! A set of UDIM tiles, as one asset.

use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use primrow_scene::Asset;

use crate::hash::fingerprint;

/// What stands for a tile's number in a file's name.
pub const MARK: &str = "<UDIM>";

/// The tiles that are looked for: ten rows, as in Hydra.
pub const NUMBERS: RangeInclusive<u32> = 1001..=1100;

/// To whatever knows no tiles, it is the first of them.
pub struct TileSet(Vec<(u32, Arc<dyn Asset>)>);

impl TileSet {
    pub fn of(tiles: Vec<(u32, Arc<dyn Asset>)>) -> Option<Arc<dyn Asset>> {
        (!tiles.is_empty()).then(|| Arc::new(Self(tiles)) as _)
    }
}

impl Asset for TileSet {
    fn name(&self) -> &str {
        self.0[0].1.name()
    }

    fn version(&self) -> u64 {
        fingerprint(
            self.0.iter().map(|(number, tile)| (number, tile.version())).collect::<Vec<_>>(),
        )
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        self.0[0].1.read()
    }

    fn sibling(&self, file_name: &str) -> Option<Arc<dyn Asset>> {
        self.0[0].1.sibling(file_name)
    }

    fn tiles(&self) -> &[(u32, Arc<dyn Asset>)] {
        &self.0
    }
}
