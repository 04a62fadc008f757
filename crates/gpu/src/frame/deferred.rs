//! Stands in for `drawIndirectCount`, which MoltenVK and SwiftShader lack.
//!
//! Such a device runs all commands of a list, from a copy in which a kernel has emptied those past
//! the count. No kernel can run within a render pass, so the pass's commands are held back until
//! all its lists are known.

use std::sync::LazyLock;

use ash::vk;

use crate::pipeline::{Dispatch, PushConstants};
use crate::queue::Op;
use crate::{Address, Gpu, HeapView, Kernel, Result};

static KERNEL: LazyLock<Kernel> = LazyLock::new(|| Kernel::new(&primrow_shaders::gpu::COUNT_DRAWS));

primrow_shaders::record!(struct CountedList, "gpu/count_draws.wgsl");
primrow_shaders::record!(struct CountedLists, "gpu/count_draws.wgsl");

/// A Vulkan command, given the heap as it is when the pass begins.
type Command = Box<dyn FnOnce(&ash::Device, vk::CommandBuffer, &HeapView) + Send + Sync>;

/// The commands of a pass that has not begun.
#[derive(Default)]
pub(super) struct Deferred {
    pub commands: Vec<Command>,
    lists: Vec<CountedList>,
    threads: u32,
}

impl Deferred {
    /// Where the copy of a list of `max` commands will be.
    pub fn copy(
        &mut self,
        gpu: &Gpu,
        commands: Address,
        command_words: u32,
        count: Address,
        max: u32,
    ) -> Result<Address> {
        // The block is dropped at once, and so lasts until the frame is committed.
        let copies = gpu.allocate(max * command_words)?.address();
        self.lists.push(CountedList {
            commands,
            copies,
            command_words,
            count,
            first: self.threads,
        });
        self.threads += max;
        Ok(copies)
    }

    /// Queues the kernel that makes the copies, and says whether there are any.
    pub fn queue_copies(&self, gpu: &Gpu) -> Result<bool> {
        if self.lists.is_empty() {
            return Ok(false);
        }
        let lists = gpu.upload(&self.lists)?.address();
        let threads = self.threads;
        let constants = CountedLists { lists, list_count: self.lists.len() as u32, threads };
        let constants = PushConstants::new(&constants);
        let dispatch = Dispatch { kernel: KERNEL.clone(), constants, threads };
        gpu.state().queue.ops.push(Op::Scatter(dispatch));
        Ok(true)
    }
}
