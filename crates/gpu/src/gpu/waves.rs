//! Keeps a wave's scatters in order with its writes, and closes it into operations.

use std::ops::Range;
use std::sync::LazyLock;

use primrow_shaders::gpu::SCATTER;

use super::State;
use crate::pipeline::{Dispatch, PushConstants};
use crate::queue::Op;
use crate::staging::Span;
use crate::upload::{Write, disjoint};
use crate::{Address, Kernel, Result, UploadMethod};

static WORDS: LazyLock<Kernel> = LazyLock::new(|| Kernel::named(&SCATTER, "words"));
static QUADS: LazyLock<Kernel> = LazyLock::new(|| Kernel::named(&SCATTER, "quads"));

primrow_shaders::record!(struct Scatter, "gpu/scatter.wgsl");

/// Staged rows, followed by the table row of each.
pub(super) struct Packed {
    pub span: Span,
    pub rows: u32,
    pub row_words: u32,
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
    pub(super) fn close_wave(&mut self) -> Result<()> {
        if self.queue.wave.is_empty() {
            return Ok(());
        }

        let mut writes = disjoint(std::mem::take(&mut self.queue.wave.writes));
        // On failure the writes go back into the wave, so that no upload is lost.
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
        // The low bits that are zero in every start and end give the greatest power of two that
        // divides them all. Rows of that length need the fewest indices.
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
        // A thread can move four words at once if every row starts at a multiple of four.
        let dispatch = if table.is_multiple_of(4) && packed.row_words.is_multiple_of(4) {
            Dispatch { kernel: QUADS.clone(), constants, threads: words / 4 }
        } else {
            Dispatch { kernel: WORDS.clone(), constants, threads: words }
        };
        Ok((Write { address: rows, from: packed.span }, dispatch))
    }
}
