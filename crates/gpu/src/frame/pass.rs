//! Render passes, and the draws in them.

use std::ops::Range;

use ash::vk;
use bytemuck::Pod;

use super::deferred::Deferred;
use super::{Frame, Use};
use crate::descriptors::ALL_STAGES;
use crate::error::ensure;
use crate::pipeline::{Attachments, Compiled, PushConstants};
use crate::{Address, Error, HeapView, Image, Pipeline, Result, Segment, TextureSet};

/// The images that a group of draws goes to. All have one size and one sample count.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    /// Its name among the [`Timing`](crate::Timing)s.
    pub name: &'static str,
    /// The colour targets, by location.
    pub colors: &'a [Target<'a>],
    /// The depth target.
    pub depth: Option<Target<'a>>,
}

/// One image of a [`Pass`].
#[derive(Clone, Copy)]
pub struct Target<'a> {
    image: &'a Image,
    load: vk::AttachmentLoadOp,
    clear: vk::ClearValue,
    resolve: Option<&'a Image>,
    store: vk::AttachmentStoreOp,
}

impl<'a> Target<'a> {
    /// Draws over what the image holds.
    pub fn load(image: &'a Image) -> Self {
        Self {
            image,
            load: vk::AttachmentLoadOp::LOAD,
            clear: vk::ClearValue::default(),
            resolve: None,
            store: vk::AttachmentStoreOp::STORE,
        }
    }

    /// Leaves undefined whatever is not drawn, which spares clearing it.
    pub fn overwrite(image: &'a Image) -> Self {
        Self { load: vk::AttachmentLoadOp::DONT_CARE, ..Self::load(image) }
    }

    /// Starts from a linear colour. An integer target takes the bits of each channel.
    pub fn clear(image: &'a Image, color: [f32; 4]) -> Self {
        let color = vk::ClearColorValue { float32: color };
        Self {
            load: vk::AttachmentLoadOp::CLEAR,
            clear: vk::ClearValue { color },
            ..Self::load(image)
        }
    }

    /// Starts from a depth.
    pub fn clear_depth(image: &'a Image, depth: f32) -> Self {
        let depth_stencil = vk::ClearDepthStencilValue { depth, stencil: 0 };
        Self {
            load: vk::AttachmentLoadOp::CLEAR,
            clear: vk::ClearValue { depth_stencil },
            ..Self::load(image)
        }
    }

    /// Ends by resolving the samples into `image`: the mean of colours, or the first depth.
    pub fn resolve_to(self, image: &'a Image) -> Self {
        Self { resolve: Some(image), ..self }
    }

    /// Leaves the target itself undefined after the pass, which can spare writing it.
    pub fn discard(self) -> Self {
        Self { store: vk::AttachmentStoreOp::DONT_CARE, ..self }
    }

    fn attachment(
        &self,
        resolve_mode: vk::ResolveModeFlags,
    ) -> vk::RenderingAttachmentInfo<'static> {
        let info = vk::RenderingAttachmentInfo::default()
            .image_view(self.image.view())
            .image_layout(Image::LAYOUT)
            .load_op(self.load)
            .clear_value(self.clear)
            .store_op(self.store);
        self.resolve.map_or(info, |image| {
            info.resolve_mode(resolve_mode)
                .resolve_image_view(image.view())
                .resolve_image_layout(Image::LAYOUT)
        })
    }
}

impl Pass<'_> {
    /// Checks that the targets agree, and returns their size and formats.
    fn describe(&self) -> Result<(vk::Extent2D, Attachments)> {
        let name = self.name;
        let targets = self.colors.iter().chain(&self.depth);
        let Some(first) = targets.clone().next().map(|target| target.image.desc()) else {
            return Err(Error::Misuse(format!("the pass {name} has no target")));
        };
        for target in targets {
            let desc = target.image.desc();
            let agrees = (desc.size, desc.samples) == (first.size, first.samples);
            ensure!(agrees, "the targets of the pass {name} differ in size or samples");

            let resolves = target.resolve.map(Image::desc).is_none_or(|to| {
                (to.size, to.format, to.samples) == (desc.size, desc.format, 1) && desc.samples > 1
            });
            ensure!(resolves, "the pass {name} must resolve many samples to one, in a like image");
        }

        let format = |target: &Target| target.image.desc().format;
        let colors = self.colors.iter().map(format).collect();
        let depth = self.depth.as_ref().map_or(vk::Format::UNDEFINED, format);
        let [width, height] = first.size;
        Ok((vk::Extent2D { width, height }, Attachments { colors, depth, samples: first.samples }))
    }
}

