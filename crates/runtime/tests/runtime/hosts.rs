//! The runtime in someone else's world and schedule.

use bevy_ecs::prelude::*;
use primrow_bridge::{Gprim, PrimInfo, Transform};
use primrow_gpu::testing::TestDevice;
use primrow_runtime::Error;
use primrow_scene::schema::prim;

use crate::Rig;
use crate::prims::{at, cube};

#[derive(Resource)]
struct Hosted(Vec<Rig>);

#[derive(Component, Debug, PartialEq)]
struct SeenAt(f64);

fn run_frames(world: &mut World) {
    world.resource_scope(|world, mut hosted: Mut<Hosted>| {
        for Rig { runtime, submitter, .. } in &mut hosted.0 {
            runtime.in_world(world, |runtime| runtime.run(submitter)).unwrap();
        }
    });
}

fn note_gprims(gprims: Query<(Entity, &Transform), With<Gprim>>, mut commands: Commands) {
    for (entity, transform) in &gprims {
        commands.entity(entity).insert(SeenAt(transform.world().translation.x));
    }
}

fn seen(world: &mut World) -> Vec<(String, f64)> {
    let mut query = world.query::<(&PrimInfo, &SeenAt)>();
    let mut seen: Vec<_> =
        query.iter(world).map(|(info, at)| (info.path.to_string(), at.0)).collect();
    seen.sort_by(|a, b| a.1.total_cmp(&b.1));
    seen
}

#[test]
fn two_runtimes_live_in_a_hosts_world_and_schedule() {
    let device = TestDevice::new();
    let rigs = vec![Rig::new(&device), Rig::new(&device)];
    let scenes = [rigs[0].scene.clone(), rigs[1].scene.clone()];
    let mut world = World::new();
    world.insert_resource(Hosted(rigs));
    let mut schedule = Schedule::default();
    schedule.add_systems((run_frames, note_gprims).chain());

    scenes[0].edit(|edit| edit.add("/Box", cube(1.0)));
    scenes[1].edit(|edit| edit.add("/Box", cube(2.0)));
    schedule.run(&mut world);
    assert_eq!(seen(&mut world), [("/Box".into(), 1.0), ("/Box".into(), 2.0)]);

    scenes[0].edit(|edit| edit.remove("/Box"));
    scenes[1].edit(|edit| edit.set("/Box", prim::XFORM, at(3.0))).unwrap();
    schedule.run(&mut world);
    assert_eq!(seen(&mut world), [("/Box".into(), 3.0)]);

    let rig = &mut world.resource_mut::<Hosted>().into_inner().0[1];
    rig.assert_equals_a_fresh_load("in the host's world");
    assert!(matches!(rig.runtime.run(&mut rig.submitter), Err(Error::OtherWorld)));
}
