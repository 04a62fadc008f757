//! Why a prim can't be skinned.

use primrow_scene::Path;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("skel:skeleton names no prim")]
    NoSkeleton,
    #[error("the skeleton {0} does not exist")]
    MissingSkeleton(Path),
    #[error("there are {indices} jointIndices but {weights} jointWeights")]
    WeightCount { indices: usize, weights: usize },
    #[error("{indices} jointIndices are not {each} for each of {points} points")]
    IndexCount { indices: usize, each: i64, points: u32 },
    #[error("jointIndices holds {joint}, but the skeleton has {count} joints")]
    UnknownJoint { joint: usize, count: usize },
    #[error("a joint weight is not finite")]
    WeightNotFinite,
    #[error("a joint's transform is not finite")]
    TransformNotFinite,
    #[error("a blend shape's weight is not finite")]
    ShapeWeightNotFinite,
    #[error("blend shape {0} {1}")]
    BlendShape(usize, BlendShapeError),
}

/// What is wrong with a blend shape, in words that follow its number.
#[derive(Debug, thiserror::Error)]
pub(super) enum BlendShapeError {
    #[error("moves point {point}, but there are {count}")]
    UnknownPoint { point: i32, count: u32 },
    #[error("has {offsets} offsets for {points} points")]
    OffsetCount { offsets: usize, points: usize },
    #[error("has an offset that is not finite")]
    NotFinite,
}
