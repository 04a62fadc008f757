//! Turns queued work into Vulkan commands.
//!
//! Every `unsafe` block here rests on the same facts: the command buffer is recording, outside a
//! render pass; ranges were checked when they were queued; and the batch holds every object.

use ash::vk;

use super::commands::Route;
use crate::descriptors::ALL_STAGES;
use crate::pipeline::{Dispatch, Pipelines};
use crate::queue::{Batch, Op};
use crate::staging::Span;
use crate::timer::Timer;
use crate::upload::Write;
use crate::{Access, Address, Counters, HeapView, HostBuffer, Image, Result};

pub(super) struct Recorder<'a> {
    pub device: &'a ash::Device,
    pub commands: vk::CommandBuffer,
    pub counters: &'a mut Counters,
}

impl Recorder<'_> {
    pub fn batch(
        &mut self,
        batch: &Batch,
        route: &mut Route,
        pipelines: &mut Pipelines,
    ) -> Result<()> {
        self.counters.rows += batch.rows;
        let mut last = None;
        for op in &batch.ops {
            self.commands = route.advance(op.queue());
            // Queued work doesn't declare what it touches, so each operation waits for all before
            // it. That is cheap because callers batch: a wave of uploads is one operation.
            let needs_barrier = match op {
                // A transition is a barrier already, and a timestamp touches no memory.
                Op::PrepareImage(_) | Op::StartTimer(_) | Op::StopTimer(_) => false,
                _ => !last.replace(op).is_some_and(|last| op.may_overlap(last)),
            };
            if needs_barrier {
                self.barrier(Access::ANY, Access::ANY);
            }
            self.op(op, &batch.heap, pipelines)?;
        }

        // Waiting for a semaphore doesn't make the device's writes visible to the host.
        if batch.ops.iter().any(Op::is_readback) {
            self.barrier(Access::ANY, Access::HOST_READ);
        }
        Ok(())
    }

    pub fn barrier(&mut self, before: Access, after: Access) {
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(before.stage)
            .src_access_mask(before.access)
            .dst_stage_mask(after.stage)
            .dst_access_mask(after.access)];
        self.dependency(vk::DependencyInfo::default().memory_barriers(&barriers));
    }

    pub fn transition(&mut self, image: &Image, from: vk::ImageLayout, to: vk::ImageLayout) {
        let Access { stage, access } = Access::ANY;
        let barriers = [vk::ImageMemoryBarrier2::default()
            .src_stage_mask(stage)
            .src_access_mask(access)
            .dst_stage_mask(stage)
            .dst_access_mask(access)
            .old_layout(from)
            .new_layout(to)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image.raw())
            .subresource_range(image.subresources())];
        self.dependency(vk::DependencyInfo::default().image_memory_barriers(&barriers));
    }

    /// Scales all layers of one level of an image onto one level of another.
    pub fn blit(&mut self, from: (&Image, u32), to: (&Image, u32)) {
        let side = |(image, level): (&Image, u32)| {
            let vk::Extent3D { width, height, .. } = image.desc().extent(level);
            let corner = vk::Offset3D { x: width as i32, y: height as i32, z: 1 };
            let layers = subresource(image, level, 0).layer_count(image.desc().range().layer_count);
            (layers, [vk::Offset3D::default(), corner])
        };
        let (src_subresource, src_offsets) = side(from);
        let (dst_subresource, dst_offsets) = side(to);
        let regions =
            [vk::ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets }];

        let from = from.0.raw();
        let to = to.0.raw();
        let layout = Image::LAYOUT;
        let filter = vk::Filter::LINEAR;
        // SAFETY: see the module.
        unsafe {
            self.device.cmd_blit_image(self.commands, from, layout, to, layout, &regions, filter)
        };
    }

    fn dependency(&mut self, info: vk::DependencyInfo) {
        self.counters.barriers += 1;
        // SAFETY: see the module.
        unsafe { self.device.cmd_pipeline_barrier2(self.commands, &info) };
    }

    fn op(&mut self, op: &Op, heap: &HeapView, pipelines: &mut Pipelines) -> Result<()> {
        match op {
            Op::GrowPage(page) => {
                let used = vk::BufferCopy::default().size(page.bytes);
                self.copy_buffer(page.old.raw(), page.new.raw(), &[used]);
            }
            Op::Upload(writes) => self.upload(writes, heap),
            Op::Scatter(dispatch) => {
                self.counters.scatters += 1;
                self.dispatch(dispatch, heap, pipelines)?;
            }
            Op::Dispatch(dispatch) => {
                self.counters.dispatches += 1;
                self.dispatch(dispatch, heap, pipelines)?;
            }
            &Op::Copy { from, to, words } => self.copy(from, to, words, heap),
            &Op::Import { from, to, words } => self.import(from, to, words, heap),
            &Op::Fill { address, words, value } => self.fill(address, words, value, heap),
            Op::Read { address, to } => {
                self.read(*address, (to.bytes / 4) as u32, heap, to.buffer.raw(), to.offset);
            }
            Op::PrepareImage(image) => {
                self.transition(image, vk::ImageLayout::UNDEFINED, Image::LAYOUT);
            }
            Op::WriteImage { image, level, layer, from } => {
                self.write_image(from, image, *level, *layer)
            }
            Op::GenerateMips(image) => {
                for level in 1..image.desc().levels {
                    self.blit((image, level - 1), (image, level));
                    self.barrier(Access::ANY, Access::ANY);
                }
            }
            Op::ReadImage { image, to, .. } => self.read_image(image, to),
            Op::StartTimer(timer) => self.timestamp(timer, 0),
            Op::StopTimer(timer) => self.timestamp(timer, 1),
        }
        Ok(())
    }

    /// Records one copy for each pair of a staging chunk and a page.
    fn upload(&mut self, writes: &[Write], heap: &HeapView) {
        let mut copies = foldhash::HashMap::<_, Vec<_>>::default();
        for Write { address, from } in writes {
            let mut src_offset = from.offset;
            for to in heap.segments(*address, (from.bytes / 4) as u32) {
                let region = vk::BufferCopy { src_offset, dst_offset: to.offset, size: to.size };
                copies.entry((from.buffer.raw(), to.buffer)).or_default().push(region);
                src_offset += to.size;
            }
            self.counters.upload_bytes += from.bytes;
        }

        for ((from, to), regions) in copies {
            self.counters.copies += 1;
            self.counters.regions += regions.len() as u64;
            self.copy_buffer(from, to, &regions);
        }
    }

    fn dispatch(&self, work: &Dispatch, heap: &HeapView, pipelines: &mut Pipelines) -> Result<()> {
        let compiled = pipelines.compute(&work.kernel, &[], heap.shader_variant())?;
        let [width, rows] = work.kernel.groups(work.threads)?;

        let Self { device, commands, .. } = *self;
        let point = vk::PipelineBindPoint::COMPUTE;
        let sets = [heap.descriptor_set()];
        // SAFETY: see the module.
        unsafe {
            device.cmd_bind_pipeline(commands, point, compiled.pipeline);
            device.cmd_bind_descriptor_sets(commands, point, compiled.layout, 0, &sets, &[]);
            device.cmd_push_constants(commands, compiled.layout, ALL_STAGES, 0, &work.constants.0);
            device.cmd_dispatch(commands, width, rows, 1);
        }
        Ok(())
    }

    fn copy(&self, mut from: Address, to: Address, words: u32, heap: &HeapView) {
        for to in heap.segments(to, words) {
            let words = (to.size / 4) as u32;
            self.read(from, words, heap, to.buffer, to.offset);
            from += words;
        }
    }

    fn import(&self, from: HostBuffer, to: Address, words: u32, heap: &HeapView) {
        let mut src_offset = from.offset;
        for to in heap.segments(to, words) {
            let region = vk::BufferCopy { src_offset, dst_offset: to.offset, size: to.size };
            self.copy_buffer(from.raw, to.buffer, &[region]);
            src_offset += to.size;
        }
    }

    /// Copies a range of the heap to one run of bytes in a buffer.
    fn read(
        &self,
        from: Address,
        words: u32,
        heap: &HeapView,
        to: vk::Buffer,
        mut dst_offset: u64,
    ) {
        for from in heap.segments(from, words) {
            let region = vk::BufferCopy { src_offset: from.offset, dst_offset, size: from.size };
            self.copy_buffer(from.buffer, to, &[region]);
            dst_offset += from.size;
        }
    }

    pub fn fill(&self, address: Address, words: u32, value: u32, heap: &HeapView) {
        for to in heap.segments(address, words) {
            // SAFETY: see the module.
            unsafe {
                self.device.cmd_fill_buffer(self.commands, to.buffer, to.offset, to.size, value)
            };
        }
    }

    fn copy_buffer(&self, from: vk::Buffer, to: vk::Buffer, regions: &[vk::BufferCopy]) {
        // SAFETY: see the module.
        unsafe { self.device.cmd_copy_buffer(self.commands, from, to, regions) };
    }

    fn write_image(&mut self, from: &Span, image: &Image, level: u32, layer: u32) {
        self.counters.upload_bytes += from.bytes;
        let regions = [image_region(from, image, level, layer)];
        let from = from.buffer.raw();
        // SAFETY: see the module.
        unsafe {
            self.device.cmd_copy_buffer_to_image(
                self.commands,
                from,
                image.raw(),
                Image::LAYOUT,
                &regions,
            );
        }
    }

    fn read_image(&self, image: &Image, to: &Span) {
        let regions = [image_region(to, image, 0, 0)];
        let to = to.buffer.raw();
        // SAFETY: see the module.
        unsafe {
            self.device.cmd_copy_image_to_buffer(
                self.commands,
                image.raw(),
                Image::LAYOUT,
                to,
                &regions,
            );
        }
    }

    fn timestamp(&self, timer: &Timer, query: u32) {
        let pool = timer.pool.raw();
        let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
        // SAFETY: see the module.
        unsafe {
            if query == 0 {
                self.device.cmd_reset_query_pool(self.commands, pool, 0, 2);
            }
            self.device.cmd_write_timestamp2(self.commands, stage, pool, query);
        }
    }
}

fn subresource(image: &Image, level: u32, layer: u32) -> vk::ImageSubresourceLayers {
    let aspect_mask = image.desc().range().aspect_mask;
    vk::ImageSubresourceLayers {
        aspect_mask,
        mip_level: level,
        base_array_layer: layer,
        layer_count: 1,
    }
}

fn image_region(span: &Span, image: &Image, level: u32, layer: u32) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default()
        .buffer_offset(span.offset)
        .image_subresource(subresource(image, level, layer))
        .image_extent(image.desc().extent(level))
}
