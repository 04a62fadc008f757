//! Data that a host has on the device already.

use ash::vk;

use super::Gpu;
use crate::error::ensure;
use crate::queue::Op;
use crate::{Block, Result};

/// A range of one of the host's own buffers, for primrow to read.
#[derive(Clone, Copy, Debug)]
pub struct HostBuffer {
    pub(crate) raw: vk::Buffer,
    pub(crate) offset: u64,
    bytes: u64,
}

impl HostBuffer {
    /// The `bytes` of `buffer` from `offset` on.
    ///
    /// # Safety
    ///
    /// - The range lies in the buffer, which has memory and the `TRANSFER_SRC` usage, and which the
    ///   main queue of primrow's device may use.
    /// - After each call that is given this value, the buffer lives until the next frame to be
    ///   committed has finished.
    /// - Whatever writes the range comes before that frame's commands on the main queue, or after
    ///   them. No barrier is needed for the former.
    pub unsafe fn new(buffer: vk::Buffer, offset: u64, bytes: u64) -> Self {
        Self { raw: buffer, offset, bytes }
    }

    /// The size of the range.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Gpu {
    /// Allocates a block, and queues a copy of the first `words` of a host's range to it.
    pub fn import(&self, from: HostBuffer, words: u32) -> Result<Block> {
        let bytes = from.bytes;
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
