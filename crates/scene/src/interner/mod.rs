//! A process-wide table that gives equal keys the same small number.

mod entries;

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use parking_lot::Mutex;

use self::entries::Entries;

/// Enough that sixteen loading threads seldom meet.
const SHARDS: usize = 64;

/// The names and paths of some dozen assets fit, in 32 kB.
const RECENT: usize = 4096;

/// Reading an entry takes no lock. Entries stay for good, so loading the same names again
/// costs no memory.
pub(crate) struct Interner<T> {
    entries: Entries<T>,
    /// Each id is stored with its hash, so that neither growing nor a miss touches `entries`.
    shards: [Mutex<HashTable<(u32, u32)>>; SHARDS],
    /// The hashes and ids of keys that were asked for again lately, each in one word. All threads ask
    /// for the same few, and would pass their shards' locks back and forth.
    recent: Box<[AtomicU64]>,
    hasher: RandomState,
}

impl<T> Interner<T> {
    pub(crate) fn new() -> Self {
        Self {
            entries: Entries::new(),
            shards: std::array::from_fn(|_| Mutex::default()),
            recent: (0..RECENT).map(|_| AtomicU64::new(0)).collect(),
            hasher: RandomState::default(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> &T {
        self.entries.get(id)
    }

    /// Takes the next id for an entry that no key leads to.
    pub(crate) fn push(&self, entry: T) -> u32 {
        self.entries.push(entry)
    }

    pub(crate) fn intern(
        &self,
        key: impl Hash,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> u32 {
        let full = self.hasher.hash_one(key);
        let hash = full as u32;
        let is_match = |&(id, other): &(u32, u32)| other == hash && matches(self.get(id));
        let recent = &self.recent[(full >> 40) as usize % RECENT];
        let word = recent.load(Ordering::Acquire);
        if word != 0 && is_match(&(word as u32, (word >> 32) as u32)) {
            return word as u32;
        }

        let mut shard = self.shards[(full >> 32) as usize % SHARDS].lock();
        if let Some(&(id, _)) = shard.find(widen(hash), is_match) {
            recent.store(u64::from(hash) << 32 | u64::from(id), Ordering::Release);
            return id;
        }
        let id = self.push(make());
        shard.insert_unique(widen(hash), (id, hash), |&(_, hash)| widen(hash));
        id
    }
}

/// The table reads both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
