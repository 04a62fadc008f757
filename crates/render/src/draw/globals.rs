//! What holds for a whole picture: the records of `render/globals.wgsl`.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, Vec3};
use primrow_gpu::Address;

use super::Shot;
use crate::look::{Light, LightRow};

pub(super) const SHADOWS: u32 = 1;
pub(super) const DOME_IMAGE: u32 = 2;
pub(super) const SHOW_WEIGHTS: u32 = 4;
pub(super) const FOCUS_ON_STRANDS: u32 = 8;
pub(super) const FOCUS_ON_SOLIDS: u32 = 16;
pub(super) const BLENDED: u32 = 32;
pub(super) const HIGHLIGHT: u32 = 64;
pub(super) const DOME_SHOWS: u32 = 128;

/// The ambient light of the default rig, from above and from below.
const RIG_SKY: Vec3 = Vec3::new(0.22, 0.235, 0.27);
const RIG_GROUND: Vec3 = Vec3::new(0.09, 0.085, 0.08);

/// The push constants of every kernel and draw.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(super) struct Scene {
    pub eye_high: Vec3,
    pub instances: Address,
    pub eye_low: Vec3,
    pub copies: Address,
    pub instance_count: u32,
    pub row_count: u32,
    pub shapes: Address,
    pub looks: Address,
    pub shape_count: u32,
    pub globals: Address,
    pub view: Address,
    pub flags: u32,
    pub light_count: u32,
    pub samples: u32,
    pub list: Address,
    pub places: Address,
    pub counts: Address,
    pub slabs: u32,
    pub bins: Address,
    pub tallies: Address,
    pub selection: Address,
}

/// The views at the start of the globals, in order.
#[derive(Clone, Copy)]
pub(super) enum Viewpoint {
    Camera,
    WideShadow,
    CloseShadow,
}

impl Scene {
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    pub fn seen_from(self, viewpoint: Viewpoint) -> Self {
        Self { view: self.globals + viewpoint as u32 * (size_of::<View>() / 4) as u32, ..self }
    }
}

type Quad = [f32; 4];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct View {
    clip: [f32; 16],
    source: Quad,
    pixel: f32,
    padding: [u32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Globals {
    camera: View,
    wide: View,
    close: View,
    forward: Quad,
    range: Quad,
    up: Quad,
    sky: Quad,
    ground: Quad,
    dome_axes: [Quad; 3],
    dome: Quad,
    background: Quad,
    rays: [Quad; 3],
    boxes: [[u32; 4]; 6],
}

impl Globals {
    /// The words of the globals and of the lights that follow them.
    pub fn words(shot: &Shot, lights: &[Light], shadow_size: u32) -> Vec<u32> {
        let eye = shot.camera.transform.translation;
        let lights: Vec<LightRow> = lights.iter().map(|light| light.row(eye)).collect();
        let globals = Self::new(shot, lights.first().map(LightRow::source), shadow_size);
        [bytemuck::cast_slice(&[globals]), bytemuck::cast_slice(&lights)].concat()
    }

    fn new(shot: &Shot, key: Option<Quad>, shadow_size: u32) -> Self {
        let (camera, size) = (&shot.camera, shot.settings.size);
        let quad = |vector: DVec3| vector.as_vec3().extend(0.0).to_array();
        let color = |color: Vec3| color.extend(1.0).to_array();
        let back = camera.axes().z_axis;

        // Until the device fits it, a shadow has every point beyond its far plane.
        let mut clip = [0.0; 16];
        clip[14] = -1.0;
        let source = key.unwrap_or_default();
        let shadow = View { clip, source, pixel: shadow_size as f32, padding: [0; 3] };

        let dome = shot.lighting.and_then(|lighting| lighting.dome.as_ref());
        let axes = dome.map(|dome| dome.axes).unwrap_or_default();
        let ambient = shot.lighting.map(|lighting| lighting.ambient);
        let [origin, x, y] = [DVec2::ZERO, DVec2::X, DVec2::Y].map(|at| camera.ray(at, size).1);
        Self {
            camera: View {
                clip: camera.clip(size).as_mat4().to_cols_array(),
                source: if camera.orthographic { quad(back) } else { [0.0, 0.0, 0.0, 1.0] },
                pixel: (camera.fitted_window(size).y / f64::from(size[1])) as f32,
                padding: [0; 3],
            },
            wide: shadow,
            close: shadow,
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

#[cfg(test)]
mod tests {
    use primrow_shaders::assert_layout;

    use super::*;

    #[test]
    fn records_are_laid_out_as_the_shaders_read_them() {
        assert_layout!(View { clip, source, pixel, padding }, "render/globals.wgsl");
        assert_layout!(
            Globals {
                camera,
                wide,
                close,
                forward,
                range,
                up,
                sky,
                ground,
                dome_axes,
                dome,
                background,
                rays,
                boxes,
            },
            "render/globals.wgsl"
        );
        assert_layout!(
            Scene {
                eye_high,
                instances,
                eye_low,
                copies,
                instance_count,
                row_count,
                shapes,
                looks,
                shape_count,
                globals,
                view,
                flags,
                light_count,
                samples,
                list,
                places,
                counts,
                slabs,
                bins,
                tallies,
                selection,
            },
            "render/globals.wgsl"
        );
    }
}
