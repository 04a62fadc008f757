//! One shape's place in the heap.

use std::sync::Arc;

use primrow_bridge::geometry::{Normals, Shape};
use primrow_gpu::{Address, Block, Gpu};
use primrow_scene::Path;
use smallvec::SmallVec;

use super::boxes::DeviceBox;
use super::normals::Shading;
use super::pool::{Piece, Pool};
use super::tangents::Tangents;
use super::{Overlay, ShapeRow};
use crate::Result;

/// Triangles of one shape that have one material and lie in one page, so one draw takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Triangles {
    /// Three `u32` for each, counter-clockwise from the front. They index the shape's corners if
    /// it has [`ShapeRow::corner_points`], and else its points.
    pub indices: Address,
    /// The number of triangles.
    pub count: u32,
    /// Their material: a subset's, or else the shape's. There may be no such prim.
    pub material: Option<Path>,
}

pub(super) struct Resident {
    pub shape: Arc<Shape>,
    /// The row as authored.
    pub authored: ShapeRow,
    pub triangles: SmallVec<[Triangles; 1]>,
    /// Where each of the shape's named primvars is.
    pub primvars: Box<[Address]>,
    /// The authored smooth normals, if they are computed on the device and not uploaded.
    pub shading: Option<Box<Shading>>,
    /// Whether all its arrays have arrived.
    pub is_whole: bool,
    /// The frame in which it came with no predecessor, and so with no previous points.
    pub born: u32,
    pub previous_points: Address,
    pub output: Option<Box<DeformedArrays>>,
    pub overlay: Option<Box<Overlay>>,
    pub tangents: Option<Box<Tangents>>,
}

/// What a deformed shape has in place of its authored arrays.
pub(super) struct DeformedArrays {
    pub points: Block,
    /// The other points, where the previous frame's are kept.
    pub spare: Block,
    pub bounds: DeviceBox,
    pub shading: Option<Shading>,
    /// Set from a redirect to the end of that resolve: whether the deformer grows the bounds.
    pub pending: Option<bool>,
}

impl DeformedArrays {
    fn show_in(&self, row: &mut ShapeRow) {
        row.points = self.points.address();
        row.deformed_bounds = self.bounds.address;
        if let Some(shading) = &self.shading {
            row.normals = shading.normals.address();
        }
    }
}

/// Picks the field of a row that says where an array is.
type Field = fn(&mut ShapeRow) -> &mut Address;

impl Resident {
    /// Takes a share in each array of `shape`, and uploads those that `budget` covers. `shading`
    /// stands in for its normals.
    pub fn hold(
        shape: &Arc<Shape>,
        shading: Option<Shading>,
        gpu: &Gpu,
        pool: &mut Pool,
        budget: &mut u64,
    ) -> Result<Self> {
        let mut authored = ShapeRow::describing(shape);
        authored.normals = shading.as_ref().map_or(0, |shading| shading.normals.address());
        for (field, piece) in arrays(shape, shading.is_none()) {
            *field(&mut authored) = pool.hold(gpu, piece, budget)?;
        }
        let mut triangles = SmallVec::new();
        for (material, piece) in indices(shape, gpu) {
            let indices = pool.hold(gpu, piece, budget)?;
            let count = piece.words.len() as u32 / 3;
            triangles.push(Triangles { indices, count, material });
        }
        let primvars = named_primvars(shape).map(|piece| pool.hold(gpu, piece, budget));
        let primvars = primvars.collect::<Result<_>>()?;
        let shape = shape.clone();
        Ok(Self {
            shape,
            authored,
            triangles,
            primvars,
            shading: shading.map(Box::new),
            is_whole: false,
            born: 0,
            previous_points: 0,
            output: None,
            overlay: None,
            tangents: None,
        })
    }

    /// Uploads as much of what is missing as `budget` covers.
    pub fn send(&mut self, gpu: &Gpu, pool: &mut Pool, budget: &mut u64) -> Result<()> {
        for piece in self.pieces(gpu) {
            if !pool.send(gpu, piece, budget)? {
                return Ok(());
            }
        }
        self.is_whole = true;
        Ok(())
    }

    pub fn release(self, gpu: &Gpu, pool: &mut Pool) {
        self.pieces(gpu).for_each(|piece| pool.release(piece));
    }

    /// The row to draw from.
    pub fn row(&self) -> ShapeRow {
        let mut row = self.authored;
        if let Some(output) = &self.output {
            output.show_in(&mut row);
        }
        if let Some(overlay) = &self.overlay {
            overlay.show_in(&mut row);
        }
        let has_moved = self.previous_points != 0;
        row.previous_points = if has_moved { self.previous_points } else { row.points };
        if self.is_whole && row.points != 0 { row } else { ShapeRow::default() }
    }

    fn pieces(&self, gpu: &Gpu) -> impl Iterator<Item = Piece<'_>> {
        let arrays = arrays(&self.shape, self.shading.is_none()).map(|array| array.1);
        let indices = indices(&self.shape, gpu).map(|indices| indices.1);
        arrays.chain(indices).chain(named_primvars(&self.shape))
    }
}

fn named_primvars(shape: &Shape) -> impl Iterator<Item = Piece<'_>> {
    shape.primvars().iter().map(|primvar| Piece::whole(&primvar.numbers))
}

fn arrays(shape: &Shape, with_normals: bool) -> impl Iterator<Item = (Field, Piece<'_>)> {
    let normals = shape.mesh().filter(|_| with_normals).and_then(|mesh| match &mesh.normals {
        Normals::Flat => None,
        Normals::Smooth(normals) => Some(normals),
        Normals::Authored(normals) => Some(&normals.values),
    });
    let normals = normals.or(shape.ribbon_normals().map(|normals| &normals.values));
    let corners = shape.mesh().filter(|mesh| mesh.by_corner).map(|mesh| &mesh.faces);
    let all: [(Field, _); 9] = [
        (|row| &mut row.points, shape.points().map(Piece::whole)),
        (|row| &mut row.normals, normals.map(Piece::whole)),
        (|row| &mut row.uvs, shape.uvs().map(|uvs| Piece::whole(&uvs.values))),
        (|row| &mut row.colors, shape.colors().map(|colors| Piece::whole(&colors.values))),
        (|row| &mut row.opacities, shape.opacities().map(|alpha| Piece::whole(&alpha.values))),
        (|row| &mut row.widths, shape.widths().map(|widths| Piece::whole(&widths.values))),
        (|row| &mut row.corner_points, corners.map(|faces| Piece::whole(faces.corner_points()))),
        (|row| &mut row.corner_faces, corners.map(|faces| Piece::whole(faces.corner_faces()))),
        (|row| &mut row.curve_starts, shape.curves().map(|curves| Piece::whole(curves.starts()))),
    ];
    all.into_iter().filter_map(|(field, piece)| Some((field, piece?)))
}

/// An index buffer is bound within one page, so larger submeshes are split between triangles.
fn indices<'a>(shape: &'a Shape, gpu: &Gpu) -> impl Iterator<Item = (Option<Path>, Piece<'a>)> {
    let words = gpu.page_words() as usize / 3 * 3;
    shape.mesh().into_iter().flat_map(|mesh| &mesh.submeshes).flat_map(move |submesh| {
        let material = submesh.material.or(shape.material());
        Piece::whole(&submesh.triangles).split(words).map(move |piece| (material, piece))
    })
}
