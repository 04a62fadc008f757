//! What primrow needs from a device.

use std::ffi::CStr;

use ash::vk;

/// The most pages that the heap has. Every shader may bind each as a storage buffer.
pub(crate) const MAX_PAGES: u32 = 16;

/// The features of a Vulkan 1.3 device. Start from the default, and set what you need.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Features {
    /// Those of Vulkan 1.0.
    pub core: vk::PhysicalDeviceFeatures,
    /// Those of Vulkan 1.2.
    pub vulkan12: vk::PhysicalDeviceVulkan12Features<'static>,
    /// Those of Vulkan 1.3.
    pub vulkan13: vk::PhysicalDeviceVulkan13Features<'static>,
}

impl Features {
    /// The least version of both instance and device.
    pub const API_VERSION: u32 = vk::API_VERSION_1_3;

    /// The device extensions to enable in a device that is lent to primrow. At present, none.
    pub const EXTENSIONS: &[&CStr] = &[];

    /// The features to enable in a device that is lent to primrow. A host may add its own.
    ///
    /// They include `drawIndirectCount`, which primrow can do without and which MoltenVK lacks:
    /// [`with_optional`](Self::with_optional) leaves it on only where it is offered.
    pub fn required() -> Self {
        Self::default().with_required()
    }

    /// These features, and the [required](Self::required) ones.
    #[must_use]
    pub fn with_required(mut self) -> Self {
        for (_, flag) in self.required_flags() {
            *flag = vk::TRUE;
        }
        // Hosts may have come to rely on it for their own draws.
        self.vulkan12.draw_indirect_count = vk::TRUE;
        self
    }

    /// These features, and those of `offered` that primrow can do without but is better with:
    /// 64-bit atomics on buffers, block-compressed textures and `drawIndirectCount`. The last is
    /// turned off if it is not offered, so call this after [`with_required`](Self::with_required).
    #[must_use]
    pub fn with_optional(mut self, offered: &Self) -> Self {
        if offered.has_int64_atomics() {
            self.core.shader_int64 = vk::TRUE;
            self.vulkan12.shader_buffer_int64_atomics = vk::TRUE;
        }
        self.core.texture_compression_bc |= offered.core.texture_compression_bc;
        self.vulkan12.draw_indirect_count = offered.vulkan12.draw_indirect_count;
        self
    }

    /// The features that an adapter offers.
    ///
    /// # Safety
    ///
    /// `adapter` belongs to `instance`, and both support [`API_VERSION`](Self::API_VERSION).
    pub unsafe fn supported(instance: &ash::Instance, adapter: vk::PhysicalDevice) -> Self {
        let mut found = Self::default();
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut found.vulkan12)
            .push_next(&mut found.vulkan13);
        // SAFETY: the caller's promise.
        unsafe { instance.get_physical_device_features2(adapter, &mut chain) };

        found.core = chain.features;
        found.unlink();
        found
    }

    /// Names what an adapter lacks for primrow: a version, features, a limit or a queue.
    ///
    /// # Safety
    ///
    /// `adapter` belongs to `instance`, which supports [`API_VERSION`](Self::API_VERSION).
    pub unsafe fn lacking(instance: &ash::Instance, adapter: vk::PhysicalDevice) -> Vec<String> {
        // SAFETY: the caller's promise, and the adapter's version is checked.
        unsafe {
            let properties = instance.get_physical_device_properties(adapter);
            let families = instance.get_physical_device_queue_family_properties(adapter);
            let is_recent = properties.api_version >= Self::API_VERSION;
            let offered =
                if is_recent { Self::supported(instance, adapter) } else { Self::default() };
            lacks(&properties, &offered, &families)
        }
    }

    /// The names of the features that primrow can't do without, and that are not among these.
    pub fn missing(&self) -> Vec<&'static str> {
        let mut features = *self;
        let flags = features.required_flags().into_iter();
        flags.filter(|(_, flag)| **flag == vk::FALSE).map(|(name, _)| name).collect()
    }

    /// Adds these features to the description of a device. Chain any others to `info`.
    pub fn enable<'a>(&'a mut self, info: vk::DeviceCreateInfo<'a>) -> vk::DeviceCreateInfo<'a> {
        // The links of an earlier call would close the chain into a loop.
        self.unlink();
        info.enabled_features(&self.core)
            .push_next(&mut self.vulkan12)
            .push_next(&mut self.vulkan13)
    }

    pub(super) fn has_int64_atomics(&self) -> bool {
        self.core.shader_int64 == vk::TRUE && self.vulkan12.shader_buffer_int64_atomics == vk::TRUE
    }

    fn unlink(&mut self) {
        self.vulkan12.p_next = std::ptr::null_mut();
        self.vulkan13.p_next = std::ptr::null_mut();
    }

    fn required_flags(&mut self) -> [(&'static str, &mut vk::Bool32); 6] {
        [
            ("multiDrawIndirect", &mut self.core.multi_draw_indirect),
            ("drawIndirectFirstInstance", &mut self.core.draw_indirect_first_instance),
            ("samplerAnisotropy", &mut self.core.sampler_anisotropy),
            ("timelineSemaphore", &mut self.vulkan12.timeline_semaphore),
            ("synchronization2", &mut self.vulkan13.synchronization2),
            ("dynamicRendering", &mut self.vulkan13.dynamic_rendering),
        ]
    }
}

/// Names what is lacking in a device with these properties, features and queues.
pub(super) fn lacks(
    properties: &vk::PhysicalDeviceProperties,
    features: &Features,
    families: &[vk::QueueFamilyProperties],
) -> Vec<String> {
    if properties.api_version < Features::API_VERSION {
        return vec!["Vulkan 1.3".to_owned()];
    }

    let mut lacking: Vec<_> = features.missing().into_iter().map(str::to_owned).collect();
    if properties.limits.max_per_stage_descriptor_storage_buffers < MAX_PAGES {
        lacking.push(format!("{MAX_PAGES} storage buffers per stage"));
    }
    if !families.iter().any(|family| is_main(family.queue_flags)) {
        lacking.push("a queue for both graphics and compute".to_owned());
    }
    lacking
}

/// Whether such a queue can run a whole frame.
pub(super) fn is_main(flags: vk::QueueFlags) -> bool {
    flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
}
