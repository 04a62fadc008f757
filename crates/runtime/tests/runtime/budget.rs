//! A large load spreads over frames, and never shows half a prim.

use primrow_gpu::testing::TestDevice;
use primrow_runtime::{Options, ShapeRow};
use primrow_scene::RetainedScene;
use primrow_scene::schema::primvars;

use crate::Rig;
use crate::prims::{scatter, strip, strip_points};

const BUDGET: u64 = 8192;

fn budgeted(device: &TestDevice) -> Rig {
    let mut options = Options::default();
    options.upload_budget = Some(BUDGET);
    Rig::with(device, RetainedScene::new(), options)
}

#[test]
fn prims_arrive_whole_and_within_the_budget() {
    let device = TestDevice::new();
    let mut rig = budgeted(&device);
    rig.scene.edit(|edit| {
        (0..6).for_each(|i| edit.add(&*format!("/Strip{i}"), strip(100 * i + 1, 1.0)));
        edit.add("/Crowd", scatter(&["/Strip0".into()], 300));
    });
    let mut complete = Rig::with(&device, rig.scene.clone(), Options::default());
    complete.frame();
    let complete = complete.draws();

    let mut shown = Vec::new();
    while rig.runtime.has_changes() {
        let shape_rows = 7 * size_of::<ShapeRow>() as u64;
        assert!(rig.frame().device.upload_bytes <= BUDGET + shape_rows);
        let draws = rig.draws();
        assert!(draws.iter().all(|draw| complete.contains(draw)));
        let copies = draws.iter().filter(|draw| draw.path == "/Strip0".into()).count();
        assert!(copies == 0 || copies == 301, "{copies} of the instancer's copies show");
        shown.push(draws.len());
    }
    assert!(shown.len() > 10 && shown.is_sorted(), "{shown:?}");
    assert_eq!(rig.draws(), complete);
}

#[test]
fn a_change_to_what_shows_does_not_wait() {
    let device = TestDevice::new();
    let mut rig = budgeted(&device);
    rig.edit(|edit| edit.add("/Strip", strip(1000, 1.0)));
    while rig.runtime.has_changes() {
        rig.frame();
    }
    rig.edit(|edit| edit.set("/Strip", primvars::POINTS, strip_points(1000, 2.0)));
    assert_eq!(rig.draws()[0].shape.points, *strip_points(1000, 2.0));
}
