//! Opens a device of our own, with its queues and timeline semaphores.

use std::ffi::CStr;

use ash::khr::portability_subset;
use ash::vk;
use parking_lot::Mutex;

use super::instance::has_extension;
use super::loader::LIFECYCLE;
use super::{Device, Features, HostDevice, Instance, InstanceOptions, features};
use crate::{Error, QueueKind, Result};

/// How to open a [`Device`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// An adapter's index, or part of its name. By default, the fastest kind.
    pub adapter: Option<String>,
    /// Device extensions, such as the swapchain's.
    pub extensions: Vec<&'static CStr>,
    /// Submits each frame's copies and kernels apart from its draws: to a transfer and a compute
    /// queue where the adapter has them, and else to the main queue.
    pub separate_queues: bool,
    /// Leaves the [optional](Features::with_optional) features off, as on a device that lacks them.
    pub required_features_only: bool,
}

/// What a host would otherwise own.
pub(crate) struct Owner {
    device: ash::Device,
    /// The kinds of queue that frames use, each with its family.
    pub families: Vec<(QueueKind, u32)>,
    pub queues: Mutex<Queues>,
    /// Reaches a frame's value when the frame has finished.
    pub semaphore: vk::Semaphore,
    /// Passes a frame from one queue to the next.
    pub relay: vk::Semaphore,
    _instance: Instance,
}

#[derive(Default)]
pub(crate) struct Queues {
    /// By [`QueueKind`].
    pub raw: [vk::Queue; 3],
    /// The last values that the semaphore and the relay were told to reach.
    pub submitted: u64,
    pub relayed: u64,
}

impl Device {
    /// Opens the adapter that `selector` picks, as [`Instance::select`] does, with no extensions.
    pub fn open(selector: Option<&str>) -> Result<Self> {
        let options = DeviceOptions { adapter: selector.map(str::to_owned), ..Default::default() };
        Instance::new(&InstanceOptions::default())?.open(&options)
    }

    /// Lends the main queue of a device that was opened here, to present with it for instance.
    pub fn with_queue<T>(&self, action: impl FnOnce(vk::Queue) -> T) -> Result<T> {
        Ok(action(self.owner()?.queues.lock().raw[QueueKind::Main as usize]))
    }
}

