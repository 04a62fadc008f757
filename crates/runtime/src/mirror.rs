//! A table on the device that follows one on the host.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use primrow_bridge::DirtySet;
use primrow_gpu::{Address, Block, Gpu};

use crate::Result;

/// Where a table lies in the heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// Its first row. It changes when the table grows or shrinks by much.
    pub address: Address,
    /// The number of rows.
    pub len: u32,
}

/// A table in the heap with a row for each slot of a group, or of any array with a dirty set.
///
/// Only the host may write its rows: clean ones are sent again where that is quicker.
#[derive(Debug)]
pub struct Mirror<Row> {
    block: Block,
    len: u32,
    row: PhantomData<fn() -> Row>,
}

impl<Row> Default for Mirror<Row> {
    fn default() -> Self {
        Self { block: Block::default(), len: 0, row: PhantomData }
    }
}

impl<Row: Pod + Send> Mirror<Row> {
    const ROW_WORDS: u64 = size_of::<Row>() as u64 / 4;

    /// Where the table is.
    pub fn table(&self) -> Table {
        Table { address: self.block.address(), len: self.len }
    }

    /// Makes the table `len` rows long, and uploads those that are dirty or new. Says whether
    /// anything changed.
    pub fn sync(
        &mut self,
        gpu: &Gpu,
        len: u32,
        dirty: &DirtySet,
        row: impl Fn(u32) -> Row + Sync,
    ) -> Result<bool> {
        self.sync_with(gpu, len, dirty, |slots, rows| {
            slots.iter().cloned().flatten().zip(rows).for_each(|(slot, to)| *to = row(slot));
        })
    }

    /// The same, with `fill` as for [`Gpu::upload_rows`].
    pub(crate) fn sync_with(
        &mut self,
        gpu: &Gpu,
        len: u32,
        dirty: &DirtySet,
        fill: impl Fn(&[Range<u32>], &mut [Row]) + Sync,
    ) -> Result<bool> {
        if dirty.is_empty() && len == self.len {
            return Ok(false);
        }
        self.fit(gpu, len)?;
        let mut ranges = dirty.ranges(len.min(self.len));
        match ranges.last_mut() {
            _ if len <= self.len => {}
            Some(last) if last.end == self.len => last.end = len,
            _ => ranges.push(self.len..len),
        }

        gpu.upload_rows(self.block.address(), len, &ranges, fill)?;
        self.len = len;
        Ok(true)
    }

    /// Grows by half at least, and shrinks only to a quarter, so that resizing stays linear.
    fn fit(&mut self, gpu: &Gpu, len: u32) -> Result<()> {
        let needed = u64::from(len) * Self::ROW_WORDS;
        let held = u64::from(self.block.words());
        if needed > held || needed < held / 4 {
            let words = if needed > held { needed.max(held + held / 2) } else { needed };
            gpu.resize(&mut self.block, words.try_into().unwrap_or(u32::MAX))?;
        }
        Ok(())
    }
}
