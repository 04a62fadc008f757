//! What the runtime does for any deformer: normals, bounds and previous points.

use glam::{Quat, Vec3};
use primrow_bridge::geometry::{Bounds, smooth_normals};
use primrow_bridge::{
    Apply, Bridge, Deformed, Gprim, Interest, Manager, Payload, Priority, Pull, Signature,
};
use primrow_gpu::testing::TestDevice;
use primrow_runtime::{Error, Options, Resolve, Result, Stage};
use primrow_scene::schema::{mesh, primvars, types};
use primrow_scene::{Array, Prim, RetainedScene};

use crate::Rig;
use crate::prims::{strip, strip_points};

/// Marks every mesh as deformed.
struct Marker;

impl Manager for Marker {
    type Row = Deformed;

    fn interest(&self) -> Interest {
        Interest::new(Priority::DEFORMERS, ["none"]).only(&[types::MESH])
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Deformed>) {
        pull.prims().for_each(|prim| payload.push(prim.entity, Deformed::default()));
    }

    fn apply(&mut self, payload: Payload<Deformed>, cx: &mut Apply<'_>) {
        cx.report(payload.entities(), Signature::DEFORMED);
        cx.world.insert_batch(payload);
    }
}

/// Gives every mesh the points that a test hands it.
#[derive(Default)]
struct Pose {
    points: Option<Array<Vec3>>,
    fails: bool,
}

impl Stage for Pose {
    fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        Ok(bridge.add_manager(Marker)?)
    }

    fn resolve(&mut self, cx: &mut Resolve<'_>) -> Result<()> {
        if std::mem::take(&mut self.fails) {
            return Err(Error::Stage("it was told to fail".into()));
        }
        let Some(points) = self.points.take() else { return Ok(()) };
        for id in cx.world.query::<&Gprim>().iter(cx.world).filter_map(Gprim::shape_id) {
            cx.gpu.write(cx.geometry.redirect(id)?, &points)?;
        }
        Ok(())
    }
}

pub fn posable(device: &TestDevice, options: Options, prims: &[Prim]) -> Rig {
    let mut rig = Rig::with(device, RetainedScene::new(), options);
    rig.runtime.add_stage(Pose::default()).unwrap();
    let named = prims.iter().enumerate();
    rig.edit(|edit| named.for_each(|(i, prim)| edit.add(&*format!("/Mesh{i}"), prim.clone())));
    rig
}

pub fn pose(rig: &mut Rig, points: Array<Vec3>) -> u64 {
    rig.runtime.stage_mut::<Pose>().unwrap().points = Some(points);
    rig.frame().device.dispatches
}

fn assert_near(found: &[Vec3], expected: &[Vec3]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.abs_diff_eq(*expected, 1e-4), "{found} is not {expected}");
    }
}

#[test]
fn smooth_normals_and_bounds_follow_in_two_shared_dispatches() {
    let device = TestDevice::new();
    let left = strip(900, 0.0).with(mesh::ORIENTATION, mesh::LEFT_HANDED);
    let mut rig = posable(&device, Options::default(), &[strip(900, 0.0), left]);
    let points: Array<Vec3> = strip_points(900, 0.7).iter().map(|&p| p - Vec3::X * 400.0).collect();
    assert_eq!(pose(&mut rig, points.clone()), 2);

    for draw in rig.draws() {
        let entity = rig.runtime.bridge().prims().entity(draw.path).unwrap();
        let shape = rig.runtime.world().get::<Gprim>(entity).unwrap().shape().unwrap();
        assert_near(&draw.shape.normals, &smooth_normals(&shape.mesh().unwrap().faces, &points));
        assert_eq!(Some(draw.shape.bounds), Bounds::of(&points));
    }
    assert_eq!(rig.frame().device.dispatches, 0);
}

#[test]
fn authored_normals_of_every_interpolation_rotate_with_the_surface() {
    use primvars::{CONSTANT, FACE_VARYING, UNIFORM, VERTEX};
    let normals = |count: u8| (0..count).map(|i| Vec3::new(i.into(), 2.0, 9.0).normalize());
    let kinds = [(CONSTANT, 1), (UNIFORM, 3), (VERTEX, 8), (FACE_VARYING, 12)];
    let prims = kinds.map(|(how, count)| {
        let primvar = primvars::primvar(normals(count).collect::<Vec<_>>(), how);
        strip(3, 0.5).with(primvars::NORMALS, primvar)
    });

    let device = TestDevice::new();
    let mut rig = posable(&device, Options::default(), &prims);
    let rotation = Quat::from_scaled_axis(Vec3::new(1.0, -2.0, 0.5));
    pose(&mut rig, strip_points(3, 0.5).iter().map(|&point| rotation * point * 3.0).collect());
    for (draw, (_, count)) in rig.draws().iter().zip(kinds) {
        assert_near(&draw.shape.normals, &normals(count).map(|n| rotation * n).collect::<Vec<_>>());
    }
}

#[test]
fn previous_points_trail_by_one_frame_whoever_moves_them() {
    let device = TestDevice::new();
    let mut options = Options::default();
    options.previous_points = true;
    let mut rig = posable(&device, options, &[strip(4, 0.0)]);
    let bent = |bend| strip_points(4, bend);
    let expect = |rig: &mut Rig, previous, current| {
        let shape = &rig.draws()[0].shape;
        assert_eq!((&*shape.previous_points, &*shape.points), (&*bent(previous), &*bent(current)));
    };

    expect(&mut rig, 0.0, 0.0);
    for step in [1.0, 2.0, 3.0] {
        pose(&mut rig, bent(step));
        expect(&mut rig, step - 1.0, step);
    }
    rig.frame();
    expect(&mut rig, 3.0, 3.0);
    for step in [4.0, 5.0] {
        rig.edit(|edit| edit.set("/Mesh0", primvars::POINTS, bent(step)));
        expect(&mut rig, step - 1.0, step);
    }
    rig.frame();
    assert_eq!(rig.frame().device.upload_bytes, 0);
}

#[test]
fn the_frame_after_a_failed_one_is_right() {
    let device = TestDevice::new();
    let mut rig = posable(&device, Options::default(), &[strip(4, 0.0), strip(5, 0.0)]);
    rig.scene.edit(|edit| edit.add("/Mesh1", strip(9, 1.0)));
    rig.runtime.stage_mut::<Pose>().unwrap().fails = true;
    assert!(matches!(rig.runtime.run(&mut rig.submitter), Err(Error::Stage(_))));

    rig.frame();
    rig.assert_equals_a_fresh_load("after the failure");
}
