//! A mesh's topology and tags, and the stencils that follow from them.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use primrow_bridge::geometry::{Content, ContentId, Faces, Shape};
use primrow_gpu::{Address, Block, Gpu, Result};
use primrow_scene::schema::{mesh, weights};
use primrow_scene::{Array, Container, Token};
use primrow_subdiv::{Boundary, Cage, Refinement, Scheme};

use super::creases;
use super::error::Error;
use crate::shared::upload::Upload;

pub(super) struct Topology {
    faces: Arc<Faces>,
    counts: Array<i32>,
    point_count: usize,
    scheme: Scheme,
    boundary: Boundary,
    smooth_triangles: bool,
    holes: Array<i32>,
    crease_indices: Array<i32>,
    crease_lengths: Array<i32>,
    crease_sharpnesses: Array<f32>,
    corner_indices: Array<i32>,
    corner_sharpnesses: Array<f32>,
}

/// Equal for equal topologies.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    point_count: usize,
    scheme: u8,
    boundary: u8,
    smooth_triangles: bool,
    arrays: [ContentId; 8],
}

impl Topology {
    pub fn read(data: &Container, shape: &Shape) -> Result<Self, Error> {
        let scheme = match data.get(mesh::SUBDIVISION_SCHEME).unwrap_or(mesh::CATMULL_CLARK) {
            mesh::CATMULL_CLARK => Scheme::CatmullClark,
            mesh::LOOP => Scheme::Loop,
            mesh::BILINEAR => Scheme::Bilinear,
            other => return Err(Error::UnknownScheme(other)),
        };
        let boundary = match data.get(mesh::INTERPOLATE_BOUNDARY).map(Token::as_str) {
            Some("none") => Boundary::None,
            Some("edgeOnly") => Boundary::EdgeOnly,
            _ => Boundary::EdgeAndCorner,
        };
        Ok(Self {
            faces: shape.mesh().ok_or(Error::NotMesh)?.faces.clone(),
            counts: data.get(mesh::FACE_VERTEX_COUNTS).unwrap_or_default(),
            point_count: shape.point_count() as usize,
            scheme,
            boundary,
            smooth_triangles: data.get(mesh::TRIANGLE_SUBDIVISION_RULE) == Some(weights::SMOOTH),
            holes: data.get(mesh::HOLE_INDICES).unwrap_or_default(),
            crease_indices: data.get(mesh::CREASE_INDICES).unwrap_or_default(),
            crease_lengths: data.get(mesh::CREASE_LENGTHS).unwrap_or_default(),
            crease_sharpnesses: data.get(mesh::CREASE_SHARPNESSES).unwrap_or_default(),
            corner_indices: data.get(mesh::CORNER_INDICES).unwrap_or_default(),
            corner_sharpnesses: data.get(mesh::CORNER_SHARPNESSES).unwrap_or_default(),
        })
    }

    pub fn cage(&self) -> Cage<'_> {
        let mut cage = Cage::new(
            self.point_count,
            &self.counts,
            bytemuck::cast_slice(self.faces.corner_points()),
        );
        cage.scheme = self.scheme;
        cage.boundary = self.boundary;
        cage.smooth_triangles = self.smooth_triangles;
        cage.holes = &self.holes;
        cage.crease_indices = &self.crease_indices;
        cage.crease_lengths = &self.crease_lengths;
        cage.crease_sharpnesses = &self.crease_sharpnesses;
        cage.corner_indices = &self.corner_indices;
        cage.corner_sharpnesses = &self.corner_sharpnesses;
        cage
    }

    /// The faces after `level` refinements, of which there is at least one.
    pub fn refined_faces(&self, level: u32) -> usize {
        let first = match self.scheme {
            Scheme::Loop => 4 * self.counts.len(),
            _ => self.faces.corner_points().len(),
        };
        // Each later level splits every face in four.
        first << (2 * (level - 1))
    }

    pub fn key(&self) -> Key {
        Key {
            point_count: self.point_count,
            scheme: self.scheme as u8,
            boundary: self.boundary as u8,
            smooth_triangles: self.smooth_triangles,
            arrays: [
                self.faces.starts().id(),
                self.faces.corner_points().id(),
                Content::new(self.holes.clone()).id(),
                Content::new(self.crease_indices.clone()).id(),
                Content::new(self.crease_lengths.clone()).id(),
                Content::new(self.crease_sharpnesses.clone()).id(),
                Content::new(self.corner_indices.clone()).id(),
                Content::new(self.corner_sharpnesses.clone()).id(),
            ],
        }
    }
}

/// The refinement of one topology. The first link to need it builds it, and the others wait.
#[derive(Default)]
pub(super) struct Refined {
    refinement: OnceLock<Result<Arc<Refinement>, primrow_subdiv::Error>>,
    sectors: OnceLock<Option<Upload<u32>>>,
    /// The starts and the terms of each level.
    blocks: Mutex<Vec<[Block; 2]>>,
}

impl Refined {
    pub fn build(&self, topology: &Topology, level: u32) -> Result<&Arc<Refinement>, Error> {
        let build = || Refinement::new(&topology.cage(), level).map(Arc::new);
        self.refinement.get_or_init(build).as_ref().map_err(|error| error.clone().into())
    }

    pub fn get(&self) -> Option<&Arc<Refinement>> {
        self.refinement.get()?.as_ref().ok()
    }

    /// Which corners share a normal, unless all at each point do.
    pub fn sectors(&self) -> Option<&Upload<u32>> {
        let refinement = self.get()?;
        self.sectors.get_or_init(|| creases::table(refinement).map(Upload::new)).as_ref()
    }

    /// The addresses of each level's starts and terms.
    pub fn tables(&self, gpu: &Gpu) -> Result<Vec<[Address; 2]>> {
        let mut blocks = self.blocks.lock();
        for stencils in self.get().iter().flat_map(|all| all.levels()).skip(blocks.len()) {
            blocks.push([gpu.upload(stencils.starts())?, gpu.upload(stencils.terms())?]);
        }
        Ok(blocks.iter().map(|pair| pair.each_ref().map(Block::address)).collect())
    }
}
