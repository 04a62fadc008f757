//! Uploads that go to the device together: one copy, then the scatters.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use primrow_shaders::gpu::SCATTER;

use crate::gpu::State;
use crate::pipeline::PushConstants;
use crate::queue::{Dispatch, Op};
use crate::staging::Span;
use crate::{Address, Kernel, Result, UploadMethod};

static WORDS: LazyLock<Kernel> = LazyLock::new(|| Kernel::named(&SCATTER, "words"));
static QUADS: LazyLock<Kernel> = LazyLock::new(|| Kernel::named(&SCATTER, "quads"));

/// Staged words and where they go.
pub(crate) struct Write {
    pub address: Address,
    pub from: Span,
}

#[derive(Default)]
pub(crate) struct Wave {
    writes: Vec<Write>,
    /// Each with the addresses that it may write.
    scatters: Vec<(Range<Address>, Dispatch)>,
}

primrow_shaders::record!(struct Scatter, "gpu/scatter.wgsl");

/// Staged rows, followed by the table row of each.
pub(super) struct Packed {
    pub span: Span,
    pub rows: u32,
    pub row_words: u32,
}

impl Write {
    pub fn words(&self) -> u32 {
        (self.from.bytes / 4) as u32
    }

    fn end(&self) -> Address {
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

    pub(super) fn push(&mut self, write: Write) {
        if !self.writes.last_mut().is_some_and(|last| last.absorb(&write)) {
            self.writes.push(write);
        }
    }
}

impl State {
    /// Makes sure that writes to `range` come after the scatters already queued for it.
    pub(super) fn order_writes_to(&mut self, range: Range<Address>) -> Result<()> {
        let mut scattered = self.queue.wave.scatters.iter().map(|(range, _)| range);
        if scattered.any(|other| other.start < range.end && range.start < other.end) {
            self.close_wave()?;
        }
        Ok(())
    }

    /// Queues `packed` rows for the table that spans `table`, after the wave's writes.
    pub(super) fn push_scatter(&mut self, table: Range<Address>, packed: Packed) -> Result<()> {
        let (write, dispatch) = self.prepare_scatter(table.start, packed)?;
        self.queue.wave.push(write);
        self.queue.wave.scatters.push((table, dispatch));
        Ok(())
    }

    /// Turns the wave into operations, so that later uploads are ordered after it.
    pub(crate) fn close_wave(&mut self) -> Result<()> {
        if self.queue.wave.is_empty() {
            return Ok(());
        }

        let mut writes = disjoint(std::mem::take(&mut self.queue.wave.writes));
        let small_writes = self.scatter_small(&mut writes).inspect_err(|_| {
            self.queue.wave.writes = std::mem::take(&mut writes);
        })?;

        let scatters = self.queue.wave.scatters.drain(..).map(|(_, dispatch)| dispatch);
        self.queue.uploads.push(Op::Upload(writes));
        self.queue.uploads.extend(small_writes.into_iter().chain(scatters).map(Op::Scatter));
        Ok(())
    }

    /// Replaces the small ones among `writes` with one scatter of words, if that is cheaper.
    fn scatter_small(&mut self, writes: &mut Vec<Write>) -> Result<Option<Dispatch>> {
        let costs = self.costs;
        let is_small = |write: &Write| costs.saving(write.words()) > 0.0;
        let small = || writes.iter().filter(|write| is_small(write));

        let worthwhile = match self.options.upload_method {
            UploadMethod::Auto => {
                costs.pays_for_scatter(small().map(|write| costs.saving(write.words())).sum())
            }
            UploadMethod::Scatter => small().count() > 1,
            UploadMethod::Regions | UploadMethod::Whole => false,
        };
        if !worthwhile {
            return Ok(None);
        }

        // With no room in the heap for the packed words, regions still work.
        let packed = self.pack_writes(small())?;
        let Ok((packed, dispatch)) = self.prepare_scatter(0, packed) else { return Ok(None) };
        writes.retain(|write| !is_small(write));
        writes.insert(writes.partition_point(|write| write.address < packed.address), packed);
        Ok(Some(dispatch))
    }

    /// Packs writes as rows of a table at address 0: the longest rows that they all consist of.
    fn pack_writes<'a>(
        &mut self,
        writes: impl Iterator<Item = &'a Write> + Clone,
    ) -> Result<Packed> {
        let edges = writes.clone().fold(0, |edges, write| edges | write.address | write.end());
        let shift = edges.trailing_zeros();
        let count: u32 = writes.clone().map(Write::words).sum();
        let rows = count >> shift;

        let mut span = self.reserve((u64::from(count) + u64::from(rows)) * 4, 4)?;
        let (mut words, indices) = span.as_mut_slice::<u32>().split_at_mut(count as usize);
        let mut indices = indices.iter_mut();
        for write in writes {
            let (packed, rest) = words.split_at_mut(write.words() as usize);
            packed.copy_from_slice(write.from.as_slice());
            words = rest;
            let rows = write.address >> shift..write.end() >> shift;
            rows.zip(&mut indices).for_each(|(row, index)| *index = row);
        }
        Ok(Packed { span, rows, row_words: 1 << shift })
    }

    /// The write that brings `packed` into the heap, and the dispatch that spreads it from there.
    fn prepare_scatter(&mut self, table: Address, packed: Packed) -> Result<(Write, Dispatch)> {
        // The block is dropped at once, and so lasts until this work is committed.
        let rows = self.heap.allocate(packed.span.bytes / 4)?.address();
        let words = packed.rows * packed.row_words;
        let scatter =
            Scatter { table, row_words: packed.row_words, indices: rows + words, rows, words };

        let constants = PushConstants::new(&scatter);
        let dispatch = if (table | packed.row_words).is_multiple_of(4) {
            Dispatch { kernel: QUADS.clone(), constants, threads: words / 4 }
        } else {
            Dispatch { kernel: WORDS.clone(), constants, threads: words }
        };
        Ok((Write { address: rows, from: packed.span }, dispatch))
    }
}

/// Sorts writes by address and merges neighbours. Where two overlap, the later one wins.
fn disjoint(writes: Vec<Write>) -> Vec<Write> {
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