impl Frame {
    /// Flushes, and then records a render pass whose draws `draw` makes.
    ///
    /// The draws see all earlier work: barriers are automatic.
    pub fn render(
        &mut self,
        pass: &Pass,
        draw: impl FnOnce(&mut Draws) -> Result<()>,
    ) -> Result<()> {
        let layout = pass.describe()?;
        let scope = self.scope(pass.name)?;
        self.flush()?;
        self.order_after_everything();
        let outcome = self.record_pass(pass, layout, draw);
        drop(scope);
        outcome.and_then(|()| self.flush())
    }

    /// As [`render`](Self::render), but it waits only for its targets and for `uses`, as
    /// [`compute`](Self::compute) does, and opens no scope.
    pub fn render_using(
        &mut self,
        pass: &Pass,
        uses: &[Use],
        draw: impl FnOnce(&mut Draws) -> Result<()>,
    ) -> Result<()> {
        let layout = pass.describe()?;
        self.flush_if_needed()?;
        let targets = pass.colors.iter().chain(&pass.depth);
        let images = targets.flat_map(|target| [Some(target.image), target.resolve]).flatten();
        let uses: Vec<_> = images.map(Image::written).chain(uses.iter().copied()).collect();
        self.order(vk::PipelineStageFlags2::ALL_GRAPHICS, &uses);
        self.record_pass(pass, layout, draw)
    }

    fn record_pass(
        &mut self,
        pass: &Pass,
        (extent, targets): (vk::Extent2D, Attachments),
        draw: impl FnOnce(&mut Draws) -> Result<()>,
    ) -> Result<()> {
        self.has_drawn = true;
        if self.device().has_draw_indirect_count() {
            self.begin_rendering(pass, extent);
            let (outcome, _) = self.make_draws(targets, None, draw);
            self.end_rendering();
            return outcome;
        }

        let (outcome, deferred) = self.make_draws(targets, Some(Deferred::default()), draw);
        let deferred = deferred.unwrap_or_default();
        if deferred.queue_copies(self)? {
            self.flush()?;
            self.order_after_everything();
        }
        self.begin_rendering(pass, extent);
        let heap = self.heap();
        for command in deferred.commands {
            command(self.device().raw(), self.command_buffer(), &heap);
        }
        self.end_rendering();
        outcome
    }

    fn make_draws(
        &mut self,
        targets: Attachments,
        deferred: Option<Deferred>,
        draw: impl FnOnce(&mut Draws) -> Result<()>,
    ) -> (Result<()>, Option<Deferred>) {
        let heap = self.heap();
        let mut draws = Draws { frame: self, heap, targets, bound: None, count: 0, deferred };
        let outcome = draw(&mut draws);
        let Draws { count, deferred, .. } = draws;
        self.counters.draws += count;
        (outcome, deferred)
    }

    fn begin_rendering(&self, pass: &Pass, extent: vk::Extent2D) {
        let mean = vk::ResolveModeFlags::AVERAGE;
        let colors: Vec<_> = pass.colors.iter().map(|target| target.attachment(mean)).collect();
        let depth = pass.depth.map(|target| target.attachment(vk::ResolveModeFlags::SAMPLE_ZERO));
        let mut info = vk::RenderingInfo::default()
            .render_area(extent.into())
            .layer_count(1)
            .color_attachments(&colors);
        if let Some(depth) = &depth {
            info = info.depth_attachment(depth);
        }

        let device = self.device().raw();
        let commands = self.command_buffer();
        let width = extent.width as f32;
        let height = extent.height as f32;
        let viewport = vk::Viewport { width, height, max_depth: 1.0, ..Default::default() };
        // SAFETY: the targets agree, and their destruction is deferred until the frame is over.
        unsafe {
            device.cmd_begin_rendering(commands, &info);
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[extent.into()]);
        }
    }

    fn end_rendering(&self) {
        // SAFETY: each caller has begun a pass.
        unsafe { self.device().raw().cmd_end_rendering(self.command_buffer()) };
    }
}

