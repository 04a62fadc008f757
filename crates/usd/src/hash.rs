//! Hashes that stand for what they are made from.

use std::hash::{Hash, Hasher};

use primrow_scene::Path;
use xxhash_rust::xxh3::xxh3_64;

/// Good enough that equal fingerprints are taken for equal values.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut bytes = Bytes::default();
    value.hash(&mut bytes);
    xxh3_64(&bytes.0)
}

/// Most values are a few words, which hash several times faster in one piece than as a stream.
#[derive(Default)]
struct Bytes(smallvec::SmallVec<[u8; 256]>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_64(&self.0)
    }
}

/// A path that hashes alike in every process, which its interned number doesn't.
pub struct Spelled(pub Path);

impl Hash for Spelled {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.ancestors().for_each(|step| step.name().as_str().hash(state));
    }
}
