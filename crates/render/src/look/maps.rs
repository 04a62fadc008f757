//! What a material binds. Materials that bind the same are drawn together.

use std::sync::Arc;

use primrow_gpu::{Device, Image, Resource, Result, Sampler, SamplerDesc, vk};

use super::network::Network;
use crate::cache::Cache;

/// What lies beyond the edges of an image.
type Wrap = [vk::SamplerAddressMode; 2];

pub(crate) struct Maps {
    /// For the built-in shaders: textures, each followed by its sampler.
    pub resources: Vec<Resource>,
    pub network: Option<NetworkMaps>,
    samplers: Vec<Arc<Sampler>>,
}

/// The shader of a material that has its own, and the images that that reads.
pub(crate) struct NetworkMaps {
    pub source: Arc<str>,
    pub displaces: bool,
    /// None for one that has failed, or is not loaded yet.
    images: Vec<Option<Image>>,
}

impl Maps {
    /// The bindings that a network adds to the built-in shaders'. `blank` stands in for images.
    pub fn network_resources(&self, blank: &Resource) -> impl Iterator<Item = Resource> {
        let images = self.network.iter().flat_map(|network| &network.images);
        let images = images.map(|it| it.clone().map_or_else(|| blank.clone(), Resource::Texture));
        images.chain(self.samplers.iter().map(|it| Resource::Sampler(Sampler::clone(it))))
    }
}

/// No other image can get a handle while its maps hold it.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    BuiltIn(Vec<(vk::Image, Wrap)>),
    Network(Arc<str>, Vec<Option<vk::Image>>, Vec<SamplerDesc>),
}

#[derive(Default)]
pub(super) struct MapCache {
    maps: Cache<Key, Maps>,
    samplers: Cache<SamplerDesc, Sampler>,
}

impl MapCache {
    pub fn built_in(&mut self, device: &Device, images: Vec<(Image, Wrap)>) -> Result<Arc<Maps>> {
        let key = Key::BuiltIn(images.iter().map(|(image, wrap)| (image.raw(), *wrap)).collect());
        self.maps.get_or_make(key, || {
            let mut maps = Maps { resources: Vec::new(), network: None, samplers: Vec::new() };
            for (image, wrap) in images {
                let mut desc = SamplerDesc::default();
                desc.wrap = wrap;
                let sampler = sampler(device, desc, &mut self.samplers)?;
                maps.resources.push(Resource::Texture(image));
                maps.resources.push(Resource::Sampler(Sampler::clone(&sampler)));
                maps.samplers.push(sampler);
            }
            Ok(maps)
        })
    }

    pub fn network(
        &mut self,
        device: &Device,
        network: &Network,
        images: Vec<Option<Image>>,
    ) -> Result<Arc<Maps>> {
        let source = network.source.clone();
        let handles = images.iter().map(|image| image.as_ref().map(Image::raw)).collect();
        let key = Key::Network(source.clone(), handles, network.samplers.clone());
        self.maps.get_or_make(key, || {
            let samplers = network.samplers.iter();
            let samplers = samplers.map(|&desc| sampler(device, desc, &mut self.samplers));
            Ok(Maps {
                resources: Vec::new(),
                network: Some(NetworkMaps { source, displaces: network.displaces, images }),
                samplers: samplers.collect::<Result<_>>()?,
            })
        })
    }
}

fn sampler(
    device: &Device,
    mut desc: SamplerDesc,
    cache: &mut Cache<SamplerDesc, Sampler>,
) -> Result<Arc<Sampler>> {
    // Software rasterizers filter anisotropically at many times the cost.
    let is_plain = crate::is_software(device) || desc.filter == vk::Filter::NEAREST;
    desc.anisotropy = if is_plain { 1 } else { 8 };
    cache.get_or_make(desc, || Sampler::new(device, desc))
}
