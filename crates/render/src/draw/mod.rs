//! Turns the runtime's tables into one picture.

mod bins;
mod cull;
mod globals;
mod looks;
mod passes;
mod pipelines;
mod stations;
mod targets;

use glam::DVec3;
use primrow_gpu::{
    Address, Block, Frame, Gpu, Image, ImageDesc, Pass, Result, Target, TextureSet, vk,
};
use primrow_runtime::Tables;

use self::cull::Culler;
use self::globals::{Globals, Scene, Viewpoint};
pub(crate) use self::looks::Looks;
use self::passes::Passes;
use self::targets::{Needs, Targets};
use crate::fixtures::Lighting;
use crate::look::{DomeImages, Light};
use crate::{Camera, Settings};

/// All that one picture depends on, apart from the looks.
pub(crate) struct Shot<'a> {
    pub settings: &'a Settings,
    pub camera: Camera,
    pub up: DVec3,
    /// None for the default rig.
    pub lighting: Option<&'a Lighting>,
    pub tables: Tables,
    /// Whether any row may have a display opacity below 1.
    pub has_faded_rows: bool,
    /// One bit for each row, or null.
    pub selection: Address,
}

impl Shot<'_> {
    fn dome(&self) -> Option<&DomeImages> {
        self.lighting?.dome.as_ref()?.images.as_ref().as_ref().ok()
    }

    fn background(&self) -> [f32; 4] {
        self.settings.background.map_or([0.0; 4], |color| color.extend(1.0).into())
    }

    /// Whether there is nothing to draw but a plain background.
    pub fn is_one_color(&self) -> bool {
        let shows_dome = self.dome().is_some() && self.settings.background.is_some();
        self.tables.instances.len + self.tables.copies.len == 0 && !self.settings.ids && !shows_dome
    }
}

/// The images and the memory that drawing needs.
#[derive(Default)]
pub(crate) struct Canvas {
    color: Option<Image>,
    targets: Option<Targets>,
    culler: Option<Culler>,
    /// The last pass's textures, and the dome that they and the bins' were made with.
    bound: Option<(TextureSet, Option<vk::Image>)>,
}

impl Canvas {
    pub fn color(&self) -> Option<&Image> {
        self.color.as_ref()
    }

    pub fn ids(&self) -> Option<&Image> {
        Some(&self.targets.as_ref()?.ids.as_ref()?[0])
    }

    /// Draws the background alone, which compiles nothing, and frees all but the picture.
    pub fn clear(&mut self, frame: &mut Frame, shot: &Shot) -> Result<()> {
        let color = self.color_image(frame, shot.settings.size)?;
        let colors = &[Target::clear(&color, shot.background())];
        frame.render(&Pass { name: "clear", colors, depth: None }, |_| Ok(()))?;
        *self = Self { color: Some(color), ..Self::default() };
        Ok(())
    }

    pub fn draw(&mut self, frame: &mut Frame, looks: &mut Looks, shot: &Shot) -> Result<()> {
        let rig = Light::rig(shot.camera.axes());
        let lights = shot.lighting.map_or(&rig[..], |lighting| &lighting.lights);
        let mut scene = describe(frame, looks, shot, lights);
        let needs = needs(&scene, shot.settings);

        let color = self.color_image(frame, needs.size)?;
        let targets = match self.targets.take() {
            Some(targets) if targets.needs == needs => targets,
            old => {
                self.bound = None;
                Targets::new(frame, needs, old)?
            }
        };
        let targets = &*self.targets.insert(targets);
        let textures = bind(&mut self.bound, frame, targets, looks, shot.dome())?;

        let culler = self.culler.get_or_insert_with(Culler::new);
        let bins = looks.bins.reserve(frame, if shot.has_faded_rows { 2 } else { 1 })?;
        culler.prepare(frame, &mut scene, Globals::words(shot, lights, needs.shadows.0), &bins)?;

        let mut passes = Passes { frame, bins: &looks.bins, targets, scene };
        if scene.has(globals::SHADOWS) || shot.camera.orthographic || scene.slabs > 1 {
            culler.fit_views(passes.frame, &scene)?;
        }
        if scene.has(globals::SHADOWS) {
            culler.cull(passes.frame, &scene.seen_from(Viewpoint::WideShadow))?;
            passes.shadows()?;
        }
        culler.cull(passes.frame, &scene.seen_from(Viewpoint::Camera))?;
        passes.opaque()?;
        passes.blended()?;
        passes.ids()?;
        passes.compose(&color, textures)
    }

