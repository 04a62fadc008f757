//! Why hair can't be bound.

use primrow_scene::{Path, Token};

use crate::contract::InputError;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("it is not curves")]
    NotCurves,
    #[error("the target {0}")]
    NoTarget(#[from] InputError),
    #[error("the target {0} {1}")]
    Target(Path, TargetError),
    #[error("its transform into the space of {0} is not finite")]
    BindTransform(Path),
    #[error("hairProc:{name} has {length} entries for {strands} strands; bind it again")]
    Length { name: &'static str, length: usize, strands: usize },
    #[error("it has {now} strands, but {at_start} at the start time")]
    StrandCount { now: usize, at_start: usize },
    #[error("strand {0} {1}; bind it again")]
    Anchor(usize, AnchorError),
    #[error(transparent)]
    OnLoad(#[from] primrow_groom::Error),
}

/// What is wrong with a target, in words that follow its path.
#[derive(Debug, thiserror::Error)]
pub(super) enum TargetError {
    #[error("is a {0}, not a Mesh")]
    NotMesh(Token),
    #[error("has {count} points, but {rest} has {found}; bind it again")]
    RestCount { count: u32, rest: &'static str, found: usize },
    #[error("is scaled to nothing at the start time")]
    NoVolume,
    #[error("is unusable at rest: {0}")]
    Unusable(#[from] primrow_groom::Error),
}

/// Why an anchor does not lie on its target, in words that follow its strand. Indices are signed,
/// as they were authored.
#[derive(Debug, thiserror::Error)]
pub(super) enum AnchorError {
    #[error("has the targetIndex {index}, but there are {targets} targets")]
    Target { index: i32, targets: usize },
    #[error("is on face {face}, but {target} has {faces} faces")]
    Face { face: i32, target: Path, faces: usize },
    #[error("is on face {face} of {target}, which has only {corners} corners")]
    Degenerate { face: i32, target: Path, corners: usize },
    #[error("has the subface {subface}, but face {face} of {target} has {corners} corners")]
    Subface { subface: i32, face: i32, target: Path, corners: usize },
    #[error("has a paramuv that is not finite")]
    NotFinite,
}
