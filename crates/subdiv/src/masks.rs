//! The weights of each scheme, with semi-sharp creases after DeRose, Kass and Truong,
//! "Subdivision Surfaces in Character Animation" (1998).

use std::f32::consts::TAU;

use crate::level::{Level, decremented};
use crate::{Scheme, Stencils};

/// What decides the weights.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub scheme: Scheme,
    pub smooth_triangles: bool,
    /// Whether faces are split as the scheme does, but nothing is smoothed.
    pub linear: bool,
}

/// The weight of a triangle beside an edge under USD's rule `smooth`, where a quad has 1/4.
const SMOOTH_TRIANGLE_WEIGHT: f32 = 0.47;

/// How a point moves.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Smooth,
    /// Along these two edges.
    Crease([u32; 2]),
    Corner,
}

struct Masks<'a> {
    level: &'a Level,
    rules: Rules,
    stencils: Stencils,
}

/// The stencils from `level` to its child.
pub(crate) fn stencils(level: &Level, rules: Rules) -> Stencils {
    let face_points = level.face_points(rules.scheme);
    let mut masks = Masks { level, rules, stencils: Stencils::new(face_points.clone()) };

    let edges = level.edges_of_points();
    let faces = level.faces_of(level.point_count(), &level.corner_points);
    for point in 0..level.point_count() {
        masks.point(point as u32, &edges[point], &faces[point]);
        masks.stencils.end_point();
    }
    for corners in level.faces().take(face_points.len()) {
        let weight = 1.0 / corners.len() as f32;
        level.corner_points[corners].iter().for_each(|&point| masks.stencils.add(point, weight));
        masks.stencils.end_point();
    }
    let faces = level.faces_of(level.edge_points.len(), &level.corner_edges);
    for edge in 0..level.edge_points.len() {
        masks.edge(edge, &faces[edge]);
        masks.stencils.end_point();
    }
    masks.stencils
}

impl Masks<'_> {
    fn edge(&mut self, edge: usize, faces: &[u32]) {
        let level = self.level;
        let sharpness = if self.rules.linear { 1.0 } else { level.edge_sharpness[edge].min(1.0) };
        let full = |&face: &u32| match (self.rules.scheme, level.corners(face as usize).len()) {
            (Scheme::Loop, _) => 0.125,
            (_, 3) if self.rules.smooth_triangles => SMOOTH_TRIANGLE_WEIGHT,
            _ => 0.25,
        };
        let count = faces.len() as f32;
        let sides = (1.0 - sharpness) * 2.0 * faces.iter().map(full).sum::<f32>() / count;

        for point in level.edge_points[edge] {
            self.stencils.add(point, 0.5 * (1.0 - sides));
        }
        for &face in faces {
            self.stencils.add(self.beside(edge, face), sides / count);
        }
    }

    /// The point that stands for `face` in the mask of `edge`.
    fn beside(&self, edge: usize, face: u32) -> u32 {
        let level = self.level;
        if self.rules.scheme != Scheme::Loop {
            return level.point_count() as u32 + face;
        }
        let corners = level.corners(face as usize);
        let side = level.corner_edges[corners.clone()].iter().position(|&e| e as usize == edge);
        level.corner_points[corners.start + (side.unwrap_or(0) + 2) % 3]
    }

    fn point(&mut self, point: u32, edges: &[u32], faces: &[u32]) {
        let now = self.rule(point, edges, |s| s);
        let next = self.rule(point, edges, decremented);
        // Where a sharpness runs out within this level, the two rules are blended.
        let share = if now == next { 1.0 } else { self.fading(point, edges) };
        self.add_rule(point, now, share, edges, faces);
        if share < 1.0 {
            self.add_rule(point, next, 1.0 - share, edges, faces);
        }
    }

    fn rule(&self, point: u32, edges: &[u32], at_level: fn(f32) -> f32) -> Rule {
        let level = self.level;
        if self.rules.linear || at_level(level.point_sharpness[point as usize]) > 0.0 {
            return Rule::Corner;
        }
        let mut sharp =
            edges.iter().filter(|&&edge| at_level(level.edge_sharpness[edge as usize]) > 0.0);
        match (sharp.next(), sharp.next(), sharp.next()) {
            (Some(&a), Some(&b), None) => Rule::Crease([a, b]),
            (_, _, Some(_)) => Rule::Corner,
            _ => Rule::Smooth,
        }
    }

    /// The mean of the sharpnesses at `point` that wear off at this level.
    fn fading(&self, point: u32, edges: &[u32]) -> f32 {
        let of_edges = edges.iter().map(|&edge| self.level.edge_sharpness[edge as usize]);
        let all = of_edges.chain([self.level.point_sharpness[point as usize]]);
        let fading = all.filter(|&sharpness| sharpness > 0.0 && decremented(sharpness) == 0.0);
        fading.clone().sum::<f32>() / fading.count() as f32
    }

    fn add_rule(&mut self, point: u32, rule: Rule, share: f32, edges: &[u32], faces: &[u32]) {
        let valence = edges.len() as f32;
        let (edges, faces, weight): (&[u32], &[u32], f32) = match &rule {
            Rule::Corner => (&[], &[], 0.0),
            Rule::Crease(edges) => (edges, &[], 0.125),
            Rule::Smooth if self.rules.scheme == Scheme::Loop => {
                // Loop, "Smooth Subdivision Surfaces Based on Triangles" (1987).
                let beta = 0.375 + 0.25 * (TAU / valence).cos();
                (edges, &[], (0.625 - beta * beta) / valence)
            }
            // Catmull and Clark (1978), in terms of the old neighbours and the new face points.
            Rule::Smooth => (edges, faces, 1.0 / (valence * valence)),
        };

        let others = (edges.len() + faces.len()) as f32 * weight;
        self.stencils.add(point, share * (1.0 - others));
        for &edge in edges {
            self.stencils.add(self.level.across(edge, point), share * weight);
        }
        for &face in faces {
            self.stencils.add(self.level.point_count() as u32 + face, share * weight);
        }
    }
}
