//! Why a weight map is unusable.

use primrow_scene::read::image_file::DecodeError;
use primrow_scene::read::nurbs::NurbsError;
use primrow_scene::{Path, Token};

use crate::shared::values::PrimvarError;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("there is no property under primrow:weights:{}", .0.as_str().escape_debug())]
    NoMap(Token),
    #[error("it does not fit the points that earlier deformers made")]
    OtherTopology,
    #[error("the prim has {count} points, but {found} at rest; give it a primvars:rest that fits")]
    RestCount { count: u32, found: usize },
    #[error(transparent)]
    Primvar(#[from] PrimvarError),
    #[error("a target has no usable primvar {0:?}")]
    TargetPrimvar(Token),

    #[error("the mapping {0:?} is not uv, curve, curveSpace or surface")]
    UnknownMapping(Token),
    #[error("the mapping {0} needs a driver")]
    NoDriver(Token),
    #[error("its driver {0} {1}")]
    Driver(Path, DriverError),

    #[error("the source {0:?} is not ramp, colorRamp, texture or primvar")]
    UnknownSource(Token),
    #[error("the {name} {found:?} is none of {choices:?}")]
    UnknownChoice { name: Token, found: Token, choices: &'static [Token] },
    #[error("its transform, gain or bias is not finite")]
    NotFinite,

    #[error(
        "its ramp has {positions} positions and {values} {name}, but needs as many of each, and \
         one at least, in single precision"
    )]
    RampLength { positions: usize, values: usize, name: &'static str },
    #[error("its ramp holds a number that is not finite")]
    RampNotFinite,
    #[error("the interpolation {0:?} is not step, linear, smooth or spline")]
    UnknownInterpolation(Token),

    #[error("the source texture needs a file")]
    NoFile,
    #[error("there is no image {image} in its sequence {sequence}")]
    NoFrame { image: String, sequence: String },
    #[error("its image {file} can't be read: {cause}")]
    Image { file: String, cause: DecodeError },
}

/// What is wrong with a curve or a patch that a map is measured on, in words that follow its path.
#[derive(Debug, thiserror::Error)]
pub(super) enum DriverError {
    #[error("does not exist")]
    Missing,
    #[error("is neither BasisCurves nor NurbsCurves")]
    NotCurves,
    #[error("is not a NurbsPatch")]
    NotPatch,
    #[error("has no curve")]
    NoCurve,
    #[error("has a curve with fewer than two points")]
    ShortCurve,
    #[error("has a cubic curve with too few points")]
    ShortCubic,
    #[error(transparent)]
    Nurbs(#[from] NurbsError),
}
