//! Whatever notices come, the buffers end equal to a fresh load.

use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use glam::{DMat4, DQuat, DVec3, Vec2, Vec3};
use primrow_gpu::{UploadMethod, testing::TestDevice};
use primrow_runtime::Options;
use primrow_scene::filter::Flattening;
use primrow_scene::schema::{instancer, prim, primvars, types};
use primrow_scene::{DataSource, Edit, Locator, Path, Prim, RetainedScene, SceneIndex, traverse};

use crate::Rig;
use crate::prims::{cube, scatter, strands, strip, strip_points};

/// One of some forty paths, so that edits often meet.
fn any_path(rng: &mut Rng) -> Path {
    (0..rng.u8(1..4)).fold(Path::ROOT, |path, _| path.child(["a", "b", "c"][rng.usize(..3)]))
}

/// Exact in any order of multiplication.
fn any_transform(rng: &mut Rng) -> DMat4 {
    let rotation = [DQuat::IDENTITY, DQuat::from_xyzw(0.5, 0.5, 0.5, 0.5)][rng.usize(..2)];
    let scale = DVec3::new([1.0, 2.0, -1.0][rng.usize(..3)], 1.0, 1.0);
    DMat4::from_scale_rotation_translation(scale, rotation, DVec3::splat(rng.i8(..).into()))
}

fn any_prim(rng: &mut Rng, instancing: bool) -> Prim {
    match rng.u8(..if instancing { 9 } else { 7 }) {
        0 => Prim::new(types::XFORM),
        1 => cube(0.0),
        2 => strands(rng.i32(1..6)),
        3 => Prim::new(types::POINTS).with(primvars::POINTS, strip_points(rng.i32(-1..3), 0.0)),
        4..7 => strip(rng.i32(1..40), rng.u8(..2).into()),
        7 => scatter(&[any_path(rng), any_path(rng)], rng.i32(0..4)),
        _ => Prim::new(types::XFORM).with(instancer::INSTANCE_OF, any_path(rng)),
    }
    .with(prim::XFORM, any_transform(rng))
}

fn any_field(rng: &mut Rng, instancing: bool) -> (Locator, DataSource) {
    let primvar = |values: DataSource, how| primvars::primvar(values, how).into();
    let colors: Vec<Vec3> = (0..40).map(|_| Vec3::splat(rng.f32())).collect();
    match rng.u8(..if instancing { 12 } else { 11 }) {
        0 => (prim::VISIBILITY.into(), (rng.u8(..3) > 0).into()),
        1 => (prim::PURPOSE.into(), [prim::PROXY, prim::RENDER][rng.usize(..2)].into()),
        2 => (prim::RESET_XFORM_STACK.into(), rng.bool().into()),
        3 => (primvars::POINTS.into(), strip_points(rng.i32(1..60), rng.f32()).into()),
        4 => (primvars::DISPLAY_COLOR.into(), primvar(colors[0].into(), primvars::CONSTANT)),
        5 => (primvars::DISPLAY_COLOR.into(), primvar(colors.into(), primvars::UNIFORM)),
        6 => (primvars::WIDTHS.into(), primvar(vec![rng.f32()].into(), primvars::CONSTANT)),
        7 => ("primvars/st".into(), primvar(vec![Vec2::ONE; 160].into(), primvars::FACE_VARYING)),
        8..11 => (prim::XFORM.into(), any_transform(rng).into()),
        _ => (instancer::PROTOTYPE.into(), rng.bool().into()),
    }
}

fn any_change(rng: &mut Rng, edit: &mut Edit<'_>, instancing: bool) {
    let path = any_path(rng);
    let (locator, source) = any_field(rng, instancing);
    // Changes that are refused belong to the test too.
    match rng.u8(..24) {
        0..7 => edit.add(path, any_prim(rng, instancing)),
        7 => edit.update(path, any_prim(rng, instancing)),
        8 => edit.remove(path),
        9..11 => _ = edit.rename(path, any_path(rng)),
        11 => {
            (0..rng.u8(..60)).for_each(|i| edit.add(path.child(&*format!("n{i}")), cube(i.into())))
        }
        12..14 => _ = edit.clear(path, locator),
        _ => _ = edit.set_source(path, locator, source),
    }
}

fn assert_streams_match(options: Options, seeds: std::ops::Range<u64>) {
    let device = TestDevice::new();
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut rig = Rig::with(&device, RetainedScene::new(), options);
        for step in 0..40 {
            for _ in 0..rng.u8(1..4) {
                rig.scene.edit(|edit| (0..rng.u8(..4)).for_each(|_| any_change(rng, edit, true)));
            }
            if rng.u8(..5) == 0 {
                drop(rig.runtime.frame(rig.submitter.begin().unwrap()).unwrap());
                continue;
            }
            rig.frame();
            if step % 3 == 0 {
                while rig.runtime.has_changes() {
                    rig.frame();
                }
                rig.assert_equals_a_fresh_load(&format!("seed {seed}, step {step}"));
            }
        }

        rig.edit(|edit| edit.remove(Path::ROOT));
        assert_eq!(rig.runtime.bridge().prims().count(), 0, "seed {seed}");
        assert!(rig.runtime.gpu().usage().blocks <= 1, "only the table of shapes may stay");
    }
}

