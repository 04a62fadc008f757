//! The materials that shapes use, on the device. One that nothing uses costs nothing.

use std::sync::Arc;

use bevy_ecs::entity::Entity;
use foldhash::{HashMap, HashSet};
use primrow_bridge::{Bridge, GroupId, Material, Signature};
use primrow_gpu::{Address, Block, Device, Gpu};
use primrow_runtime::{Resolve, Result};
use primrow_scene::schema::{material as fields, primvars, types};
use primrow_scene::{Container, Path, Token};
use primrow_shaders::render::MESH;
use smallvec::SmallVec;

use super::maps::{MapCache, Maps};
use super::network::{Network, NetworkError, Opacity, network_of_inputs, translate};
use super::network_row::NetworkRow;
use super::primvar_keys::PrimvarKeys;
use super::surface::{Map, Surface};
use super::texture::{Demand, TextureKey, Textures};

const TOPIC: &str = "textures";
const BUDGET_TOPIC: &str = "texture budget";

/// The most textures and UDIM tiles in one network, if the device binds as many.
const MAX_IMAGES: usize = 256;

/// All about a shape that decides whether the built-in shaders can draw a material on it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct User {
    pub is_strands: bool,
    /// The one set of coordinates that those shaders read.
    pub uvs_name: Option<Token>,
    pub lacks_color: bool,
    /// Whether it is curves or points with no array of opacities.
    pub lacks_opacities: bool,
}

impl User {
    fn needs_network(&self, material: &Container) -> bool {
        let reads_more = |(coordinates, has_others)| {
            self.uvs_name != Some(coordinates) || (self.is_strands && has_others)
        };
        let has_color_fallback = |input: &Container| {
            input.get(fields::PRIMVAR) == Some(primvars::DISPLAY_COLOR.name())
                && input.source(fields::FALLBACK).is_some()
        };
        Surface::texture_needs(material).is_some_and(reads_more)
            || (self.lacks_color
                && material.container(fields::DIFFUSE_COLOR).is_some_and(has_color_fallback))
    }
}

/// A material that some shape names. The root stands for none.
#[derive(Default)]
pub(crate) struct Used {
    pub row: Block,
    pub maps: Option<Arc<Maps>>,
    pub is_translucent: bool,
    pub reads_opacity: bool,
    /// Whether its network has to give curves and points their opacity or their displacement.
    pub needs_stops: bool,
    entity: Option<Entity>,
    data: Container,
    /// None if the built-in shaders draw it.
    network: Option<Box<std::result::Result<Network, NetworkError>>>,
    /// The failed ones too, so that an edit doesn't try them again.
    textures: Vec<TextureKey>,
    /// How many there are of each kind.
    users: SmallVec<[(User, u32); 1]>,
}

impl Used {
    /// Those that its own shader reads by name.
    pub fn primvars(&self) -> &[Token] {
        self.network().map_or(&[], |network| &network.primvars)
    }

    fn network(&self) -> Option<&Network> {
        self.network.as_deref()?.as_ref().ok()
    }

    /// All that the looks of its shapes depend on, but for its primvars.
    fn class(&self) -> impl PartialEq + use<> {
        let maps = self.maps.as_ref().map(Arc::as_ptr);
        (maps, self.row.address(), self.is_translucent, self.reads_opacity, self.needs_stops)
    }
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
    maps: MapCache,
    keys: PrimvarKeys,
}

