//! The rasterizer of strands, its level of detail and its shadows, in scenes made by code.

mod detail;
mod exact;
mod host;
mod light;
mod raster;
mod reference;

use std::sync::Arc;

use fastrand::Rng;
use primrow::glam::{DMat4, DVec3, Vec3, vec3};
use primrow::render::{Camera, Renderer, Settings, View};
use primrow::scene::schema::{curves, light as lights, prim, primvars, types};
use primrow::scene::{Prim, RetainedScene};
use primrow::{Runtime, Setup};

use super::{Shot, Studio};

const BROWN: Vec3 = vec3(0.3, 0.15, 0.06);

/// Linear curves of one width and colour.
fn groom(strands: &[Vec<Vec3>], width: f32, color: Vec3) -> Prim {
    Prim::new(types::BASIS_CURVES)
        .with(curves::TYPE, curves::LINEAR)
        .with(curves::CURVE_VERTEX_COUNTS, Vec::from_iter(strands.iter().map(|it| it.len() as i32)))
        .with(primvars::POINTS, strands.concat())
        .with(primvars::WIDTHS, primvars::primvar(vec![width], primvars::CONSTANT))
        .with(primvars::DISPLAY_COLOR, primvars::primvar(vec![color], primvars::CONSTANT))
}

fn direction(rng: &mut Rng) -> Vec3 {
    let height = 2.0 * rng.f32() - 1.0;
    (Vec3::X * (1.0 - height * height).sqrt())
        .rotate_y(std::f32::consts::TAU * rng.f32())
        .with_y(height)
}

/// A ball of drooping fur with a radius of about 1, whose strands have 3 to 5 points.
fn pompom(strands: usize) -> Vec<Vec<Vec3>> {
    let rng = &mut Rng::with_seed(5);
    let mut strand = |_| {
        let outward = direction(rng);
        let lean = outward * (0.3 + 0.2 * rng.f32()) + 0.1 * direction(rng);
        let last = rng.u32(2..5);
        let point = |t: f32| 0.5 * outward + lean * t - Vec3::Y * 0.15 * t * t;
        (0..=last).map(|index| point(index as f32 / last as f32)).collect()
    };
    (0..strands).map(&mut strand).collect()
}

/// A distant light that gives a white card that faces it the brightness `intensity / π`.
fn sun(from: DVec3, intensity: f32) -> Prim {
    let facing = Camera::look_at(from, DVec3::ZERO, DVec3::Y, 1.0).transform;
    Prim::new(types::DISTANT_LIGHT)
        .with(prim::XFORM, DMat4::from(facing))
        .with(lights::INTENSITY, intensity)
        .with(lights::NORMALIZE, true)
}

/// Looks down -Z from a distance at the origin, where the picture is 2.4 units high.
fn facing(size: [u32; 2], distance: f64) -> Settings {
    let camera = Camera::look_at(DVec3::Z * distance, DVec3::ZERO, DVec3::Y, 2.0 * 0.2_f64.atan());
    let mut settings = Settings::new(size);
    settings.view = View::Free(camera);
    settings.background = None;
    settings
}

/// The distance at which [`facing`] shows a [`pompom`] whole.
const NEAR: f64 = 6.0;

fn scene_of(prims: impl IntoIterator<Item = (impl AsRef<str>, Prim)>) -> Arc<RetainedScene> {
    let scene = RetainedScene::new();
    scene.edit(|edit| prims.into_iter().for_each(|(path, prim)| edit.add(path.as_ref(), prim)));
    scene
}

impl Studio {
    fn watch(&self, scene: &Arc<RetainedScene>, settings: Settings) -> Runtime {
        let mut runtime = Setup::default().runtime(scene.clone(), &self.device).unwrap();
        runtime.add_stage(Renderer::new(settings)).unwrap();
        runtime
    }
}

impl Shot {
    /// The mean light over what is covered.
    fn brightness(&self) -> DVec3 {
        let [width, height] = self.picture.size;
        let pixels = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        pixels.map(|(x, y)| self.premultiplied(x, y).truncate()).sum::<DVec3>() / self.coverage()
    }

    fn premultiplied(&self, x: u32, y: u32) -> primrow::glam::DVec4 {
        self.light(x, y).extend(1.0) * f64::from(self.pixel(x, y)[3]) / 255.0
    }
}
