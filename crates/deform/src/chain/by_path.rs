//! Where the chains are kept.

use std::ops::Index;

use primrow_scene::{Path, PathMap};
use slab::Slab;

use super::Chain;

/// A frame goes over its chains a dozen times, in the order of their paths. They mostly come in that
/// order too, so that those passes read memory from front to back and hash nothing.
#[derive(Default)]
pub(super) struct ByPath {
    keys: PathMap<u32>,
    chains: Slab<Chain>,
}

impl ByPath {
    pub fn is_empty(&self) -> bool {
        self.chains.is_empty()
    }

    #[inline]
    pub fn contains(&self, path: Path) -> bool {
        self.keys.get(path).is_some()
    }

    #[inline]
    pub fn get(&self, path: Path) -> Option<&Chain> {
        self.chains.get(*self.keys.get(path)? as usize)
    }

    #[inline]
    pub fn get_mut(&mut self, path: Path) -> Option<&mut Chain> {
        self.chains.get_mut(*self.keys.get(path)? as usize)
    }

    pub fn get_or_insert_with(&mut self, path: Path, new: impl FnOnce() -> Chain) -> &mut Chain {
        let key = self.keys.get(path).copied().unwrap_or_else(|| self.chains.insert(new()) as u32);
        self.keys.insert(path, key);
        &mut self.chains[key as usize]
    }

    pub fn remove(&mut self, path: Path) -> Option<Chain> {
        self.chains.try_remove(self.keys.remove(path)? as usize)
    }

    pub fn retain(&mut self, keeps: impl Fn(&Chain) -> bool) {
        let others = self.values().filter(|chain| !keeps(chain)).map(|chain| chain.path);
        others.collect::<Vec<_>>().into_iter().for_each(|path| drop(self.remove(path)));
    }

    pub fn values(&self) -> impl Iterator<Item = &Chain> {
        self.chains.iter().map(|(_, chain)| chain)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Chain> {
        self.chains.iter_mut().map(|(_, chain)| chain)
    }
}

impl Index<Path> for ByPath {
    type Output = Chain;

    #[inline]
    fn index(&self, path: Path) -> &Chain {
        self.get(path).expect("the path comes from a chain")
    }
}
