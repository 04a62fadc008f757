//! Buffers that stay a host's.

use ash::vk;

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
