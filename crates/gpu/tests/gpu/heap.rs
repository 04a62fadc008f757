//! Blocks, pages and growth.

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Error, Fault};

use crate::rig::{Rig, kernel, sequence, sized, step, tiny};

#[test]
fn blocks_are_aligned_counted_and_never_null() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let blocks = [1, 5, 8].map(|words| rig.allocate(words).unwrap());
    assert_eq!(blocks.each_ref().map(|block| block.address()), [4, 8, 16]);
    assert_eq!((rig.usage().blocks, rig.usage().bytes), (3, 56));
    assert_eq!(rig.allocate(0).unwrap().address(), 0);
    assert_eq!(rig.fetch::<u32>(0, 4), [0; 4]);

    drop(blocks);
    assert_eq!((rig.usage().blocks, rig.usage().bytes), (0, 0));
}

#[test]
fn a_dropped_block_is_reused_only_after_its_work_is_committed() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let address = rig.upload(&[1_u32, 2, 3, 4]).unwrap().address();
    let readback = rig.read::<u32>(address, 4).unwrap();

    drop(rig.frame());
    let other = rig.upload(&[9_u32; 4]).unwrap();
    assert_ne!(other.address(), address);

    rig.run();
    assert_eq!(readback.get().unwrap(), [1, 2, 3, 4]);
    assert_eq!(rig.allocate(4).unwrap().address(), address);
}

#[test]
fn kernels_reach_every_page_however_many_there_are() {
    let device = TestDevice::new();
    for pages in [1, 2, 3, 5, 16] {
        let mut rig = Rig::with(&device, tiny());
        let words = pages * rig.page_words() - 4;
        let block = rig.upload(&sequence(words)).unwrap();
        rig.step(block.address(), words).unwrap();

        assert_eq!(rig.contents(&block), Vec::from_iter((1..=words).map(step)));
        assert_eq!(rig.heap().unwrap().segments(block.address(), words).count(), pages as usize);
    }
}

#[test]
fn a_block_that_fits_a_page_lies_in_one() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, tiny());
    let blocks: Vec<_> = (0..10).map(|_| rig.allocate(700).unwrap()).collect();
    rig.run();
    let heap = rig.heap().unwrap();
    assert!(blocks.iter().all(|block| heap.segments(block.address(), 700).count() == 1));
}

#[test]
fn a_full_heap_is_an_error_that_passes() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, tiny());
    let most = rig.allocate(16_000).unwrap();
    let full = Error::HeapFull { requested: 4000, limit: 65_536 };
    assert_eq!(rig.upload(&sequence(1000)).unwrap_err(), full);
    assert!(matches!(rig.allocate(u32::MAX), Err(Error::HeapFull { .. })));

    drop(most);
    rig.run();
    let block = rig.upload(&sequence(1000)).unwrap();
    assert_eq!(rig.contents(&block), sequence(1000));
}

#[test]
fn growth_keeps_contents_and_changes_the_generation() {
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, sized(1 << 20, 4 << 20));
    let mut blocks = Vec::new();
    let mut generations = Vec::new();
    for _ in 0..30 {
        let block = rig.upload(&sequence(20_000)).unwrap();
        rig.step(block.address(), block.words()).unwrap();
        blocks.push(block);
        rig.submit();
        generations.push(rig.heap().unwrap().generation());
    }

    let expected = Vec::from_iter((1..=20_000).map(step));
    assert!(blocks.iter().all(|block| rig.contents(block) == expected));
    assert_eq!(rig.heap().unwrap().generation(), generations[29]);
    generations.dedup();
    assert_eq!(generations.len(), 8, "three pages appear; two double twice, and the third once");
}

#[test]
fn growths_run_in_order_when_a_frame_fails_between_them() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let first = rig.upload(&sequence(100)).unwrap();
    rig.run();

    // The page, its set's layout and its pool are made; the kernel's pipeline is not.
    let _second = rig.allocate(100_000).unwrap();
    rig.step(first.address(), 100).unwrap();
    let commands = rig.submitter.begin().unwrap();
    let before = rig.heap().unwrap().generation();
    device.inject(Some(Fault::Object(3)));
    assert_eq!(rig.encode(commands).err(), Some(Error::OutOfHostMemory));
    assert_ne!(rig.heap().unwrap().generation(), before);

    let _third = rig.allocate(1_000_000).unwrap();
    assert_eq!(rig.contents(&first), Vec::from_iter((1..=100).map(step)));
}

#[test]
fn ranges_beyond_the_heap_are_refused() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.upload(&sequence(8)).unwrap();
    let at = block.address();
    let outcomes = [
        rig.write(at + 8, &[1_u32]),
        rig.write(u32::MAX, &[1_u32, 2]),
        rig.fill(at, 9, 0),
        rig.copy(at, at + 6, 4),
        rig.copy(at, at + 2, 4),
        rig.read::<u32>(at, usize::MAX).map(drop),
    ];
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Misuse(_)))));
    assert_eq!(rig.contents(&block), sequence(8));
}

#[test]
fn records_and_atomics_work_across_pages() {
    let total = kernel(
        "#record aligned
        struct Item { position: vec3f, count: u32 }
        var<immediate> job: vec4u;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            if thread_index(id) >= job.z { return; }
            let item = load_Item(job.x + thread_index(id) * Item_WORDS);
            atomic_add(job.y, item.count);
            atomic_max(job.y + 1u, u32(item.position.y));
        }",
    );
    let device = TestDevice::new();
    let mut rig = Rig::with(&device, tiny());
    let items: Vec<_> = (0..900_u16).map(|n| [0, f32::from(n).to_bits(), 0, n.into()]).collect();
    let items = rig.upload(&items).unwrap();
    let sums = rig.upload(&[0_u32; 2]).unwrap();
    rig.dispatch(&total, &[items.address(), sums.address(), 900, 0], 900).unwrap();
    assert_eq!(rig.contents(&sums), [899 * 900 / 2, 899]);
}

#[test]
fn a_dispatch_may_exceed_one_row_of_workgroups() {
    let number = kernel(
        "var<immediate> range: vec2u;
        @compute @workgroup_size(4)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            let index = thread_index(id);
            if index < range.y { store_u32(range.x + index, index + 1u); }
        }",
    );
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let block = rig.allocate(300_000).unwrap();
    rig.dispatch(&number, &[block.address(), block.words()], block.words()).unwrap();
    assert!(rig.contents(&block) == sequence(300_000));
}
