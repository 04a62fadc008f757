//! Frames that span a transfer, a compute and the main queue.

use primrow_gpu::QueueKind::{Compute, Main, Transfer};
use primrow_gpu::testing::TestDevice;
use primrow_gpu::{QueueKind, vk};

use crate::passes::{picture, target};
use crate::rig::{Rig, step};

fn submit(rig: &mut Rig) -> Vec<QueueKind> {
    let frame = rig.frame();
    let queues = frame.parts().map(|(queue, _)| queue).collect();
    rig.submitter.submit(frame).unwrap();
    queues
}

#[test]
fn work_goes_to_the_first_queue_that_can_run_it_in_order() {
    let device = TestDevice::with_separate_queues();
    let mut rig = Rig::new(&device);
    let block = rig.upload(&[1_u32]).unwrap();
    assert_eq!(submit(&mut rig), [Transfer, Main]);
    assert_eq!(submit(&mut rig), [Main]);

    rig.step(block.address(), 1).unwrap();
    assert_eq!(submit(&mut rig), [Compute, Main]);

    let other = rig.upload(&[2_u32]).unwrap();
    rig.step(other.address(), 1).unwrap();
    assert_eq!(submit(&mut rig), [Transfer, Compute, Main]);

    let _image = target(&rig, 1);
    rig.step(block.address(), 1).unwrap();
    assert_eq!(submit(&mut rig), [Main]);
    assert_eq!([rig.contents(&block), rig.contents(&other)], [[step(step(1))], [step(2)]]);
}

#[test]
fn one_queue_is_the_default() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.upload(&[1_u32]).unwrap();
    rig.step(block.address(), 1).unwrap();
    assert_eq!((submit(&mut rig), device.sharing_families().len()), (vec![Main], 1));
}

#[test]
fn the_picture_is_the_same_on_separate_queues() {
    let one = TestDevice::new();
    let separate = TestDevice::with_separate_queues();
    assert_eq!(picture(&mut Rig::new(&one)), picture(&mut Rig::new(&separate)));

    // SAFETY: the adapter belongs to the instance.
    let families = unsafe {
        separate.raw_instance().get_physical_device_queue_family_properties(separate.raw_adapter())
    };
    let others = families.iter().any(|each| !each.queue_flags.contains(vk::QueueFlags::GRAPHICS));
    assert_eq!(separate.sharing_families().len() > 1, others);
}
