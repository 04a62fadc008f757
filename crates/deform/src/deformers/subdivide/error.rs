//! Why a mesh can't be refined.

use primrow_scene::Token;
use primrow_subdiv::{MAX_FACES, MAX_LEVEL};

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("it is not a mesh")]
    NotMesh,
    #[error("an earlier deformer changed its points")]
    OtherTopology,
    #[error("the subdivisionScheme {0:?} is unknown")]
    UnknownScheme(Token),
    #[error("the limits are {MAX_LEVEL} levels and {MAX_FACES} faces")]
    PastLimit,
    #[error(
        "the meshes with a primrow:refineLevel would have more than {MAX_FACES} faces together; \
         lower their levels"
    )]
    PastBudget,
    #[error(transparent)]
    Cage(#[from] primrow_subdiv::Error),
    /// The problems that reading the refined mesh as a shape found.
    #[error("{}", .0.join("; "))]
    Shape(Vec<String>),
}
