//! A change of points alone pays for the points alone, and gives what a fresh load gives.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, Weak};

use glam::Vec3;
use primrow_bridge::Gprim;
use primrow_bridge::geometry::{Normals, Shape, smooth_normals};
use primrow_gpu::testing::TestDevice;
use primrow_runtime::{Options, Stats};
use primrow_scene::schema::{mesh, primvars};
use primrow_scene::{Array, DataSource, RetainedScene, Sampled, Value};

use crate::Rig;
use crate::prims::{cube, strands, strip, strip_points};

/// Enough for the normals to be left to the device, and for the faces to be checked in parallel.
const QUADS: i32 = 33_000;
const POINT_BYTES: u64 = (2 * QUADS as u64 + 2) * 12;

/// What a frame may upload beside its arrays: rows, a table of jobs, and padding.
const ROW_BYTES: u64 = 512;

/// Points as a scene with time samples gives them.
struct Animated(Array<Vec3>);

impl Sampled for Animated {
    fn value(&self, _: f64) -> Option<Value> {
        Some(self.0.clone().into())
    }

    fn sample_offsets(&self, _: RangeInclusive<f64>) -> Vec<f64> {
        vec![0.0, 1.0]
    }
}

fn play(rig: &mut Rig, points: Array<Vec3>) -> Stats {
    let source = DataSource::Sampled(Arc::new(Animated(points)));
    rig.edit(|edit| edit.set_source("/Prim", primvars::POINTS, source).unwrap())
}

fn shape(rig: &Rig) -> Arc<Shape> {
    let entity = rig.runtime.bridge().prims().entity("/Prim".into()).unwrap();
    rig.runtime.world().get::<Gprim>(entity).unwrap().shape().unwrap().clone()
}

/// The strip's points, with the second corner of one quad pushed across its diagonal.
fn dented(quad: usize, bend: f32) -> Array<Vec3> {
    let mut points = strip_points(QUADS, bend).to_vec();
    points[2 * quad + 2] += Vec3::new(-0.8, 0.8, 0.0);
    points.into()
}

#[test]
fn a_large_mesh_uploads_its_points_and_no_normals() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| edit.add("/Prim", strip(QUADS, 0.1)));
    play(&mut rig, strip_points(QUADS, 0.2));

    for bend in [0.3, 0.4] {
        let counters = play(&mut rig, strip_points(QUADS, bend)).device;
        assert!((POINT_BYTES..POINT_BYTES + ROW_BYTES).contains(&counters.upload_bytes));
        assert_eq!(counters.dispatches - counters.scatters, 1);
        rig.assert_equals_a_fresh_load("animated");
    }
}

#[test]
fn normals_on_the_device_are_those_that_the_shape_gives_when_asked() {
    let device = TestDevice::new();
    let mut budgeted = Options::default();
    budgeted.upload_budget = Some(POINT_BYTES);
    for (orientation, options) in
        [(mesh::LEFT_HANDED, Options::default()), (mesh::RIGHT_HANDED, budgeted)]
    {
        let mut rig = Rig::with(&device, RetainedScene::new(), options);
        rig.edit(|edit| edit.add("/Prim", strip(QUADS, 0.1).with(mesh::ORIENTATION, orientation)));
        // With the budget, the first of these comes while the mesh is still arriving.
        for bend in [0.2, 0.3] {
            let points = strip_points(QUADS, bend);
            rig.edit(|edit| edit.set("/Prim", primvars::POINTS, points.clone()).unwrap());
            while rig.runtime.has_changes() {
                rig.frame();
            }

            let shape = shape(&rig);
            let mesh = shape.mesh().unwrap();
            let Normals::Smooth(normals) = &mesh.normals else { panic!("it names no scheme") };
            assert!(normals.is_deferred());
            assert_eq!(*normals.array(), smooth_normals(&mesh.faces, &points));
            let drawn = rig.draws().remove(0).shape;
            assert_eq!(drawn.normals.len(), normals.len());
            assert!(drawn.normals.iter().zip(normals.iter()).all(|(a, b)| a.abs_diff_eq(*b, 1e-6)));
        }
    }
}

