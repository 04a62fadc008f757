//! Buffers: the heap's pages, and staging memory.

use std::ptr::NonNull;

use ash::vk::{self, BufferUsageFlags as Usage};

use crate::device::Owned;
use crate::{Device, Memory, MemoryRequest, Result};

/// Staging memory is read as slices of any type, and a driver may ask for only four bytes. Every
/// mapping starts on a multiple of this.
const MIN_ALIGNMENT: u64 = 64;

pub(crate) struct Buffer {
    handle: Owned<vk::Buffer>,
    pub bytes: u64,
}

impl Buffer {
    pub fn new(device: &Device, bytes: u64, memory: Memory, extra: Usage) -> Result<Self> {
        let mut usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | extra;
        if memory == Memory::Device {
            usage |= Usage::STORAGE_BUFFER
                | Usage::INDEX_BUFFER
                | Usage::VERTEX_BUFFER
                | Usage::INDIRECT_BUFFER;
        }

        let families = device.sharing_families();
        let mut info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
        if families.len() > 1 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
        }

        let raw = device.raw();
        // SAFETY: the size is not zero, and the memory meets the new buffer's requirements.
        unsafe {
            let mut handle = device.create(|raw| raw.create_buffer(&info, None))?;
            let buffer = handle.raw();
            let mut requirements = raw.get_buffer_memory_requirements(buffer);
            requirements.alignment = requirements.alignment.max(MIN_ALIGNMENT);
            let device_address = usage.contains(Usage::SHADER_DEVICE_ADDRESS);
            let range = handle.allocate(MemoryRequest {
                requirements,
                memory,
                linear: true,
                device_address,
            })?;
            raw.bind_buffer_memory(buffer, range.memory, range.offset)?;
            Ok(Self { handle, bytes })
        }
    }

    pub fn raw(&self) -> vk::Buffer {
        self.handle.raw()
    }

    pub fn mapped(&self) -> NonNull<u8> {
        self.handle.mapped().expect("allocators map host memory")
    }
}
