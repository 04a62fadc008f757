//! What can be chosen about a scene.

use primrow_scene::{Path, Token};

/// How a scene is [opened](crate::UsdScene::open_with).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) time: Option<f64>,
    pub(crate) variants: Vec<(Path, Token, Token)>,
    pub(crate) unloads_payloads: bool,
    pub(crate) composes_every_prim: bool,
}

impl Options {
    /// Starts at this time code instead of the stage's first.
    pub fn time(self, time: f64) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Selects a variant, whatever the files say.
    pub fn variant(mut self, prim: impl Into<Path>, set: &str, choice: &str) -> Self {
        self.variants.push((prim.into(), set.into(), choice.into()));
        self
    }

    /// Leaves every payload unloaded until it is [asked for](crate::UsdScene::set_loaded).
    pub fn without_payloads(self) -> Self {
        Self { unloads_payloads: true, ..self }
    }

    /// Composes even the prims that have nothing to compose. The scene is the same and takes many
    /// times as long to open: this is the reference for tests and benchmarks.
    #[doc(hidden)]
    pub fn composing_every_prim(self) -> Self {
        Self { composes_every_prim: true, ..self }
    }
}

/// One prim's set of variants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariantSet {
    /// The prim that has it.
    pub prim: Path,
    /// The set's name.
    pub name: Token,
    /// Its variants, in alphabetical order.
    pub choices: Vec<Token>,
    /// The one in use, if any.
    pub selection: Option<Token>,
}
