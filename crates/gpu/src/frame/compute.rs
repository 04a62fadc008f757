//! Kernels that a frame records directly, between its render passes.

use ash::vk::{self, PipelineStageFlags2 as Stages};
use bytemuck::Pod;

use super::{Frame, Use};
use crate::descriptors::ALL_STAGES;
use crate::pipeline::PushConstants;
use crate::{Address, Block, Error, Kernel, Result, TextureSet};

/// One dispatch, for [`Frame::compute`].
#[derive(Clone, Copy)]
pub struct Compute<'a> {
    /// What runs.
    pub kernel: &'a Kernel,
    /// The textures, samplers and storage images that its shader declares.
    pub textures: Option<&'a TextureSet>,
    /// How many threads run it.
    pub threads: Threads,
    /// All that it writes, and the images that it reads of those that other passes write.
    pub uses: &'a [Use],
}

/// The size of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Threads {
    /// At least this many.
    AtLeast(u32),
    /// The workgroups of the [`vk::DispatchIndirectCommand`] at this address.
    Stored(Address),
}

impl Frame {
    /// Flushes, and then records a kernel with up to 128 bytes of push constants.
    ///
    /// It sees all queued work, and every pass that declared nothing. Of the passes that declared
    /// their uses, it waits for those that it conflicts with, and may overlap the others. Like a
    /// render pass, it is lost if the frame is dropped.
    pub fn compute<T: Pod>(&mut self, work: &Compute, constants: &T) -> Result<()> {
        let types = TextureSet::types_for(work.textures, work.kernel.shader())?;
        self.flush_if_needed()?;
        let heap = self.heap();
        let compiled = self.state().pipelines.compute(work.kernel, types, heap.shader_variant())?;
        let (groups, stored) = match work.threads {
            Threads::AtLeast(0) => return Ok(()),
            Threads::AtLeast(threads) => (work.kernel.groups(threads)?, None),
            Threads::Stored(address) => {
                let bytes = size_of::<vk::DispatchIndirectCommand>() as u64;
                let first = heap.segments(address, bytes as u32 / 4).next();
                let command = first.filter(|segment| segment.size == bytes);
                let outside = || Error::Misuse(format!("no page holds a command at {address}"));
                ([0; 2], Some(command.ok_or_else(outside)?))
            }
        };

        self.order(Stages::COMPUTE_SHADER | Stages::DRAW_INDIRECT, work.uses);
        self.has_drawn = true;
        self.counters.dispatches += 1;

        let device = self.device().raw();
        let commands = self.command_buffer();
        let point = vk::PipelineBindPoint::COMPUTE;
        let own_set = work.textures.map(|textures| textures.set.raw);
        let sets: Vec<_> = [heap.descriptor_set()].into_iter().chain(own_set).collect();
        let bytes = PushConstants::new(constants).0;
        // SAFETY: the sets match the pipeline's layout, the command lies in its buffer, and the
        // destruction of all of them is deferred until the frame is over.
        unsafe {
            device.cmd_bind_pipeline(commands, point, compiled.pipeline);
            device.cmd_bind_descriptor_sets(commands, point, compiled.layout, 0, &sets, &[]);
            device.cmd_push_constants(commands, compiled.layout, ALL_STAGES, 0, &bytes);
            match stored {
                Some(at) => device.cmd_dispatch_indirect(commands, at.buffer, at.offset),
                None => device.cmd_dispatch(commands, groups[0], groups[1], 1),
            }
        }
        Ok(())
    }

    /// Whether [`compute`](Self::compute) would find `kernel` compiled. If not, another thread
    /// compiles it, and a later frame can ask again.
    pub fn prepare(&mut self, kernel: &Kernel, textures: Option<&TextureSet>) -> Result<bool> {
        let types = TextureSet::types_for(textures, kernel.shader())?;
        self.flush_if_needed()?;
        let variant = self.heap().shader_variant();
        self.state().pipelines.prepare_compute(kernel, types, variant)
    }

    /// Flushes, and then zeroes the first `words` of a block, as a pass that writes the heap.
    pub fn zero(&mut self, block: &Block, words: u32) -> Result<()> {
        self.flush_if_needed()?;
        self.order(Stages::ALL_TRANSFER, &[Use::HEAP_WRITTEN]);
        self.has_drawn = true;
        let heap = self.heap();
        self.recorder().fill(block.address(), words.min(block.words()), 0, &heap);
        Ok(())
    }
}
