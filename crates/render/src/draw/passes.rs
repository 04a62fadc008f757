//! The built-in passes of a picture.

use primrow_gpu::{
    Access, Compute, DrawCount, Draws, Frame, Image, Kernel, Pass, Pipeline, Raster, Resource,
    Result, Target, TextureSet, Threads, Use,
};
use primrow_shaders::render::{ACCUMULATE, ENCODE, RESOLVE};

use super::bindings::Bindings;
use super::bins::{Bin, Bins, LANES, SOLID_LANE};
use super::cull::{Culler, Dispatches};
use super::globals::{AGX, BLENDED, HIGHLIGHT, PBR_NEUTRAL, SHADOWS, STRAND_SHADOWS, Scene};
use super::lights::{Clusters, LightMaps};
use super::networks::Compiled;
use super::occlusion::{Occlusion, PHASES};
use super::pipelines::{Step, Style, pipeline};
use super::strands::{Stops, Strands};
use super::targets::{Blended, DepthTarget, Resolved, Targets};

/// A pass that every renderer has.
pub(crate) struct BuiltIn {
    pub name: &'static str,
    pub(super) is_needed: fn(&Recording) -> bool,
    pub(super) record: fn(&mut Recording) -> Result<()>,
}

const fn pass(
    name: &'static str,
    is_needed: fn(&Recording) -> bool,
    record: fn(&mut Recording) -> Result<()>,
) -> BuiltIn {
    BuiltIn { name, is_needed, record }
}

/// The frame.
pub(crate) static BUILT_IN: [BuiltIn; 16] = [
    pass("fit", |it| it.needs_bounds(), fit),
    pass("clusters", |it| it.clusters.is_some(), assign_lights),
    pass("strand selection", |it| it.strands.is_some(), select_strands),
    pass("shadow", |it| it.scene.has(SHADOWS), shadow),
    pass("strand shadows", |it| it.scene.has(STRAND_SHADOWS), strand_shadows),
    pass("cull", |_| true, cull),
    pass("shadows on meshes", |it| it.receives_strand_shadows(), shadows_on_meshes),
    pass("opaque", |_| true, opaque),
    pass("strands", |it| it.strands.is_some(), rasterize_strands),
    pass("ids", |it| it.targets.ids.is_some(), ids),
    pass("strand shading", |it| it.strands.is_some(), shade_strands),
    pass("cover", |it| it.scene.has(BLENDED), cover),
    pass("resolve", |_| true, resolve),
    pass("transparent", |it| it.scene.has(BLENDED), transparent),
    pass("accumulate", |it| it.earlier_samples.is_some(), accumulate),
    pass("display", |_| true, display),
];

/// What the passes of one picture record with.
pub(super) struct Recording<'a> {
    pub frame: &'a mut Frame,
    pub scene: Scene,
    /// The finished picture.
    pub color: Image,
    pub targets: &'a Targets,
    pub bindings: &'a Bindings,
    pub bins: &'a Bins,
    pub culler: &'a Culler,
    pub occlusion: Option<&'a Occlusion>,
    pub composer: &'a Composer,
    pub strands: Option<&'a Strands>,
    pub stops: &'a Stops,
    pub clusters: Option<&'a Clusters>,
    pub light_maps: Option<&'a LightMaps>,
    pub has_distant_key: bool,
    /// As in [`Shot`](super::Shot).
    pub earlier_samples: Option<u32>,
    pub is_orthographic: bool,
    /// Whether there is no background.
    pub is_see_through: bool,
}

/// The kernels of `render/resolve.wgsl` and `render/accumulate.wgsl`.
pub(super) struct Composer {
    resolve: Kernel,
    resolve_with_strands: Kernel,
    add_transparent: Kernel,
    accumulate: Kernel,
    display: Kernel,
}

impl Composer {
    pub fn new() -> Self {
        Self {
            resolve: Kernel::named(&RESOLVE, "resolve"),
            resolve_with_strands: Kernel::named(&RESOLVE, "resolve_with_strands"),
            add_transparent: Kernel::named(&RESOLVE, "add_transparent"),
            accumulate: Kernel::new(&ACCUMULATE),
            display: Kernel::named(&RESOLVE, "display"),
        }
    }
}

fn fit(it: &mut Recording) -> Result<()> {
    it.culler.fit_views(it.frame, &it.scene)?;
    it.light_maps.map_or(Ok(()), |maps| maps.fit_views(it.frame, &it.scene))
}

