//! The materials that shapes use, on the device. One that nothing uses costs nothing.

use std::sync::Arc;

use bevy_ecs::entity::Entity;
use foldhash::{HashMap, HashSet};
use primrow_bridge::{Bridge, GroupId, Material, Signature};
use primrow_gpu::{Block, Device, Gpu, Image, Resource, Sampler, SamplerDesc, vk};
use primrow_runtime::{Resolve, Result};
use primrow_scene::schema::types;
use primrow_scene::{Container, Path};

use super::surface::{Map, MaterialRow, Surface};
use super::texture::{Demand, TextureKey, Textures};
use crate::cache::Cache;

const TOPIC: &str = "textures";
const BUDGET_TOPIC: &str = "texture budget";

/// What lies beyond the edges of an image.
type Wrap = [vk::SamplerAddressMode; 2];

/// The textures of a material, each followed by its sampler. Equal ones are shared.
pub(crate) struct Maps {
    pub resources: Vec<Resource>,
    _samplers: Vec<Arc<Sampler>>,
}

/// A material that some shape names. The root stands for none.
#[derive(Default)]
pub(crate) struct Used {
    pub row: Block,
    pub maps: Option<Arc<Maps>>,
    pub is_translucent: bool,
    pub reads_opacity: bool,
    entity: Option<Entity>,
    data: Container,
    /// The failed ones too, so that an edit doesn't try them again.
    textures: Vec<TextureKey>,
    users: u32,
}

#[derive(Default)]
pub(crate) struct Materials {
    group: Option<GroupId>,
    used: HashMap<Path, Used>,
    paths: HashMap<Entity, Path>,
    /// Those to read in the next `follow`.
    stale: HashSet<Path>,
    /// Those whose textures have changed. They wait until all textures are loaded.
    outdated: HashSet<Path>,
    textures: Textures,
    /// The warning about the budget that the bridge has.
    warning: Option<String>,
    /// No other image can get a handle while its maps hold it.
    maps: Cache<Vec<(vk::Image, Wrap)>, Maps>,
    samplers: Cache<SamplerDesc, Sampler>,
}

impl Materials {
    pub fn register(&mut self, bridge: &mut Bridge) {
        bridge.support(&[types::MATERIAL]);
        self.group = Some(bridge.add_group(Signature::MATERIAL, Signature::MATERIAL));
    }

    pub fn reset(&mut self) {
        *self = Self { group: self.group, warning: self.warning.take(), ..Self::default() };
    }

    /// Counts one more user. The material can be had after the next `follow`.
    pub fn hold(&mut self, path: Path) {
        let used = self.used.entry(path).or_default();
        if used.users == 0 {
            self.stale.insert(path);
        }
        used.users += 1;
    }

    pub fn release(&mut self, path: Path, bridge: &mut Bridge) {
        let Some(used) = self.used.get_mut(&path) else { return };
        used.users -= 1;
        if used.users == 0 {
            used.entity.inspect(|entity| _ = self.paths.remove(entity));
            self.textures.release(path, std::mem::take(&mut used.textures));
            self.used.remove(&path);
            self.stale.remove(&path);
            self.outdated.remove(&path);
            bridge.warnings_mut().set(path, TOPIC, None);
        }
    }

    pub fn get(&self, path: Path) -> &Used {
        &self.used[&path]
    }

    /// Whether a picture would lack a texture.
    pub fn is_loading(&self) -> bool {
        self.textures.is_loading()
    }

    /// Reads the new and the edited, and their textures as far as `demand` goes. Returns those
    /// that call for other pipelines or textures than before.
    pub fn follow(
        &mut self,
        cx: &mut Resolve<'_>,
        demand: Demand,
        budget: u64,
    ) -> Result<HashSet<Path>> {
        self.find_edits(cx.bridge);
        let mut changed = std::mem::take(&mut self.stale);
        changed.iter().for_each(|&path| self.read(cx, path));

        self.textures.update(cx.gpu, demand, budget, &mut self.outdated)?;
        if demand == Demand::Warnings || !self.is_loading() {
            changed.extend(std::mem::take(&mut self.outdated));
        }
        if self.warning.as_ref() != self.textures.warning() {
            self.warning = self.textures.warning().cloned();
            cx.bridge.warnings_mut().set(Path::ROOT, BUDGET_TOPIC, self.warning.clone());
        }

        let mut regrouped = HashSet::default();
        for path in changed {
            let surface = Surface::read(&self.used[&path].data, &self.textures);
            let problems = (!surface.problems.is_empty()).then(|| surface.problems.join("; "));
            cx.bridge.warnings_mut().set(path, TOPIC, problems);
            if self.upload(cx.gpu, path, &surface)? {
                regrouped.insert(path);
            }
        }
        Ok(regrouped)
    }

