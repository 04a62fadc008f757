//! A Vulkan instance of our own, and the adapters that it finds.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ash::ext::debug_utils;
use ash::khr::portability_enumeration;
use ash::vk;

use super::loader::{self, LIFECYCLE};
use super::{Features, ValidationLog};
use crate::{Error, Result};

/// How to create an [`Instance`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InstanceOptions {
    /// Runs the validation layers, with synchronization validation.
    pub validation: bool,
    /// Instance extensions, such as those for a window's surface.
    pub extensions: Vec<&'static CStr>,
}

/// A shared handle to the Vulkan loader and an instance, for programs that have none of their own.
#[derive(Clone)]
pub struct Instance(Arc<Shared>);

struct Shared {
    raw: ash::Instance,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    log: ValidationLog,
    entry: ash::Entry,
}

/// A physical device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// Its index in [`Instance::adapters`].
    pub index: usize,
    /// Its name, such as `NVIDIA H100`.
    pub name: String,
    /// Whether it is discrete, integrated or a CPU.
    pub kind: vk::PhysicalDeviceType,
    /// The version of Vulkan that it supports, packed as by [`vk::make_api_version`].
    pub api_version: u32,
    /// What it would need for primrow to use it. Empty if it is usable.
    pub lacks: Vec<String>,
    /// Its handle.
    pub raw: vk::PhysicalDevice,
}

impl Instance {
    /// Loads Vulkan and creates an instance.
    pub fn new(options: &InstanceOptions) -> Result<Self> {
        // The loader unloads a driver with its last instance, and NVIDIA's can be loaded only some
        // thirty times in a process. So a program that comes back keeps one for good.
        static HAS_HAD_ONE: AtomicBool = AtomicBool::new(false);
        static KEPT: OnceLock<Option<Instance>> = OnceLock::new();
        if HAS_HAD_ONE.swap(true, Ordering::Relaxed) {
            KEPT.get_or_init(|| Self::create(&InstanceOptions::default()).ok());
        }
        Self::create(options)
    }

    fn create(options: &InstanceOptions) -> Result<Self> {
        let alone = LIFECYCLE.lock();
        let entry = loader::load()?;
        let log = ValidationLog::default();

        let application = vk::ApplicationInfo::default()
            .engine_name(c"primrow")
            .api_version(Features::API_VERSION);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let mut extensions: Vec<_> = options.extensions.iter().map(|name| name.as_ptr()).collect();

        // The loader hides drivers that don't fully conform, as MoltenVK, unless it is asked for them.
        // SAFETY: the loader is loaded.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) };
        if has_extension(&offered.unwrap_or_default(), portability_enumeration::NAME) {
            extensions.push(portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }

        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if options.validation {
            extensions.push(debug_utils::NAME.as_ptr());
            extensions.push(ash::ext::validation_features::NAME.as_ptr());
            info = info.enabled_layer_names(&layers).push_next(&mut checks);
        }

        // SAFETY: everything that the description points to is alive.
        let raw =
            unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }
                .map_err(|result| match result {
                    vk::Result::ERROR_LAYER_NOT_PRESENT => Error::NoValidation,
                    vk::Result::ERROR_INCOMPATIBLE_DRIVER => {
                        Error::NoVulkan("no driver".to_owned())
                    }
                    other => Error::NoVulkan(other.to_string()),
                })?;
        drop(alone);

        let mut shared = Shared { raw, messenger: None, log, entry };
        if options.validation {
            let utils = debug_utils::Instance::new(&shared.entry, &shared.raw);
            // SAFETY: the extension is enabled, and `shared` keeps the log alive.
            let messenger =
                unsafe { utils.create_debug_utils_messenger(&shared.log.messenger(), None) };
            shared.messenger = Some(messenger?);
        }
        Ok(Self(Arc::new(shared)))
    }

    /// The loader.
    pub fn entry(&self) -> &ash::Entry {
        &self.0.entry
    }

    /// The instance.
    pub fn raw(&self) -> &ash::Instance {
        &self.0.raw
    }

    /// What the validation layers have said, if they are on.
    pub fn log(&self) -> &ValidationLog {
        &self.0.log
    }

