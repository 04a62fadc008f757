//! Prims to test with.

use glam::{DMat4, DVec3, Vec3};
use primrow_scene::schema::{curves, instancer, mesh, prim, primvars, types};
use primrow_scene::{Array, Path, Prim};

pub fn at(x: f64) -> DMat4 {
    DMat4::from_translation(DVec3::X * x)
}

pub fn cube(x: f64) -> Prim {
    Prim::new(types::CUBE).with(prim::XFORM, at(x))
}

/// The points of `strip(quads, bend)`.
pub fn strip_points(quads: i32, bend: f32) -> Array<Vec3> {
    let point = |i: i32| Vec3::new((i / 2) as f32, (i % 2) as f32, bend * (i as f32).sin());
    (0..2 * quads + 2).map(point).collect()
}

/// A row of quads that faces +Z.
pub fn strip(quads: i32, bend: f32) -> Prim {
    let corners = (0..quads).flat_map(|quad| [0, 2, 3, 1].map(|corner| 2 * quad + corner));
    Prim::new(types::MESH)
        .with(mesh::FACE_VERTEX_COUNTS, vec![4; quads as usize])
        .with(mesh::FACE_VERTEX_INDICES, corners.collect::<Array<i32>>())
        .with(primvars::POINTS, strip_points(quads, bend))
}

/// Linear curves with two, three, four... points.
pub fn strands(count: i32) -> Prim {
    let counts: Array<i32> = (2..count + 2).collect();
    let points = (0..counts.iter().sum()).map(|i: i32| Vec3::splat(i as f32));
    Prim::new(types::BASIS_CURVES)
        .with(curves::TYPE, curves::LINEAR)
        .with(primvars::POINTS, points.collect::<Array<Vec3>>())
        .with(curves::CURVE_VERTEX_COUNTS, counts)
}

/// A point instancer whose instances take the prototypes in turn, along Y.
pub fn scatter(prototypes: &[Path], count: i32) -> Prim {
    let indices: Array<i32> = (0..count).map(|i| i % prototypes.len() as i32).collect();
    let positions: Array<Vec3> = (0..count).map(|i| Vec3::Y * i as f32).collect();
    Prim::new(types::POINT_INSTANCER)
        .with(instancer::PROTOTYPES, prototypes)
        .with(instancer::PROTO_INDICES, indices)
        .with(instancer::POSITIONS, positions)
}
