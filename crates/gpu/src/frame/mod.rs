//! A frame: queued work and draws in one command buffer, committed or dropped as a whole.

mod commands;
mod compute;
mod deferred;
mod hazards;
mod pass;
mod record;

use std::ops::Deref;

use ash::vk;

pub use commands::CommandBuffer;
use commands::Route;
pub use compute::{Compute, Threads};
use hazards::Hazards;
pub use hazards::Use;
pub use pass::{DrawCount, Draws, Pass, Target};
use record::Recorder;

use crate::error::ensure;
use crate::queue::Op;
use crate::{
    Access, Counters, Error, Gpu, GpuFuture, HeapView, HostImage, Image, QueueKind, Result,
};

/// The token of a frame that is being recorded. It dereferences to its [`Gpu`].
///
/// [`commit`](Self::commit) it once its command buffer is submitted. If it is dropped instead, the
/// queued work in it is encoded again ahead of the next frame's, and only its passes are lost.
#[must_use = "a frame that is dropped has no effect"]
pub struct Frame {
    gpu: Gpu,
    route: Route,
    /// How many of the uncommitted batches are in the command buffer.
    recorded: usize,
    counters: Counters,
    /// Whether it holds a pass or a blit, which can't be replayed.
    has_drawn: bool,
    /// What has been declared since the last work that declared nothing, if any has.
    hazards: Option<Hazards>,
    value: Option<u64>,
}

impl Gpu {
    /// Opens a frame with all the work queued so far. An unchanged frame records no command.
    ///
    /// Its work is ordered after everything earlier on the queue, the host's reads included. If
    /// this fails, nothing is recorded and the work stays queued. One frame is open at a time.
    pub fn encode(&self, commands: CommandBuffer) -> Result<Frame> {
        let was_open = std::mem::replace(&mut self.state().frame_is_open, true);
        ensure!(!was_open, "commit or drop the open frame before encoding another");
        self.device().open_frame();

        let mut frame = Frame {
            gpu: self.clone(),
            route: Route::new(commands),
            recorded: 0,
            counters: Counters::default(),
            has_drawn: false,
            hazards: None,
            value: None,
        };
        frame.flush()?;
        // From here on the caller may record commands, which later work must follow.
        frame.route.advance(QueueKind::Main);
        Ok(frame)
    }
}

impl Frame {
    /// Encodes the work queued since the frame opened, after what it holds already.
    pub fn flush(&mut self) -> Result<()> {
        let state = &mut *self.gpu.state();
        state.seal()?;

        let device = self.gpu.device().raw();
        let commands = self.command_buffer();
        let mut recorder = Recorder { device, commands, counters: &mut self.counters };
        for batch in &state.batches[self.recorded..] {
            if !batch.ops.iter().all(Op::is_timer) {
                self.hazards = None;
            }
            recorder.batch(batch, &mut self.route, &mut state.pipelines)?;
            self.recorded += 1;
        }
        Ok(())
    }

    /// Makes the results of `future` visible to raw commands that access them as `before` says.
    ///
    /// Queued work and passes need no such call.
    pub fn wait(&mut self, future: &GpuFuture, before: Access) -> Result<()> {
        match future.value() {
            Ok(_) => {}
            Err(Error::NotSubmitted) => self.flush()?,
            Err(error) => return Err(error),
        }
        self.recorder().barrier(future.access(), before);
        Ok(())
    }

    /// The command buffer, for raw commands. [`wait`](Self::wait) first for what they read.
    pub fn command_buffer(&self) -> vk::CommandBuffer {
        self.route.commands.raw
    }

    /// The command buffers to submit, in order. The last is the main queue's; before it come those
    /// lent by [`CommandBuffer::with`] that were given work.
    pub fn parts(&self) -> impl Iterator<Item = (QueueKind, vk::CommandBuffer)> + use<> {
        self.route.used()
    }

    /// The heap's buffers as of the last flush.
    pub fn heap(&self) -> HeapView {
        self.gpu.heap().expect("encoding creates the pages")
    }

