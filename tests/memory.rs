//! Counts of the host's allocations and bytes.

use std::alloc::System;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use primrow::bevy_ecs::world::World;
use primrow::bridge::Bridge;
use primrow::glam::{DMat4, DVec3, Vec3};
use primrow::gpu::Submitter;
use primrow::gpu::testing::TestDevice;
use primrow::scene::schema::{curves, globals, hair, mesh, prim, primvars, sim, types};
use primrow::scene::{Edit, Path, PathPool, Prim, RetainedScene, SceneIndex};
use primrow::usd::UsdScene;
use primrow::{Runtime, Setup};
use primrow_benches::Cubes;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The counts are the whole process's, so tests take turns.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn live_bytes() -> isize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as isize - stats.bytes_deallocated as isize
}

fn allocations() -> usize {
    ALLOCATOR.stats().allocations + ALLOCATOR.stats().reallocations
}

fn frame(runtime: &mut Runtime, submitter: &mut Submitter) {
    runtime.run(submitter).unwrap();
    submitter.finish().unwrap();
}

#[test]
fn a_steady_frame_allocates_nothing_for_each_prim() {
    let _turn = take_turn();
    let device = TestDevice::new();
    let (scene, mut stirrer) = Cubes { count: 20_000, distinct: false }.animated();
    let runtime = &mut Setup::default().runtime(scene, &device).unwrap();
    let submitter = &mut Submitter::new(&device).unwrap();

    let mut least_for = |moving: u32| {
        let count = |_| {
            let chosen = stirrer.choose(moving);
            let before = allocations();
            stirrer.stir(chosen);
            frame(runtime, submitter);
            allocations() - before
        };
        (0..4).map(count).min().unwrap()
    };
    let [none, few, many] = [0, 100, 10_000].map(&mut least_for);
    assert!(none < 40 && few < 200, "{none} for no prims, {few} for 100");
    assert!(many - few < 10_000 / 16, "{few} for 100 prims, {many} for 10,000");
}

#[test]
fn the_bridge_holds_at_most_400_bytes_a_prim() {
    let _turn = take_turn();
    let count = 125_000;
    let (scene, _stirrer) = Cubes { count, distinct: false }.animated();

    let before = live_bytes();
    let mut bridge = Bridge::new(scene.clone());
    let mut world = World::new();
    let view = scene.view();
    let batch = bridge.produce(&mut world, &*view).unwrap();
    bridge.apply(batch, &mut world, &*view);
    bridge.clear_dirty();

    assert_eq!(bridge.instances().entities().len(), count as usize);
    let each = (live_bytes() - before) / count as isize;
    assert!((100..=400).contains(&each), "{each} bytes a prim");
}

#[test]
fn a_thousand_reloads_leave_host_and_device_memory_flat() {
    let _turn = take_turn();
    let device = TestDevice::new();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("scene.usda");
    let save = |round: usize| {
        let points = "(0, 1, 2), ".repeat(100 + round % 7 * 300);
        let text = format!(
            "#usda 1.0
            class Points \"Cloud\" {{\npoint3f[] points = [{points}({round}, 0, 0)]\n}}
            def \"Copy{}\" (references = </Cloud>) {{}}
            def Sphere \"Ball\" {{\ndouble radius = {round}.5\n}}
            def \"Lost\" (references = @gone.usda@) {{}}",
            round % 5
        );
        std::fs::write(&file, text).unwrap();
    };
    save(0);
    let scene = UsdScene::open(&file).unwrap();
    let runtime = &mut Setup::default().runtime(scene.clone(), &device).unwrap();
    let submitter = &mut Submitter::new(&device).unwrap();

    let mut after = |rounds: std::ops::RangeInclusive<usize>| {
        for round in rounds {
            save(round);
            assert!(scene.reload().unwrap());
            frame(runtime, submitter);
        }
        (live_bytes(), runtime.gpu().usage().bytes, device.live())
    };
    // Both end on a multiple of 35, where the file is the same but for its numbers.
    let early = after(1..=105);
    let late = after(106..=1120);
    assert!(late.0 - early.0 < 16_000, "the host grew by {} bytes", late.0 - early.0);
    assert_eq!((late.1, late.2), (early.1, early.2));
}

#[test]
fn a_name_that_is_no_longer_used_costs_under_120_bytes() {
    let _turn = take_turn();
    let scene = RetainedScene::new();
    let mut bridge = Bridge::new(scene.clone());
    let mut world = World::new();
    let mut follow = || {
        let view = scene.view();
        let batch = bridge.produce(&mut world, &*view).unwrap();
        bridge.apply(batch, &mut world, &*view);
        bridge.clear_dirty();
        world.clear_trackers();
    };

    // Tables grow by leaps, so the cost is taken at many counts. The other tests leave names in
    // them, which the first half outnumbers.
    let before = live_bytes();
    let mut worst = 0;
    for round in 1..=300 {
        let names = (0..1000).map(|index| format!("/Shots/Bullet_{round}_{index}"));
        scene.edit(|edit| names.for_each(|name| edit.add(&*name, Prim::default())));
        follow();
        scene.edit(|edit| edit.remove("/Shots"));
        follow();
        if round >= 150 {
            worst = worst.max((live_bytes() - before) / (1000 * round));
        }
    }
    println!("{worst} bytes a name");
    assert!((20..120).contains(&worst), "{worst} bytes a name");
}

