//! A primvar that a kernel reads at each point.

use std::sync::Arc;

use primrow_bridge::geometry::Shape;
use primrow_gpu::{Address, Result};
use primrow_scene::{Container, Token};

use super::values::{PrimvarError, Values, at_points, is_still};
use crate::compare::same_topology;
use crate::contract::{Run, Upstream};

/// A primvar with a value for each point, which is read and sent again only when it changes.
pub(crate) struct PointInput {
    pub values: Arc<Values>,
    name: Token,
    data: Container,
    shape: Arc<Shape>,
}

impl PointInput {
    pub fn read(
        prim: &Upstream<'_>,
        name: Token,
        previous: Option<&Self>,
    ) -> Result<Self, PrimvarError> {
        if !same_topology(prim.shape, prim.authored) {
            return Err(PrimvarError::OtherTopology(name));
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
