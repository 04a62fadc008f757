//! Draws curves and points with the kernels of `shaders/wgsl/strands`.

mod groom;
mod jobs;
mod memory;
mod stops;

use primrow_gpu::{
    Address, Compute, Device, Frame, Gpu, Image, Kernel, Result, TextureSet, Threads, Use,
};
use primrow_shaders::strands::{
    CLEAR, HORIZON, IDENTIFY, RASTER, RASTER_TWICE, RECEIVE, SELECT, SHADE, SHADOW,
};
use primrow_shaders::{Shader, constant};

pub(super) use self::groom::Groom;
pub(crate) use self::jobs::StrandJobs;
use self::memory::Memory;
pub(super) use self::stops::{StopNeeds, Stops};
use super::bins::Bins;
use super::globals::Scene;
use super::networks::Compiled;
use super::pipelines::Style;
use super::{Shot, run};

const FOR_CAMERA: u32 = constant!(FOR_CAMERA, "strands/frame.wgsl");
const FOR_LIGHTS: u32 = constant!(FOR_LIGHTS, "strands/frame.wgsl");
const FOR_SKY: u32 = constant!(FOR_SKY, "strands/frame.wgsl");
const FROM_QUEUE: u32 = constant!(FROM_QUEUE, "strands/draw.wgsl");
const LOW_WORDS: u32 = constant!(LOW_WORDS, "strands/raster_twice.wgsl");

/// The queues' counters: one for each run of the camera's rasterizer, and then one for each batch of maps.
const CAMERA_QUEUES: u32 = 2;

pub(super) struct Strands {
    memory: Memory,
    /// In the order in which they run.
    selection: [Kernel; 4],
    splat: Rasterizer,
    compress: Kernel,
    receive: Kernel,
    clear: Kernel,
    raster: Rasterizer,
    /// The `step` of each run of that.
    raster_steps: &'static [u32],
    /// In the order in which they run.
    horizons: [Kernel; 2],
    late_lines: Kernel,
    identify: Kernel,
    shade_any_strands: Kernel,
    shade_any_strands_basic: Kernel,
    shade_plain_curves: Kernel,
    shade_plain_curves_basic: Kernel,
}

/// The two kernels of a shader that includes `strands/draw.wgsl`.
struct Rasterizer {
    lines: Kernel,
    any_strands: Kernel,
}

impl Rasterizer {
    fn new(shader: &Shader) -> Self {
        Self {
            lines: Kernel::named(shader, "lines"),
            any_strands: Kernel::named(shader, "any_strands"),
        }
    }
}

impl Strands {
    pub fn new(device: &Device) -> Self {
        let (raster, raster_steps) = match device.has_int64_atomics() {
            true => (&RASTER, &[0][..]),
            false => (&RASTER_TWICE, &[0, LOW_WORDS][..]),
        };
        Self {
            memory: Memory::default(),
            selection: ["measure", "choose", "count", "place"].map(|it| Kernel::named(&SELECT, it)),
            splat: Rasterizer::new(&SHADOW),
            compress: Kernel::named(&SHADOW, "compress"),
            receive: Kernel::new(&RECEIVE),
            clear: Kernel::new(&CLEAR),
            raster: Rasterizer::new(raster),
            raster_steps,
            horizons: ["measure", "spread"].map(|it| Kernel::named(&HORIZON, it)),
            late_lines: Kernel::named(raster, "late_lines"),
            identify: Kernel::new(&IDENTIFY),
            shade_any_strands: Kernel::named(&SHADE, "any_strands"),
            shade_any_strands_basic: Kernel::named(&SHADE, "any_strands_basic"),
            shade_plain_curves: Kernel::named(&SHADE, "plain_curves"),
            shade_plain_curves_basic: Kernel::named(&SHADE, "plain_curves_basic"),
        }
    }

    /// Strands that are only selected, and [rasterized](Self::rasterize_for_shadow_map).
    pub fn for_shadow_maps(device: &Device) -> Self {
        let raster = Rasterizer::new(&primrow_shaders::host::CAST);
        Self { memory: Memory::for_shadow_maps(), raster, ..Self::new(device) }
    }

