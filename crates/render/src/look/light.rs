//! UsdLux's lights, in Storm's units, and the rig for a scene that has none.

use std::f32::consts::{PI, TAU};

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec4};
use primrow_scene::schema::{light as fields, types};
use primrow_scene::{Container, Token};
use primrow_shaders::record;

/// A light that shines from a point or a direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Light {
    emitter: Emitter,
    /// Irradiance: everywhere, or at a distance of 1.
    color: Vec3,
    diffuse: f32,
    specular: f32,
    pub casts_shadow: bool,
}

#[derive(Clone, Copy, Debug)]
enum Emitter {
    /// The direction to the light.
    Distant(DVec3),
    /// With an `axis` of zero it shines every way.
    Local { position: DVec3, axis: Vec3, radius: f32 },
}

record!(pub(crate) struct LightRow, "render/globals.wgsl");

impl Light {
    pub fn read(kind: Token, data: &Container, world: &DAffine3) -> Self {
        let back = world.matrix3.z_axis.normalize_or(DVec3::Z);
        let local = |axis, radius| Emitter::Local { position: world.translation, axis, radius };
        let (emitter, area) = match kind {
            types::DISTANT_LIGHT => {
                let angle = data.get(fields::ANGLE).unwrap_or(0.53).clamp(0.0, 360.0).to_radians();
                let solid_angle = 2.0 * TAU * (angle / 4.0).sin().powi(2);
                (Emitter::Distant(back), if angle > 0.0 { solid_angle } else { 1.0 })
            }
            types::RECT_LIGHT => {
                let [width, height] = [fields::WIDTH, fields::HEIGHT].map(|f| data.get(f));
                let area = (width.unwrap_or(1.0) * height.unwrap_or(1.0)).abs();
                (local(-back.as_vec3(), (area / PI).sqrt()), area)
            }
            _ => {
                let radius = data.get(fields::RADIUS).unwrap_or(0.5).abs();
                (local(Vec3::ZERO, radius), PI * radius * radius)
            }
        };
        let area = if data.get(fields::NORMALIZE) == Some(true) { 1.0 } else { area };
        Self {
            emitter,
            color: emission(kind, data) * area,
            diffuse: data.get(fields::DIFFUSE).unwrap_or(1.0),
            specular: data.get(fields::SPECULAR).unwrap_or(1.0),
            casts_shadow: data.get(fields::SHADOW_ENABLE).unwrap_or(true),
        }
    }

    /// A warm key, a cool fill and a rim, which follow a camera with these axes. With the sky of
    /// the rig, a matt surface that faces the camera shows about its own colour.
    pub fn rig(axes: DMat3) -> [Self; 3] {
        let light = |from: [f64; 3], color: [f32; 3], specular| Self {
            emitter: Emitter::Distant(axes * DVec3::from(from).normalize()),
            color: Vec3::from(color) * PI,
            diffuse: 1.0,
            specular,
            casts_shadow: true,
        };
        [
            light([-0.5, 0.6, 0.7], [0.92, 0.89, 0.84], 1.0),
            light([0.7, 0.05, 0.7], [0.18, 0.2, 0.23], 0.6),
            light([0.65, 0.5, -0.6], [0.3, 0.3, 0.32], 1.0),
        ]
    }

    pub fn is_usable(&self) -> bool {
        (self.color * self.diffuse * self.specular).is_finite()
    }

    /// How bright the light is at the origin, which ranks lights wherever the camera goes.
    pub fn strength(&self) -> f32 {
        self.color.element_sum()
            / match self.emitter {
                Emitter::Distant(_) => 1.0,
                Emitter::Local { position, radius, .. } => {
                    (position.length() as f32).max(radius).max(1e-6).powi(2)
                }
            }
    }

    pub fn row(&self, eye: DVec3) -> LightRow {
        let (source, axis, radius): (Vec4, _, _) = match self.emitter {
            Emitter::Distant(from) => (from.as_vec3().extend(0.0), Vec3::ZERO, 0.0),
            Emitter::Local { position, axis, radius } => {
                ((position - eye).as_vec3().extend(1.0), axis, radius)
            }
        };
        let Self { color, diffuse, specular, .. } = *self;
        LightRow { source: source.into(), color, diffuse, axis, specular, radius, padding: [0; 3] }
    }
}

/// The radiance of any kind of light.
pub(crate) fn emission(kind: Token, data: &Container) -> Vec3 {
    let default = if kind == types::DISTANT_LIGHT { 50_000.0 } else { 1.0 };
    let stops = data.get(fields::EXPOSURE).unwrap_or(0.0).clamp(-50.0, 50.0);
    let mut color = data.get(fields::COLOR).unwrap_or(Vec3::ONE);
    if data.get(fields::ENABLE_COLOR_TEMPERATURE) == Some(true) {
        color *= blackbody(data.get(fields::COLOR_TEMPERATURE).unwrap_or(6500.0));
    }
    color * data.get(fields::INTENSITY).unwrap_or(default) * stops.exp2()
}

/// Planck's law at one wavelength for each primary, white at 6,500 K, with a luminance of 1.
fn blackbody(kelvin: f32) -> Vec3 {
    const MICRONS: Vec3 = Vec3::new(0.61, 0.55, 0.45);
    let radiance = |kelvin: f32| ((14_388.0 / (MICRONS * kelvin)).exp() - 1.0).recip();
    let color = radiance(kelvin.clamp(1000.0, 10_000.0)) / radiance(6500.0);
    color / color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn daylight_is_white_and_a_lamp_is_orange() {
        assert!(blackbody(6500.0).abs_diff_eq(Vec3::ONE, 1e-5));
        let lamp = blackbody(3000.0);
        assert!(lamp.x > 1.4 && lamp.y < 1.0 && lamp.z < 0.4, "{lamp}");
    }
}
