//! Uploads that go to the device together: one copy, then the scatters.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::Address;
use crate::pipeline::Dispatch;
use crate::staging::Span;

/// Staged words and where they go.
pub(crate) struct Write {
    pub address: Address,
    pub from: Span,
}

/// Uploads that need no barrier among their writes, which are made [`disjoint`] when it closes.
#[derive(Default)]
pub(crate) struct Wave {
    pub writes: Vec<Write>,
    /// Each with the addresses that it may write.
    pub scatters: Vec<(Range<Address>, Dispatch)>,
}

impl Write {
    pub fn words(&self) -> u32 {
        (self.from.bytes / 4) as u32
    }

    pub fn end(&self) -> Address {
        self.address + self.words()
    }

    /// Takes in `next` if it continues this write, both in the heap and in staging.
    fn absorb(&mut self, next: &Self) -> bool {
        let continues = self.end() == next.address
            && self.from.offset + self.from.bytes == next.from.offset
            && Arc::ptr_eq(&self.from.buffer, &next.from.buffer);
        if continues {
            self.from.bytes += next.from.bytes;
        }
        continues
    }

    /// Removes the part below `address`, and returns it.
    fn split_off_front(&mut self, address: Address) -> Self {
        let from = self.from.split_off_front(u64::from(address - self.address) * 4);
        Self { address: std::mem::replace(&mut self.address, address), from }
    }
}

impl Wave {
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub fn push(&mut self, write: Write) {
        if !self.writes.last_mut().is_some_and(|last| last.absorb(&write)) {
            self.writes.push(write);
        }
    }
}

/// Sorts writes by address and merges neighbours. Where two overlap, the later one wins.
///
/// The regions of one `vkCmdCopyBuffer` have no order, so they may not overlap.
pub(crate) fn disjoint(writes: Vec<Write>) -> Vec<Write> {
    if writes.is_sorted_by(|left, right| left.end() <= right.address) {
        return writes;
    }

    let mut numbered: Vec<_> = writes.into_iter().enumerate().collect();
    numbered.sort_by_key(|(_, write)| write.address);

    // Overlaying is slow, so it is kept to each cluster of writes that do overlap.
    let mut writes = Vec::with_capacity(numbered.len());
    let mut numbered = numbered.into_iter().peekable();
    while let Some(first) = numbered.next() {
        let mut end = first.1.end();
        let mut cluster = Vec::new();
        while let Some(next) = numbered.next_if(|(_, next)| next.address < end) {
            end = end.max(next.1.end());
            cluster.push(next);
        }
        if cluster.is_empty() {
            writes.push(first.1);
        } else {
            cluster.push(first);
            cluster.sort_unstable_by_key(|&(order, _)| order);
            writes.extend(overlay(cluster.into_iter().map(|(_, write)| write)));
        }
    }
    writes.dedup_by(|next, last| last.absorb(next));
    writes
}

/// Lays each write over those before it.
fn overlay(writes: impl Iterator<Item = Write>) -> impl Iterator<Item = Write> {
    let mut visible = BTreeMap::<Address, Write>::new();
    for write in writes {
        // Once split at both ends of the new write, each older one lies wholly inside or outside.
        for cut in [write.address, write.end()] {
            if let Some((_, crossing)) = visible.range_mut(..cut).next_back()
                && crossing.end() > cut
            {
                let front = crossing.split_off_front(cut);
                let back = std::mem::replace(crossing, front);
                visible.insert(cut, back);
            }
        }
        visible.extract_if(write.address..write.end(), |_, _| true).for_each(drop);
        visible.insert(write.address, write);
    }
    visible.into_values()
}
