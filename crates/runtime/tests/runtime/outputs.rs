//! The buffers that hosts are given.

use bytemuck::Pod;
use glam::Vec3;
use primrow_bridge::InstanceRow;
use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Access, Fault};
use primrow_runtime::{Options, Output, Outputs, ShapeRow};
use primrow_scene::schema::prim;
use primrow_scene::{Path, RetainedScene};

use crate::Rig;
use crate::prims::{at, cube, scatter, strands, strip, strip_points};

impl Rig {
    pub fn outputs(&self) -> Outputs<'_> {
        self.runtime.outputs().unwrap()
    }

    pub fn fetch<T: Pod>(&mut self, output: Output) -> Vec<T> {
        assert_eq!((output.layout.size, output.access), (size_of::<T>(), Access::QUEUED));
        let bytes: u64 = output.segments().map(|segment| segment.size).sum();
        assert_eq!(bytes as usize, output.len as usize * size_of::<T>());

        let readback = self.runtime.gpu().read(output.address, output.len as usize).unwrap();
        self.submitter.run(self.runtime.gpu()).unwrap();
        readback.get().unwrap().to_vec()
    }
}

#[test]
fn outputs_describe_the_tables_and_each_prims_arrays() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    assert!(rig.runtime.outputs().is_none());
    let mesh = Path::from("/Strip");
    let hair = Path::from("/Hair");
    rig.edit(|edit| {
        edit.add(mesh, strip(1, 0.5).with(prim::XFORM, at(3.0)));
        edit.add(hair, strands(3));
        edit.add("/Many", scatter(&["/Many/Box".into()], 5));
        edit.add("/Many/Box", cube(0.0));
    });

    let points = rig.outputs().points(mesh).unwrap();
    assert_eq!(points.segment().unwrap().offset, u64::from(points.address) * 4);
    assert_eq!(rig.fetch::<Vec3>(points.clone()), *strip_points(1, 0.5));
    let indices = rig.outputs().indices(mesh).next().unwrap();
    assert_eq!(rig.fetch::<u32>(indices), [0, 2, 3, 0, 3, 1]);
    assert_eq!(rig.fetch::<u32>(rig.outputs().curve_starts(hair).unwrap()), [0, 2, 5, 9]);

    let row = rig.fetch::<InstanceRow>(rig.outputs().instance(mesh).unwrap())[0];
    assert_eq!(row.high, Vec3::X * 3.0);
    assert!(rig.fetch::<InstanceRow>(rig.outputs().instances()).contains(&row));
    let shapes = rig.fetch::<ShapeRow>(rig.outputs().shapes());
    assert_eq!(shapes[row.shape as usize].points, points.address);
    let copies = rig.fetch::<InstanceRow>(rig.outputs().instanced());
    assert_eq!(copies.iter().filter(|row| row.shape != 0).count(), 5);

    let outputs = rig.outputs();
    assert!(outputs.points("/Nothing".into()).is_none() && outputs.curve_starts(mesh).is_none());
    assert!(outputs.corner_points(mesh).is_none() && outputs.indices(hair).next().is_none());
    assert_eq!(outputs.previous_points(mesh).unwrap().address, points.address);
}

#[test]
fn the_generation_changes_exactly_when_an_array_moves() {
    let device = TestDevice::new();
    let other = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| edit.add("/Strip", strip(1, 0.0)));
    let place = |rig: &Rig| {
        let points = rig.outputs().points("/Strip".into()).unwrap();
        (points.generation, points.segment().unwrap())
    };
    let mut places = vec![place(&rig)];
    rig.edit(|edit| edit.set("/Strip", prim::XFORM, at(1.0)).unwrap());
    assert_eq!(place(&rig), places[0]);

    rig.edit(|edit| edit.add("/Strip", strip(2, 0.0)));
    places.push(place(&rig));
    rig.edit(|edit| edit.add("/Large", strands(300)));
    places.push(place(&rig));
    assert!(places[0].1.offset != places[1].1.offset && places[1].1.buffer != places[2].1.buffer);

    rig.runtime.move_to(&other).unwrap();
    rig.submitter = primrow_gpu::Submitter::new(&other).unwrap();
    rig.frame();
    places.push(place(&rig));
    assert!(places.is_sorted_by(|earlier, later| earlier.0 < later.0), "{places:?}");
}

#[test]
fn an_array_larger_than_a_page_comes_in_segments_and_indices_in_parts() {
    let device = TestDevice::new();
    let mut options = Options::default();
    options.gpu.page_bytes = 4096;
    let mut rig = Rig::with(&device, RetainedScene::new(), options);
    rig.edit(|edit| edit.add("/Strip", strip(250, 0.0)));

    let points = rig.outputs().points("/Strip".into()).unwrap();
    assert!(points.segment().is_none() && points.segments().count() > 1);
    assert_eq!(rig.fetch::<Vec3>(points), *strip_points(250, 0.0));
    let outputs = rig.outputs();
    let sizes = outputs.indices("/Strip".into()).map(|part| part.segment().unwrap().size);
    assert_eq!(Vec::from_iter(sizes), [4092, 1908]);
}

#[test]
fn a_failed_frame_has_no_outputs() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    rig.edit(|edit| edit.add("/Box", cube(0.0)));
    rig.scene.edit(|edit| edit.add("/Large", strands(300)));
    device.inject(Some(Fault::Allocation(0)));
    assert!(rig.runtime.run(&mut rig.submitter).is_err());
    assert!(rig.runtime.outputs().is_none());

    rig.frame();
    assert_eq!(rig.outputs().instances().len, 2);
}