/// How many commands an indirect draw runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawCount {
    /// This many.
    Exactly(u32),
    /// As many as a word of the heap says. A device with no `drawIndirectCount` runs `max`, of
    /// which the others are empty.
    Stored {
        /// The word.
        address: Address,
        /// The most that it counts for.
        max: u32,
    },
}

/// Records the draws of a [`Pass`].
///
/// Indices are `u32`. Fixed hardware reads them and indirect commands, so each array of those
/// must lie within one page.
pub struct Draws<'a> {
    frame: &'a Frame,
    heap: HeapView,
    targets: Attachments,
    bound: Option<Compiled>,
    count: u64,
    deferred: Option<Deferred>,
}

impl Draws<'_> {
    /// Whether [`bind`](Self::bind) would find `pipeline` compiled for this pass. If not, another
    /// thread compiles it, and a later frame can ask again.
    pub fn prepare(&mut self, pipeline: &Pipeline, textures: Option<&TextureSet>) -> Result<bool> {
        let types = TextureSet::types_for(textures, pipeline.shader())?;
        let variant = self.heap.shader_variant();
        self.frame.state().pipelines.prepare_graphics(pipeline, types, &self.targets, variant)
    }

    /// Uses `pipeline` from here on, with the textures that its shader declares.
    pub fn bind(&mut self, pipeline: &Pipeline, textures: Option<&TextureSet>) -> Result<()> {
        let types = TextureSet::types_for(textures, pipeline.shader())?;
        let variant = self.heap.shader_variant();
        let compiled =
            self.frame.state().pipelines.graphics(pipeline, types, &self.targets, variant)?;

        let point = vk::PipelineBindPoint::GRAPHICS;
        let heap_set = self.heap.descriptor_set();
        let is_new = self.bound.replace(compiled) != Some(compiled);
        let own_set = textures.map(|textures| textures.set.raw);
        // SAFETY: the pipeline is made for this pass, and the sets match its layout.
        self.record(move |device, commands, _| unsafe {
            if is_new {
                let sets = [heap_set];
                device.cmd_bind_pipeline(commands, point, compiled.pipeline);
                device.cmd_bind_descriptor_sets(commands, point, compiled.layout, 0, &sets, &[]);
            }
            if let Some(set) = own_set {
                let sets = [set];
                device.cmd_bind_descriptor_sets(commands, point, compiled.layout, 1, &sets, &[]);
            }
        });
        self.cull(pipeline.cull());
        Ok(())
    }

    /// Leaves out these sides in place of the pipeline's own, until the next [`bind`](Self::bind).
    pub fn cull(&mut self, sides: vk::CullModeFlags) {
        // SAFETY: it is dynamic state of every pipeline, which Vulkan 1.3 always allows.
        self.record(move |device, commands, _| unsafe {
            device.cmd_set_cull_mode(commands, sides)
        });
    }

    /// Sets up to 128 bytes of push constants, once a pipeline is bound.
    pub fn push<T: Pod>(&mut self, constants: &T) -> Result<()> {
        let layout = self.bound()?.layout;
        let bytes = PushConstants::new(constants).0;
        // SAFETY: every layout has this range.
        self.record(move |device, commands, _| unsafe {
            device.cmd_push_constants(commands, layout, ALL_STAGES, 0, &bytes)
        });
        Ok(())
    }

    /// Limits later draws to a rectangle of pixels, counted from the top left.
    pub fn scissor(&mut self, corner: [u16; 2], size: [u16; 2]) {
        let offset = vk::Offset2D { x: corner[0].into(), y: corner[1].into() };
        let extent = vk::Extent2D { width: size[0].into(), height: size[1].into() };
        // SAFETY: the scissor is dynamic state, and such a rectangle can't overflow.
        self.record(move |device, commands, _| unsafe {
            device.cmd_set_scissor(commands, 0, &[vk::Rect2D { offset, extent }])
        });
    }

    /// Draws with no indices.
    pub fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) -> Result<()> {
        self.begin_draw()?;
        let count = vertices.len() as u32;
        let instance_count = instances.len() as u32;
        // SAFETY: a pipeline is bound with its sets.
        self.record(move |device, commands, _| unsafe {
            device.cmd_draw(commands, count, instance_count, vertices.start, instances.start)
        });
        Ok(())
    }

    /// Draws the `count` indices at `indices`.
    pub fn draw_indexed(
        &mut self,
        indices: Address,
        count: u32,
        instances: Range<u32>,
    ) -> Result<()> {
        let Some(indices) = self.locate(indices, count.into())? else { return Ok(()) };
        self.begin_draw()?;
        // SAFETY: a pipeline is bound with its sets, and the indices lie in the buffer.
        self.record(move |device, commands, _| unsafe {
            device.cmd_bind_index_buffer(
                commands,
                indices.buffer,
                indices.offset,
                vk::IndexType::UINT32,
            );
            device.cmd_draw_indexed(commands, count, instances.len() as u32, 0, 0, instances.start);
        });
        Ok(())
    }

    /// Runs the [`vk::DrawIndirectCommand`]s at `address`, four words each.
    pub fn draw_indirect(&mut self, address: Address, count: DrawCount) -> Result<()> {
        self.indirect(address, count, false)
    }

    /// Runs the [`vk::DrawIndexedIndirectCommand`]s at `address`, five words each.
    ///
    /// Their indices lie in page `page`, and `first_index` counts from its start: an array's is
    /// its address modulo [`page_words`](crate::Gpu::page_words).
    pub fn draw_indexed_indirect(
        &mut self,
        page: u32,
        address: Address,
        count: DrawCount,
    ) -> Result<()> {
        let buffer = self.heap.page(page);
        let buffer = buffer.ok_or_else(|| Error::Misuse(format!("the heap has no page {page}")))?;
        // SAFETY: pages are index buffers.
        self.record(move |device, commands, _| unsafe {
            device.cmd_bind_index_buffer(commands, buffer, 0, vk::IndexType::UINT32)
        });
        self.indirect(address, count, true)
    }

    fn indirect(&mut self, mut address: Address, count: DrawCount, indexed: bool) -> Result<()> {
        let (max, mut counter) = match count {
            DrawCount::Exactly(count) => (count, None),
            DrawCount::Stored { address, max } => (max, self.locate(address, 1)?),
        };
        let stride = match indexed {
            true => size_of::<vk::DrawIndexedIndirectCommand>() as u32,
            false => size_of::<vk::DrawIndirectCommand>() as u32,
        };
        let words = u64::from(max) * u64::from(stride / 4);
        if self.locate(address, words)?.is_none() {
            return Ok(());
        }
        self.begin_draw()?;
        if let (Some(deferred), DrawCount::Stored { address: at, .. }) = (&mut self.deferred, count)
        {
            address = deferred.copy(self.frame, address, stride / 4, at, max)?;
            counter = None;
        }

        // SAFETY: a pipeline is bound with its sets, and commands and count lie in their buffers.
        self.record(move |device, commands, heap| unsafe {
            let Some(Segment { buffer, offset, .. }) = heap.segments(address, 1).next() else {
                return;
            };
            match (counter, indexed) {
                (None, false) => device.cmd_draw_indirect(commands, buffer, offset, max, stride),
                (None, true) => {
                    device.cmd_draw_indexed_indirect(commands, buffer, offset, max, stride)
                }
                (Some(at), false) => device.cmd_draw_indirect_count(
                    commands, buffer, offset, at.buffer, at.offset, max, stride,
                ),
                (Some(at), true) => device.cmd_draw_indexed_indirect_count(
                    commands, buffer, offset, at.buffer, at.offset, max, stride,
                ),
            }
        });
        Ok(())
    }

    /// The one segment that holds a range, unless that is empty.
    fn locate(&self, address: Address, words: u64) -> Result<Option<Segment>> {
        let segment = self.heap.segments(address, words as u32).next();
        let is_whole = segment.map_or(0, |segment| segment.size) == words * 4;
        ensure!(is_whole, "{words} words at address {address} don't lie within one page");
        Ok(segment)
    }

    fn begin_draw(&mut self) -> Result<()> {
        self.bound()?;
        self.count += 1;
        Ok(())
    }

    fn bound(&self) -> Result<Compiled> {
        self.bound.ok_or_else(|| Error::Misuse("bind a pipeline first".to_owned()))
    }

    fn record(
        &mut self,
        command: impl FnOnce(&ash::Device, vk::CommandBuffer, &HeapView) + Send + Sync + 'static,
    ) {
        match &mut self.deferred {
            Some(deferred) => deferred.commands.push(Box::new(command)),
            None => command(self.frame.device().raw(), self.frame.command_buffer(), &self.heap),
        }
    }
}
