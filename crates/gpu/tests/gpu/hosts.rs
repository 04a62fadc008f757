//! A device that a host lends.

use std::ffi::CStr;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{
    Allocation, Allocator, CommandBuffer, Device, Error, Features, Gpu, GpuOptions, HostDevice,
    Memory, MemoryRequest, Result, Submitter, ash, vk,
};

use crate::rig::{sequence, tiny};

/// The host's handles, without the functions that submit, wait or reach a queue: a call aborts.
fn lend(host: &Device) -> HostDevice {
    let instance = host.raw_instance().clone();
    let handle = host.raw().handle();
    let load = |name: &CStr| {
        let text = name.to_string_lossy();
        let is_withheld = ["Queue", "Wait", "Semaphore"].iter().any(|part| text.contains(part));
        // SAFETY: the device belongs to the instance.
        let function = unsafe { instance.get_device_proc_addr(handle, name.as_ptr()) };
        function.filter(|_| !is_withheld).map_or(ptr::null(), |function| function as *const _)
    };
    // SAFETY: the functions are this device's.
    let device = unsafe { ash::Device::load_with(load, handle) };

    HostDevice::new(instance, host.raw_adapter(), device, Features::required(), host.queue_family())
}

fn borrow(host: HostDevice) -> Result<Device> {
    // SAFETY: each test's host outlives what it lends, and runs each frame to its end.
    unsafe { Device::from_host(host) }
}

/// Runs a frame as a host would, and commits it without reporting that it has finished.
fn run(host: &Device, gpu: &Gpu, value: u64) {
    let raw = host.raw();
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(host.queue_family());
    // SAFETY: the buffer is begun, recorded, ended and submitted once, and outlives its run.
    unsafe {
        let pool = raw.create_command_pool(&info, None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
        let buffers = raw.allocate_command_buffers(&info.command_buffer_count(1)).unwrap();
        raw.begin_command_buffer(buffers[0], &Default::default()).unwrap();
        let frame = gpu.encode(CommandBuffer::from_raw(buffers[0])).unwrap();
        raw.end_command_buffer(buffers[0]).unwrap();

        let submits = [vk::SubmitInfo::default().command_buffers(&buffers)];
        let submit = |queue| {
            raw.queue_submit(queue, &submits, vk::Fence::null())?;
            raw.queue_wait_idle(queue)
        };
        host.with_queue(submit).unwrap().unwrap();
        frame.commit(value);
        raw.destroy_command_pool(pool, None);
    }
}

/// Gives each request memory of its own, and counts what is outstanding.
struct Counting(ash::Device, vk::PhysicalDeviceMemoryProperties, Arc<AtomicU64>);

// SAFETY: each allocation is new memory of a fitting type, mapped if it is the host's.
unsafe impl Allocator for Counting {
    fn allocate(&mut self, request: &MemoryRequest) -> Result<Allocation> {
        use vk::MemoryPropertyFlags as Flags;
        let is_host = request.memory == Memory::Host;
        let flags = if is_host { Flags::HOST_COHERENT } else { Flags::DEVICE_LOCAL };
        let fits = |&index: &u32| {
            request.requirements.memory_type_bits >> index & 1 == 1
                && self.1.memory_types[index as usize].property_flags.contains(flags)
        };
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(request.requirements.size)
            .memory_type_index((0..32).find(fits).unwrap());

        // SAFETY: the type exists, and coherent memory can be mapped.
        unsafe {
            let memory = self.0.allocate_memory(&info, None)?;
            let map = || self.0.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default());
            let mapped =
                is_host.then(map).transpose()?.and_then(|start| NonNull::new(start.cast()));
            self.2.fetch_add(1, Relaxed);
            Ok(Allocation { memory, offset: 0, mapped, token: Box::new(()) })
        }
    }

    fn free(&mut self, allocation: Allocation) {
        self.2.fetch_sub(1, Relaxed);
        // SAFETY: the device has finished with it.
        unsafe { self.0.free_memory(allocation.memory, None) };
    }
}

#[test]
fn what_a_host_left_out_is_named() {
    let host = TestDevice::new();
    // SAFETY: the adapter belongs to the instance.
    assert_eq!(unsafe { Features::lacking(host.raw_instance(), host.raw_adapter()) }, [""; 0]);

    let mut lent = lend(&host);
    lent.features.vulkan12.timeline_semaphore = vk::FALSE;
    lent.features.vulkan13.dynamic_rendering = vk::FALSE;
    lent.queue_families.clear();
    assert_eq!(
        borrow(lent).err().unwrap().to_string(),
        "the Vulkan device lacks timelineSemaphore, dynamicRendering, \
         a queue for both graphics and compute"
    );

    let mut lent = lend(&host);
    lent.queue_families = vec![99];
    assert!(matches!(borrow(lent), Err(Error::Misuse(_))));
}

