//! UsdLux's lights, in Storm's units, and the rig for a scene that has none.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec4};
use primrow_scene::schema::{light as fields, types};
use primrow_scene::{Container, Field, Token};
use primrow_shaders::{constant, record};

use crate::Extent;

const WIDEST_CONE_DEGREES: u32 = constant!(WIDEST_CONE_DEGREES, "render/views.wgsl");

/// A light that shines from a point or a direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Light {
    emitter: Emitter,
    /// Irradiance: everywhere, or at a distance of 1.
    color: Vec3,
    diffuse: f32,
    specular: f32,
    shaping: Shaping,
    pub casts_shadow: bool,
    /// The bit of the collection that it shines on, or 0 for everything.
    pub link: u32,
    /// That of the collection that casts its shadow.
    pub shadow_link: u32,
}

#[derive(Clone, Copy, Debug)]
enum Emitter {
    /// The direction to the light.
    Distant(DVec3),
    /// With an `axis` of zero it shines every way.
    Local { position: DVec3, axis: Vec3, radius: f32 },
}

record!(pub(crate) struct LightRow, "render/globals.wgsl");

record!(pub(crate) struct Shaping, "render/globals.wgsl");

impl Shaping {
    /// The same every way. Its cone is wider than any angle.
    fn even() -> Self {
        Self { cone: [TAU; 2].into(), ..Self::default() }
    }

    fn read(kind: Token, data: &Container, world: &DAffine3) -> Self {
        let angle = data.get(fields::CONE_ANGLE).unwrap_or(180.0).clamp(0.0, 180.0);
        let softness = data.get(fields::CONE_SOFTNESS).unwrap_or(0.0).clamp(0.0, 1.0);
        let focus = data.get(fields::FOCUS).unwrap_or(0.0).max(0.0);
        let has_cone = angle != 180.0 || softness > 0.0;
        let is_tube = kind == types::CYLINDER_LIGHT;
        if kind == types::DISTANT_LIGHT || !(has_cone || is_tube || focus > 0.0) {
            return Self::even();
        }

        let cone = [angle * (1.0 - softness), angle].map(f32::to_radians);
        let tube = if is_tube { world.matrix3.x_axis.normalize_or_zero() } else { DVec3::ZERO };
        Self {
            axis: -world.matrix3.z_axis.normalize_or(DVec3::Z).as_vec3(),
            focus,
            focus_tint: data.get(fields::FOCUS_TINT).unwrap_or(Vec3::ZERO),
            is_used: 1,
            cone: if has_cone { cone.into() } else { Self::even().cone },
            tube: tube.as_vec3().extend(0.0).into(),
            ..Self::default()
        }
    }
}

impl Light {
    /// With no links. Its size is that in the world, so a scaled set is lit as it was.
    pub fn read(kind: Token, data: &Container, world: &DAffine3) -> Self {
        let DMat3 { x_axis, y_axis, z_axis } = world.matrix3;
        let [x, y, z] = [x_axis, y_axis, z_axis].map(|axis| axis.length() as f32);
        let back = z_axis.normalize_or(DVec3::Z);
        let size = |field: Field<f32>, default| data.get(field).unwrap_or(default).abs();
        let radius = size(fields::RADIUS, 0.5);
        let local = |axis, radius| Emitter::Local { position: world.translation, axis, radius };
        let flat = |area: f32| (local(-back.as_vec3(), (area / PI).sqrt()), area);

        let (emitter, area) = match kind {
            types::DISTANT_LIGHT => {
                let angle = data.get(fields::ANGLE).unwrap_or(0.53).clamp(0.0, 360.0).to_radians();
                let solid_angle = 2.0 * TAU * (angle / 4.0).sin().powi(2);
                (Emitter::Distant(back), if angle > 0.0 { solid_angle } else { 1.0 })
            }
            types::RECT_LIGHT => flat(size(fields::WIDTH, 1.0) * size(fields::HEIGHT, 1.0) * x * y),
            types::DISK_LIGHT => flat(PI * radius * radius * x * y),
            types::CYLINDER_LIGHT => {
                let outline = radius * (y + z) * size(fields::LENGTH, 1.0) * x;
                (local(Vec3::ZERO, (outline / PI).sqrt()), outline)
            }
            _ => {
                let radius = radius * (x + y + z) / 3.0;
                (local(Vec3::ZERO, radius), PI * radius * radius)
            }
        };
        let area = if data.get(fields::NORMALIZE) == Some(true) { 1.0 } else { area };
        let [diffuse, specular] = weights(data);
        Self {
            emitter,
            color: emission(kind, data) * area,
            diffuse,
            specular,
            shaping: Shaping::read(kind, data, world),
            casts_shadow: data.get(fields::SHADOW_ENABLE).unwrap_or(true),
            link: 0,
            shadow_link: 0,
        }
    }

    /// One that lies toward `from`, and casts a shadow.
    pub fn distant(from: DVec3, color: Vec3) -> Self {
        Self {
            emitter: Emitter::Distant(from),
            color,
            diffuse: 1.0,
            specular: 1.0,
            shaping: Shaping::even(),
            casts_shadow: true,
            link: 0,
            shadow_link: 0,
        }
    }

    /// One that shines every way, and casts a shadow.
    pub fn point(position: DVec3, radius: f32, color: Vec3) -> Self {
        let emitter = Emitter::Local { position, axis: Vec3::ZERO, radius };
        Self { emitter, ..Self::distant(DVec3::Z, color) }
    }

    /// It fades between the two angles from `axis`.
    pub fn within_cone(self, axis: Vec3, cone: [f32; 2]) -> Self {
        Self { shaping: Shaping { axis, cone: cone.into(), is_used: 1, ..Shaping::even() }, ..self }
    }

