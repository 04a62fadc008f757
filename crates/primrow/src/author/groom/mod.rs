//! Puts hair on meshes, and writes a scene with both.

mod bind;
mod density;
mod grow;
mod input;
mod look;
mod writer;

use std::path::PathBuf;

use glam::Vec3;
use primrow_scene::Path;
use primrow_scene::schema::types;

use super::error::{Error, Result};
use crate::OpenOptions;
pub use bind::{Bind, BindReport, BoundCurves};
pub use density::Density;
pub use grow::{Grow, GrowReport, GrownCurves};
use input::Input;

/// The meshes that get the hair.
///
/// A USD file becomes a sublayer of the result, and so keeps its animation and its materials. The
/// meshes of another format are copied into the result, beneath `/World`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Meshes {
    /// A file of any format that has meshes.
    pub file: PathBuf,
    /// Meshes of the file, or prims above some. With none, all that are drawn are taken.
    pub prims: Vec<Path>,
    /// The size of the result's unit. The default is that of the USD input, or else 1.
    pub meters_per_unit: Option<f64>,
    /// Variants to select, in the result too: a prim, one of its variant sets, and the choice.
    pub variants: Vec<(Path, String, String)>,
    /// Spheres, capsules and meshes of the file that simulated hair stays out of, beside its own.
    pub colliders: Vec<Path>,
}

impl Meshes {
    /// All the meshes that `file` draws.
    pub fn of(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            prims: Vec::new(),
            meters_per_unit: None,
            variants: Vec::new(),
            colliders: Vec::new(),
        }
    }

    fn open(&self, time: Option<f64>) -> Result<Input> {
        let options = OpenOptions { time, variants: self.variants.clone(), ..Default::default() };
        let input = Input::open(&self.file, &options)?;
        let can_collide = |path: &&Path| {
            let kinds = [types::SPHERE, types::CAPSULE, types::MESH];
            input.prim(**path).is_some_and(|prim| kinds.contains(&prim.kind))
        };
        match self.colliders.iter().find(|path| !can_collide(path)) {
            Some(&path) => Err(Error::NoCollider { file: self.file.clone(), path }),
            None => Ok(input),
        }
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

fn require_color(color: Option<Vec3>) -> Result<()> {
    let is_valid = color.is_none_or(|it| it.cmpge(Vec3::ZERO).all() && it.cmple(Vec3::ONE).all());
    require("color", is_valid, "three numbers from 0 to 1")
}
