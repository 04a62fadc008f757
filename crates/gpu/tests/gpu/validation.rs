//! Proof that the checks which every test leans on can fail.

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Access, Device, vk};

use crate::rig::{Rig, sequence};

/// Copies uploaded words with a raw command, and returns the copy.
fn copy_after_upload(device: &Device, with_barrier: bool) -> Vec<u32> {
    let mut rig = Rig::new(device);
    let from = rig.upload(&sequence(4)).unwrap();
    let to = rig.allocate(4).unwrap();
    let future = rig.future();
    let mut frame = rig.frame();
    if with_barrier {
        frame.wait(&future, Access::ANY).unwrap();
    }

    let heap = frame.heap();
    let [source, target] = [&from, &to].map(|block| heap.segments(block.address(), 4).next());
    let source = source.unwrap();
    let target = target.unwrap();
    let region = vk::BufferCopy { src_offset: source.offset, dst_offset: target.offset, size: 16 };
    // SAFETY: both ranges lie in the page, and they don't overlap.
    unsafe {
        device.raw().cmd_copy_buffer(
            frame.command_buffer(),
            source.buffer,
            target.buffer,
            &[region],
        )
    };
    rig.submitter.submit(frame).unwrap();
    rig.contents(&to)
}

#[test]
fn a_missing_barrier_is_reported() {
    let device = TestDevice::new();
    assert_eq!(copy_after_upload(&device, true), sequence(4));
    assert_eq!(device.take_messages(), [""; 0]);

    copy_after_upload(&device, false);
    let messages = device.take_messages();
    assert!(messages.iter().any(|text| text.contains("READ_AFTER_WRITE")), "{messages:?}");
}

#[test]
#[should_panic(expected = "validation failed")]
fn a_message_fails_the_test() {
    copy_after_upload(&TestDevice::new(), false);
}

#[test]
#[should_panic(expected = "still alive")]
fn a_leak_fails_the_test() {
    let device = TestDevice::new();
    let _rig = Rig::new(&device);
    device.assert_no_leaks();
}
