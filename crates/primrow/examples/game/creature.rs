//! The game's content: one mesh, the fur that grows on it, and how it moves.

use std::f32::consts::{PI, TAU};

use primrow::glam::{DMat4, DVec3, Mat4, Vec3, vec3};
use primrow::groom::{Style, Surface, grow, scatter};
use primrow::scene::Edit;
use primrow::scene::schema::{curves, hair, mesh, primvars, sim, types};
use primrow::{Path, Prim};

use crate::Result;
use crate::engine::{Instance, Mesh};

/// A ball of this radius, in metres, stands on the origin.
const RADIUS: f32 = 0.25;
const RINGS: i32 = 16;
const SPOKES: i32 = 24;

/// Where the face is on the ball. It has no fur.
const FACE: Vec3 = vec3(0.0, 1.35 * RADIUS, 0.93 * RADIUS);

/// What all creatures share. Prims share their arrays, so a spawn copies and uploads none.
pub struct Species {
    pub mesh: Mesh,
    body: Prim,
    fur: Prim,
}

impl Species {
    pub const BODY: &str = "Body";
    pub const FUR: &str = "Fur";

    pub fn new(strands: usize) -> Result<Self> {
        let ball = ball();
        let counts = vec![3; ball.indices.len() / 3];
        let surface =
            Surface::new(ball.points.clone().into(), &counts, ball.indices.clone().into())?;
        let is_furry = |at: Vec3| at.distance(FACE) > 0.55 * RADIUS && at.y > 0.2 * RADIUS;
        let density = |anchor| f32::from(surface.position(anchor).is_some_and(is_furry));
        let mut style = Style::fur(surface.area(), strands);
        style.length = 0.12;
        style.points = 6;
        style.width = (40.0 / strands as f32).min(0.005);
        let grown = grow(&surface, &scatter(&surface, strands, 1, density)?, &style);

        // With no faces named for its roots, the fur is bound to the body as both were modelled.
        let fur = Prim::new(types::BASIS_CURVES)
            .with(curves::TYPE, curves::CUBIC)
            .with(curves::BASIS, curves::CATMULL_ROM)
            .with(curves::WRAP, curves::PINNED)
            .with(curves::CURVE_VERTEX_COUNTS, grown.strands.counts())
            .with(primvars::POINTS, grown.strands.points().clone())
            .with(primvars::WIDTHS, primvars::primvar(grown.widths, primvars::VERTEX))
            .with(sim::ENABLED, true)
            .with(sim::LIVE, true)
            .with(sim::HOLD_STYLE, 1.0)
            .with(sim::DAMPING, 0.5)
            .with(sim::GUIDE_COUNT, 256)
            // That would build a distance field of the skin in every frame.
            .with(sim::COLLIDE_WITH_TARGET, false);
        let body = Prim::new(types::MESH)
            .with(mesh::FACE_VERTEX_COUNTS, counts)
            .with(mesh::FACE_VERTEX_INDICES, ball.indices.clone())
            .with(primvars::POINTS, ball.points.clone());
        Ok(Self { mesh: ball, body, fur })
    }

    /// Adds the prims of one creature.
    pub fn add(&self, edit: &mut Edit<'_>, path: Path, coat: Vec3) {
        let body = path.child(Self::BODY);
        let color = primvars::primvar(vec![coat], primvars::CONSTANT);
        let fur = self.fur.clone().with(hair::TARGET, [body]).with(primvars::DISPLAY_COLOR, color);
        edit.add(path, Prim::new(types::XFORM));
        edit.add(body, self.body.clone());
        edit.add(path.child(Self::FUR), fur);
    }
}

/// The second joint moves its top, and the first its bottom.
fn ball() -> Mesh {
    let direction = |index: i32| {
        let around = TAU * (index % SPOKES) as f32 / SPOKES as f32;
        Vec3::Y.rotate_x(PI * (index / SPOKES) as f32 / RINGS as f32).rotate_y(around)
    };
    let normals: Vec<Vec3> = (0..(RINGS + 1) * SPOKES).map(direction).collect();
    let mut indices = Vec::new();
    for (ring, spoke) in (0..RINGS * SPOKES).map(|index| (index / SPOKES, index % SPOKES)) {
        let corner = |down, across| (ring + down) * SPOKES + (spoke + across) % SPOKES;
        if ring + 1 < RINGS {
            indices.extend([corner(0, 0), corner(1, 0), corner(1, 1)]);
        }
        if ring > 0 {
            indices.extend([corner(0, 0), corner(1, 1), corner(0, 1)]);
        }
    }
    Mesh {
        points: normals.iter().map(|normal| (normal + Vec3::Y) * RADIUS).collect(),
        weights: normals.iter().map(|normal| (normal.y + 0.9).clamp(0.0, 1.0)).collect(),
        normals,
        indices,
    }
}

#[derive(Clone, Copy)]
pub struct Pose {
    /// From the creature's space to the world's.
    pub place: DMat4,
    /// The skinning transforms, in the creature's space.
    pub joints: [Mat4; 2],
}

impl Pose {
    pub const REST: Self = Self { place: DMat4::IDENTITY, joints: [Mat4::IDENTITY; 2] };

    /// One that hops round the middle, `age` seconds after it appeared. Each `seed` has its own lane.
    pub fn hopping(age: f64, seed: f64) -> Self {
        let lane = 0.85 + 0.25 * (seed % 3.0);
        let hop = (5.0 * age).sin();
        let place = DMat4::from_rotation_y(1.2 * age - 1.9)
            * DMat4::from_translation(DVec3::new(0.0, 0.25 * hop * hop, lane))
            * DMat4::from_rotation_y(0.9);
        let stretch = 1.15 + 0.15 * (hop * hop) as f32;
        let sway = Mat4::from_rotation_z(0.2 * (5.0 * age + seed).cos() as f32);
        Self { place, joints: [Mat4::IDENTITY, sway * Mat4::from_scale(vec3(1.0, stretch, 1.0))] }
    }

    pub fn body(&self, before: &Self) -> Instance {
        let poses = [self, before].map(|pose| (pose.place.as_mat4(), pose.joints));
        Instance { poses, color: vec3(0.42, 0.36, 0.33) }
    }

    pub fn eyes(&self, before: &Self) -> [Instance; 2] {
        [-1.0, 1.0].map(|side| {
            let socket = Mat4::from_translation(FACE + vec3(0.05 * side, -0.02, -0.012));
            let eye = socket * Mat4::from_scale(Vec3::splat(0.1));
            let place = |pose: &Self| pose.place.as_mat4() * pose.joints[1] * eye;
            let poses = [self, before].map(|pose| (place(pose), Self::REST.joints));
            Instance { poses, color: Vec3::splat(0.01) }
        })
    }
}

/// A meadow and standing stones, which are all the same ball.
pub fn scenery() -> Vec<Instance> {
    let prop = |at, scale, color| {
        let place = Mat4::from_translation(at) * Mat4::from_scale(scale);
        Instance { poses: [(place, Pose::REST.joints); 2], color }
    };
    let stone = vec3(0.35, 0.36, 0.4);
    vec![
        prop(Vec3::NEG_Y * 0.02, vec3(60.0, 0.04, 60.0), vec3(0.22, 0.3, 0.13)),
        prop(vec3(0.0, -0.3, 0.0), vec3(1.1, 3.0, 1.1), stone),
        prop(vec3(-1.9, -0.4, 1.1), vec3(1.0, 4.0, 1.0), stone),
        prop(vec3(1.7, -0.3, -1.3), vec3(1.6, 2.2, 1.3), stone),
    ]
}
