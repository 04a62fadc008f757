//! Arrays that are known by what they hold.

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, LazyLock, OnceLock};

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
pub struct Content<T>(State<T>);

#[derive(Clone, Debug)]
enum State<T> {
    Ready(Hashed<T>),
    Deferred(Arc<Deferred<T>>),
}

#[derive(Clone, Debug)]
struct Hashed<T> {
    id: ContentId,
    values: Array<T>,
}

/// The bounds keep the auto traits that [`Content`] has without a closure in it.
type Compute<T> = dyn Fn() -> Content<T> + Send + Sync + UnwindSafe + RefUnwindSafe;

struct Deferred<T> {
    compute: Box<Compute<T>>,
    result: OnceLock<Content<T>>,
}

impl<T: fmt::Debug> fmt::Debug for Deferred<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.result.fmt(f)
    }
}

impl<T: Pod> Content<T> {
    /// Hashes `values`.
    pub fn new(values: impl Into<Array<T>>) -> Self {
        let values = values.into();
        Self(State::Ready(Hashed { id: ContentId::of(&values), values }))
    }

    pub(super) fn deferred(compute: Box<Compute<T>>) -> Self {
        let result = OnceLock::new();
        Self(State::Deferred(Arc::new(Deferred { compute, result })))
    }

    /// Whether the array and its id are computed only when they are first asked for, as the smooth
    /// normals of a large mesh that moves are. The runtime computes those on the device instead.
    pub fn is_deferred(&self) -> bool {
        matches!(self.0, State::Deferred(_))
    }

    /// Equal for arrays with equal bytes.
    pub fn id(&self) -> ContentId {
        self.hashed().id
    }

    /// The array, to share.
    pub fn array(&self) -> &Array<T> {
        &self.hashed().values
    }
}

impl<T> Content<T> {
    #[inline]
    fn hashed(&self) -> &Hashed<T> {
        match &self.0 {
            State::Ready(hashed) => hashed,
            State::Deferred(deferred) => deferred.hashed(),
        }
    }
}

impl<T> Deferred<T> {
    #[cold]
    fn hashed(&self) -> &Hashed<T> {
        self.result.get_or_init(|| (self.compute)()).hashed()
    }
}

impl<T> Deref for Content<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.hashed().values
    }
}

impl<T> PartialEq for Content<T> {
    fn eq(&self, other: &Self) -> bool {
        self.hashed().id == other.hashed().id
    }
}
