//! The engine's instance, device and queue, with one command buffer and a timeline.

use std::ffi::c_void;
use std::sync::Mutex;

use ash::ext::{debug_utils, validation_features};
use ash::vk;
use primrow::gpu::Features;

use crate::Result;

/// Where the validation layers' messages go.
type Log = Mutex<Vec<String>>;

pub struct Vulkan {
    pub instance: ash::Instance,
    pub adapter: vk::PhysicalDevice,
    pub device: ash::Device,
    pub family: u32,
    pub commands: vk::CommandBuffer,
    pool: vk::CommandPool,
    timeline: vk::Semaphore,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    entry: ash::Entry,
}

impl Vulkan {
    /// Opens the first adapter that suits primrow. With a `log`, it runs under validation.
    pub fn new(mut features: Features, log: Option<&'static Log>) -> Result<Self> {
        // SAFETY: each object is made from those before it, with what the adapter offers.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = create_instance(&entry, log.is_some())?;
            let messenger = log.map(|log| listen(&entry, &instance, log)).transpose()?;

            let mut adapters = instance.enumerate_physical_devices()?.into_iter();
            let adapter = adapters.find(|&each| Features::lacking(&instance, each).is_empty());
            let adapter = adapter.ok_or("no Vulkan device suits primrow")?;
            let flags = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let families = instance.get_physical_device_queue_family_properties(adapter);
            let family = families.iter().position(|family| family.queue_flags.contains(flags));
            let family = family.ok_or("no queue both draws and computes")? as u32;

            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(adapter, &features.enable(info), None)?;

            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?[0];

            let mut kind =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            let timeline = device.create_semaphore(&info, None)?;
            Ok(Self {
                instance,
                adapter,
                device,
                family,
                commands,
                pool,
                timeline,
                messenger,
                entry,
            })
        }
    }

    pub fn begin(&self) -> Result<vk::CommandBuffer> {
        // SAFETY: the last frame was waited for.
        unsafe {
            self.device.reset_command_pool(self.pool, Default::default())?;
            self.device.begin_command_buffer(self.commands, &Default::default())?;
        }
        Ok(self.commands)
    }

    /// Submits the command buffer, which takes the timeline to `value`.
    pub fn submit(&self, value: u64) -> Result<()> {
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(self.commands)];
        let done = vk::SemaphoreSubmitInfo::default().semaphore(self.timeline).value(value);
        let signals = [done.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let info = vk::SubmitInfo2::default()
            .command_buffer_infos(&buffers)
            .signal_semaphore_infos(&signals);
        // SAFETY: the buffer is recording, and only this thread uses the queue.
        unsafe {
            self.device.end_command_buffer(self.commands)?;
            let queue = self.device.get_device_queue(self.family, 0);
            Ok(self.device.queue_submit2(queue, &[info], vk::Fence::null())?)
        }
    }

    pub fn wait(&self, value: u64) -> Result<()> {
        let semaphores = [self.timeline];
        let values = [value];
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device.
        Ok(unsafe { self.device.wait_semaphores(&info, u64::MAX) }?)
    }

    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        // SAFETY: the adapter belongs to the instance.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.adapter) };
        let fits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1
                && memory.memory_types[index as usize].property_flags.contains(flags)
        };
        let index = (0..memory.memory_type_count).find(fits).ok_or("no memory fits")?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
        // SAFETY: the device has that type.
        Ok(unsafe { self.device.allocate_memory(&info.memory_type_index(index), None) }?)
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        // SAFETY: every frame was waited for, and all that borrowed the device is gone.
        unsafe {
            self.device.destroy_semaphore(self.timeline, None);
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
            if let Some(messenger) = self.messenger {
                let utils = debug_utils::Instance::new(&self.entry, &self.instance);
                utils.destroy_debug_utils_messenger(messenger, None);
            }
            self.instance.destroy_instance(None);
        }
    }
}

fn create_instance(entry: &ash::Entry, validation: bool) -> Result<ash::Instance> {
    let application = vk::ApplicationInfo::default().api_version(Features::API_VERSION);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);

    let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
    let extensions = [debug_utils::NAME.as_ptr(), validation_features::NAME.as_ptr()];
    let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    if validation {
        info = info
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions)
            .push_next(&mut checks);
    }
    // SAFETY: everything that the description points to is alive.
    Ok(unsafe { entry.create_instance(&info, None) }?)
}

fn listen(
    entry: &ash::Entry,
    instance: &ash::Instance,
    log: &'static Log,
) -> Result<vk::DebugUtilsMessengerEXT> {
    use vk::{DebugUtilsMessageSeverityFlagsEXT as Level, DebugUtilsMessageTypeFlagsEXT as Kind};
    unsafe extern "system" fn keep(
        _: Level,
        _: Kind,
        data: *const vk::DebugUtilsMessengerCallbackDataEXT,
        log: *mut c_void,
    ) -> vk::Bool32 {
        // SAFETY: the layer passes valid data, and the pointer that it was given.
        let (message, log) = unsafe { ((*data).message_as_c_str(), &*log.cast::<Log>()) };
        log.lock().unwrap().push(format!("{message:?}"));
        vk::FALSE
    }

    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Level::WARNING | Level::ERROR)
        .message_type(Kind::VALIDATION)
        .pfn_user_callback(Some(keep))
        .user_data(std::ptr::from_ref(log).cast_mut().cast());
    // SAFETY: the extension is enabled, and the log lasts for ever.
    Ok(unsafe {
        debug_utils::Instance::new(entry, instance).create_debug_utils_messenger(&info, None)
    }?)
}
