//! Meshes that move, and grooms for them.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use fastrand::Rng;
use glam::{DMat4, DQuat, DVec3, Vec2, Vec3, vec2, vec3};
use primrow_groom::{Anchor, Surface};
use primrow_scene::schema::{curves, hair, mesh, primvars, types};
use primrow_scene::{Array, Path, Prim};

use crate::session::{Clock, with};

pub const AROUND: i32 = 8;
pub const ALONG: i32 = 6;

/// The points of a tube up the Y axis, which twists and bends more as time passes.
pub fn tube_points(time: f64) -> Vec<Vec3> {
    let point = |index: i32| {
        let angle = (index % AROUND) as f32 * TAU / AROUND as f32;
        let y = (index / AROUND) as f32 / 2.0;
        let rotation = 0.1 * time as f32 * y;
        vec3(angle.cos(), y, angle.sin()).rotate_y(2.0 * rotation).rotate_z(rotation / 2.0)
    };
    (0..AROUND * (ALONG + 1)).map(point).collect()
}

/// A tube of quads. A mixed one has rings of triangles and of hexagons too.
pub fn tube(clock: &Clock, is_mixed: bool) -> Prim {
    let mut faces = Vec::new();
    for (ring, step) in (0..ALONG).flat_map(|ring| (0..AROUND).map(move |step| (ring, step))) {
        let at = |up: i32, on: i32| (ring + up) * AROUND + (step + on) % AROUND;
        match if is_mixed { ring % 3 } else { 0 } {
            0 => faces.push(vec![at(0, 0), at(1, 0), at(1, 1), at(0, 1)]),
            1 => faces
                .extend([vec![at(0, 0), at(1, 0), at(1, 1)], vec![at(0, 0), at(1, 1), at(0, 1)]]),
            _ if step % 2 == 1 => {}
            _ => faces.push(vec![at(0, 0), at(1, 0), at(1, 1), at(1, 2), at(0, 2), at(0, 1)]),
        }
    }
    with(mesh_of(&faces), primvars::POINTS, clock.animate(tube_points))
}

pub fn mesh_of(faces: &[Vec<i32>]) -> Prim {
    let counts: Array<i32> = faces.iter().map(|face| face.len() as i32).collect();
    Prim::new(types::MESH)
        .with(mesh::FACE_VERTEX_COUNTS, counts)
        .with(mesh::FACE_VERTEX_INDICES, faces.concat())
}

pub fn random_vector(random: &mut Rng) -> Vec3 {
    Vec3::from_array([0; 3].map(|_| random.f32() * 2.0 - 1.0))
}

/// A rotation and a move, with a scale that differs by axis.
pub fn random_transform(random: &mut Rng) -> DMat4 {
    let [scale, rotation, shift] = [0; 3].map(|_| random_vector(random).as_dvec3());
    DMat4::from_scale_rotation_translation(
        DVec3::ONE + scale / 3.0,
        DQuat::from_scaled_axis(rotation),
        shift,
    )
}

/// Strands that start near random places on the `targets`, with their binding authored.
pub fn groom(
    targets: &[(&str, &Prim)],
    strands: usize,
    points: RangeInclusive<i32>,
    random: &mut Rng,
) -> Prim {
    let surfaces: Vec<_> = targets.iter().map(|t| Surface::read(&t.1.data, 0.0).unwrap()).collect();
    let mut anchors = Vec::new();
    let mut counts = Vec::new();
    let mut all = Vec::new();
    for _ in 0..strands {
        let target = random.usize(..targets.len());
        let surface = &surfaces[target];
        let face = random.u32(..surface.face_count() as u32);
        let subface = random.u32(..surface.face(face).len() as u32 - 2);
        let uv = vec2(random.f32(), random.f32()) / 2.0;
        let anchor = Anchor { target: target as u32, face, subface, uv };

        let root = surface.position(anchor).unwrap();
        let count = random.i32(points.clone());
        let away = |index: i32| 0.01 + index as f32 / count as f32;
        all.extend((0..count).map(|index| root + random_vector(random) * away(index)));
        anchors.push(anchor);
        counts.push(count);
    }
    let paths: Vec<_> = targets.iter().map(|target| target.0).collect();
    bound(strands_of(all, counts, &paths), &anchors)
}

/// Curves with targets, and no binding.
pub fn strands_of(points: Vec<Vec3>, counts: Vec<i32>, targets: &[&str]) -> Prim {
    Prim::new(types::BASIS_CURVES)
        .with(curves::TYPE, curves::LINEAR)
        .with(primvars::POINTS, points)
        .with(curves::CURVE_VERTEX_COUNTS, counts)
        .with(hair::TARGET, targets.iter().map(|&path| Path::new(path)).collect::<Array<_>>())
}

pub fn bound(curves: Prim, anchors: &[Anchor]) -> Prim {
    let column =
        |of: fn(&Anchor) -> u32| anchors.iter().map(|a| of(a) as i32).collect::<Array<_>>();
    curves
        .with(hair::PRIM, column(|anchor| anchor.face))
        .with(hair::SUBFACE, column(|anchor| anchor.subface))
        .with(hair::TARGET_INDEX, column(|anchor| anchor.target))
        .with(hair::PARAMUV, anchors.iter().map(|anchor| anchor.uv).collect::<Array<Vec2>>())
}

pub fn unbound(curves: Prim) -> Prim {
    Prim { data: curves.data.without(hair::PRIM), ..curves }
}
