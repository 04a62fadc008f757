//! The work on a groom that is done once, on the CPU: binding strands to meshes, growing them,
//! and choosing the guides that drive them.
//!
//! Everything here is a pure function, whose result does not depend on the number of threads.
//!
//! ```
//! use glam::vec3;
//! use primrow_groom::{Style, Surface, bind_nearest, grow, scatter};
//!
//! let corners = [vec3(0., 0., 0.), vec3(0., 0., 1.), vec3(1., 0., 1.), vec3(1., 0., 0.)];
//! let lawn = Surface::new(corners.into(), &[4], [0, 1, 2, 3].into())?;
//!
//! let anchors = scatter(&lawn, 100, 7, |_| 1.0)?;
//! let grass = grow(&lawn, &anchors, &Style::fur(lawn.area(), 100));
//!
//! let binding = bind_nearest(&grass.strands, &[lawn])?;
//! assert!(binding.distances().largest < 1e-5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bind;
mod bvh;
mod closest;
mod error;
mod grow;
mod guides;
mod primvar;
mod random;
mod scatter;
mod strands;
mod surface;

pub use bind::{Binding, Distances, Method, Misfit, Target, bind, bind_nearest};
#[doc(hidden)]
pub use bvh::Bvh;
pub use error::Error;
pub use grow::{Fur, Style, grow};
#[doc(hidden)]
pub use guides::{GuideWeights, authored_guides, pick_guides, weigh_guides};
pub use primvar::Primvar;
pub use scatter::scatter;
pub use strands::Strands;
pub use surface::{Anchor, Corners, Surface};