    /// What the frame holds so far.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// Flushes, and then scales and converts one single-sampled colour image onto another.
    pub fn blit(&mut self, from: &Image, to: &Image) -> Result<()> {
        from.require(vk::ImageUsageFlags::TRANSFER_SRC)?;
        to.require(vk::ImageUsageFlags::TRANSFER_DST)?;
        let is_single = from.desc().samples == 1 && to.desc().samples == 1;
        ensure!(is_single, "a blit needs images with one sample: resolve them first");
        self.flush()?;
        self.has_drawn = true;

        self.order_after_everything();
        self.recorder().blit((from, 0), (to, 0));
        Ok(())
    }

    /// Changes the layout of a [borrowed](Image::borrowed) image, between full barriers.
    ///
    /// # Safety
    ///
    /// The image is in the layout `from`, or that is `UNDEFINED`.
    pub unsafe fn transition(&mut self, image: &Image, from: vk::ImageLayout, to: vk::ImageLayout) {
        self.recorder().transition(image, from, to);
    }

    /// Runs `work` with the first level of a host's image in [`Image::LAYOUT`], and puts it back in
    /// the host's. The work follows all earlier uses of the image, and comes before all later ones.
    pub fn with_host_image<T>(
        &mut self,
        image: &HostImage,
        work: impl FnOnce(&mut Self, &Image) -> Result<T>,
    ) -> Result<T> {
        let view = image.view(self.device(), 1, Image::LAYOUT)?;
        self.recorder().transition(&view, image.layout(), Image::LAYOUT);
        let outcome = work(self, &view);
        self.recorder().transition(&view, Image::LAYOUT, image.layout());
        outcome
    }

    /// Declares the frame submitted, to finish when the device's timeline reaches `value`.
    pub fn commit(mut self, value: u64) {
        self.value = Some(value);
    }

    pub(crate) fn commands(&mut self) -> &mut CommandBuffer {
        &mut self.route.commands
    }

    /// Ends its part of a command buffer, for someone else's commands to follow.
    #[cfg(feature = "wgpu")]
    pub(crate) fn pause(&mut self) -> Result<()> {
        self.flush()?;
        self.order_after_everything();
        Ok(())
    }

    /// Goes on in another command buffer of the main queue, which is submitted after the last.
    #[cfg(feature = "wgpu")]
    pub(crate) fn resume(&mut self, commands: vk::CommandBuffer) {
        self.route.commands.raw = commands;
    }

    /// A frame records dozens of passes with nothing queued between them, and spares those a batch.
    fn flush_if_needed(&mut self) -> Result<()> {
        let is_recorded = self.gpu.state().is_sealed(self.recorded);
        if is_recorded { Ok(()) } else { self.flush() }
    }

    /// Prepares for work that declares nothing.
    fn order_after_everything(&mut self) {
        self.hazards = None;
        self.recorder().barrier(Access::ANY, Access::ANY);
    }

    /// Prepares for work in `stages` that touches nothing that this frame writes, beyond `uses`.
    fn order(&mut self, stages: vk::PipelineStageFlags2, uses: &[Use]) {
        // What came before declared nothing, so tracking starts from a full barrier.
        if self.hazards.is_none() {
            self.order_after_everything();
        }
        let uses = [uses, &[Use::HEAP_READ]].concat();
        if let Some([before, after]) = self.hazards.get_or_insert_default().add(stages, &uses) {
            self.recorder().barrier(before, after);
        }
    }

    fn recorder(&mut self) -> Recorder<'_> {
        let device = self.gpu.device().raw();
        let commands = self.command_buffer();
        Recorder { device, commands, counters: &mut self.counters }
    }
}

impl Deref for Frame {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        let mut state = self.gpu.state();
        match self.value {
            Some(value) => state.commit(value),
            None => state.dropped_frames += 1,
        }
        state.frame_is_open = false;
        self.gpu.device().close_frame(self.value);

        // Cancelling wakes tasks, which may call back in.
        let lost_reads = (self.value.is_none() && self.has_drawn).then(|| state.take_image_reads());
        drop(state);
        drop(lost_reads);
    }
}