    /// A warm key, a cool fill and a rim, which follow a camera with these axes. With the sky of
    /// the rig, a matt surface that faces the camera shows about its own colour.
    pub fn rig(axes: DMat3) -> [Self; 3] {
        let light = |from: [f64; 3], color: [f32; 3], specular| Self {
            specular,
            ..Self::distant(axes * DVec3::from(from).normalize(), Vec3::from(color) * PI)
        };
        [
            light([-0.5, 0.6, 0.7], [0.92, 0.89, 0.84], 1.0),
            light([0.7, 0.05, 0.7], [0.18, 0.2, 0.23], 0.6),
            light([0.65, 0.5, -0.6], [0.3, 0.3, 0.32], 1.0),
        ]
    }

    pub fn is_usable(&self) -> bool {
        let Shaping { focus, focus_tint, cone, .. } = self.shaping;
        let size = match self.emitter {
            Emitter::Distant(_) => 0.0,
            Emitter::Local { position, radius, .. } => position.length() as f32 + radius,
        };
        let others = focus_tint + focus + cone[0] + size;
        (self.color * self.diffuse * self.specular + others).is_finite()
    }

    /// Whether a link or a shape limits where it shines.
    pub fn is_selective(&self) -> bool {
        self.link != 0 || self.shaping.is_used != 0
    }

    pub fn is_distant(&self) -> bool {
        matches!(self.emitter, Emitter::Distant(_))
    }

    /// Whether it may shine on more than one shadow map can cover.
    pub fn needs_cube_map(&self) -> bool {
        !self.is_distant() && self.shaping.cone[1] > (WIDEST_CONE_DEGREES as f32).to_radians()
    }

    /// Whether one map surely covers whichever part of a box is visible.
    pub fn sees_in_one_map(&self, extent: Extent) -> bool {
        let Emitter::Local { position, .. } = self.emitter else { return true };
        // The ball around the box then spans 60 degrees. A map looks at the middle of what is visible,
        // which may lie at one edge of that, and reaches 67 degrees from there.
        position.distance(extent.center()) > extent.min.distance(extent.max)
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

    /// With its shadow maps in the heap.
    pub fn row(&self, eye: DVec3, maps: Range<u32>) -> LightRow {
        let (source, axis, radius): (Vec4, _, _) = match self.emitter {
            Emitter::Distant(from) => (from.as_vec3().extend(0.0), Vec3::ZERO, 0.0),
            Emitter::Local { position, axis, radius } => {
                ((position - eye).as_vec3().extend(1.0), axis, radius)
            }
        };
        let Self { color, diffuse, specular, shaping, link, shadow_link, .. } = *self;
        LightRow {
            source: source.into(),
            color,
            diffuse,
            axis,
            specular,
            radius,
            padding: [0; 3],
            link,
            shadow_link,
            maps: [maps.start, maps.end - maps.start],
            shaping,
        }
    }
}

/// The radiance of any kind of light.
pub(crate) fn emission(kind: Token, data: &Container) -> Vec3 {
    let default = if kind == types::DISTANT_LIGHT { 50_000.0 } else { 1.0 };
    let stops = data.get(fields::EXPOSURE).unwrap_or(0.0).clamp(-50.0, 50.0);
    let unit = data.get(fields::UNIT_SCALE).unwrap_or(1.0);
    let mut color = data.get(fields::COLOR).unwrap_or(Vec3::ONE);
    if data.get(fields::ENABLE_COLOR_TEMPERATURE) == Some(true) {
        color *= blackbody(data.get(fields::COLOR_TEMPERATURE).unwrap_or(6500.0));
    }
    color * data.get(fields::INTENSITY).unwrap_or(default) * unit * stops.exp2()
}

/// What multiplies any kind of light in diffuse and in specular reflection.
pub(crate) fn weights(data: &Container) -> [f32; 2] {
    [fields::DIFFUSE, fields::SPECULAR].map(|field| data.get(field).unwrap_or(1.0))
}

/// The inputs of a light that would change the picture, and are not read.
pub(crate) fn unread_inputs(kind: Token, data: &Container) -> Vec<&'static str> {
    let is_dome = kind == types::DOME_LIGHT;
    let is_positive = |at: &str| data.get(Field::<f32>::new(at)).is_some_and(|it| it > 0.0);
    let shadow_color = data.get(Field::<Vec3>::new("light/shadow/color")).unwrap_or_default();
    let layout = data.get(Field::<Token>::new("light/texture/format"));
    let has_image = data.source(fields::TEXTURE_FILE).is_some();
    let is_mapped = layout.is_some_and(|it| !matches!(it.as_str(), "automatic" | "latlong"));
    // 90 degrees is the default of a `ShapingAPI`, which exporters apply to every light.
    let has_cone = data.get(fields::CONE_ANGLE).is_some_and(|angle| angle < 90.0);
    let inputs = [
        ("texture:file", has_image && !is_dome),
        ("texture:format", has_image && is_dome && is_mapped),
        ("shaping:ies:file", data.source("light/shaping/ies/file").is_some()),
        ("shaping", is_dome && (is_positive("light/shaping/focus") || has_cone)),
        ("shadow:color", shadow_color != Vec3::ZERO),
        ("shadow:distance", is_positive("light/shadow/distance")),
        ("shadow:falloff", is_positive("light/shadow/falloff")),
        ("lightLink", is_dome && !has_image && data.source(fields::LIGHT_LINK).is_some()),
        ("shadowLink", is_dome && data.source(fields::SHADOW_LINK).is_some()),
    ];
    inputs.into_iter().filter(|(_, is_authored)| *is_authored).map(|(name, _)| name).collect()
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