#[test]
fn draw_indirect_count_is_asked_for_only_where_it_is_offered() {
    let mut offered = Features::required();
    let is_on = |offered| Features::required().with_optional(&offered).vulkan12.draw_indirect_count;
    assert_eq!(is_on(offered), vk::TRUE);
    offered.vulkan12.draw_indirect_count = vk::FALSE;
    assert_eq!((is_on(offered), offered.missing()), (vk::FALSE, Vec::new()));
}

#[test]
fn pages_have_device_addresses_on_request() {
    let host = TestDevice::new();
    let mut options = GpuOptions::default();
    options.buffer_usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
    let lacking = Error::Unsupported(vec!["bufferDeviceAddress".to_owned()]);
    assert_eq!(Gpu::new(&host, options).err(), Some(lacking));

    let mut features = Features::required();
    features.vulkan12.buffer_device_address = vk::TRUE;
    let enabled = features;
    let instance = host.raw_instance();
    let family = host.queue_family();
    let queues =
        [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let info = features.enable(vk::DeviceCreateInfo::default().queue_create_infos(&queues));
    // SAFETY: Vulkan 1.3 has the feature. Nothing is submitted, and all is dropped before the device.
    unsafe {
        let raw = instance.create_device(host.raw_adapter(), &info, None).unwrap();
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let pool = raw.create_command_pool(&pool, None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
        let commands = raw.allocate_command_buffers(&info.command_buffer_count(1)).unwrap()[0];
        raw.begin_command_buffer(commands, &Default::default()).unwrap();

        let lent =
            HostDevice::new(instance.clone(), host.raw_adapter(), raw.clone(), enabled, family);
        let gpu = Gpu::new(&borrow(lent).unwrap(), options).unwrap();
        let frame = gpu.encode(CommandBuffer::from_raw(commands)).unwrap();
        let buffer = frame.heap().segments(0, 1).next().unwrap().buffer;
        // The layers would report a missing usage, or memory without its flag.
        assert_ne!(
            raw.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)),
            0
        );

        raw.destroy_command_pool(pool, None);
        drop((frame, gpu));
        raw.destroy_device(None);
    }
}

#[test]
fn features_can_describe_one_device_after_another() {
    let mut features = Features::required();
    for _ in 0..2 {
        let first = features.enable(vk::DeviceCreateInfo::default()).p_next;
        // SAFETY: each link is one of `features`, and starts as this struct does.
        let link = |next: *const vk::BaseInStructure<'static>| unsafe { next.as_ref() };
        let chain = std::iter::successors(link(first.cast()), |each| link(each.p_next));
        assert_eq!(chain.take(9).count(), 2);
    }
}

#[test]
fn a_borrowed_device_has_no_queue_to_offer() {
    let host = TestDevice::new();
    let device = borrow(lend(&host)).unwrap();
    assert!(matches!(Submitter::new(&device), Err(Error::Misuse(_))));
    assert!(matches!(device.with_queue(|_| ()), Err(Error::Misuse(_))));
}

#[test]
fn results_arrive_when_the_host_reports_their_value() {
    let host = TestDevice::new();
    let device = borrow(lend(&host)).unwrap();
    let gpu = Gpu::new(&device, GpuOptions::default()).unwrap();
    let block = gpu.upload(&sequence(10)).unwrap();
    let readback = gpu.read::<u32>(block.address(), 10).unwrap();
    run(&host, &gpu, 50);

    device.retire(49);
    assert_eq!((readback.future().value(), readback.get()), (Ok(50), Err(Error::NotFinished)));
    device.retire(50);
    assert_eq!(readback.get().unwrap(), sequence(10));
}

#[test]
fn memory_comes_from_the_hosts_allocator_and_is_recycled_by_its_timeline() {
    let host = TestDevice::new();
    let count = Arc::new(AtomicU64::new(0));
    // SAFETY: the adapter belongs to the instance.
    let types =
        unsafe { host.raw_instance().get_physical_device_memory_properties(host.raw_adapter()) };
    let mut lent = lend(&host);
    lent.allocator = Some(Box::new(Counting(host.raw().clone(), types, count.clone())));
    let device = borrow(lent).unwrap();
    let gpu = Gpu::new(&device, tiny()).unwrap();
    let block = gpu.allocate(4).unwrap();

    // One page, and a chunk of staging for each frame that the host has not reported.
    let mut counts = Vec::new();
    for (value, reported) in [(1, 0), (2, 0), (3, 0), (4, 2), (5, 2), (6, 2)] {
        device.retire(reported);
        gpu.write(block.address(), &sequence(4)).unwrap();
        run(&host, &gpu, value);
        counts.push(count.load(Relaxed));
    }
    assert_eq!(counts, [2, 3, 4, 4, 4, 5]);

    drop((block, gpu));
    device.retire(5);
    assert_eq!(count.load(Relaxed), 5);
    drop(device);
    assert_eq!(count.load(Relaxed), 0);
}
