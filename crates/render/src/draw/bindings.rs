//! The texture sets of a picture's shaders. They last until the targets or the dome change.

use std::sync::Arc;

use primrow_gpu::vk::{self, Format};
use primrow_gpu::{Gpu, Image, ImageDesc, Resource, Result, Sampler, SamplerDesc, TextureSet};
use primrow_shaders::constant;

use super::Looks;
use super::bins::Bins;
use super::targets::{DepthTarget, IDS, Targets};
use crate::look::{DomeImages, MAPS, Maps, with_mips};

const TEXTURES_PER_BATCH: usize = constant!(TEXTURES_PER_BATCH, "strands/shade.wgsl") as usize;

pub(super) struct Bindings {
    /// For `render/resolve.wgsl`.
    pub compose: TextureSet,
    /// For `render/encode.wgsl`.
    pub light: TextureSet,
    /// For `strands/mesh_depths.wgsl`.
    pub mesh_depths: TextureSet,
    /// For `strands/identify.wgsl`.
    pub ids: Option<TextureSet>,
    /// For `render/pyramid.wgsl`, by [`DepthTarget`].
    pub pyramids: Vec<TextureSet>,
    pub strand_textures: StrandTextures,
    /// The bindings of `render/lighting.wgsl`, which those of materials follow.
    lighting: Vec<Resource>,
    /// What stands in for a material's texture and its sampler.
    no_map: [Resource; 2],
    dome: Option<vk::Image>,
}

/// The diffuse textures of strands, for `strands/shade.wgsl`.
#[derive(Default)]
pub(super) struct StrandTextures {
    /// For each bin, the number of its texture from 1, or 0.
    pub numbers: Vec<u32>,
    /// At least one.
    pub batches: Vec<TextureSet>,
    maps: Vec<Arc<Maps>>,
}

