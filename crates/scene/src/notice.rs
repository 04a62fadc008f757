//! How a scene tells of its changes.

use std::sync::{Arc, Weak};

use parking_lot::RwLock;

use crate::{Array, LocatorSet, Path, Token};

/// One kind of change to any number of prims. Cloning one shares its paths.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// These prims now exist with these types, parents first. For a path that existed, this is a
    /// resync: its type and all its data may have changed, and its children stay.
    Added(Array<(Path, Token)>),
    /// These prims are gone, each with all beneath it.
    Removed(Array<Path>),
    /// Data of these prims changed.
    Dirtied {
        /// The prims.
        paths: Array<Path>,
        /// What changed in each of them.
        locators: LocatorSet,
    },
    /// Each subtree moved from the first path to the second. It means removed plus added, but
    /// lets an observer keep what it made for the prims.
    Renamed(Array<(Path, Path)>),
}

/// Something that hears of a scene's changes.
pub trait Observer: Send + Sync {
    /// Receives the notices of one edit, in order, on the thread that made it. It may view the
    /// scene, but not edit it.
    fn notify(&self, notices: &[Notice]);
}

/// The observers of one scene. An observer leaves by being dropped.
#[derive(Default)]
pub struct Observers(RwLock<Vec<Weak<dyn Observer>>>);

impl Observers {
    /// Tells `observer` of every change from now on.
    pub fn add(&self, observer: &Arc<impl Observer + 'static>) {
        let mut observers = self.0.write();
        observers.retain(|observer| observer.strong_count() > 0);
        observers.push(Arc::downgrade(observer) as Weak<dyn Observer>);
    }

    /// Sends the notices of one edit to all.
    pub fn notify(&self, notices: &[Notice]) {
        if !notices.is_empty() {
            let observers: Vec<_> = self.0.read().iter().filter_map(Weak::upgrade).collect();
            observers.iter().for_each(|observer| observer.notify(notices));
        }
    }
}
