//! The list of passes that make a picture, and passes of your own in it.

use bytemuck::Pod;
use primrow_gpu::{Compute, Error, Frame, Image, Kernel, Resource, TextureSet, Threads, Use};
use primrow_runtime::Result;

use crate::Camera;
use crate::draw::{BUILT_IN, BuiltIn};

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

pub(crate) enum Entry {
    BuiltIn(&'static BuiltIn),
    Own(&'static str, Box<dyn FramePass>),
}

impl Entry {
    pub fn name(&self) -> &'static str {
        match self {
            Self::BuiltIn(pass) => pass.name,
            Self::Own(name, _) => name,
        }
    }
}

/// The passes, in the order in which they run.
pub(crate) struct PassList(pub Vec<Entry>);

impl Default for PassList {
    fn default() -> Self {
        Self(BUILT_IN.iter().map(Entry::BuiltIn).collect())
    }
}

impl PassList {
    pub fn insert(
        &mut self,
        name: &'static str,
        after: &str,
        pass: Box<dyn FramePass>,
    ) -> Result<()> {
        let refuse = |cause| Err(Error::Misuse(format!("the pass {name} {cause}")).into());
        if self.position(name).is_some() {
            return refuse("exists already".to_owned());
        }
        let Some(before) = self.position(after) else {
            let names: Vec<_> = self.0.iter().map(Entry::name).collect();
            return refuse(format!("can't follow {after}: choose from {}", names.join(", ")));
        };

        let follows = |other| self.position(other).is_some_and(|other| other <= before);
        for image in pass.reads().iter().chain(pass.writes()) {
            match image {
                FrameImage::Color if !follows("resolve") || follows("display") => {
                    return refuse(
                        "uses the colour: put it between resolve and display".to_owned(),
                    );
                }
                FrameImage::Ids if !follows("ids") => {
                    return refuse("uses the ids: put it after ids".to_owned());
                }
                _ => {}
            }
        }
        self.0.insert(before + 1, Entry::Own(name, pass));
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Option<Box<dyn FramePass>> {
        let is_it = |entry: &Entry| matches!(entry, Entry::Own(own, _) if *own == name);
        match self.0.remove(self.0.iter().position(is_it)?) {
            Entry::Own(_, pass) => Some(pass),
            Entry::BuiltIn(_) => None,
        }
    }

    pub fn has_own(&self) -> bool {
        self.0.len() > BUILT_IN.len()
    }

    pub fn uses(&self, image: FrameImage) -> bool {
        self.0.iter().any(|entry| match entry {
            Entry::Own(_, pass) => pass.reads().contains(&image) || pass.writes().contains(&image),
            Entry::BuiltIn(_) => false,
        })
    }

    pub fn reset(&mut self) {
        for entry in &mut self.0 {
            if let Entry::Own(_, pass) = entry {
                pass.reset();
            }
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|entry| entry.name() == name)
    }
}
