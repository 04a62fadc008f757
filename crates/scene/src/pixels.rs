//! Images that a program holds in memory.

use std::any::Any;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Array, Asset};

/// Raw pixels, which stand wherever a scene names an image file: in a material, a dome light or a
/// weight map. They are RGBA with straight alpha, and the top row comes first.
///
/// To change the image, edit the scene to hold new ones.
///
/// ```
/// use primrow_scene::{Pixels, Prim, schema::{light, types}};
///
/// let sky = Pixels::floats("sky", [1, 2], [[0.4, 0.6, 1.0, 1.0], [0.2, 0.1, 0.0, 1.0]])?;
/// let dome = Prim::new(types::DOME_LIGHT).with(light::TEXTURE_FILE, sky);
/// # Ok::<(), primrow_scene::PixelCountError>(())
/// ```
#[cfg_attr(not(feature = "image"), allow(dead_code, reason = "only that feature reads them"))]
pub struct Pixels {
    name: String,
    version: u64,
    pub(crate) size: [u32; 2],
    pub(crate) texels: Texels,
}

#[cfg_attr(not(feature = "image"), allow(dead_code, reason = "only that feature reads them"))]
pub(crate) enum Texels {
    Bytes(Array<[u8; 4]>),
    Floats(Array<[f32; 4]>),
}

/// The pixels given don't fill an image of the size given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the image {name} is {}×{}, but was given {count} pixels", size[0], size[1])]
pub struct PixelCountError {
    name: String,
    size: [u32; 2],
    count: usize,
}

impl Pixels {
    /// Eight bits a channel, which are sRGB unless their reader says otherwise, as a PNG file's are.
    /// `name` stands for the image in messages.
    pub fn bytes(
        name: &str,
        size: [u32; 2],
        pixels: impl Into<Array<[u8; 4]>>,
    ) -> Result<Arc<dyn Asset>, PixelCountError> {
        let pixels = pixels.into();
        Self::asset(name, size, pixels.len(), Texels::Bytes(pixels))
    }

    /// Linear numbers of any range.
    pub fn floats(
        name: &str,
        size: [u32; 2],
        pixels: impl Into<Array<[f32; 4]>>,
    ) -> Result<Arc<dyn Asset>, PixelCountError> {
        let pixels = pixels.into();
        Self::asset(name, size, pixels.len(), Texels::Floats(pixels))
    }

    fn asset(
        name: &str,
        size: [u32; 2],
        count: usize,
        texels: Texels,
    ) -> Result<Arc<dyn Asset>, PixelCountError> {
        // Assets are equal by name and version, so no two of these may share a version.
        static VERSIONS: AtomicU64 = AtomicU64::new(1);

        let name = name.to_owned();
        if count as u64 != u64::from(size[0]) * u64::from(size[1]) {
            return Err(PixelCountError { name, size, count });
        }
        let version = VERSIONS.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Self { name, version, size, texels }))
    }
}

impl Asset for Pixels {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> u64 {
        self.version
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        Err(io::Error::other("it is pixels in memory, and no file"))
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}
