//! `bench hair --guides`: simulated guides on a head that shakes and swells, and strands from them.

use std::f32::consts::{PI, TAU};

use primrow::deform::Deform;
use primrow::glam::{DMat4, DVec3, Vec3};
use primrow::gpu::Device;
use primrow::groom::{Anchor, Style, Surface, grow, scatter};
use primrow::scene::schema::{curves, globals, hair, mesh, prim, primvars, shape, sim, types};
use primrow::scene::{Array, Edit, Path, Prim, RetainedScene};
use serde::Serialize;

use crate::deforming::{Played, copy_ms};
use crate::{Error, Machine, Result};

/// The hair to measure.
#[derive(Clone, Debug)]
pub struct Groom {
    /// The strands that are simulated: this many, or the few more that make a whole grid.
    pub guides: u32,
    /// The strands that are drawn.
    pub strands: u32,
    /// The points of each.
    pub points: u32,
    /// Whether the strands are authored and follow the guides, rather than made from them.
    pub is_dense: bool,
}

/// Medians over frames, at 24 a second and with the simulation's defaults.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The strands that are simulated.
    pub guides: u32,
    /// The strands that are drawn.
    pub strands: u32,
    /// Their points.
    pub points: u64,
    /// The dispatches in a frame.
    pub dispatches: u64,
    /// On the device: every pass, with the bounds. It includes the next four.
    pub deform_ms: f64,
    /// The scalp's distance field.
    pub field_ms: f64,
    /// The ten steps of a frame.
    pub simulate_ms: f64,
    /// Having the authored strands follow their guides.
    pub follow_ms: f64,
    /// Making strands from the guides.
    pub fill_ms: f64,
    /// On the device: a plain copy of the points.
    pub copy_ms: f64,
    /// The whole frame, with reading and uploading the scalp, until the device has finished.
    pub frame_ms: f64,
}

/// Plays hair of 20 cm in a gusty wind. It collides with the scalp, which deforms in every frame,
/// and with a capsule for the shoulders.
pub fn measure(device: &Device, groom: &Groom) -> Result<Report> {
    let scene = RetainedScene::new();
    let grid = Grid::new(groom.guides);
    let [head, shoulders] = ["/Head", "/Shoulders"].map(Path::new);
    let hair = grid.hair(groom).map_err(|cause| Error::Unsound(cause.to_string()))?;
    let hair = hair.with(hair::TARGET, [head]).with(sim::COLLIDERS, [shoulders]);
    let dynamics = [sim::HOLD_STYLE, sim::TWIST, sim::VOLUME, sim::SELF_FRICTION, sim::FRICTION];
    let hair = dynamics.into_iter().fold(hair, |hair, setting| hair.with(setting, 0.5));
    let capsule = Prim::new(types::CAPSULE).with(shape::AXIS, shape::X).with(shape::RADIUS, 0.06);
    scene.edit(|edit| {
        edit.update(Path::ROOT, Prim::default().with(globals::METERS_PER_UNIT, 1.0));
        edit.add(head, grid.scalp());
        edit.add(shoulders, capsule.with(prim::XFORM, DMat4::from_translation(-0.2 * DVec3::Y)));
        // The frames come as edits, not as animation that can be replayed.
        edit.add(
            "/Hair",
            hair.with(sim::ENABLED, true).with(sim::LIVE, true).with(sim::WIND, Vec3::Z),
        );
    });

    let shake = |edit: &mut Edit<'_>, frame: u32| {
        edit.set(Path::ROOT, globals::TIME, frame).expect("there is a root");
        edit.set(head, primvars::POINTS, grid.points(frame)).expect("the head was added");
    };
    let played = Played::measure(device, &scene, Deform::default(), shake)?;
    let points = u64::from(groom.strands) * u64::from(groom.points);
    Ok(Report {
        machine: Machine::new(device),
        guides: grid.len() as u32,
        strands: groom.strands,
        points,
        dispatches: played.dispatches,
        deform_ms: played.deform_ms(),
        field_ms: played.scope_ms("distance fields"),
        simulate_ms: played.scope_ms("simulate"),
        follow_ms: played.scope_ms("follow guides"),
        fill_ms: played.scope_ms("fill"),
        copy_ms: copy_ms(device, 12 * points)?,
        frame_ms: played.frame_ms,
    })
}

/// A ball of 10 cm radius, in rings of points that stop short of its poles.
struct Grid {
    around: i32,
    rings: i32,
}

impl Grid {
    fn new(points: u32) -> Self {
        let around = ((1.6 * f64::from(points)).sqrt().round() as u32).max(3);
        Self { around: around as i32, rings: points.div_ceil(around).max(2) as i32 }
    }

    fn len(&self) -> i32 {
        self.around * self.rings
    }

    fn points(&self, frame: u32) -> Array<Vec3> {
        let swing = (TAU * frame as f32 / 16.0).sin();
        let point = |index: i32| {
            let up = ((index / self.around) as f32 + 0.5) / self.rings as f32;
            let on = (index % self.around) as f32 / self.around as f32;
            (Vec3::NEG_Y * (0.1 + 0.002 * swing)).rotate_z(PI * up).rotate_y(TAU * on + swing * up)
        };
        (0..self.len()).map(point).collect()
    }

    fn scalp(&self) -> Prim {
        let cell = |a: i32| {
            let b = a - a % self.around + (a + 1) % self.around;
            [a, b, b + self.around, a, b + self.around, a + self.around]
        };
        let indices: Array<_> = (0..self.len() - self.around).flat_map(cell).collect();
        Prim::new(types::MESH)
            .with(mesh::FACE_VERTEX_COUNTS, vec![3; indices.len() / 3])
            .with(mesh::FACE_VERTEX_INDICES, indices)
            .with(primvars::POINTS, self.points(0))
            .with(hair::TARGET_REST, self.points(0))
    }

    /// The anchor of a point, as a corner of a triangle.
    fn anchor(&self, point: i32) -> Anchor {
        let (face, uv) = match point < self.len() - self.around {
            true => (2 * point, [0.0, 0.0]),
            false => (2 * (point - self.around) + 1, [0.0, 1.0]),
        };
        Anchor { face: face as u32, uv: uv.into(), ..Anchor::default() }
    }

    fn hair(&self, groom: &Groom) -> Result<Prim, primrow::groom::Error> {
        let surface = Surface::read(&self.scalp().data, 0.0)?;
        let mut prim = Prim::new(types::BASIS_CURVES);
        let anchors = if groom.is_dense {
            prim = prim.with(sim::GUIDE_COUNT, self.len());
            let mut anchors = scatter(&surface, groom.strands as usize, 0, |_| 1.0)?;
            // Grooming tools write strands face by face.
            anchors.sort_by_key(|anchor| anchor.face);
            anchors
        } else {
            prim = prim.with(sim::FILL_STRANDS, groom.strands);
            (0..self.len()).map(|point| self.anchor(point)).collect()
        };

        let mut style = Style::fur(surface.area(), anchors.len());
        style.length = 0.2;
        style.points = groom.points as usize;
        style.droop = Vec3::NEG_Y * 3.0;
        style.clump_strands = 1;
        let strands = grow(&surface, &anchors, &style).strands;
        Ok(prim
            .with(curves::TYPE, curves::LINEAR)
            .with(curves::CURVE_VERTEX_COUNTS, strands.counts())
            .with(primvars::POINTS, strands.points().clone())
            .with(hair::PRIM, anchors.iter().map(|it| it.face as i32).collect::<Array<_>>())
            .with(hair::PARAMUV, anchors.iter().map(|it| it.uv).collect::<Array<_>>()))
    }
}
