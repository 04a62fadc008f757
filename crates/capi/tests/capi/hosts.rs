//! A host that lends its device and its command buffers.

use std::ffi::c_void;

use primrow::gpu::testing::TestDevice;
use primrow::gpu::vk::{self, Handle};
use primrow::gpu::{Features, Gpu, GpuOptions, Submitter, ash};

use super::*;

pub fn pointer(handle: impl Handle) -> *mut c_void {
    handle.as_raw() as *mut c_void
}

pub fn describe(
    host: &TestDevice,
    entry: &ash::Entry,
    features: &mut Features,
) -> PrimrowHostDevice {
    let load = entry.static_fn().get_instance_proc_addr;
    PrimrowHostDevice {
        get_instance_proc_addr: Some(unsafe {
            std::mem::transmute::<vk::PFN_vkGetInstanceProcAddr, unsafe extern "C" fn()>(load)
        }),
        instance: pointer(host.raw_instance().handle()),
        physical_device: pointer(host.raw_adapter()),
        device: pointer(host.raw().handle()),
        features: PrimrowFeatures {
            core: (&raw mut features.core).cast(),
            vulkan12: (&raw mut features.vulkan12).cast(),
            vulkan13: (&raw mut features.vulkan13).cast(),
        },
        queue_family: host.queue_family(),
        other_families: ptr::null(),
        other_family_count: 0,
    }
}

#[test]
fn a_host_records_a_frame_and_copies_the_points_out() {
    let host = TestDevice::new();
    let entry = unsafe { ash::Entry::load() }.unwrap();
    let mut features = Features::default();
    features.core.depth_clamp = vk::TRUE;
    let lent = describe(&host, &entry, &mut features);
    let status = unsafe { primrow_device_borrow(Some(&lent), Some(&mut MaybeUninit::uninit())) };
    assert!(status == PrimrowStatus::NoDevice && last_error().contains("timelineSemaphore"));

    ok(unsafe { primrow_require_features(lent.features) });
    let device = make(|out| unsafe { primrow_device_borrow(Some(&lent), out) });
    assert_eq!(features.core.depth_clamp, vk::TRUE);
    let mut runtime = Pushed::new().runtime(&device);
    refused(primrow_runtime_step(Some(&mut runtime)), "only the host");
    refused(primrow_runtime_cancel(Some(&mut runtime)), "no frame");

    // A heap of its own stands in for the host's buffer, and that heap's frames for its loop.
    let own = Gpu::new(&host, GpuOptions::default()).unwrap();
    let block = own.allocate(9).unwrap();
    let mut submitter = Submitter::new(&host).unwrap();
    let frame = own.encode(submitter.begin().unwrap()).unwrap();
    ok(unsafe { primrow_runtime_record(Some(&mut runtime), pointer(frame.command_buffer())) });
    ok(primrow_runtime_cancel(Some(&mut runtime)));
    drop(frame);

    let frame = own.encode(submitter.begin().unwrap()).unwrap();
    let commands = frame.command_buffer();
    ok(unsafe { primrow_runtime_record(Some(&mut runtime), pointer(commands)) });
    refused(
        unsafe { primrow_runtime_record(Some(&mut runtime), pointer(commands)) },
        "commit or cancel",
    );
    assert_ne!(get(|out| primrow_runtime_heap(Some(&runtime), out)).set, 0);
    let mut outputs = |array, path: &CStr| {
        list(|out, count| unsafe {
            primrow_runtime_outputs(Some(&mut runtime), array, path.as_ptr(), out, count)
        })
        .to_vec()
    };
    assert!(outputs(PRIMROW_ARRAY_CURVE_STARTS, c"/Scalp").is_empty());
    let points = outputs(PRIMROW_ARRAY_POINTS, c"/Scalp")[0];
    assert_eq!((points.stride, points.size), (12, 36));

    let barrier = [vk::MemoryBarrier2::default()
        .src_stage_mask(vk::PipelineStageFlags2::from_raw(points.stage))
        .src_access_mask(vk::AccessFlags2::from_raw(points.access))
        .dst_stage_mask(vk::PipelineStageFlags2::ALL_TRANSFER)
        .dst_access_mask(vk::AccessFlags2::TRANSFER_READ | vk::AccessFlags2::TRANSFER_WRITE)];
    let to = frame.heap().segments(block.address(), 9).next().unwrap();
    let region = vk::BufferCopy { src_offset: points.offset, dst_offset: to.offset, size: to.size };
    unsafe {
        host.raw().cmd_pipeline_barrier2(
            commands,
            &vk::DependencyInfo::default().memory_barriers(&barrier),
        );
        host.raw().cmd_copy_buffer(
            commands,
            vk::Buffer::from_raw(points.buffer),
            to.buffer,
            &[region],
        );
    }
    let copy = frame.read::<[f32; 3]>(block.address(), 3).unwrap();
    let value = submitter.submit(frame).unwrap();
    ok(unsafe { primrow_runtime_commit(Some(&mut runtime), value) });
    submitter.finish().unwrap();
    ok(unsafe { primrow_device_retire(Some(&device), value) });
    assert_eq!(copy.get().unwrap(), TRIANGLE);
}

