//! A frame whose commands alternate between primrow's and wgpu's.

use std::sync::atomic::Ordering;

use ash::vk;
use wgpu::hal::api::Vulkan;

use super::WgpuHost;
use super::resources::state_of;
use crate::{CommandBuffer, Error, Frame, Segment};

/// An open frame on a [`WgpuHost`]: a list of primrow's command buffers and the host's, in order.
///
/// If it is dropped, none of them runs and no change is lost.
#[must_use = "a frame that is dropped has no effect"]
pub struct WgpuFrame<'a> {
    host: &'a mut WgpuHost,
    frame: Frame,
    buffers: Vec<wgpu::CommandBuffer>,
}

impl WgpuHost {
    /// Opens a frame with `encode`, which is `|commands| runtime.frame(commands)`.
    ///
    /// It follows all that has been submitted to the queue, such as the host's skinning.
    pub fn frame<E: From<Error>>(
        &mut self,
        encode: impl FnOnce(CommandBuffer) -> Result<Frame, E>,
    ) -> Result<WgpuFrame<'_>, E> {
        self.poll();
        self.forget_unused_pages();
        let (frame, buffer) = self.record_raw(|raw| {
            // SAFETY: it records until this closure ends, and the frame gets another before its next use.
            let mut frame = encode(unsafe { CommandBuffer::from_raw(raw) })?;
            // wgpu knows nothing of what primrow has touched, so this ends with a full barrier.
            frame.pause()?;
            Ok::<_, E>(frame)
        })?;
        Ok(WgpuFrame { host: self, frame, buffers: vec![buffer] })
    }

    /// wgpu panics if its own commands and raw ones meet in one encoder, so these get their own.
    fn record_raw<T, E: From<Error>>(
        &self,
        work: impl FnOnce(vk::CommandBuffer) -> Result<T, E>,
    ) -> Result<(T, wgpu::CommandBuffer), E> {
        let mut encoder = self.encoder();
        // SAFETY: the command buffer is neither ended nor destroyed, and wgpu leaves it alone meanwhile.
        let outcome = unsafe {
            encoder.as_hal_mut::<Vulkan, _, _>(|hal| hal.map(|hal| work(hal.raw_handle())))
        };
        // Only a lost device gives a new encoder that is not valid.
        let outcome = outcome.ok_or(Error::DeviceLost)??;
        Ok((outcome, encoder.finish()))
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.wgpu.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("primrow") })
    }
}

impl WgpuFrame<'_> {
    /// Adds the host's own commands. They see all that primrow has recorded so far.
    pub fn push(&mut self, commands: wgpu::CommandBuffer) {
        self.buffers.push(commands);
    }

    /// Adds primrow's commands, as from `draw_hair`. `textures` are all whose
    /// [images](WgpuHost::image) those use. wgpu must have written each, as by clearing it.
    pub fn record<T, E: From<Error>>(
        &mut self,
        textures: &[&wgpu::Texture],
        work: impl FnOnce(&mut Frame) -> Result<T, E>,
    ) -> Result<T, E> {
        // This also has wgpu keep the textures until the frame has finished.
        let mut encoder = self.host.encoder();
        let transition = |&texture| wgpu::TextureTransition {
            texture,
            selector: None,
            state: state_of(texture),
        };
        encoder.transition_resources(std::iter::empty(), textures.iter().map(transition));
        self.buffers.push(encoder.finish());

        // What a failed call has recorded is part of the frame too, so its buffer is kept.
        let frame = &mut self.frame;
        let (outcome, buffer) = self.host.record_raw(|raw| {
            frame.resume(raw);
            let outcome = work(frame);
            let ended = frame.pause();
            Ok::<_, Error>(outcome.and_then(|value| Ok(ended.map(|()| value)?)))
        })?;
        self.buffers.push(buffer);
        outcome
    }

    /// The buffer that holds a segment of this frame's outputs, from [`Segment::offset`] on. It
    /// serves for vertices, indices, storage, indirect commands and copies, and only to be read.
    pub fn buffer(&mut self, segment: Segment) -> Result<wgpu::Buffer, Error> {
        self.host.page(&self.frame.heap(), segment.buffer)
    }

    /// Submits all its command buffers, and commits it. If wgpu refuses them, which it reports as
    /// it does any error, the frame is dropped and there is no index.
    pub fn submit(self) -> Option<wgpu::SubmissionIndex> {
        let Self { host, frame, buffers } = self;
        let index = host.queue.submit(buffers)?;
        host.submitted += 1;
        let value = host.submitted;
        frame.commit(value);

        let finished = host.finished.clone();
        host.queue.on_submitted_work_done(move || _ = finished.fetch_max(value, Ordering::AcqRel));
        Some(index)
    }
}
