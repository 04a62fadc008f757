//! A Vulkan device: borrowed from a host, or opened here.

mod fault;
mod features;
mod instance;
mod loader;
mod memory;
mod open;
mod owned;
mod queue_kind;
mod timeline;
mod validation;

use std::sync::Arc;
use std::task::Waker;

use ash::vk;
use parking_lot::Mutex;

pub use fault::Fault;
pub use features::Features;
pub(crate) use features::MAX_PAGES;
pub use instance::{Adapter, Instance, InstanceOptions};
#[cfg(feature = "wgpu")]
pub(crate) use loader::LIFECYCLE;
pub use memory::{Allocation, Allocator, Memory, MemoryRequest};
pub use open::DeviceOptions;
pub(crate) use open::{Owner, Queues};
pub(crate) use owned::Owned;
pub use queue_kind::QueueKind;
pub use validation::ValidationLog;

use crate::error::ensure;
use crate::{Error, Result};
use memory::{DefaultAllocator, DeviceHeaps};
use timeline::Timeline;

/// The handles that a host lends to [`Device::from_host`].
#[non_exhaustive]
pub struct HostDevice {
    /// The instance, created with at least [`Features::API_VERSION`].
    pub instance: ash::Instance,
    /// The physical device.
    pub adapter: vk::PhysicalDevice,
    /// The logical device.
    pub device: ash::Device,
    /// The features that it was created with.
    pub features: Features,
    /// The family of the main queue, which draws and computes, then those of any other queues that
    /// will use primrow's buffers.
    pub queue_families: Vec<u32>,
    /// The host's allocator, or `None` for the default.
    pub allocator: Option<Box<dyn Allocator>>,
}

impl HostDevice {
    /// A device that was created with `features`, with one queue family and the default allocator.
    pub fn new(
        instance: ash::Instance,
        adapter: vk::PhysicalDevice,
        device: ash::Device,
        features: Features,
        queue_family: u32,
    ) -> Self {
        let queue_families = vec![queue_family];
        Self { instance, adapter, device, features, queue_families, allocator: None }
    }
}

/// The Vulkan objects that exist, those awaiting destruction included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Live {
    /// Buffers, images, pipelines and so on.
    pub objects: u64,
    /// The memory bound to them.
    pub bytes: u64,
    /// The part of that which images hold.
    pub image_bytes: u64,
}

/// A shared handle to a Vulkan device, its allocator and its timeline.
///
/// The timeline is one rising number. A frame is committed with the value that its submission
/// signals, and what it uses is recycled once [`retire`](Self::retire) reports that value.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    raw: ash::Device,
    instance: ash::Instance,
    adapter: vk::PhysicalDevice,
    properties: vk::PhysicalDeviceProperties,
    has_int64_atomics: bool,
    has_block_compression: bool,
    has_draw_indirect_count: bool,
    has_device_addresses: bool,
    memory_bytes: u64,
    queue_families: Vec<u32>,
    state: Mutex<State>,
    allocator: Mutex<Box<dyn Allocator>>,
    /// Last, so that the Vulkan device outlives the allocator.
    owner: Option<Owner>,
    /// The same for a device that wgpu destroys.
    #[cfg(feature = "wgpu")]
    lender: std::sync::OnceLock<wgpu::Device>,
}

#[derive(Default)]
struct State {
    timeline: Timeline,
    live: Live,
    wakers: Vec<Waker>,
    fault: Option<Fault>,
    lost: bool,
}

