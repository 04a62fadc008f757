//! Host to heap. Uploads run ahead of a frame's other work, and the later of two wins.

use std::ops::Range;

use bytemuck::Pod;

use super::waves::Packed;
use super::{Gpu, words_of};
use crate::error::ensure;
use crate::queue::Op;
use crate::staging::Span;
use crate::upload::{Plan, Write, pack, pack_with_indices};
use crate::{Address, Block, Error, Result};

impl Gpu {
    /// Allocates a block and uploads `data` to it.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Block> {
        self.upload_with(data.len(), |staged| staged.copy_from_slice(data))
    }

    /// Allocates a block for `len` elements, which `fill` writes straight into staging memory.
    ///
    /// `fill` must set every element. It runs outside any lock, so threads can fill side by side.
    pub fn upload_with<T: Pod>(&self, len: usize, fill: impl FnOnce(&mut [T])) -> Result<Block> {
        if len == 0 {
            return Ok(Block::default());
        }

        // The padding goes along, so that blocks which follow each other make one copy region.
        let mut state = self.state();
        let block = state.heap.allocate(words_of::<T>(len))?;
        let mut span = state.reserve(block.footprint().len() as u64 * 4, align_of::<T>().max(4))?;
        drop(state);

        let (words, padding) = span.as_mut_slice::<u32>().split_at_mut(block.words() as usize);
        fill(bytemuck::cast_slice_mut(words));
        padding.fill(0);
        self.push_write(block.address(), span)?;
        Ok(block)
    }

    /// Uploads `data` to `address`.
    pub fn write<T: Pod>(&self, address: Address, data: &[T]) -> Result<()> {
        self.write_with(address, data.len(), |staged| staged.copy_from_slice(data))
    }

    /// Uploads `len` elements to `address`. `fill` is as for [`upload_with`](Self::upload_with).
    pub fn write_with<T: Pod>(
        &self,
        address: Address,
        len: usize,
        fill: impl FnOnce(&mut [T]),
    ) -> Result<()> {
        if len == 0 {
            return Ok(());
        }

        let mut state = self.state();
        let words = state.check_range(address, words_of::<T>(len))?;
        let mut span = state.reserve(u64::from(words) * 4, align_of::<T>().max(4))?;
        drop(state);

        fill(span.as_mut_slice());
        self.push_write(address, span)
    }

    /// Moves `block` to a new one of `words`, and keeps as much as fits, on the device.
    ///
    /// The copy is ordered with the uploads: it takes the earlier ones along, and later ones land
    /// on top. It comes before this frame's dispatches, so queue those that use the block after it.
    pub fn resize(&self, block: &mut Block, words: u32) -> Result<()> {
        let mut state = self.state();
        let new = state.heap.allocate(words.into())?;
        let kept = state.check_range(block.address(), words.min(block.words()).into())?;
        if kept > 0 {
            state.close_wave()?;
            let from = block.address();
            let to = new.address();
            state.queue.uploads.push(Op::Copy { from, to, words: kept });
        }
        *block = new;
        Ok(())
    }

    /// Uploads the `dirty` rows of the table of `len` rows at `address`, by the cheapest method.
    ///
    /// The ranges are sorted and don't overlap. `fill` writes the rows of the ranges that it is
    /// given, one after another, into staging memory; on several threads if there are many. It may
    /// be asked for clean rows too, so the device must not be the one to change the table.
    pub fn upload_rows<Row: Pod + Send>(
        &self,
        address: Address,
        len: u32,
        dirty: &[Range<u32>],
        fill: impl Fn(&[Range<u32>], &mut [Row]) + Sync,
    ) -> Result<()> {
        let mut rows = 0;
        let mut end = 0;
        for range in dirty {
            let in_order = end <= range.start && range.start <= range.end && range.end <= len;
            ensure!(in_order, "the dirty rows {range:?} are out of order, or beyond row {len}");
            rows += range.end - range.start;
            end = range.end;
        }
        if rows == 0 {
            return Ok(());
        }

        let state = self.state();
        let table = address..address + state.check_range(address, words_of::<Row>(len as usize))?;
        let costs = state.costs;
        let method = state.options.upload_method;
        drop(state);

        match costs.plan(method, len, size_of::<Row>(), dirty) {
            Plan::Copy(runs) => self.copy_rows(table, &runs, fill),
            // Packed rows pass through the heap. Where that has no room, regions still work.
            Plan::Scatter => match self.scatter_rows(table.clone(), dirty, rows, &fill) {
                Err(Error::HeapFull { .. }) => self.copy_rows(table, dirty, fill),
                outcome => outcome,
            },
        }
    }

    fn copy_rows<Row: Pod + Send>(
        &self,
        table: Range<Address>,
        runs: &[Range<u32>],
        fill: impl Fn(&[Range<u32>], &mut [Row]) + Sync,
    ) -> Result<()> {
        let rows: usize = runs.iter().map(ExactSizeIterator::len).sum();
        let mut span = self.state().reserve(words_of::<Row>(rows) * 4, align_of::<Row>().max(4))?;
        pack(span.as_mut_slice(), runs, &fill);

        let mut state = self.state();
        state.order_writes_to(table.clone())?;
        state.queue.rows += rows as u64;
        for run in runs.iter().filter(|run| !run.is_empty()) {
            let address = table.start + words_of::<Row>(run.start as usize) as u32;
            let from = span.split_off_front(words_of::<Row>(run.len()) * 4);
            state.queue.wave.push(Write { address, from });
        }
        Ok(())
    }

    fn scatter_rows<Row: Pod + Send>(
        &self,
        table: Range<Address>,
        dirty: &[Range<u32>],
        rows: u32,
        fill: impl Fn(&[Range<u32>], &mut [Row]) + Sync,
    ) -> Result<()> {
        let words = words_of::<Row>(rows as usize);
        let bytes = (words + u64::from(rows)) * 4;
        let mut span = self.state().reserve(bytes, align_of::<Row>().max(4))?;

        let (packed, indices) = span.as_mut_slice::<u32>().split_at_mut(words as usize);
        pack_with_indices(bytemuck::cast_slice_mut(packed), indices, dirty, &fill);

        let mut state = self.state();
        state.push_scatter(table, Packed { span, rows, row_words: words_of::<Row>(1) as u32 })?;
        state.queue.rows += u64::from(rows);
        Ok(())
    }

    fn push_write(&self, address: Address, from: Span) -> Result<()> {
        let write = Write { address, from };
        let mut state = self.state();
        state.order_writes_to(address..address + write.words())?;
        state.queue.wave.push(write);
        Ok(())
    }
}