fn by(method: UploadMethod) -> Options {
    let mut options = Options::default();
    options.gpu.upload_method = method;
    options
}

#[test]
fn by_regions() {
    assert_streams_match(by(UploadMethod::Regions), 0..8);
}

#[test]
fn by_scattering() {
    assert_streams_match(by(UploadMethod::Scatter), 8..16);
}

#[test]
fn by_whole_tables() {
    assert_streams_match(by(UploadMethod::Whole), 16..24);
}

#[test]
fn by_the_automatic_choice_through_tiny_staging_and_a_budget() {
    let mut options = by(UploadMethod::Auto);
    options.gpu.staging_bytes = 256;
    options.upload_budget = Some(4000);
    assert_streams_match(options, 24..32);
}

#[test]
fn a_mesh_larger_than_a_page_is_split_between_triangles() {
    let device = TestDevice::new();
    let mut options = Options::default();
    (options.gpu.page_bytes, options.gpu.staging_bytes) = (4096, 256);
    let mut rig = Rig::with(&device, RetainedScene::new(), options);
    rig.edit(|edit| edit.add("/Strip", strip(400, 1.0)));
    rig.assert_equals_a_fresh_load("with pages of 4 KiB");

    let parts = rig.runtime.geometry().triangles(primrow_bridge::ShapeId::new(1).unwrap());
    assert_eq!(parts.iter().map(|part| part.count).collect::<Vec<_>>(), [341, 341, 118]);
    assert!(
        parts.iter().all(|part| part.indices / 1024 == (part.indices + 3 * part.count - 1) / 1024)
    );
}

/// A fresh load could be as wrong as an edited one, so this has a judge of its own.
#[test]
fn rows_agree_with_the_flattened_scene() {
    let device = TestDevice::new();
    for seed in 0..10 {
        let rng = &mut Rng::with_seed(seed);
        let mut rig = Rig::new(&device);
        for _ in 0..30 {
            rig.edit(|edit| (0..5).for_each(|_| any_change(rng, edit, false)));
        }

        let flat = Flattening::with_transforms(rig.scene.clone());
        let draws = rig.draws();
        let view = flat.view();
        for (path, prim) in traverse(&*view, Path::ROOT).filter(|e| e.1.kind == types::CUBE) {
            let data = &prim.data;
            let shown = data.get(prim::VISIBILITY) != Some(false)
                && data.get(prim::PURPOSE) != Some(prim::PROXY);
            let drawn = draws.iter().find(|draw| draw.path == path);
            let world = drawn.map(|draw| DMat4::from(draw.row.transform()));
            assert_eq!(world, data.get(prim::XFORM).filter(|_| shown), "{path}, seed {seed}");
        }
    }
}

/// Enough prims that every phase shares its work out among threads.
#[test]
fn thousands_of_scattered_changes_in_one_frame() {
    let device = TestDevice::new();
    let rng = &mut Rng::with_seed(1);
    let mut rig = Rig::new(&device);
    let groups = 60;
    let leaves = 100;
    let group = |index: u32| Path::new(&format!("/g{index}"));
    let leaf = |index: u32| group(index / leaves).child(&*format!("c{}", index % leaves));
    rig.edit(|edit| (0..groups * leaves).for_each(|index| edit.add(leaf(index), cube(0.0))));

    for round in 0..3 {
        rig.edit(|edit| {
            for _ in 0..6000 {
                let parent = group(rng.u32(..groups));
                let path = leaf(rng.u32(..groups * leaves));
                // The first round only dirties. Prims that have gone refuse their changes.
                match rng.u16(..1000) {
                    0..5 => _ = edit.set(parent, prim::XFORM, any_transform(rng)),
                    5..10 if round > 0 => edit.remove(path),
                    10..15 if round > 1 => edit.add(path, cube(1.0)),
                    15..200 => _ = edit.set(path, prim::VISIBILITY, rng.bool()),
                    _ => _ = edit.set(path, prim::XFORM, any_transform(rng)),
                }
            }
        });
        assert!(rig.runtime.stats().prims > 3000);
        rig.assert_equals_a_fresh_load(&format!("round {round}"));
    }
}

#[test]
fn four_threads_edit_while_frames_run() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let editing = AtomicUsize::new(4);
    std::thread::scope(|threads| {
        for seed in 0..4 {
            let scene = rig.scene.clone();
            let editing = &editing;
            let mut rng = Rng::with_seed(seed);
            threads.spawn(move || {
                for _ in 0..400 {
                    scene.edit(|edit| any_change(&mut rng, edit, true));
                    std::thread::yield_now();
                }
                editing.fetch_sub(1, Ordering::Release);
            });
        }
        while editing.load(Ordering::Acquire) > 0 {
            rig.frame();
        }
    });
    rig.frame();
    rig.assert_equals_a_fresh_load("after the threads ended");
}
