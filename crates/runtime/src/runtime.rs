//! The frame.

use std::any::{Any, type_name};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use bevy_ecs::world::{World, WorldId};
use primrow_bridge::{Bridge, InstanceRow, Signature};
use primrow_gpu::{Access, CommandBuffer, Device, Frame, Gpu, GpuFuture, HeapView, Submitter};
use primrow_scene::read::network::texcoord;
use primrow_scene::{SceneIndex, SceneView};

use crate::profile::{self, phase, zone};
use crate::{Error, Futures, Geometry, Options, Resolve, Result, Stage, Stats, Update};

/// Batches in one frame. A manager may ask for prims to be pulled again, as a material does for
/// its meshes; the longest such chain among primrow's own is shorter than this.
const MAX_BATCHES: usize = 6;

/// Keeps one scene resident on one device.
pub struct Runtime {
    stages: Vec<(&'static str, Box<dyn Stage>)>,
    geometry: Geometry,
    futures: Futures,
    gpu: Gpu,
    bridge: Bridge,
    world: World,
    /// The world that holds the prims, from the first frame on.
    home: Option<WorldId>,
    /// The runtime's own world, which a host's may stand in for.
    own: WorldId,
    options: Options,
    stats: Stats,
    /// A frame failed part of the way, so nothing on the device can be trusted.
    is_broken: bool,
}

impl Runtime {
    /// A runtime with no stages. Its first frame loads the whole scene.
    pub fn new(scene: Arc<dyn SceneIndex>, device: &Device, options: Options) -> Result<Self> {
        let gpu = Gpu::new(device, options.gpu)?;
        let world = World::new();
        let mut bridge = Bridge::new(scene);
        bridge.set_instance_limit(instance_limit(&gpu));
        if options.tangents {
            bridge.keep_primvars(&[texcoord(0)]);
        }
        if options.instance_history {
            bridge.keep_instance_ids();
        }
        Ok(Self {
            stages: Vec::new(),
            geometry: Geometry::new(&gpu, &options),
            futures: Futures::default(),
            gpu,
            bridge,
            own: world.id(),
            world,
            home: None,
            options,
            stats: Stats::default(),
            is_broken: false,
        })
    }

    /// Adds a stage after the others. If frames have run, the next one uploads everything again.
    pub fn add_stage<S: Stage>(&mut self, mut stage: S) -> Result<()> {
        stage.register(&mut self.bridge)?;
        self.stages.push((type_name::<S>(), Box::new(stage)));
        self.is_broken |= self.home.is_some();
        Ok(())
    }

    /// Records one frame. Submit and [commit](Frame::commit) it, or drop it: no change is lost.
    pub fn frame(&mut self, commands: CommandBuffer) -> Result<Frame> {
        self.begin()?;
        let scene = self.bridge.scene().clone();
        let scene = scene.view();
        let mut stats = Stats::default();
        let scene = &*scene;
        let time = &mut stats.phases;

        for _ in 0..MAX_BATCHES {
            let bridge = &mut self.bridge;
            let world = &mut self.world;
            // 1. Produce: notices become payloads.
            let batch = phase("produce", &mut time.produce, || bridge.produce(world, scene));
            let Some(batch) = batch else { break };
            stats.prims += batch.prims();
            stats.payload_rows += batch.rows();
            // 2. Apply, and 3. dirty: managers change the world, and their reports mark groups.
            phase("apply", &mut time.apply, || bridge.apply(batch, world, scene));
        }

        // 4. Resolve: what is dirty becomes uploads and dispatches, each with a future.
        phase("resolve", &mut time.resolve, || self.resolve(scene))?;
        let mut frame = phase("encode", &mut time.encode, || self.gpu.encode(commands))?;

        // 5. Update: stages wait on the futures that they read, and draw.
        phase("update", &mut time.update, || self.update(scene, &mut frame))?;

        self.end(Stats { device: frame.counters(), ..stats });
        Ok(frame)
    }

    /// Records and submits one frame, without waiting for it. Its future comes back.
    pub fn run(&mut self, submitter: &mut Submitter) -> Result<GpuFuture> {
        let frame = self.frame(submitter.begin()?)?;
        let future = frame.future();
        submitter.submit(frame)?;
        Ok(future)
    }

