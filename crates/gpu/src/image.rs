//! Images and samplers.

use std::sync::Arc;

use ash::vk::{self, Format, ImageUsageFlags as Usage};

use crate::device::Owned;
use crate::error::ensure;
use crate::{Device, Error, Memory, MemoryRequest, Result};

/// What a two-dimensional [`Image`] is like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageDesc {
    /// Width and height, in texels.
    pub size: [u32; 2],
    /// The format of a texel.
    pub format: Format,
    /// What it is used for.
    pub usage: Usage,
    /// Samples per texel.
    pub samples: u32,
    /// Mip levels.
    pub levels: u32,
    /// `Some` for an array of that many layers.
    pub layers: Option<u32>,
}

impl ImageDesc {
    /// A texture with a full chain of mip levels.
    pub fn texture(size: [u32; 2], format: Format) -> Self {
        let usage = Usage::SAMPLED | Usage::TRANSFER_DST | Usage::TRANSFER_SRC;
        let levels = size[0].max(size[1]).max(1).ilog2() + 1;
        Self { size, format, usage, samples: 1, levels, layers: None }
    }

    /// A colour or depth target. With one sample it can also be read back and sampled.
    pub fn target(size: [u32; 2], format: Format, samples: u32) -> Self {
        let mut usage = if is_depth(format) {
            Usage::DEPTH_STENCIL_ATTACHMENT
        } else {
            Usage::COLOR_ATTACHMENT
        };
        if samples == 1 {
            usage |= Usage::TRANSFER_SRC | Usage::SAMPLED;
        }
        Self { size, format, usage, samples, levels: 1, layers: None }
    }

    /// A colour target that kernels can write too, as a [`Resource::Storage`](crate::Resource).
    pub fn storage(size: [u32; 2], format: Format) -> Self {
        let target = Self::target(size, format, 1);
        Self { usage: target.usage | Usage::STORAGE, ..target }
    }

    pub(crate) fn extent(&self, level: u32) -> vk::Extent3D {
        let [width, height] = self.size.map(|side| (side >> level).max(1));
        vk::Extent3D { width, height, depth: 1 }
    }

    /// Whether its format holds depths.
    pub fn is_depth(&self) -> bool {
        is_depth(self.format)
    }

    /// Every level and layer.
    pub(crate) fn range(&self) -> vk::ImageSubresourceRange {
        use vk::ImageAspectFlags as Aspect;
        vk::ImageSubresourceRange::default()
            .aspect_mask(if is_depth(self.format) { Aspect::DEPTH } else { Aspect::COLOR })
            .level_count(self.levels)
            .layer_count(self.layers.unwrap_or(1))
    }

    /// The size of one layer of a level, tightly packed.
    pub(crate) fn bytes(&self, level: u32) -> Result<u64> {
        let extent = self.extent(level);
        let texel = match self.format {
            Format::BC7_UNORM_BLOCK | Format::BC7_SRGB_BLOCK => {
                let [across, down] = [extent.width, extent.height].map(|side| side.div_ceil(4));
                // A block of 4×4 texels takes 16 bytes.
                return Ok(u64::from(across) * u64::from(down) * 16);
            }
            Format::R8_UNORM | Format::R8_SRGB => 1,
            Format::R8G8_UNORM | Format::R16_UNORM | Format::R16_SFLOAT | Format::D16_UNORM => 2,
            Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => 4,
            Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => 4,
            Format::R32_UINT | Format::R32_SFLOAT | Format::D32_SFLOAT | Format::R16G16_SFLOAT => 4,
            Format::R16G16B16A16_UNORM | Format::R16G16B16A16_SFLOAT | Format::R32G32_UINT => 8,
            Format::R32G32B32A32_SFLOAT | Format::R32G32B32A32_UINT => 16,
            other => return Err(Error::Misuse(format!("{other:?} images can't be transferred"))),
        };
        Ok(u64::from(extent.width) * u64::from(extent.height) * texel)
    }

    pub(crate) fn check(&self, device: &Device) -> Result<()> {
        let Self { size: [width, height], format, samples, levels, .. } = *self;
        // SAFETY: the adapter belongs to the instance.
        let limits = unsafe {
            device.raw_instance().get_physical_device_image_format_properties(
                device.raw_adapter(),
                format,
                vk::ImageType::TYPE_2D,
                vk::ImageTiling::OPTIMAL,
                self.usage,
                vk::ImageCreateFlags::empty(),
            )
        };

        let fits = limits.is_ok_and(|limits| {
            (1..=limits.max_extent.width).contains(&width)
                && (1..=limits.max_extent.height).contains(&height)
                && (1..=limits.max_array_layers).contains(&self.layers.unwrap_or(1))
                && (1..=width.max(height).ilog2() + 1).contains(&levels)
                && samples.is_power_of_two()
                && limits.sample_counts.as_raw() & samples != 0
        });
        let wanted = || format!("{width}×{height} {format:?} images with {samples} samples");
        if fits { Ok(()) } else { Err(Error::Unsupported(vec![wanted()])) }
    }
}

fn is_depth(format: Format) -> bool {
    matches!(format, Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT)
        || has_stencil(format)
}

fn has_stencil(format: Format) -> bool {
    matches!(
        format,
        Format::D16_UNORM_S8_UINT | Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT
    )
}

/// A shared handle to an image. It is always in [`Image::LAYOUT`], so nothing tracks layouts.
#[derive(Clone)]
pub struct Image(Arc<Shared>);

struct Shared {
    desc: ImageDesc,
    raw: vk::Image,
    view: Owned<vk::ImageView>,
    /// The first layer of `raw` that the view shows.
    layer: u32,
    /// That in which shaders read it. Only a host's texture has one of its own.
    layout: vk::ImageLayout,
    /// `None` for a borrowed image.
    _owned: Option<Owned<vk::Image>>,
}