    /// Every physical device, usable or not.
    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        // SAFETY: the instance is alive.
        let handles = unsafe { self.raw().enumerate_physical_devices() }
            .map_err(|result| Error::NoVulkan(format!("no driver finds a device: {result:?}")))?;
        Ok(handles.into_iter().enumerate().map(|(index, raw)| self.describe(index, raw)).collect())
    }

    /// The adapter that `selector` picks, by index or by part of its name; else the fastest kind.
    pub fn select(&self, selector: Option<&str>) -> Result<Adapter> {
        let adapters = self.adapters()?;
        let is_selected = |adapter: &&Adapter| match selector {
            None => true,
            // A longer number is part of a name, such as 4090.
            Some(text) => match text.parse::<usize>() {
                Ok(index @ ..100) => adapter.index == index,
                _ => adapter.name.to_lowercase().contains(&text.to_lowercase()),
            },
        };

        match adapters.iter().filter(is_selected).min_by_key(|adapter| adapter.rank()) {
            Some(adapter) if adapter.lacks.is_empty() => Ok(adapter.clone()),
            Some(Adapter { name, lacks, .. }) => Err(Error::NoDevice(format!(
                "{name} lacks {}; update its driver",
                lacks.join(", ")
            ))),
            None if adapters.is_empty() => Err(Error::NoVulkan("no device".to_owned())),
            None => {
                let known: Vec<_> =
                    adapters.iter().map(|each| format!("{} ({})", each.index, each.name)).collect();
                let selector = selector.unwrap_or_default();
                let known = known.join(", ");
                Err(Error::NoDevice(format!("none matches {selector:?}; choose from {known}")))
            }
        }
    }

    /// The fastest usable adapter that is accepted, given its handle and its main queue family.
    #[cfg(feature = "window")]
    pub(crate) fn fastest(
        &self,
        accept: impl Fn(vk::PhysicalDevice, u32) -> bool,
    ) -> Result<Option<Adapter>> {
        let is_accepted = |adapter: &Adapter| {
            let family = self.find_family(adapter.raw, super::features::is_main);
            adapter.lacks.is_empty() && family.is_some_and(|family| accept(adapter.raw, family))
        };
        Ok(self.adapters()?.into_iter().filter(is_accepted).min_by_key(Adapter::rank))
    }

    /// The first queue family of `adapter` whose capabilities are accepted.
    pub(super) fn find_family(
        &self,
        adapter: vk::PhysicalDevice,
        accept: impl Fn(vk::QueueFlags) -> bool,
    ) -> Option<u32> {
        // SAFETY: the adapter comes from this instance.
        let families = unsafe { self.raw().get_physical_device_queue_family_properties(adapter) };
        (0..).zip(families).find(|(_, family)| accept(family.queue_flags)).map(|(index, _)| index)
    }

    fn describe(&self, index: usize, raw: vk::PhysicalDevice) -> Adapter {
        // SAFETY: the adapter comes from this instance.
        let properties = unsafe { self.raw().get_physical_device_properties(raw) };
        // SAFETY: as above.
        let lacks = unsafe { Features::lacking(self.raw(), raw) };
        let kind = properties.device_type;
        let api_version = properties.api_version;
        Adapter { index, name: name_of(&properties), kind, api_version, lacks, raw }
    }
}

impl Adapter {
    /// Lower is better.
    fn rank(&self) -> (bool, u8) {
        let slowness = match self.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
            vk::PhysicalDeviceType::CPU => 3,
            _ => 2,
        };
        (!self.lacks.is_empty(), slowness)
    }
}

pub(super) fn has_extension(offered: &[vk::ExtensionProperties], name: &CStr) -> bool {
    offered.iter().any(|each| each.extension_name_as_c_str() == Ok(name))
}

pub(super) fn name_of(properties: &vk::PhysicalDeviceProperties) -> String {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
}

impl Drop for Shared {
    fn drop(&mut self) {
        let _alone = LIFECYCLE.lock();
        // SAFETY: every device holds a handle to the instance, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                let utils = debug_utils::Instance::new(&self.entry, &self.raw);
                utils.destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
