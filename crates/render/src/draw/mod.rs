//! Turns the runtime's tables into one picture.

mod bindings;
mod bins;
mod cull;
mod globals;
mod host;
mod lights;
mod list;
mod looks;
mod networks;
mod occlusion;
mod passes;
mod pipelines;
mod solid;
mod strands;
mod targets;

use glam::DVec3;
use primrow_gpu::{
    Address, Block, Compute, Frame, Gpu, Image, ImageDesc, Kernel, Pass, Target, Threads, Use, vk,
};
use primrow_runtime::{Result, Tables};

use self::bindings::Bindings;
use self::cull::Culler;
use self::globals::{Globals, LightMemory, Scene};
pub(crate) use self::host::{HostCanvas, HostScene};
use self::lights::{Clusters, LightMaps};
pub(crate) use self::list::{Entry, PassList};
pub(crate) use self::looks::Looks;
use self::occlusion::Occlusion;
use self::passes::{Composer, Recording};
pub(crate) use self::strands::StrandJobs;
use self::strands::Strands;
use self::targets::{Needs, Targets};
use crate::lighting::Lighting;
use crate::look::{DomeImages, Light};
use crate::{Camera, FrameImage, PassContext, Settings, ToneMap};

/// A sample adds up the strands that cross it without knowing where they do, which thickens the
/// outline of dense hair by a part of a sample. So a small picture with strands is drawn with this
/// many samples along its longer side, at least, as far as `MAX_SCALE` allows.
const LEAST_SAMPLES_ACROSS: u32 = 320;
const MAX_SCALE: u32 = 8;

/// All that one picture depends on, apart from the looks.
pub(crate) struct Shot<'a> {
    pub settings: &'a Settings,
    pub camera: Camera,
    /// Whether it goes into a host's images, which have a sample for each pixel however small.
    pub is_hosted: bool,
    /// For a sample of a blurred picture, how many have been drawn before it.
    pub earlier_samples: Option<u32>,
    pub up: DVec3,
    /// None for the default rig.
    pub lighting: Option<&'a Lighting>,
    pub tables: Tables,
    /// The rows that are curves or points.
    pub strands: &'a StrandJobs,
    /// Whether any row may have a display opacity below 1, or be cut by a clipping plane.
    pub has_faded_rows: bool,
    /// Whether the first light may stand among what it lights.
    pub key_needs_cube: bool,
    /// One bit for each row, or null.
    pub selection: Address,
    /// For each row, the bits of the lights' collections that it lies outside; or null.
    pub links: Address,
}

impl Shot<'_> {
    fn dome(&self) -> Option<&DomeImages> {
        self.lighting?.dome.as_ref()?.images.as_ref().as_ref().ok()
    }

    fn background(&self) -> [f32; 4] {
        self.settings.background.map_or([0.0; 4], |color| color.extend(1.0).into())
    }

    fn has_strands(&self) -> bool {
        self.strands.table().len > 0
    }

    /// The samples across a pixel.
    fn scale(&self) -> u32 {
        let [width, height] = self.settings.size;
        let scale = LEAST_SAMPLES_ACROSS.div_ceil(width.max(height).max(1)).min(MAX_SCALE);
        if self.has_strands() && !self.is_hosted { scale } else { 1 }
    }

    /// Whether there is nothing to draw but a plain background.
    pub fn is_one_color(&self) -> bool {
        let shows_dome = self.dome().is_some() && self.settings.background.is_some();
        self.tables.instances.len + self.tables.instanced.len == 0
            && !self.settings.ids
            && !shows_dome
            && !self.keeps_all_light()
            && self.settings.tone_map == ToneMap::None
    }

    /// Whether light that the display can't show is wanted too.
    fn keeps_all_light(&self) -> bool {
        self.settings.linear || self.earlier_samples.is_some()
    }
}

