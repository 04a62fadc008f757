//! What building a link reports to its chain.

use std::sync::Arc;

use primrow_bridge::geometry::Shape;
use primrow_scene::{Container, Path};
use smallvec::SmallVec;

/// What one call of [`Deformer::build`](crate::Deformer::build) said. Nothing is kept from the call
/// before.
#[derive(Default)]
pub(crate) struct Outcome {
    pub shape: Option<Arc<Shape>>,
    pub data: Option<Container>,
    pub space: Option<Path>,
    pub keeps_points: bool,
    pub grows_bounds: bool,
    pub is_unchanged: bool,
    pub warnings: Vec<String>,
    pub watched_data: Watched,
    pub watched_transforms: Watched,
}

impl Outcome {
    /// Whether both say the same, but for whether the link is unchanged.
    pub fn repeats(&self, other: &Self) -> bool {
        let flow = |it: &Self| {
            (it.shape.as_ref().map(Arc::as_ptr), it.space, it.keeps_points, it.grows_bounds)
        };
        let is_same_data = match (&self.data, &other.data) {
            (Some(own), Some(other)) => own.is(other),
            (own, other) => own.is_none() && other.is_none(),
        };
        flow(self) == flow(other)
            && is_same_data
            && self.warnings == other.warnings
            && self.watched_data == other.watched_data
            && self.watched_transforms == other.watched_transforms
    }
}

/// The prims that a link reads. An animated link lists them in every frame, and most have few.
pub(crate) type Watched = SmallVec<[Path; 4]>;
