//! A list that only grows, and that is read with no lock.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

/// Each doubling of the list is four buckets, so at most a fifth of it is room to spare. Entries
/// stay for good, and with one bucket for each doubling a name would cost up to twice as much.
const STEP_BITS: u32 = 2;

/// The entries of the smallest buckets, as a power of two.
const LEAST_BITS: u32 = 8;

const BUCKETS: usize = ((u32::BITS - LEAST_BITS) << STEP_BITS) as usize;

pub(super) struct Entries<T> {
    buckets: [OnceLock<Box<[OnceLock<T>]>>; BUCKETS],
    len: AtomicU32,
}

/// Where an entry lies.
#[derive(Debug, PartialEq)]
struct Location {
    bucket: usize,
    bucket_len: usize,
    index: usize,
}

/// Reads `id` as a float is read: its exponent and first digits choose the bucket.
#[inline]
fn locate(id: u32) -> Location {
    let number = u64::from(id) + (1 << (LEAST_BITS + STEP_BITS));
    let bits = number.ilog2() - STEP_BITS;
    let step = (number >> bits) as u32 - (1 << STEP_BITS);
    Location {
        bucket: (((bits - LEAST_BITS) << STEP_BITS) + step) as usize,
        bucket_len: 1 << bits,
        index: (number & ((1 << bits) - 1)) as usize,
    }
}

impl<T> Entries<T> {
    pub fn new() -> Self {
        Self { buckets: std::array::from_fn(|_| OnceLock::new()), len: AtomicU32::new(0) }
    }

    #[inline]
    pub fn get(&self, id: u32) -> &T {
        let Location { bucket, index, .. } = locate(id);
        let entry = self.buckets[bucket].get().and_then(|entries| entries[index].get());
        entry.expect("ids come from `push`")
    }

    pub fn push(&self, entry: T) -> u32 {
        let id = self.len.fetch_add(1, Ordering::Relaxed);
        assert!(id < u32::MAX, "memory ends before 2^32 names");
        let Location { bucket, bucket_len, index } = locate(id);
        let empty = || (0..bucket_len).map(|_| OnceLock::new()).collect();
        self.buckets[bucket].get_or_init(empty)[index].get_or_init(|| entry);
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_follow_each_other_with_no_gap_up_to_the_last_id() {
        let mut first = 0_u64;
        let mut bucket = 0;
        while let Ok(id) = u32::try_from(first) {
            let bucket_len = locate(id).bucket_len;
            assert_eq!(locate(id), Location { bucket, bucket_len, index: 0 });
            assert!(bucket < BUCKETS && bucket_len as u64 <= 256 + first / 4);
            first += bucket_len as u64;
            bucket += 1;
        }
    }
}
