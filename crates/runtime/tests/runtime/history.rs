//! The ids and previous rows of instances, and the list of what changed.

use std::collections::HashMap;

use fastrand::Rng;
use glam::Vec3;
use primrow_bridge::InstanceRow;
use primrow_gpu::testing::TestDevice;
use primrow_runtime::{Changes, Options, Output};
use primrow_scene::schema::{instancer, prim};
use primrow_scene::{Array, Path, Prim, RetainedScene};

use crate::Rig;
use crate::prims::{at, cube, scatter, strip};

fn watchful(device: &TestDevice, upload_budget: Option<u64>) -> Rig {
    let mut options = Options::default();
    options.instance_history = true;
    options.changes = true;
    options.upload_budget = upload_budget;
    Rig::with(device, RetainedScene::new(), options)
}

/// An id, its row, and its previous row.
type Slot = (u64, InstanceRow, InstanceRow);

impl Rig {
    /// Both tables, slot by slot.
    fn slots(&mut self) -> [Vec<Slot>; 2] {
        let it = self.outputs();
        let own = [it.instance_ids(), Some(it.instances()), it.previous_instances()];
        let instanced = [it.instanced_ids(), Some(it.instanced()), it.previous_instanced()];
        [own, instanced].map(|tables: [Option<Output>; 3]| {
            let [ids, rows, previous] = tables.map(Option::unwrap);
            let ids = self.fetch::<[u32; 2]>(ids).into_iter().map(bytemuck::cast::<_, u64>);
            let rows = self.fetch::<InstanceRow>(rows).into_iter().zip(self.fetch(previous));
            ids.zip(rows).map(|(id, (row, previous))| (id, row, previous)).collect()
        })
    }
}

/// Instances whose height is their id, so that a row says which one it is.
fn particles(path: Path, ids: &[i32], x: f32) -> Prim {
    let positions: Array<Vec3> = ids.iter().map(|&id| Vec3::new(x, id as f32, 0.0)).collect();
    scatter(&[path.child("Box")], ids.len() as i32)
        .with(instancer::POSITIONS, positions)
        .with(instancer::IDS, ids)
}

#[test]
fn each_instance_keeps_its_id_and_knows_its_last_row_whatever_slot_it_moves_to() {
    let device = TestDevice::new();
    let mut rig = watchful(&device, None);
    let mut random = Rng::with_seed(3);
    // By the depth and the height of a row, which no two instances share.
    let mut known = HashMap::<[u32; 2], (u64, InstanceRow)>::new();
    let mut last: [Vec<Slot>; 2] = Default::default();
    let mut moved_slots = 0;

    for frame in 0..40 {
        rig.edit(|edit| {
            let count = random.usize(0..7);
            for number in random.choose_multiple(0..10, count) {
                let path = Path::new(&format!("/P{number}"));
                let depth = glam::DMat4::from_translation(glam::DVec3::Z * f64::from(number));
                if random.u8(..4) == 0 {
                    edit.remove(path);
                } else if number < 6 {
                    edit.add(path, cube(0.0).with(prim::XFORM, depth * at(frame.into())));
                } else {
                    let count = random.usize(1..9);
                    let ids = random.choose_multiple(0..9, count);
                    edit.add(path, particles(path, &ids, frame as f32).with(prim::XFORM, depth));
                    edit.add(path.child("Box"), cube(0.0));
                }
            }
        });

        let changes = rig.outputs().changes().unwrap();
        let tables = rig.slots();
        let mut now = HashMap::new();
        for ((table, last), written) in
            tables.iter().zip(&last).zip([changes.instances, changes.instanced])
        {
            for (slot, &(id, row, previous)) in table.iter().enumerate() {
                let is_listed = written.iter().any(|run| run.contains(&(slot as u32)));
                let before = last.get(slot).map(|it| (it.0, it.1));
                assert!(is_listed || before == Some((id, row)), "frame {frame}, slot {slot}");
                assert_eq!(id == 0, row.shape == 0);
                if id != 0 {
                    let key = [row.high.z, row.high.y].map(f32::to_bits);
                    assert_eq!(
                        (id, previous),
                        *known.get(&key).unwrap_or(&(id, row)),
                        "frame {frame}"
                    );
                    moved_slots +=
                        usize::from(known.contains_key(&key) && before.is_none_or(|it| it.0 != id));
                    assert!(now.values().all(|&(other, _)| other != id));
                    now.insert(key, (id, row));
                }
            }
        }
        known = now;
        last = tables;
    }
    assert!(moved_slots > 20, "{moved_slots}");
}

#[test]
fn a_renamed_prim_keeps_its_id_and_a_still_scene_costs_nothing() {
    let device = TestDevice::new();
    let mut rig = watchful(&device, None);
    rig.edit(|edit| edit.add("/Old", cube(1.0)));
    let [(id, first, _)] = rig.slots()[0][..] else { panic!("there is one instance") };
    rig.edit(|edit| {
        edit.rename("/Old", "/New").unwrap();
        edit.set("/New", prim::XFORM, at(2.0)).unwrap();
    });
    let (same, moved, previous) = rig.slots()[0][0];
    assert_eq!((same, moved.high.x, previous), (id, 2.0, first));

    // One more frame brings the previous row up to the current one.
    rig.frame();
    assert_eq!(rig.slots()[0], [(id, moved, moved)]);
    assert_eq!(rig.frame().device, Default::default());
    assert_eq!(rig.outputs().changes(), Some(Changes::default()));
}

#[test]
fn what_waits_for_the_budget_is_listed_when_it_shows() {
    let device = TestDevice::new();
    let mut rig = watchful(&device, Some(800));
    rig.scene.edit(|edit| {
        edit.add("/Strip", strip(60, 0.0));
        edit.add("/Many", scatter(&["/Many/Box".into()], 35));
        edit.add("/Many/Box", cube(0.0));
    });
    let mut rows = Vec::new();
    let mut shapes = Vec::new();
    while rig.runtime.has_changes() {
        rig.frame();
        let outputs = rig.outputs();
        let changes = outputs.changes().unwrap();
        rows.extend(changes.instanced.into_iter().flatten());
        shapes.extend(changes.shapes.into_iter().filter(|&id| outputs.shape(id).is_some()));
    }
    assert_eq!((rows, shapes.len()), (Vec::from_iter(0..35), 2));
    assert!(rig.slots()[1].iter().all(|(id, row, previous)| *id != 0 && row == previous));
}

#[test]
fn a_host_that_asks_for_nothing_gets_no_tables() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| {
        edit.add("/Many", scatter(&["/Many/Box".into()], 3));
        edit.add("/Many/Box", cube(0.0));
    });
    let outputs = rig.outputs();
    assert!(outputs.instance_ids().is_none() && outputs.previous_instanced().is_none());
    assert!(outputs.changes().is_none() && rig.runtime.bridge().instancers().ids().is_empty());
}
