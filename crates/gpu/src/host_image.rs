//! Images that stay a host's, in a layout of its choice.

use ash::vk;

use crate::error::ensure;
use crate::{Device, Image, ImageDesc, Result};

/// One layer of an image that a host lends. It is plain data, which costs nothing to make anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostImage {
    raw: vk::Image,
    desc: ImageDesc,
    layout: vk::ImageLayout,
    layer: u32,
}

impl HostImage {
    /// The first layer of `raw`, which primrow finds in `layout` and leaves in it.
    ///
    /// A target's `desc` may state a smaller size than it has: only its top left is then used.
    ///
    /// # Safety
    ///
    /// `raw` is as `desc` says, and belongs to the device and to the main queue's family. It is in
    /// `layout` wherever in a command buffer primrow uses it, and outlives those frames.
    pub unsafe fn new(raw: vk::Image, desc: ImageDesc, layout: vk::ImageLayout) -> Self {
        Self { raw, desc, layout, layer: 0 }
    }

    /// Another of its [layers](ImageDesc::layers), such as a cascade or a face of a cube.
    #[must_use]
    pub fn with_layer(self, layer: u32) -> Self {
        Self { layer, ..self }
    }

    /// What it is like.
    pub fn desc(&self) -> &ImageDesc {
        &self.desc
    }

    /// Whether both are one layer of one image.
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.raw, self.layer) == (other.raw, other.layer)
    }

    /// Whether the device blends colours into its format. None blends whole numbers.
    #[doc(hidden)]
    pub fn is_blendable(&self, device: &Device) -> bool {
        let adapter = device.raw_adapter();
        // SAFETY: the adapter belongs to the instance.
        let format = unsafe {
            device.raw_instance().get_physical_device_format_properties(adapter, self.desc.format)
        };
        format.optimal_tiling_features.contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND)
    }

    /// A texture that shaders read in the host's layout, with all its mip levels.
    #[doc(hidden)]
    pub fn as_texture(&self, device: &Device) -> Result<Image> {
        use vk::ImageLayout as Layout;
        let layout = self.layout;
        let readable =
            [Layout::GENERAL, Layout::SHADER_READ_ONLY_OPTIMAL, Layout::READ_ONLY_OPTIMAL];
        ensure!(readable.contains(&layout), "shaders can't read an image in the layout {layout:?}");
        ensure!(self.desc.samples == 1, "a texture has one sample, not {}", self.desc.samples);
        let image = self.view(device, self.desc.levels, layout)?;
        image.require(vk::ImageUsageFlags::SAMPLED)?;
        Ok(image)
    }

    pub(crate) fn layout(&self) -> vk::ImageLayout {
        self.layout
    }

    /// The first `levels` of the layer, for use in `layout`.
    pub(crate) fn view(
        &self,
        device: &Device,
        levels: u32,
        layout: vk::ImageLayout,
    ) -> Result<Image> {
        use vk::ImageLayout as Layout;
        let Self { raw, desc, layer, .. } = *self;
        let layers = desc.layers.unwrap_or(1);
        ensure!(raw != vk::Image::null(), "the host's image is null");
        ensure!(layer < layers, "the host's image has {layers} layers, and no layer {layer}");
        let has_content = ![Layout::UNDEFINED, Layout::PREINITIALIZED].contains(&self.layout);
        ensure!(has_content, "the host's image can't be left in the layout {:?}", self.layout);
        desc.check(device)?;
        Image::of_layer(device, raw, ImageDesc { levels, layers: None, ..desc }, layer, layout)
    }
}
