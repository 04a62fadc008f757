//! A frame pays only for what changed.

use glam::Vec3;
use primrow_bridge::{InstanceRow, Signature};
use primrow_gpu::{Counters, UploadMethod, testing::TestDevice};
use primrow_runtime::Options;
use primrow_scene::schema::{prim, primvars};
use primrow_scene::{Path, RetainedScene};

use crate::Rig;
use crate::prims::{at, cube, scatter, strip, strip_points};

const ROW_BYTES: u64 = size_of::<InstanceRow>() as u64;

fn leaf(index: u32) -> Path {
    Path::new(&format!("/World/g{}/c{index}", index / 100))
}

fn thousand_cubes(device: &TestDevice, options: Options) -> Rig {
    let mut rig = Rig::with(device, RetainedScene::new(), options);
    rig.edit(|edit| (0..1000).for_each(|index| edit.add(leaf(index), cube(index.into()))));
    rig
}

#[test]
fn an_unchanged_frame_does_nothing() {
    let device = TestDevice::new();
    let mut rig = thousand_cubes(&device, Options::default());
    let stats = rig.frame();
    assert_eq!((stats.prims, stats.device), (0, Counters::default()));
    assert_eq!(rig.runtime.futures().of(Signature::ALL).count(), 0);
    assert!(!rig.runtime.has_changes());
}

#[test]
fn moving_one_leaf_uploads_one_row() {
    let device = TestDevice::new();
    let mut rig = thousand_cubes(&device, Options::default());
    let stats = rig.edit(|edit| edit.set(leaf(500), prim::XFORM, at(-1.0)));
    assert_eq!((stats.prims, stats.payload_rows), (1, 1));
    assert_eq!((stats.device.rows, stats.device.regions), (1, 1));
    assert_eq!(stats.device.upload_bytes, ROW_BYTES);
    assert_eq!(rig.runtime.futures().of(Signature::TRANSFORM).count(), 1);
    assert_eq!(rig.runtime.futures().of(Signature::GEOMETRY).count(), 0);
}

#[test]
fn moving_a_group_pulls_one_prim_and_uploads_its_leaves() {
    let device = TestDevice::new();
    let mut rig = thousand_cubes(&device, Options::default());
    let stats = rig.edit(|edit| edit.set("/World/g3", prim::XFORM, at(1.0)));
    assert_eq!((stats.prims, stats.device.rows, stats.device.regions), (1, 100, 1));
}

#[test]
fn scattered_rows_share_one_copy() {
    let device = TestDevice::new();
    let mut options = Options::default();
    options.gpu.upload_method = UploadMethod::Scatter;
    let mut rig = thousand_cubes(&device, options);
    let moved = (0..1000).step_by(20).map(leaf);
    let stats =
        rig.edit(|edit| moved.for_each(|path| edit.set(path, prim::XFORM, at(0.5)).unwrap()));
    assert_eq!((stats.device.rows, stats.device.copies, stats.device.scatters), (50, 1, 1));
}

#[test]
fn a_rename_keeps_the_entity_and_uploads_no_geometry() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| edit.add("/Old", strip(100, 1.0)));
    let entity = rig.runtime.bridge().prims().entity("/Old".into());

    let stats = rig.edit(|edit| edit.rename("/Old", "/New"));
    assert_eq!(rig.runtime.bridge().prims().entity("/New".into()), entity);
    assert!(stats.device.upload_bytes <= ROW_BYTES);
}

#[test]
fn equal_arrays_are_stored_once() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| edit.add("/First", strip(500, 0.1)));

    let tinted = primvars::primvar(Vec3::X, primvars::CONSTANT);
    let duplicate = rig
        .edit(|edit| edit.add("/Duplicate", strip(500, 0.1).with(primvars::DISPLAY_COLOR, tinted)));
    assert_eq!(duplicate.device.upload_bytes, ROW_BYTES);

    // New points bring their normals and two rows, and keep the triangles.
    let bent = rig.edit(|edit| edit.set("/Duplicate", primvars::POINTS, strip_points(500, 0.2)));
    let arrays = 2 * (1002_u64 * 12).next_multiple_of(16);
    assert_eq!(
        bent.device.upload_bytes,
        arrays + ROW_BYTES + size_of::<primrow_runtime::ShapeRow>() as u64
    );
}

#[test]
fn instances_are_rows_and_not_entities() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| {
        edit.add("/Forest", scatter(&["/Forest/Tree".into()], 50_000));
        edit.add("/Forest/Tree", strip(10, 1.0));
    });
    assert_eq!(rig.runtime.bridge().prims().count(), 2);
    assert_eq!(rig.runtime.geometry().tables().shapes.len, 2);
    assert_eq!(rig.draws().len(), 50_000);
}

#[test]
fn loading_again_and_again_leaves_the_heap_flat() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let mut reload = |round: u16| {
        rig.edit(|edit| {
            edit.remove(Path::ROOT);
            (0..5).for_each(|i| edit.add(leaf(i), strip(20 + i as i32, f32::from(round) + 1.0)));
        });
        (rig.runtime.gpu().usage(), rig.runtime.world().entities().len() < 200)
    };
    let settled = (0..100).map(&mut reload).last();
    assert_eq!((100..1000).map(&mut reload).last(), settled);
}
