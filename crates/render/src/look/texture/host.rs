//! Textures that a host has on the device already.

use std::any::Any;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use primrow_gpu::HostImage;
use primrow_scene::Asset;

/// A host's image, which stands wherever a material names an image file. Nothing is copied.
///
/// Its format says whether it is sRGB, and its top row comes first. It has the usage `SAMPLED`, and
/// stays in `SHADER_READ_ONLY_OPTIMAL`, `READ_ONLY_OPTIMAL` or `GENERAL` while primrow draws. The
/// host orders its own writes before that, and keeps the image until the last frame in which the
/// scene names it has finished.
pub struct HostTexture {
    name: String,
    version: u64,
    image: HostImage,
}

impl HostTexture {
    /// The value for a texture's file. `name` stands for the image in messages.
    pub fn asset(name: &str, image: HostImage) -> Arc<dyn Asset> {
        // Assets are equal by name and version, and a handle may be that of an image long gone.
        // These count down, so that they never meet those of `Pixels`.
        static VERSIONS: AtomicU64 = AtomicU64::new(u64::MAX);

        let version = VERSIONS.fetch_sub(1, Ordering::Relaxed);
        Arc::new(Self { name: name.to_owned(), version, image })
    }

    pub(super) fn image_of(asset: &dyn Asset) -> Option<HostImage> {
        Some(asset.as_any()?.downcast_ref::<Self>()?.image)
    }
}

impl Asset for HostTexture {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> u64 {
        self.version
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        Err(io::Error::other("it is an image on the device, which only a material can use"))
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}
