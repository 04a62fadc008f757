//! Released names that have been replaced.

use crate::SurfacePoint;

/// The former name of [`SurfacePoint`].
#[deprecated = "use `SurfacePoint`"]
pub type Place = SurfacePoint;
