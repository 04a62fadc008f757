//! The hair's kernels in double precision, written straight from the schema's definition.

use glam::{DMat3, DMat4, DQuat, DVec3, DVec4};
use primrow_scene::Container;
use primrow_scene::schema::{curves, hair, mesh, primvars};

use crate::session::widen;

/// A target at rest and now, both in its own space.
pub struct Scalp {
    pub faces: Vec<Vec<usize>>,
    pub rest: Vec<DVec3>,
    pub now: Vec<DVec3>,
    pub world: DMat4,
}

impl Scalp {
    /// A mesh at `time`, whose rest is its points at time 0.
    pub fn read(data: &Container, time: f64, world: DMat4) -> Self {
        let indices = data.get(mesh::FACE_VERTEX_INDICES).unwrap();
        let mut indices = indices.iter().map(|&index| index as usize);
        let counts = data.get(mesh::FACE_VERTEX_COUNTS).unwrap();
        let faces = counts.iter().map(|&n| indices.by_ref().take(n as usize).collect()).collect();
        let points = |offset| widen(&data.get_at(primvars::POINTS, offset).unwrap());
        Self { faces, rest: points(-time), now: points(0.0), world }
    }

    /// A face's rotation from rest and its area at rest, unless it is degenerate.
    fn face_rotation(&self, face: &[usize]) -> Option<(DQuat, f64)> {
        let frame = |points: &[DVec3]| {
            let [p0, p1, p2] = [0, 1, 2].map(|corner| points[face[corner]]);
            let z = (p2 - p0).try_normalize()?;
            let y = (p1 - p0).cross(p2 - p0).try_normalize()?;
            Some(DMat3::from_cols(y.cross(z), y, z))
        };
        let edge = |i: usize| self.rest[face[i]].cross(self.rest[face[(i + 1) % face.len()]]);
        let area = (0..face.len()).map(edge).sum::<DVec3>().length();
        Some((DQuat::from_mat3(&(frame(&self.now)? * frame(&self.rest)?.transpose())), area))
    }

    fn vertex_rotation(&self, vertex: usize) -> DQuat {
        let around = self.faces.iter().filter(|face| face.contains(&vertex));
        blend(around.filter_map(|face| self.face_rotation(face)).collect())
    }
}

fn blend(rotations: Vec<(DQuat, f64)>) -> DQuat {
    let signed = |&(rotation, weight): &(DQuat, f64)| {
        DVec4::from(rotation) * weight * rotation.dot(rotations[0].0).signum()
    };
    rotations
        .iter()
        .map(signed)
        .sum::<DVec4>()
        .try_normalize()
        .map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

/// The points in the world of curves with an authored binding.
pub fn hair(data: &Container, scalps: &[Scalp]) -> Vec<DVec3> {
    let bind = data.get(hair::BIND_TRANSFORM).unwrap_or_default();
    let mut points = widen(&data.get(primvars::POINTS).unwrap()).into_iter();
    let mut deformed = Vec::new();
    for (strand, &count) in data.get(curves::CURVE_VERTEX_COUNTS).unwrap().iter().enumerate() {
        let [target, face, k] = [hair::TARGET_INDEX, hair::PRIM, hair::SUBFACE]
            .map(|column| data.get(column).unwrap()[strand] as usize);
        let [u, v] = data.get(hair::PARAMUV).unwrap()[strand].as_dvec2().to_array();
        let scalp = &scalps[target];
        let face = &scalp.faces[face];
        let corners = match face[..] {
            [a, b, c, d] => {
                vec![(a, (1. - u) * (1. - v)), (b, (1. - u) * v), (c, u * v), (d, u * (1. - v))]
            }
            _ => vec![(face[0], 1. - u - v), (face[k + 1], u), (face[k + 2], v)],
        };

        let anchor = |points: &[DVec3]| corners.iter().map(|&(i, w)| points[i] * w).sum::<DVec3>();
        let rotation = match data.get(hair::FRAME_MODE) {
            Some(hair::FACE) => {
                scalp.face_rotation(face).map_or(DQuat::IDENTITY, |rotation| rotation.0)
            }
            _ => blend(corners.iter().map(|&(i, w)| (scalp.vertex_rotation(i), w)).collect()),
        };
        let rest = anchor(&scalp.rest);
        let now = anchor(&scalp.now);
        deformed.extend(points.by_ref().take(count as usize).map(|point| {
            scalp.world.transform_point3(now + rotation * (bind.transform_point3(point) - rest))
        }));
    }
    deformed
}
