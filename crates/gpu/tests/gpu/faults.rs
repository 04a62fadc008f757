//! Running out of memory and losing the device.

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Error, Fault, Result, UploadMethod};

use crate::passes::{PICTURE, picture};
use crate::rig::{Rig, by, sequence, step, tiny};

/// Makes a call, and again if memory runs out: a call that fails must have changed nothing.
fn retried<T>(errors: &mut Vec<Error>, mut call: impl FnMut() -> Result<T>) -> T {
    call().inspect_err(|error| errors.push(error.clone())).or_else(|_| call()).unwrap()
}

/// Uses the heap in every way that takes memory, checks the results, and returns the errors met.
fn work(rig: &mut Rig) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut expected = sequence(1200);
    let mut block = retried(&mut errors, || rig.upload(&expected));
    retried(&mut errors, || rig.submitter.run(&rig.gpu));

    for index in [0, 500, 900] {
        expected[index] = 0;
        retried(&mut errors, || rig.write(block.address() + index as u32, &[0_u32]));
    }
    retried(&mut errors, || rig.resize(&mut block, 1500));
    expected.resize(1500, 5);
    let fill = |_: &[_], rows: &mut [u32]| rows.fill(5);
    retried(&mut errors, || {
        rig.upload_rows(block.address(), 1500, &[1200..1400, 1400..1500], fill)
    });
    rig.step(block.address(), 1500).unwrap();

    let readback = retried(&mut errors, || rig.read::<u32>(block.address(), 1500));
    retried(&mut errors, || rig.submitter.run(&rig.gpu));
    assert!(readback.get().unwrap().iter().copied().eq(expected.into_iter().map(step)));
    errors
}

/// Runs `scenario` with each of its steps of one kind failing in turn, and returns the errors.
fn fail_each(kind: fn(u64) -> Fault, scenario: fn(&mut Rig) -> Vec<Error>) -> Vec<Error> {
    let device = TestDevice::new();
    let mut all = Vec::new();
    for survivors in 0.. {
        let options = by(UploadMethod::Scatter, tiny());
        let mut rig = Rig::with(&device, options);
        device.inject(Some(kind(survivors)));
        let errors = scenario(&mut rig);
        if device.inject(None) {
            assert_eq!(errors, []);
            break;
        }
        assert_eq!(errors.len(), 1, "the fault after {survivors} was not reported once");
        all.extend(errors);
    }
    device.assert_no_leaks();
    all
}

fn draw(rig: &mut Rig) -> Vec<Error> {
    let mut errors = Vec::new();
    assert_eq!(retried(&mut errors, || picture(rig)), PICTURE.as_flattened());
    errors
}

#[test]
fn each_allocation_can_fail_and_be_retried() {
    for scenario in [work, draw] {
        let errors = fail_each(Fault::Allocation, scenario);
        assert!(errors.contains(&Error::OutOfDeviceMemory), "{errors:?}");
        assert!(errors.contains(&Error::OutOfHostMemory), "{errors:?}");
    }
}

#[test]
fn each_object_can_fail_and_be_retried() {
    for scenario in [work, draw] {
        assert!(fail_each(Fault::Object, scenario).len() > 10);
    }
}

#[test]
fn a_device_lost_in_mid_frame_fails_everything_and_leaks_nothing() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.upload(&sequence(10)).unwrap();
    let finished = rig.read::<u32>(block.address(), 10).unwrap();
    rig.run();
    rig.step(block.address(), 10).unwrap();
    rig.submit();

    let unfinished = rig.read::<u32>(block.address(), 10).unwrap();
    let frame = rig.frame();
    device.inject(Some(Fault::DeviceLost));
    assert!(device.is_lost());
    assert_eq!(rig.submitter.submit(frame), Err(Error::DeviceLost));
    assert_eq!(rig.submitter.wait(unfinished.future()), Err(Error::DeviceLost));
    assert_eq!(picture(&mut rig), Err(Error::DeviceLost));
    assert_eq!(finished.get().unwrap(), sequence(10));

    drop((rig, block, finished, unfinished));
    device.assert_no_leaks();
}
