//! Instancers that come to too many rows are refused before any row is made.

use primrow_bridge::MAX_INSTANCES;
use primrow_gpu::testing::TestDevice;
use primrow_runtime::Options;
use primrow_scene::{Edit, Path, RetainedScene};

use crate::Rig;
use crate::prims::{cube, scatter};

/// Instancers at `root`, one inside another, with a cube innermost.
fn nest(edit: &mut Edit<'_>, root: &str, counts: &[i32]) {
    let mut path = Path::new(root);
    for &count in counts {
        edit.add(path, scatter(&[path.child("Inner")], count));
        path = path.child("Inner");
    }
    edit.add(path, cube(0.0));
}

fn rows(rig: &Rig) -> usize {
    rig.runtime.bridge().instancers().rows().len()
}

#[track_caller]
fn assert_warns(rig: &Rig, expected: &[(&str, &str)]) {
    let warnings = rig.warnings();
    let says = |(line, (path, words)): (&String, &(&str, &str))| {
        line.starts_with(path) && line.contains(words)
    };
    assert!(
        warnings.len() == expected.len() && warnings.iter().zip(expected).all(says),
        "{warnings:?}"
    );
}

#[test]
fn instancers_that_expand_past_the_limit_are_refused() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| {
        nest(edit, "/Crowd", &[1000; 8]);
        edit.add("/Good", cube(0.0));
    });
    assert_eq!(rig.paths(), ["/Good"]);
    assert_warns(&rig, &[("/Crowd", &format!("limit of {MAX_INSTANCES}"))]);
}

#[test]
fn so_are_those_that_the_heap_has_no_room_for() {
    let device = TestDevice::new();
    let mut options = Options::default();
    options.gpu.page_bytes = 1 << 20;
    let mut rig = Rig::with(&device, RetainedScene::new(), options);
    rig.edit(|edit| {
        nest(edit, "/Grass", &[7000, 7000]);
        nest(edit, "/Trees", &[3]);
    });
    assert_eq!((rows(&rig), rig.paths().len()), (3, 3));
    assert_warns(&rig, &[("/Grass", "49000000 instances")]);
    assert_warns(&rig, &[("/Grass", "the device has room for")]);
}

#[test]
fn instancers_that_pass_the_limit_together_lose_the_largest_in_whatever_order_they_come() {
    let device = TestDevice::new();
    let instancers = [("/A", 600), ("/B", 500), ("/C", 20)];
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let mut rig = Rig::new(&device);
        rig.runtime.bridge_mut().set_instance_limit(1000);
        for (path, count) in order.map(|index| instancers[index]) {
            rig.edit(|edit| nest(edit, path, &[count]));
        }
        assert_eq!(rig.paths(), ["/C/Inner"; 20]);
        assert_warns(&rig, &[("/A", "600 instances"), ("/B", "500 instances")]);

        rig.edit(|edit| edit.remove("/A"));
        assert_eq!(rig.paths().len(), 520);
        assert_warns(&rig, &[]);
    }
}