fn assign_lights(it: &mut Recording) -> Result<()> {
    it.clusters.map_or(Ok(()), |clusters| clusters.assign_lights(it.frame, &it.scene))
}

fn select_strands(it: &mut Recording) -> Result<()> {
    it.strands.map_or(Ok(()), |strands| strands.select(it.frame, &it.scene, it.stops, it.bins))
}

fn shadow(it: &mut Recording) -> Result<()> {
    for target in DepthTarget::SHADOWS.into_iter().take(it.targets.shadows.len()) {
        // A distant light's wide view holds its close one, but hides other things.
        if target == DepthTarget::WideShadow || it.occlusion.is_some() || !it.has_distant_key {
            it.cull(target)?;
        }
        it.draw_first(Step::Shadow, target, None, &[])?;
    }
    it.light_maps.map_or(Ok(()), |maps| draw_light_maps(it, maps))
}

fn draw_light_maps(it: &mut Recording, maps: &LightMaps) -> Result<()> {
    for (light, range) in (0..).zip(&maps.ranges) {
        for map in range.clone() {
            let scene = it.scene.drawn_into_map(light, map);
            it.culler.cull(it.frame, &scene, Dispatches::all(&scene))?;
            let depth = Some(Target::clear_depth(&maps.depth, 0.0));
            let pass = Pass { name: "meshes", colors: &[], depth };
            it.frame.render_using(&pass, &[], |draws| {
                draw_bins(draws, it.bins, Step::Shadow, &scene)
            })?;
            maps.store(it.frame, &it.scene, map)?;
        }
    }
    Ok(())
}

fn strand_shadows(it: &mut Recording) -> Result<()> {
    it.strands.map_or(Ok(()), |strands| strands.cast_shadows(it.frame, &it.scene))
}

fn cull(it: &mut Recording) -> Result<()> {
    it.cull(DepthTarget::Camera)
}

fn shadows_on_meshes(it: &mut Recording) -> Result<()> {
    let Some(strands) = it.strands else { return Ok(()) };
    it.draw_first(Step::Depth, DepthTarget::Camera, None, &[])?;
    strands.receive(it.frame, &it.scene, &it.bindings.mesh_depths, &it.targets.depth)
}

fn opaque(it: &mut Recording) -> Result<()> {
    let Targets { opaque, depth, .. } = it.targets;
    // Clearing every sample is slow on a device with few raster units, and the depths tell which
    // were drawn. Only transparent meshes blend into the others.
    let color = match it.scene.has(BLENDED) {
        true => Target::clear(opaque, [0.0; 4]),
        false => Target::overwrite(opaque),
    };
    let maps = it.shadow_maps();
    if it.receives_strand_shadows() {
        it.list_unhidden()?;
        return it.draw(Step::Opaque, &[color], Target::load(depth), &maps);
    }
    it.draw_first(Step::Opaque, DepthTarget::Camera, Some((opaque, color)), &maps)
}

fn rasterize_strands(it: &mut Recording) -> Result<()> {
    let Some(strands) = it.strands else { return Ok(()) };
    strands.rasterize(it.frame, &it.scene, &it.bindings.mesh_depths, &it.targets.depth)
}

fn ids(it: &mut Recording) -> Result<()> {
    let Some([ids, _]) = &it.targets.ids else { return Ok(()) };
    // What is hidden from the samples of a pixel may show at its centre.
    if it.occlusion.is_some() {
        it.cull(DepthTarget::Ids)?;
    }
    let color = Some((ids, Target::clear(ids, [0.0; 4])));
    it.draw_first(Step::Identify, DepthTarget::Ids, color, &[])?;

    let Some((strands, set)) = it.strands.zip(it.bindings.ids.as_ref()) else { return Ok(()) };
    strands.identify(it.frame, &it.scene, set, ids)
}

fn shade_strands(it: &mut Recording) -> Result<()> {
    let Some(strands) = it.strands else { return Ok(()) };
    let maps = it.shadow_maps();
    strands.shade(it.frame, &it.scene, it.bins, &it.bindings.strand_textures.batches, &maps)
}

