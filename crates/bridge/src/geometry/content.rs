//! Arrays that are known by what they hold.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::LazyLock;

use bytemuck::Pod;
use primrow_scene::Array;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// Differs in each process, so that no file can be crafted to make two arrays collide.
static SEED: LazyLock<u64> = LazyLock::new(|| std::hash::RandomState::new().hash_one(0));

/// A 128-bit hash, which stands for the bytes that it was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentId(pub(super) [u64; 2]);

impl ContentId {
    pub(super) fn of<T: Pod>(values: &[T]) -> Self {
        Self(bytemuck::cast(xxh3_128_with_seed(bytemuck::cast_slice(values), *SEED)))
    }
}

/// A shared array with the id of its bytes, so that equal arrays can be stored once.
#[derive(Clone, Debug)]
pub struct Content<T> {
    id: ContentId,
    values: Array<T>,
}

impl<T: Pod> Content<T> {
    /// Hashes `values`.
    pub fn new(values: impl Into<Array<T>>) -> Self {
        let values = values.into();
        Self { id: ContentId::of(&values), values }
    }

    /// Equal for arrays with equal bytes.
    pub fn id(&self) -> ContentId {
        self.id
    }

    /// The array, to share.
    pub fn array(&self) -> &Array<T> {
        &self.values
    }
}

impl<T> Deref for Content<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<T> PartialEq for Content<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