impl Materials {
    pub fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        bridge.support(&[types::MATERIAL]);
        self.group = Some(bridge.add_group(Signature::MATERIAL, Signature::MATERIAL));
        self.keys.register(bridge)
    }

    pub fn reset(&mut self) {
        self.keys.reset();
        let keys = std::mem::take(&mut self.keys);
        *self = Self { group: self.group, warning: self.warning.take(), keys, ..Self::default() };
    }

    /// Counts one more user. The material can be had after the next `follow`.
    pub fn hold(&mut self, path: Path, user: User) {
        let users = &mut self.used.entry(path).or_default().users;
        match users.iter_mut().find(|(known, _)| *known == user) {
            Some((_, count)) => *count += 1,
            None => {
                users.push((user, 1));
                self.stale.insert(path);
            }
        }
    }

    pub fn release(&mut self, path: Path, user: User, bridge: &mut Bridge) {
        let Some(used) = self.used.get_mut(&path) else { return };
        let Some(index) = used.users.iter().position(|(known, _)| *known == user) else { return };
        used.users[index].1 -= 1;
        if used.users[index].1 == 0 {
            used.users.remove(index);
            self.stale.insert(path);
        }
        if used.users.is_empty() {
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

    /// What stands for a primvar's name on the device, if a network reads it.
    pub fn primvar_key(&self, name: Token) -> Option<Address> {
        self.keys.get(name)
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
        let mut regrouped: HashSet<_> =
            changed.iter().copied().filter(|&path| self.read(cx, path)).collect();

        self.textures.update(cx.gpu, demand, budget, &mut self.outdated)?;
        if demand == Demand::Warnings || !self.is_loading() {
            changed.extend(std::mem::take(&mut self.outdated));
        }
        if self.warning.as_ref() != self.textures.warning() {
            self.warning = self.textures.warning().cloned();
            cx.bridge.warnings_mut().set(Path::ROOT, BUDGET_TOPIC, self.warning.clone());
        }

        for path in changed {
            let Some(used) = self.used.get(&path) else { continue };
            let old_class = Some(used.class()).filter(|_| used.row.words() > 0);
            let problems = self.upload(cx.gpu, path)?;
            let problems = (!problems.is_empty()).then(|| problems.join("; "));
            cx.bridge.warnings_mut().set(path, TOPIC, problems);
            if old_class.is_some_and(|old| old != self.used[&path].class()) {
                regrouped.insert(path);
            }
        }
        self.keys.follow(cx)?;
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

    /// Takes a material's data from the world, and holds the textures that it names. Says whether
    /// a material that was there before now reads other primvars.
    fn read(&mut self, cx: &Resolve<'_>, path: Path) -> bool {
        let Some(used) = self.used.get_mut(&path) else { return false };
        let entity = cx.bridge.prims().entity(path);
        let material = entity.and_then(|entity| cx.world.get::<Material>(entity));
        used.entity = entity.filter(|_| material.is_some());
        used.data = material.map(|it| it.data.clone()).unwrap_or_default();
        self.paths.extend(used.entity.zip(Some(path)));

        let old_primvars = used.primvars().to_vec();
        let is_built_in = Surface::is_built_in(&used.data)
            && !used.users.iter().any(|(user, _)| user.needs_network(&used.data));
        used.network = (!is_built_in).then(|| {
            let network = used.data.get(fields::NETWORK);
            let network = network.unwrap_or_else(|| network_of_inputs(&used.data));
            Box::new(translate(&network, max_images(cx.gpu.device())))
        });

        let earlier = std::mem::take(&mut used.textures);
        self.textures.release(path, earlier.clone());
        let hold = |(file, space)| self.textures.hold(path, file, space, &earlier);
        used.textures = match used.network.as_deref() {
            Some(Err(cause)) if !cause.spares_inputs() => Vec::new(),
            None | Some(Err(_)) => Surface::files(&used.data).map(hold).collect(),
            Some(Ok(it)) => {
                it.images.iter().map(|it| (it.file.clone(), it.space)).map(hold).collect()
            }
        };
        used.row.words() > 0 && used.primvars() != old_primvars
    }

    /// Writes a material's row, and returns what is wrong with the material.
    fn upload(&mut self, gpu: &Gpu, path: Path) -> Result<Vec<String>> {
        let Some(used) = self.used.get_mut(&path) else { return Ok(Vec::new()) };
        let words;
        let surface;
        if let Some(Ok(network)) = used.network.as_deref() {
            let lacks_opacities = used.users.iter().any(|(user, _)| user.lacks_opacities);
            let row = NetworkRow::new(network, &used.data, lacks_opacities, &self.textures);
            used.needs_stops = row.needs_stops;
            let keys = network.primvars.iter().map(|&name| self.keys.get_or_add(gpu, name));
            words = row.words(keys.collect::<Result<_>>()?);
            surface = row.stand_in;
            used.maps = Some(self.maps.network(gpu.device(), network, row.images)?);
            let shown = Opacity::Primvar(primvars::DISPLAY_OPACITY.name());
            let is_known =
                matches!(network.opacity, Opacity::Constant(_)) || network.opacity == shown;
            used.is_translucent = surface.is_translucent() || network.transmits || !is_known;
        } else {
            let is_faulty = matches!(used.network.as_deref(), Some(Err(it)) if !it.spares_inputs());
            let data = if is_faulty { &Container::default() } else { &used.data };
            surface = Surface::read(data, &self.textures);
            words = bytemuck::cast_slice(&[surface.row]).to_vec();
            // There are no maps until all of them are loaded.
            let image =
                |map: &Map| Some((self.textures.get(&map.texture).image.clone()?, map.wrap));
            let images: Option<Vec<_>> = surface.maps.iter().map(image).collect();
            let images = images.filter(|images| !images.is_empty());
            used.maps = images.map(|it| self.maps.built_in(gpu.device(), it)).transpose()?;
            used.is_translucent = surface.is_translucent();
            used.needs_stops = false;
        }
        used.reads_opacity = surface.reads_opacity();

        if used.row.words() as usize != words.len() {
            used.row = gpu.allocate_for::<u32>(words.len())?;
        }
        gpu.write(used.row.address(), &words)?;
        Ok(match used.network.as_deref() {
            Some(Err(cause)) if cause.spares_inputs() => {
                [vec![format!("{cause}, so only a part of the material shows")], surface.problems]
                    .concat()
            }
            Some(Err(cause)) => vec![format!("{cause}, so its gprims show their display colour")],
            _ => surface.problems,
        })
    }
}

fn max_images(device: &Device) -> usize {
    let limits = &device.properties().limits;
    let bound = limits.max_per_stage_descriptor_sampled_images as usize;
    let taken = MESH.bindings.iter().filter(|&&it| it == primrow_shaders::Binding::Texture).count();
    bound.saturating_sub(taken).min(MAX_IMAGES)
}