    fn find_edits(&mut self, bridge: &Bridge) {
        let Some(group) = self.group.map(|id| bridge.group(id)) else { return };
        for entity in group.left().iter().copied().chain(group.dirty_entities()) {
            // These differ after a rename.
            let paths = [self.paths.remove(&entity), bridge.prims().path(entity)];
            self.stale.extend(paths.into_iter().flatten().filter(|p| self.used.contains_key(p)));
        }
    }

    /// Takes a material's data from the world, and holds the textures that it names.
    fn read(&mut self, cx: &Resolve<'_>, path: Path) {
        let Some(used) = self.used.get_mut(&path) else { return };
        let entity = cx.bridge.prims().entity(path);
        let material = entity.and_then(|entity| cx.world.get::<Material>(entity));
        used.entity = entity.filter(|_| material.is_some());
        used.data = material.map(|it| it.data.clone()).unwrap_or_default();
        self.paths.extend(used.entity.zip(Some(path)));

        let earlier = std::mem::take(&mut used.textures);
        self.textures.release(path, earlier.clone());
        let hold = |(file, space)| self.textures.hold(path, file, space, &earlier);
        used.textures = Surface::files(&used.data).map(hold).collect();
    }

    /// Says whether a material that was there before now belongs in other bins.
    fn upload(&mut self, gpu: &Gpu, path: Path, surface: &Surface) -> Result<bool> {
        let maps = self.bind(gpu.device(), &surface.maps)?;
        let Some(used) = self.used.get_mut(&path) else { return Ok(false) };
        let class =
            |it: &Used| (it.maps.as_ref().map(Arc::as_ptr), it.is_translucent, it.reads_opacity);
        let old_class = class(used);
        used.maps = maps;
        used.is_translucent = surface.is_translucent();
        used.reads_opacity = surface.reads_opacity();

        let is_new = used.row.words() == 0;
        if is_new {
            used.row = gpu.allocate_for::<MaterialRow>(1)?;
        }
        gpu.write(used.row.address(), &[surface.row])?;
        Ok(!is_new && class(used) != old_class)
    }

    /// None if there are no maps, or until all of them are loaded.
    fn bind(&mut self, device: &Device, maps: &[Map]) -> Result<Option<Arc<Maps>>> {
        let image = |map: &Map| Some((self.textures.get(&map.texture).image.clone()?, map.wrap));
        let images: Option<Vec<_>> = maps.iter().map(image).collect();
        let Some(images) = images.filter(|images| !images.is_empty()) else { return Ok(None) };
        let key = images.iter().map(|(image, wrap)| (image.raw(), *wrap)).collect();
        self.maps.get_or_make(key, || Maps::new(device, images, &mut self.samplers)).map(Some)
    }
}

impl Maps {
    fn new(
        device: &Device,
        images: Vec<(Image, Wrap)>,
        cache: &mut Cache<SamplerDesc, Sampler>,
    ) -> Result<Self> {
        // Software rasterizers filter anisotropically at many times the cost.
        let mut desc = SamplerDesc::default();
        desc.anisotropy = if crate::is_software(device) { 1 } else { 8 };

        let mut resources = Vec::new();
        let mut samplers = Vec::new();
        for (image, wrap) in images {
            desc.wrap = wrap;
            let sampler = cache.get_or_make(desc, || Sampler::new(device, desc))?;
            resources.push(Resource::Texture(image));
            resources.push(Resource::Sampler(Sampler::clone(&sampler)));
            samplers.push(sampler);
        }
        Ok(Self { resources, _samplers: samplers })
    }
}