    /// Returns the address for [`Scene::strands`]. The first `casters` lights cast shadows.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        shot: &Shot,
        casters: u32,
        textures: &[u32],
    ) -> Result<Address> {
        self.memory.prepare(gpu, shot, casters, textures)
    }

    /// The word that counts the strands that the camera drew.
    pub fn drawn(&self) -> Address {
        self.memory.strands_drawn()
    }

    /// It first evaluates the `stops`, on which the choice depends.
    pub fn select(
        &self,
        frame: &mut Frame,
        scene: &Scene,
        stops: &Stops,
        bins: &Bins,
    ) -> Result<()> {
        stops.evaluate(frame, scene, bins)?;
        // One thread more writes the end. The first workgroup has threads enough to fit the maps.
        let threads = Threads::AtLeast(self.memory.frame.job_count + 1);
        self.selection.iter().try_for_each(|kernel| run(frame, kernel, threads, scene))
    }

    pub fn cast_shadows(&self, frame: &mut Frame, scene: &Scene) -> Result<()> {
        let memory = &self.memory;
        frame.zero(&memory.samples, memory.slice_words())?;
        for batch in 0..=memory.frame.light_maps {
            let (dispatch, texels) = match batch < memory.frame.light_maps {
                true => (FOR_LIGHTS, memory.light_texels()),
                false => (FOR_SKY, memory.sky_texels()),
            };
            let scene =
                Scene { batch, queue: memory.queue_command(CAMERA_QUEUES + batch), ..*scene };
            self.draw(frame, &self.splat, dispatch, &scene)?;
            run(frame, &self.compress, Threads::AtLeast(texels), &scene)?;
        }
        Ok(())
    }

    /// Leaves their shadows on the opaque meshes in the samples. `set` holds `depth`.
    pub fn receive(
        &self,
        frame: &mut Frame,
        scene: &Scene,
        set: &TextureSet,
        depth: &Image,
    ) -> Result<()> {
        self.for_each_sample(frame, &self.receive, set, scene, &[depth.read()])
    }

    /// `set` holds `depth`, which is that of the opaque meshes.
    pub fn rasterize(
        &self,
        frame: &mut Frame,
        scene: &Scene,
        set: &TextureSet,
        depth: &Image,
    ) -> Result<()> {
        self.for_each_sample(frame, &self.clear, set, scene, &[depth.read()])?;
        self.rasterize_cleared(frame, scene)
    }

    /// The same, once another kernel has cleared the samples.
    pub fn rasterize_cleared(&self, frame: &mut Frame, scene: &Scene) -> Result<()> {
        for (queue, &step) in (0..).zip(self.raster_steps) {
            let scene = Scene { step, queue: self.memory.queue_command(queue), ..*scene };
            self.draw(frame, &self.raster, FOR_CAMERA, &scene)?;
            for kernel in &self.horizons {
                run(frame, kernel, Threads::Stored(self.memory.horizon_command()), &scene)?;
            }
            run(frame, &self.late_lines, Threads::Stored(self.memory.late_command()), &scene)?;
        }
        Ok(())
    }

    /// Fills the samples of `host/cast.wgsl`.
    pub fn rasterize_for_shadow_map(&self, frame: &mut Frame, scene: &Scene) -> Result<()> {
        frame.zero(&self.memory.samples, self.memory.samples.words())?;
        let scene = Scene { queue: self.memory.queue_command(0), ..*scene };
        self.draw(frame, &self.raster, FOR_CAMERA, &scene)
    }

    /// `set` holds `ids`.
    pub fn identify(
        &self,
        frame: &mut Frame,
        scene: &Scene,
        set: &TextureSet,
        ids: &Image,
    ) -> Result<()> {
        let threads = Threads::AtLeast(ids.desc().size.iter().product());
        let uses = &[ids.written()];
        frame
            .compute(&Compute { kernel: &self.identify, textures: Some(set), threads, uses }, scene)
    }

    /// `uses` are the images that lighting reads.
    pub fn shade(
        &self,
        frame: &mut Frame,
        scene: &Scene,
        bins: &Bins,
        batches: &[TextureSet],
        uses: &[Use],
    ) -> Result<()> {
        for (batch, bin) in bins.iter() {
            let Some(textures) = bin.network_textures.as_ref() else { continue };
            let Some(Compiled::Strands { shade: kernel, .. }) = bins.compiled(bin) else {
                continue;
            };
            if bins.waits || bins.note_ready(frame.prepare(kernel, Some(textures))?) {
                self.for_each_sample(frame, kernel, textures, &Scene { batch, ..*scene }, uses)?;
            }
        }

        let is_plain = bins.iter().all(|(_, bin)| match bin.style(0) {
            Style::Curves => bin.maps.as_ref().is_none_or(|maps| maps.network.is_some()),
            style => style.is_mesh(),
        });
        let kernel = match is_plain {
            true if scene.has_basic_lighting() => &self.shade_plain_curves_basic,
            true => &self.shade_plain_curves,
            false if scene.has_basic_lighting() => &self.shade_any_strands_basic,
            false => &self.shade_any_strands,
        };
        for (batch, textures) in (0..).zip(batches) {
            self.for_each_sample(frame, kernel, textures, &Scene { batch, ..*scene }, uses)?;
        }
        Ok(())
    }

    /// Draws the chosen segments, and then the pieces that they queued.
    fn draw(
        &self,
        frame: &mut Frame,
        kernels: &Rasterizer,
        dispatch: u32,
        scene: &Scene,
    ) -> Result<()> {
        let segments = |is_lines| Threads::Stored(self.memory.command(dispatch, is_lines));
        run(frame, &kernels.lines, segments(true), scene)?;
        run(frame, &kernels.any_strands, segments(false), scene)?;
        let from_queue = Scene { step: scene.step | FROM_QUEUE, ..*scene };
        run(frame, &kernels.any_strands, Threads::Stored(scene.queue), &from_queue)
    }

    pub fn for_each_sample(
        &self,
        frame: &mut Frame,
        kernel: &Kernel,
        textures: &TextureSet,
        scene: &Scene,
        uses: &[Use],
    ) -> Result<()> {
        let uses = &[uses, &[Use::HEAP_WRITTEN]].concat();
        let threads = Threads::AtLeast(self.memory.sample_count());
        frame.compute(&Compute { kernel, textures: Some(textures), threads, uses }, scene)
    }
}