impl Device {
    /// Borrows a host's device. primrow then never submits, waits or touches a queue.
    ///
    /// If the device falls short of [`Features::required`], the error names what it lacks.
    ///
    /// # Safety
    ///
    /// - The handles are valid and belong together, and `features` are those enabled.
    /// - They stay valid until this device, its clones and everything made from them are dropped.
    ///   All committed frames have finished before the last of those is.
    /// - Frames are submitted to one main queue, in the order in which they are committed, with
    ///   rising values from 1 up.
    /// - [`retire`](Self::retire) is only given values whose frames have finished.
    pub unsafe fn from_host(host: HostDevice) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::assemble(host, None) }
    }

    unsafe fn assemble(mut host: HostDevice, owner: Option<Owner>) -> Result<Self> {
        // SAFETY: both callers pass valid handles.
        let properties = unsafe { host.instance.get_physical_device_properties(host.adapter) };
        // SAFETY: as above.
        let families =
            unsafe { host.instance.get_physical_device_queue_family_properties(host.adapter) };
        let exist = host.queue_families.iter().all(|&family| (family as usize) < families.len());
        ensure!(exist, "the adapter has not all the queue families {:?}", host.queue_families);

        let main = host.queue_families.first().map(|&family| families[family as usize]);
        let lacking = features::lacks(&properties, &host.features, main.as_slice());
        if !lacking.is_empty() {
            return Err(Error::Unsupported(lacking));
        }

        // SAFETY: as above.
        let memory = unsafe { host.instance.get_physical_device_memory_properties(host.adapter) };
        let DeviceHeaps { memory_bytes, overflow_types } =
            DeviceHeaps::of(&memory, properties.device_type);

        let allocator = match host.allocator.take() {
            Some(allocator) => allocator,
            None => Box::new(DefaultAllocator::new(&host, overflow_types)?),
        };
        Ok(Self(Arc::new(Shared {
            raw: host.device,
            instance: host.instance,
            adapter: host.adapter,
            properties,
            has_int64_atomics: host.features.has_int64_atomics(),
            has_block_compression: host.features.core.texture_compression_bc == vk::TRUE,
            has_draw_indirect_count: host.features.vulkan12.draw_indirect_count == vk::TRUE,
            has_device_addresses: host.features.vulkan12.buffer_device_address == vk::TRUE,
            memory_bytes,
            queue_families: host.queue_families,
            state: Mutex::default(),
            allocator: Mutex::new(allocator),
            owner,
            #[cfg(feature = "wgpu")]
            lender: std::sync::OnceLock::new(),
        })))
    }

    #[cfg(feature = "wgpu")]
    pub(crate) fn keep_alive(&self, lender: wgpu::Device) {
        self.0.lender.get_or_init(|| lender);
    }

    /// The logical device.
    pub fn raw(&self) -> &ash::Device {
        &self.0.raw
    }

    /// The instance that it belongs to.
    pub fn raw_instance(&self) -> &ash::Instance {
        &self.0.instance
    }

    /// The physical device.
    pub fn raw_adapter(&self) -> vk::PhysicalDevice {
        self.0.adapter
    }

    /// The family of the queue that runs frames.
    pub fn queue_family(&self) -> u32 {
        self.0.queue_families[0]
    }

    /// The device's name, such as `NVIDIA H100`.
    pub fn name(&self) -> String {
        instance::name_of(&self.0.properties)
    }

    /// Its type, limits and so on.
    pub fn properties(&self) -> &vk::PhysicalDeviceProperties {
        &self.0.properties
    }

    /// Whether kernels may call `atomic_max_u64`: see [`Features::with_optional`].
    pub fn has_int64_atomics(&self) -> bool {
        self.0.has_int64_atomics
    }

    /// Whether images may have the BC formats: see [`Features::with_optional`].
    pub fn has_block_compression(&self) -> bool {
        self.0.has_block_compression
    }

    /// The size of the device's own memory, in use or not. An integrated GPU's includes the
    /// system's memory that it can use.
    pub fn memory_bytes(&self) -> u64 {
        self.0.memory_bytes
    }

    /// Reports that the frames up to `value` have finished: frees what they held, and wakes their
    /// futures. A [`Submitter`](crate::Submitter) does this by itself.
    pub fn retire(&self, value: u64) {
        // On a device opened here no caller has vouched for the value.
        match self.0.owner.as_ref().map_or(Ok(value), Owner::reached) {
            Ok(reached) => self.0.collect(reached.min(value)),
            Err(Error::DeviceLost) => self.mark_lost(),
            Err(_) => {}
        }
        self.wake();
    }

    /// The objects and memory in use, for finding leaks.
    pub fn live(&self) -> Live {
        self.0.state.lock().live
    }

    pub(crate) fn has_draw_indirect_count(&self) -> bool {
        self.0.has_draw_indirect_count
    }

    pub(crate) fn has_device_addresses(&self) -> bool {
        self.0.has_device_addresses
    }

    /// The handles to the device: its clones, and everything made from it.
    pub(crate) fn handles(&self) -> usize {
        Arc::strong_count(&self.0)
    }

    pub(crate) fn owner(&self) -> Result<&Owner> {
        let message = "only the host may use the queue of a borrowed device";
        self.0.owner.as_ref().ok_or_else(|| Error::Misuse(message.to_owned()))
    }

    /// The distinct queue families that may use buffers, with no transfer of ownership.
    pub fn sharing_families(&self) -> Vec<u32> {
        let mut families = self.0.queue_families.clone();
        families.sort_unstable();
        families.dedup();
        families
    }

    pub(crate) fn completed(&self) -> u64 {
        self.0.state.lock().timeline.completed
    }

    pub(crate) fn open_frame(&self) {
        self.0.state.lock().timeline.open_frame();
    }

    pub(crate) fn close_frame(&self, value: Option<u64>) {
        self.0.state.lock().timeline.close_frame(value);
    }

    pub(crate) fn register(&self, waker: &Waker) {
        let wakers = &mut self.0.state.lock().wakers;
        if !wakers.iter().any(|known| known.will_wake(waker)) {
            wakers.push(waker.clone());
        }
    }

    pub(crate) fn wake(&self) {
        let wakers = std::mem::take(&mut self.0.state.lock().wakers);
        wakers.into_iter().for_each(Waker::wake);
    }

    fn allocate(&self, request: &MemoryRequest) -> Result<Allocation> {
        self.check_lost()?;
        if self.strikes(Fault::Allocation) {
            return Err(request.memory.exhausted());
        }

        let allocation = self.0.allocator.lock().allocate(request)?;
        let live = &mut self.0.state.lock().live;
        live.bytes += request.requirements.size;
        live.image_bytes += if request.linear { 0 } else { request.requirements.size };
        Ok(allocation)
    }
}

impl Shared {
    /// Destroys what the frames up to `value` were the last to use.
    fn collect(&self, value: u64) {
        let due = self.state.lock().timeline.complete(value);
        for garbage in due {
            // SAFETY: every frame that was open or in flight when it was dropped has finished.
            unsafe { garbage.destroy(&self.raw) };
            self.state.lock().live.objects -= 1;

            if let Some((allocation, bytes)) = garbage.memory {
                self.allocator.lock().free(allocation);
                let live = &mut self.state.lock().live;
                live.bytes -= bytes;
                live.image_bytes -= if garbage.kind == vk::ObjectType::IMAGE { bytes } else { 0 };
            }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.owner.is_some() {
            // SAFETY: nothing else can reach the queue now. A lost device is idle too.
            let _ = unsafe { self.raw.device_wait_idle() };
        }
        self.collect(u64::MAX);
    }
}
