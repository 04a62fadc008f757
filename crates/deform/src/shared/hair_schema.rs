//! The parts of the hair schemas that several deformers read.

use primrow_bridge::PulledPrim;
use primrow_scene::schema::{hair, sim, types};
use primrow_scene::{Array, Container, Path};

/// The targets of curves that have any.
pub(crate) fn targets(prim: &PulledPrim<'_>) -> Option<Array<Path>> {
    let targets = (prim.kind == types::BASIS_CURVES).then(|| prim.data.get(hair::TARGET))??;
    (!targets.is_empty()).then_some(targets)
}

/// How many strands `hairProc:fill` makes from guides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FillAmount {
    pub count: u64,
    pub is_per_triangle: bool,
    pub seed: u64,
}

impl FillAmount {
    /// None unless curves with this data are the guides of a fill.
    pub fn read(data: &Container) -> Option<Self> {
        let positive = |field| data.get(field).filter(|&count: &i64| count > 0);
        let total = positive(sim::FILL_STRANDS);
        Some(Self {
            count: total.or(positive(sim::FILL_PER_TRIANGLE))? as u64,
            is_per_triangle: total.is_none(),
            seed: data.get(sim::FILL_SEED).unwrap_or(0) as u64,
        })
    }
}
