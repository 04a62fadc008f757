//! Why a layer was not written.

use std::path::PathBuf;

use primrow_scene::{Path, Token};

use super::frames::FramesError;
use super::output::OutputError;
use crate::OpenError;

/// A result whose error is this module's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a layer was not written. Whatever was at its path is untouched.
///
/// Where the remedy is a setting, the message ends with the name of its field.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input did not open.
    #[error(transparent)]
    Open(#[from] OpenError),
    /// The output was refused, or could not be stored.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// The layer could not be written.
    #[error(transparent)]
    Layer(#[from] primrow_usd::write::WriteError),
    /// A frame failed.
    #[error(transparent)]
    Frame(#[from] primrow_runtime::Error),
    /// The device failed.
    #[error(transparent)]
    Gpu(#[from] primrow_gpu::Error),
    /// The [`Monitor`](super::Monitor) asked to stop.
    #[error("the work was cancelled, and nothing was written")]
    Cancelled,
    /// A setting is out of its range.
    #[error("{name} must be {expected}")]
    #[non_exhaustive]
    Setting {
        /// The field.
        name: &'static str,
        /// What it may hold.
        expected: &'static str,
    },
    /// The output's extension is not that of a layer.
    #[error("primrow writes USD layers: end it in .usda or .usdc")]
    NotLayerName(PathBuf),
    /// The layer would have to name an input by a path that USD reads as something else.
    #[error("USD can't name {}: rename it", .0.display())]
    Unnameable(PathBuf),
    /// Edits would replace a file that holds something else.
    #[error("{} is not a layer of saved edits, so it is kept: choose another name", .0.display())]
    NotEdits(PathBuf),
    /// An edit holds a kind of value that can't be written.
    #[error("the edit of {1} on {0} can't be saved: take it back")]
    UnsavableEdit(Path, String),
    /// Only a USD file can be the sublayer of a bake.
    #[error("{} is not USD: bind or grow hair on it first", .0.display())]
    NotUsd(PathBuf),
    /// The scene's own range of time is no range of frames.
    #[error("cannot bake {range}: {cause}; give `frames`")]
    #[non_exhaustive]
    SceneRange {
        /// The range, as `first:last:step`.
        range: String,
        /// What is wrong with it.
        cause: FramesError,
    },
    /// The clip that was chosen is not among those of the range.
    #[error("there is no clip {clip}: the frames make clips 1 to {count}; check `clip`")]
    #[non_exhaustive]
    NoClip {
        /// The clip that was chosen.
        clip: u32,
        /// The number of clips.
        count: u32,
    },
    /// A file has no curves, or no mesh.
    #[error("{} has no {kind} prim: check the order of the files", file.display())]
    #[non_exhaustive]
    NoPrims {
        /// The file.
        file: PathBuf,
        /// The type of prim that was looked for.
        kind: Token,
    },
    /// A file has curves or meshes only in instances, which a layer can't address.
    #[error("every {kind} of {} is instanced: export one that isn't", file.display())]
    #[non_exhaustive]
    OnlyInstances {
        /// The file.
        file: PathBuf,
        /// The type of prim that was looked for.
        kind: Token,
    },
    /// A path that was chosen leads to no curves, or to no mesh.
    #[error("{} has no {kind} at or beneath {root}; it has {example}, for one", file.display())]
    #[non_exhaustive]
    NoPrimsBeneath {
        /// The file.
        file: PathBuf,
        /// The type of prim that was looked for.
        kind: Token,
        /// The path that was chosen.
        root: Path,
        /// A prim of that type elsewhere in the file.
        example: Path,
    },
    /// A prim that was chosen as a collider can't be one.
    #[error("{} has no Sphere, Capsule or Mesh at {path}: check `colliders`", file.display())]
    #[non_exhaustive]
    NoCollider {
        /// The file of the meshes.
        file: PathBuf,
        /// The path that was chosen.
        path: Path,
    },
    /// Every one of the meshes is unfit for hair.
    #[error("no mesh of {} can carry hair: {mesh}: {cause}", file.display())]
    #[non_exhaustive]
    NoTargets {
        /// The file.
        file: PathBuf,
        /// The first mesh.
        mesh: Path,
        /// What is wrong with that one.
        cause: TargetError,
    },
    /// Curves that were to be bound are empty.
    #[error(
        "cannot bind {curves} of {}: it has no points; choose others with `curves`",
        file.display()
    )]
    #[non_exhaustive]
    NoPoints {
        /// The groom's file.
        file: PathBuf,
        /// The curves.
        curves: Path,
    },
    /// Curves could not be bound.
    #[error("cannot bind {curves} of {}: {cause}", file.display())]
    #[non_exhaustive]
    Bind {
        /// The groom's file.
        file: PathBuf,
        /// The curves.
        curves: Path,
        /// What is wrong with them.
        cause: primrow_groom::Error,
    },
    /// Fur could not be grown on a mesh.
    #[error("cannot grow fur on {mesh}: {cause}")]
    #[non_exhaustive]
    Grow {
        /// The mesh.
        mesh: Path,
        /// What is wrong with it.
        cause: primrow_groom::Error,
    },
    /// The fur would make a layer that is too large to use.
    #[error("that makes {points} points, past the limit of {limit}: grow fewer `strands`")]
    #[non_exhaustive]
    TooManyPoints {
        /// The control points of all strands.
        points: u64,
        /// The most that are written.
        limit: u64,
    },
    /// The density map leaves no room for fur on any mesh.
    #[error("{}", primrow_groom::Error::NoDensity)]
    NoDensity,
    /// The image of a density map is missing or damaged.
    #[error("cannot read the map {}: {cause}", file.display())]
    #[non_exhaustive]
    DensityImage {
        /// The image.
        file: PathBuf,
        /// What the system or the decoder said.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A mesh lacks the primvar that was named as the density.
    #[error("{mesh} has no primvar {name} that fits it: choose other meshes, or check `density`")]
    #[non_exhaustive]
    NoDensityPrimvar {
        /// The mesh.
        mesh: Path,
        /// The primvar.
        name: Token,
    },
    /// This mesh has no texture coordinates to lay the image of a density map on.
    #[error("{0} has no texture coordinates for the map: export it with some")]
    NoTextureCoordinates(Path),
}

/// Why a mesh can't be the target of hair.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// Its faces or its points are wrong, or it has no area.
    #[error(transparent)]
    Surface(#[from] primrow_groom::Error),
    /// Its transform has no inverse.
    #[error("it is scaled to nothing at the start time")]
    SingularTransform,
}
