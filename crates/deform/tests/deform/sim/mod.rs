//! Simulated hair, and the scenes that its tests share.

mod cpu_reference;
mod dynamics;
mod faults;
mod live;
mod motion;
mod replay;
mod statics;

use std::f32::consts::{PI, TAU};

use glam::{DMat4, DVec3, Vec3, vec3};
use primrow_groom::{Style, Surface, grow, scatter};
use primrow_scene::schema::{globals, prim, primvars, sim};
use primrow_scene::{Path, Prim};

use crate::scenes::{bound, mesh_of, strands_of};
use crate::session::{Session, with};

const HEAD_RADIUS: f64 = 0.1;
const STRAND_POINTS: usize = 8;

/// A scene in metres.
fn stage() -> Session {
    let session = Session::new();
    session.set("/", globals::METERS_PER_UNIT, 1.0);
    session.set_time(0.0);
    session
}

/// Simulated curves of equal counts, with no target.
fn simulated(strands: &[Vec<Vec3>]) -> Prim {
    let counts = strands.iter().map(|strand| strand.len() as i32).collect();
    strands_of(strands.concat(), counts, &[]).with(sim::ENABLED, true)
}

fn straight(root: Vec3, tip: Vec3, points: usize) -> Vec<Vec3> {
    (0..points).map(|index| root.lerp(tip, index as f32 / (points - 1) as f32)).collect()
}

/// A ball of quads around the origin, with a pinhole at each pole.
fn ball(radius: f32) -> Prim {
    let around = 32;
    let rings = 16;
    let point = |index: i32| {
        let up = (index / around) as f32 / rings as f32;
        let on = (index % around) as f32;
        vec3(0.0, -radius, 0.0)
            .rotate_z(PI * (0.005 + 0.99 * up))
            .rotate_y(TAU * on / around as f32)
    };
    let face = |index: i32| {
        let next = index - index % around + (index + 1) % around;
        vec![index, next, next + around, index + around]
    };
    let points: Vec<_> = (0..around * (rings + 1)).map(point).collect();
    mesh_of(&Vec::from_iter((0..around * rings).map(face))).with(primvars::POINTS, points)
}

/// A head, and hair for it at `/Head`: 128 strands of 12 cm, which 32 guides drive.
fn head_and_hair() -> (Prim, Prim) {
    let head = ball(HEAD_RADIUS as f32);
    let surface = Surface::read(&head.data, 0.0).unwrap();
    let anchors = scatter(&surface, 128, 1, |_| 1.0).unwrap();
    let mut style = Style::fur(surface.area(), anchors.len());
    (style.length, style.points, style.droop) = (0.12, STRAND_POINTS, Vec3::NEG_Y * 2.0);
    let strands = grow(&surface, &anchors, &style).strands;

    let hair = strands_of(strands.points().to_vec(), strands.counts(), &["/Head"]);
    (head, bound(hair, &anchors).with(sim::ENABLED, true).with(sim::GUIDE_COUNT, 32))
}

/// Adds `/Head`, which `motion` places at each time, and `/Hair` on it.
fn add_head(session: &Session, motion: impl Fn(f64) -> DMat4 + Send + Sync + 'static) {
    let (head, hair) = head_and_hair();
    session.add("/Head", with(head, prim::XFORM, session.clock.animate(motion)));
    session.add("/Hair", hair);
}

/// A quarter turn and a step aside over the first half second.
fn glance(time: f64) -> DMat4 {
    let done = (1.0 - (time.clamp(0.0, 12.0) * std::f64::consts::PI / 12.0).cos()) / 2.0;
    DMat4::from_translation(DVec3::X * 0.2 * done) * DMat4::from_rotation_y(1.5 * done)
}

impl Session {
    /// The points of `/Hair` in the world, at a time.
    fn hair_at(&mut self, time: f64) -> Vec<DVec3> {
        self.set_time(time);
        self.points("/Hair")
    }

    /// The points of `/Hair` as authored.
    fn style(&self) -> Vec<DVec3> {
        crate::session::widen(&self.data("/Hair").get(primvars::POINTS).unwrap())
    }

    fn collide_with(&self, paths: &[&str]) {
        self.set("/Hair", sim::COLLIDERS, Vec::from_iter(paths.iter().copied().map(Path::new)));
    }
}

fn moved(points: &[DVec3], matrix: DMat4) -> Vec<DVec3> {
    points.iter().map(|&point| matrix.transform_point3(point)).collect()
}

/// The largest distance between matching points.
fn farthest(a: &[DVec3], b: &[DVec3]) -> f64 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|point| point.is_finite()));
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max)
}