/// The images and the memory that drawing needs.
#[derive(Default)]
pub(crate) struct Canvas {
    color: Option<Image>,
    targets: Option<Targets>,
    bindings: Option<Bindings>,
    culler: Option<Culler>,
    occlusion: Option<Occlusion>,
    composer: Option<Composer>,
    strands: Option<Strands>,
    clusters: Option<Clusters>,
    light_maps: Option<LightMaps>,
}

impl Canvas {
    pub fn color(&self) -> Option<&Image> {
        self.color.as_ref()
    }

    pub fn ids(&self) -> Option<&Image> {
        Some(&self.targets.as_ref()?.ids.as_ref()?[0])
    }

    pub fn linear(&self) -> Option<&Image> {
        self.targets.as_ref()?.linear.as_ref()
    }

    /// The word that counts the strands drawn for the last picture, if it had any.
    pub fn strands_drawn(&self) -> Option<Address> {
        self.strands.as_ref().map(Strands::drawn)
    }

    /// Draws the background alone, which compiles nothing, and frees all but the picture.
    pub fn clear(&mut self, frame: &mut Frame, shot: &Shot) -> Result<()> {
        let color = self.color_image(frame, shot.settings.size)?;
        let colors = &[Target::clear(&color, shot.background())];
        frame.render(&Pass { name: "clear", colors, depth: None }, |_| Ok(()))?;
        *self = Self { color: Some(color), ..Self::default() };
        Ok(())
    }

