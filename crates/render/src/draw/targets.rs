//! The images that a picture passes through. Each exists only while it is needed.

use primrow_gpu::vk::{Format, ImageUsageFlags};
use primrow_gpu::{Gpu, Image, ImageDesc, Result};

use crate::FrameImage;

const LIGHT: Format = Format::R16G16B16A16_SFLOAT;
const DEPTH: Format = Format::D32_SFLOAT;
pub(super) const IDS: Format = Format::R32G32_UINT;

/// Which images a picture needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Needs {
    pub size: [u32; 2],
    /// Meshes and strands are drawn this many times as large.
    pub scale: u32,
    pub samples: u32,
    /// The sides of the wide and the close shadow map, or 0 for none.
    pub shadows: [u32; 2],
    pub blended: bool,
    pub ids: bool,
    pub linear: bool,
    pub sums: bool,
}

impl Needs {
    /// One pixel, with nothing optional.
    pub const LEAST: Self = Self {
        size: [1, 1],
        scale: 1,
        samples: 4,
        shadows: [0, 0],
        blended: false,
        ids: false,
        linear: false,
        sums: false,
    };

    pub fn pixels(&self) -> u32 {
        self.size[0] * self.size[1]
    }
}

/// The depth images that meshes are drawn into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DepthTarget {
    Camera,
    Ids,
    WideShadow,
    CloseShadow,
}

impl DepthTarget {
    pub const ALL: [Self; 4] = [Self::Camera, Self::Ids, Self::WideShadow, Self::CloseShadow];
    pub const SHADOWS: [Self; 2] = [Self::WideShadow, Self::CloseShadow];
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
}

pub(super) struct Targets {
    pub needs: Needs,
    /// The opaque meshes, multisampled.
    pub opaque: Image,
    pub depth: Image,
    /// [`FrameImage::Color`].
    pub light: Image,
    pub shadows: Vec<Image>,
    pub blended: Option<Blended>,
    /// [`FrameImage::Ids`], and the depth buffer that sorts them.
    pub ids: Option<[Image; 2]>,
    /// A copy of `light` from before it is prepared for display.
    pub linear: Option<Image>,
    /// The sum of a blurred picture's samples so far.
    pub sums: Option<Image>,
}

impl Targets {
    /// The images for `needs`, among them those of `old` that still fit.
    pub fn new(gpu: &Gpu, needs: Needs, old: Option<Self>) -> Result<Self> {
        let Needs { size, scale, samples, .. } = needs;
        let shape = |needs: Needs| (needs.size, needs.scale, needs.samples);
        let old = old.as_ref().filter(|old| shape(old.needs) == shape(needs));

        let scaled =
            |format, samples| ImageDesc::target(size.map(|it| it * scale), format, samples);
        let sampled = |format| {
            let mut desc = scaled(format, samples);
            desc.usage |= ImageUsageFlags::SAMPLED;
            gpu.create_image(desc)
        };
        let resolved = |format| -> Result<_> {
            let samples = gpu.create_image(scaled(format, samples))?;
            Ok(Resolved { samples, image: gpu.create_image(scaled(format, 1))? })
        };
        let blended =
            || Ok(Blended { coverage: resolved(Format::R16_SFLOAT)?, gathered: resolved(LIGHT)? });
        let shadow = |(map, side): (usize, u32)| {
            let desc = ImageDesc::target([side; 2], DEPTH, 1);
            let old = old.and_then(|old| old.shadows.get(map)).filter(|old| *old.desc() == desc);
            reuse(old, || gpu.create_image(desc))
        };
        let storage = |format| gpu.create_image(ImageDesc::storage(size, format));
        let ids = || Ok([storage(IDS)?, gpu.create_image(ImageDesc::target(size, DEPTH, 1))?]);

        let linear = || {
            let mut desc = ImageDesc::target(size, LIGHT, 1);
            desc.usage |= ImageUsageFlags::TRANSFER_DST;
            gpu.create_image(desc)
        };
        let sums = || storage(Format::R32G32B32A32_SFLOAT);

        let sides = needs.shadows.into_iter().take_while(|&side| side > 0);
        Ok(Self {
            needs,
            light: reuse(old.map(|old| &old.light), || storage(LIGHT))?,
            opaque: reuse(old.map(|old| &old.opaque), || sampled(LIGHT))?,
            depth: reuse(old.map(|old| &old.depth), || sampled(DEPTH))?,
            shadows: sides.enumerate().map(shadow).collect::<Result<_>>()?,
            blended: (needs.blended)
                .then(|| reuse(old.and_then(|old| old.blended.as_ref()), blended))
                .transpose()?,
            ids: needs.ids.then(|| reuse(old.and_then(|old| old.ids.as_ref()), ids)).transpose()?,
            linear: (needs.linear)
                .then(|| reuse(old.and_then(|old| old.linear.as_ref()), linear))
                .transpose()?,
            sums: (needs.sums)
                .then(|| reuse(old.and_then(|old| old.sums.as_ref()), sums))
                .transpose()?,
        })
    }

    pub fn depth_image(&self, target: DepthTarget) -> Option<&Image> {
        match target {
            DepthTarget::Camera => Some(&self.depth),
            DepthTarget::Ids => self.ids.as_ref().map(|[_, depth]| depth),
            DepthTarget::WideShadow => self.shadows.first(),
            DepthTarget::CloseShadow => self.shadows.get(1),
        }
    }

    /// The images that a user's pass names.
    pub fn named(&self, names: &[FrameImage]) -> Vec<Image> {
        let image = |name: &FrameImage| match name {
            FrameImage::Color => Some(self.light.clone()),
            FrameImage::Ids => self.ids.as_ref().map(|[ids, _]| ids.clone()),
        };
        names.iter().filter_map(image).collect()
    }
}

fn reuse<T: Clone>(old: Option<&T>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    old.cloned().map_or_else(make, Ok)
}
