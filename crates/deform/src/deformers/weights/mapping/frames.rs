//! Frames along a curve that twist as little as they can, and so never flip.

use std::f64::consts::TAU;

use glam::{DQuat, DVec2, DVec3};

use super::nearest::Found;
use super::nurbs::Patch;

/// The frames of a curve, and the most in one span. The twist that is missed falls with the square
/// of the number; with 64 it is under a thousandth of a turn on a helix of one span a quarter turn.
const FRAMES: (usize, usize) = (4096, 64);

#[derive(Clone, Copy)]
struct Frame {
    at: f64,
    tangent: DVec3,
    up: DVec3,
}

impl Frame {
    /// This frame, turned by the least rotation that gives it `tangent`.
    fn carried(self, at: f64, tangent: DVec3) -> Self {
        let tangent = tangent.normalize_or(self.tangent);
        Self { at, tangent, up: DQuat::from_rotation_arc(self.tangent, tangent) * self.up }
    }

    /// The turns from `up` to `toward`, counter-clockwise when the tangent points at the viewer.
    fn turns(self, toward: DVec3) -> f64 {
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
        let samples = curve.u.samples(FRAMES.0, FRAMES.1);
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
            *frame = frame.carried(at, local.along);
            Some(*frame)
        });
        let frames: Vec<Frame> = frames.collect();

        let length: f64 =
            locals.array_windows().map(|[a, b]| a.position.distance(b.position)).sum();
        let is_closed =
            locals[0].position.distance(locals[locals.len() - 1].position) <= 1e-6 * length;
        let end = frames[frames.len() - 1].carried(1.0, tangent);
        Self { closing: if is_closed { end.turns(up) } else { 0.0 }, frames }
    }

    /// The angle of `point` around its nearest place, from 0 to 1.
    pub fn angle(&self, nearest: Found, point: DVec3) -> f64 {
        let at = nearest.uv.x;
        let before = self.frames.partition_point(|frame| frame.at <= at).saturating_sub(1);
        let frame = self.frames[before].carried(at, nearest.local.along);
        (frame.turns(point - nearest.local.position) - self.closing * at).rem_euclid(1.0)
    }
}
