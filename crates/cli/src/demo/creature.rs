//! A creature's body, its face and its hop. It looks along Z.

use std::f32::consts::{PI, TAU};

use anyhow::Result;
use primrow::glam::{Vec3, vec3};
use primrow::groom::Surface;
use primrow::usd::write::{LayerWriter, Metadata};

use super::coat::{self, Palette};
use super::{FRAMES, OPERATIONS, place, quads, set, tidy, write_quads};

/// The radius of the body, before the creature's own size.
pub const RADIUS: f32 = 0.15;

/// The way from the body's centre to the right eye, and to the nose.
pub const EYE: Vec3 = vec3(0.34, 0.24, 0.91);
pub const NOSE: Vec3 = vec3(0.0, -0.02, 1.0);

/// The height of the body's centre when it stands.
const STANDING: f32 = 0.185;

/// The frames of a hop, and the share of them that is spent in the air.
const HOP_FRAMES: f32 = 24.0;
const FLIGHT: f32 = 0.55;

pub struct Creature {
    pub name: &'static str,
    pub place: Vec3,
    /// Where it faces, in degrees about Y.
    pub heading: f32,
    pub size: f32,
    /// The frames by which its hop is ahead.
    pub lead: u32,
    pub strands: usize,
    pub palette: Palette,
}

/// The point of the skin that lies `way` from the centre: a ball that is a little wider below.
pub fn skin(way: Vec3) -> Vec3 {
    let way = way.normalize();
    let girth = 1.03 - 0.09 * way.y;
    way * vec3(girth, 1.0, 0.96 * girth) * RADIUS
}

impl Creature {
    pub fn write(&self, layer: &mut LayerWriter) -> Result<()> {
        layer.def("Xform", self.name, Metadata::NONE);
        self.write_motion(layer);
        let surface = self.write_skin(layer)?;
        write_face(layer);
        coat::write(layer, self, &surface)?;
        layer.end();
        Ok(())
    }

    /// The position, the turn in degrees and the scale at a frame. It twists one way in one hop,
    /// and back in the next.
    fn pose(&self, frame: u32) -> [Vec3; 3] {
        let hops = (frame + self.lead) as f32 / HOP_FRAMES;
        let in_air = hops.fract() / FLIGHT;
        let on_ground = (hops.fract() - FLIGHT) / (1.0 - FLIGHT);
        let (height, stretch) = match in_air < 1.0 {
            true => (0.54 * in_air * (1.0 - in_air), 1.0 + 0.07 * (TAU * in_air).sin().max(0.0)),
            false => (0.0, 1.0 - 0.17 * (PI * on_ground).sin()),
        };
        let twist = (PI * (hops - FLIGHT / 2.0)).sin();
        let girth = stretch.sqrt().recip();
        [
            self.place + Vec3::Y * (STANDING * stretch.min(1.0) + height) * self.size,
            vec3(-40.0 * height, self.heading + 24.0 * twist, 70.0 * height * (PI * hops).sin()),
            vec3(girth, stretch, girth) * self.size,
        ]
    }

    fn write_motion(&self, layer: &mut LayerWriter) {
        for (index, name) in OPERATIONS.into_iter().enumerate() {
            let sample = |frame| (f64::from(frame), tidy(self.pose(frame)[index]));
            layer.time_samples("float3", name, (0..=FRAMES).map(sample));
        }
        layer.attribute("uniform token[]", "xformOpOrder", &OPERATIONS[..]);
    }

    fn write_skin(&self, layer: &mut LayerWriter) -> Result<Surface> {
        let around = 48;
        let rings = 32;
        let way = |index: i32| {
            let up = (index / around) as f32 + 0.1;
            let on = (index % around) as f32;
            Vec3::NEG_Y.rotate_z(PI * up / (rings as f32 - 0.8)).rotate_y(TAU * on / around as f32)
        };
        let ways = || (0..around * rings).map(way);
        let points = Vec::from_iter(ways().map(skin).map(tidy));
        let indices = quads(around, rings, true);
        let colors = ways().map(|way| tidy(self.palette.at(way, 0.0)));

        layer.def("Mesh", "Skin", Metadata::NONE);
        write_quads(layer, &points, &indices);
        layer.primvar("color3f[]", "displayColor", "vertex", Vec::from_iter(colors));
        layer.end();
        Ok(Surface::new(points.into(), &vec![4; indices.len() / 4], indices.into())?)
    }
}

fn write_face(layer: &mut LayerWriter) {
    for (name, side) in [("Left", 1.0), ("Right", -1.0)] {
        let mirror = vec3(side, 1.0, 1.0);
        let eye = skin(EYE * mirror) * 0.925;
        let gaze = vec3(0.1 * side, 0.04, 1.0).normalize();
        let mut part = |part: &str, look, centre, radii| {
            ball(layer, &format!("{name}{part}"), look, centre, radii)
        };
        part("Eye", "White", eye, Vec3::splat(0.034));
        part("Iris", "Iris", eye + gaze * 0.0045, Vec3::splat(0.0322));
        part("Pupil", "Pupil", eye + gaze * 0.0105, Vec3::splat(0.0275));
        part("Glint", "Glint", eye + vec3(-0.009, 0.015, 0.032), vec3(0.0062, 0.0062, 0.003));
        part(
            "Foot",
            "Leather",
            vec3(0.068, 0.021 - STANDING, 0.055) * mirror,
            vec3(0.04, 0.021, 0.058),
        );
    }
    ball(layer, "Nose", "Leather", skin(NOSE) * 1.07, vec3(0.015, 0.0105, 0.011));

    let lip = |index: i32| {
        let across = index as f32 / 3.0;
        tidy(skin(vec3(0.17 * across, -0.25 + 0.08 * across * across, 1.0)) * 1.065)
    };
    layer.def("BasisCurves", "Smile", Metadata::NONE);
    layer.attribute("uniform token", "type", "linear");
    layer.attribute("int[]", "curveVertexCounts", vec![7]);
    layer.attribute("point3f[]", "points", Vec::from_iter((-3..=3).map(lip)));
    layer.attribute("float[]", "widths", vec![0.002, 0.004, 0.005, 0.005, 0.005, 0.004, 0.002]);
    layer.primvar("color3f[]", "displayColor", "constant", vec![[0.02, 0.005, 0.005]]);
    layer.end();
}

fn ball(layer: &mut LayerWriter, name: &str, look: &str, centre: Vec3, radii: Vec3) {
    set::def_with_look(layer, "Sphere", name, look);
    place(layer, centre, Vec3::ZERO, radii);
    layer.end();
}
