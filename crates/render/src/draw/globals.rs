//! What holds for a whole picture: the records of `render/globals.wgsl`.

use glam::{DVec2, DVec3, Vec3};
use primrow_shaders::{constant, record};

use super::Shot;
use super::targets::DepthTarget;
use crate::look::{Light, LightRow};

record!(pub(super) struct Scene, "render/globals.wgsl");
record!(pub(super) struct View, "render/globals.wgsl");
record!(pub(super) struct Globals, "render/globals.wgsl");

pub(super) const SHADOWS: u32 = constant!(SHADOWS, "render/globals.wgsl");
pub(super) const DOME_IMAGE: u32 = constant!(DOME_IMAGE, "render/globals.wgsl");
pub(super) const SHOW_WEIGHTS: u32 = constant!(SHOW_WEIGHTS, "render/globals.wgsl");
pub(super) const FOCUS_ON_STRANDS: u32 = constant!(FOCUS_ON_STRANDS, "render/globals.wgsl");
pub(super) const FOCUS_ON_SOLIDS: u32 = constant!(FOCUS_ON_SOLIDS, "render/globals.wgsl");
pub(super) const BLENDED: u32 = constant!(BLENDED, "render/globals.wgsl");
pub(super) const HIGHLIGHT: u32 = constant!(HIGHLIGHT, "render/globals.wgsl");
pub(super) const DOME_SHOWS: u32 = constant!(DOME_SHOWS, "render/globals.wgsl");
pub(super) const ALL_STRANDS: u32 = constant!(ALL_STRANDS, "render/globals.wgsl");
pub(super) const STRAND_SHADOWS: u32 = constant!(STRAND_SHADOWS, "render/globals.wgsl");
pub(super) const FOR_DISPLAY_ONLY: u32 = constant!(FOR_DISPLAY_ONLY, "render/globals.wgsl");

/// The ambient light of the default rig, from above and from below.
const RIG_SKY: Vec3 = Vec3::new(0.22, 0.235, 0.27);
const RIG_GROUND: Vec3 = Vec3::new(0.09, 0.085, 0.08);

impl Scene {
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// With the view that `target` is drawn from. The globals begin with the views.
    pub fn drawn_into(self, target: DepthTarget) -> Self {
        let view = match target {
            DepthTarget::Camera | DepthTarget::Ids => 0,
            DepthTarget::WideShadow => 1,
            DepthTarget::CloseShadow => 2,
        };
        Self { view: self.globals + view * (size_of::<View>() / 4) as u32, ..self }
    }
}

impl Globals {
    /// The words of the globals and of the lights that follow them.
    pub fn words(shot: &Shot, lights: &[Light], shadow_sides: [u32; 2]) -> Vec<u32> {
        let eye = shot.camera.transform.translation;
        let lights: Vec<LightRow> = lights.iter().map(|light| light.row(eye)).collect();
        let globals = Self::new(shot, lights.first().map(|key| key.source), shadow_sides);
        [bytemuck::cast_slice(&[globals]), bytemuck::cast_slice(&lights)].concat()
    }

    fn new(shot: &Shot, key: Option<[f32; 4]>, shadow_sides: [u32; 2]) -> Self {
        let camera = &shot.camera;
        let size = shot.settings.size;
        let quad = |vector: DVec3| vector.as_vec3().extend(0.0).to_array();
        let color = |color: Vec3| color.extend(1.0).to_array();
        let back = camera.axes().z_axis;

        // Until the device fits it, a shadow has every point beyond its far plane.
        let mut clip = [[0.0; 4]; 4];
        clip[3][2] = -1.0;
        let source = key.unwrap_or_default();
        let [wide, close] = shadow_sides.map(|side| View {
            clip,
            source,
            pixel: side.max(1) as f32,
            padding: [0; 3],
        });

        let dome = shot.lighting.and_then(|lighting| lighting.dome.as_ref());
        let axes = dome.map(|dome| dome.axes).unwrap_or_default();
        let ambient = shot.lighting.map(|lighting| lighting.ambient);
        let [origin, x, y] = [DVec2::ZERO, DVec2::X, DVec2::Y].map(|at| camera.ray(at, size).1);
        Self {
            camera: View {
                clip: camera.clip(size).as_mat4().to_cols_array_2d(),
                source: if camera.orthographic { quad(back) } else { [0.0, 0.0, 0.0, 1.0] },
                pixel: (camera.fitted_window(size).y / f64::from(size[1] * shot.scale())) as f32,
                padding: [0; 3],
            },
            wide,
            close,
            forward: quad(-back),
            range: quad(DVec3::new(camera.near, camera.far.min(f32::MAX.into()), 0.0)),
            up: quad(shot.up),
            sky: color(ambient.unwrap_or(RIG_SKY)),
            ground: color(ambient.unwrap_or(RIG_GROUND)),
            dome_axes: [axes.x_axis, axes.y_axis, axes.z_axis].map(quad),
            dome: color(dome.map_or(Vec3::ZERO, |dome| dome.color)),
            background: shot.background(),
            rays: [x - origin, y - origin, origin].map(quad),
            boxes: std::array::from_fn(|corner| [if corner % 2 == 0 { u32::MAX } else { 0 }; 4]),
        }
    }
}