/// Dims the opaque samples by the transparent meshes, and finds how much those cover.
fn cover(it: &mut Recording) -> Result<()> {
    let Targets { opaque, depth, blended: Some(blended), .. } = it.targets else { return Ok(()) };
    let colors = [Target::load(opaque), cleared_and_resolved(&blended.coverage)];
    it.list_unhidden()?;
    it.draw(Step::Cover, &colors, Target::load(depth), &[])
}

fn resolve(it: &mut Recording) -> Result<()> {
    let Targets { opaque, depth, blended, .. } = it.targets;
    let mut uses = vec![opaque.read(), depth.read()];
    uses.extend(blended.iter().map(|blended| blended.coverage.image.read()));
    match it.strands {
        Some(_) => it.compose(&it.composer.resolve_with_strands, uses),
        None => it.compose(&it.composer.resolve, uses),
    }
}

/// It follows `resolve`, since it writes into the depths that that reads.
fn transparent(it: &mut Recording) -> Result<()> {
    let Some(Blended { coverage, gathered }) = &it.targets.blended else { return Ok(()) };
    let depth = Target::load(&it.targets.depth);
    it.draw(Step::Occlude, &[], depth, &[])?;

    let gather = if it.strands.is_some() { Step::GatherAmongStrands } else { Step::Gather };
    it.draw(gather, &[cleared_and_resolved(gathered)], depth.discard(), &it.shadow_maps())?;
    it.compose(&it.composer.add_transparent, vec![coverage.image.read(), gathered.image.read()])
}

fn accumulate(it: &mut Recording) -> Result<()> {
    let Targets { light, sums: Some(sums), needs, .. } = it.targets else { return Ok(()) };
    let images = [light, sums].map(|image| Resource::Storage(image.clone()));
    let work = Compute {
        kernel: &it.composer.accumulate,
        textures: Some(&TextureSet::new(it.frame.device(), images.into())?),
        threads: Threads::AtLeast(needs.pixels()),
        uses: &[light.written(), sums.written()],
    };
    it.frame.compute(&work, &it.earlier_samples.unwrap_or(0))
}

fn display(it: &mut Recording) -> Result<()> {
    if let Some(linear) = &it.targets.linear {
        it.frame.blit(&it.targets.light, linear)?;
    }
    if it.is_see_through || it.scene.has(HIGHLIGHT | AGX | PBR_NEUTRAL) {
        let ids = it.targets.ids.iter().map(|[ids, _]| ids.read());
        it.compose(&it.composer.display, ids.collect())?;
    }

    // A kernel can't write sRGB. A blit spares a GPU's raster units, which may be few, but
    // lavapipe compiles its blit anew in every process, which takes 60 ms.
    if crate::is_software(it.frame.device()) {
        let pipeline = Pipeline::new(&ENCODE, "corner", Some("copy"), Raster::default());
        let pass = Pass { name: "encode", colors: &[Target::overwrite(&it.color)], depth: None };
        return it.frame.render_using(&pass, &[it.targets.light.read()], |draws| {
            draws.bind(&pipeline, Some(&it.bindings.light))?;
            draws.draw(0..3, 0..1)
        });
    }
    it.frame.blit(&it.targets.light, &it.color)?;
    // Raw commands that follow may use the picture in any way.
    it.frame.wait(&it.frame.future(), Access::ANY)
}

