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
    /// Whether the memory must be allocated with [`vk::MemoryAllocateFlags::DEVICE_ADDRESS`], as
    /// only [`GpuOptions::buffer_usage`](crate::GpuOptions::buffer_usage) can ask for.
    pub device_address: bool,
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

/// The memory that an adapter has for [`Memory::Device`].
#[derive(Debug, PartialEq, Eq)]
pub(super) struct DeviceHeaps {
    /// The largest heap.
    pub memory_bytes: u64,
    /// A bit for each type of memory that serves once the device's own is full.
    pub overflow_types: u32,
}

impl DeviceHeaps {
    /// An integrated GPU may call as little as 256 MB its own, and the rest of the system's memory
    /// is about as fast. On a discrete one that would crawl, so running out is an error there.
    pub fn of(memory: &vk::PhysicalDeviceMemoryProperties, kind: vk::PhysicalDeviceType) -> Self {
        let is_integrated = kind == vk::PhysicalDeviceType::INTEGRATED_GPU;
        let is_local =
            |heap: &vk::MemoryHeap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL);
        let heaps = memory.memory_heaps_as_slice();
        let usable = heaps.iter().filter(|heap| is_integrated || is_local(heap));
        let types = memory.memory_types_as_slice().iter().zip(0..);
        let overflow =
            types.filter(|(it, _)| is_integrated && !is_local(&heaps[it.heap_index as usize]));
        Self {
            memory_bytes: usable.map(|heap| heap.size).max().unwrap_or(0),
            overflow_types: overflow.fold(0, |bits, (_, index)| bits | 1 << index),
        }
    }
}

pub(super) struct DefaultAllocator {
    allocator: vulkan::Allocator,
    overflow_types: u32,
}

impl DefaultAllocator {
    /// Small enough that grown pages and large staging get memory of their own, which goes back
    /// to the system when they are replaced.
    const SHARED_BLOCK_BYTES: u64 = 16 << 20;

    pub fn new(host: &super::HostDevice, overflow_types: u32) -> Result<Self> {
        let allocator = vulkan::Allocator::new(&vulkan::AllocatorCreateDesc {
            instance: host.instance.clone(),
            device: host.device.clone(),
            physical_device: host.adapter,
            debug_settings: Default::default(),
            buffer_device_address: host.features.vulkan12.buffer_device_address == vk::TRUE,
            allocation_sizes: AllocationSizes::new(
                Self::SHARED_BLOCK_BYTES,
                Self::SHARED_BLOCK_BYTES,
            ),
        });
        let allocator = allocator.map_err(|error| Error::NoDevice(error.to_string()))?;
        Ok(Self { allocator, overflow_types })
    }
}

// SAFETY: `gpu-allocator` makes the same promises, and its host locations are coherent and mapped.
unsafe impl Allocator for DefaultAllocator {
    fn allocate(&mut self, request: &MemoryRequest) -> Result<Allocation> {
        let mut description = vulkan::AllocationCreateDesc {
            name: "primrow",
            requirements: request.requirements,
            location: match request.memory {
                Memory::Device => MemoryLocation::GpuOnly,
                Memory::Host => MemoryLocation::GpuToCpu,
            },
            linear: request.linear,
            allocation_scheme: vulkan::AllocationScheme::GpuAllocatorManaged,
        };
        let mut allocation = self.allocator.allocate(&description);
        let overflow = request.requirements.memory_type_bits & self.overflow_types;
        let is_full = matches!(allocation, Err(AllocationError::OutOfMemory));
        if is_full && request.memory == Memory::Device && overflow != 0 {
            description.requirements.memory_type_bits = overflow;
            description.location = MemoryLocation::Unknown;
            allocation = self.allocator.allocate(&description);
        }
        let allocation = allocation.map_err(|error| match error {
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
            let _ = self.allocator.free(*allocation);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_integrated_gpu_overflows_into_the_systems_memory() {
        let mut memory = vk::PhysicalDeviceMemoryProperties {
            memory_heap_count: 2,
            memory_type_count: 4,
            ..Default::default()
        };
        memory.memory_heaps[0] =
            vk::MemoryHeap { size: 256 << 20, flags: vk::MemoryHeapFlags::DEVICE_LOCAL };
        memory.memory_heaps[1].size = 8 << 30;
        memory.memory_types[1].heap_index = 1;
        memory.memory_types[3].heap_index = 1;

        let integrated = DeviceHeaps::of(&memory, vk::PhysicalDeviceType::INTEGRATED_GPU);
        assert_eq!(integrated, DeviceHeaps { memory_bytes: 8 << 30, overflow_types: 0b1010 });
        let discrete = DeviceHeaps::of(&memory, vk::PhysicalDeviceType::DISCRETE_GPU);
        assert_eq!(discrete, DeviceHeaps { memory_bytes: 256 << 20, overflow_types: 0 });
    }
}
