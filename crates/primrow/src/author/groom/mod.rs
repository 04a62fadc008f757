//! Puts hair on meshes, and writes a scene with both.

mod bind;
mod density;
mod grow;
mod input;
mod writer;

use std::path::PathBuf;

use primrow_scene::Path;

use super::error::{Error, Result};
pub use bind::{Bind, BindReport, BoundCurves};
pub use density::Density;
pub use grow::{Grow, GrowReport, GrownCurves};

/// The meshes that get the hair.
///
/// A USD file becomes a sublayer of the result, and so keeps its animation and its materials. The
/// meshes of another format are copied into the result, beneath `/World`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Meshes {
    /// A USD or OBJ file.
    pub file: PathBuf,
    /// Meshes of the file, or prims above some. With none, all that are drawn are taken.
    pub prims: Vec<Path>,
    /// The size of the result's unit. The default is that of the USD input, or else 1.
    pub meters_per_unit: Option<f64>,
}

impl Meshes {
    /// All the meshes that `file` draws.
    pub fn of(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), prims: Vec::new(), meters_per_unit: None }
    }
}

/// Refuses the setting `name` unless it `is_valid`.
fn require(name: &'static str, is_valid: bool, expected: &'static str) -> Result<()> {
    if is_valid { Ok(()) } else { Err(Error::Setting { name, expected }) }
}

/// Refuses a size whose products with a scene's own could leave the range of an `f32`.
fn require_size(name: &'static str, size: Option<f64>) -> Result<()> {
    require(name, size.is_none_or(|it| (1e-9..=1e9).contains(&it)), "a number from 1e-9 to 1e9")
}
