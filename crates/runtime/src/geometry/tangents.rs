//! The tangents of meshes, for hosts that ask. They follow the points and normals as drawn.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec4};
use primrow_bridge::geometry::{ContentId, Interpolation, Mesh, Normals, Shape};
use primrow_gpu::{Address, Block, Gpu, Kernel};
use primrow_scene::read::network::texcoord;

use super::ShapeRow;
use crate::{Jobs, Result};

/// Edges whose coordinates span an angle with a lesser sine than this give mostly rounding.
const LEAST_SINE: f32 = 1e-4;

/// How many corners back to look for an edge that is not in line with the next.
const LOOK_BACK: usize = 8;

primrow_shaders::record!(pub(super) struct TangentJob, "runtime/tangents.wgsl");
primrow_shaders::record!(struct Wedge, "runtime/tangents.wgsl");

/// One mesh's tangents.
pub(super) struct Tangents {
    pub values: Block,
    table: Arc<Block>,
}

/// The texture coordinates that a shape's tangents follow.
#[derive(Clone, Copy)]
pub(crate) struct Coordinates<'a> {
    pub values: &'a [Vec2],
    pub interpolation: Interpolation,
    id: ContentId,
    /// Their index among the shape's named primvars, unless they are its `uvs`.
    pub named: Option<usize>,
}

impl<'a> Coordinates<'a> {
    /// Those that the materials' textures read first, or else the prim's first set.
    pub fn of(shape: &'a Shape) -> Option<Self> {
        if let Some(uvs) = shape.uvs() {
            let id = uvs.values.id();
            return Some(Self {
                values: &uvs.values,
                interpolation: uvs.interpolation,
                id,
                named: None,
            });
        }
        let first = texcoord(0);
        let index = shape.primvars().iter().position(|it| it.name == first && it.size == 2)?;
        let primvar = &shape.primvars()[index];
        Some(Self {
            values: bytemuck::cast_slice(&primvar.numbers),
            interpolation: primvar.interpolation,
            id: primvar.numbers.id(),
            named: Some(index),
        })
    }
}

/// All that a table is made from.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    arrays: [ContentId; 3],
    authored_normals: Option<(ContentId, Interpolation)>,
    is_flat: bool,
    by_corner: bool,
    interpolation: Interpolation,
    point_count: u32,
}

pub(super) struct TangentPass {
    pub kernel: Kernel,
    tables: HashMap<Key, Weak<Block>>,
}

impl TangentPass {
    pub fn new() -> Self {
        Self {
            kernel: Kernel::new(&primrow_shaders::runtime::TANGENTS),
            tables: HashMap::default(),
        }
    }

    /// What `shape` needs, if it is a mesh with texture coordinates.
    pub fn prepare(&mut self, gpu: &Gpu, shape: &Shape) -> Result<Option<Tangents>> {
        let Some((mesh, uvs)) = shape.mesh().zip(Coordinates::of(shape)) else { return Ok(None) };
        let corners = mesh.faces.corner_points();
        let key = Key {
            arrays: [mesh.faces.starts().id(), corners.id(), uvs.id],
            authored_normals: match &mesh.normals {
                Normals::Authored(it) if mesh.by_corner => Some((it.values.id(), it.interpolation)),
                _ => None,
            },
            is_flat: mesh.normals == Normals::Flat,
            by_corner: mesh.by_corner,
            interpolation: uvs.interpolation,
            point_count: shape.point_count(),
        };
        let vertices = if mesh.by_corner { corners.len() } else { shape.point_count() as usize };
        let table = match self.tables.get(&key).and_then(Weak::upgrade) {
            Some(table) => table,
            None => Arc::new(gpu.upload(&table(mesh, uvs, vertices))?),
        };
        self.tables.insert(key, Arc::downgrade(&table));
        Ok(Some(Tangents { values: gpu.allocate_for::<Vec4>(vertices)?, table }))
    }

    pub fn forget_unused(&mut self) {
        self.tables.retain(|_, table| table.strong_count() > 0);
    }
}

