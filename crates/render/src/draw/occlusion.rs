//! Occlusion culling: the kernels that sort rows into phases and test them, and their memory.
//!
//! `render/phases.wgsl` has the method.

use glam::Vec2;
use primrow_gpu::{
    Address, Block, Compute, Frame, Gpu, Image, Kernel, Result, TextureSet, Threads, Use, vk,
};
use primrow_shaders::render::{COVER, PYRAMID};
use primrow_shaders::{constant, record};

use super::cull::Dispatches;
use super::globals::Scene;
use super::targets::{DepthTarget, Targets};
use super::{fit, run};

record!(struct PhasedView, "render/phases.wgsl");

pub(super) const PHASES: u32 = constant!(PHASES, "render/phases.wgsl");
const PYRAMID_STEP: u32 = constant!(PYRAMID_STEP, "render/phases.wgsl");
const FOR_ROWS: u32 = constant!(FOR_ROWS, "render/phases.wgsl");
const FOR_LANES: u32 = constant!(FOR_LANES, "render/phases.wgsl");
const FOR_TEXELS: u32 = constant!(FOR_TEXELS, "render/phases.wgsl");
const DISPATCHES: u32 = constant!(DISPATCHES, "render/phases.wgsl");
const TILES: u32 = constant!(TILES, "render/cover.wgsl");
const SLABS: u32 = constant!(SLABS, "render/cover.wgsl");
const MAX_SPAN: u32 = constant!(MAX_SPAN, "render/pyramid.wgsl");

const COMMAND_WORDS: u32 = 4 * DISPATCHES * (PHASES + 1);

/// Vulkan's standard sample locations, in sixteenths of a pixel: x in the high digit, y in the low.
const SAMPLE_LOCATIONS: [&[u8]; 4] = [
    &[0x88],
    &[0x62, 0xe6, 0x2a, 0xae],
    &[0x95, 0x7b, 0xd9, 0x53, 0x3d, 0x17, 0xbf, 0xf1],
    &[
        0x99, 0x75, 0x5a, 0xc7, 0x36, 0xad, 0xdb, 0xb3, 0x6e, 0x81, 0x42, 0x2c, 0x08, 0xf4, 0xef,
        0x10,
    ],
];

pub(super) struct Occlusion {
    spread: Kernel,
    accumulate: Kernel,
    assign: Kernel,
    reduce: Kernel,
    test: Kernel,
    /// A `PhasedView` for each [`DepthTarget`].
    views: Block,
    /// The phase of each row. The ids have their own, since the camera's are needed after them.
    phases: [Block; 2],
    /// The indirect commands, and then the cover, so that one fill clears both.
    counters: Block,
    pyramid: Block,
}

impl Occlusion {
    pub fn new() -> Self {
        Self {
            spread: Kernel::named(&COVER, "spread"),
            accumulate: Kernel::named(&COVER, "accumulate"),
            assign: Kernel::named(&COVER, "assign"),
            reduce: Kernel::named(&PYRAMID, "reduce"),
            test: Kernel::named(&PYRAMID, "test"),
            views: Block::default(),
            phases: Default::default(),
            counters: Block::default(),
            pyramid: Block::default(),
        }
    }

    /// Makes room for culling into each of the targets, and says where that is.
    pub fn prepare(&mut self, gpu: &Gpu, targets: &Targets, rows: u32) -> Result<()> {
        let images = DepthTarget::ALL.map(|target| targets.depth_image(target));
        let texels = images.iter().flatten().map(|image| level_texels(image).sum()).max();
        fit(gpu, &mut self.pyramid, texels.unwrap_or(0))?;
        fit(gpu, &mut self.counters, COMMAND_WORDS + TILES * TILES * SLABS)?;
        fit(gpu, &mut self.phases[0], rows)?;
        fit(gpu, &mut self.phases[1], if targets.ids.is_some() { rows } else { 0 })?;

        let views = DepthTarget::ALL.map(|target| {
            let image = targets.depth_image(target);
            image.map(|image| self.describe(gpu, target, image)).unwrap_or_default()
        });
        fit(gpu, &mut self.views, size_of_val(&views) as u32 / 4)?;
        gpu.write(self.views.address(), &views)
    }

