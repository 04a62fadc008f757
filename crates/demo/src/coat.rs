//! A creature's fur: combed away from the face, gathered into locks, with a tuft for each ear.
//!
//! A point on the body is known by its `direction`: the unit vector from the body's centre.

use std::f32::consts::TAU;

use fastrand::Rng;
use primrow::glam::{Vec3, vec3};
use primrow::groom::{Error, Style, Surface, grow, scatter};
use primrow::usd::write::{LayerWriter, Metadata};

use crate::body::{EYE, NOSE};
use crate::math::{rounded, smoothstep};

const POINTS: usize = 6;

/// A coat of fewer strands is meant for a CPU, which draws straight segments faster.
const SMOOTH_FROM: usize = 30_000;

/// The locks of a coat, however many strands it has.
const LOCKS: usize = 900;

/// The direction to the middle of the left ear.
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
    pub fn at(&self, direction: Vec3, along: f32) -> Vec3 {
        let coat = self.root.lerp(self.coat, smoothstep(-0.1, 0.5, along));
        let coat = coat.lerp(self.tip, smoothstep(0.5, 1.15, along));
        let coat = coat.lerp(self.face, ear(direction) * smoothstep(0.6, 1.0, along));
        let bib = smoothstep(0.7, 0.4, direction.angle_between(vec3(0.0, -0.6, 0.8)));
        coat.lerp(self.face * (0.7 + 0.3 * along), smoothstep(0.42, 0.1, mane(direction)).max(bib))
    }
}

/// The angle to the nearer of a feature on the left and its mirror image on the right.
fn angle_to(feature: Vec3, direction: Vec3) -> f32 {
    direction.with_x(direction.x.abs()).angle_between(feature)
}

/// From 0 on the face, which is heart-shaped, to 1 where the fur is long.
fn mane(direction: Vec3) -> f32 {
    smoothstep(
        0.25,
        0.85,
        angle_to(EYE, direction).min(angle_to(vec3(0.15, -0.15, 1.0), direction)),
    )
}

fn ear(direction: Vec3) -> f32 {
    smoothstep(0.38, 0.14, angle_to(EAR, direction))
}

fn length(direction: Vec3) -> f32 {
    let over_the_floor = 0.28 + 0.72 * smoothstep(-0.9, -0.2, direction.y);
    0.012 + 0.098 * mane(direction) * over_the_floor + 0.075 * ear(direction)
}

fn in_cube(random: &mut Rng) -> Vec3 {
    Vec3::from([0; 3].map(|_| 2.0 * random.f32() - 1.0))
}

/// A strand as the comb leaves it, from its root. `seed` gives it a lean and a wave.
fn comb(direction: Vec3, seed: u64) -> Strand {
    let random = &mut Rng::with_seed(seed);
    let lean = in_cube(random);
    let phase = TAU * random.f32();
    let size = 0.8 + 0.4 * random.f32();
    let from_face = (direction - NOSE).reject_from(direction).normalize_or(Vec3::Y);
    let to_ear_tip = (EAR * vec3(direction.x.signum(), 1.0, 1.0) * 2.0 - direction).normalize();

    let mut point = Vec3::ZERO;
    std::array::from_fn(|index| {
        let along = index as f32 / (POINTS - 1) as f32;
        let here = point;
        let sweep =
            from_face * (1.0 - 0.5 * mane(direction)) + Vec3::NEG_Y * 0.9 * along * mane(direction);
        let wave = direction.any_orthonormal_vector().rotate_axis(direction, phase + 5.0 * along);
        let heading =
            (direction * (0.9 - 0.3 * along) + sweep).lerp(to_ear_tip * 1.8, ear(direction));
        let heading = heading + lean * 0.22 + wave * 0.6 * along;
        point += heading.normalize() * length(direction) * size / (POINTS - 1) as f32;
        here
    })
}

/// A strand at `root`, which gathers toward the one at the `heart` of its lock, or strays.
fn strand(root: Vec3, heart: Vec3, lock: u32, random: &mut Rng) -> Strand {
    let direction = root.normalize();
    let own = comb(direction, random.u64(..));
    let shared = comb(heart.normalize(), lock.into());
    let pull = if random.f32() < 0.18 { 0.3 } else { 0.62 + 0.33 * random.f32() };
    let pull = pull * smoothstep(-0.1, 0.4, mane(direction));
    let cut = 1.0 - 0.4 * random.f32().powi(2);
    std::array::from_fn(|index| {
        let position = index as f32 * cut;
        let at = |it: &Strand| {
            it[position as usize].lerp(it[position.ceil() as usize], position.fract())
        };
        let gathered = pull * (position / (POINTS - 1) as f32).powf(0.7);
        (root + at(&own)).lerp(heart + at(&shared), gathered)
    })
}

/// The fur of one creature.
pub struct Coat<'a> {
    pub strands: usize,
    pub seed: u64,
    /// The scale of the creature. A smaller one has fewer locks.
    pub size: f32,
    pub palette: &'a Palette,
}

impl Coat<'_> {
    /// Grows the coat on `surface`, which is that of the prim `target`.
    pub fn write(
        &self,
        layer: &mut LayerWriter,
        surface: &Surface,
        target: &str,
    ) -> Result<(), Error> {
        let density = |anchor| {
            let direction = surface.position(anchor).unwrap_or_default().normalize();
            let seen = 0.3 + 0.7 * smoothstep(-0.7, 0.1, direction.z);
            smoothstep(0.175, 0.2, angle_to(EYE, direction))
                * seen
                * (0.55 + 0.45 * ear(direction).max(1.0 - mane(direction)))
        };
        let anchors = scatter(surface, self.strands, self.seed, density)?;
        let mut style = Style::fur(surface.area(), anchors.len());
        style.clump_strands = anchors.len() / (LOCKS as f32 * self.size) as usize;
        let fur = grow(surface, &anchors, &style);

        // Fewer strands are wider, so that the coat stays as thick.
        let width = 0.001 * (24_000.0 / anchors.len() as f32).powf(0.75);
        let mut points = Vec::new();
        let mut widths = Vec::new();
        let mut colors = Vec::new();
        let random = &mut Rng::with_seed(self.seed);
        for (index, &lock) in fur.clumps.iter().enumerate() {
            let [root, heart] = [index, lock as usize].map(|it| fur.strands.strand(it)[0]);
            points.extend(strand(root, heart, lock, random).map(rounded));
            let bleach = 0.75 + 0.4 * Rng::with_seed(!u64::from(lock)).f32();
            for along in (0..POINTS).map(|point| point as f32 / (POINTS - 1) as f32) {
                widths.push((width * (1.0 - 0.8 * along * along) * 1e6).round() / 1e6);
                let color = self.palette.at(root.normalize(), along * bleach);
                colors.push((color * 1e3).round() / 1e3);
            }
        }

        let schemas =
            Metadata::new().prepend("apiSchemas", &["HairProceduralAPI", "HairSimulationAPI"]);
        layer.def("BasisCurves", "Fur", &schemas);
        layer.relationship("hairProc:target", &[target]);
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
}
