//! primrow on the Vulkan back end of a wgpu device.

mod frame;
mod open;
mod resources;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use self::frame::WgpuFrame;
use self::resources::Page;
use crate::{Device, Result};

/// A wgpu device that primrow shares. It plays the host's part, as a
/// [`Submitter`](crate::Submitter) does on a device of primrow's own.
///
/// Dropping it waits for the queue.
pub struct WgpuHost {
    device: Device,
    wgpu: wgpu::Device,
    queue: wgpu::Queue,
    /// For the Vulkan formats of textures.
    adapter: wgpu::Adapter,
    pages: Vec<Page>,
    /// The values of the timeline. wgpu's callbacks raise the second.
    submitted: u64,
    finished: Arc<AtomicU64>,
}

impl WgpuHost {
    /// Takes the place of `adapter.request_device(descriptor)`. wgpu can't be asked for all the
    /// Vulkan features that primrow needs, so this adds them.
    pub fn new(adapter: &wgpu::Adapter, descriptor: &wgpu::DeviceDescriptor<'_>) -> Result<Self> {
        let (device, wgpu, queue) = open::open(adapter, descriptor)?;
        let adapter = adapter.clone();
        Ok(Self {
            device,
            wgpu,
            queue,
            adapter,
            pages: Vec::new(),
            submitted: 0,
            finished: Arc::default(),
        })
    }

    /// The device to make runtimes on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The same device, for the host's own work.
    pub fn wgpu_device(&self) -> &wgpu::Device {
        &self.wgpu
    }

    /// Its queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Frees what finished frames held, and completes their readbacks. Each frame begins with this.
    pub fn poll(&self) {
        self.retire(wgpu::PollType::Poll);
    }

    /// The same, after waiting for all that was submitted.
    pub fn finish(&self) {
        self.retire(wgpu::PollType::wait_indefinitely());
    }

    fn retire(&self, poll: wgpu::PollType) {
        // With no timeout and no index to get wrong, polling can't fail.
        let _ = self.wgpu.poll(poll);
        self.device.retire(self.finished.load(Ordering::Acquire));
    }
}

impl Drop for WgpuHost {
    fn drop(&mut self) {
        self.finish();
    }
}
