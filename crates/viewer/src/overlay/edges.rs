//! The lines of shapes, as pairs of points. Shapes with one topology share them on the device.

use std::collections::HashMap;
use std::ops::Range;

use primrow::bridge::geometry::{ContentId, Faces, Shape, Topology};
use primrow::gpu::{Address, Block, Gpu, Result};

/// Past this, an even choice of strands stands for a groom. It is about a line to each pixel.
const MAX_STRAND_EDGES: u32 = 2_000_000;

pub type Edge = [u32; 2];

/// Bits 0 to 2 of a corner say whether it is at the high end of X, Y and Z.
pub const BOX: [Edge; 12] = [
    [0, 1],
    [2, 3],
    [4, 5],
    [6, 7],
    [0, 2],
    [1, 3],
    [4, 6],
    [5, 7],
    [0, 4],
    [1, 5],
    [2, 6],
    [3, 7],
];

/// Edges on the device.
#[derive(Clone, Copy)]
pub struct Edges {
    pub address: Address,
    pub count: u32,
}

impl Edges {
    pub fn of(block: &Block) -> Self {
        Self { address: block.address(), count: block.words() / 2 }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Mesh([ContentId; 2]),
    Curves(ContentId),
    Points(u32),
}

#[derive(Default)]
pub struct EdgeCache {
    used: HashMap<Key, Block>,
    unused: HashMap<Key, Block>,
}

impl EdgeCache {
    /// Starts a round, and frees what the last one did not ask for.
    pub fn begin(&mut self) {
        self.unused = std::mem::take(&mut self.used);
    }

    pub fn get(&mut self, shape: &Shape, gpu: &Gpu) -> Result<Edges> {
        let key = match shape.topology() {
            Topology::Mesh(mesh) => {
                Key::Mesh([mesh.faces.starts().id(), mesh.faces.corner_points().id()])
            }
            Topology::Curves(curves) => Key::Curves(curves.starts().id()),
            Topology::Points => Key::Points(shape.point_count()),
        };
        if let Some(block) = self.used.get(&key) {
            return Ok(Edges::of(block));
        }
        let block = self.unused.remove(&key).map_or_else(|| gpu.upload(&of_shape(shape)), Ok)?;
        Ok(Edges::of(self.used.entry(key).or_insert(block)))
    }
}

fn of_shape(shape: &Shape) -> Vec<Edge> {
    match shape.topology() {
        Topology::Mesh(mesh) => of_faces(&mesh.faces),
        Topology::Curves(curves) => of_strands(curves.ranges(), shape.point_count()),
        Topology::Points => {
            let points = shape.point_count();
            dots((0..points).step_by(stride(points)))
        }
    }
}

/// The sides of the faces as they are authored, with no diagonals, and each once.
fn of_faces(faces: &Faces) -> Vec<Edge> {
    let mut edges = Vec::with_capacity(faces.corner_points().len());
    for face in faces.ranges().map(|corners| &faces.corner_points()[corners]) {
        let sides = face.iter().zip(face.iter().cycle().skip(1));
        edges.extend(sides.map(|(&from, &to)| [from.min(to), from.max(to)]));
    }
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// The lines between the control points of strands that have `points` in all.
pub fn of_strands(strands: impl Iterator<Item = Range<u32>>, points: u32) -> Vec<Edge> {
    let chosen = strands.step_by(stride(points));
    chosen.flat_map(|strand| strand.skip(1).map(|point| [point - 1, point])).collect()
}

pub fn dots(points: impl Iterator<Item = u32>) -> Vec<Edge> {
    points.map(|point| [point; 2]).collect()
}

fn stride(points: u32) -> usize {
    points.div_ceil(MAX_STRAND_EDGES).max(1) as usize
}
