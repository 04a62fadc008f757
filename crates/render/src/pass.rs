//! Passes of your own, among those that make a picture.

use bytemuck::Pod;
use primrow_gpu::{Compute, Frame, Image, Kernel, Resource, TextureSet, Threads, Use};
use primrow_runtime::Result;

use crate::Camera;

/// An image of the frame that a [`FramePass`] can read or write. It has the picture's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrameImage {
    /// Linear, premultiplied light with no upper bound, as `rgba16float`. It exists from the pass
    /// `resolve` until `display`.
    Color,
    /// As `rg32uint`: the row that shows at each pixel counted from 1, or 0, and the bits of its
    /// distance along the camera's axis. It exists from the pass `ids` on.
    Ids,
}

/// A pass of your own, for [`Renderer::add_pass`](crate::Renderer::add_pass).
pub trait FramePass: Send + Sync + 'static {
    /// The images that it only reads.
    fn reads(&self) -> &[FrameImage] {
        &[]
    }

    /// The images that it writes, and may read.
    fn writes(&self) -> &[FrameImage];

    /// Records its work, in each frame that draws. Anything that it keeps on the device is gone
    /// after [`reset`](Self::reset).
    fn record(&mut self, cx: &mut PassContext<'_>) -> Result<()>;

    /// As [`Stage::reset`](primrow_runtime::Stage::reset).
    fn reset(&mut self) {}
}

/// What a [`FramePass`] records with.
#[non_exhaustive]
pub struct PassContext<'a> {
    /// The open frame.
    pub frame: &'a mut Frame,
    /// The camera of the picture.
    pub camera: Camera,
    /// The images of [`FramePass::reads`], in order.
    pub reads: Vec<Image>,
    /// Those of [`FramePass::writes`].
    pub writes: Vec<Image>,
    pub(crate) size: [u32; 2],
}

impl PassContext<'_> {
    /// What the pass declared, for [`Frame::compute`] and [`Frame::render_using`].
    pub fn uses(&self) -> Vec<Use> {
        self.reads.iter().map(Image::read).chain(self.writes.iter().map(Image::written)).collect()
    }

    /// Runs a kernel with at least a thread for each pixel. Its group 1 holds the images that are
    /// read, as textures, and then those that are written, as storage images.
    pub fn for_each_pixel<T: Pod>(&mut self, kernel: &Kernel, constants: &T) -> Result<()> {
        let textures = self.reads.iter().cloned().map(Resource::Texture);
        let resources = textures.chain(self.writes.iter().cloned().map(Resource::Storage));
        let set = TextureSet::new(self.frame.device(), resources.collect())?;
        let threads = Threads::AtLeast(self.size[0] * self.size[1]);
        let work = Compute { kernel, textures: Some(&set), threads, uses: &self.uses() };
        Ok(self.frame.compute(&work, constants)?)
    }
}