impl Recording<'_> {
    fn needs_bounds(&self) -> bool {
        let sorts_by_depth = self.scene.slabs > 1 || self.occlusion.is_some();
        self.scene.has(SHADOWS) || self.is_orthographic || sorts_by_depth || self.clusters.is_some()
    }

    fn receives_strand_shadows(&self) -> bool {
        self.scene.has(STRAND_SHADOWS) && self.bins.any(Style::is_mesh)
    }

    /// Declares reading them.
    fn shadow_maps(&self) -> Vec<Use> {
        self.targets.shadows.iter().map(Image::read).collect()
    }

    /// Lists the rows in the view of `target`. With occlusion culling it only sorts them into
    /// phases, each of which is listed when it is drawn.
    fn cull(&mut self, target: DepthTarget) -> Result<()> {
        let scene = self.scene.drawn_into(target);
        match self.occlusion {
            Some(occlusion) => occlusion.assign_phases(self.frame, &scene, target),
            None => self.culler.cull(self.frame, &scene, Dispatches::all(&scene)),
        }
    }

    /// Clears a depth target, and draws into it what was culled for it. `color` is an image to draw
    /// into as well, and how that begins.
    fn draw_first(
        &mut self,
        step: Step,
        target: DepthTarget,
        color: Option<(&Image, Target)>,
        uses: &[Use],
    ) -> Result<()> {
        let Some(image) = self.targets.depth_image(target) else { return Ok(()) };
        let mut colors = color.map(|(_, first)| first);
        let mut depth = Target::clear_depth(image, 0.0);
        let mut scene = self.scene.drawn_into(target);
        let last = if self.occlusion.is_some() { PHASES } else { 1 };
        for phase in 1..=last {
            if let Some(occlusion) = self.occlusion {
                scene = occlusion.in_phase(&scene, target, phase);
                if phase > 1 {
                    let textures = &self.bindings.pyramids[target as usize];
                    occlusion.test(self.frame, &scene, image, textures)?;
                }
                self.culler.cull(self.frame, &scene, occlusion.dispatches(phase))?;
            }
            let pass = Pass { name: "meshes", colors: colors.as_slice(), depth: Some(depth) };
            self.frame.render_using(&pass, uses, |it| draw_bins(it, self.bins, step, &scene))?;
            colors = color.map(|(image, _)| Target::load(image));
            depth = Target::load(image);
        }
        Ok(())
    }

    /// Lists the rows of all the camera's phases together, once those have been drawn.
    fn list_unhidden(&mut self) -> Result<()> {
        let Some(occlusion) = self.occlusion else { return Ok(()) };
        let scene = occlusion.in_phase(&self.scene, DepthTarget::Camera, 0);
        self.culler.cull(self.frame, &scene, occlusion.dispatches(0))
    }

    /// Draws the listed meshes for the camera.
    fn draw(&mut self, step: Step, colors: &[Target], depth: Target, uses: &[Use]) -> Result<()> {
        let pass = Pass { name: "meshes", colors, depth: Some(depth) };
        self.frame.render_using(&pass, uses, |draws| draw_bins(draws, self.bins, step, &self.scene))
    }

    /// Runs a kernel that writes each pixel of the floating-point picture.
    fn compose(&mut self, kernel: &Kernel, mut uses: Vec<Use>) -> Result<()> {
        uses.push(self.targets.light.written());
        let textures = Some(&self.bindings.compose);
        let threads = Threads::AtLeast(self.targets.needs.pixels());
        self.frame.compute(&Compute { kernel, textures, threads, uses: &uses }, &self.scene)
    }
}

fn cleared_and_resolved(images: &Resolved) -> Target<'_> {
    Target::clear(&images.samples, [0.0; 4]).resolve_to(&images.image).discard()
}

fn draw_bins(draws: &mut Draws, bins: &Bins, step: Step, scene: &Scene) -> Result<()> {
    let pipeline = |step, style| pipeline(step, style, scene.has_basic_lighting());
    for (index, bin) in bins.iter() {
        for (lane, commands) in bin.commands.iter().enumerate().filter(|(_, it)| it.words() > 0) {
            let Some(pipeline) = pipeline(step, bin.style(lane)) else { continue };
            match network_pipeline(draws, bins, bin, step, bin.style(lane))? {
                Some(own) => draws.bind(own, bin.network_textures.as_ref())?,
                None => draws.bind(&pipeline, bin.textures.as_ref())?,
            }
            draws.push(scene)?;
            if lane == SOLID_LANE {
                draws.cull(primrow_gpu::vk::CullModeFlags::BACK);
            }

            let address = scene.tallies + 1 + LANES as u32 * index + lane as u32;
            let count = DrawCount::Stored { address, max: bin.parts };
            draws.draw_indexed_indirect(bin.page, commands.address(), count)?;
        }
    }
    Ok(())
}

/// The pipeline of a bin's network, if the step needs one and it is ready.
fn network_pipeline<'a>(
    draws: &mut Draws,
    bins: &Bins,
    bin: &'a Bin,
    step: Step,
    style: Style,
) -> Result<Option<&'a Pipeline>> {
    let Some(Compiled::Mesh(pipelines)) = bins.compiled(bin) else { return Ok(None) };
    let own = pipelines.iter().find(|own| (own.0, own.1) == (step, style));
    let Some((.., pipeline)) = own else { return Ok(None) };
    let textures = bin.network_textures.as_ref();
    Ok((bins.waits || bins.note_ready(draws.prepare(pipeline, textures)?)).then_some(pipeline))
}
