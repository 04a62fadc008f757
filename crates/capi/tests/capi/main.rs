//! The C interface: its header, its example, and its calls made as C makes them.

#![allow(unsafe_code)]
#![expect(clippy::undocumented_unsafe_blocks, reason = "each call is made as the header says")]

mod batches;
#[cfg(target_os = "linux")]
mod example;
mod hair;
mod hosts;
mod reading;

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::{env, fs, ptr};

use primrow_c::*;

type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

fn last_error() -> String {
    text(primrow_last_error())
}

fn text(pointer: *const c_char) -> String {
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap().to_owned()
}

#[track_caller]
fn ok(status: PrimrowStatus) {
    assert_eq!(status, PrimrowStatus::Ok, "{}", last_error());
}

#[track_caller]
fn refused(status: PrimrowStatus, cause: &str) {
    assert_eq!(status, PrimrowStatus::Misuse);
    assert!(last_error().contains(cause), "{}", last_error());
}

#[track_caller]
fn get<T>(call: impl FnOnce(Out<'_, T>) -> PrimrowStatus) -> T {
    let mut out = MaybeUninit::uninit();
    ok(call(Some(&mut out)));
    unsafe { out.assume_init() }
}

#[track_caller]
fn make<T>(call: impl FnOnce(Out<'_, Option<Box<T>>>) -> PrimrowStatus) -> Box<T> {
    get(call).unwrap()
}

#[track_caller]
fn list<'a, T>(call: impl FnOnce(Out<'_, *const T>, Out<'_, usize>) -> PrimrowStatus) -> &'a [T] {
    let mut count = MaybeUninit::uninit();
    let first = get(|out| call(out, Some(&mut count)));
    unsafe { std::slice::from_raw_parts(first, count.assume_init()) }
}

/// A list that comes as pointers.
#[track_caller]
fn listed<'a, T: 'a>(
    call: impl FnOnce(Out<'_, *const *const T>, Out<'_, usize>) -> PrimrowStatus,
) -> Vec<&'a T> {
    list(call).iter().map(|&item| unsafe { &*item }).collect()
}

/// Any struct that starts with its size, with all else zero.
fn blank<T: Copy>() -> T {
    let mut blank = MaybeUninit::<T>::zeroed();
    unsafe {
        blank.as_mut_ptr().cast::<usize>().write(size_of::<T>());
        blank.assume_init()
    }
}

fn array<T>(element: PrimrowType, elements: &[T]) -> PrimrowValue {
    PrimrowValue { element, is_array: true, count: elements.len(), data: elements.as_ptr().cast() }
}

const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]];

/// A scene that batches fill, with the mesh `/Scalp`.
struct Pushed {
    scene: Box<PrimrowScene>,
    batch: Box<PrimrowBatch>,
}

impl Pushed {
    fn new() -> Self {
        let mut this = Self {
            scene: make(|out| primrow_scene_new(out)),
            batch: make(|out| primrow_batch_new(out)),
        };
        this.add(c"/Scalp", c"Mesh");
        ok(this.set(c"/Scalp", c"primvars/points/value", array(PRIMROW_TYPE_VEC3, &TRIANGLE)));
        ok(this.set(c"/Scalp", c"mesh/faceVertexCounts", array(PRIMROW_TYPE_INT, &[3])));
        ok(this.set(c"/Scalp", c"mesh/faceVertexIndices", array(PRIMROW_TYPE_INT, &[0, 1, 2])));
        ok(this.apply());
        this
    }

    fn add(&mut self, path: &CStr, kind: &CStr) {
        ok(unsafe { primrow_batch_add(Some(&mut self.batch), path.as_ptr(), kind.as_ptr()) });
    }

    fn set(&mut self, path: &CStr, at: &CStr, value: PrimrowValue) -> PrimrowStatus {
        unsafe {
            primrow_batch_set(Some(&mut self.batch), path.as_ptr(), at.as_ptr(), Some(&value))
        }
    }

    fn apply(&mut self) -> PrimrowStatus {
        primrow_scene_apply(Some(&self.scene), Some(&mut self.batch))
    }

    fn runtime(&self, device: &PrimrowDevice) -> Box<PrimrowRuntime> {
        make(|out| primrow_runtime_new(Some(&self.scene), Some(device), None, out))
    }
}

#[test]
fn the_header_matches_the_source() {
    let folder = env!("CARGO_MANIFEST_DIR");
    let config = cbindgen::Config::from_file(format!("{folder}/cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let mut header = Vec::new();
    builder.with_src(format!("{folder}/src/lib.rs")).generate().unwrap().write(&mut header);

    let file = format!("{folder}/include/primrow.h");
    if env::var("PRIMROW_ACCEPT").as_deref() == Ok("all") {
        fs::write(&file, &header).unwrap();
    }
    assert!(
        fs::read(file).unwrap() == header,
        "primrow.h is out of date: run with PRIMROW_ACCEPT=all"
    );
}

#[test]
fn failures_have_a_status_and_a_message_and_leave_null() {
    let mut scene = MaybeUninit::uninit();
    let status = unsafe { primrow_scene_open(c"missing.usda".as_ptr(), Some(&mut scene)) };
    assert_eq!(status, PrimrowStatus::BadFile);
    assert!(last_error().contains("missing.usda") && unsafe { scene.assume_init() }.is_none());

    let status =
        unsafe { primrow_device_open(c"abacus".as_ptr(), Some(&mut MaybeUninit::uninit())) };
    assert_eq!(status, PrimrowStatus::NoDevice);
    refused(
        unsafe { primrow_scene_open(ptr::null(), Some(&mut MaybeUninit::uninit())) },
        "`file` is null",
    );
    refused(primrow_scene_new(None), "`out` is null");
    refused(primrow_runtime_step(None), "`runtime` is null");
    refused(primrow_scene_set_time(Some(&Pushed::new().scene), f64::NAN), "not finite");
    primrow_runtime_free(None);
}
