//! A Vulkan device: opened here, or lent by the host.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use primrow::gpu::vk::Handle;
use primrow::gpu::{Device, Features, HostDevice, ash, vk};

use crate::allocator::Lent;
use crate::arguments::{create, elements, free, given, sized, text};
use crate::error::{Result, guard, misuse};
use crate::{PrimrowAllocator, PrimrowStatus};

/// A Vulkan device, with its allocator and its timeline.
pub struct PrimrowDevice(pub(crate) Device);

/// The features of a host's device, in the host's own structs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowFeatures {
    /// A `VkPhysicalDeviceFeatures`.
    pub core: *mut c_void,
    /// A `VkPhysicalDeviceVulkan12Features`.
    pub vulkan12: *mut c_void,
    /// A `VkPhysicalDeviceVulkan13Features`.
    pub vulkan13: *mut c_void,
}

/// The handles that a host lends. Instance and device are of Vulkan 1.3 or later.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowHostDevice {
    /// The host's `vkGetInstanceProcAddr`.
    pub get_instance_proc_addr: Option<unsafe extern "C" fn()>,
    /// The `VkInstance`.
    pub instance: *mut c_void,
    /// The `VkPhysicalDevice`.
    pub physical_device: *mut c_void,
    /// The `VkDevice`.
    pub device: *mut c_void,
    /// The features that it was created with.
    pub features: PrimrowFeatures,
    /// The family of the queue that runs frames, which both draws and computes.
    pub queue_family: u32,
    /// The families of any other queues that use primrow's buffers. It may be null if none do.
    pub other_families: *const u32,
    /// Their number.
    pub other_family_count: usize,
}

/// Switches on what primrow needs, before the host creates its device. It needs no extension.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_require_features(features: PrimrowFeatures) -> PrimrowStatus {
    // SAFETY: the caller's promise.
    guard(|| unsafe { features.change(Features::with_required) })
}

/// After `primrow_require_features`, switches on what primrow is better with and the adapter has
/// `offered`. It switches `drawIndirectCount` off where that isn't offered, as on macOS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_optional_features(
    features: PrimrowFeatures,
    offered: PrimrowFeatures,
) -> PrimrowStatus {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        let offered = offered.read()?;
        features.change(|own| own.with_optional(&offered))
    })
}

/// Opens a device, by its number or a part of its name. Null picks the fastest kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_device_open(
    selector: *const c_char,
    out: Option<&mut MaybeUninit<Option<Box<PrimrowDevice>>>>,
) -> PrimrowStatus {
    create(out, || {
        // SAFETY: the caller's promise.
        let selector = (!selector.is_null()).then(|| unsafe { text(selector, "selector") });
        Ok(PrimrowDevice(Device::open(selector.transpose()?)?))
    })
}

/// Borrows the host's device. primrow then never submits, waits or touches a queue.
///
/// The handles stay valid, and all committed frames finish, before the last of this device and
/// its runtimes is freed. If the device lacks something, the error names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_device_borrow(
    host: Option<&PrimrowHostDevice>,
    out: Option<&mut MaybeUninit<Option<Box<PrimrowDevice>>>>,
) -> PrimrowStatus {
    // SAFETY: the caller's promise.
    unsafe { primrow_device_borrow_with(host, std::ptr::null(), out) }
}

/// The same with the host's allocator. Null stands for primrow's own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_device_borrow_with(
    host: Option<&PrimrowHostDevice>,
    allocator: *const PrimrowAllocator,
    out: Option<&mut MaybeUninit<Option<Box<PrimrowDevice>>>>,
) -> PrimrowStatus {
    create(out, || {
        let host = given(host, "host")?;
        let load = given(host.get_instance_proc_addr, "get_instance_proc_addr")?;
        // SAFETY: the caller's promise, which covers the function's true type.
        unsafe {
            let load =
                std::mem::transmute::<unsafe extern "C" fn(), vk::PFN_vkGetInstanceProcAddr>(load);
            let loader = ash::StaticFn { get_instance_proc_addr: load };
            let instance = ash::Instance::load(&loader, handle(host.instance, "instance")?);
            let device = ash::Device::load(instance.fp_v1_0(), handle(host.device, "device")?);
            let adapter = handle(host.physical_device, "physical_device")?;
            let features = host.features.read()?;
            let mut lent = HostDevice::new(instance, adapter, device, features, host.queue_family);
            let others = elements(host.other_families, host.other_family_count, "other_families");
            lent.queue_families.extend(others?);
            if !allocator.is_null() {
                lent.allocator = Some(Box::new(Lent::new(*sized(allocator, "allocator")?)?));
            }
            Ok(PrimrowDevice(Device::from_host(lent)?))
        }
    })
}

/// Reports that the frames committed with up to `value` have finished, and recycles their memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_device_retire(
    device: Option<&PrimrowDevice>,
    value: u64,
) -> PrimrowStatus {
    guard(|| given(device, "device").map(|device| device.0.retire(value)))
}

/// Frees a device. Its runtimes keep what they need of it.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_device_free(device: Option<Box<PrimrowDevice>>) {
    free(device);
}

impl PrimrowFeatures {
    unsafe fn change(&self, change: impl FnOnce(Features) -> Features) -> Result<()> {
        // SAFETY: each points to the struct that its field names, and `read` finds none null.
        unsafe {
            let Features { core, vulkan12, vulkan13, .. } = change(self.read()?);
            *self.core.cast() = core;
            *self.vulkan12.cast() = vulkan12;
            *self.vulkan13.cast() = vulkan13;
        }
        Ok(())
    }

    unsafe fn read(&self) -> Result<Features> {
        if [self.core, self.vulkan12, self.vulkan13].iter().any(|part| part.is_null()) {
            return Err(misuse("a pointer in `features` is null"));
        }
        let mut features = Features::default();
        // SAFETY: each points to the struct that its field names.
        unsafe {
            features.core = *self.core.cast();
            features.vulkan12 = *self.vulkan12.cast();
            features.vulkan13 = *self.vulkan13.cast();
        }
        Ok(features)
    }
}

/// A dispatchable handle, which C holds as a pointer.
pub(crate) fn handle<T: Handle>(pointer: *mut c_void, name: &str) -> Result<T> {
    given((!pointer.is_null()).then(|| T::from_raw(pointer as u64)), name)
}
