//! The materials that shapes use, on the device. One that nothing uses costs nothing.

use std::sync::Arc;

use bevy_ecs::entity::Entity;
use foldhash::{HashMap, HashSet};
use primrow_bridge::{Bridge, GroupId, Material, Signature};
use primrow_gpu::{Block, Device, Gpu, Resource, Sampler, SamplerDesc};
use primrow_runtime::{Resolve, Result};
use primrow_scene::schema::types;
use primrow_scene::{Container, Path};

use super::surface::{Map, MaterialRow, Surface};
use super::texture::{Texture, TextureKey, Textures};
use crate::cache::Cache;

const TOPIC: &str = "textures";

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
    /// The failed ones too, so that an edit doesn't try them again.
    _textures: Vec<Arc<Texture>>,
    users: u32,
}

#[derive(Default)]
pub(crate) struct Materials {
    group: Option<GroupId>,
    used: HashMap<Path, Used>,
    paths: HashMap<Entity, Path>,
    /// Those to read in the next `follow`.
    stale: HashSet<Path>,
    textures: Textures,
    maps: Cache<Vec<Map>, Maps>,
    samplers: Cache<SamplerDesc, Sampler>,
}

impl Materials {
    pub fn register(&mut self, bridge: &mut Bridge) {
        bridge.support(&[types::MATERIAL]);
        self.group = Some(bridge.add_group(Signature::MATERIAL, Signature::MATERIAL));
    }

    pub fn reset(&mut self) {
        *self = Self { group: self.group, ..Self::default() };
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
            self.used.remove(&path);
            bridge.warnings_mut().set(path, TOPIC, None);
        }
    }

    pub fn get(&self, path: Path) -> &Used {
        &self.used[&path]
    }

    /// Reads the new and the edited. Says whether an edit calls for other pipelines or textures.
    pub fn follow(&mut self, cx: &mut Resolve<'_>) -> Result<bool> {
        self.find_edits(cx.bridge);
        if self.stale.is_empty() {
            return Ok(false);
        }
        let read = |path| {
            let entity = cx.bridge.prims().entity(path);
            let material = entity.and_then(|entity| cx.world.get::<Material>(entity));
            (path, entity.filter(|_| material.is_some()), material.map(|it| it.data.clone()))
        };
        let stale: Vec<_> = self.stale.drain().map(read).collect();
        let files: Vec<_> = stale.iter().flat_map(|it| &it.2).flat_map(Surface::files).collect();
        let textures =
            self.textures.load(cx.gpu, files.iter().map(|(file, how)| (&**file, *how)))?;

        let mut regroup = false;
        for (path, entity, data) in stale {
            let data = data.unwrap_or_default();
            let surface = Surface::read(&data, &textures);
            let problems = (!surface.problems.is_empty()).then(|| surface.problems.join("; "));
            cx.bridge.warnings_mut().set(path, TOPIC, problems);

            let used = self.describe(cx.gpu, &data, &surface, &textures)?;
            regroup |= self.replace(cx.gpu, path, Used { entity, ..used }, &surface.row)?;
        }
        Ok(regroup)
    }

    fn find_edits(&mut self, bridge: &Bridge) {
        let Some(group) = self.group.map(|id| bridge.group(id)) else { return };
        for entity in group.left().iter().copied().chain(group.dirty_entities()) {
            // These differ after a rename.
            let paths = [self.paths.remove(&entity), bridge.prims().path(entity)];
            self.stale.extend(paths.into_iter().flatten().filter(|p| self.used.contains_key(p)));
        }
    }

    fn describe(
        &mut self,
        gpu: &Gpu,
        data: &Container,
        surface: &Surface,
        textures: &HashMap<TextureKey, Arc<Texture>>,
    ) -> Result<Used> {
        let bind = || Maps::new(gpu.device(), &surface.maps, textures, &mut self.samplers);
        let maps =
            (!surface.maps.is_empty()).then(|| self.maps.get_or_make(surface.maps.clone(), bind));
        let keys = Surface::files(data).map(|(file, space)| TextureKey::new(&*file, space));
        Ok(Used {
            maps: maps.transpose()?,
            is_translucent: surface.is_translucent(),
            reads_opacity: surface.reads_opacity(),
            _textures: keys.map(|key| textures[&key].clone()).collect(),
            ..Used::default()
        })
    }

    fn replace(&mut self, gpu: &Gpu, path: Path, new: Used, row: &MaterialRow) -> Result<bool> {
        let old = self.used.remove(&path).unwrap_or_default();
        let class =
            |it: &Used| (it.maps.as_ref().map(Arc::as_ptr), it.is_translucent, it.reads_opacity);
        let is_new = old.row.words() == 0;
        let regroup = !is_new && class(&old) != class(&new);

        let block = if is_new { gpu.allocate_for::<MaterialRow>(1)? } else { old.row };
        gpu.write(block.address(), &[*row])?;
        self.paths.extend(new.entity.zip(Some(path)));
        self.used.insert(path, Used { row: block, users: old.users, ..new });
        Ok(regroup)
    }
}

impl Maps {
    fn new(
        device: &Device,
        maps: &[Map],
        textures: &HashMap<TextureKey, Arc<Texture>>,
        cache: &mut Cache<SamplerDesc, Sampler>,
    ) -> Result<Self> {
        // Software rasterizers filter anisotropically at many times the cost.
        let mut desc = SamplerDesc::default();
        desc.anisotropy = if crate::is_software(device) { 1 } else { 8 };

        let (mut resources, mut samplers) = (Vec::new(), Vec::new());
        for Map { texture, wrap } in maps {
            desc.wrap = *wrap;
            let sampler = cache.get_or_make(desc, || Sampler::new(device, desc))?;
            resources.extend(textures[texture].iter().cloned().map(Resource::Texture));
            resources.push(Resource::Sampler(Sampler::clone(&sampler)));
            samplers.push(sampler);
        }
        Ok(Self { resources, _samplers: samplers })
    }
}
