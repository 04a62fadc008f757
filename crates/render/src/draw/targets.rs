//! The images that a picture passes through. Each exists only while it is needed.

use primrow_gpu::vk::{self, Format};
use primrow_gpu::{Gpu, Image, ImageDesc, Resource, Result, Sampler, SamplerDesc, TextureSet};

use super::bins::{Bin, Style};
use crate::look::{DomeImages, MAPS, with_mips};

const LIGHT: Format = Format::R16G16B16A16_SFLOAT;
const DEPTH: Format = Format::D32_SFLOAT;
const IDS: Format = Format::R32G32_UINT;

/// Which images a picture needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Needs {
    pub size: [u32; 2],
    pub samples: u32,
    /// The side of each shadow map, and how many there are.
    pub shadows: (u32, usize),
    pub blended: bool,
    pub ids: bool,
}

/// A multisampled image, and the one that it resolves to.
#[derive(Clone)]
pub(super) struct Resolved {
    pub samples: Image,
    pub image: Image,
}

#[derive(Clone)]
pub(super) struct Blended {
    pub coverage: Resolved,
    pub gathered: Resolved,
    /// The depth of whatever is in front, hair included.
    pub front: Image,
}

pub(super) struct Targets {
    pub needs: Needs,
    pub opaque: Resolved,
    pub depth: Image,
    pub shadows: Vec<Image>,
    pub blended: Option<Blended>,
    /// The ids, and the depth buffer that sorts them.
    pub ids: Option<[Image; 2]>,
    blanks: Blanks,
}

/// What stands in the bindings that a shader declares but won't read.
#[derive(Clone)]
struct Blanks {
    image: Image,
    ids: Image,
    nearest: Sampler,
    dome: Sampler,
}

impl Targets {
    /// The images for `needs`, among them those of `old` that still fit.
    pub fn new(gpu: &Gpu, needs: Needs, old: Option<Self>) -> Result<Self> {
        let Needs { size, samples, shadows: (side, maps), .. } = needs;
        let old = old.filter(|old| (old.needs.size, old.needs.samples) == (size, samples));
        let old = old.as_ref();
        let image = |format, samples| gpu.create_image(ImageDesc::target(size, format, samples));
        let resolved = |it| Ok(Resolved { samples: image(it, samples)?, image: image(it, 1)? });
        let blended = || {
            let (coverage, gathered) = (resolved(Format::R16_SFLOAT)?, resolved(LIGHT)?);
            Ok(Blended { coverage, gathered, front: image(DEPTH, 1)? })
        };
        let shadow = |map| {
            let desc = ImageDesc::target([side; 2], DEPTH, 1);
            reuse(old.and_then(|old| old.shadows.get(map)), || gpu.create_image(desc))
        };
        let ids = || Ok([image(IDS, 1)?, image(DEPTH, 1)?]);

        Ok(Self {
            needs,
            opaque: reuse(old.map(|old| &old.opaque), || resolved(LIGHT))?,
            depth: reuse(old.map(|old| &old.depth), || image(DEPTH, samples))?,
            shadows: (0..maps).map(shadow).collect::<Result<_>>()?,
            blended: (needs.blended)
                .then(|| reuse(old.and_then(|old| old.blended.as_ref()), blended))
                .transpose()?,
            ids: needs.ids.then(|| reuse(old.and_then(|old| old.ids.as_ref()), ids)).transpose()?,
            blanks: reuse(old.map(|old| &old.blanks), || Blanks::new(gpu))?,
        })
    }

    /// The textures of the shaders that draw a bin.
    pub fn bin_textures(
        &self,
        gpu: &Gpu,
        bin: &Bin,
        dome: Option<&DomeImages>,
    ) -> Result<TextureSet> {
        let nearest = Resource::Sampler(self.blanks.nearest.clone());
        let mut all = self.dome(dome);
        all.extend([0, 1].map(|map| self.or_blank(self.shadows.get(map))));
        all.push(nearest.clone());

        let style = bin.style(0);
        let own = bin.maps.iter().flat_map(|maps| maps.resources.iter().cloned());
        let spare = [self.or_blank(None), nearest].into_iter().cycle();
        all.extend(own.chain(spare).take(if style.is_mesh() { 2 * MAPS } else { 2 }));
        if style == Style::Curves {
            all.push(self.or_blank(self.blended.as_ref().map(|blended| &blended.front)));
        }
        TextureSet::new(gpu.device(), all)
    }

    /// The textures of `render/compose.wgsl`.
    pub fn compose_textures(&self, gpu: &Gpu, dome: Option<&DomeImages>) -> Result<TextureSet> {
        let blended = self.blended.as_ref();
        let mut all = self.dome(dome);
        all.extend([
            Resource::Texture(self.opaque.image.clone()),
            self.or_blank(blended.map(|blended| &blended.coverage.image)),
            self.or_blank(blended.map(|blended| &blended.gathered.image)),
            Resource::Texture(self.ids.as_ref().map_or(&self.blanks.ids, |ids| &ids[0]).clone()),
        ]);
        TextureSet::new(gpu.device(), all)
    }

    fn dome(&self, dome: Option<&DomeImages>) -> Vec<Resource> {
        vec![
            self.or_blank(dome.map(|dome| &dome.radiance)),
            Resource::Sampler(self.blanks.dome.clone()),
            self.or_blank(dome.map(|dome| &dome.matte)),
        ]
    }

    fn or_blank(&self, image: Option<&Image>) -> Resource {
        Resource::Texture(image.unwrap_or(&self.blanks.image).clone())
    }
}

fn reuse<T: Clone>(old: Option<&T>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    old.cloned().map_or_else(make, Ok)
}

impl Blanks {
    fn new(gpu: &Gpu) -> Result<Self> {
        use vk::SamplerAddressMode as Wrap;
        let sampler = |filter, wrap| {
            let mut desc = SamplerDesc::default();
            (desc.filter, desc.wrap) = (filter, wrap);
            Sampler::new(gpu.device(), desc)
        };
        Ok(Self {
            image: with_mips(gpu, [1, 1], Format::R8G8B8A8_UNORM, &[0; 4])?,
            ids: gpu.create_image(ImageDesc::target([1, 1], IDS, 1))?,
            nearest: sampler(vk::Filter::NEAREST, [Wrap::CLAMP_TO_EDGE; 2])?,
            dome: sampler(vk::Filter::LINEAR, [Wrap::REPEAT, Wrap::CLAMP_TO_EDGE])?,
        })
    }
}