impl Instance {
    /// Opens a device for a [`Submitter`](crate::Submitter).
    pub fn open(&self, options: &DeviceOptions) -> Result<Device> {
        let adapter = self.select(options.adapter.as_deref())?.raw;
        let extensions = self.choose_extensions(adapter, &options.extensions)?;
        let families = self.choose_families(adapter, options.separate_queues);
        let mut queue_families: Vec<_> = families.iter().map(|&(_, family)| family).collect();

        // Only the main family can repeat, and it comes first.
        let main = queue_families[0];
        queue_families.retain(|&family| family != main);
        queue_families.insert(0, main);

        let queue = vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0]);
        let queues: Vec<_> =
            queue_families.iter().map(|&family| queue.queue_family_index(family)).collect();
        let is_portable = extensions.contains(&portability_subset::NAME);
        let mut subset = is_portable.then(|| self.portability_features(adapter));
        let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions);
        if let Some(subset) = &mut subset {
            info = info.push_next(subset);
        }
        let offered = match options.required_features_only {
            true => Features::default(),
            // SAFETY: the adapter is a usable one of this instance.
            false => unsafe { Features::supported(self.raw(), adapter) },
        };
        let mut features = Features::required().with_optional(&offered);
        let enabled = features;
        let alone = LIFECYCLE.lock();
        // SAFETY: the adapter offers these features and extensions.
        let device = unsafe { self.raw().create_device(adapter, &features.enable(info), None) }?;
        drop(alone);

        let owner = Owner::new(self, device.clone(), families)?;
        let host = HostDevice {
            instance: self.raw().clone(),
            adapter,
            device,
            features: enabled,
            queue_families,
            allocator: None,
        };
        // SAFETY: the owner keeps the handles valid, and only submitters use its queues.
        unsafe { Device::assemble(host, Some(owner)) }
    }

    /// The family for each kind of queue, the main one first.
    fn choose_families(
        &self,
        adapter: vk::PhysicalDevice,
        separate: bool,
    ) -> Vec<(QueueKind, u32)> {
        use vk::QueueFlags as Flags;
        let main = self.find_family(adapter, features::is_main).expect("the adapter is usable");
        let mut families = vec![(QueueKind::Main, main)];
        if separate {
            let dedicated = |wanted, unwanted| {
                let accept = |flags: Flags| flags.contains(wanted) && !flags.intersects(unwanted);
                self.find_family(adapter, accept).unwrap_or(main)
            };
            let transfer = dedicated(Flags::TRANSFER, Flags::GRAPHICS | Flags::COMPUTE);
            let compute = dedicated(Flags::COMPUTE, Flags::GRAPHICS);
            families.extend([(QueueKind::Transfer, transfer), (QueueKind::Compute, compute)]);
        }
        families
    }

    /// The `wanted` extensions, and the portability subset, which must be enabled where it exists.
    fn choose_extensions(
        &self,
        adapter: vk::PhysicalDevice,
        wanted: &[&'static CStr],
    ) -> Result<Vec<&'static CStr>> {
        // SAFETY: the adapter comes from this instance.
        let offered = unsafe { self.raw().enumerate_device_extension_properties(adapter) }?;
        let missing: Vec<_> = wanted
            .iter()
            .filter(|&&name| !has_extension(&offered, name))
            .map(|name| name.to_string_lossy().into_owned())
            .collect();
        if !missing.is_empty() {
            return Err(Error::Unsupported(missing));
        }
        let subset = Some(portability_subset::NAME)
            .filter(|name| has_extension(&offered, name) && !wanted.contains(name));
        Ok(wanted.iter().copied().chain(subset).collect())
    }

    /// What a portable adapter has of all that other devices allow with no asking.
    fn portability_features(
        &self,
        adapter: vk::PhysicalDevice,
    ) -> vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static> {
        let mut subset = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
        let mut chain = vk::PhysicalDeviceFeatures2::default().push_next(&mut subset);
        // SAFETY: the adapter comes from this instance, and has the extension.
        unsafe { self.raw().get_physical_device_features2(adapter, &mut chain) };
        subset
    }
}

impl Owner {
    /// Takes charge of a new device, which has a queue in each of `families`.
    fn new(
        instance: &Instance,
        device: ash::Device,
        families: Vec<(QueueKind, u32)>,
    ) -> Result<Self> {
        let mut queues = Queues::default();
        for &(kind, family) in &families {
            // SAFETY: the device was created with this queue.
            queues.raw[kind as usize] = unsafe { device.get_device_queue(family, 0) };
        }

        let mut owner = Self {
            device,
            families,
            queues: Mutex::new(queues),
            semaphore: vk::Semaphore::null(),
            relay: vk::Semaphore::null(),
            _instance: instance.clone(),
        };
        owner.semaphore = owner.create_timeline()?;
        owner.relay = owner.create_timeline()?;
        Ok(owner)
    }

    /// The value that the device has reached.
    pub fn reached(&self) -> Result<u64> {
        // SAFETY: the semaphore is a timeline of this device.
        Ok(unsafe { self.device.get_semaphore_counter_value(self.semaphore) }?)
    }

    fn create_timeline(&self) -> Result<vk::Semaphore> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        Ok(unsafe { self.device.create_semaphore(&info, None) }?)
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let _alone = LIFECYCLE.lock();
        // SAFETY: the device is idle, and everything else made from it is destroyed.
        unsafe {
            self.device.destroy_semaphore(self.semaphore, None);
            self.device.destroy_semaphore(self.relay, None);
            self.device.destroy_device(None);
        }
    }
}
