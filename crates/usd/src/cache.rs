//! The time samples and clips that were read lately, within a budget.

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use crate::Error;

/// What keeping track of one item costs.
const OVERHEAD: usize = 256;

/// A version of a file, and a place in it.
pub type Key = [u64; 2];

/// Threads that want the same item wait for the one that reads it.
type Slot = Arc<OnceLock<Result<Box<dyn Any + Send + Sync>, Error>>>;

#[derive(Default)]
struct Items {
    slots: HashMap<Key, Slot>,
    /// With their sizes. Playback moves on, so the oldest goes first.
    order: VecDeque<(Key, usize)>,
    bytes: usize,
}

/// One scene's cache. What reads through it holds it weakly, since clips in it do so too.
#[derive(Default)]
pub struct Cache {
    pub budget: usize,
    /// Whether arrays that don't vary stay in their files too, since few will be needed.
    pub defers_defaults: bool,
    items: RwLock<Items>,
    bytes_read: AtomicUsize,
    faults: Mutex<BTreeSet<String>>,
}

impl Cache {
    pub fn new(budget: usize, defers_defaults: bool) -> Arc<Self> {
        Arc::new(Self { budget, defers_defaults, ..Self::default() })
    }

    /// The item at `key`, which `read` gives with its size. A failure is kept as a fault.
    pub fn get<T: Any + Clone + Send + Sync>(
        cache: &Weak<Self>,
        key: Key,
        read: impl FnOnce() -> Result<(T, usize), Error>,
    ) -> Option<T> {
        let Some(cache) = cache.upgrade() else { return read().ok().map(|(item, _)| item) };
        let known = cache.items.read().slots.get(&key).cloned();
        let slot =
            known.unwrap_or_else(|| cache.items.write().slots.entry(key).or_default().clone());
        let item = slot.get_or_init(|| {
            let result = read();
            cache.make_room(key, OVERHEAD + result.as_ref().map_or(0, |(_, size)| *size));
            result.map(|(item, _)| Box::new(item) as _)
        });
        item.as_ref().inspect_err(|error| cache.report(error)).ok()?.downcast_ref().cloned()
    }

    fn make_room(&self, key: Key, size: usize) {
        self.bytes_read.fetch_add(size, Ordering::Relaxed);
        let mut items = self.items.write();
        items.bytes += size;
        // The newest stays whatever its size, or a large clip would be read for each attribute.
        while items.bytes > self.budget
            && let Some((oldest, size)) = items.order.pop_front()
        {
            items.slots.remove(&oldest);
            items.bytes -= size;
        }
        items.order.push_back((key, size));
    }

    /// A test of whether what is read from now on still fills less than half of the budget.
    pub fn has_room(&self) -> impl Fn() -> bool + Sync {
        let start = self.bytes_read.load(Ordering::Relaxed);
        move || self.bytes_read.load(Ordering::Relaxed).wrapping_sub(start) < self.budget / 2
    }

    pub fn report(&self, error: &Error) {
        self.faults
            .lock()
            .insert(crate::error::printable(&format!("the last good values stay: {error}")));
    }

    /// What could not be read, in words for the user.
    pub fn faults(&self) -> Vec<Arc<str>> {
        self.faults.lock().iter().map(|fault| fault.as_str().into()).collect()
    }

    pub fn clear_faults(&self) {
        self.faults.lock().clear();
    }
}
