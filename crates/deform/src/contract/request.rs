//! What a prim asks for: a link, its position in the chain, and its inputs.

use primrow_scene::{Path, Token};

/// A link's position in its prim's chain. Lower goes first, and equals go in the order found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order(pub i32);

impl Order {
    /// Blend shapes and joints.
    pub const SKINNING: Self = Self(0);
    /// A host's points replace the skin's. The skin stays in the chain, since hair that is bound on
    /// load takes its rest from it.
    pub(crate) const HOST_POINTS: Self = Self(500);
    /// Strands move with their targets.
    pub const HAIR: Self = Self(1000);
    /// Strands swing.
    pub const SIMULATION: Self = Self(2000);
    /// Guides make or drive other strands.
    pub const GUIDES: Self = Self(3000);
    /// Refinement comes last.
    pub const SUBDIVISION: Self = Self(1 << 30);

    /// The order of the link that is entry `index` of `primrow:deformers`.
    pub const fn listed(index: u16) -> Self {
        Self(10_000 + index as i32)
    }
}

/// A link that a prim asks for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// Its position in the chain.
    pub order: Order,
    /// What tells it from the prim's other links of this kind.
    pub name: Token,
    /// The other gprims whose deformed points it reads.
    pub inputs: Vec<Path>,
}

impl Request {
    /// A link with no name and no inputs.
    pub fn new(order: Order) -> Self {
        Self { order, name: Token::EMPTY, inputs: Vec::new() }
    }

    /// This request with a [`name`](Self::name).
    #[must_use]
    pub fn named(self, name: Token) -> Self {
        Self { name, ..self }
    }

    /// This request with [`inputs`](Self::inputs).
    #[must_use]
    pub fn reading(self, inputs: &[Path]) -> Self {
        Self { inputs: inputs.to_vec(), ..self }
    }
}
