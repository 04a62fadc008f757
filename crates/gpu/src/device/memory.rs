//! Where device memory comes from.

use std::any::Any;
use std::ptr::NonNull;

use ash::vk;
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation, vulkan};

use crate::{Error, Result};

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// Fast for the device.
    Device,
    /// Mapped and host-coherent, and cached if possible: the host both writes and reads it.
    Host,
}

/// The memory that one buffer or image needs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryRequest {
    /// Size, alignment and memory types.
    pub requirements: vk::MemoryRequirements,
    /// The kind of memory.
    pub memory: Memory,
    /// Whether it is for a buffer, rather than an image with optimal tiling.
    pub linear: bool,
}

/// A range of device memory.
pub struct Allocation {
    /// The memory object.
    pub memory: vk::DeviceMemory,
    /// Where the range starts in it.
    pub offset: u64,
    /// The start of the range on the host, for [`Memory::Host`].
    pub mapped: Option<NonNull<u8>>,
    /// Whatever the allocator needs to free the range.
    pub token: Box<dyn Any + Send + Sync>,
}

// SAFETY: a mapping is valid on every thread.
unsafe impl Send for Allocation {}
// SAFETY: as above, and nothing is written through a shared `Allocation` itself.
unsafe impl Sync for Allocation {}

/// A source of device memory. The default is the `gpu-allocator` crate.
///
/// # Safety
///
/// An allocation meets its request, overlaps no other, and stays valid until it is freed.
pub unsafe trait Allocator: Send {
    /// Allocates memory, or fails with [`Error::OutOfDeviceMemory`] or [`Error::OutOfHostMemory`].
    fn allocate(&mut self, request: &MemoryRequest) -> Result<Allocation>;

    /// Frees what `allocate` returned. The device has finished with it.
    fn free(&mut self, allocation: Allocation);
}

impl Memory {
    pub(super) fn exhausted(self) -> Error {
        match self {
            Self::Device => Error::OutOfDeviceMemory,
            Self::Host => Error::OutOfHostMemory,
        }
    }
}

pub(super) struct DefaultAllocator(vulkan::Allocator);

impl DefaultAllocator {
    /// Small enough that grown pages and large staging get memory of their own, which goes back
    /// to the system when they are replaced.
    const SHARED_BLOCK_BYTES: u64 = 16 << 20;

    pub fn new(host: &super::HostDevice) -> Result<Self> {
        let allocator = vulkan::Allocator::new(&vulkan::AllocatorCreateDesc {
            instance: host.instance.clone(),
            device: host.device.clone(),
            physical_device: host.adapter,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(
                Self::SHARED_BLOCK_BYTES,
                Self::SHARED_BLOCK_BYTES,
            ),
        });
        allocator.map(Self).map_err(|error| Error::NoDevice(error.to_string()))
    }
}

// SAFETY: `gpu-allocator` makes the same promises, and its host locations are coherent and mapped.
unsafe impl Allocator for DefaultAllocator {
    fn allocate(&mut self, request: &MemoryRequest) -> Result<Allocation> {
        let description = vulkan::AllocationCreateDesc {
            name: "primrow",
            requirements: request.requirements,
            location: match request.memory {
                Memory::Device => MemoryLocation::GpuOnly,
                Memory::Host => MemoryLocation::GpuToCpu,
            },
            linear: request.linear,
            allocation_scheme: vulkan::AllocationScheme::GpuAllocatorManaged,
        };
        let allocation = self.0.allocate(&description).map_err(|error| match error {
            AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => {
                request.memory.exhausted()
            }
            other => Error::Unsupported(vec![format!("suitable memory ({other})")]),
        })?;

        Ok(Allocation {
            // SAFETY: the handle is only used to bind within this allocation.
            memory: unsafe { allocation.memory() },
            offset: allocation.offset(),
            mapped: allocation.mapped_ptr().map(NonNull::cast),
            token: Box::new(allocation),
        })
    }

    fn free(&mut self, allocation: Allocation) {
        if let Ok(allocation) = allocation.token.downcast() {
            // Freeing fails only for an allocation from elsewhere.
            let _ = self.0.free(*allocation);
        }
    }
}
