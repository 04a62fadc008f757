//! What holds for a whole picture: the records of `render/globals.wgsl`.

use std::ops::Range;

use glam::{DVec2, DVec3, Vec3};
use primrow_gpu::Address;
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
pub(super) const LINKS: u32 = constant!(LINKS, "render/globals.wgsl");
pub(super) const CLUSTERS: u32 = constant!(CLUSTERS, "render/globals.wgsl");
pub(super) const LIGHT_MAPS: u32 = constant!(LIGHT_MAPS, "render/globals.wgsl");
pub(super) const CLIPPED: u32 = constant!(CLIPPED, "render/globals.wgsl");
pub(super) const SELECTIVE_LIGHTS: u32 = constant!(SELECTIVE_LIGHTS, "render/globals.wgsl");
pub(super) const AGX: u32 = constant!(AGX, "render/globals.wgsl");
pub(super) const PBR_NEUTRAL: u32 = constant!(PBR_NEUTRAL, "render/globals.wgsl");

/// The ambient light of the default rig, from above and from below.
const RIG_SKY: Vec3 = Vec3::new(0.22, 0.235, 0.27);
const RIG_GROUND: Vec3 = Vec3::new(0.09, 0.085, 0.08);

/// Any exposure within this leaves light within the range of a float.
const MOST_STOPS: f64 = 50.0;

impl Scene {
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether the entry points that call `assume_basic_lighting` will do.
    pub fn has_basic_lighting(&self) -> bool {
        !self.has(LINKS | CLUSTERS | LIGHT_MAPS | CLIPPED | SELECTIVE_LIGHTS)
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

    /// With the view of one of a light's maps in the heap. Those follow the lights.
    pub fn drawn_into_map(self, light: u32, map: u32) -> Self {
        let lights = size_of::<Globals>() + self.light_count as usize * size_of::<LightRow>();
        let offset = lights + map as usize * size_of::<View>();
        Self { view: self.globals + (offset / 4) as u32, batch: light, ..self }
    }
}

impl View {
    /// Until the device fits it, a shadow has every point beyond its far plane.
    fn unfitted(source: [f32; 4], pixel: f32) -> Self {
        let mut clip = [[0.0; 4]; 4];
        clip[3][2] = -1.0;
        Self { clip, source, pixel, padding: [0; 3] }
    }
}

/// Where the lights' clusters and shadow maps lie.
#[derive(Default)]
pub(super) struct LightMemory<'a> {
    /// Of the key light's wide and close map.
    pub key_sides: [u32; 2],
    pub clusters: Address,
    pub maps: Address,
    pub map_side: u32,
    /// The maps of each light that has any.
    pub map_ranges: &'a [Range<u32>],
}

impl Globals {
    /// The words of the globals, and of the lights and views that follow them.
    pub fn words(shot: &Shot, lights: &[Light], memory: &LightMemory) -> Vec<u32> {
        let eye = shot.camera.transform.translation;
        let maps = memory.map_ranges.iter().cloned().chain(std::iter::repeat(0..0));
        let lights: Vec<LightRow> =
            lights.iter().zip(maps).map(|(it, maps)| it.row(eye, maps)).collect();
        let globals = Self::new(shot, lights.first().map(|key| key.source), memory);
        let map_count = memory.map_ranges.last().map_or(0, |range| range.end);
        let views = vec![View::unfitted([0.0; 4], 0.0); map_count as usize];
        [
            bytemuck::cast_slice(&[globals]),
            bytemuck::cast_slice(&lights),
            bytemuck::cast_slice(&views),
        ]
        .concat()
    }

    fn new(shot: &Shot, key: Option<[f32; 4]>, memory: &LightMemory) -> Self {
        let camera = &shot.camera;
        let size = shot.settings.size;
        let quad = |vector: DVec3| vector.as_vec3().extend(0.0).to_array();
        let color = |color: Vec3| color.extend(1.0).to_array();
        let back = camera.axes().z_axis;

        let source = key.unwrap_or_default();
        let [wide, close] = memory.key_sides.map(|side| View::unfitted(source, side.max(1) as f32));

        let dome = shot.lighting.and_then(|lighting| lighting.dome.as_ref());
        let axes = dome.map(|dome| dome.axes).unwrap_or_default();
        let ambient = shot.lighting.map(|lighting| lighting.ambient);
        let matte = ambient.map(|ambient| ambient.matte);
        let gloss = ambient.map(|ambient| ambient.gloss);
        let rays = [DVec2::ZERO, DVec2::X, DVec2::Y].map(|at| camera.ray(at, size));
        let per_pixel = |[corner, x, y]: [DVec3; 3]| [x - corner, y - corner, corner].map(quad);
        let stops = camera.exposure + shot.settings.exposure;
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
            sky: color(matte.unwrap_or(RIG_SKY)),
            ground: color(matte.unwrap_or(RIG_GROUND)),
            dome_axes: [axes.x_axis, axes.y_axis, axes.z_axis].map(quad),
            dome: color(dome.map_or(Vec3::ZERO, |dome| dome.color)),
            background: shot.background(),
            rays: per_pixel(rays.map(|(_, direction)| direction)),
            boxes: std::array::from_fn(|corner| [if corner % 2 == 0 { u32::MAX } else { 0 }; 4]),
            origins: per_pixel(rays.map(|(origin, _)| origin - camera.transform.translation)),
            sky_gloss: color(gloss.unwrap_or(RIG_SKY)),
            ground_gloss: color(gloss.unwrap_or(RIG_GROUND)),
            sky_shown: color(ambient.unwrap_or_default().color),
            clipping_planes: camera.clipping_planes(),
            size: size.map(|side| side as f32).into(),
            cluster_depths: Default::default(),
            exposure: stops.clamp(-MOST_STOPS, MOST_STOPS).exp2() as f32,
            dome_diffuse: dome.map_or(0.0, |dome| dome.diffuse),
            dome_specular: dome.map_or(0.0, |dome| dome.specular),
            dome_link: dome.map_or(0, |dome| dome.link),
            links: shot.links,
            clusters: memory.clusters,
            light_maps: memory.maps,
            light_map_side: memory.map_side,
        }
    }
}
