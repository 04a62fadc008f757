//! Data that a host has on the device already.

use super::Gpu;
use crate::error::ensure;
use crate::queue::Op;
use crate::{Block, HostBuffer, Result};

impl Gpu {
    /// Allocates a block, and queues a copy of the first `words` of a host's range to it.
    pub fn import(&self, from: HostBuffer, words: u32) -> Result<Block> {
        let bytes = from.bytes();
        ensure!(
            u64::from(words) * 4 <= bytes,
            "a host's range of {bytes} bytes lacks {words} words"
        );
        let mut state = self.state();
        let block = state.heap.allocate(words.into())?;
        if words > 0 {
            state.queue.ops.push(Op::Import { from, to: block.address(), words });
        }
        Ok(block)
    }
}
