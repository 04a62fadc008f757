//! The command buffers of a frame: one for the main queue, and perhaps others.

use ash::vk;

use crate::device::{Owned, QueueKind};

/// A command buffer that is recording: a host's, or one from a [`Submitter`](crate::Submitter).
pub struct CommandBuffer {
    pub(crate) raw: vk::CommandBuffer,
    /// Those for the transfer and the compute queue.
    side: [Option<vk::CommandBuffer>; 2],
    /// A submitter's pools, which hold only these buffers.
    pub(crate) pools: Vec<Owned<vk::CommandPool>>,
}

impl CommandBuffer {
    /// Lends a host's command buffer for one frame. The frame changes its bound state.
    ///
    /// # Safety
    ///
    /// - It belongs to the frame's device and main queue family, and is recording, outside a render
    ///   pass, whenever the frame is used. No other thread uses it meanwhile.
    /// - If the frame is committed, it is submitted exactly once. If not, it never is.
    pub unsafe fn from_raw(raw: vk::CommandBuffer) -> Self {
        Self { raw, side: [None; 2], pools: Vec::new() }
    }

    /// Lends a command buffer of another queue too, for the work that opens the frame.
    ///
    /// # Safety
    ///
    /// - As for [`from_raw`](Self::from_raw), but its family is any of
    ///   [`HostDevice::queue_families`](crate::HostDevice) that can do the work of `queue`.
    /// - The frame's [`parts`](crate::Frame::parts) are submitted in order. Each waits on a
    ///   semaphore for the one before, and the first for all earlier use of primrow's buffers.
    pub unsafe fn with(mut self, queue: QueueKind, raw: vk::CommandBuffer) -> Self {
        match queue {
            QueueKind::Main => self.raw = raw,
            side => self.side[side as usize] = Some(raw),
        }
        self
    }

    /// The buffers that there are, in the order in which they run.
    pub(crate) fn all(&self) -> impl Iterator<Item = (QueueKind, vk::CommandBuffer)> + use<> {
        let buffers = QueueKind::ALL.into_iter().zip([self.side[0], self.side[1], Some(self.raw)]);
        buffers.filter_map(|(queue, raw)| Some((queue, raw?)))
    }

    /// Moves the pools into a duplicate, which outlasts the frame that holds this one.
    pub(crate) fn take(&mut self) -> Self {
        Self { pools: std::mem::take(&mut self.pools), ..*self }
    }
}

/// Leads a frame's work from queue to queue. It never goes back, so the order of the work is kept.
pub(super) struct Route {
    pub commands: CommandBuffer,
    reached: QueueKind,
    used: [bool; 3],
}

impl Route {
    pub fn new(commands: CommandBuffer) -> Self {
        Self { commands, reached: QueueKind::Transfer, used: [false; 3] }
    }

    /// The buffer for the next command, which needs at least `queue`.
    pub fn advance(&mut self, queue: QueueKind) -> vk::CommandBuffer {
        let least = self.reached.max(queue);
        let found = self.commands.all().find(|&(queue, _)| queue >= least);
        let (queue, raw) = found.expect("the main queue can do anything");
        self.reached = queue;
        self.used[queue as usize] = true;
        raw
    }

    /// The buffers that work was led to.
    pub fn used(&self) -> impl Iterator<Item = (QueueKind, vk::CommandBuffer)> + use<> {
        let used = self.used;
        self.commands.all().filter(move |&(queue, _)| used[queue as usize])
    }
}
