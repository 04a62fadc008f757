//! All the light of a scene, and which of it is kept where there is too much.

use std::sync::Arc;

use glam::{DMat3, Vec3};

use crate::links::Links;
use crate::look::{DomeImages, Light, TextureError, TextureKey};

/// The most lights that cast shadows. The brightest are chosen, and the others shine without one.
pub const MAX_LIGHTS: usize = 16;

/// The most lights that shine, domes aside. Their bits in all clusters take 2 MB.
const MAX_SHINING: usize = 4096;

pub(crate) type LoadedDome = Result<DomeImages, TextureError>;

/// The dome light that has an image.
pub(crate) struct Dome {
    pub images: Arc<LoadedDome>,
    pub key: TextureKey,
    pub axes: DMat3,
    pub color: Vec3,
    pub diffuse: f32,
    pub specular: f32,
    /// As [`Light::link`].
    pub link: u32,
}

/// The sum of the domes that have no image.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ambient {
    pub color: Vec3,
    /// With each dome weighted by its `diffuse`.
    pub matte: Vec3,
    /// With each dome weighted by its `specular`.
    pub gloss: Vec3,
}

#[derive(Default)]
pub(crate) struct Lighting {
    /// Those that cast shadows come first, and the key light first of them.
    pub lights: Vec<Light>,
    pub ambient: Ambient,
    pub dome: Option<Dome>,
    pub links: Links,
}

impl Lighting {
    pub fn is_empty(&self) -> bool {
        self.lights.is_empty() && self.ambient.color == Vec3::ZERO && self.dome.is_none()
    }

    /// Keeps the brightest lights and shadows, and says so if there were more.
    pub fn rank(&mut self) -> Option<String> {
        let lights = &mut self.lights;
        let count = lights.len();
        lights.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        lights.truncate(MAX_SHINING);
        lights.sort_by_key(|light| !light.casts_shadow);

        let casters = lights.iter().filter(|light| light.casts_shadow).count();
        lights.iter_mut().skip(MAX_LIGHTS).for_each(|light| light.casts_shadow = false);
        if count > MAX_SHINING {
            let kept = format!("only the {MAX_SHINING} brightest of {count} lights shine");
            return Some(format!("{kept}, and at most {MAX_LIGHTS} cast shadows"));
        }
        (casters > MAX_LIGHTS).then(|| {
            format!(
                "all lights shine, but only the {MAX_LIGHTS} brightest of {casters} cast shadows"
            )
        })
    }
}
