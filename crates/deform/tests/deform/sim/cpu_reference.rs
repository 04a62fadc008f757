//! The simulation's kernels in double precision, from the energy that a step makes least.
//!
//! Where the kernel eliminates along the chain, the CPU reference fills in the whole matrix and
//! solves it.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DMat3, DMat4, DQuat, DVec3, DVec4, Vec3, dvec3};
use primrow_groom::{Strands, weigh_guides};
use primrow_scene::Prim;
use primrow_scene::schema::{prim, shape, sim, types};

use super::{farthest, glance, moved, simulated, stage};
use crate::scenes::random_vector;
use crate::session::{widen, with};

/// The defaults, with time counted in steps.
const STEPS: usize = 10;
const STEP: f64 = 1.0 / 240.0;
const WEIGHT: f64 = 9.80665 * STEP * STEP;
const DRAG: f64 = 2.0 * STEP;
const STRETCH: f64 = 1000.0 * WEIGHT;

const WIND: DVec3 = dvec3(0.5, 0.0, 1.0);
const ROCK: (DVec3, f64) = (dvec3(0.17, -0.13, -0.1), 0.08);

/// A guide in the world. Its velocities are against the root's.
struct Chain {
    styled: Vec<DVec3>,
    segments: Vec<DVec3>,
    velocities: Vec<DVec3>,
    tensions: Vec<f64>,
    root_velocity: DVec3,
}

