//! A creature's fur: combed away from the face, gathered into locks, with a tuft for each ear.
//!
//! A place on the body is known by its `way`: the unit vector from the body's centre.

use std::f32::consts::TAU;

use anyhow::Result;
use fastrand::Rng;
use primrow::glam::{Vec3, vec3};
use primrow::groom::{Style, Surface, grow, scatter};
use primrow::usd::write::{LayerWriter, Metadata};

use super::creature::{Creature, EYE, NOSE};
use super::{ease, tidy};

const POINTS: usize = 6;

/// A coat of fewer strands is meant for a CPU, which draws straight segments faster.
const SMOOTH_FROM: usize = 30_000;

/// The locks of a coat, however many strands it has.
const LOCKS: usize = 900;

/// The way to the middle of the left ear.
const EAR: Vec3 = vec3(0.55, 0.83, 0.1);

type Strand = [Vec3; POINTS];

/// Linear colours.
pub struct Palette {
    pub root: Vec3,
    pub coat: Vec3,
    pub tip: Vec3,
    pub face: Vec3,
}

impl Palette {
    /// The colour `along` a strand, from 0 at its root.
    pub fn at(&self, way: Vec3, along: f32) -> Vec3 {
        let coat = self.root.lerp(self.coat, ease(-0.1, 0.5, along));
        let coat = coat.lerp(self.tip, ease(0.5, 1.15, along));
        let coat = coat.lerp(self.face, ear(way) * ease(0.6, 1.0, along));
        let bib = ease(0.7, 0.4, way.angle_between(vec3(0.0, -0.6, 0.8)));
        coat.lerp(self.face * (0.7 + 0.3 * along), ease(0.42, 0.1, mane(way)).max(bib))
    }
}

/// The angle to the nearer of a feature on the left and its twin on the right.
fn angle_to(feature: Vec3, way: Vec3) -> f32 {
    way.with_x(way.x.abs()).angle_between(feature)
}

/// From 0 on the face, which is heart-shaped, to 1 where the fur is long.
fn mane(way: Vec3) -> f32 {
    ease(0.25, 0.85, angle_to(EYE, way).min(angle_to(vec3(0.15, -0.15, 1.0), way)))
}

fn ear(way: Vec3) -> f32 {
    ease(0.38, 0.14, angle_to(EAR, way))
}

fn length(way: Vec3) -> f32 {
    let over_the_floor = 0.28 + 0.72 * ease(-0.9, -0.2, way.y);
    0.012 + 0.098 * mane(way) * over_the_floor + 0.075 * ear(way)
}

fn in_cube(random: &mut Rng) -> Vec3 {
    Vec3::from([0; 3].map(|_| 2.0 * random.f32() - 1.0))
}

/// A strand as the comb leaves it, from its root. `seed` gives it a lean and a wave.
fn comb(way: Vec3, seed: u64) -> Strand {
    let random = &mut Rng::with_seed(seed);
    let lean = in_cube(random);
    let phase = TAU * random.f32();
    let size = 0.8 + 0.4 * random.f32();
    let from_face = (way - NOSE).reject_from(way).normalize_or(Vec3::Y);
    let to_ear_tip = (EAR * vec3(way.x.signum(), 1.0, 1.0) * 2.0 - way).normalize();

    let mut point = Vec3::ZERO;
    std::array::from_fn(|index| {
        let along = index as f32 / (POINTS - 1) as f32;
        let here = point;
        let sweep = from_face * (1.0 - 0.5 * mane(way)) + Vec3::NEG_Y * 0.9 * along * mane(way);
        let wave = way.any_orthonormal_vector().rotate_axis(way, phase + 5.0 * along);
        let heading = (way * (0.9 - 0.3 * along) + sweep).lerp(to_ear_tip * 1.8, ear(way));
        let heading = heading + lean * 0.22 + wave * 0.6 * along;
        point += heading.normalize() * length(way) * size / (POINTS - 1) as f32;
        here
    })
}

