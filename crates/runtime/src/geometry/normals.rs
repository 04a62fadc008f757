//! The normals of meshes that move: smooth ones are worked out anew, and authored ones are rotated.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use glam::Vec3;
use primrow_bridge::geometry::{ContentId, Faces, Interpolation, Normals, Shape, fans};
use primrow_gpu::{Address, Block, Gpu, Kernel};

use super::ShapeRow;
use crate::{Jobs, Result};

primrow_shaders::record!(pub(super) struct NormalJob, "runtime/normals.wgsl");

/// What one mesh needs for its normals.
pub(super) struct Shading {
    pub normals: Block,
    fans: Arc<Block>,
    side: f32,
    /// How the normals were authored, if they were.
    authored: Option<Interpolation>,
    /// For uniform and constant normals, the point that each rotates with.
    anchors: Block,
}

impl Shading {
    pub fn add_job(&self, jobs: &mut Jobs<NormalJob>, rest: &ShapeRow, points: Address) {
        let job = NormalJob {
            points,
            fans: self.fans.address(),
            normals: self.normals.address(),
            count: self.normals.words() / 3,
            side: self.side,
            rest_points: rest.points,
            rest_normals: if self.authored.is_some() { rest.normals } else { 0 },
            anchors: match self.authored {
                Some(Interpolation::FaceVarying) => rest.corner_points,
                _ => self.anchors.address(),
            },
        };
        jobs.push(job, job.count);
    }
}

pub(super) struct NormalPass {
    pub kernel: Kernel,
    /// By the faces' starts and corners, and the number of points.
    fans: HashMap<(ContentId, ContentId, u32), Weak<Block>>,
}

impl NormalPass {
    pub fn new() -> Self {
        Self { kernel: Kernel::new(&primrow_shaders::runtime::NORMALS), fans: HashMap::default() }
    }

    /// What `shape` needs, unless it has no normals that can follow its points.
    pub fn prepare(&mut self, gpu: &Gpu, shape: &Shape) -> Result<Option<Shading>> {
        let Some(mesh) = shape.mesh() else { return Ok(None) };
        let authored = match &mesh.normals {
            Normals::Smooth(_) => None,
            Normals::Authored(normals) if shape.points().is_some() => Some(normals.interpolation),
            _ => return Ok(None),
        };

        let faces = &mesh.faces;
        let corners = mesh.faces.corner_points();
        let anchor = |corner: usize| corners.get(corner).copied().unwrap_or(0);
        let anchors = match authored {
            Some(Interpolation::Constant) => vec![anchor(0)],
            Some(Interpolation::Uniform) => faces.ranges().map(|face| anchor(face.start)).collect(),
            _ => Vec::new(),
        };
        let count = match authored {
            Some(Interpolation::Constant | Interpolation::Uniform) => anchors.len(),
            Some(Interpolation::FaceVarying) => corners.len(),
            _ => shape.point_count() as usize,
        };
        Ok(Some(Shading {
            normals: gpu.allocate_for::<Vec3>(count)?,
            fans: self.fans_of(gpu, faces, shape.point_count())?,
            side: if faces.is_left_handed() { -1.0 } else { 1.0 },
            authored,
            anchors: gpu.upload(&anchors)?,
        }))
    }

    /// The same, if `shape` leaves its smooth normals to the device even where nothing deforms it.
    pub fn prepare_deferred(&mut self, gpu: &Gpu, shape: &Shape) -> Result<Option<Shading>> {
        match shape.mesh().map(|mesh| &mesh.normals) {
            Some(Normals::Smooth(normals)) if normals.is_deferred() => self.prepare(gpu, shape),
            _ => Ok(None),
        }
    }

    pub fn forget_unused(&mut self) {
        self.fans.retain(|_, block| block.strong_count() > 0);
    }

    pub fn fans_of(&mut self, gpu: &Gpu, faces: &Faces, points: u32) -> Result<Arc<Block>> {
        let key = (faces.starts().id(), faces.corner_points().id(), points);
        if let Some(block) = self.fans.get(&key).and_then(Weak::upgrade) {
            return Ok(block);
        }
        let block = Arc::new(gpu.upload(&fans(faces, points as usize))?);
        self.fans.insert(key, Arc::downgrade(&block));
        Ok(block)
    }
}
