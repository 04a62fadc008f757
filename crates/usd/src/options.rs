//! What can be chosen about a scene.

use primrow_scene::Path;

use crate::compose::Choices;

/// How a scene is [opened](crate::UsdScene::open_with).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) time: Option<f64>,
    pub(crate) choices: Choices,
    pub(crate) mask: Vec<Path>,
    pub(crate) cache_budget: Option<usize>,
}

impl Options {
    /// Starts at this time code instead of the stage's first.
    pub fn time(self, time: f64) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Selects a variant, whatever the files say.
    pub fn variant(mut self, prim: impl Into<Path>, set: &str, choice: &str) -> Self {
        self.choices.variants.insert((prim.into(), set.into()), choice.into());
        self
    }

    /// Selects a variant in every set of this name that offers it, where nothing else selects one.
    /// Of several for one set, the first is preferred.
    pub fn variant_fallback(mut self, set: &str, choice: &str) -> Self {
        self.choices.fallbacks.push((set.into(), choice.into()));
        self
    }

    /// Reads only this prim, those above and beneath it, and the other prims named in this way.
    pub fn mask(mut self, prim: impl Into<Path>) -> Self {
        self.mask.push(prim.into());
        self
    }

    /// Keeps at most so many bytes of the time samples and clips that were read, beside those of
    /// the current time. It is 256 MB by default.
    pub fn cache_budget(self, bytes: usize) -> Self {
        Self { cache_budget: Some(bytes), ..self }
    }

    /// Leaves every payload unloaded until it is [asked for](crate::UsdScene::set_loaded).
    pub fn without_payloads(mut self) -> Self {
        self.choices.loaded.set(Path::ROOT, false);
        self
    }

    /// Composes even the prims that have nothing to compose. The scene is the same and takes
    /// longer to open: this is the reference for tests and benchmarks.
    #[doc(hidden)]
    pub fn composing_every_prim(mut self) -> Self {
        self.choices.skips_nothing = true;
        self
    }
}
