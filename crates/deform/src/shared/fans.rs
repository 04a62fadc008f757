//! The faces around each point of a mesh, from which kernels work out smooth normals.

use std::sync::Arc;

use primrow_bridge::geometry::{Faces, Shape};
use primrow_gpu::{Address, Block, Result};

use crate::contract::{Run, to_gpu_error};

/// The faces around each point of a mesh, for `fan_normal` of `runtime/fan.wgsl`.
pub(crate) struct Fans {
    faces: Arc<Faces>,
    points: u32,
    block: Option<Arc<Block>>,
}

impl PartialEq for Fans {
    fn eq(&self, other: &Self) -> bool {
        let key =
            |fans: &Self| (fans.faces.starts().id(), fans.faces.corner_points().id(), fans.points);
        key(self) == key(other) && self.side() == other.side()
    }
}

impl Fans {
    /// None unless `shape` is a mesh.
    pub fn of(shape: &Shape, previous: Option<&Self>) -> Option<Self> {
        let fans =
            Self { faces: shape.mesh()?.faces.clone(), points: shape.point_count(), block: None };
        Some(Self {
            block: previous.filter(|&old| *old == fans).and_then(|old| old.block.clone()),
            ..fans
        })
    }

    /// The sign that makes a fan's normal face the front.
    pub fn side(&self) -> f32 {
        if self.faces.is_left_handed() { -1.0 } else { 1.0 }
    }

    pub fn address(&mut self, cx: &mut Run<'_>) -> Result<Address> {
        let block = cx.geometry.fans(&self.faces, self.points).map_err(to_gpu_error)?;
        Ok(self.block.insert(block).address())
    }
}
