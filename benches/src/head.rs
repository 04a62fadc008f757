//! A head of long hair that fills the height of a 16:9 picture, on a scalp that wobbles.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use fastrand::Rng;
use primrow::glam::{DMat4, DVec3, Vec2, Vec3, vec2, vec3};
use primrow::scene::schema::{camera, curves, hair, mesh, prim, primvars, types};
use primrow::scene::{Array, Prim, RetainedScene};

/// The points of each strand.
pub const POINTS: u32 = 16;
/// The scalp's quads round the head, and down it.
const SIDE: i32 = 100;
const RADIUS: f32 = 0.1;
/// How far down from the crown the scalp reaches, in radians.
const REACH: f32 = 0.55 * PI;
const SCALP: &str = "/Scalp";

pub(crate) struct Head {
    pub scene: Arc<RetainedScene>,
    rest: Vec<Vec3>,
}

impl Head {
    pub fn new(strands: u32) -> Self {
        let vertex = |index: i32| {
            let cell = vec2((index % (SIDE + 1)) as f32, (index / (SIDE + 1)) as f32);
            direction(cell / SIDE as f32) * RADIUS
        };
        let rest: Vec<_> = (0..(SIDE + 1) * (SIDE + 1)).map(vertex).collect();
        let scene = RetainedScene::new();
        scene.edit(|edit| {
            edit.add("/Camera", lens());
            edit.add(SCALP, scalp(&rest));
            edit.add("/Hair", groom(strands));
        });
        Self { scene, rest }
    }

    pub fn set_frame(&self, frame: u32) {
        let lean = Vec3::X * 0.1 * (0.4 * frame as f32).sin();
        let points: Array<_> = self.rest.iter().map(|&point| point + lean * point.y).collect();
        self.scene.edit(|edit| edit.set(SCALP, primvars::POINTS, points).expect("it was added"));
    }
}

/// From the head's centre to a point that is a share of the way round it, and down it.
fn direction(uv: Vec2) -> Vec3 {
    let (ring, height) = (uv.y * REACH + 0.01).sin_cos();
    let (sin, cos) = (uv.x * TAU).sin_cos();
    vec3(ring * cos, height, ring * sin)
}

fn lens() -> Prim {
    Prim::new(types::CAMERA)
        .with(prim::XFORM, DMat4::from_translation(DVec3::new(0.0, -0.04, 1.6)))
        .with(camera::HORIZONTAL_APERTURE, 24.0)
        .with(camera::VERTICAL_APERTURE, 13.5)
        .with(camera::CLIPPING_RANGE, vec2(0.1, 10.0))
}

fn scalp(rest: &[Vec3]) -> Prim {
    let quad = |face: i32| [0, 1, SIDE + 2, SIDE + 1].map(|corner| face + face / SIDE + corner);
    Prim::new(types::MESH)
        .with(mesh::SUBDIVISION_SCHEME, mesh::NONE)
        .with(mesh::FACE_VERTEX_COUNTS, vec![4; (SIDE * SIDE) as usize])
        .with(mesh::FACE_VERTEX_INDICES, (0..SIDE * SIDE).flat_map(quad).collect::<Array<_>>())
        .with(primvars::POINTS, rest)
        .with(hair::TARGET_REST, rest)
}

fn groom(strands: u32) -> Prim {
    let random = &mut Rng::with_seed(1);
    let mut points = Vec::with_capacity(strands as usize * POINTS as usize);
    let mut faces = Vec::new();
    let mut uvs = Vec::new();
    for _ in 0..strands {
        // Even steps in height are even steps in area.
        let uv = vec2(random.f32(), ((1.0 - 1.156 * random.f32()).acos() / REACH).min(0.9999));
        let outward = direction(uv);
        let stray = 0.04 * normal_pair(random);
        let length = 0.7 + 0.4 * random.f32();
        let fall = vec3(0.25 * outward.x + stray.x, -length, 0.25 * outward.z + stray.y);
        points.extend((0..POINTS).map(|index| {
            let t = index as f32 / (POINTS - 1) as f32;
            outward * (RADIUS + 0.045 * (1.7 * t).sin()) + fall * 0.2 * t * t
        }));

        let cell = uv * SIDE as f32;
        faces.push(cell.y as i32 * SIDE + cell.x as i32);
        uvs.push(vec2(cell.y.fract(), cell.x.fract()));
    }

    let color = vec![vec3(0.55, 0.33, 0.14)];
    Prim::new(types::BASIS_CURVES)
        .with(curves::TYPE, curves::LINEAR)
        .with(curves::CURVE_VERTEX_COUNTS, vec![POINTS as i32; strands as usize])
        .with(primvars::POINTS, points)
        .with(primvars::WIDTHS, primvars::primvar(vec![8e-5_f32], primvars::CONSTANT))
        .with(primvars::DISPLAY_COLOR, primvars::primvar(color, primvars::CONSTANT))
        .with(hair::TARGET, [primrow::scene::Path::new(SCALP)])
        .with(hair::PRIM, faces)
        .with(hair::PARAMUV, uvs)
}

/// Two independent standard normal numbers, by Box and Muller's method.
fn normal_pair(random: &mut Rng) -> Vec2 {
    Vec2::from_angle(TAU * random.f32()) * (-2.0 * (1.0 - random.f32()).ln()).sqrt()
}
