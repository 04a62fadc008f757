//! A host's allocator of device memory.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};

use primrow::gpu::vk::{self, Handle};
use primrow::gpu::{self, Allocation, Allocator, Memory, MemoryRequest};

use crate::arguments::given;
use crate::error::Result;

/// The memory that one buffer or image needs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowMemoryRequest {
    /// The size of this struct.
    pub size: usize,
    /// The size of the memory.
    pub bytes: u64,
    /// What its offset is a multiple of.
    pub alignment: u64,
    /// A bit for each type of memory that will do.
    pub memory_type_bits: u32,
    /// Whether it is mapped and host-coherent, and cached if possible. If not, it is fast for the device.
    pub is_host: bool,
    /// Whether it is for a buffer, and not for an image with optimal tiling.
    pub is_linear: bool,
    /// Whether it needs `VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT`.
    pub device_address: bool,
}

/// A range of device memory.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowAllocation {
    /// The size of this struct, which primrow sets.
    pub size: usize,
    /// The `VkDeviceMemory`.
    pub memory: u64,
    /// Where the range starts in it.
    pub offset: u64,
    /// The start of the range on the host, if that was asked for.
    pub mapped: *mut c_void,
    /// Whatever the allocator needs to free the range.
    pub token: *mut c_void,
}

/// A source of device memory. It is called from any thread, but from one at a time, until the last of
/// the device and its runtimes is freed.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowAllocator {
    /// The size of this struct.
    pub size: usize,
    /// What both functions are given first.
    pub user: *mut c_void,
    /// Fills in an allocation that meets the request, or returns false if memory has run out.
    pub allocate: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            request: *const PrimrowMemoryRequest,
            allocation: *mut PrimrowAllocation,
        ) -> bool,
    >,
    /// Frees one. The device has finished with it.
    pub free: Option<unsafe extern "C" fn(user: *mut c_void, allocation: *const PrimrowAllocation)>,
}

/// An allocator that has both its functions.
pub(crate) struct Lent(PrimrowAllocator);

struct Token(PrimrowAllocation);

// SAFETY: the header says that it is called from any thread.
unsafe impl Send for Lent {}
// SAFETY: its pointers are only handed back.
unsafe impl Send for Token {}
// SAFETY: as above.
unsafe impl Sync for Token {}

impl Lent {
    pub fn new(allocator: PrimrowAllocator) -> Result<Self> {
        given(allocator.allocate, "allocate")?;
        given(allocator.free, "free")?;
        Ok(Self(allocator))
    }

    fn release(&self, allocation: &PrimrowAllocation) {
        if let Some(free) = self.0.free {
            // SAFETY: it came from this allocator, and is freed once.
            unsafe { free(self.0.user, allocation) };
        }
    }
}

// SAFETY: the header has the host promise that an allocation meets its request.
unsafe impl Allocator for Lent {
    fn allocate(&mut self, request: &MemoryRequest) -> gpu::Result<Allocation> {
        let is_host = request.memory == Memory::Host;
        let asked = PrimrowMemoryRequest {
            size: size_of::<PrimrowMemoryRequest>(),
            bytes: request.requirements.size,
            alignment: request.requirements.alignment,
            memory_type_bits: request.requirements.memory_type_bits,
            is_host,
            is_linear: request.linear,
            device_address: request.device_address,
        };
        let size = size_of::<PrimrowAllocation>();
        let mut got =
            PrimrowAllocation { size, memory: 0, offset: 0, mapped: null_mut(), token: null_mut() };
        // SAFETY: the host's promise, and both pointers are valid for the call.
        let is_given = self.0.allocate.map(|it| unsafe { it(self.0.user, &asked, &mut got) });
        if is_given != Some(true) {
            return Err(if is_host {
                gpu::Error::OutOfHostMemory
            } else {
                gpu::Error::OutOfDeviceMemory
            });
        }

        let mapped = NonNull::new(got.mapped.cast());
        if got.memory == 0
            || !got.offset.is_multiple_of(asked.alignment)
            || (is_host && mapped.is_none())
        {
            self.release(&got);
            let fault = "the host's allocator gave memory that is null, misaligned or not mapped";
            return Err(gpu::Error::Misuse(fault.to_owned()));
        }
        let memory = vk::DeviceMemory::from_raw(got.memory);
        Ok(Allocation { memory, offset: got.offset, mapped, token: Box::new(Token(got)) })
    }

    fn free(&mut self, allocation: Allocation) {
        if let Some(Token(allocation)) = allocation.token.downcast_ref() {
            self.release(allocation);
        }
    }
}
