//! What uploads cost, and the staging memory that carries them.

use std::ops::Range;

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Block, Error, GpuOptions, UploadMethod, vk};

use crate::rig::{METHODS, Rig, by, sequence, sized, tiny};

fn number_rows(rig: &Rig, table: &Block, dirty: &[Range<u32>]) -> primrow_gpu::Result<()> {
    rig.upload_rows(table.address(), table.words() / 4, dirty, |rows, staged: &mut [[u32; 4]]| {
        let rows = rows.iter().cloned().flatten();
        staged.iter_mut().zip(rows).for_each(|(staged, row)| *staged = [row; 4]);
    })
}

#[test]
fn each_method_sends_what_it_says() {
    let device = TestDevice::new();
    let cases = [
        (UploadMethod::Regions, [3 * 16, 2, 3, 0]),
        (UploadMethod::Scatter, [3 * 20, 1, 3, 1]),
        (UploadMethod::Whole, [100_000 * 16, 1, 100_000, 0]),
        (UploadMethod::Auto, [3 * 16, 2, 3, 0]),
    ];
    for (upload_method, expected) in cases {
        let mut rig = Rig::with(&device, by(upload_method, GpuOptions::default()));
        let table = rig.allocate(400_000).unwrap();
        number_rows(&rig, &table, &[5..6, 6..7, 90_000..90_001]).unwrap();

        let sent = rig.run();
        assert_eq!([sent.upload_bytes, sent.regions, sent.rows, sent.scatters], expected);
        assert_eq!((sent.copies, sent.dispatches), (1, 0));
        assert_eq!(rig.fetch::<u32>(table.address() + 360_000, 4), [90_000; 4]);
    }
}

#[test]
fn dirty_rows_must_be_sorted_and_in_the_table() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let table = rig.allocate(40).unwrap();
    for dirty in [[4..5, 2..3], [1..4, 3..5], [0..1, 9..11]] {
        assert!(matches!(number_rows(&rig, &table, &dirty), Err(Error::Misuse(_))));
    }
    assert_eq!(rig.run().upload_bytes, 0);
}

#[test]
fn data_may_be_larger_than_staging_and_than_a_page() {
    let device = TestDevice::new();
    for upload_method in METHODS {
        let mut rig = Rig::with(&device, by(upload_method, tiny()));
        let table = rig.upload(&sequence(6000)).unwrap();
        assert_eq!(rig.contents(&table), sequence(6000));

        number_rows(&rig, &table, &[0..700, 700..1500]).unwrap();
        assert_eq!(rig.contents(&table), Vec::from_iter((0..6000).map(|word| word / 4)));
    }
}

#[test]
fn rows_are_copied_when_the_heap_has_no_room_to_scatter_them() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, by(UploadMethod::Scatter, tiny()));
    let table = rig.allocate(16_000).unwrap();
    number_rows(&rig, &table, &[0..2000, 2000..4000]).unwrap();
    assert_eq!(rig.contents(&table), Vec::from_iter((0..16_000).map(|word| word / 4)));
}

#[test]
fn many_small_blocks_from_many_threads_make_one_region() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let upload = |thread: u32| -> Vec<_> {
        (0..5000).map(|n| rig.upload(&[thread, n, 7]).unwrap()).collect()
    };
    let blocks = std::thread::scope(|scope| {
        [0, 1, 2, 3].map(|thread| scope.spawn(move || upload(thread))).map(|t| t.join().unwrap())
    });

    let sent = rig.run();
    assert_eq!((sent.regions, sent.scatters, sent.upload_bytes), (1, 0, 20_000 * 16));
    let heap = rig.fetch::<u32>(0, 80_004);
    for (thread, blocks) in (0..).zip(&blocks) {
        for (n, block) in (0..).zip(blocks) {
            assert_eq!(heap[block.address() as usize..][..3], [thread, n, 7]);
        }
    }
}

#[test]
fn scattered_small_writes_get_no_region_each_on_hardware() {
    let device = TestDevice::new();
    let is_hardware = device.properties().device_type != vk::PhysicalDeviceType::CPU;
    let upload_method = if is_hardware { UploadMethod::Auto } else { UploadMethod::Scatter };
    let mut rig = Rig::with(&device, by(upload_method, GpuOptions::default()));
    let mut expected = vec![0; 64_000];
    let table = rig.upload(&expected).unwrap();
    rig.run();

    // Whole quads share an index; anything else needs one for each word.
    for (offset, words, bytes) in [(0, 8, 40), (1, 3, 24)] {
        for n in 0..1000 {
            let start = n * 7 % 1000 * 64 + offset;
            let data = vec![n + offset; words];
            rig.write(table.address() + start, &data).unwrap();
            expected[start as usize..][..words].copy_from_slice(&data);
        }
        let sent = rig.run();
        assert_eq!((sent.regions, sent.scatters, sent.upload_bytes), (1, 1, 1000 * bytes));
        assert!(rig.contents(&table) == expected);
    }
}

/// Validation can't see host writes. So the device is held back, with every frame in flight, while
/// the host goes on staging; each frame must then still find its own data.
#[test]
fn staging_is_not_reused_while_its_frame_is_in_flight() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, tiny());
    rig.submitter = primrow_gpu::Submitter::with_frames_in_flight(&device, 64).unwrap();
    let gate = crate::frames::Gate::new(&device);

    // Forty frames outlast the age at which idle chunks are freed.
    let mut blocks = Vec::new();
    for number in 0..40_u32 {
        blocks.push(rig.upload(&[number; 64]).unwrap());
        gate.submit(&mut rig);
    }
    assert_eq!(rig.future().status(), Err(Error::NotSubmitted));
    gate.open();

    for (number, block) in (0..).zip(&blocks) {
        assert_eq!(rig.contents(block), [number; 64]);
    }
}

#[test]
fn a_readback_keeps_its_data_while_later_frames_run() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, tiny());
    let block = rig.upload(&sequence(64)).unwrap();
    let readback = rig.read::<u32>(block.address(), 64).unwrap();
    rig.run();
    for number in 0..40_u32 {
        rig.write(block.address(), &[number; 64]).unwrap();
        rig.run();
    }
    assert_eq!(readback.get().unwrap(), sequence(64));
}

#[test]
fn steady_frames_allocate_nothing_and_the_staging_of_a_load_is_given_back() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, sized(1 << 30, 4096));
    let block = rig.upload(&sequence(250_000)).unwrap();
    rig.run();
    let loaded = device.live();

    let mut play = || {
        for _ in 0..40 {
            rig.write(block.address(), &sequence(16)).unwrap();
            rig.run();
        }
    };
    play();
    assert!(device.live().bytes + 900_000 < loaded.bytes);

    device.inject(Some(primrow_gpu::Fault::Object(0)));
    play();
    assert!(device.inject(None), "a steady frame created an object");
}
