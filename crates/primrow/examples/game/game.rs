//! The loop: where the engine and primrow meet.

use std::sync::Arc;

use primrow::deform::set_host_points;
use primrow::glam::{DVec3, Vec3};
use primrow::gpu::{Features, HostBuffer, HostImage, ImageDesc};
use primrow::render::{HairDrawing, HairMotion, HairPass, HairRenderer};
use primrow::render::{HostLight, HostShadowMap, HostView};
use primrow::scene::PathPool;
use primrow::scene::schema::{globals, prim};
use primrow::{CommandBuffer, Device, HostDevice, Path, Prim, RetainedScene, Runtime, Setup};

use crate::creature::{Pose, Species, scenery};
use crate::engine::{self, Camera, Engine, Target};
use crate::{Result, Vulkan};

/// Time codes are frames of this many a second, whatever the game's own rate.
const TIME_CODES_PER_SECOND: f64 = 60.0;

pub struct Creature {
    pub path: Path,
    pub pose: Pose,
    /// Its pose at a time of the game.
    motion: Box<dyn Fn(f64) -> Pose>,
}

pub struct Game<'a> {
    pub runtime: Runtime,
    device: Device,
    scene: Arc<RetainedScene>,
    paths: PathPool,
    pub engine: Engine<'a>,
    species: &'a Species,
    pub creatures: Vec<Creature>,
    pub eye: DVec3,
    /// In seconds.
    pub time: f64,
    pub frames: u64,
    /// Whether frames draw. Those of a minimised window don't.
    pub is_shown: bool,
}

impl<'a> Game<'a> {
    pub fn new(vulkan: &'a Vulkan, species: &'a Species, size: [u32; 2]) -> Result<Self> {
        let instance = vulkan.instance.clone();
        let raw = vulkan.device.clone();
        let host =
            HostDevice::new(instance, vulkan.adapter, raw, Features::required(), vulkan.family);
        // SAFETY: `vulkan` outlives the device, and each frame is finished before it is retired.
        let device = unsafe { Device::from_host(host) }?;

        let scene = RetainedScene::new();
        let units = Prim::default()
            .with(globals::METERS_PER_UNIT, 1.0)
            .with(globals::TIME_CODES_PER_SECOND, TIME_CODES_PER_SECOND);
        scene.edit(|edit| edit.update(Path::ROOT, units));

        // Motion vectors need the frame before.
        let mut setup = Setup::default();
        setup.options.previous_points = true;
        setup.options.instance_history = true;
        let mut runtime = setup.runtime(scene.clone(), &device)?;
        runtime.add_stage(HairRenderer::default())?;
        Ok(Self {
            runtime,
            device,
            scene,
            paths: PathPool::new("/Herd", "Creature"),
            engine: Engine::new(vulkan, &species.mesh, size)?,
            species,
            creatures: Vec::new(),
            eye: DVec3::new(0.0, 1.0, 2.0),
            time: 0.0,
            frames: 0,
            is_shown: true,
        })
    }

    pub fn spawn(&mut self, coat: Vec3, motion: Box<dyn Fn(f64) -> Pose>) {
        let path = self.paths.take();
        self.scene.edit(|edit| self.species.add(edit, path, coat));
        self.creatures.push(Creature { path, pose: motion(self.time), motion });
    }

    pub fn remove(&mut self, index: usize) {
        let Creature { path, .. } = self.creatures.remove(index);
        self.scene.edit(|edit| edit.remove(path));
        self.paths.give_back(path);
    }

    pub fn frame(&mut self, seconds: f64) -> Result<()> {
        self.time += seconds;
        self.frames += 1;

        // The engine poses and skins its characters. Their bodies come first among its instances.
        let mut bodies = Vec::new();
        let mut others = scenery();
        for creature in &mut self.creatures {
            let before = std::mem::replace(&mut creature.pose, (creature.motion)(self.time));
            bodies.push(creature.pose.body(&before));
            others.extend(creature.pose.eyes(&before));
        }
        let commands = self.engine.begin(self.eye, &[bodies, others].concat())?;

        // primrow is told the time, each creature's place, and where its skinned vertices are.
        self.scene.edit(|edit| {
            edit.set(Path::ROOT, globals::TIME, self.time * TIME_CODES_PER_SECOND)?;
            self.creatures.iter().try_for_each(|it| edit.set(it.path, prim::XFORM, it.pose.place))
        })?;
        for (index, creature) in self.creatures.iter().enumerate() {
            let (buffer, offset, bytes) = self.engine.skinned(index);
            // SAFETY: the buffer outlives the frame, and was written earlier in this command buffer.
            let vertices = unsafe { HostBuffer::new(buffer, offset, bytes) };
            let body = creature.path.child(Species::BODY);
            set_host_points(&mut self.runtime, body, vertices, engine::VERTEX_BYTES)?;
        }

        // It records the hair's binding and simulation.
        // SAFETY: the buffer is recording, and is submitted once if the frame is committed.
        let mut frame = self.runtime.frame(unsafe { CommandBuffer::from_raw(commands) })?;

        if self.is_shown {
            self.engine.draw_shadow_map();
            self.runtime.cast_hair_shadow(&mut frame, &shadow_map(&self.engine))?;
            self.engine.draw_scene();
            self.runtime.draw_hair(&mut frame, &hair_pass(&self.engine))?;
            self.engine.filter();
        }

        self.engine.vulkan.submit(self.frames)?;
        frame.commit(self.frames);

        // An engine with frames in flight would go on, and report what has finished by now.
        self.engine.vulkan.wait(self.frames)?;
        self.device.retire(self.frames);
        Ok(())
    }
}

fn hair_pass(engine: &Engine) -> HairPass {
    let mut sun = HostLight::distant(engine::SUN_DIRECTION, engine::SUN);
    sun.shadow_maps.push(shadow_map(engine));
    let lamp = HostLight::point(engine::LAMP_POSITION.as_dvec3(), engine::LAMP);

    let mut pass = HairPass::new(view(&engine.camera), lent(&engine.color), lent(&engine.depth));
    pass.motion = Some(HairMotion::new(lent(&engine.motion), view(&engine.previous_camera)));
    pass.lights = vec![sun, lamp];
    pass.sky = engine::SKY;
    pass.ground = engine::GROUND;
    pass
}

fn shadow_map(engine: &Engine) -> HostShadowMap {
    HostShadowMap::new(lent(&engine.shadow_map), view(&Camera::of_sun()))
}

/// This engine's depth is reversed, and its shaders have +Y up.
fn view(camera: &Camera) -> HostView {
    let mut view = HostView::new(camera.view, camera.projection);
    view.reversed_depth = true;
    view.y_up = true;
    view.jitter = camera.jitter;
    view
}

fn lent(target: &Target) -> HostImage {
    let mut desc = ImageDesc::target(target.size, target.format, 1);
    desc.usage = target.usage;
    // SAFETY: that describes the image, whose layout the engine keeps track of.
    unsafe { HostImage::new(target.image, desc, target.layout.get()) }
}