#[test]
fn uploads_go_to_a_transfer_buffer_and_idle_buffers_come_back_null() {
    let host = TestDevice::new();
    let entry = unsafe { ash::Entry::load() }.unwrap();
    let mut features = Features::required();
    let lent = describe(&host, &entry, &mut features);
    let with =
        |family: &u32| PrimrowHostDevice { other_families: family, other_family_count: 1, ..lent };
    let out = &mut MaybeUninit::uninit();
    refused(unsafe { primrow_device_borrow(Some(&with(&99)), Some(out)) }, "99");
    let device = make(|out| unsafe { primrow_device_borrow(Some(&with(&lent.queue_family)), out) });
    let mut runtime = Pushed::new().runtime(&device);

    // One queue stands in for all three, and a wait on the host for each semaphore.
    let mut submitter = Submitter::new(&host).unwrap();
    let heaps = [(); 3].map(|()| Gpu::new(&host, GpuOptions::default()).unwrap());
    for expected in [[true, false, true], [false, false, true]] {
        let frames = heaps.each_ref().map(|heap| heap.encode(submitter.begin().unwrap()).unwrap());
        let [transfer, compute, main] = frames.each_ref().map(|it| pointer(it.command_buffer()));
        let mut commands = PrimrowCommands { transfer, compute, main };
        ok(unsafe { primrow_runtime_record_queues(Some(&mut runtime), Some(&mut commands)) });
        let used = [commands.transfer, commands.compute, commands.main].map(|it| !it.is_null());
        assert_eq!(used, expected);

        let values = frames.map(|frame| {
            let value = submitter.submit(frame).unwrap();
            submitter.finish().unwrap();
            value
        });
        ok(unsafe { primrow_runtime_commit(Some(&mut runtime), values[2]) });
    }
}

/// Gives each request memory of its own, and counts them.
struct Counting<'a> {
    device: &'a ash::Device,
    types: vk::PhysicalDeviceMemoryProperties,
    room: u32,
    made: u32,
    freed: u32,
}

unsafe extern "C" fn allocate(
    user: *mut c_void,
    request: *const PrimrowMemoryRequest,
    out: *mut PrimrowAllocation,
) -> bool {
    use vk::MemoryPropertyFlags as Flags;
    let (this, request, out) = unsafe { (&mut *user.cast::<Counting>(), &*request, &mut *out) };
    if this.made == this.room {
        return false;
    }
    let flags = if request.is_host { Flags::HOST_COHERENT } else { Flags::DEVICE_LOCAL };
    let fits = |&index: &u32| {
        request.memory_type_bits >> index & 1 == 1
            && this.types.memory_types[index as usize].property_flags.contains(flags)
    };
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(request.bytes)
        .memory_type_index((0..32).find(fits).unwrap());
    let memory = unsafe { this.device.allocate_memory(&info, None) }.unwrap();
    if request.is_host {
        out.mapped =
            unsafe { this.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) }
                .unwrap();
    }
    out.memory = memory.as_raw();
    this.made += 1;
    true
}

unsafe extern "C" fn free(user: *mut c_void, allocation: *const PrimrowAllocation) {
    let this = unsafe { &mut *user.cast::<Counting>() };
    unsafe { this.device.free_memory(vk::DeviceMemory::from_raw((*allocation).memory), None) };
    this.freed += 1;
}

#[test]
fn all_memory_comes_from_the_hosts_allocator_and_goes_back() {
    let host = TestDevice::new();
    let entry = unsafe { ash::Entry::load() }.unwrap();
    let mut features = Features::required();
    let lent = describe(&host, &entry, &mut features);
    let mut nothing = Features::default();
    ok(unsafe {
        primrow_optional_features(lent.features, describe(&host, &entry, &mut nothing).features)
    });
    assert_eq!(features.vulkan12.draw_indirect_count, vk::FALSE);

    let types =
        unsafe { host.raw_instance().get_physical_device_memory_properties(host.raw_adapter()) };
    let mut counting = Counting { device: host.raw(), types, room: 0, made: 0, freed: 0 };
    let user = &raw mut counting;
    let allocator = PrimrowAllocator {
        user: user.cast(),
        allocate: Some(allocate),
        free: Some(free),
        ..blank()
    };
    let halved = PrimrowAllocator { free: None, ..allocator };
    let out = &mut MaybeUninit::uninit();
    refused(
        unsafe { primrow_device_borrow_with(Some(&lent), &halved, Some(out)) },
        "`free` is null",
    );
    let device = make(|out| unsafe { primrow_device_borrow_with(Some(&lent), &allocator, out) });
    let mut runtime = Pushed::new().runtime(&device);

    let own = Gpu::new(&host, GpuOptions::default()).unwrap();
    let mut submitter = Submitter::new(&host).unwrap();
    let frame = own.encode(submitter.begin().unwrap()).unwrap();
    let commands = pointer(frame.command_buffer());
    let status = unsafe { primrow_runtime_record(Some(&mut runtime), commands) };
    assert_eq!(status, PrimrowStatus::OutOfMemory);
    unsafe { (*user).room = 9 };
    ok(unsafe { primrow_runtime_record(Some(&mut runtime), commands) });
    ok(unsafe { primrow_runtime_commit(Some(&mut runtime), submitter.submit(frame).unwrap()) });
    submitter.finish().unwrap();

    // A page, and a chunk of staging.
    assert_eq!(unsafe { ((*user).made, (*user).freed) }, (2, 0));
    drop((runtime, device));
    assert_eq!(counting.freed, 2);
}
