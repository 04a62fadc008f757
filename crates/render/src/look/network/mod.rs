//! A material's network as WGSL, and the values, images and primvars that that reads.
//!
//! The text depends only on the network's shape. Every value lies in the material's row, and all
//! that is written comes from the tables here, so no name from a file reaches it.
#![cfg_attr(not(feature = "materials"), allow(dead_code))]

#[cfg(feature = "materials")]
mod definition;
#[cfg(feature = "materials")]
mod images;
mod inputs;
#[cfg(feature = "materials")]
mod matrices;
#[cfg(feature = "materials")]
mod patterns;
#[cfg(feature = "materials")]
mod surfaces;
#[cfg(feature = "materials")]
mod term;
#[cfg(feature = "materials")]
mod translator;
#[cfg(feature = "materials")]
mod unread;

use std::sync::Arc;

use glam::Vec4;
use primrow_scene::read::network::MAX_NODES;
use primrow_scene::{Asset, Token};
use primrow_shaders::constant;

pub(super) use self::inputs::network_of_inputs;
#[cfg(feature = "materials")]
pub(super) use self::translator::translate;
use super::texture::ColorSpace;

/// The most primvars that one network reads, beside the display colour and opacity.
pub(super) const MAX_PRIMVARS: usize = constant!(MAX_PRIMVARS, "material/point.wgsl") as usize;

/// The most nodes in a chain, each of which takes some frames of the stack.
const MAX_DEPTH: usize = 128;

/// A translated network.
#[derive(Default)]
pub(super) struct Network {
    /// It lacks only the entry points: `material/mesh.wgsl` or `material/strands.wgsl`.
    pub source: Arc<str>,
    pub values: Vec<Vec4>,
    pub primvars: Vec<Token>,
    /// In the order of their bindings.
    pub images: Vec<ImageRead>,
    /// Their bindings follow the images'.
    pub samplers: Vec<primrow_gpu::SamplerDesc>,
    pub opacity: Opacity,
    /// Above 0, opacity cuts out.
    pub threshold: f32,
    pub transmits: bool,
    pub displaces: bool,
    /// Whether it has the hair BSDF.
    pub is_hair: bool,
    /// What is left out.
    pub problems: Vec<String>,
}

/// One file that a network reads.
pub(super) struct ImageRead {
    pub file: Arc<dyn Asset>,
    pub space: ColorSpace,
    /// The value that is 1 if the file can be used, and else 0.
    pub flag: usize,
}

/// What is known of a surface's opacity before it is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Opacity {
    Constant(f32),
    Primvar(Token),
    Computed,
}

impl Default for Opacity {
    fn default() -> Self {
        Self::Constant(1.0)
    }
}

/// Why a network is not drawn.
#[derive(Debug, thiserror::Error)]
pub(super) enum NetworkError {
    #[error("the connections of {0} form a cycle")]
    Cycle(Token),
    #[error("the network has more than {MAX_NODES} nodes")]
    TooLarge,
    #[error("the network has a chain of more than {MAX_DEPTH} nodes")]
    TooDeep,
    #[error("the network has no surface that is known")]
    NoSurface,
    #[cfg(not(feature = "materials"))]
    #[error("primrow was built without its `materials` feature")]
    NoCompiler,
}

impl NetworkError {
    /// Whether the material is sound, so that its plain inputs can stand in for it.
    pub fn spares_inputs(&self) -> bool {
        !cfg!(feature = "materials")
    }
}

#[cfg(not(feature = "materials"))]
pub(super) fn translate(_: &primrow_scene::Container, _: usize) -> Result<Network, NetworkError> {
    Err(NetworkError::NoCompiler)
}
