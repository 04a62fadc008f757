//! Draws strands into a host's images, with the kernels that draw them in a picture of primrow's own.

mod compose;
mod constants;
mod maps;

use glam::DVec3;
use primrow_gpu::vk::ImageUsageFlags as Usage;
use primrow_gpu::{Address, Block, Frame, Gpu, Image, Kernel, Resource, TextureSet};
use primrow_runtime::{Result, Tables};
use primrow_shaders::host::{CLEAR, CLEAR_MULTISAMPLED};

use self::constants::{Constants, HostFrame};
use self::maps::{Map, MapCopies};
use super::bindings::Bindings;
use super::globals::{self, Scene};
use super::strands::Strands;
use super::targets::{Needs, Targets};
use super::{Looks, Shot, StrandJobs, describe};
use crate::host::Lens;
use crate::lighting::{Lighting, MAX_LIGHTS};
use crate::look::Light;
use crate::{HairPass, HostError, HostShadowMap, Settings};

/// What there is to draw in this frame.
pub(crate) struct HostScene<'a> {
    pub tables: Tables,
    pub strands: &'a StrandJobs,
    pub looks: &'a mut Looks,
    pub waits_for_shaders: bool,
}

/// The memory and the shaders that drawing for a host needs.
#[derive(Default)]
pub(crate) struct HostCanvas {
    for_camera: Option<Strands>,
    for_shadow_maps: Option<Strands>,
    /// For a depth image of one sample, and of several.
    clears: Option<[Kernel; 2]>,
    maps: MapCopies,
    constants: Block,
    /// Those of a picture of one pixel, since the bindings of shading are made with a picture's.
    targets: Option<Targets>,
    bindings: Option<Bindings>,
}

/// A pass's lights, checked. Those under which hair shades hair come first.
struct Lights {
    lighting: Lighting,
    /// Those of each light.
    maps: Vec<Vec<Map>>,
    casters: u32,
}

impl HostCanvas {
    pub fn begin_frame(&mut self) {
        self.maps.begin_frame();
    }

    pub fn cast(&mut self, frame: &mut Frame, host: HostScene, map: &HostShadowMap) -> Result<()> {
        let map = Map::new(map, Usage::SAMPLED | Usage::DEPTH_STENCIL_ATTACHMENT)?;
        if host.strands.table().len == 0 {
            return Ok(());
        }
        let _scope = frame.scope("hair into a shadow map")?;
        self.maps.keep_before_cast(frame, &map)?;
        if host.strands.stops().steps() > 0 {
            self.update_bindings(frame, host.looks)?;
            host.looks.bins.compile(host.waits_for_shaders)?;
        }

        let mut settings = Settings::new(map.reduced_size());
        settings.shadows = false;
        let lighting = Lighting::default();
        let shot = host.shot(&settings, &map.lens, DVec3::Y, &lighting);
        let mut scene = describe(frame, host.looks, &shot, &[]);
        let image = &map.source.image;
        let constants = Constants::new(HostFrame::new(&map.lens, image.desc().size), &shot, &[]);
        constants.upload(frame, &mut self.constants, &mut scene)?;

        let strands =
            self.for_shadow_maps.get_or_insert_with(|| Strands::for_shadow_maps(frame.device()));
        scene.strands = strands.prepare(frame, &shot, 0, &[])?;
        strands.select(frame, &scene, host.strands.stops(), &host.looks.bins)?;
        strands.rasterize_for_shadow_map(frame, &scene)?;
        Ok(frame.with_host_image(image, |frame, depth| {
            compose::write_shadow(frame, &scene, &map.lens, depth)
        })?)
    }

    /// A pass with motion vectors needs `previous_rows`: both tables of instances in the frame before.
    pub fn draw(
        &mut self,
        frame: &mut Frame,
        host: HostScene,
        pass: &HairPass,
        previous_rows: Option<[Address; 2]>,
    ) -> Result<()> {
        pass.check(frame.device())?;
        let lens = pass.view.lens("the pass")?;
        pass.motion.map(|motion| motion.previous.lens("the previous view")).transpose()?;
        let lights = Lights::new(pass)?;
        if host.strands.table().len == 0 {
            return Ok(());
        }

        let _scope = frame.scope("hair")?;
        self.update_bindings(frame, host.looks)?;
        host.looks.bins.compile(host.waits_for_shaders)?;
        let scene = self.prepare(frame, &host, pass, previous_rows, &lens, &lights)?;
        let (Some(strands), Some(bindings)) = (&self.for_camera, &self.bindings) else {
            unreachable!("both were just made");
        };
        strands.select(frame, &scene, host.strands.stops(), &host.looks.bins)?;
        if scene.has(globals::STRAND_SHADOWS) {
            strands.cast_shadows(frame, &scene)?;
        }

        let clears =
            self.clears.get_or_insert_with(|| [&CLEAR, &CLEAR_MULTISAMPLED].map(Kernel::new));
        let clear = &clears[usize::from(scene.samples > 1)];
        Ok(frame.with_host_image(&pass.depth, |frame, depth| {
            strands.for_each_sample(
                frame,
                clear,
                &set_of(frame, depth)?,
                &scene,
                &[depth.read()],
            )?;
            strands.rasterize_cleared(frame, &scene)?;
            if let Some(motion) = &pass.motion {
                frame.with_host_image(&motion.image, |frame, motion| {
                    compose::write_motion(frame, &scene, &lens, [motion, depth])
                })?;
            }
            strands.shade(
                frame,
                &scene,
                &host.looks.bins,
                &bindings.strand_textures.batches,
                &[],
            )?;
            frame.with_host_image(&pass.color, |frame, color| {
                compose::blend(frame, &scene, &lens, [color, depth], pass.writes_depth)
            })
        })?)
    }

