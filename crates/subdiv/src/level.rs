//! The topology of one level, and how the next follows from it.
//!
//! Points and faces are numbered as OpenSubdiv numbers them. A child has its parent's points, then
//! one for each face (except in Loop's scheme), then one for each edge.

use std::ops::Range;

use crate::Scheme;
use crate::lists::Lists;

/// The sharpness that never wears off.
pub(crate) const INFINITE: f32 = 10.0;

/// A crease with less sharpness left than this is rounded within one refined face.
pub(crate) const SHARP: f32 = 1.0;

/// What is left of a sharpness one level on.
pub(crate) fn decremented(sharpness: f32) -> f32 {
    if sharpness >= INFINITE { INFINITE } else { (sharpness - 1.0).max(0.0) }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    /// The first corner of each face, and then the number of corners.
    pub starts: Vec<u32>,
    pub corner_points: Vec<u32>,
    /// The edge from each corner to the next.
    pub corner_edges: Vec<u32>,
    pub edge_points: Vec<[u32; 2]>,
    pub edge_sharpness: Vec<f32>,
    pub point_sharpness: Vec<f32>,
}

impl Level {
    pub fn point_count(&self) -> usize {
        self.point_sharpness.len()
    }

    pub fn face_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn corners(&self, face: usize) -> Range<usize> {
        self.starts[face] as usize..self.starts[face + 1] as usize
    }

    pub fn faces(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        (0..self.face_count()).map(|face| self.corners(face))
    }

    /// The faces that each of `len` points or edges belongs to, given the one at each corner.
    pub fn faces_of(&self, len: usize, at_corners: &[u32]) -> Lists {
        let faces = self.faces().zip(0..);
        let pairs =
            faces.flat_map(|(corners, face)| at_corners[corners].iter().map(move |&at| (at, face)));
        Lists::group(len, pairs)
    }

    pub fn edges_of_points(&self) -> Lists {
        let edges = self.edge_points.iter().zip(0..);
        Lists::group(self.point_count(), edges.flat_map(|(&[a, b], edge)| [(a, edge), (b, edge)]))
    }

    /// The end of `edge` that is not `point`.
    pub fn across(&self, edge: u32, point: u32) -> u32 {
        let [a, b] = self.edge_points[edge as usize];
        if a == point { b } else { a }
    }

    /// The child's points that lie on faces.
    pub fn face_points(&self, scheme: Scheme) -> Range<u32> {
        let count = if scheme == Scheme::Loop { 0 } else { self.face_count() };
        self.point_count() as u32..(self.point_count() + count) as u32
    }

    /// The next level.
    pub fn child(&self, scheme: Scheme) -> Self {
        let first_edge_point = self.face_points(scheme).end;
        let corner_points = self.child_corner_points(scheme);
        let size = if scheme == Scheme::Loop { 3 } else { 4 };
        let starts = (0..=corner_points.len() as u32).step_by(size).collect();
        let mut child = Self { starts, corner_points, ..Self::default() };

        // Each corner makes an edge inside its face, and then each edge makes two halves.
        for (face, corners) in self.faces().enumerate() {
            let on_edge = |corner: usize| first_edge_point + self.corner_edges[corner];
            for (before, corner) in with_previous(corners.clone()) {
                let halves = [corner, before].map(|edge_at| self.half(edge_at, edge_at == corner));
                let [inner, inner_before] = [corner as u32, before as u32];
                let (points, edges) = match scheme {
                    Scheme::Loop => {
                        ([on_edge(corner), on_edge(before)], &[halves[0], inner, halves[1]][..])
                    }
                    _ => {
                        let center = (self.point_count() + face) as u32;
                        (
                            [center, on_edge(corner)],
                            &[halves[0], inner, inner_before, halves[1]][..],
                        )
                    }
                };
                child.edge_points.push(points);
                push_rotated(&mut child.corner_edges, edges, corner, &corners);
            }
            if scheme == Scheme::Loop {
                child.corner_edges.extend([2, 0, 1].map(|k| corners.start as u32 + k));
            }
        }
        child.edge_sharpness.resize(child.edge_points.len(), 0.0);
        for (&[a, b], middle) in self.edge_points.iter().zip(first_edge_point..) {
            child.edge_points.extend([[middle, a], [middle, b]]);
        }
        child.edge_sharpness.extend(self.edge_sharpness.iter().flat_map(|&s| [decremented(s); 2]));
        child.point_sharpness.extend(self.point_sharpness.iter().map(|&s| decremented(s)));
        child.point_sharpness.resize(first_edge_point as usize + self.edge_points.len(), 0.0);
        child
    }

    /// The faces of the next level, which are all that the last one needs.
    pub fn child_corner_points(&self, scheme: Scheme) -> Vec<u32> {
        let first_edge_point = self.face_points(scheme).end;
        let on_edge = |corner: usize| first_edge_point + self.corner_edges[corner];
        let mut all = Vec::with_capacity(4 * self.corner_points.len());
        for (face, corners) in self.faces().enumerate() {
            let center = (self.point_count() + face) as u32;
            for (before, corner) in with_previous(corners.clone()) {
                let point = self.corner_points[corner];
                let ahead = on_edge(corner);
                let behind = on_edge(before);
                match scheme {
                    Scheme::Loop => {
                        push_rotated(&mut all, &[point, ahead, behind], corner, &corners)
                    }
                    _ => push_rotated(&mut all, &[point, ahead, center, behind], corner, &corners),
                }
            }
            if scheme == Scheme::Loop {
                all.extend([1, 2, 0].map(|k| on_edge(corners.start + k)));
            }
        }
        all
    }

    /// The child's edge that is the first or second half of the edge that leaves `corner`.
    fn half(&self, corner: usize, is_first: bool) -> u32 {
        let edge = self.corner_edges[corner];
        let runs_along = self.edge_points[edge as usize][0] == self.corner_points[corner];
        // The halves come after the inner edges, of which there is one for each corner.
        self.corner_points.len() as u32 + 2 * edge + u32::from(runs_along != is_first)
    }
}

/// Each corner of a face, after the one before it.
pub(crate) fn with_previous(corners: Range<usize>) -> impl Iterator<Item = (usize, usize)> + Clone {
    std::iter::once(corners.end - 1).chain(corners.clone()).zip(corners)
}

/// Adds the face at `corner`. One with its parent's number of sides is rotated to lie as that does.
fn push_rotated(all: &mut Vec<u32>, face: &[u32], corner: usize, parent: &Range<usize>) {
    let shift = if parent.len() == face.len() { corner - parent.start } else { 0 };
    let (head, tail) = face.split_at(face.len() - shift);
    all.extend(tail.iter().chain(head));
}