    /// Whether the next frame would differ from the last: the scene changed, or is still loading.
    pub fn has_changes(&self) -> bool {
        self.is_broken || self.bridge.has_changes() || self.geometry.is_loading()
    }

    /// Moves to another device, as after one is lost. The next frame uploads everything to it.
    pub fn move_to(&mut self, device: &Device) -> Result<()> {
        self.gpu = Gpu::new(device, self.options.gpu)?;
        self.bridge.set_instance_limit(instance_limit(&self.gpu));
        self.forget_device_data();
        Ok(())
    }

    /// Runs `work` with a host's world in place of the runtime's own, so that the prims' entities
    /// live there. Every frame, the first included, must then run like this.
    pub fn in_world<T>(&mut self, world: &mut World, work: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.world, world);
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self)));
        std::mem::swap(&mut self.world, world);
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// The first stage of type `S`.
    pub fn stage<S: Stage>(&self) -> Option<&S> {
        self.stages.iter().find_map(|(_, stage)| (&**stage as &dyn Any).downcast_ref())
    }

    /// The first stage of type `S`, to change.
    pub fn stage_mut<S: Stage>(&mut self) -> Option<&mut S> {
        self.stages.iter_mut().find_map(|(_, stage)| (&mut **stage as &mut dyn Any).downcast_mut())
    }

    /// The counts and times of the last frame.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// What the last frame published.
    pub fn futures(&self) -> &Futures {
        &self.futures
    }

    /// The geometry on the device, as of the last frame.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// What it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The heap.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The prims, their groups and their warnings.
    pub fn bridge(&self) -> &Bridge {
        &self.bridge
    }

    /// The bridge, to choose purposes or to add to.
    pub fn bridge_mut(&mut self) -> &mut Bridge {
        &mut self.bridge
    }

    /// The world, with an entity for each prim.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to query or to add components to. Prims are the bridge's to despawn.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    pub(crate) fn is_broken(&self) -> bool {
        self.is_broken
    }

    fn begin(&mut self) -> Result<()> {
        if *self.home.get_or_insert(self.world.id()) != self.world.id() {
            return Err(Error::OtherWorld);
        }
        // A world logs every removal until this is called, which a host does for its own.
        if self.world.id() == self.own {
            self.world.clear_trackers();
        }
        if self.is_broken || self.gpu.needs_reset() {
            self.gpu.reset()?;
            self.forget_device_data();
        }
        self.futures.clear();
        self.is_broken = true;
        Ok(())
    }

    fn resolve(&mut self, scene: &dyn SceneView) -> Result<()> {
        let Self { world, bridge, gpu, geometry, futures, .. } = self;
        let written = zone("geometry", || geometry.follow(bridge, world))?;
        if written != Signature::NONE {
            futures.publish(written, gpu);
        }

        let mut cx = Resolve { world, bridge, scene, gpu, geometry, futures };
        for (name, stage) in &mut self.stages {
            zone(name, || stage.resolve(&mut cx))?;
        }

        let written = zone("normals and bounds", || cx.geometry.finish())?;
        if written != Signature::NONE {
            cx.publish(written);
        }
        Ok(())
    }

    fn update(&mut self, scene: &dyn SceneView, frame: &mut Frame) -> Result<()> {
        let Self { world, bridge, geometry, futures, .. } = self;
        let mut cx = Update { world, bridge, scene, frame, geometry, futures };
        for (name, stage) in &mut self.stages {
            // Each future covers those before it.
            if let Some(last) = cx.futures.of(stage.reads()).next_back() {
                cx.frame.wait(last, Access::ANY)?;
            }
            zone(name, || stage.update(&mut cx))?;
        }
        Ok(frame.flush()?)
    }

    fn end(&mut self, stats: Stats) {
        self.bridge.clear_dirty();
        self.is_broken = false;
        self.stats = stats;
        profile::end_frame(&stats);
    }

    fn forget_device_data(&mut self) {
        self.stages.iter_mut().for_each(|(_, stage)| stage.reset());
        self.geometry = Geometry::new(&self.gpu, &self.options);
        self.futures.clear();
        self.bridge.dirty_everything();
    }
}

/// The instance rows that would fill the heap. More are refused before they are made, not after.
fn instance_limit(gpu: &Gpu) -> u64 {
    let pages = HeapView::layout_bindings().len() as u64;
    pages * u64::from(gpu.page_words()) * 4 / size_of::<InstanceRow>() as u64
}
