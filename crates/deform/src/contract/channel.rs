//! Arrays on the device that travel down a chain with the points.

use std::sync::Arc;

use primrow_scene::schema::rig;
use primrow_scene::{Field, Token};

use super::memory::Scratch;

/// What an array holds. A link finds the latest of each that an earlier link wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    /// An array under a name that the scene or the program chose. A weight map has its own name,
    /// and holds an `f32` for each point.
    Named(Token),
    /// The colours of the weight map of this name: a `vec3f` for each point.
    MapColors(Token),
    /// How much of an effect each strand shows: an `f32` for each strand.
    StrandWeights(StrandEffect),
    /// The colours to draw: a `vec3f` for each point.
    Colors,
    /// The normals to draw: a `vec3f` for each corner of a mesh.
    Normals,
    /// The widths to draw curves with. The link that writes them exports their layout.
    Widths,
}

/// What a weight map can control on each strand of hair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StrandEffect {
    Length,
    Width,
    Simulation,
}

impl StrandEffect {
    pub const ALL: [Self; 3] = [Self::Length, Self::Width, Self::Simulation];

    /// The property that names the effect's map.
    pub fn map_field(self) -> Field<Token> {
        match self {
            Self::Length => rig::HAIR_LENGTH_WEIGHTS,
            Self::Width => rig::HAIR_WIDTH_WEIGHTS,
            Self::Simulation => rig::HAIR_SIM_WEIGHTS,
        }
    }
}

/// Channels with their memory, in the order in which they were written.
pub(crate) type Channels = Vec<(Channel, Arc<Scratch>)>;
