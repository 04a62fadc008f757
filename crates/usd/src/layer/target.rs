//! What relationships, connections and class arcs point at.

use primrow_scene::{Path, Token};

/// A prim or a property that something points at. Its path has no variants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub prim: Path,
    pub property: Option<Token>,
}