impl Tangents {
    pub fn add_job(&self, jobs: &mut Jobs<TangentJob>, shape: &Shape, row: &ShapeRow) {
        let interpolation = row.interpolation(ShapeRow::NORMALS);
        let normal_indices: Address = match interpolation {
            Interpolation::Uniform => row.corner_faces,
            Interpolation::Vertex | Interpolation::Varying => row.corner_points,
            Interpolation::Constant | Interpolation::FaceVarying => 0,
        };
        let is_left_handed = shape.mesh().is_some_and(|mesh| mesh.faces.is_left_handed());
        let job = TangentJob {
            table: self.table.address(),
            points: row.points,
            corner_points: row.corner_points,
            normals: row.normals,
            normal_indices,
            normal_step: (interpolation != Interpolation::Constant).into(),
            side: if is_left_handed { -1.0 } else { 1.0 },
            tangents: self.values.address(),
        };
        jobs.push(job, self.values.words() / 4);
    }
}

/// For each vertex, the offset and the number of the wedges that it shares; and then those.
///
/// Corners at a point share their wedges unless a seam, a mirror or a hard edge parts them.
fn table(mesh: &Mesh, uvs: Coordinates<'_>, vertices: usize) -> Vec<u32> {
    let points = mesh.faces.corner_points();
    let index = |interpolation, face: usize, corner: usize| match interpolation {
        Interpolation::Constant => 0,
        Interpolation::Uniform => face,
        Interpolation::Vertex | Interpolation::Varying => points[corner] as usize,
        Interpolation::FaceVarying => corner,
    };

    let mut wedges = Vec::with_capacity(points.len());
    for (face, corners) in mesh.faces.ranges().enumerate().filter(|(_, it)| it.len() >= 3) {
        let uv = |corner| uvs.values[index(uvs.interpolation, face, corner)];
        let step = |corner: usize, by: usize| {
            corners.start + (corner - corners.start + by) % corners.len()
        };
        let from_first = |corner| uv(corner) - uv(corners.start);
        let area: f32 =
            corners.clone().map(|it| from_first(it).perp_dot(from_first(step(it, 1)))).sum();

        for corner in corners.clone() {
            let after = step(corner, 1);
            let wedge = |back: usize| {
                let before = step(corner, corners.len() - back);
                let [u_shares, v_shares] = shares(uv(before) - uv(corner), uv(after) - uv(corner))?;
                Some(Wedge { before: points[before], after: points[after], u_shares, v_shares })
            };
            let before = points[step(corner, corners.len() - 1)];
            let wedge = (1..corners.len().min(LOOK_BACK)).find_map(wedge);
            let wedge = wedge.unwrap_or(Wedge { before, after: points[after], ..Wedge::default() });

            let normal = match &mesh.normals {
                Normals::Flat => [face as u32; 3],
                Normals::Smooth(_) => [0; 3],
                Normals::Authored(it) => {
                    bytemuck::cast::<Vec3, _>(it.values[index(it.interpolation, face, corner)])
                }
            };
            let parting = (uv(corner).to_array().map(f32::to_bits), area < 0.0, normal);
            wedges.push(((points[corner], mesh.by_corner.then_some(parting)), corner, wedge));
        }
    }
    wedges.sort_by_key(|wedge| wedge.0);

    let mut words = vec![0; 2 * vertices];
    for shared in wedges.chunk_by(|a, b| a.0 == b.0) {
        let entry = [words.len() as u32, shared.len() as u32];
        for &((point, _), corner, wedge) in shared {
            let vertex = if mesh.by_corner { corner } else { point as usize };
            words[2 * vertex..][..2].copy_from_slice(&entry);
            words.extend(bytemuck::cast_slice::<_, u32>(&[wedge]));
        }
    }
    words
}

/// How much of two edges makes a step along u, and one along v, given the edges in those coordinates.
/// It is the inverse of their matrix, up to a positive factor.
fn shares(before: Vec2, after: Vec2) -> Option<[Vec2; 2]> {
    let size = before.abs().max(after.abs()).max_element();
    let before = before / size;
    let after = after / size;
    let determinant = before.perp_dot(after);
    let is_clear = determinant.abs() > LEAST_SINE * before.length() * after.length();
    let shares = [Vec2::new(after.y, -before.y), Vec2::new(-after.x, before.x)];
    is_clear.then(|| shares.map(|it| it * determinant.signum()))
}