    fn color_image(&mut self, gpu: &Gpu, size: [u32; 2]) -> Result<Image> {
        let image = match self.color.take().filter(|image| image.desc().size == size) {
            Some(image) => image,
            None => gpu.create_image(ImageDesc::target(size, vk::Format::R8G8B8A8_SRGB, 1))?,
        };
        Ok(self.color.insert(image).clone())
    }
}

/// Gives every bin its textures, and returns those of the last pass.
fn bind<'a>(
    bound: &'a mut Option<(TextureSet, Option<vk::Image>)>,
    gpu: &Gpu,
    targets: &Targets,
    looks: &mut Looks,
    dome: Option<&DomeImages>,
) -> Result<&'a TextureSet> {
    let dome_image = dome.map(|dome| dome.radiance.raw());
    let current = bound.take().filter(|(_, made_with)| *made_with == dome_image);
    for bin in looks.bins.iter_mut().filter(|bin| current.is_none() || bin.textures.is_none()) {
        bin.textures = Some(targets.bin_textures(gpu, bin, dome)?);
    }
    let current = match current {
        Some(current) => current,
        None => (targets.compose_textures(gpu, dome)?, dome_image),
    };
    Ok(&bound.insert(current).0)
}

/// The push constants, but for the addresses that culling adds.
fn describe(gpu: &Gpu, looks: &Looks, shot: &Shot, lights: &[Light]) -> Scene {
    let (settings, tables, eye) = (shot.settings, shot.tables, shot.camera.transform.translation);
    let has_strands = looks.bins.any(|style| !style.is_mesh());
    let flags = [
        (globals::SHADOWS, settings.shadows && lights.first().is_some_and(|key| key.casts_shadow)),
        (globals::DOME_IMAGE, shot.dome().is_some()),
        (globals::DOME_SHOWS, shot.dome().is_some() && settings.background.is_some()),
        (globals::SHOW_WEIGHTS, settings.show_weights),
        (globals::FOCUS_ON_STRANDS, has_strands),
        (globals::FOCUS_ON_SOLIDS, looks.flat_shapes > 0),
        (globals::BLENDED, shot.has_faded_rows || looks.bins.any(|style| !style.is_opaque())),
        (globals::HIGHLIGHT, shot.selection != 0),
    ];
    let limits = &gpu.device().properties().limits;
    let offered =
        (limits.framebuffer_color_sample_counts & limits.framebuffer_depth_sample_counts).as_raw();
    let samples =
        [16, 8].into_iter().find(|&count| count <= settings.samples && offered & count != 0);

    Scene {
        eye_high: eye.as_vec3(),
        eye_low: (eye - eye.as_vec3().as_dvec3()).as_vec3(),
        instances: tables.instances.address,
        copies: tables.copies.address,
        instance_count: tables.instances.len,
        row_count: tables.instances.len + tables.copies.len,
        shapes: tables.shapes.address,
        looks: looks.table().address,
        shape_count: tables.shapes.len,
        flags: flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum(),
        light_count: lights.len() as u32,
        samples: samples.unwrap_or(4),
        selection: shot.selection,
        ..Scene::default()
    }
}

fn needs(scene: &Scene, settings: &Settings) -> Needs {
    let [width, height] = settings.size;
    // About a texel for each pixel, in steps so that resizing a window seldom changes it.
    let side = width.max(height).clamp(256, 4096).next_power_of_two();
    let has_focus = scene.has(globals::FOCUS_ON_STRANDS | globals::FOCUS_ON_SOLIDS);
    Needs {
        size: settings.size,
        samples: scene.samples,
        shadows: (side, if scene.has(globals::SHADOWS) { 1 + usize::from(has_focus) } else { 0 }),
        blended: scene.has(globals::BLENDED),
        ids: settings.ids || scene.has(globals::HIGHLIGHT),
    }
}

/// Replaces a block of scratch memory that is too small, or far too large.
fn fit(gpu: &Gpu, block: &mut Block, words: u32) -> Result<()> {
    if !(words..=words.saturating_mul(4)).contains(&block.words()) {
        // What fits in a page must stay in one.
        let roomy = words.saturating_add(words / 4).min(words.max(gpu.page_words()));
        *block = gpu.allocate(roomy)?;
    }
    Ok(())
}
