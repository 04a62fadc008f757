//! Arrays that are known by what they hold.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use bytemuck::Pod;
use glam::Vec3;
use primrow_scene::Array;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::Faces;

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

/// An array that follows from a mesh. It holds no closure, which would cost it its auto traits.
#[derive(Debug)]
struct Deferred<T> {
    faces: Arc<Faces>,
    points: Array<Vec3>,
    compute: fn(&Faces, &[Vec3]) -> Content<T>,
    result: OnceLock<Content<T>>,
}

impl<T: Pod> Content<T> {
    /// Hashes `values`.
    pub fn new(values: impl Into<Array<T>>) -> Self {
        let values = values.into();
        Self(State::Ready(Hashed { id: ContentId::of(&values), values }))
    }

    pub(super) fn deferred(
        faces: Arc<Faces>,
        points: Array<Vec3>,
        compute: fn(&Faces, &[Vec3]) -> Self,
    ) -> Self {
        let result = OnceLock::new();
        Self(State::Deferred(Arc::new(Deferred { faces, points, compute, result })))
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
        self.result.get_or_init(|| (self.compute)(&self.faces, &self.points)).hashed()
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
