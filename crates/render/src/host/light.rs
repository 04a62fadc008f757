//! A host's lights, and their shadow maps.

use glam::{DVec3, Vec3};
use primrow_gpu::HostImage;

use super::HostView;
use crate::look::Light;

/// A depth image that a host has drawn from a light: a whole map, a cascade or a face of a cube.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostShadowMap {
    /// It has one sample and the usage `SAMPLED`, and `DEPTH_STENCIL_ATTACHMENT` if hair casts into it.
    pub image: HostImage,
    /// What it was drawn with.
    pub view: HostView,
}

impl HostShadowMap {
    /// The map in `image`.
    pub fn new(image: HostImage, view: HostView) -> Self {
        Self { image, view }
    }
}

/// One of a host's lights.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostLight {
    /// Linear irradiance, with the host's exposure applied: everywhere from a distant light, and else
    /// at a distance of 1, from where it falls with the square. With π, white matt shows as 1.
    pub color: Vec3,
    /// The size of a point or spot light, which widens its highlights.
    pub radius: f32,
    /// The shadows of the host's own scene on hair. A point takes the first map that covers it.
    pub shadow_maps: Vec<HostShadowMap>,
    /// Whether hair shades hair under this light, for which primrow draws a map of its own. It is
    /// true at first, and may be for [`MAX_LIGHTS`](crate::MAX_LIGHTS) lights.
    pub self_shadows: bool,
    /// None for a distant light.
    position: Option<DVec3>,
    direction: Vec3,
    cone: Option<[f32; 2]>,
}

impl HostLight {
    /// A sun, whose light travels along `direction`.
    pub fn distant(direction: Vec3, color: Vec3) -> Self {
        Self {
            color,
            radius: 0.0,
            shadow_maps: Vec::new(),
            self_shadows: true,
            position: None,
            direction,
            cone: None,
        }
    }

    /// A light that shines every way.
    pub fn point(position: DVec3, color: Vec3) -> Self {
        Self { position: Some(position), ..Self::distant(Vec3::NEG_Z, color) }
    }

    /// A light that shines along `direction`, and fades between the two angles from that, in radians.
    pub fn spot(position: DVec3, direction: Vec3, cone: [f32; 2], color: Vec3) -> Self {
        Self { position: Some(position), cone: Some(cone), ..Self::distant(direction, color) }
    }

    /// None if it can't shine.
    pub(crate) fn light(&self) -> Option<Light> {
        let direction = self.direction.try_normalize()?;
        let mut light = match self.position {
            None => Light::distant(-direction.as_dvec3(), self.color),
            Some(position) => Light::point(position, self.radius.abs(), self.color),
        };
        if let Some(cone) = self.cone {
            light = light.within_cone(direction, cone);
        }
        light.casts_shadow = self.self_shadows;
        let has_good_cone = self.cone.iter().flatten().all(|angle| angle.is_finite());
        (light.is_usable() && has_good_cone).then_some(light)
    }
}
