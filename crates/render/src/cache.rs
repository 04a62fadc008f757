//! Sharing what is costly to make.

use std::hash::Hash;
use std::sync::{Arc, Weak};

use foldhash::HashMap;

/// Finds a value by its key for as long as someone holds it.
pub(crate) struct Cache<K, V>(HashMap<K, Weak<V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Hash + Eq, V> Cache<K, V> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.0.get(key)?.upgrade()
    }

    pub fn insert(&mut self, key: K, value: V) -> Arc<V> {
        // Sweeping only instead of growing costs a constant time for each entry.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, value| value.strong_count() > 0);
            self.0.reserve(self.0.len());
        }
        let value = Arc::new(value);
        self.0.insert(key, Arc::downgrade(&value));
        value
    }

    pub fn get_or_make<E>(
        &mut self,
        key: K,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<Arc<V>, E> {
        self.get(&key).map_or_else(|| Ok(self.insert(key, make()?)), Ok)
    }
}
