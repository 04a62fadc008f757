//! A whole creature, and its hop.

use std::f32::consts::{PI, TAU};

use primrow::glam::{Vec3, vec3};
use primrow::groom::{Error, Surface};
use primrow::usd::write::{LayerWriter, Metadata};

use crate::body::{STANDING, skin, write_face};
use crate::coat::{Coat, Palette};
use crate::math::rounded;
use crate::prims::{Grid, Transform, write_quads};

/// The animation loops after this many frames.
pub const FRAMES: u32 = 48;

/// The frames of a hop, and the share of them that is spent in the air.
const HOP_FRAMES: f32 = 24.0;
const FLIGHT: f32 = 0.55;

pub struct Creature {
    pub name: &'static str,
    pub position: Vec3,
    /// Where it faces, in degrees about Y.
    pub heading: f32,
    pub size: f32,
    /// The frames by which its hop is ahead.
    pub lead: u32,
    pub strands: usize,
    pub palette: Palette,
}

impl Creature {
    pub fn write(&self, layer: &mut LayerWriter) -> Result<(), Error> {
        layer.def("Xform", self.name, Metadata::NONE);
        let poses: Vec<_> = (0..=FRAMES).map(|frame| self.pose(frame)).collect();
        Transform::write_samples(layer, &poses);
        let surface = self.write_skin(layer)?;
        write_face(layer);
        let coat = Coat {
            strands: self.strands,
            seed: self.lead.into(),
            size: self.size,
            palette: &self.palette,
        };
        coat.write(layer, &surface, &format!("/World/{}/Skin", self.name))?;
        layer.end();
        Ok(())
    }

    /// Where it is at a frame. It twists one way in one hop, and back in the next.
    fn pose(&self, frame: u32) -> Transform {
        let hops = (frame + self.lead) as f32 / HOP_FRAMES;
        let in_air = hops.fract() / FLIGHT;
        let on_ground = (hops.fract() - FLIGHT) / (1.0 - FLIGHT);
        let (height, stretch) = match in_air < 1.0 {
            true => (0.54 * in_air * (1.0 - in_air), 1.0 + 0.07 * (TAU * in_air).sin().max(0.0)),
            false => (0.0, 1.0 - 0.17 * (PI * on_ground).sin()),
        };
        let twist = (PI * (hops - FLIGHT / 2.0)).sin();
        // It keeps its volume as it stretches.
        let girth = stretch.sqrt().recip();
        Transform {
            translation: self.position
                + Vec3::Y * (STANDING * stretch.min(1.0) + height) * self.size,
            rotation: vec3(
                -40.0 * height,
                self.heading + 24.0 * twist,
                70.0 * height * (PI * hops).sin(),
            ),
            scale: vec3(girth, stretch, girth) * self.size,
        }
    }

    fn write_skin(&self, layer: &mut LayerWriter) -> Result<Surface, Error> {
        let around = 48;
        let rings = 32;
        let direction = |index: i32| {
            let up = (index / around) as f32 + 0.1;
            let on = (index % around) as f32;
            Vec3::NEG_Y.rotate_z(PI * up / (rings as f32 - 0.8)).rotate_y(TAU * on / around as f32)
        };
        let directions = || (0..around * rings).map(direction);
        let points = Vec::from_iter(directions().map(skin).map(rounded));
        let indices = Grid { columns: around, rows: rings, is_closed: true }.quads();
        let colors = directions().map(|direction| rounded(self.palette.at(direction, 0.0)));

        layer.def("Mesh", "Skin", Metadata::NONE);
        write_quads(layer, &points, &indices);
        layer.primvar("color3f[]", "displayColor", "vertex", Vec::from_iter(colors));
        layer.end();
        Surface::new(points.into(), &vec![4; indices.len() / 4], indices.into())
    }
}