    pub fn draw(
        &mut self,
        frame: &mut Frame,
        looks: &mut Looks,
        passes: &mut PassList,
        shot: &Shot,
    ) -> Result<()> {
        let mut recording = self.prepare(frame, looks, shot, passes)?;
        for entry in &mut passes.0 {
            match entry {
                Entry::BuiltIn(pass) if !(pass.is_needed)(&recording) => {}
                Entry::BuiltIn(pass) => {
                    let _scope = recording.frame.scope(pass.name)?;
                    (pass.record)(&mut recording)?;
                }
                Entry::Own(name, pass) => {
                    let _scope = recording.frame.scope(name)?;
                    pass.record(&mut PassContext {
                        reads: recording.targets.named(pass.reads()),
                        writes: recording.targets.named(pass.writes()),
                        frame: recording.frame,
                        camera: shot.camera,
                        size: shot.settings.size,
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Makes room for the picture, and uploads all that its passes read.
    fn prepare<'a>(
        &'a mut self,
        frame: &'a mut Frame,
        looks: &'a mut Looks,
        shot: &Shot<'a>,
        passes: &PassList,
    ) -> Result<Recording<'a>> {
        let rig = Light::rig(shot.camera.axes());
        let lights = shot.lighting.map_or(&rig[..], |lighting| &lighting.lights);
        let mut scene = describe(frame, looks, shot, lights);
        if !passes.uses(FrameImage::Color) && !shot.keeps_all_light() {
            scene.flags |= globals::FOR_DISPLAY_ONLY;
        }
        let needs = needs(&scene, shot, passes.uses(FrameImage::Ids));
        let globals = self.prepare_lights(frame, &mut scene, shot, lights, needs.shadows)?;

        let color = self.color_image(frame, needs.size)?;
        let targets = match self.targets.take() {
            Some(targets) if targets.needs == needs => targets,
            old => {
                self.bindings = None;
                Targets::new(frame, needs, old)?
            }
        };
        let targets = &*self.targets.insert(targets);
        let bindings = Bindings::update(&mut self.bindings, frame, targets, looks, shot.dome())?;

        looks.bins.compile(shot.settings.waits_for_shaders)?;
        let culler = self.culler.get_or_insert_with(Culler::new);
        let is_large = looks.is_large(scene.row_count);
        let lanes = [true, shot.has_faded_rows, is_large && looks.solid_shapes > 0];
        let bins = looks.bins.reserve(frame, lanes)?;
        culler.prepare(frame, &mut scene, globals, &bins)?;

        if shot.settings.occlusion_culling && is_large {
            let occlusion = self.occlusion.get_or_insert_with(Occlusion::new);
            occlusion.prepare(frame, targets, scene.row_count)?;
        } else {
            self.occlusion = None;
        }

        self.strands.take_if(|_| !shot.has_strands());
        if shot.has_strands() {
            let strands = self.strands.get_or_insert_with(|| Strands::new(frame.device()));
            let casters = lights.iter().take_while(|light| light.casts_shadow).count() as u32;
            let textures = &bindings.strand_textures.numbers;
            scene.strands = strands.prepare(frame, shot, casters, textures)?;
        }

        Ok(Recording {
            frame,
            scene,
            color,
            targets,
            bindings,
            bins: &looks.bins,
            culler,
            occlusion: self.occlusion.as_ref(),
            composer: self.composer.get_or_insert_with(Composer::new),
            strands: self.strands.as_ref(),
            stops: shot.strands.stops(),
            clusters: self.clusters.as_ref(),
            light_maps: self.light_maps.as_ref(),
            has_distant_key: lights.first().is_some_and(Light::is_distant),
            earlier_samples: shot.earlier_samples,
            is_orthographic: shot.camera.orthographic,
            is_see_through: shot.settings.background.is_none(),
        })
    }

    /// Makes room for what the lights need, sets its flags, and returns the words of the globals.
    fn prepare_lights(
        &mut self,
        gpu: &Gpu,
        scene: &mut Scene,
        shot: &Shot,
        lights: &[Light],
        key_sides: [u32; 2],
    ) -> Result<Vec<u32>> {
        // In the default rig, meshes cast the key light's shadow alone.
        let has_maps = scene.has(globals::SHADOWS) && shot.lighting.is_some();
        let has_focus = scene.has(globals::FOCUS_ON_STRANDS | globals::FOCUS_ON_SOLIDS);
        let plan =
            LightMaps::plan(if has_maps { lights } else { &[] }, has_focus, shot.key_needs_cube);
        LightMaps::update(&mut self.light_maps, gpu, plan, shot.settings.size)?;
        Clusters::update(&mut self.clusters, gpu, scene.light_count)?;

        let mut memory = LightMemory { key_sides, ..LightMemory::default() };
        if let Some(clusters) = &self.clusters {
            scene.flags |= globals::CLUSTERS;
            memory.clusters = clusters.address();
        }
        if let Some(maps) = &self.light_maps {
            scene.flags |= globals::LIGHT_MAPS;
            memory.maps = maps.address();
            memory.map_side = maps.side;
            memory.map_ranges = &maps.ranges;
        }
        Ok(Globals::words(shot, lights, &memory))
    }

    fn color_image(&mut self, gpu: &Gpu, size: [u32; 2]) -> Result<Image> {
        let image = match self.color.take().filter(|image| image.desc().size == size) {
            Some(image) => image,
            None => {
                let mut desc = ImageDesc::target(size, vk::Format::R8G8B8A8_SRGB, 1);
                desc.usage |= vk::ImageUsageFlags::TRANSFER_DST;
                gpu.create_image(desc)?
            }
        };
        Ok(self.color.insert(image).clone())
    }
}

/// The push constants, but for the addresses that culling and the strands add.
fn describe(gpu: &Gpu, looks: &Looks, shot: &Shot, lights: &[Light]) -> Scene {
    let Shot { settings, tables, .. } = *shot;
    let eye = shot.camera.transform.translation;
    let has_meshes = looks.bins.any(|style| style.is_mesh());
    let has_key_shadow = settings.shadows && lights.first().is_some_and(|key| key.casts_shadow);
    let is_blended = shot.has_faded_rows || looks.bins.any(|style| style.is_translucent());
    let flags = [
        (globals::SHADOWS, has_key_shadow && has_meshes),
        (globals::DOME_IMAGE, shot.dome().is_some()),
        (globals::DOME_SHOWS, shot.dome().is_some() && settings.background.is_some()),
        (globals::SHOW_WEIGHTS, settings.show_weights),
        (globals::FOCUS_ON_STRANDS, shot.has_strands()),
        (globals::FOCUS_ON_SOLIDS, looks.flat_shapes > 0),
        (globals::BLENDED, is_blended && has_meshes),
        (globals::HIGHLIGHT, shot.selection != 0),
        (globals::ALL_STRANDS, settings.all_strands),
        (globals::STRAND_SHADOWS, settings.shadows && shot.has_strands()),
        (globals::LINKS, shot.links != 0),
        (globals::SELECTIVE_LIGHTS, lights.iter().any(Light::is_selective)),
        (globals::CLIPPED, shot.camera.has_clipping_planes()),
        (globals::AGX, settings.tone_map == ToneMap::Agx),
        (globals::PBR_NEUTRAL, settings.tone_map == ToneMap::PbrNeutral),
    ];

    let limits = &gpu.device().properties().limits;
    let offered = limits.framebuffer_color_sample_counts
        & limits.framebuffer_depth_sample_counts
        & limits.sampled_image_color_sample_counts
        & limits.sampled_image_depth_sample_counts;
    let is_usable = |&count: &u32| count <= settings.samples && offered.as_raw() & count != 0;

    Scene {
        eye_high: eye.as_vec3(),
        eye_low: (eye - eye.as_vec3().as_dvec3()).as_vec3(),
        instances: tables.instances.address,
        copies: tables.instanced.address,
        instance_count: tables.instances.len,
        row_count: tables.instances.len + tables.instanced.len,
        shapes: tables.shapes.address,
        looks: looks.table().address,
        shape_count: tables.shapes.len,
        flags: flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum(),
        light_count: lights.len() as u32,
        samples: [16, 8].into_iter().find(is_usable).unwrap_or(4),
        selection: shot.selection,
        scale: shot.scale(),
        ..Scene::default()
    }
}

fn needs(scene: &Scene, shot: &Shot, wants_ids: bool) -> Needs {
    let settings = shot.settings;
    let [width, height] = settings.size;
    // About a texel for each pixel, in steps so that resizing a window seldom changes it.
    let side = width.max(height).clamp(256, 4096).next_power_of_two();
    let shadows = if !scene.has(globals::SHADOWS) {
        [0, 0]
    } else if scene.has(globals::FOCUS_ON_STRANDS) && side >= 2048 {
        // In a large picture the strands' samples need the memory more than these maps do.
        [side / 2, side / 4 * 3]
    } else if scene.has(globals::FOCUS_ON_STRANDS | globals::FOCUS_ON_SOLIDS) {
        [side, side]
    } else {
        [side, 0]
    };
    Needs {
        size: settings.size,
        scale: scene.scale,
        samples: scene.samples,
        shadows,
        blended: scene.has(globals::BLENDED),
        ids: settings.ids || wants_ids || scene.has(globals::HIGHLIGHT),
        linear: settings.linear,
        sums: shot.earlier_samples.is_some(),
    }
}

/// Runs a kernel that works on the heap alone.
fn run(
    frame: &mut Frame,
    kernel: &Kernel,
    threads: Threads,
    scene: &Scene,
) -> primrow_gpu::Result<()> {
    frame.compute(&Compute { kernel, textures: None, threads, uses: &[Use::HEAP_WRITTEN] }, scene)
}

/// Replaces a block of scratch memory that is too small, or far too large.
fn fit(gpu: &Gpu, block: &mut Block, words: u32) -> primrow_gpu::Result<()> {
    if !(words..=words.saturating_mul(4)).contains(&block.words()) {
        // What fits in a page must stay in one.
        let roomy = words.saturating_add(words / 4).min(words.max(gpu.page_words()));
        *block = gpu.allocate(roomy)?;
    }
    Ok(())
}
