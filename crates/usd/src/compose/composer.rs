//! What all prims of one composition share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use foldhash::HashMap;
use parking_lot::RwLock;

use super::clips::Clips;
use super::{Changes, Choices, Stacks};
use crate::library::{File, FileId, LayerFile, Library};

/// A file if there is one, and every place that was looked at for it.
pub(super) type Search = (Option<Arc<File>>, Arc<[FileId]>);

pub struct Composer<'a> {
    pub library: &'a Library,
    pub stacks: &'a Stacks,
    pub choices: &'a Choices,
    pub changes: &'a Changes,
    pub(super) searches: RwLock<HashMap<(FileId, Arc<str>), Search>>,
    pub(super) clips: Clips,
    pub(super) prims: AtomicUsize,
    /// Whether to cut even the cycles that USD goes round, and whether one of them hasn't ended.
    pub(super) cuts_every_cycle: bool,
    pub(super) is_endless: AtomicBool,
}

impl<'a> Composer<'a> {
    pub fn new(
        library: &'a Library,
        stacks: &'a Stacks,
        choices: &'a Choices,
        changes: &'a Changes,
    ) -> Self {
        Self {
            library,
            stacks,
            choices,
            changes,
            searches: RwLock::default(),
            clips: Clips::default(),
            prims: AtomicUsize::new(0),
            cuts_every_cycle: false,
            is_endless: AtomicBool::new(false),
        }
    }

    /// The file that an asset path in a layer leads to. Thousands of prims may ask the same.
    pub(super) fn find(&self, layer: &LayerFile, asset: &Arc<str>) -> Search {
        let key = (layer.id, asset.clone());
        if let Some(known) = self.searches.read().get(&key) {
            return known.clone();
        }
        let mut tried = Vec::new();
        let file = self.library.find(&layer.location, asset, &mut tried);
        self.searches.write().entry(key).or_insert((file, tried.into())).clone()
    }
}
