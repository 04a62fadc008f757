//! The first level: edges are found, and tags, boundaries and flaws become sharpness.

use foldhash::HashMap;

use crate::cage::runs;
use crate::level::{INFINITE, Level, with_previous};
use crate::{Boundary, Cage, Scheme};

/// How faces use an edge.
#[derive(Clone, Copy, Default)]
struct EdgeUse {
    along: u32,
    against: u32,
    is_degenerate: bool,
}

impl EdgeUse {
    fn is_boundary(self) -> bool {
        self.along + self.against == 1
    }

    fn is_manifold(self) -> bool {
        self.along <= 1 && self.against <= 1 && !self.is_degenerate
    }
}

/// What meets at a point.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Star {
    pub faces: u32,
    pub edges: u32,
    pub boundary_edges: u32,
    flawed_edges: u32,
    /// The groups of faces that are joined by edges.
    fans: u32,
}

impl Star {
    pub fn is_manifold(self) -> bool {
        self.flawed_edges == 0 && self.fans == 1
    }

    pub fn is_corner(self) -> bool {
        self.faces == 1 && self.edges == 2
    }

    /// Whether several sheets share a line through the point, which stays smooth along it.
    fn is_on_fin(self) -> bool {
        self.flawed_edges == 2 && self.boundary_edges == 0 && self.faces > self.edges
    }
}

/// A first level with what was found out about it.
pub(crate) struct Base {
    pub level: Level,
    pub stars: Vec<Star>,
    uses: Vec<EdgeUse>,
    edges: HashMap<[u32; 2], u32>,
}

impl Base {
    /// A level with nothing sharp.
    pub fn new(point_count: usize, starts: Vec<u32>, corner_points: Vec<u32>) -> Self {
        let point_sharpness = vec![0.0; point_count];
        let level = Level { starts, corner_points, point_sharpness, ..Level::default() };
        let mut base =
            Self { level, stars: Vec::new(), uses: Vec::new(), edges: HashMap::default() };
        base.find_edges();
        base.find_stars();
        base
    }

    /// The level of a checked cage, with its tags.
    pub fn of(cage: &Cage<'_>) -> Self {
        let mut starts = vec![0];
        let mut corner_points = Vec::with_capacity(cage.indices.len());
        for face in runs(cage.counts, cage.indices).filter(|face| face.len() >= 3) {
            corner_points.extend(face.iter().map(|&point| point as u32));
            starts.push(corner_points.len() as u32);
        }
        let mut base = Self::new(cage.point_count, starts, corner_points);

        let usable = |sharpness: f32| if sharpness > 0.0 { sharpness.min(INFINITE) } else { 0.0 };
        for ([a, b], sharpness) in cage.creased_edges() {
            if let Some(&edge) = base.edges.get(&[a.min(b), a.max(b)]) {
                base.level.edge_sharpness[edge as usize] = usable(sharpness);
            }
        }
        for (&point, &sharpness) in cage.corner_indices.iter().zip(cage.corner_sharpnesses) {
            base.level.point_sharpness[point as usize] = usable(sharpness);
        }
        base
    }

    /// For each face, whether the boundary rule makes it a hole. Ask before sharpening.
    pub fn boundary_holes(&self, cage: &Cage<'_>) -> Vec<bool> {
        let level = &self.level;
        let mut is_loose = vec![false; level.point_count()];
        if cage.boundary == Boundary::None && cage.scheme != Scheme::Bilinear {
            for (edge, points) in level.edge_points.iter().enumerate() {
                if self.uses[edge].is_boundary() && level.edge_sharpness[edge] < INFINITE {
                    points.iter().for_each(|&point| is_loose[point as usize] = true);
                }
            }
        }
        let touches = |points: &[u32]| points.iter().any(|&point| is_loose[point as usize]);
        level.faces().map(|corners| touches(&level.corner_points[corners])).collect()
    }

    /// Makes boundaries and all that is not manifold sharp, and corners too if asked.
    pub fn sharpen(&mut self, corners: bool) {
        for (sharpness, edge) in self.level.edge_sharpness.iter_mut().zip(&self.uses) {
            if edge.is_boundary() || !edge.is_manifold() {
                *sharpness = INFINITE;
            }
        }
        for (sharpness, star) in self.level.point_sharpness.iter_mut().zip(&self.stars) {
            if (corners && star.is_corner()) || !(star.is_manifold() || star.is_on_fin()) {
                *sharpness = INFINITE;
            }
        }
    }

    fn find_edges(&mut self) {
        let Self { level, uses, edges, .. } = self;
        edges.reserve(level.corner_points.len() / 2);
        for face in 0..level.face_count() {
            let points = &level.corner_points[level.corners(face)];
            for (&a, &b) in points.iter().zip(points.iter().cycle().skip(1)) {
                let next = uses.len() as u32;
                let edge =
                    if a == b { next } else { *edges.entry([a.min(b), a.max(b)]).or_insert(next) };
                if edge == next {
                    level.edge_points.push([a, b]);
                    uses.push(EdgeUse { is_degenerate: a == b, ..EdgeUse::default() });
                }
                let used = &mut uses[edge as usize];
                let runs_along = level.edge_points[edge as usize][0] == a;
                *if runs_along { &mut used.along } else { &mut used.against } += 1;
                level.corner_edges.push(edge);
            }
        }
        level.edge_sharpness = vec![0.0; uses.len()];
    }

    fn find_stars(&mut self) {
        let level = &self.level;
        self.stars = vec![Star::default(); level.point_count()];
        for (points, edge) in level.edge_points.iter().zip(&self.uses) {
            for &point in points {
                let star = &mut self.stars[point as usize];
                star.edges += 1;
                star.fans += 1;
                star.boundary_edges += u32::from(edge.is_boundary());
                star.flawed_edges += u32::from(!edge.is_manifold());
            }
        }

        // Each end of an edge starts as a fan of its own, and each corner joins two.
        let mut fans: Vec<usize> = (0..2 * level.edge_points.len()).collect();
        for (before, corner) in level.faces().flat_map(with_previous) {
            let point = level.corner_points[corner];
            let [a, b] = [before, corner].map(|corner| {
                let edge = level.corner_edges[corner] as usize;
                root(&mut fans, 2 * edge + usize::from(level.edge_points[edge][0] != point))
            });
            fans[a] = b;
            let star = &mut self.stars[point as usize];
            star.faces += 1;
            star.fans -= u32::from(a != b);
        }
    }
}

/// The representative of an item's set in a union-find forest, whose paths it halves on the way.
pub(crate) fn root(parents: &mut [usize], mut item: usize) -> usize {
    while parents[item] != item {
        parents[item] = parents[parents[item]];
        item = parents[item];
    }
    item
}
