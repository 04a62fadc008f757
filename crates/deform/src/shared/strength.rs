//! How strongly a deformer acts: a number for the whole prim, times a map's weight.

use primrow_gpu::Address;
use primrow_scene::schema::rig;
use primrow_scene::{Container, Field, Token};

use crate::contract::{Channel, Points, listed};

/// A deformer's number is infinite or NaN.
#[derive(Debug, thiserror::Error)]
#[error("its {name} is {value}")]
pub(crate) struct NotFinite {
    name: Token,
    value: f32,
}

#[derive(Clone)]
pub(crate) struct Strength {
    properties: Container,
    field: Field<f32>,
    /// The number at the current time.
    pub now: f32,
    /// The channel that holds the weights. With none, they are 1.
    weights: Option<Channel>,
}

impl Strength {
    /// The number `field` of a deformer's `properties`, by the map that its `weights` names.
    pub fn read(properties: &Container, field: Field<f32>) -> Result<Self, NotFinite> {
        let weights = listed::name(properties, rig::WEIGHTS).map(Channel::Named);
        Self::read_with(properties, field, weights)
    }

    /// The same with other weights.
    pub fn read_with(
        properties: &Container,
        field: Field<f32>,
        weights: Option<Channel>,
    ) -> Result<Self, NotFinite> {
        match properties.get(field).unwrap_or(1.0) {
            now if now.is_finite() => {
                Ok(Self { properties: properties.clone(), field, now, weights })
            }
            value => Err(NotFinite { name: field.name(), value }),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.now == other.now && self.weights == other.weights
    }

    /// The number at `offset`, and the address of the weights among `input`, which is null with no
    /// map. None if the map does not have `count` weights.
    pub fn at(&self, offset: f64, input: &Points, count: u32) -> Option<(f32, Address)> {
        let number = self.properties.get_at(self.field, offset).filter(|number| number.is_finite());
        let weights = self.weights.map_or(Some(0), |channel| input.find_sized(channel, count))?;
        Some((number.unwrap_or(self.now), weights))
    }
}
