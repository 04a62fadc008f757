//! Materials, textures and lights.

mod dome;
mod light;
mod materials;
mod panorama;
mod surface;
mod texture;

pub(crate) use dome::DomeImages;
pub(crate) use light::{Light, LightRow, emission, unread_inputs, weights};
pub(crate) use materials::{Maps, Materials};
pub(crate) use surface::MAPS;
pub use texture::MAX_TEXTURE_SIZE;
pub(crate) use texture::{ColorSpace, Demand, TextureError, TextureKey, with_mips};
