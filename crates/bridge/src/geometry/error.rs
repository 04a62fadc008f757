//! What can be wrong with a gprim. Each becomes a warning.

use primrow_scene::Token;
use primrow_scene::read::nurbs::NurbsError;
use primrow_scene::read::primvar::IndexError;

/// Why a gprim is not drawn.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ShapeError {
    #[error("the points are not an array of triples")]
    PointType,
    #[error("there are {count} points, past the limit of {limit}")]
    TooManyPoints { count: usize, limit: usize },
    #[error("a point is not finite")]
    NotFinite,
    #[error("{attribute} holds the negative count {count}")]
    NegativeCount { attribute: &'static str, count: i32 },
    #[error("{attribute} adds up to {total}, which is more than an array holds")]
    CountOverflow { attribute: &'static str, total: u64 },
    #[error("faceVertexCounts adds up to {corners}, but faceVertexIndices has {found}")]
    CornerCount { corners: usize, found: usize },
    #[error("faceVertexIndices holds the negative index {0}")]
    NegativeIndex(i32),
    #[error("faceVertexIndices holds {index}, but there are {count} points")]
    IndexPastPoints { index: usize, count: usize },
    #[error("curveVertexCounts adds up to {sum}, but there are {count} points")]
    CurvePointCount { sum: usize, count: usize },
    #[error("the basis {0:?} is unknown")]
    Basis(Token),
    #[error("there are {tangents} tangents for {count} points")]
    TangentCount { tangents: usize, count: usize },
    #[error("it {0}")]
    Nurbs(#[from] NurbsError),
}

/// Why a primvar is ignored. A message reads on from the primvar's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PrimvarError {
    #[error("has the unknown interpolation {0:?}")]
    Interpolation(Token),
    #[error("does not hold {0}")]
    Type(&'static str),
    #[error("holds a number that is not finite")]
    NotFinite,
    #[error("has {found} values where {needed} are needed")]
    TooShort { found: usize, needed: usize },
    #[error(transparent)]
    Index(#[from] IndexError),
}
