//! The hot parts, one at a time and with no device: `cargo bench --bench parts [FILTER]`.

use std::f32::consts::TAU;
use std::fmt::Write;

use divan::Bencher;
use divan::counter::ItemsCount;
use primrow::bevy_ecs::world::World;
use primrow::bridge::geometry::ShapeReader;
use primrow::bridge::{Bridge, DirtySet, RowReader};
use primrow::glam::{Vec2, Vec3};
use primrow::scene::schema::{mesh, primvars, types};
use primrow::scene::{Array, Path, Prim, RetainedScene, SceneIndex, Token};
use primrow::usd::{Options, UsdScene};
use primrow_benches::Cubes;

const CUBES: Cubes = Cubes { count: 100_000, distinct: false };

fn main() {
    divan::main();
}

fn run_batch(bridge: &mut Bridge, world: &mut World) {
    let scene = bridge.scene().clone();
    let view = scene.view();
    if let Some(batch) = bridge.produce(world, &*view) {
        bridge.apply(batch, world, &*view);
    }
    bridge.clear_dirty();
}

fn loaded(scene: std::sync::Arc<RetainedScene>) -> (Bridge, World) {
    let mut bridge = Bridge::new(scene);
    let mut world = World::new();
    run_batch(&mut bridge, &mut world);
    (bridge, world)
}

#[divan::bench]
fn find_a_known_path(bencher: Bencher<'_, '_>) {
    let names = Vec::from_iter((0..10_000).map(|number| Token::new(&format!("c{number}"))));
    bencher
        .counter(ItemsCount::new(names.len()))
        .bench(|| names.iter().map(|&name| Path::ROOT.child(name).index()).sum::<usize>());
}

#[divan::bench(args = [10_000, 1_000_000, 100_000_000])]
fn mark_read_and_clear_1000_slots_among(bencher: Bencher<'_, '_>, len: u32) {
    let mut set = DirtySet::default();
    let mut rng = fastrand::Rng::with_seed(0);
    bencher.counter(ItemsCount::new(1000_u32)).bench_local(|| {
        (0..1000).for_each(|_| set.insert(rng.u32(..len)));
        let ranges = set.ranges(len);
        set.clear();
        ranges
    });
}

#[divan::bench(args = [false, true], sample_count = 10)]
fn load_cubes_that_differ(bencher: Bencher<'_, '_>, distinct: bool) {
    let (scene, _) = Cubes { distinct, ..CUBES }.animated();
    bencher.counter(ItemsCount::new(CUBES.count)).bench_local(|| loaded(scene.clone()));
}

#[divan::bench(args = [100, 1000, 10_000])]
fn move_scattered_cubes(bencher: Bencher<'_, '_>, moving: u32) {
    let (scene, mut stirrer) = CUBES.animated();
    let (mut bridge, mut world) = loaded(scene);
    let stir = || {
        let chosen = stirrer.choose(moving);
        stirrer.stir(chosen);
    };
    bencher
        .counter(ItemsCount::new(moving))
        .with_inputs(stir)
        .bench_local_values(|()| run_batch(&mut bridge, &mut world));
}

#[divan::bench]
fn make_instance_rows(bencher: Bencher<'_, '_>) {
    let (bridge, mut world) = loaded(CUBES.animated().0);
    let reader = RowReader::new(&mut world, bridge.prims());
    let entities = bridge.instances().entities();
    let mut rows = vec![Default::default(); entities.len()];
    bencher.counter(ItemsCount::new(entities.len())).bench_local(|| {
        for (entities, rows) in entities.chunks(2048).zip(rows.chunks_mut(2048)) {
            reader.fill(entities.iter().copied(), rows);
        }
    });
}

/// Faces of four corners are convex, and larger ones are stars.
#[divan::bench(args = [4, 12, 200], sample_count = 20)]
fn triangulate_and_smooth_faces_of(bencher: Bencher<'_, '_>, corners: i32) {
    let count = 120_000;
    let point = |index: i32| {
        let radius = if corners > 4 && index % 2 == 1 { 0.5 } else { 1.0 };
        let angle = TAU * (index % corners) as f32 / corners as f32;
        (Vec2::from_angle(angle) * radius).extend((index / corners) as f32)
    };
    let prim = Prim::new(types::MESH)
        .with(primvars::POINTS, (0..count).map(point).collect::<Array<Vec3>>())
        .with(mesh::FACE_VERTEX_COUNTS, vec![corners; (count / corners) as usize])
        .with(mesh::FACE_VERTEX_INDICES, (0..count).collect::<Array<i32>>());
    let scene = RetainedScene::new();
    let view = scene.view();
    bencher
        .counter(ItemsCount::new(count as u32))
        .bench_local(|| ShapeReader::new(&*view).read(prim.kind, &prim.data, None));
}

#[divan::bench(args = [false, true], sample_count = 5)]
fn open_a_text_layer_composing_every_prim(bencher: Bencher<'_, '_>, composes: bool) {
    let count = 10_000_u32;
    let mut text = "#usda 1.0\n".to_owned();
    for number in 0..count {
        writeln!(text, "def Cube \"c{number}\" {{\ndouble size = {number}\n}}").unwrap();
    }
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("cubes.usda");
    std::fs::write(&file, text).unwrap();
    let options =
        if composes { Options::default().composing_every_prim() } else { Options::default() };
    bencher
        .counter(ItemsCount::new(count))
        .bench_local(|| UsdScene::open_with(&file, options.clone()).unwrap());
}
