//! Cubes, spheres and their kin, as meshes.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3, Vec3Swizzles};
use primrow_scene::schema::{shape, types};
use primrow_scene::{Container, Field, Token};

use super::faces::Authored;

/// Steps around a round shape: its outline stays within 0.5% of the radius.
const AROUND: usize = 32;

/// A shape as a mesh with a normal for each point.
#[derive(Default)]
pub(super) struct Tessellation {
    pub(super) points: Vec<Vec3>,
    pub(super) normals: Vec<Vec3>,
    counts: Vec<i32>,
    indices: Vec<i32>,
}

/// A point of an outline and its normal, each as a distance from the spine and a height.
type Ring = (Vec2, Vec2);

impl Tessellation {
    pub(super) fn new(kind: Token, data: &Container) -> Self {
        let measure = |field: Field<f64>, default| data.get(field).unwrap_or(default).abs() as f32;
        let is_capsule = [types::CAPSULE, types::CAPSULE_1].contains(&kind);
        let scale = if is_capsule { 0.5 } else { 1.0 };
        let radius = measure(shape::RADIUS, scale);
        let [lower, upper] = match kind {
            types::CYLINDER_1 | types::CAPSULE_1 => {
                [shape::RADIUS_BOTTOM, shape::RADIUS_TOP].map(|field| measure(field, scale))
            }
            types::CONE => [radius, 0.0],
            _ => [radius; 2],
        };
        let top = measure(shape::HEIGHT, 2.0 * scale) / 2.0;

        let mut mesh = Self::default();
        match kind {
            types::CUBE => mesh.cube(measure(shape::SIZE, 2.0) / 2.0),
            types::PLANE => {
                let x = measure(shape::WIDTH, 2.0) / 2.0;
                let y = measure(shape::LENGTH, 2.0) / 2.0;
                // USD lays the width along Z for the axis X, and along X otherwise.
                let (x, y) = if data.get(shape::AXIS).is_some_and(|a| a != shape::Z) {
                    (y, x)
                } else {
                    (x, y)
                };
                mesh.quad(Vec3::ZERO, Vec3::X * x, Vec3::Y * y, Vec3::Z);
            }
            types::SPHERE => mesh.revolve(arc([-FRAC_PI_2, FRAC_PI_2], radius, 0.0)),
            _ if is_capsule => {
                // The side touches both balls, and so meets them at one latitude.
                let sine = (lower - upper) / (2.0 * top).max(f32::MIN_POSITIVE);
                let latitude = sine.clamp(-1.0, 1.0).asin();
                let bottom = arc([-FRAC_PI_2, latitude], lower, -top);
                mesh.revolve(bottom.chain(arc([latitude, FRAC_PI_2], upper, top)));
            }
            _ => {
                let normal = Vec2::new(2.0 * top, lower - upper).normalize_or(Vec2::X);
                let ring = |radius, height, normal| (Vec2::new(radius, height), normal);
                if lower > 0.0 {
                    mesh.revolve([ring(0.0, -top, -Vec2::Y), ring(lower, -top, -Vec2::Y)]);
                }
                mesh.revolve([ring(lower, -top, normal), ring(upper, top, normal)]);
                if upper > 0.0 {
                    mesh.revolve([ring(upper, top, Vec2::Y), ring(0.0, top, Vec2::Y)]);
                }
            }
        }

        for vector in mesh.points.iter_mut().chain(&mut mesh.normals) {
            *vector = match data.get(shape::AXIS) {
                Some(shape::X) => vector.zxy(),
                Some(shape::Y) => vector.yzx(),
                _ => *vector,
            };
        }
        mesh
    }

    pub(super) fn topology(&self) -> Authored {
        Authored::new(self.counts[..].into(), self.indices[..].into())
    }

    fn cube(&mut self, half: f32) {
        for normal in [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z] {
            let across = normal.zxy() * half;
            self.quad(normal * half, across, normal.cross(across), normal);
        }
    }

    fn quad(&mut self, centre: Vec3, u: Vec3, v: Vec3, normal: Vec3) {
        let first = self.points.len();
        self.points.extend([centre - u - v, centre + u - v, centre + u + v, centre - u + v]);
        self.normals.extend([normal; 4]);
        self.face(&[first, first + 1, first + 2, first + 3]);
    }

    /// Sweeps an outline, given from the bottom up, around the Z axis.
    fn revolve(&mut self, outline: impl IntoIterator<Item = Ring>) {
        let mut below: Option<(usize, bool)> = None;
        for (point, normal) in outline {
            let ring = self.points.len();
            let is_tip = point.x == 0.0;
            for step in 0..AROUND {
                let out = Vec2::from_angle(TAU * step as f32 / AROUND as f32);
                self.points.push((out * point.x).extend(point.y));
                self.normals.push((out * normal.x).extend(normal.y));
            }
            if let Some((lower, was_tip)) = below.replace((ring, is_tip)) {
                for (step, next) in (0..AROUND).map(|step| (step, (step + 1) % AROUND)) {
                    let quad = [lower + step, lower + next, ring + next, ring + step];
                    self.face(&quad[usize::from(was_tip)..4 - usize::from(is_tip)]);
                }
            }
        }
    }

    fn face(&mut self, points: &[usize]) {
        self.counts.push(points.len() as i32);
        self.indices.extend(points.iter().map(|&point| point as i32));
    }
}

/// Part of a half circle around the point `height` on the spine, between two latitudes.
fn arc([from, to]: [f32; 2], radius: f32, height: f32) -> impl Iterator<Item = Ring> {
    let steps = (((to - from) / TAU * AROUND as f32).round() as usize).max(1);
    (0..=steps).map(move |step| {
        let mut normal = Vec2::from_angle(from + step as f32 * (to - from) / steps as f32);
        if normal.x < 1e-4 {
            normal.x = 0.0;
        }
        (normal * radius + Vec2::Y * height, normal)
    })
}
