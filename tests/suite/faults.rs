//! The picture after memory runs out, after the device is lost, and on separate queues.

use primrow::gpu::testing::TestDevice;
use primrow::gpu::{Device, Error, Fault, Submitter};
use primrow::render::{Renderer, Rendering, Settings};
use primrow::{OpenOptions, Runtime, SceneFile, Setup, runtime};
use primrow_tests::{RgbaImage, Tolerance, assert_alike};

const SIZE: [u32; 2] = [96, 54];

/// Hair on animated, skinned and instanced meshes, deformed and drawn.
struct Viewer {
    file: SceneFile,
    runtime: Runtime,
    submitter: Submitter,
}

struct Idle;

impl runtime::Stage for Idle {}

impl Viewer {
    fn new(device: &Device) -> Self {
        // Run from the package's folder, or from the repository's on a machine with no Cargo.
        let folder = std::env::var("CARGO_MANIFEST_DIR").unwrap_or("tests".into());
        let file = SceneFile::open(folder + "/scenes/hair.usda", &OpenOptions::default()).unwrap();

        // Small chunks of staging make a load take several.
        let mut setup = Setup::default();
        setup.options.gpu.staging_bytes = 512;
        let mut runtime = setup.runtime(file.index(), device).unwrap();
        runtime.add_stage(Renderer::new(Settings::new(SIZE))).unwrap();
        Self { file, runtime, submitter: Submitter::new(device).unwrap() }
    }

    fn draw(&mut self, time: f64) -> runtime::Result<RgbaImage> {
        self.file.set_time(time);
        let picture = self.runtime.capture(&mut self.submitter)?.wait(&self.submitter)?;
        Ok(RgbaImage::from_raw(SIZE[0], SIZE[1], picture.color).unwrap())
    }
}

#[test]
fn each_allocation_of_a_load_can_fail_and_the_next_frame_is_right() {
    let device = TestDevice::new();
    let mut viewer = Viewer::new(&device);
    let expected = viewer.draw(6.0).unwrap();

    let mut errors = Vec::new();
    for survivors in 0.. {
        // A new stage makes the next frame load everything again, and keeps the compiled pipelines.
        viewer.runtime.add_stage(Idle).unwrap();
        device.inject(Some(Fault::Allocation(survivors)));
        let outcome = viewer.draw(6.0);
        if device.inject(None) {
            break;
        }
        let Err(runtime::Error::Gpu(error)) = outcome else {
            panic!("fault {survivors} was not reported")
        };
        errors.push(error);
        assert_alike("after_a_fault", &viewer.draw(6.0).unwrap(), &expected, Tolerance::EXACT);
    }
    assert!(errors.contains(&Error::OutOfDeviceMemory) && errors.contains(&Error::OutOfHostMemory));

    drop(viewer);
    device.assert_no_leaks();
}

#[test]
fn a_device_lost_in_mid_frame_is_replaced_and_the_picture_is_right() {
    let lost = TestDevice::new();
    let new = TestDevice::new();
    let mut viewer = Viewer::new(&lost);
    let expected = viewer.draw(6.0).unwrap();
    assert_ne!(viewer.draw(0.0).unwrap(), expected);

    viewer.file.set_time(6.0);
    let frame = viewer.runtime.frame(viewer.submitter.begin().unwrap()).unwrap();
    lost.inject(Some(Fault::DeviceLost));
    assert_eq!(viewer.submitter.submit(frame), Err(Error::DeviceLost));
    assert!(matches!(viewer.draw(6.0), Err(runtime::Error::Gpu(Error::DeviceLost))));

    viewer.runtime.move_to(&new).unwrap();
    viewer.submitter = Submitter::new(&new).unwrap();
    lost.assert_no_leaks();
    assert_alike("on_a_new_device", &viewer.draw(6.0).unwrap(), &expected, Tolerance::EXACT);
    drop(viewer);
    new.assert_no_leaks();
}

#[test]
fn the_picture_is_the_same_with_one_queue_and_with_separate_ones() {
    let devices = [TestDevice::new(), TestDevice::with_separate_queues()];
    println!("{}: queue families {:?}", devices[1].name(), devices[1].sharing_families());
    let [one, separate] = devices.each_ref().map(|device| {
        let mut viewer = Viewer::new(device);
        [3.0, 6.0, 9.0].map(|time| {
            // Frames in flight ahead of each picture would show a missing wait between queues.
            for earlier in [time - 2.0, time - 1.0] {
                viewer.file.set_time(earlier);
                viewer.runtime.run(&mut viewer.submitter).unwrap();
            }
            viewer.draw(time).unwrap()
        })
    });
    assert_ne!(one[0], one[1]);
    for (one, separate) in one.iter().zip(&separate) {
        assert_alike("separate_queues", separate, one, Tolerance::EXACT);
    }
}
