//! Rotation-minimising frames along a curve, made by parallel transport. Unlike Frenet's frames,
//! they never flip.

use std::f64::consts::TAU;

use glam::{DQuat, DVec2, DVec3};
use primrow_scene::read::nurbs::{Patch, Sampling};

use super::nearest::Found;

/// The twist that is missed falls with the square of the frames in a span. With 64, it is under a
/// thousandth of a revolution on a helix that has four spans to a revolution.
const FRAMES: Sampling = Sampling { total: 4096, most_per_span: 64 };

#[derive(Clone, Copy)]
struct Frame {
    at: f64,
    tangent: DVec3,
    up: DVec3,
}

impl Frame {
    /// This frame after the least rotation that gives it `tangent`.
    fn transported(self, at: f64, tangent: DVec3) -> Self {
        let tangent = tangent.normalize_or(self.tangent);
        Self { at, tangent, up: DQuat::from_rotation_arc(self.tangent, tangent) * self.up }
    }

    /// The angle from `up` to `toward` in revolutions, counter-clockwise when the tangent points at
    /// the viewer.
    fn angle_to(self, toward: DVec3) -> f64 {
        toward.dot(self.tangent.cross(self.up)).atan2(toward.dot(self.up)) / TAU
    }
}

pub(super) struct Frames {
    frames: Vec<Frame>,
    /// The twist that is spread along a closed curve, so that its last frame is its first.
    closing: f64,
}

impl Frames {
    /// The first frame's angle 0 is as near to `up` as it can be.
    pub fn new(curve: &Patch, up: DVec3) -> Self {
        let samples = curve.u.samples(FRAMES);
        let locals: Vec<_> = samples.iter().map(|&at| curve.at(DVec2::new(at, 0.0))).collect();
        let tangent =
            locals.iter().find_map(|local| local.along.try_normalize()).unwrap_or(DVec3::X);
        let across = |toward: DVec3| {
            Some(toward.normalize_or_zero().reject_from(tangent)).filter(|v| v.length() > 1e-6)
        };
        let up =
            [up, DVec3::Z, DVec3::X].into_iter().find_map(across).unwrap_or(DVec3::Y).normalize();

        let first = Frame { at: 0.0, tangent, up };
        let frames = samples.iter().zip(&locals).scan(first, |frame, (&at, local)| {
            *frame = frame.transported(at, local.along);
            Some(*frame)
        });
        let frames: Vec<Frame> = frames.collect();

        let length: f64 =
            locals.array_windows().map(|[a, b]| a.position.distance(b.position)).sum();
        let is_closed =
            locals[0].position.distance(locals[locals.len() - 1].position) <= 1e-6 * length;
        let end = frames[frames.len() - 1].transported(1.0, tangent);
        Self { closing: if is_closed { end.angle_to(up) } else { 0.0 }, frames }
    }

    /// The angle of `point` around its nearest point on the curve, from 0 to 1.
    pub fn angle(&self, nearest: Found, point: DVec3) -> f64 {
        let at = nearest.uv.x;
        let before = self.frames.partition_point(|frame| frame.at <= at).saturating_sub(1);
        let frame = self.frames[before].transported(at, nearest.local.along);
        (frame.angle_to(point - nearest.local.position) - self.closing * at).rem_euclid(1.0)
    }
}
