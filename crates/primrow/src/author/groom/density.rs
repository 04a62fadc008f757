//! Where fur grows.

use std::path::{Path, PathBuf};

use image::GrayImage;
use primrow_groom::{Anchor, Primvar, scatter};
use primrow_scene::Token;
use primrow_scene::read::image_file::{self, DecodeError};

use super::input::TargetMesh;
use crate::author::error::{Error, Result};

/// The number of surface points at which a mesh's mean density is measured.
const PROBES: usize = 4096;

/// Where fur grows: thickest at 1, and not at all at 0.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Density {
    /// The same everywhere.
    #[default]
    Even,
    /// A primvar of the meshes, named without `primvars:`.
    Primvar(Token),
    /// The brightness of a PNG or JPEG file, laid over the meshes' texture coordinates.
    Image(PathBuf),
}

/// A [`Density`] whose image has been read.
pub enum Map {
    Even,
    Primvar(Token),
    Image(GrayImage),
}

/// A map on one mesh.
pub struct MeshDensity<'a> {
    /// The densities, or the texture coordinates of the image.
    primvar: Option<Primvar>,
    image: Option<&'a GrayImage>,
}

impl Map {
    pub fn open(density: &Density) -> Result<Self> {
        match density {
            Density::Even => Ok(Self::Even),
            Density::Primvar(name) => Ok(Self::Primvar(*name)),
            Density::Image(file) => read_image(file).map(Self::Image).map_err(|cause| {
                let cause = match cause {
                    DecodeError::Unreadable(cause) => cause.into(),
                    cause => cause.into(),
                };
                Error::DensityImage { file: file.clone(), cause }
            }),
        }
    }

    /// This map on a mesh, or what the mesh lacks for it.
    pub fn on(&self, TargetMesh { prim, surface, .. }: &TargetMesh) -> Result<MeshDensity<'_>> {
        let mesh = prim.path;
        Ok(match self {
            Self::Even => MeshDensity { primvar: None, image: None },
            &Self::Primvar(name) => {
                let primvar = Primvar::read(surface, &prim.data, name);
                let primvar = primvar.ok_or(Error::NoDensityPrimvar { mesh, name })?;
                MeshDensity { primvar: Some(primvar), image: None }
            }
            Self::Image(image) => {
                let uvs = Primvar::uvs(surface, &prim.data);
                let uvs = uvs.ok_or(Error::NoTextureCoordinates(mesh))?;
                MeshDensity { primvar: Some(uvs), image: Some(image) }
            }
        })
    }
}

fn read_image(file: &Path) -> Result<GrayImage, DecodeError> {
    Ok(image_file::decode(std::fs::read(file)?)?.into_luma8())
}

impl MeshDensity<'_> {
    /// From 0 to 1. An image repeats, and its first row is at the top.
    pub fn at(&self, anchor: Anchor) -> f32 {
        let Some(value) = self.primvar.as_ref().map(|it| it.at(anchor)) else { return 1.0 };
        let Some(image) = self.image else {
            return if value.x > 0.0 { value.x.min(1.0) } else { 0.0 };
        };
        let texel = |share: f32, size: u32| {
            ((share.rem_euclid(1.0) * size as f32) as u32).min(size.saturating_sub(1))
        };
        let x = texel(value.x, image.width());
        let y = texel(-value.y, image.height());
        image.get_pixel_checked(x, y).map_or(0.0, |pixel| f32::from(pixel[0]) / 255.0)
    }

    /// The mean over a mesh's area.
    pub fn mean(&self, target: &TargetMesh) -> Result<f32> {
        let probes = scatter(&target.surface, PROBES, 0, |_| 1.0)
            .map_err(|cause| Error::Grow { mesh: target.prim.path, cause })?;
        Ok(probes.into_iter().map(|anchor| self.at(anchor)).sum::<f32>() / PROBES as f32)
    }
}