    /// The push constants that choose the rows of one phase, or with 0, of all.
    pub fn in_phase(&self, scene: &Scene, target: DepthTarget, phase: u32) -> Scene {
        let phased_view =
            self.views.address() + target as u32 * (size_of::<PhasedView>() / 4) as u32;
        Scene { phased_view, step: phase, ..scene.drawn_into(target) }
    }

    /// Gives each row its phase, and leaves out those that can reach no sample.
    pub fn assign_phases(
        &self,
        frame: &mut Frame,
        scene: &Scene,
        target: DepthTarget,
    ) -> Result<()> {
        let scene = self.in_phase(scene, target, 0);
        frame.zero(&self.counters, self.counters.words())?;
        run(frame, &self.spread, Threads::AtLeast(scene.row_count), &scene)?;
        for axis in 0..3 {
            let scene = Scene { batch: axis, ..scene };
            run(frame, &self.accumulate, self.threads(0, FOR_TEXELS), &scene)?;
        }
        run(frame, &self.assign, self.threads(0, FOR_ROWS), &scene)
    }

    /// Leaves out the rows of the phase `scene.step` that `depth` hides.
    pub fn test(
        &self,
        frame: &mut Frame,
        scene: &Scene,
        depth: &Image,
        textures: &TextureSet,
    ) -> Result<()> {
        let uses = &[Use::HEAP_WRITTEN, depth.read()];
        let work = |kernel, dispatch| {
            let threads = self.threads(scene.step, dispatch);
            Compute { kernel, textures: Some(textures), threads, uses }
        };
        for level in 0..level_texels(depth).count() as u32 {
            frame.compute(&work(&self.reduce, FOR_TEXELS), &Scene { batch: level, ..*scene })?;
        }
        frame.compute(&work(&self.test, FOR_ROWS), scene)
    }

    /// The threads that list the rows of a phase: none, if it has none.
    pub fn dispatches(&self, phase: u32) -> Dispatches {
        Dispatches { rows: self.threads(phase, FOR_ROWS), lanes: self.threads(phase, FOR_LANES) }
    }

    /// The word of each row that says in which phase it was drawn into `target`.
    pub fn phases(&self, target: DepthTarget) -> Address {
        self.phases[usize::from(target == DepthTarget::Ids)].address()
    }

    fn threads(&self, phase: u32, dispatch: u32) -> Threads {
        Threads::Stored(self.counters.address() + 4 * (DISPATCHES * phase + dispatch))
    }

    fn describe(&self, gpu: &Gpu, target: DepthTarget, image: &Image) -> PhasedView {
        let desc = image.desc();
        let limits = &gpu.device().properties().limits;
        let is_standard = desc.samples == 1 || limits.standard_sample_locations == vk::TRUE;
        let standard =
            SAMPLE_LOCATIONS.iter().find(|it| is_standard && it.len() == desc.samples as usize);
        let mut sample_positions = [Vec2::splat(0.5); 16];
        for (position, digits) in sample_positions.iter_mut().zip(*standard.unwrap_or(&&[][..])) {
            *position = Vec2::new(f32::from(digits >> 4), f32::from(digits & 15)) / 16.0;
        }

        // A step of the rasterizer's grid, and two of a float at the far side of the largest target.
        let snapping = 0.5_f32.powi(limits.sub_pixel_precision_bits as i32) + 1.0 / 256.0;
        PhasedView {
            size: desc.size,
            samples: desc.samples,
            slack: snapping + if standard.is_some() { 0.0 } else { 0.5 },
            phases: self.phases(target),
            commands: self.counters.address(),
            cover: self.counters.address() + COMMAND_WORDS,
            pyramid: self.pyramid.address(),
            sample_positions,
        }
    }
}