fn segments(points: &[DVec3]) -> Vec<DVec3> {
    points.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// Rotates a segment until its end is a millimetre from the rock's tangent plane.
fn collide(start: DVec3, segment: DVec3) -> DVec3 {
    let (normal, distance) = (start + segment - ROCK.0).normalize_and_length();
    let depth = (ROCK.1 + 0.001 - distance).max(0.0);
    let height = (segment.dot(normal) + depth).min(segment.length());
    let across = (segment.length_squared() - height * height).max(0.0).sqrt();
    normal * height + segment.reject_from(normal).normalize() * across
}

fn air(position: DVec3, frame: usize) -> DVec3 {
    let ways = [dvec3(0.7, 0.4, -0.5), dvec3(-1.3, 1.9, 0.9), dvec3(2.9, -2.3, 3.7)];
    let phases = dvec3(0.53, 1.19, 2.31) * (frame as f64 - 0.5) / 24.0;
    let waves =
        (DVec3::from(ways.map(|way| way.dot(position))) - phases).map(|it| (TAU * it).sin());
    let swirl = dvec3(waves.y * waves.z, waves.z * waves.x, waves.x * waves.y);
    (WIND + 0.5 * (WIND * waves.dot(dvec3(0.5, 0.3, 0.2)) + 0.35 * WIND.length() * swirl)) * STEP
}

/// A quadratic energy in the changes of the segments: x·Ax/2 - b·x.
struct Energy {
    a: Vec<Vec<DMat3>>,
    b: Vec<DVec3>,
}

impl Energy {
    /// Adds a spring of `stiffness` on a weighted sum of changes, which pulls on it with `force`.
    fn add(&mut self, terms: &[(usize, f64)], stiffness: DMat3, force: DVec3) {
        for &(row, weight) in terms {
            self.b[row] += force * weight;
            terms.iter().for_each(|&(at, other)| self.a[row][at] += stiffness * weight * other);
        }
    }

    /// Gaussian elimination from the last unknown, which leaves each in terms of those before it.
    fn eliminate(&mut self) {
        for pivot in (0..self.b.len()).rev() {
            let own = self.a[pivot].clone();
            let force = self.b[pivot];
            for row in 0..pivot {
                let factor = self.a[row][pivot] * own[pivot].inverse();
                self.a[row].iter_mut().zip(&own).for_each(|(it, own)| *it -= factor * *own);
                self.b[row] -= factor * force;
            }
        }
    }

    /// The change that follows those that are `known`.
    fn next(&self, known: &[DVec3]) -> DVec3 {
        let row = &self.a[known.len()];
        let pull: DVec3 = row.iter().zip(known).map(|(a, change)| *a * *change).sum();
        row[known.len()].inverse() * (self.b[known.len()] - pull)
    }
}

impl Chain {
    fn new(styled: Vec<DVec3>) -> Self {
        let segments = segments(&styled);
        let count = styled.len() - 1;
        let velocities = vec![DVec3::ZERO; count];
        let tensions = vec![0.0; count];
        Self { styled, segments, velocities, tensions, root_velocity: DVec3::ZERO }
    }

    fn advance(&mut self, frame: usize, styled: Vec<DVec3>) {
        let sizes: Vec<_> = segments(&styled).into_iter().map(DVec3::length).collect();
        let count = sizes.len();
        let size = sizes.iter().sum::<f64>();
        let firmness = (0.1 / size).sqrt();
        let damping = 0.4 * ((1.446 + (1.446 * 3.0 + 1.236) * firmness) * WEIGHT / size).sqrt();
        let mass = |i: usize| (sizes[i] + sizes.get(i + 1).unwrap_or(&0.0)) / 2.0 / size;

        let motion = |i: usize| (styled[i] - self.styled[i]) / STEPS as f64;
        let kick =
            (motion(0) - std::mem::replace(&mut self.root_velocity, motion(0))) / STEPS as f64;
        let load = |i: usize| {
            let air =
                air(styled[i + 1] - glance(frame as f64).w_axis.truncate(), frame) - motion(0);
            DVec3::NEG_Y * WEIGHT - kick + DRAG * air + damping * (motion(i + 1) - motion(0))
        };
        let loads: Vec<_> = (0..count).map(load).collect();

        for step in 1..=STEPS {
            let phase = step as f64 / STEPS as f64;
            let now: Vec<_> =
                self.styled.iter().zip(&styled).map(|(a, b)| a.lerp(*b, phase)).collect();
            let goals =
                segments(&now).into_iter().zip(&sizes).map(|(it, size)| it.normalize() * *size);
            let offsets: Vec<_> =
                self.segments.iter().zip(goals).map(|(it, goal)| *it - goal).collect();

            let a = vec![vec![DMat3::ZERO; count]; count];
            let b = vec![DVec3::ZERO; count];
            let mut energy = Energy { a, b };
            let one = DMat3::IDENTITY;
            for i in 0..count {
                let to_root: Vec<_> = (0..=i).map(|j| (j, 1.0)).collect();
                let push = mass(i) * (self.velocities[i] + loads[i]);
                energy.add(&to_root, one * mass(i) * (1.0 + DRAG + damping), push);

                let style = 3.0 * firmness * WEIGHT * (i..count).map(mass).sum::<f64>() / sizes[i];
                energy.add(&[(i, 1.0)], one * (style + self.tensions[i]), -style * offsets[i]);

                let (along, length) = self.segments[i].normalize_and_length();
                let stretch = STRETCH / sizes[i];
                let outer = DMat3::from_cols(along * along.x, along * along.y, along * along.z);
                energy.add(&[(i, 1.0)], outer * stretch, stretch * (sizes[i] - length) * along);

                let mut hinge = vec![(i, 1.0 / sizes[i])];
                hinge.extend(i.checked_sub(1).map(|parent| (parent, -1.0 / sizes[parent])));
                let reach = hinge.iter().map(|&(j, _)| sizes[j]).sum::<f64>() / 2.0;
                let bend = 0.1 * firmness * WEIGHT * size * size / reach;
                let kink: DVec3 = hinge.iter().map(|&(j, weight)| offsets[j] * weight).sum();
                energy.add(&hinge, one * bend, -bend * kink);
            }
            energy.eliminate();
            self.apply(&energy, &sizes, now[0]);
        }
        self.styled = styled;
    }

    fn apply(&mut self, energy: &Energy, sizes: &[f64], mut start: DVec3) {
        let mut changes = Vec::new();
        for (i, size) in sizes.iter().enumerate() {
            let old = self.segments[i];
            let wish = energy.next(&changes);
            let strain = (old.length() + old.normalize().dot(wish)) / size - 1.0;
            let length = size * (1.0 + strain.clamp(-0.015, 0.015));
            self.segments[i] = collide(start, (old + wish).normalize() * length);
            self.tensions[i] = STRETCH * strain.clamp(0.0, 1.0) / size;
            start += self.segments[i];
            changes.push(self.segments[i] - old);
            self.velocities[i] = changes.iter().sum();
        }
    }

    /// The rotation and the stretch at `share` of the way along, in the space that `world` places.
    fn rotation(&self, share: f64, world: DMat4) -> (DVec4, f64) {
        let of = |i: usize| {
            let both = [segments(&self.styled)[i], self.segments[i]];
            let [from, to] = both.map(|it| world.inverse().transform_vector3(it));
            let rotation = DQuat::from_rotation_arc(from.normalize(), to.normalize());
            (DVec4::from(rotation), to.length() / from.length())
        };
        let last = self.segments.len() - 1;
        let position = (share * self.segments.len() as f64 - 0.5).clamp(0.0, last as f64);
        let a = of(position as usize);
        let b = of((position as usize + 1).min(last));
        (a.0.lerp(b.0, position.fract()).normalize(), a.1 + (b.1 - a.1) * position.fract())
    }
}

fn follow(styled: &[DVec3], guides: [(&Chain, f64); 3], world: DMat4) -> Vec<DVec3> {
    let mut points = vec![world.transform_point3(styled[0])];
    for (i, segment) in segments(styled).into_iter().enumerate() {
        let share = (i as f64 + 0.5) / (styled.len() - 1) as f64;
        let rotations = guides.map(|(chain, weight)| (chain.rotation(share, world), weight));
        let rotation: DVec4 =
            rotations.iter().map(|((rotation, _), weight)| *rotation * *weight).sum();
        let stretch: f64 = rotations.iter().map(|((_, stretch), weight)| stretch * weight).sum();
        let swung =
            world.transform_vector3(DQuat::from_vec4(rotation.normalize()) * segment * stretch);
        points.push(points[i] + collide(points[i], swung));
    }
    points
}

#[test]
fn the_kernels_match_their_reference() {
    let mut random = Rng::with_seed(5);
    let curly = |_| {
        let mut point = random_vector(&mut random) * 0.02;
        let count = random.usize(3..10);
        let mut next = || {
            point +=
                (Vec3::new(1.0, -1.0, 0.0) + 0.6 * random_vector(&mut random)) * 0.1 / count as f32;
            point
        };
        Vec::from_iter((0..count).map(|_| next()))
    };
    let styles: Vec<_> = (0..60).map(curly).collect();
    let guides: Vec<u32> = (0..40).collect();

    let mut session = stage();
    let hair = simulated(&styles).with(sim::PREROLL, 0.0).with(sim::WIND, WIND.as_vec3());
    let hair = hair.with(sim::GUIDE_INDICES, Vec::from_iter(guides.iter().map(|&it| it as i32)));
    session.add("/Hair", with(hair, prim::XFORM, session.clock.animate(glance)));
    let rock = Prim::new(types::SPHERE).with(shape::RADIUS, ROCK.1);
    session.add("/Rock", rock.with(prim::XFORM, DMat4::from_translation(ROCK.0)));
    session.collide_with(&["/Rock"]);

    let strands = Strands::read(&session.data("/Hair"), 0.0).unwrap();
    let weights = weigh_guides(&strands, &strands.select(&guides));
    let styles: Vec<_> = styles.iter().map(|style| widen(style)).collect();
    let mut chains: Vec<_> = styles[..guides.len()].iter().cloned().map(Chain::new).collect();
    let mut contacts = 0;
    for frame in 1..=12 {
        let world = glance(frame as f64);
        chains
            .iter_mut()
            .zip(&styles)
            .for_each(|(it, style)| it.advance(frame, moved(style, world)));
        let expected = styles.iter().zip(&weights).flat_map(|(style, weights)| {
            let guide = |i: usize| (&chains[weights.guides[i] as usize], weights.weights[i].into());
            follow(style, [0, 1, 2].map(guide), world)
        });
        let expected: Vec<_> = expected.collect();
        contacts += expected.iter().filter(|it| it.distance(ROCK.0) < ROCK.1 + 0.0011).count();

        let distance = farthest(&session.hair_at(frame as f64), &expected);
        // A strand on top of a ball is off balance, and so its rounding grows.
        let tolerance = if contacts < 100 { 1e-5 } else { 3e-4 };
        assert!(distance < tolerance, "{distance} at {frame}");
    }
    assert!(contacts > 100, "{contacts}");
}
