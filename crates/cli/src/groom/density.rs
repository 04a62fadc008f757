//! Where fur grows.

use std::path::Path;

use anyhow::{Context, Result};
use image::{GrayImage, ImageReader};
use primrow::groom::{Anchor, Primvar, scatter};
use primrow::scene::Token;

use super::input::Carrier;

/// The places at which a mesh's mean density is measured.
const PROBES: usize = 4096;

/// A map as the user names it.
pub enum Map {
    Even,
    Primvar(Token),
    Image(GrayImage),
}

/// A map on one mesh.
pub struct Density<'a> {
    /// The densities, or the texture coordinates of the image.
    primvar: Option<Primvar>,
    image: Option<&'a GrayImage>,
}

impl Map {
    /// A name with an extension is an image's, and any other a primvar's.
    pub fn open(name: Option<&Path>) -> Result<Self> {
        let Some(name) = name else { return Ok(Self::Even) };
        if name.extension().is_none() {
            let name = name.to_string_lossy();
            return Ok(Self::Primvar(name.trim_start_matches("primvars:").into()));
        }
        let read = || anyhow::Ok(ImageReader::open(name)?.with_guessed_format()?.decode()?);
        let image = read().with_context(|| format!("cannot read the map {}", name.display()))?;
        Ok(Self::Image(image.into_luma8()))
    }

    /// This map on a mesh, or what the mesh lacks for it.
    pub fn on(&self, Carrier { prim, surface, .. }: &Carrier) -> Result<Density<'_>> {
        let path = prim.path;
        Ok(match self {
            Self::Even => Density { primvar: None, image: None },
            Self::Primvar(name) => {
                let primvar = Primvar::read(surface, &prim.data, *name).with_context(|| {
                    format!("{path} has no primvar {name} that fits it: check --density and --mesh")
                })?;
                Density { primvar: Some(primvar), image: None }
            }
            Self::Image(image) => {
                let uvs = Primvar::uvs(surface, &prim.data).with_context(|| {
                    format!("{path} has no texture coordinates for the map: export it with some")
                })?;
                Density { primvar: Some(uvs), image: Some(image) }
            }
        })
    }
}

impl Density<'_> {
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
    pub fn mean(&self, carrier: &Carrier) -> Result<f32> {
        let probes = scatter(&carrier.surface, PROBES, 0, |_| 1.0)?;
        Ok(probes.into_iter().map(|anchor| self.at(anchor)).sum::<f32>() / PROBES as f32)
    }
}
