//! Queued work on images.

use ash::vk::ImageUsageFlags as Usage;

use super::Gpu;
use super::readback::Readback;
use crate::error::ensure;
use crate::future::Promise;
use crate::queue::Op;
use crate::{Image, ImageDesc, Result};

impl Gpu {
    /// Creates an image of undefined content, for use by this `Gpu` until its next reset.
    pub fn create_image(&self, desc: ImageDesc) -> Result<Image> {
        let image = Image::new(self.device(), desc)?;
        self.state().queue.ops.push(Op::PrepareImage(image.clone()));
        Ok(image)
    }

    /// Queues an upload of tightly packed rows, top first, to one level of one layer. Those of a
    /// BC7 image are rows of blocks.
    pub fn write_image(&self, image: &Image, level: u32, layer: u32, texels: &[u8]) -> Result<()> {
        let desc = image.desc();
        image.require(Usage::TRANSFER_DST)?;
        let exists = level < desc.levels && layer < desc.layers.unwrap_or(1);
        ensure!(exists, "the image has no level {level} of layer {layer}");
        let bytes = desc.bytes(level)?;
        ensure!(texels.len() as u64 == bytes, "the level has {bytes} bytes, not {}", texels.len());

        let mut from = self.state().reserve(bytes, 16)?;
        from.as_mut_slice().copy_from_slice(texels);
        self.state().queue.ops.push(Op::WriteImage { image: image.clone(), level, layer, from });
        Ok(())
    }

    /// Queues filling each mip level of a colour image by filtering the one before.
    pub fn generate_mips(&self, image: &Image) -> Result<()> {
        image.require(Usage::TRANSFER_SRC | Usage::TRANSFER_DST)?;
        self.state().queue.ops.push(Op::GenerateMips(image.clone()));
        Ok(())
    }

    /// Queues a copy to the host of the first level and layer, as tightly packed rows, top first.
    ///
    /// To read what a pass drew, call this after it and then [`flush`](crate::Frame::flush).
    /// If a frame that drew is dropped, this fails with [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn read_image(&self, image: &Image) -> Result<Readback<u8>> {
        image.require(Usage::TRANSFER_SRC)?;
        ensure!(image.desc().samples == 1, "resolve a multisampled image before reading it");
        let bytes = image.desc().bytes(0)?;
        let image = image.clone();
        let promise = Promise::new(self.device());
        let future = promise.future();
        self.state().read_back(bytes, future, |to| Op::ReadImage { image, to, promise })
    }
}
