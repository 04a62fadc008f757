//! What links read besides points: primvars and the surface around each point.

mod upload;
mod values;

use std::sync::Arc;

use primrow_bridge::geometry::{Faces, Shape};
use primrow_gpu::{Address, Block, Result};
use primrow_scene::{Container, Token};

pub(crate) use self::upload::Upload;
pub(crate) use self::values::{Values, at_points, find, is_still, same_topology};
use crate::{Run, Upstream};

/// A primvar with a value for each point, which is read and sent again only when it changes.
pub(crate) struct PointInput {
    pub values: Arc<Values>,
    name: Token,
    data: Container,
    shape: Arc<Shape>,
}

impl PointInput {
    pub fn read(prim: &Upstream<'_>, name: Token, previous: Option<&Self>) -> Result<Self, String> {
        if !same_topology(prim.shape, prim.authored) {
            return Err(format!(
                "the primvar {name:?} does not fit the points that earlier deformers made"
            ));
        }
        let previous =
            previous.filter(|old| old.name == name && same_topology(&old.shape, prim.shape));
        let values = match previous.filter(|old| is_still(&old.data, prim.data, name)) {
            Some(old) => old.values.clone(),
            None => at_points(prim.data, prim.shape, name, 0.0)?
                .or_kept(previous.map(|old| &old.values)),
        };
        Ok(Self { values, name, data: prim.data.clone(), shape: prim.shape.clone() })
    }

    /// The values at the run's time. The current ones stand in for any that don't fit.
    pub fn address(&self, cx: &mut Run<'_>) -> Result<Address> {
        let is_other = cx.offset() != 0.0 && !is_still(&self.data, &self.data, self.name);
        let sampled = is_other.then(|| at_points(&self.data, &self.shape, self.name, cx.offset()));
        match sampled {
            Some(Ok(values)) if values.width == self.values.width => cx.table(&values.numbers),
            _ => self.values.numbers.address(cx.gpu),
        }
    }
}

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

    /// What turns a fan's normal toward the front.
    pub fn side(&self) -> f32 {
        if self.faces.is_left_handed() { -1.0 } else { 1.0 }
    }

    pub fn address(&mut self, cx: &mut Run<'_>) -> Result<Address> {
        let block =
            cx.geometry.fans(&self.faces, self.points).map_err(crate::chain::from_runtime)?;
        Ok(self.block.insert(block).address())
    }
}
