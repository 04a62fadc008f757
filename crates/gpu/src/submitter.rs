//! The host's part, for programs that have no frame loop of their own.

use std::collections::VecDeque;

use ash::vk;

use crate::device::Queues;
use crate::error::ensure;
use crate::{CommandBuffer, Counters, Device, Error, Frame, Gpu, GpuFuture, QueueKind, Result};

/// Hands out command buffers and submits frames, on a device that was opened by this crate.
pub struct Submitter {
    device: Device,
    frames_in_flight: usize,
    /// The submitted command buffers with their values, oldest first.
    submitted: VecDeque<(u64, CommandBuffer)>,
}

impl Submitter {
    /// A submitter that lets the CPU record one frame while the device runs up to two.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_frames_in_flight(device, 3)
    }

    /// A submitter with at most `frames` unfinished, the one being recorded included.
    pub fn with_frames_in_flight(device: &Device, frames: usize) -> Result<Self> {
        device.owner()?;
        Ok(Self {
            device: device.clone(),
            frames_in_flight: frames.max(1),
            submitted: VecDeque::new(),
        })
    }

    /// Begins a command buffer. It waits only if too many frames are in flight.
    pub fn begin(&mut self) -> Result<CommandBuffer> {
        if self.submitted.len() >= self.frames_in_flight {
            self.wait_for(self.submitted[0].0)?;
        }
        self.poll()?;

        let completed = self.device.completed();
        let commands = match self.submitted.pop_front_if(|(value, _)| *value <= completed) {
            Some((_, commands)) => commands,
            None => self.create_command_buffer()?,
        };
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        for (_, raw) in commands.all() {
            // SAFETY: the device has finished with the buffer, whose pool lets beginning reset it.
            unsafe { self.device.raw().begin_command_buffer(raw, &info) }?;
        }
        Ok(commands)
    }

    /// Flushes, submits and commits a frame, and returns its timeline value.
    pub fn submit(&mut self, frame: Frame) -> Result<u64> {
        // SAFETY: there are no semaphores.
        unsafe { self.submit_with(frame, &[], &[]) }
    }

    /// As [`submit`](Self::submit), with more semaphores, such as a swapchain's.
    ///
    /// # Safety
    ///
    /// The semaphores are valid for `vkQueueSubmit2` on this device.
    pub unsafe fn submit_with(
        &mut self,
        mut frame: Frame,
        waits: &[vk::SemaphoreSubmitInfo],
        signals: &[vk::SemaphoreSubmitInfo],
    ) -> Result<u64> {
        let device = self.device.raw();
        let is_ours =
            !frame.commands().pools.is_empty() && frame.device().raw().handle() == device.handle();
        ensure!(is_ours, "the frame's command buffer is not from a submitter of this device");
        frame.flush()?;
        for (_, raw) in frame.commands().all() {
            // SAFETY: the buffer is recording.
            unsafe { device.end_command_buffer(raw) }?;
        }

        // The lock is held until the commit, so that frames are committed in the order they run.
        let owner = self.device.owner()?;
        let mut queues = owner.queues.lock();
        // SAFETY: the caller's promise.
        self.watch(unsafe { self.send(&frame, &mut queues, waits, signals) })?;
        self.submitted.push_back((queues.submitted, frame.commands().take()));
        frame.commit(queues.submitted);
        Ok(queues.submitted)
    }

    /// Runs everything queued on `gpu` as one frame, and waits for it.
    pub fn run(&mut self, gpu: &Gpu) -> Result<Counters> {
        let frame = gpu.encode(self.begin()?)?;
        let counters = frame.counters();
        let value = self.submit(frame)?;
        self.wait_for(value)?;
        Ok(counters)
    }

    /// Recycles what finished frames held and wakes their futures, without waiting.
    pub fn poll(&self) -> Result<()> {
        self.device.retire(u64::MAX);
        self.device.check_lost()
    }

    /// Blocks until `future` is complete. Before its frame is submitted, that is an error.
    pub fn wait(&self, future: &GpuFuture) -> Result<()> {
        match future.status() {
            Err(Error::NotFinished) => self.wait_for(future.value()?),
            outcome => outcome,
        }
    }

    /// Blocks until every frame submitted to the device has finished.
    pub fn finish(&self) -> Result<()> {
        let last = self.device.owner()?.queues.lock().submitted;
        self.wait_for(last)
    }

    fn wait_for(&self, value: u64) -> Result<()> {
        let owner = self.device.owner()?;
        if value > owner.queues.lock().submitted {
            return Err(Error::NotSubmitted);
        }

        let semaphores = [owner.semaphore];
        let values = [value];
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device.
        let waited = unsafe { self.device.raw().wait_semaphores(&info, u64::MAX) };
        self.watch(waited.map_err(Error::from))?;
        self.poll()
    }

    /// Submits the parts of a frame, each waiting for the one before.
    ///
    /// # Safety
    ///
    /// As for [`submit_with`](Self::submit_with). The semaphores go with the main part.
    unsafe fn send(
        &self,
        frame: &Frame,
        queues: &mut Queues,
        waits: &[vk::SemaphoreSubmitInfo],
        signals: &[vk::SemaphoreSubmitInfo],
    ) -> Result<()> {
        let owner = self.device.owner()?;
        let mut previous = milestone(owner.semaphore, queues.submitted);
        for (index, (kind, commands)) in frame.parts().enumerate() {
            let (waits, signals) = if kind == QueueKind::Main {
                // On its own queue, the frame's first barrier orders it after the last frame.
                let relayed = (index > 0).then_some(previous);
                let done = milestone(owner.semaphore, queues.submitted + 1);
                ([waits, relayed.as_slice()].concat(), [signals, &[done]].concat())
            } else {
                queues.relayed += 1;
                let done = milestone(owner.relay, queues.relayed);
                (vec![std::mem::replace(&mut previous, done)], vec![done])
            };

            let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(commands)];
            let info = vk::SubmitInfo2::default()
                .wait_semaphore_infos(&waits)
                .command_buffer_infos(&buffers)
                .signal_semaphore_infos(&signals);
            let queue = queues.raw[kind as usize];
            // SAFETY: the buffer is ended and the queue is locked; the caller vouches for the rest.
            let sent =
                unsafe { self.device.raw().queue_submit2(queue, &[info], vk::Fence::null()) };
            // Half a frame can be neither finished nor replayed.
            sent.map_err(|result| if index == 0 { result.into() } else { Error::DeviceLost })?;
        }
        queues.submitted += 1;
        Ok(())
    }

    /// Passes a result on, and tells the device if it is lost.
    fn watch(&self, result: Result<()>) -> Result<()> {
        if result == Err(Error::DeviceLost) {
            self.device.mark_lost();
        }
        result
    }

    fn create_command_buffer(&self) -> Result<CommandBuffer> {
        // SAFETY: the main queue's buffer replaces the null one below.
        let mut commands = unsafe { CommandBuffer::from_raw(vk::CommandBuffer::null()) };
        for &(kind, family) in &self.device.owner()?.families {
            let info = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
                .queue_family_index(family);
            // SAFETY: the family is the device's, the pool is new, and `send` chains the parts.
            unsafe {
                let pool = self.device.create(|raw| raw.create_command_pool(&info, None))?;
                let info = vk::CommandBufferAllocateInfo::default()
                    .command_pool(pool.raw())
                    .command_buffer_count(1);
                commands =
                    commands.with(kind, self.device.raw().allocate_command_buffers(&info)?[0]);
                commands.pools.push(pool);
            }
        }
        Ok(commands)
    }
}

/// A value of a timeline semaphore, which all commands wait for or lead up to.
fn milestone(semaphore: vk::Semaphore, value: u64) -> vk::SemaphoreSubmitInfo<'static> {
    let info = vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value);
    info.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
}
