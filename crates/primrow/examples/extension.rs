//! Adds a kind of data that primrow doesn't know: heaters, and the warmth that they give.
//!
//! It takes a component, a manager with its payload, a group, and a stage with a kernel. primrow's
//! own deformers and renderer use the same means.

use std::error::Error;

use primrow::bevy_ecs::{self, component::Component};
use primrow::bridge::{
    Apply, Bridge, GroupId, Interest, Manager, Payload, Priority, Pull, Signature, Transform,
};
use primrow::glam::{DMat4, DVec3};
use primrow::gpu::{Block, Device, Kernel, Readback, Submitter};
use primrow::runtime::{self, Mirror, Resolve, Stage, Update};
use primrow::scene::schema::prim::XFORM;
use primrow::scene::{Field, Prim, RetainedScene};

/// The component.
#[derive(Component)]
struct Heater {
    watts: f32,
}

/// The manager, which keeps the components equal to the scene.
struct Heaters {
    watts: Field<f64>,
    bit: Signature,
}

impl Manager for Heaters {
    /// The payload's column: nothing where a prim is no longer a heater.
    type Row = Option<Heater>;

    fn interest(&self) -> Interest {
        Interest::new(Priority::DEFORMERS, [self.watts])
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Self::Row>) {
        for prim in pull.prims() {
            let heater = prim.data.get(self.watts).map(|watts| Heater { watts: watts as f32 });
            if heater.is_some() || !prim.is_new {
                payload.push(prim.entity, heater);
            }
        }
    }

    fn apply(&mut self, payload: Payload<Self::Row>, cx: &mut Apply<'_>) {
        let mut present = Vec::new();
        let mut gone = Vec::new();
        for (entity, heater) in payload {
            if let Some(heater) = heater {
                cx.world.entity_mut(entity).insert(heater);
                present.push(entity);
            } else {
                cx.world.entity_mut(entity).remove::<Heater>();
                gone.push(entity);
            }
        }
        cx.report(&present, self.bit);
        cx.report_removed(&gone, self.bit);
    }
}

const KERNEL: &str = "
struct Sum { heaters: u32, count: u32, total: u32 }
var<immediate> sum: Sum;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if thread_index(id) > 0u {
        return;
    }
    var total = 0.0;
    for (var index = 0u; index < sum.count; index++) {
        let heater = load_vec4f(sum.heaters + 4u * index);
        total += heater.w / dot(heater.xyz, heater.xyz);
    }
    store_f32(sum.total, total);
}";

/// The stage, which mirrors the heaters and sums their warmth at the origin.
struct Warmth {
    kernel: Kernel,
    bit: Signature,
    group: Option<GroupId>,
    rows: Mirror<[f32; 4]>,
    total: Block,
    reading: Option<Readback<f32>>,
}

impl Stage for Warmth {
    fn register(&mut self, bridge: &mut Bridge) -> runtime::Result<()> {
        self.bit = bridge.bit::<Heater>()?;
        bridge.add_manager(Heaters { watts: Field::new("heater/watts"), bit: self.bit })?;
        // The group: heaters, each dirty when its power changes or it moves.
        self.group = Some(bridge.add_group(self.bit, self.bit | Signature::TRANSFORM));
        Ok(())
    }

    fn resolve(&mut self, cx: &mut Resolve<'_>) -> runtime::Result<()> {
        let group = cx.bridge.group(self.group.expect("the stage is registered"));
        let entities = group.entities();
        let world = &*cx.world;
        let row = |slot: u32| {
            let entity = world.entity(entities[slot as usize]);
            let (transform, heater) = entity.components::<(&Transform, &Heater)>();
            transform.world().translation.as_vec3().extend(heater.watts).to_array()
        };
        if self.rows.sync(cx.gpu, entities.len() as u32, group.dirty(), row)? {
            self.total = cx.gpu.allocate(1)?;
            let table = self.rows.table();
            cx.gpu.dispatch(&self.kernel, &[table.address, table.len, self.total.address()], 1)?;
            cx.publish(self.bit);
        }
        Ok(())
    }

    fn reads(&self) -> Signature {
        self.bit
    }

    fn update(&mut self, cx: &mut Update<'_>) -> runtime::Result<()> {
        if cx.futures.of(self.bit).next().is_some() {
            self.reading = Some(cx.frame.read(self.total.address(), 1)?);
        }
        Ok(())
    }

    fn reset(&mut self) {
        (self.rows, self.total, self.reading) = Default::default();
    }
}

/// The warmth with two heaters, after one has moved, and after the other has gone.
fn warm_a_room(device: &Device) -> Result<[f32; 3], Box<dyn Error>> {
    let scene = RetainedScene::new();
    let mut submitter = Submitter::new(device)?;
    let mut runtime = primrow::Setup::default().runtime(scene.clone(), device)?;
    runtime.add_stage(Warmth {
        kernel: Kernel::new(&primrow::shaders::compile("warmth.wgsl", KERNEL)?),
        bit: Signature::NONE,
        group: None,
        rows: Mirror::default(),
        total: Block::default(),
        reading: None,
    })?;
    let mut warmth = || -> Result<f32, Box<dyn Error>> {
        let done = runtime.run(&mut submitter)?;
        submitter.wait(&done)?;
        let reading = runtime.stage::<Warmth>().and_then(|stage| stage.reading.as_ref());
        Ok(reading.ok_or("there has never been a heater")?.get()?[0])
    };

    let at = |x| DMat4::from_translation(DVec3::X * x);
    let heater = |x, watts| {
        Prim::default().with(XFORM, at(x)).with(Field::<f64>::new("heater/watts"), watts)
    };
    scene.edit(|edit| {
        edit.add("/Room/Stove", heater(2.0, 800.0));
        edit.add("/Room/Candle", heater(1.0, 80.0));
    });
    let both = warmth()?;
    scene.edit(|edit| edit.set("/Room/Stove", XFORM, at(4.0)))?;
    let moved = warmth()?;
    scene.edit(|edit| edit.remove("/Room/Candle"));
    Ok([both, moved, warmth()?])
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{:?}", warm_a_room(&Device::open(None)?)?);
    Ok(())
}

#[test]
fn warmth_follows_the_scene() {
    let device = primrow::gpu::testing::TestDevice::new();
    assert_eq!(warm_a_room(&device).unwrap().map(f32::round), [280.0, 130.0, 50.0]);
}