impl Image {
    /// The layout in which primrow uses every image.
    pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

    /// Wraps someone else's image, such as a swapchain's.
    ///
    /// # Safety
    ///
    /// `raw` belongs to `device`, is as `desc` says, outlives the frames that use it, and is in
    /// [`Image::LAYOUT`] while they do: see [`Frame::transition`](crate::Frame::transition).
    pub unsafe fn borrowed(device: &Device, raw: vk::Image, desc: ImageDesc) -> Result<Self> {
        Self::of_layer(device, raw, desc, 0, Self::LAYOUT)
    }

    /// What it was made from.
    pub fn desc(&self) -> &ImageDesc {
        &self.0.desc
    }

    /// The Vulkan image.
    pub fn raw(&self) -> vk::Image {
        self.0.raw
    }

    /// A view of all of it.
    pub fn view(&self) -> vk::ImageView {
        self.0.view.raw()
    }

    /// Its layout is still undefined: the caller queues the transition.
    pub(crate) fn new(device: &Device, desc: ImageDesc) -> Result<Self> {
        desc.check(device)?;
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(desc.format)
            .extent(desc.extent(0))
            .mip_levels(desc.levels)
            .array_layers(desc.layers.unwrap_or(1))
            .samples(vk::SampleCountFlags::from_raw(desc.samples))
            .usage(desc.usage);

        // SAFETY: the device supports such an image, and the memory meets its requirements.
        unsafe {
            let mut owned = device.create(|raw| raw.create_image(&info, None))?;
            let raw = owned.raw();
            let requirements = device.raw().get_image_memory_requirements(raw);
            let range = owned.allocate(MemoryRequest {
                requirements,
                memory: Memory::Device,
                linear: false,
                device_address: false,
            })?;
            device.raw().bind_image_memory(raw, range.memory, range.offset)?;
            Self::wrap(device, raw, desc, 0, Self::LAYOUT, Some(owned))
        }
    }

    /// Someone else's image, from `layer` on.
    pub(crate) fn of_layer(
        device: &Device,
        raw: vk::Image,
        desc: ImageDesc,
        layer: u32,
        layout: vk::ImageLayout,
    ) -> Result<Self> {
        Self::wrap(device, raw, desc, layer, layout, None)
    }

    pub(crate) fn layout(&self) -> vk::ImageLayout {
        self.0.layout
    }

    /// What a barrier names. Depth and stencil change their layout together.
    pub(crate) fn subresources(&self) -> vk::ImageSubresourceRange {
        let mut range = self.desc().range().base_array_layer(self.0.layer);
        if has_stencil(self.desc().format) {
            range.aspect_mask |= vk::ImageAspectFlags::STENCIL;
        }
        range
    }

    pub(crate) fn require(&self, usage: Usage) -> Result<()> {
        ensure!(self.desc().usage.contains(usage), "the image was not made for {usage:?}");
        Ok(())
    }

    fn wrap(
        device: &Device,
        raw: vk::Image,
        desc: ImageDesc,
        layer: u32,
        layout: vk::ImageLayout,
        owned: Option<Owned<vk::Image>>,
    ) -> Result<Self> {
        use vk::ImageViewType as Kind;
        let info = vk::ImageViewCreateInfo::default()
            .image(raw)
            .view_type(if desc.layers.is_some() { Kind::TYPE_2D_ARRAY } else { Kind::TYPE_2D })
            .format(desc.format)
            .subresource_range(desc.range().base_array_layer(layer));
        // SAFETY: the view matches the image.
        let view = device.create(|raw| unsafe { raw.create_image_view(&info, None) })?;
        Ok(Self(Arc::new(Shared { desc, raw, view, layer, layout, _owned: owned })))
    }
}

/// How a [`Sampler`] reads. By default it filters, and repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SamplerDesc {
    /// Between texels, and between levels.
    pub filter: vk::Filter,
    /// What lies beyond the edges, across and down. The border is transparent black.
    pub wrap: [vk::SamplerAddressMode; 2],
    /// The most samples along a stretched footprint; 1 turns anisotropic filtering off.
    pub anisotropy: u8,
}

impl Default for SamplerDesc {
    fn default() -> Self {
        Self {
            filter: vk::Filter::LINEAR,
            wrap: [vk::SamplerAddressMode::REPEAT; 2],
            anisotropy: 1,
        }
    }
}

/// A shared handle to a sampler.
#[derive(Clone)]
pub struct Sampler(Arc<Owned<vk::Sampler>>);

impl Sampler {
    /// Creates a sampler.
    pub fn new(device: &Device, desc: SamplerDesc) -> Result<Self> {
        let most = device.properties().limits.max_sampler_anisotropy;
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(desc.filter)
            .min_filter(desc.filter)
            .mipmap_mode(match desc.filter {
                vk::Filter::NEAREST => vk::SamplerMipmapMode::NEAREST,
                _ => vk::SamplerMipmapMode::LINEAR,
            })
            .address_mode_u(desc.wrap[0])
            .address_mode_v(desc.wrap[1])
            .anisotropy_enable(desc.anisotropy > 1)
            .max_anisotropy(f32::from(desc.anisotropy).min(most))
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: anisotropy is an enabled feature, and within its limit.
        Ok(Self(Arc::new(device.create(|raw| unsafe { raw.create_sampler(&info, None) })?)))
    }

    /// The Vulkan sampler.
    pub fn raw(&self) -> vk::Sampler {
        self.0.raw()
    }
}
