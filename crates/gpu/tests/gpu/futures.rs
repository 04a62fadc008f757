//! Futures: waited for on the CPU, on the device, and as Rust futures.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Access, Error, Fault, GpuFuture, Result};

use crate::frames::Gate;
use crate::rig::{Rig, sequence};

/// A task that only notes that it was woken.
#[derive(Default)]
struct Task(AtomicBool);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Task {
    fn poll(self: &Arc<Self>, future: &mut GpuFuture) -> Poll<Result<()>> {
        self.0.store(false, Ordering::Relaxed);
        Pin::new(future).poll(&mut Context::from_waker(&Waker::from(self.clone())))
    }

    fn is_woken(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[test]
fn a_future_says_how_far_its_work_has_come() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.upload(&sequence(4)).unwrap();
    let readback = rig.read::<u32>(block.address(), 4).unwrap();
    assert_eq!(rig.submitter.wait(readback.future()), Err(Error::NotSubmitted));

    drop(rig.frame());
    assert_eq!(readback.get(), Err(Error::NotSubmitted));

    let gate = Gate::new(&device);
    gate.submit(&mut rig);
    rig.submitter.poll().unwrap();
    assert_eq!((readback.future().value(), readback.get()), (Ok(1), Err(Error::NotFinished)));

    gate.open();
    rig.submitter.wait(readback.future()).unwrap();
    assert_eq!(readback.get().unwrap(), sequence(4));
}

#[test]
fn a_task_is_woken_by_completion_by_a_reset_and_by_a_lost_device() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let task = Arc::<Task>::default();
    let mut check = |action: &dyn Fn(&mut Rig), outcome| {
        let _block = rig.upload(&sequence(4)).unwrap();
        let mut future = rig.future();
        assert_eq!((task.poll(&mut future), task.is_woken()), (Poll::Pending, false));
        action(&mut rig);
        assert!(task.is_woken());
        assert_eq!(task.poll(&mut future), Poll::Ready(outcome));
    };

    check(&|rig| _ = rig.run(), Ok(()));
    check(&|rig| rig.reset().unwrap(), Err(Error::Cancelled));
    check(&|_| _ = device.inject(Some(Fault::DeviceLost)), Err(Error::DeviceLost));
}

#[test]
fn another_thread_awaits_a_readback() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.upload(&sequence(4)).unwrap();
    let readback = rig.read::<u32>(block.address(), 4).unwrap();
    let waiter = std::thread::spawn(move || {
        futures::executor::block_on(readback.future().clone())?;
        readback.get().map(<[_]>::to_vec)
    });

    rig.run();
    assert_eq!(waiter.join().unwrap(), Ok(sequence(4)));
}

#[test]
fn waiting_in_a_frame_records_the_work_and_a_barrier() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.run();

    let mut frame = rig.frame();
    let _block = rig.upload(&sequence(4)).unwrap();
    frame.wait(&rig.future(), Access::DRAW).unwrap();
    assert_eq!((frame.counters().upload_bytes, frame.counters().barriers), (16, 2));
}
