//! Materials, textures and lights.

mod dome;
mod light;
mod maps;
mod materials;
mod network;
mod network_row;
mod panorama;
mod primvar_keys;
mod surface;
mod texture;

pub(crate) use dome::DomeImages;
pub(crate) use light::{Light, LightRow, emission, unread_inputs, weights};
pub(crate) use maps::{Maps, NetworkMaps};
pub(crate) use materials::{Materials, User};
pub(crate) use surface::MAPS;
pub(crate) use texture::{ColorSpace, Demand, TextureError, TextureKey, with_mips};
pub use texture::{HostTexture, MAX_TEXTURE_SIZE};
