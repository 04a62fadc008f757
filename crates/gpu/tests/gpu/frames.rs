//! Frames as transactions, and their timings.

use std::time::Duration;

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Counters, Device, Error, vk};

use crate::rig::{Rig, sequence, step};

/// Holds frames back on the device until the host opens it.
pub struct Gate<'a> {
    device: &'a Device,
    semaphore: vk::Semaphore,
}

impl<'a> Gate<'a> {
    pub fn new(device: &'a Device) -> Self {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        Self { device, semaphore: unsafe { device.raw().create_semaphore(&info, None) }.unwrap() }
    }

    /// Submits what is queued, behind the gate.
    pub fn submit(&self, rig: &mut Rig) {
        let wait = vk::SemaphoreSubmitInfo::default().semaphore(self.semaphore).value(1);
        let waits = [wait.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let frame = rig.frame();
        // SAFETY: the semaphore is this device's, and is signalled before it is destroyed.
        unsafe { rig.submitter.submit_with(frame, &waits, &[]) }.unwrap();
    }

    /// Lets the frames run, and waits for them without telling the device so.
    pub fn open(self) {}
}

impl Drop for Gate<'_> {
    fn drop(&mut self) {
        let info = vk::SemaphoreSignalInfo::default().semaphore(self.semaphore).value(1);
        let raw = self.device.raw();
        // SAFETY: the value rises, and the frames that wait for it finish before it is destroyed.
        unsafe {
            raw.signal_semaphore(&info).unwrap();
            self.device.with_queue(|queue| raw.queue_wait_idle(queue)).unwrap().unwrap();
            raw.destroy_semaphore(self.semaphore, None);
        }
    }
}

#[test]
fn an_unchanged_frame_records_nothing() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let _block = rig.upload(&sequence(10)).unwrap();
    assert_ne!(rig.run(), Counters::default());
    assert_eq!(rig.run(), Counters::default());
}

#[test]
fn the_work_of_dropped_frames_runs_once_and_in_order() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.upload(&[1_u32, 2]).unwrap();
    rig.step(block.address(), 2).unwrap();
    drop(rig.frame());

    // This write follows the first step, and the page grows in between.
    rig.write(block.address(), &[10_u32]).unwrap();
    let _large = rig.allocate(200_000).unwrap();
    rig.step(block.address(), 2).unwrap();
    drop(rig.frame());

    assert_eq!(rig.contents(&block), [step(10), step(step(2))]);
    assert_eq!(rig.run(), Counters::default());
}

#[test]
fn many_dropped_frames_ask_for_a_reset_which_empties_the_heap() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let old = rig.upload(&sequence(10)).unwrap();
    let future = rig.future();
    for _ in 0..17 {
        assert!(!rig.needs_reset());
        drop(rig.frame());
    }
    assert!(rig.needs_reset());

    rig.reset().unwrap();
    assert_eq!((future.status(), rig.needs_reset()), (Err(Error::Cancelled), false));
    let new = rig.upload(&[7_u32; 10]).unwrap();
    assert_eq!(new.address(), old.address());

    // The old block has no claim on the new heap.
    drop(old);
    rig.run();
    let _other = rig.upload(&[8_u32; 10]).unwrap();
    assert_eq!(rig.contents(&new), [7; 10]);
}

#[test]
fn one_frame_is_open_at_a_time() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let frame = rig.frame();
    let commands = rig.submitter.begin().unwrap();
    assert!(matches!(rig.encode(commands), Err(Error::Misuse(_))));
    assert!(matches!(rig.reset(), Err(Error::Misuse(_))));
    assert_eq!(rig.submitter.submit(frame), Ok(1));
}

#[test]
fn objects_outlive_the_frames_in_flight_that_use_them() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.upload(&sequence(10)).unwrap();
    rig.step(block.address(), 10).unwrap();
    let gate = Gate::new(&device);
    gate.submit(&mut rig);

    let Rig { gpu, submitter } = rig;
    let in_flight = device.live();
    drop(gpu);
    submitter.poll().unwrap();
    assert_eq!(device.live(), in_flight);

    gate.open();
    submitter.poll().unwrap();
    assert_eq!(device.live().bytes, 0);
}

#[test]
fn two_heaps_share_a_device() {
    let device = TestDevice::new();
    let mut rigs = [Rig::new(&device), Rig::new(&device)];
    let blocks = [rigs[0].upload(&[1_u32]).unwrap(), rigs[1].upload(&[2_u32]).unwrap()];
    let frames = rigs.each_mut().map(Rig::frame);
    for (rig, frame) in rigs.iter_mut().zip(frames).rev() {
        rig.submitter.submit(frame).unwrap();
    }
    assert_eq!([rigs[0].contents(&blocks[0]), rigs[1].contents(&blocks[1])], [[1], [2]]);
}

#[test]
fn scopes_are_timed_only_on_request_and_reported_once() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.allocate(100_000).unwrap();
    let queue = |rig: &Rig| {
        let _outer = rig.scope("outer").unwrap();
        rig.fill(block.address(), block.words(), 1).unwrap();
        let _inner = rig.scope("inner").unwrap();
        rig.step(block.address(), block.words()).unwrap();
    };
    queue(&rig);
    rig.run();
    assert_eq!(rig.take_timings().unwrap(), []);

    rig.set_timing(true);
    queue(&rig);
    drop(rig.frame());
    assert_eq!(rig.take_timings().unwrap(), []);
    rig.run();

    let [inner, outer] = rig.take_timings().unwrap()[..] else { panic!("two scopes ended") };
    assert_eq!([inner.name, outer.name], ["inner", "outer"]);
    assert!(Duration::ZERO < inner.duration && inner.duration <= outer.duration);
    assert_eq!(rig.take_timings().unwrap(), []);
}