    fn update_bindings(&mut self, gpu: &Gpu, looks: &mut Looks) -> Result<()> {
        let targets =
            self.targets.take().map_or_else(|| Targets::new(gpu, Needs::LEAST, None), Ok)?;
        Bindings::update(&mut self.bindings, gpu, self.targets.insert(targets), looks, None)?;
        Ok(())
    }

    /// Makes room for a pass, and uploads all that its kernels read.
    fn prepare(
        &mut self,
        frame: &mut Frame,
        host: &HostScene,
        pass: &HairPass,
        previous_rows: Option<[Address; 2]>,
        lens: &Lens,
        lights: &Lights,
    ) -> Result<Scene> {
        let desc = pass.depth.desc();
        let mut settings = Settings::new(desc.size);
        settings.shadows = pass.self_shadows;
        settings.all_strands = pass.all_strands;
        let shot = host.shot(&settings, lens, pass.up.as_dvec3().normalize(), &lights.lighting);
        let mut scene = describe(frame, host.looks, &shot, &lights.lighting.lights);
        scene.samples = desc.samples;

        let mut record = HostFrame::new(lens, desc.size);
        record.solid_coverage = pass.solid_coverage;
        if let (Some(motion), Some(previous_rows)) = (&pass.motion, previous_rows) {
            record.add_motion(&shot, &pass.view, motion);
            [record.previous_instances, record.previous_instanced] = previous_rows;
        }
        let copies = self.maps.copies_of(frame, lights.maps.iter().flatten())?;
        let mut constants = Constants::new(record, &shot, &lights.maps);
        constants.set_ambient(pass.sky, pass.ground);
        constants.set_copies(copies);
        constants.upload(frame, &mut self.constants, &mut scene)?;

        let strands = self.for_camera.get_or_insert_with(|| Strands::new(frame.device()));
        let textures = self.bindings.as_ref().map_or(&[][..], |it| &it.strand_textures.numbers);
        scene.strands = strands.prepare(frame, &shot, lights.casters, textures)?;
        Ok(scene)
    }
}

impl HostScene<'_> {
    fn shot<'a>(
        &'a self,
        settings: &'a Settings,
        lens: &Lens,
        up: DVec3,
        lighting: &'a Lighting,
    ) -> Shot<'a> {
        Shot {
            settings,
            camera: lens.camera,
            is_hosted: true,
            earlier_samples: None,
            up,
            lighting: Some(lighting),
            tables: self.tables,
            strands: self.strands,
            has_faded_rows: false,
            key_needs_cube: false,
            selection: 0,
            links: 0,
        }
    }
}

impl Lights {
    fn new(pass: &HairPass) -> Result<Self, HostError> {
        let mut all: Vec<(Light, Vec<Map>)> = Vec::new();
        for (index, given) in pass.lights.iter().enumerate() {
            let mut light = given.light().ok_or(HostError::Light(index))?;
            light.casts_shadow &= pass.self_shadows;
            let maps = given.shadow_maps.iter().map(|map| Map::new(map, Usage::SAMPLED));
            all.push((light, maps.collect::<Result<_, _>>()?));
        }
        all.sort_by_key(|(light, _)| !light.casts_shadow);
        let casters = all.iter().filter(|(light, _)| light.casts_shadow).count();
        if casters > MAX_LIGHTS {
            return Err(HostError::TooManyShadows(casters));
        }
        let (lights, maps) = all.into_iter().unzip();
        Ok(Self {
            lighting: Lighting { lights, ..Lighting::default() },
            maps,
            casters: casters as u32,
        })
    }
}

/// The host may have replaced an image by one with the same handle, so no set outlives its call.
fn set_of(gpu: &Gpu, image: &Image) -> primrow_gpu::Result<TextureSet> {
    TextureSet::new(gpu.device(), vec![Resource::Texture(image.clone())])
}