/// A triangle with one live strand, which is bound on load.
fn add_furry(edit: &mut Edit<'_>, root: Path) {
    let scalp = Prim::new(types::MESH)
        .with(primvars::POINTS, [Vec3::ZERO, Vec3::Z, Vec3::X])
        .with(mesh::FACE_VERTEX_COUNTS, [3])
        .with(mesh::FACE_VERTEX_INDICES, [0, 1, 2]);
    let strand = Prim::new(types::BASIS_CURVES)
        .with(curves::TYPE, curves::LINEAR)
        .with(primvars::POINTS, [Vec3::ZERO, Vec3::ONE])
        .with(curves::CURVE_VERTEX_COUNTS, [2])
        .with(hair::TARGET, [root.child("Scalp")])
        .with(sim::ENABLED, true)
        .with(sim::LIVE, true)
        .with(sim::COLLIDE_WITH_TARGET, false)
        .with(sim::PREROLL, 0.0);
    edit.add(root.child("Scalp"), scalp);
    edit.add(root.child("Fur"), strand);
}

#[test]
fn spawning_for_ever_under_pooled_paths_leaves_host_and_device_memory_flat() {
    let _turn = take_turn();
    let device = TestDevice::new();
    let scene = RetainedScene::new();
    let runtime = &mut Setup::default().runtime(scene.clone(), &device).unwrap();
    let submitter = &mut Submitter::new(&device).unwrap();
    let mut pool = PathPool::new("/World", "Critter");
    let mut alive = VecDeque::new();

    // In each frame five characters come, and the five that came two frames before go.
    let mut after = |frames: std::ops::Range<u32>| {
        for time in frames.map(|frame| 0.4 * f64::from(frame)) {
            scene.edit(|edit| {
                edit.set(Path::ROOT, globals::TIME, time).unwrap();
                for gone in alive.drain(..alive.len().saturating_sub(5)) {
                    edit.remove(gone);
                    pool.give_back(gone);
                }
                for _ in 0..5 {
                    add_furry(edit, *alive.push_back_mut(pool.take()));
                }
                for &root in &alive {
                    edit.set(root, prim::XFORM, DMat4::from_translation(DVec3::X * time)).unwrap();
                }
            });
            frame(runtime, submitter);
        }
        assert_eq!(runtime.bridge().warnings().list(), []);
        assert_eq!(runtime.bridge().instances().entities().len(), 20);
        (live_bytes(), runtime.gpu().usage().bytes, device.live())
    };
    let early = after(0..100);
    let late = after(100..400);
    // New names would take 300 kB.
    println!("the host grew by {} bytes", late.0 - early.0);
    assert!(late.0 - early.0 < 16_000, "the host grew by {} bytes", late.0 - early.0);
    assert_eq!((late.1, late.2), (early.1, early.2));
}

#[test]
fn a_seek_of_4096_frames_needs_no_more_memory_at_its_end_than_near_its_start() {
    let _turn = take_turn();
    let device = TestDevice::new();
    let scene = RetainedScene::new();
    scene.edit(|edit| {
        add_furry(edit, Path::ROOT);
        edit.set("/Fur", sim::LIVE, false).unwrap();
        edit.set("/Fur", sim::STEPS_PER_SECOND, 24.0).unwrap();
        edit.set(Path::ROOT, globals::TIME, 4096.0).unwrap();
    });
    let runtime = &mut Setup::default().runtime(scene, &device).unwrap();
    let submitter = &mut Submitter::new(&device).unwrap();

    let mut pieces = Vec::with_capacity(100);
    let piece = |runtime: &mut Runtime, submitter: &mut Submitter| {
        runtime.run(submitter)?;
        pieces.push((live_bytes(), device.live().bytes));
        Ok::<_, primrow::runtime::Error>(())
    };
    primrow::deform::seek(runtime, submitter, piece, |_| Ok(())).unwrap();
    assert_eq!(runtime.bridge().warnings().list(), []);
    assert!(pieces.len() >= 64, "{} pieces", pieces.len());

    // By then the groom has all of its checkpoints.
    let early = pieces[8];
    let is_flat = |late: &(isize, u64)| late.0 - early.0 < 64_000 && late.1 <= early.1;
    assert!(pieces[8..].iter().all(is_flat), "{pieces:?}");
}