#[test]
fn triangles_are_made_again_only_when_a_quad_changes_its_diagonal() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| edit.add("/Prim", strip(QUADS, 0.01)));
    let triangles = |rig: &Rig| shape(rig).mesh().unwrap().submeshes[0].triangles.array().clone();

    for (points, stays) in [
        (strip_points(QUADS, 0.02), true),
        (dented(7, 0.02), false),
        (dented(7, 0.03), true),
        (dented(8, 0.03), false),
        (strip_points(QUADS, 0.03), false),
    ] {
        let before = triangles(&rig);
        play(&mut rig, points);
        let after = triangles(&rig);
        assert_eq!((before == after, Arc::ptr_eq(&before, &after)), (stays, stays));
        rig.assert_equals_a_fresh_load("dented");
    }
}

#[test]
fn moving_curves_keep_their_topology_and_primvars() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    // An indexed primvar is expanded into a new array whenever it is read.
    let widths = |width: f32| {
        primvars::primvar(vec![width], primvars::VERTEX).with(primvars::INDICES, vec![0; 5])
    };
    rig.edit(|edit| edit.add("/Prim", strands(2).with(primvars::WIDTHS, widths(0.5))));
    let before = shape(&rig);
    play(&mut rig, [Vec3::X; 5].into());
    let after = shape(&rig);
    assert!(Arc::ptr_eq(before.curves().unwrap(), after.curves().unwrap()));
    assert_eq!(before.widths().unwrap().values.as_ptr(), after.widths().unwrap().values.as_ptr());
    rig.assert_equals_a_fresh_load("moved");

    // Another change in the same frame is not overlooked.
    rig.scene.edit(|edit| edit.set("/Prim", primvars::WIDTHS, widths(2.0)).unwrap());
    play(&mut rig, [Vec3::Y; 5].into());
    assert_eq!(rig.draws()[0].shape.widths, [2.0; 5]);
}

#[test]
fn points_that_do_not_fit_and_older_warnings_are_reported_as_on_a_load() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let short = primvars::primvar(vec![Vec3::X; 2], primvars::VERTEX);
    for (prim, points, warnings) in [
        (strip(2, 0.1), strip_points(1, 0.1), 1),
        (strip(2, 0.1), strip_points(3, 0.1), 0),
        (strip(2, 0.1), strip_points(2, f32::NAN), 1),
        (strip(2, 0.1).with(primvars::DISPLAY_COLOR, short), strip_points(2, 0.2), 1),
        // An implicit shape has no use for points, however many.
        (cube(0.0), [Vec3::X; 24].into(), 0),
    ] {
        rig.edit(|edit| edit.add("/Prim", prim));
        play(&mut rig, points);
        assert_eq!(rig.warnings().len(), warnings, "{:?}", rig.warnings());
        rig.assert_equals_a_fresh_load("unfit");
    }
}

/// A cache that reads each sample when it is asked for, and keeps none.
#[derive(Default)]
struct Cache(Mutex<Vec<(f64, Weak<[Vec3]>)>>);

impl Sampled for Cache {
    fn value(&self, offset: f64) -> Option<Value> {
        let mut reads = self.0.lock().unwrap();
        let points = strip_points(QUADS, reads.len() as f32 / 100.0);
        reads.push((offset, Arc::downgrade(&points)));
        Some(points.into())
    }

    fn sample_offsets(&self, _: RangeInclusive<f64>) -> Vec<f64> {
        vec![0.0, 1.0]
    }
}

#[test]
fn a_cache_is_read_once_a_frame_and_no_earlier_frame_is_kept() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let cache = Arc::new(Cache::default());
    rig.edit(|edit| {
        edit.add("/Prim", strip(QUADS, 0.0));
        edit.set_source("/Prim", primvars::POINTS, DataSource::Sampled(cache.clone())).unwrap();
    });
    let heap_bytes = rig.runtime.gpu().usage().bytes;

    for frame in 1..8 {
        rig.edit(|edit| edit.dirty(["/Prim".into()].into(), [primvars::POINTS].into()));
        let reads = cache.0.lock().unwrap();
        assert_eq!(Vec::from_iter(reads.iter().map(|read| read.0)), vec![0.0; frame + 1]);
        assert!(reads[..frame].iter().all(|read| read.1.strong_count() == 0));
        assert_eq!(rig.runtime.gpu().usage().bytes, heap_bytes);
    }
}