impl Bindings {
    /// Brings `slot` up to date, and gives every bin of meshes its textures.
    pub fn update<'a>(
        slot: &'a mut Option<Self>,
        gpu: &Gpu,
        targets: &Targets,
        looks: &mut Looks,
        dome: Option<&DomeImages>,
    ) -> Result<&'a Self> {
        let current = slot.take().filter(|it| it.dome == dome.map(|dome| dome.radiance.raw()));
        if current.is_none() {
            for bin in looks.bins.iter_mut() {
                bin.textures = None;
                bin.network_textures = None;
            }
        }
        let bindings = slot.insert(current.map_or_else(|| Self::new(gpu, targets, dome), Ok)?);

        for bin in looks.bins.iter_mut().filter(|it| it.style(0).is_mesh() && it.textures.is_none())
        {
            let own = bin.maps.iter().flat_map(|maps| &maps.resources);
            bin.textures = Some(bindings.with_maps(gpu, own)?);
        }
        for bin in looks.bins.iter_mut().filter(|bin| bin.network_textures.is_none()) {
            let Some(maps) = bin.maps.as_ref().filter(|maps| maps.network.is_some()) else {
                continue;
            };
            let mut resources = bindings.resources(std::iter::empty());
            resources.extend(maps.network_resources(&bindings.no_map[0]));
            bin.network_textures = Some(TextureSet::new(gpu.device(), resources)?);
        }
        bindings.follow_strands(gpu, &looks.bins)?;
        Ok(bindings)
    }

    fn new(gpu: &Gpu, targets: &Targets, dome: Option<&DomeImages>) -> Result<Self> {
        use vk::SamplerAddressMode as Wrap;
        let sampler = |filter, wrap| {
            let mut desc = SamplerDesc::default();
            desc.filter = filter;
            desc.wrap = wrap;
            Sampler::new(gpu.device(), desc).map(Resource::Sampler)
        };
        let nearest = sampler(vk::Filter::NEAREST, [Wrap::CLAMP_TO_EDGE; 2])?;

        // Blanks stand in the bindings that a shader declares but won't read.
        let blank = with_mips(gpu, [1, 1], Format::R8G8B8A8_UNORM, &[0; 4])?;
        let texture = |image: Option<&Image>| Resource::Texture(image.unwrap_or(&blank).clone());
        let ids = targets.ids.as_ref().map(|[ids, _]| ids.clone());
        let blank_ids = || gpu.create_image(ImageDesc::target([1, 1], IDS, 1));

        let sky = [
            texture(dome.map(|dome| &dome.radiance)),
            sampler(vk::Filter::LINEAR, [Wrap::REPEAT, Wrap::CLAMP_TO_EDGE])?,
            texture(dome.map(|dome| &dome.matte)),
        ];
        let shadows = [texture(targets.shadows.first()), texture(targets.shadows.get(1))];
        let blended = targets.blended.as_ref();
        let composed = [
            texture(Some(&targets.opaque)),
            texture(blended.map(|blended| &blended.coverage.image)),
            texture(blended.map(|blended| &blended.gathered.image)),
            Resource::Texture(ids.clone().map_or_else(blank_ids, Ok)?),
            texture(Some(&targets.depth)),
            Resource::Storage(targets.light.clone()),
        ];

        let set = |resources| TextureSet::new(gpu.device(), resources);
        let pyramid = |target| {
            let single = targets.depth_image(target).filter(|image| image.desc().samples == 1);
            set(vec![texture(Some(&targets.depth)), texture(single)])
        };
        Ok(Self {
            pyramids: DepthTarget::ALL.into_iter().map(pyramid).collect::<Result<_>>()?,
            compose: set([&sky[..], &composed].concat())?,
            light: set(vec![texture(Some(&targets.light))])?,
            mesh_depths: set(vec![texture(Some(&targets.depth))])?,
            ids: ids.map(|ids| set(vec![Resource::Storage(ids)])).transpose()?,
            strand_textures: StrandTextures::default(),
            lighting: sky.into_iter().chain(shadows).chain([nearest.clone()]).collect(),
            no_map: [texture(None), nearest],
            dome: dome.map(|dome| dome.radiance.raw()),
        })
    }

    fn with_maps<'a>(
        &'a self,
        gpu: &Gpu,
        maps: impl Iterator<Item = &'a Resource>,
    ) -> Result<TextureSet> {
        TextureSet::new(gpu.device(), self.resources(maps))
    }

    /// The lighting, and then textures that are each followed by their sampler.
    fn resources<'a>(&'a self, maps: impl Iterator<Item = &'a Resource>) -> Vec<Resource> {
        let maps = maps.chain(self.no_map.iter().cycle()).take(2 * MAPS);
        self.lighting.iter().chain(maps).cloned().collect()
    }

    fn follow_strands(&mut self, gpu: &Gpu, bins: &Bins) -> Result<()> {
        let mut numbers = Vec::new();
        let mut maps = Vec::new();
        for (index, bin) in bins.iter().filter(|(_, bin)| !bin.style(0).is_mesh()) {
            let own = bin.maps.as_ref().filter(|maps| maps.network.is_none());
            maps.extend(own.cloned());
            numbers.resize(index as usize, 0);
            numbers.push(if own.is_some() { maps.len() as u32 } else { 0 });
        }

        let known = &self.strand_textures;
        let is_same = known.maps.iter().map(Arc::as_ptr).eq(maps.iter().map(Arc::as_ptr));
        if !is_same || known.batches.is_empty() {
            let batches = maps.chunks(TEXTURES_PER_BATCH).chain(maps.is_empty().then_some(&[][..]));
            let set = |batch: &[Arc<Maps>]| {
                self.with_maps(gpu, batch.iter().flat_map(|maps| maps.resources.iter().take(2)))
            };
            self.strand_textures.batches = batches.map(set).collect::<Result<_>>()?;
        }
        self.strand_textures.numbers = numbers;
        self.strand_textures.maps = maps;
        Ok(())
    }
}
