//! wgpu's textures and buffers as primrow's, and primrow's pages as wgpu's buffers.

use ash::vk;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan::conv::derive_image_layout;
use wgpu::{BufferUsages, TextureUsages, TextureUses};

use super::WgpuHost;
use crate::error::ensure;
use crate::{Error, HeapView, HostBuffer, HostImage, ImageDesc, Result};

/// A page of a heap. Its wgpu buffer keeps it alive, so no other has its handle.
pub(super) struct Page {
    raw: vk::Buffer,
    buffer: wgpu::Buffer,
    /// Whether it was asked for since the last frame began.
    is_used: bool,
}

/// The state in which primrow finds a texture.
pub(super) fn state_of(texture: &wgpu::Texture) -> TextureUses {
    if !texture.usage().contains(TextureUsages::RENDER_ATTACHMENT) {
        TextureUses::RESOURCE
    } else if texture.format().is_depth_stencil_format() {
        TextureUses::DEPTH_WRITE | TextureUses::STENCIL_WRITE
    } else {
        TextureUses::COLOR_TARGET
    }
}

impl WgpuHost {
    /// A texture, to draw hair into if it is a `RENDER_ATTACHMENT`, and else for a material to read.
    ///
    /// # Safety
    ///
    /// It belongs to this device. primrow uses the image only within calls of
    /// [`WgpuFrame::record`](super::WgpuFrame::record) that list the texture.
    pub unsafe fn image(&self, texture: &wgpu::Texture) -> Result<HostImage> {
        let dimension = texture.dimension();
        ensure!(dimension == wgpu::TextureDimension::D2, "the texture is {dimension:?}, not D2");
        // SAFETY: nothing is destroyed through the handles.
        let (raw, format) = unsafe {
            let adapter = self.adapter.as_hal::<Vulkan>().ok_or_else(|| foreign("adapter"))?;
            let raw = texture.as_hal::<Vulkan>().ok_or_else(|| foreign("texture"))?.raw_handle();
            (raw, adapter.texture_format_as_raw(texture.format()))
        };

        let size = [texture.width(), texture.height()];
        let mut desc = ImageDesc::target(size, format, texture.sample_count());
        desc.levels = texture.mip_level_count();
        desc.layers = Some(texture.depth_or_array_layers()).filter(|&layers| layers > 1);
        let attachment =
            desc.usage & !(vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::SAMPLED);
        let usages = [
            (TextureUsages::RENDER_ATTACHMENT, attachment),
            (TextureUsages::TEXTURE_BINDING, vk::ImageUsageFlags::SAMPLED),
        ];
        let usages = usages.into_iter().filter(|(theirs, _)| texture.usage().contains(*theirs));
        desc.usage = usages.fold(vk::ImageUsageFlags::empty(), |all, (_, usage)| all | usage);

        let layout = derive_image_layout(state_of(texture), texture.format());
        // SAFETY: `record` has wgpu put the texture in that layout, and keep it alive.
        Ok(unsafe { HostImage::new(raw, desc, layout) })
    }

    /// A part of one of the host's buffers, such as a scalp that it has skinned.
    ///
    /// # Safety
    ///
    /// It belongs to this device, was written by work that has been submitted, and is neither
    /// dropped nor destroyed until the next frame has finished.
    pub unsafe fn host_buffer(&self, slice: wgpu::BufferSlice<'_>) -> Result<HostBuffer> {
        let buffer = slice.buffer();
        ensure!(buffer.usage().contains(BufferUsages::COPY_SRC), "the buffer lacks COPY_SRC");
        // SAFETY: the caller's promise, and a slice lies within its buffer.
        unsafe {
            let raw = buffer.as_hal::<Vulkan>().ok_or_else(|| foreign("buffer"))?.raw_handle();
            Ok(HostBuffer::new(raw, slice.offset(), slice.size()))
        }
    }

    pub(super) fn page(&mut self, heap: &HeapView, raw: vk::Buffer) -> Result<wgpu::Buffer> {
        let page = heap.shared_page(raw);
        let page = page.ok_or_else(|| Error::Misuse("the segment is not of this frame".into()))?;
        if let Some(known) = self.pages.iter_mut().find(|known| known.raw == raw) {
            known.is_used = true;
            return Ok(known.buffer.clone());
        }

        let descriptor = wgpu::BufferDescriptor {
            label: Some("a page of primrow's heap"),
            size: page.bytes,
            usage: BufferUsages::VERTEX
                | BufferUsages::INDEX
                | BufferUsages::STORAGE
                | BufferUsages::INDIRECT
                | BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        };
        let release = Box::new(move || drop(page));
        // SAFETY: a page has that size and those usages, and lives until wgpu lets go of it.
        let buffer = unsafe {
            let hal = wgpu::hal::vulkan::Buffer::from_raw_externally_owned(raw, release);
            self.wgpu.create_buffer_from_hal::<Vulkan>(hal, &descriptor)
        };
        self.pages.push(Page { raw, buffer: buffer.clone(), is_used: true });
        Ok(buffer)
    }

    pub(super) fn forget_unused_pages(&mut self) {
        self.pages.retain_mut(|page| std::mem::take(&mut page.is_used));
    }
}

fn foreign(what: &str) -> Error {
    Error::Misuse(format!("the {what} is destroyed, or is not of wgpu's Vulkan back end"))
}