/// The texels of each level of an image's pyramid, up to the first that a test can span whole.
fn level_texels(image: &Image) -> impl Iterator<Item = u32> {
    let reduced = |size: [u32; 2]| size.map(|side| side.div_ceil(PYRAMID_STEP));
    let above = move |&size: &[u32; 2]| (size[0].max(size[1]) > MAX_SPAN).then(|| reduced(size));
    std::iter::successors(Some(reduced(image.desc().size)), above).map(|[x, y]| x * y)
}

#[cfg(test)]
mod tests {
    use glam::{DMat4, DVec3, Vec3};
    use primrow_gpu::Submitter;
    use primrow_gpu::testing::TestDevice;
    use primrow_runtime::{Options, Runtime};
    use primrow_scene::schema::{instancer, prim, shape, types};
    use primrow_scene::{Path, Prim, RetainedScene};

    use super::*;
    use crate::{Camera, Renderer, Settings, View};

    /// How many of a grid of 64×64 balls are drawn, a pixel apart, at this offset from the corners
    /// of pixels. A wall may stand before the left half.
    fn drawn(radius: f64, offset: [f32; 2], has_wall: bool) -> usize {
        let place = |at: u32| Vec2::new((at % 64) as f32, (at / 64) as f32) + Vec2::from(offset);
        let positions: Vec<Vec3> = (0..64 * 64).map(|at| place(at).extend(0.0)).collect();
        let grid = Prim::new(types::POINT_INSTANCER)
            .with(instancer::PROTOTYPES, vec![Path::new("/Grid/Ball")])
            .with(instancer::PROTO_INDICES, vec![0; positions.len()])
            .with(instancer::POSITIONS, positions);
        let wall = Prim::new(types::CUBE)
            .with(shape::SIZE, 80.0)
            .with(prim::XFORM, DMat4::from_translation(DVec3::new(-8.0, 32.0, 50.0)))
            .with(prim::VISIBILITY, has_wall);
        let scene = RetainedScene::new();
        scene.edit(|edit| {
            edit.add("/Grid", grid);
            edit.add("/Grid/Ball", Prim::new(types::SPHERE).with(shape::RADIUS, radius));
            edit.add("/Wall", wall);
        });

        let middle = DVec3::new(32.0, 32.0, 0.0);
        let mut camera = Camera::look_at(middle + 100.0 * DVec3::Z, middle, DVec3::Y, 1.0);
        camera.orthographic = true;
        camera.window = [64.0; 2].into();
        let mut settings = Settings::new([64; 2]);
        settings.view = View::Free(camera);
        settings.shadows = false;

        let device = TestDevice::new();
        let mut submitter = Submitter::new(&device).unwrap();
        let mut runtime = Runtime::new(scene, &device, Options::default()).unwrap();
        runtime.add_stage(Renderer::new(settings)).unwrap();
        runtime.run(&mut submitter).unwrap();

        let occlusion = runtime.stage::<Renderer>().unwrap().canvas.occlusion.as_ref().unwrap();
        let tables = runtime.geometry().tables();
        let instanced = occlusion.phases(DepthTarget::Camera) + tables.instances.len;
        let phases = runtime.gpu().read::<u32>(instanced, tables.instanced.len as usize).unwrap();
        submitter.run(runtime.gpu()).unwrap();
        phases.get().unwrap().iter().filter(|&&phase| phase != 0).count()
    }

    #[test]
    fn what_stands_behind_a_wall_is_not_drawn() {
        assert_eq!(drawn(0.4, [0.5, 0.5], true), 32 * 64);
    }

    #[test]
    fn a_speck_is_drawn_only_if_it_lies_on_a_sample() {
        assert_eq!(drawn(0.02, [0.5, 0.5], false), 0);
        assert_eq!(drawn(0.02, [0.375, 0.875], false), 64 * 64);
    }
}
