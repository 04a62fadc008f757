//! Opens a wgpu device that has what primrow needs.

use ash::vk;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan::CreateDeviceCallbackArgs;

use crate::device::LIFECYCLE;
use crate::{Device, Error, Features, HostDevice, Result};

pub(super) fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> Result<(Device, wgpu::Device, wgpu::Queue)> {
    // SAFETY: nothing is destroyed through the handle.
    let Some(hal) = (unsafe { adapter.as_hal::<Vulkan>() }) else {
        let backend = adapter.get_info().backend;
        let remedy = "make the instance with Backends::VULKAN";
        return Err(Error::NoDevice(format!("wgpu's adapter uses {backend}: {remedy}")));
    };
    let instance = hal.shared_instance().raw_instance();
    let physical = hal.raw_physical_device();
    let mut lacking = match hal.shared_instance().instance_api_version() {
        // SAFETY: the adapter belongs to the instance, whose version will do.
        Features::API_VERSION.. => unsafe { Features::lacking(instance, physical) },
        _ => vec!["a loader for Vulkan 1.3".to_owned()],
    };

    // The way through wgpu's hardware layer skips the checks of `request_device`.
    let unoffered = descriptor.required_features - adapter.features();
    lacking.extend(unoffered.iter_names().map(|(name, _)| format!("wgpu's {name}")));
    let note = |name, _, _| lacking.push(format!("wgpu's limit {name}"));
    descriptor.required_limits.check_limits_with_fail_fn(&adapter.limits(), false, note);
    if !lacking.is_empty() {
        return Err(Error::Unsupported(lacking));
    }

    let (wanted, features) = features(adapter.features());
    let required_features = descriptor.required_features | wanted;
    let descriptor = wgpu::DeviceDescriptor { required_features, ..descriptor.clone() };
    // wgpu chains the structs of single features, which that of all Vulkan 1.3 may not join.
    let mut synchronization = vk::PhysicalDeviceSynchronization2Features::default();
    let mut rendering = vk::PhysicalDeviceDynamicRenderingFeatures::default();
    synchronization.synchronization2 = vk::TRUE;
    rendering.dynamic_rendering = vk::TRUE;
    let chained = (&mut synchronization, &mut rendering);

    let refusal = |cause: &dyn std::fmt::Display| Error::NoDevice(format!("wgpu says: {cause}"));
    // SAFETY: the adapter offers all that is asked for, and the callback only adds to it.
    let (wgpu, queue) = unsafe {
        let _alone = LIFECYCLE.lock();
        let opened = hal.open_with_callback(
            required_features,
            &descriptor.required_limits,
            &descriptor.memory_hints,
            Some(Box::new(move |it: CreateDeviceCallbackArgs| {
                let (synchronization, rendering) = chained;
                *it.create_info = it.create_info.push_next(synchronization).push_next(rendering);
            })),
        );
        let opened = opened.map_err(|cause| refusal(&cause))?;
        adapter.create_device_from_hal(opened, &descriptor).map_err(|cause| refusal(&cause))?
    };

    // SAFETY: the device below keeps wgpu's alive, and a `WgpuHost` keeps the other promises.
    let device = unsafe {
        let hal = wgpu.as_hal::<Vulkan>().expect("the device has its adapter's back end");
        let raw = hal.raw_device().clone();
        let family = hal.queue_family_index();
        Device::from_host(HostDevice::new(instance.clone(), physical, raw, features, family))?
    };
    device.keep_alive(wgpu.clone());
    Ok((device, wgpu, queue))
}

/// What to ask of wgpu, and what the device then has. wgpu enables anisotropy, several indirect
/// draws and timeline semaphores wherever they exist.
fn features(offered: wgpu::Features) -> (wgpu::Features, Features) {
    use wgpu::Features as Wgpu;
    let mut wanted = Wgpu::INDIRECT_FIRST_INSTANCE;
    let mut optional = Features::default();
    let atomics = Wgpu::SHADER_INT64 | Wgpu::SHADER_INT64_ATOMIC_ALL_OPS;
    if offered.contains(atomics) {
        wanted |= atomics;
        optional.core.shader_int64 = vk::TRUE;
        optional.vulkan12.shader_buffer_int64_atomics = vk::TRUE;
    }
    if offered.contains(Wgpu::TEXTURE_COMPRESSION_BC) {
        wanted |= Wgpu::TEXTURE_COMPRESSION_BC;
        optional.core.texture_compression_bc = vk::TRUE;
    }
    (wanted, Features::required().with_optional(&optional))
}
