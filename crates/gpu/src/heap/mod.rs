//! The heap's address space. Allocating is bookkeeping; the pages follow when a frame is encoded.

mod pages;
mod ranges;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

pub(crate) use pages::PageGrowth;
pub use pages::{HeapView, Segment};
use ranges::Ranges;

use crate::device::MAX_PAGES;
use crate::{Error, Result};

/// A position in the heap, counted in 32-bit words. 0 is null: four words that read as zero.
pub type Address = u32;

/// Blocks start and end on multiples of this many words.
pub(crate) const ALIGNMENT: u32 = 4;

/// How full the heap is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapUsage {
    /// The blocks that exist.
    pub blocks: u64,
    /// Their size.
    pub bytes: u64,
    /// The most that the heap has had to span.
    pub extent_bytes: u64,
}

/// A range of the heap, 16-byte aligned and at first of undefined content.
///
/// It lies within one page unless it is larger than a page. Dropping it frees it, but work that is
/// already queued may still use it: the range is not handed out again until that is committed.
#[derive(Default)]
pub struct Block {
    address: Address,
    words: u32,
    space: Option<Arc<Mutex<Space>>>,
}

impl Block {
    /// Where it starts. An empty block is at the null address.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The size that was asked for.
    pub fn words(&self) -> u32 {
        self.words
    }

    /// The block with its padding.
    pub(crate) fn footprint(&self) -> Range<Address> {
        self.address..self.address + self.words.next_multiple_of(ALIGNMENT)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Some(space) = &self.space else { return };
        let mut space = space.lock();
        let range = self.footprint();
        space.usage.blocks -= 1;
        space.usage.bytes -= u64::from(self.words) * 4;

        match space.dropped.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => space.dropped.push(range),
        }
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Block({} words at {})", self.words, self.address)
    }
}

struct Space {
    ranges: Ranges,
    dropped: Vec<Range<Address>>,
    usage: HeapUsage,
}

/// The allocator of blocks.
pub(crate) struct Heap {
    space: Arc<Mutex<Space>>,
    limit: u64,
    /// The words that pages must cover. It never shrinks.
    extent: u64,
}

impl Heap {
    pub fn new(page_words: u32) -> Self {
        // The end of every block must be an address too.
        let last_end = u64::from(Address::MAX - (ALIGNMENT - 1));
        let limit = last_end.min(u64::from(page_words) * u64::from(MAX_PAGES));
        let ranges = Ranges::new(ALIGNMENT.into(), page_words.into(), limit);
        let space = Space { ranges, dropped: Vec::new(), usage: HeapUsage::default() };
        Self { space: Arc::new(Mutex::new(space)), limit, extent: ALIGNMENT.into() }
    }

    pub fn allocate(&mut self, words: u64) -> Result<Block> {
        if words == 0 {
            return Ok(Block::default());
        }

        let mut space = self.space.lock();
        let padded = words.min(self.limit).next_multiple_of(ALIGNMENT.into());
        let Some(start) = space.ranges.allocate(padded) else {
            return Err(Error::HeapFull {
                requested: words.saturating_mul(4),
                limit: self.limit * 4,
            });
        };

        space.usage.blocks += 1;
        space.usage.bytes += words * 4;
        self.extent = self.extent.max(start + padded);
        Ok(Block { address: start as u32, words: words as u32, space: Some(self.space.clone()) })
    }

    pub fn extent(&self) -> u64 {
        self.extent
    }

    pub fn usage(&self) -> HeapUsage {
        HeapUsage { extent_bytes: self.extent * 4, ..self.space.lock().usage }
    }

    /// The ranges of the blocks dropped since the last call.
    pub fn take_dropped(&self) -> Vec<Range<Address>> {
        std::mem::take(&mut self.space.lock().dropped)
    }

    /// Makes dropped ranges available again.
    pub fn release(&self, mut dropped: Vec<Range<Address>>) {
        // In order, each range joins the hole that the last one left.
        dropped.sort_unstable_by_key(|range| range.start);
        let mut space = self.space.lock();
        for range in dropped {
            space.ranges.free(range.start.into(), range.len() as u64);
        }
    }
}
