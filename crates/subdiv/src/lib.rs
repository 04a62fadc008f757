//! Uniform refinement of Catmull-Clark, Loop and bilinear meshes, by OpenSubdiv's rules.
//!
//! A [`Refinement`] depends on topology alone. It holds the refined faces, and the [`Stencils`]
//! that make each level's points from the level before, here or on a device.
//!
//! ```
//! use glam::vec3;
//! use primrow_subdiv::{Cage, Refinement};
//!
//! let square = [vec3(0., 0., 0.), vec3(2., 0., 0.), vec3(2., 2., 0.), vec3(0., 2., 0.)];
//! let refinement = Refinement::new(&Cage::new(4, &[4], &[0, 1, 2, 3]), 1)?;
//!
//! assert_eq!(refinement.face_count(), 4);
//! assert_eq!(refinement.vertex(&square)[4], vec3(1., 1., 0.));
//! # Ok::<(), primrow_subdiv::Error>(())
//! ```

mod base;
mod cage;
mod deprecated;
mod face_varying;
mod level;
mod lists;
mod locate;
mod masks;
mod refinement;
mod sectors;
mod stencils;

pub use cage::{Boundary, Cage, MAX_FACES, MAX_LEVEL, Scheme};
#[allow(deprecated)]
pub use deprecated::Place;
pub use face_varying::{FaceVarying, Linear};
pub use locate::SurfacePoint;
pub use refinement::Refinement;
pub use stencils::{Stencils, Term};

/// Why a cage can't be refined.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two arrays disagree in length.
    #[error("{0} does not match {1} in length")]
    Length(&'static str, &'static str),
    /// An array names a point that there isn't.
    #[error("{0} holds {1}, which is out of range")]
    Index(&'static str, i32),
    /// Loop's scheme met a face that is not a triangle.
    #[error("Loop subdivision takes only triangles, but face {0} is not one")]
    NotTriangle(usize),
    /// The level is 0, or beyond what [`Cage::max_level`] allows.
    #[error("level {level} is not between 1 and {max}, the most that this mesh allows")]
    Level {
        /// What was asked for.
        level: u32,
        /// The greatest that works.
        max: u32,
    },
}
