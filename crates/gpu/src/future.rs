//! The promise that queued work will be done.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use ash::vk::{self, AccessFlags2, PipelineStageFlags2 as Stages};

use crate::{Device, Error, Result};

/// How work touches memory: one side of a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The pipeline stages.
    pub stage: vk::PipelineStageFlags2,
    /// The kinds of access.
    pub access: vk::AccessFlags2,
}

impl Access {
    /// Anything that a command can do.
    pub const ANY: Self = Self {
        stage: Stages::ALL_COMMANDS,
        access: AccessFlags2::from_raw(
            AccessFlags2::MEMORY_READ.as_raw() | AccessFlags2::MEMORY_WRITE.as_raw(),
        ),
    };

    /// What queued work does: copies and kernels write.
    pub const QUEUED: Self = Self {
        stage: Stages::from_raw(Stages::ALL_TRANSFER.as_raw() | Stages::COMPUTE_SHADER.as_raw()),
        access: AccessFlags2::from_raw(
            AccessFlags2::TRANSFER_WRITE.as_raw() | AccessFlags2::SHADER_STORAGE_WRITE.as_raw(),
        ),
    };

    /// What a draw reads: indirect commands, indices, vertices and storage.
    pub const DRAW: Self = Self { stage: Stages::ALL_GRAPHICS, access: AccessFlags2::MEMORY_READ };

    pub(crate) const HOST_READ: Self =
        Self { stage: Stages::HOST, access: AccessFlags2::HOST_READ };
}

/// Completes when the work queued before [`Gpu::future`](crate::Gpu::future) has run.
///
/// [`Frame::wait`](crate::Frame::wait) waits on the device, and
/// [`Submitter::wait`](crate::Submitter::wait) on the CPU. As a Rust future it is woken by
/// [`Device::retire`]. It outlasts a dropped frame as its work does, and a reset cancels it.
#[derive(Clone)]
pub struct GpuFuture(Arc<Outcome>);

struct Outcome {
    device: Device,
    /// The timeline value, or `None` if the work is cancelled.
    value: OnceLock<Option<u64>>,
}

/// The other end of a future. Dropping it unfulfilled cancels the future.
pub(crate) struct Promise(GpuFuture);

impl GpuFuture {
    /// The value that the timeline of the frames' queue reaches when the work is done.
    pub fn value(&self) -> Result<u64> {
        self.0.value.get().ok_or(Error::NotSubmitted)?.ok_or(Error::Cancelled)
    }

    /// The stages and accesses that write the results.
    pub fn access(&self) -> Access {
        Access::QUEUED
    }

    /// `Ok` once the work is done, and until then the reason why it isn't.
    pub fn status(&self) -> Result<()> {
        let value = self.value();
        if value.as_ref().is_ok_and(|&value| value <= self.0.device.completed()) {
            return Ok(());
        }
        self.0.device.check_lost()?;
        value.and(Err(Error::NotFinished))
    }
}

impl Future for GpuFuture {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        let check = || match self.status() {
            Err(Error::NotSubmitted | Error::NotFinished) => Poll::Pending,
            outcome => Poll::Ready(outcome),
        };
        if check().is_pending() {
            self.0.device.register(context.waker());
        }
        // Checking again leaves no moment in which a completion could be missed.
        check()
    }
}

impl std::fmt::Debug for GpuFuture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("GpuFuture").field(&self.value()).finish()
    }
}

impl Promise {
    pub fn new(device: &Device) -> Self {
        Self(GpuFuture(Arc::new(Outcome { device: device.clone(), value: OnceLock::new() })))
    }

    pub fn future(&self) -> GpuFuture {
        self.0.clone()
    }

    pub fn fulfil(self, value: u64) {
        self.0.0.value.get_or_init(|| Some(value));
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        let outcome = &self.0.0;
        if outcome.value.set(None).is_ok() {
            outcome.device.wake();
        }
    }
}