/// A strand at `root`, which gathers toward the one at the `heart` of its lock, or strays.
fn strand(root: Vec3, heart: Vec3, lock: u32, random: &mut Rng) -> Strand {
    let way = root.normalize();
    let own = comb(way, random.u64(..));
    let shared = comb(heart.normalize(), lock.into());
    let pull = if random.f32() < 0.18 { 0.3 } else { 0.62 + 0.33 * random.f32() };
    let pull = pull * ease(-0.1, 0.4, mane(way));
    let cut = 1.0 - 0.4 * random.f32().powi(2);
    std::array::from_fn(|index| {
        let place = index as f32 * cut;
        let at = |it: &Strand| it[place as usize].lerp(it[place.ceil() as usize], place.fract());
        let gathered = pull * (place / (POINTS - 1) as f32).powf(0.7);
        (root + at(&own)).lerp(heart + at(&shared), gathered)
    })
}

pub fn write(layer: &mut LayerWriter, creature: &Creature, surface: &Surface) -> Result<()> {
    let density = |anchor| {
        let way = surface.position(anchor).unwrap_or_default().normalize();
        let seen = 0.3 + 0.7 * ease(-0.7, 0.1, way.z);
        ease(0.175, 0.2, angle_to(EYE, way)) * seen * (0.55 + 0.45 * ear(way).max(1.0 - mane(way)))
    };
    let anchors = scatter(surface, creature.strands, creature.lead.into(), density)?;
    let mut style = Style::fur(surface.area(), anchors.len());
    style.clump_strands = anchors.len() / (LOCKS as f32 * creature.size) as usize;
    let fur = grow(surface, &anchors, &style);

    // Fewer strands are wider, so that the coat stays as thick.
    let width = 0.001 * (24_000.0 / anchors.len() as f32).powf(0.75);
    let mut points = Vec::new();
    let mut widths = Vec::new();
    let mut colors = Vec::new();
    let random = &mut Rng::with_seed(creature.lead.into());
    for (index, &lock) in fur.clumps.iter().enumerate() {
        let [root, heart] = [index, lock as usize].map(|it| fur.strands.strand(it)[0]);
        points.extend(strand(root, heart, lock, random).map(tidy));
        let bleach = 0.75 + 0.4 * Rng::with_seed(!u64::from(lock)).f32();
        for along in (0..POINTS).map(|point| point as f32 / (POINTS - 1) as f32) {
            widths.push((width * (1.0 - 0.8 * along * along) * 1e6).round() / 1e6);
            colors
                .push((creature.palette.at(root.normalize(), along * bleach) * 1e3).round() / 1e3);
        }
    }

    let schemas =
        Metadata::new().prepend("apiSchemas", &["HairProceduralAPI", "HairSimulationAPI"]);
    layer.def("BasisCurves", "Fur", &schemas);
    layer.relationship("hairProc:target", &[&format!("/World/{}/Skin", creature.name)]);
    layer.attribute("bool", "hairProc:sim:enabled", true);
    layer.attribute("float", "hairProc:sim:style", 1.9);
    layer.attribute("vector3f", "hairProc:sim:wind", vec3(1.2, 0.0, -0.4));
    layer.attribute("int[]", "hairProc:prim", Vec::from_iter(anchors.iter().map(|it| it.face)));
    let uvs = anchors.iter().map(|anchor| (anchor.uv * 1e3).round() / 1e3);
    layer.attribute("float2[]", "hairProc:paramuv", Vec::from_iter(uvs));

    if anchors.len() < SMOOTH_FROM {
        layer.attribute("uniform token", "type", "linear");
    } else {
        layer.attribute("uniform token", "basis", "catmullRom");
        layer.attribute("uniform token", "wrap", "pinned");
    }
    layer.attribute("int[]", "curveVertexCounts", vec![POINTS; anchors.len()]);
    layer.attribute("point3f[]", "points", points);
    layer.attribute("float[]", "widths", widths);
    layer.primvar("color3f[]", "displayColor", "vertex", colors);
    layer.end();
    Ok(())
}
