//! Scenes that the caller pushes.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::*;

fn open_device() -> Box<PrimrowDevice> {
    make(|out| unsafe { primrow_device_open(ptr::null(), out) })
}

/// Each draw's path and translation, after a frame.
fn draws(runtime: &mut PrimrowRuntime) -> Vec<(String, f64)> {
    ok(primrow_runtime_step(Some(runtime)));
    let draws = list(|out, count| primrow_runtime_read_draws(Some(runtime), out, count));
    draws.iter().map(|draw| (text(draw.path), draw.matrix[12])).collect()
}

#[test]
fn prims_are_set_renamed_cleared_and_removed_and_survive_a_move() {
    let mut pushed = Pushed::new();
    let mut runtime = pushed.runtime(&open_device());
    assert_eq!(draws(&mut runtime), [("/Scalp".into(), 0.0)]);
    assert!(!primrow_runtime_has_changes(Some(&runtime)));

    let moved = [primrow::glam::DMat4::from_translation([5.0, 0.0, 0.0].into())];
    ok(pushed.set(
        c"/Scalp",
        c"xform",
        PrimrowValue { is_array: false, ..array(PRIMROW_TYPE_MATRIX, &moved) },
    ));
    let old = c"/Scalp".as_ptr();
    let new = c"/Head/Skin".as_ptr();
    ok(unsafe { primrow_batch_rename(Some(&mut pushed.batch), old, new) });
    assert!(!primrow_runtime_has_changes(Some(&runtime)));
    ok(pushed.apply());
    ok(primrow_runtime_move(Some(&mut runtime), Some(&open_device())));
    assert_eq!(draws(&mut runtime), [("/Head/Skin".into(), 5.0)]);

    ok(pushed.set(c"/Scalp", c"visibility", array(PRIMROW_TYPE_BOOL, &[0_u8])));
    ok(unsafe { primrow_batch_set(Some(&mut pushed.batch), new, c"xform".as_ptr(), None) });
    refused(pushed.apply(), "there is no prim at /Scalp");
    assert_eq!(draws(&mut runtime), [("/Head/Skin".into(), 0.0)]);

    ok(unsafe { primrow_batch_remove(Some(&mut pushed.batch), c"/Head".as_ptr()) });
    ok(pushed.apply());
    assert_eq!(draws(&mut runtime), []);
}

#[test]
fn a_wrong_value_is_refused_and_a_wrong_prim_is_a_warning() {
    let mut pushed = Pushed::new();
    let ints = array(PRIMROW_TYPE_INT, &[0, 1, 7]);
    for (value, cause) in [
        (PrimrowValue { element: 99, ..ints }, "99 is no PrimrowType"),
        (PrimrowValue { is_array: false, ..ints }, "3 elements is no array"),
        (PrimrowValue { data: ptr::null(), ..ints }, "`data` is null"),
        (PrimrowValue { count: usize::MAX, ..ints }, "more than memory holds"),
        (array(PRIMROW_TYPE_PATH, &[c"Scalp".as_ptr()]), "does not start with a slash"),
        (array(PRIMROW_TYPE_TOKEN, &[c"\xff".as_ptr()]), "not UTF-8"),
    ] {
        refused(pushed.set(c"/Scalp", c"a", value), cause);
    }
    refused(pushed.set(c"/Scalp", c"", ints), "a locator has from 1");

    ok(pushed.set(c"/Scalp", c"mesh/faceVertexIndices", ints));
    ok(pushed.apply());
    let mut runtime = pushed.runtime(&open_device());
    assert_eq!(draws(&mut runtime), []);
    let warnings = list(|out, count| primrow_runtime_warnings(Some(&mut runtime), out, count));
    assert_eq!((warnings.len(), &*text(warnings[0].path)), (1, "/Scalp"));
    assert!(text(warnings[0].message).contains('7'));
}

/// The scalp rises by one unit for each time code, and the time is 3.
unsafe extern "C" fn rise(_: *mut c_void, offset: f64, sample: &mut PrimrowSample) {
    let points = TRIANGLE.map(|[x, _, z]| [x, 3.0 + offset as f32, z]);
    unsafe { primrow_sample_set(Some(sample), Some(&array(PRIMROW_TYPE_VEC3, &points))) };
}

unsafe extern "C" fn count_release(user: *mut c_void) {
    unsafe { &*user.cast::<AtomicU32>() }.fetch_add(1, Relaxed);
}

#[test]
fn hair_rides_a_sampled_scalp_and_each_sampler_is_released_once() {
    let mut pushed = Pushed::new();
    let released = AtomicU32::new(0);
    pushed.add(c"/Hair", c"BasisCurves");
    let strand = [[0.0_f32; 3], [0.0, 1.0, 0.0]];
    let targets = [c"/Scalp".as_ptr()];
    ok(pushed.set(c"/Hair", c"primvars/points/value", array(PRIMROW_TYPE_VEC3, &strand)));
    ok(pushed.set(c"/Hair", c"basisCurves/curveVertexCounts", array(PRIMROW_TYPE_INT, &[2])));
    ok(pushed.set(c"/Hair", c"hairProc/target", array(PRIMROW_TYPE_PATH, &targets)));
    ok(pushed.set(c"/Hair", c"primvars/widths/value", array(PRIMROW_TYPE_FLOAT, &[0.25_f32])));
    let twice = PrimrowValue { is_array: false, ..array(PRIMROW_TYPE_DOUBLE, &[2.0_f64]) };
    ok(pushed.set(c"/Hair", c"hairProc/widthScale", twice));

    let user = ptr::from_ref(&released).cast_mut().cast();
    let sampler =
        PrimrowSampler { sample: Some(rise), release: Some(count_release), user, identity: 1 };
    let mut set = |path: &CStr| unsafe {
        let at = c"primvars/points/value".as_ptr();
        primrow_batch_set_sampler(Some(&mut pushed.batch), path.as_ptr(), at, sampler)
    };
    refused(set(c"Scalp"), "slash");
    ok(set(c"/Scalp"));
    ok(primrow_scene_set_time(Some(&pushed.scene), 3.0));
    ok(pushed.apply());

    let mut runtime = pushed.runtime(&open_device());
    for (offset, height) in [(0.0, 4.0), (-0.5, 3.5)] {
        let prims = list(|out, count| {
            primrow_runtime_read_deformed(Some(&mut runtime), offset, out, count)
        });
        assert_eq!((prims.len(), &*text(prims[0].path), prims[0].point_count), (1, "/Hair", 2));
        assert!((unsafe { *prims[0].points.add(4) } - height).abs() < 1e-5);
    }
    let prims =
        list(|out, count| primrow_runtime_read_deformed(Some(&mut runtime), 0.0, out, count));
    assert_eq!((prims[0].element_count, prims[0].primvar_count), (0, 1));
    let widths = unsafe { &*prims[0].primvars };
    assert_eq!(
        (&*text(widths.name), widths.components, unsafe { *widths.values }),
        ("widths", 1, 0.5)
    );

    assert_eq!(released.load(Relaxed), 1);
    primrow_scene_free(Some(pushed.scene));
    primrow_runtime_free(Some(runtime));
    assert_eq!(released.load(Relaxed), 2);
}
