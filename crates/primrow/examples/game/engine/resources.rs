//! Buffers and images, each with memory of its own.

use std::cell::Cell;

use ash::vk::{self, MemoryPropertyFlags as Memory};

use crate::{Result, Vulkan};

pub struct Buffer<'a> {
    vulkan: &'a Vulkan,
    pub raw: vk::Buffer,
    memory: vk::DeviceMemory,
    bytes: u64,
}

impl<'a> Buffer<'a> {
    /// One that the host can write and read between frames.
    pub fn shared(vulkan: &'a Vulkan, bytes: u64, usage: vk::BufferUsageFlags) -> Result<Self> {
        Self::new(vulkan, bytes, usage, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)
    }

    pub fn on_device(vulkan: &'a Vulkan, bytes: u64, usage: vk::BufferUsageFlags) -> Result<Self> {
        Self::new(vulkan, bytes, usage, Memory::DEVICE_LOCAL)
    }

    fn new(
        vulkan: &'a Vulkan,
        bytes: u64,
        usage: vk::BufferUsageFlags,
        kind: Memory,
    ) -> Result<Self> {
        let device = &vulkan.device;
        let info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
        // SAFETY: the memory meets the buffer's requirements.
        unsafe {
            let raw = device.create_buffer(&info, None)?;
            let memory = vulkan.allocate(device.get_buffer_memory_requirements(raw), kind)?;
            device.bind_buffer_memory(raw, memory, 0)?;
            Ok(Self { vulkan, raw, memory, bytes })
        }
    }

    pub fn write<T: bytemuck::Pod>(&self, data: &[T]) -> Result<()> {
        let data = bytemuck::cast_slice(data);
        self.mapped(|bytes| bytes[..data.len()].copy_from_slice(data))
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        self.mapped(|bytes| bytes.to_vec())
    }

    fn mapped<T>(&self, work: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        let device = &self.vulkan.device;
        // SAFETY: only shared buffers come here, and no frame is running.
        unsafe {
            let start = device.map_memory(self.memory, 0, self.bytes, Default::default())?;
            let outcome = work(std::slice::from_raw_parts_mut(start.cast(), self.bytes as usize));
            device.unmap_memory(self.memory);
            Ok(outcome)
        }
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: every frame was waited for.
        unsafe {
            self.vulkan.device.destroy_buffer(self.raw, None);
            self.vulkan.device.free_memory(self.memory, None);
        }
    }
}

/// An image that is drawn into, and then sampled.
pub struct Target<'a> {
    vulkan: &'a Vulkan,
    pub image: vk::Image,
    pub view: vk::ImageView,
    pub size: [u32; 2],
    pub format: vk::Format,
    pub usage: vk::ImageUsageFlags,
    /// As of the commands that have been recorded.
    pub layout: Cell<vk::ImageLayout>,
    range: vk::ImageSubresourceRange,
    memory: vk::DeviceMemory,
}

impl<'a> Target<'a> {
    pub fn new(vulkan: &'a Vulkan, size: [u32; 2], format: vk::Format) -> Result<Self> {
        use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
        let (aspect, usage) = match format {
            vk::Format::D32_SFLOAT => (Aspect::DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT),
            _ => (Aspect::COLOR, Usage::COLOR_ATTACHMENT),
        };
        let usage = usage | Usage::SAMPLED;
        let range = vk::ImageSubresourceRange::default().aspect_mask(aspect);
        let range = range.level_count(1).layer_count(1);
        let info = vk::ImageCreateInfo {
            image_type: vk::ImageType::TYPE_2D,
            format,
            extent: vk::Extent3D { width: size[0], height: size[1], depth: 1 },
            mip_levels: 1,
            array_layers: 1,
            samples: vk::SampleCountFlags::TYPE_1,
            usage,
            ..Default::default()
        };
        let view = vk::ImageViewCreateInfo::default().view_type(vk::ImageViewType::TYPE_2D);
        let view = view.format(format).subresource_range(range);

        let device = &vulkan.device;
        // SAFETY: every device has these formats, and the memory meets the image's requirements.
        unsafe {
            let image = device.create_image(&info, None)?;
            let needs = device.get_image_memory_requirements(image);
            let memory = vulkan.allocate(needs, Memory::DEVICE_LOCAL)?;
            device.bind_image_memory(image, memory, 0)?;
            let view = device.create_image_view(&view.image(image), None)?;
            let layout = Cell::new(vk::ImageLayout::UNDEFINED);
            Ok(Self { vulkan, image, view, size, format, usage, layout, range, memory })
        }
    }

    /// Records a change of layout, after all earlier uses and before all later ones.
    pub fn transition(&self, layout: vk::ImageLayout) {
        use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
        let barriers = [vk::ImageMemoryBarrier2 {
            src_stage_mask: Stage::ALL_COMMANDS,
            src_access_mask: Access::MEMORY_WRITE,
            dst_stage_mask: Stage::ALL_COMMANDS,
            dst_access_mask: Access::MEMORY_READ | Access::MEMORY_WRITE,
            old_layout: self.layout.replace(layout),
            new_layout: layout,
            image: self.image,
            subresource_range: self.range,
            ..Default::default()
        }];
        let info = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        // SAFETY: the buffer is recording, outside a pass.
        unsafe { self.vulkan.device.cmd_pipeline_barrier2(self.vulkan.commands, &info) };
    }
}

impl Drop for Target<'_> {
    fn drop(&mut self) {
        let device = &self.vulkan.device;
        // SAFETY: every frame was waited for.
        unsafe {
            device.destroy_image_view(self.view, None);
            device.destroy_image(self.image, None);
            device.free_memory(self.memory, None);
        }
    }
}
