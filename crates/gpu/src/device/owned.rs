//! Vulkan objects that free themselves once the device has finished with them.

use std::ptr::NonNull;

use ash::prelude::VkResult;
use ash::vk::{self, Handle};

use super::{Allocation, Device, Fault, MemoryRequest};
use crate::{Error, Result};

/// A Vulkan object, and its memory if it has any.
pub(crate) struct Owned<H: Handle + Copy> {
    device: Device,
    handle: H,
    memory: Option<(Allocation, u64)>,
}

/// A dropped object that frames in flight may still use.
pub(super) struct Garbage {
    pub kind: vk::ObjectType,
    handle: u64,
    pub memory: Option<(Allocation, u64)>,
}

impl Device {
    /// Takes charge of the object that `create` makes.
    pub(crate) fn create<H: Handle + Copy>(
        &self,
        create: impl FnOnce(&ash::Device) -> VkResult<H>,
    ) -> Result<Owned<H>> {
        if self.strikes(Fault::Object) {
            return Err(Error::OutOfHostMemory);
        }
        let handle = create(self.raw())?;
        self.0.state.lock().live.objects += 1;
        Ok(Owned { device: self.clone(), handle, memory: None })
    }
}

impl<H: Handle + Copy> Owned<H> {
    pub fn raw(&self) -> H {
        self.handle
    }

    /// Allocates memory that lives as long as the object. The caller binds it.
    pub fn allocate(&mut self, request: MemoryRequest) -> Result<&Allocation> {
        let allocation = self.device.allocate(&request)?;
        Ok(&self.memory.insert((allocation, request.requirements.size)).0)
    }

    pub fn mapped(&self) -> Option<NonNull<u8>> {
        self.memory.as_ref()?.0.mapped
    }
}

impl<H: Handle + Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        let handle = self.handle.as_raw();
        let memory = self.memory.take();
        self.device.0.state.lock().timeline.defer(Garbage { kind: H::TYPE, handle, memory });
    }
}

impl Garbage {
    /// # Safety
    ///
    /// The object belongs to `device`, which has finished with it.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        use vk::ObjectType as Kind;
        fn typed<H: Handle>(garbage: &Garbage) -> H {
            H::from_raw(garbage.handle)
        }

        // SAFETY: the caller's promise; `kind` is the type that the handle had.
        unsafe {
            match self.kind {
                Kind::BUFFER => device.destroy_buffer(typed(self), None),
                Kind::IMAGE => device.destroy_image(typed(self), None),
                Kind::IMAGE_VIEW => device.destroy_image_view(typed(self), None),
                Kind::SAMPLER => device.destroy_sampler(typed(self), None),
                Kind::SHADER_MODULE => device.destroy_shader_module(typed(self), None),
                Kind::PIPELINE => device.destroy_pipeline(typed(self), None),
                Kind::PIPELINE_LAYOUT => device.destroy_pipeline_layout(typed(self), None),
                Kind::DESCRIPTOR_POOL => device.destroy_descriptor_pool(typed(self), None),
                Kind::DESCRIPTOR_SET_LAYOUT => {
                    device.destroy_descriptor_set_layout(typed(self), None)
                }
                Kind::QUERY_POOL => device.destroy_query_pool(typed(self), None),
                Kind::COMMAND_POOL => device.destroy_command_pool(typed(self), None),
                Kind::SEMAPHORE => device.destroy_semaphore(typed(self), None),
                other => unreachable!("nothing owns a {other:?}"),
            }
        }
    }
}
