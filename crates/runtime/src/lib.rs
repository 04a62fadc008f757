//! Keeps a scene resident on a device, and runs [`Stage`]s on it, a frame at a time.
//!
//! A [`Runtime`] owns a bridge and a heap. Each frame it brings the world up to date with the
//! scene, and its [`Geometry`] up to date with the world. Deformers and renderers are stages.
//!
//! ```
//! use primrow_gpu::{Submitter, testing::TestDevice};
//! use primrow_runtime::{Options, Runtime};
//! use primrow_scene::{Prim, RetainedScene, schema::types};
//!
//! let device = TestDevice::new();
//! let mut submitter = Submitter::new(&device)?;
//! let scene = RetainedScene::new();
//! let mut runtime = Runtime::new(scene.clone(), &device, Options::default())?;
//!
//! scene.edit(|edit| edit.add("/Box", Prim::new(types::CUBE)));
//! runtime.run(&mut submitter)?;
//! assert_eq!(runtime.read_draws(&mut submitter)?[0].shape.triangles.len(), 12);
//!
//! runtime.run(&mut submitter)?;
//! assert_eq!(runtime.stats().device.upload_bytes, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod deprecated;
mod draw_summaries;
mod draws;
mod geometry;
mod jobs;
mod mirror;
mod options;
mod outputs;
mod profile;
mod runtime;
mod stage;
mod stats;

pub use draw_summaries::DrawSummary;
pub use draws::{Draw, DrawnShape};
#[doc(hidden)]
pub use geometry::boxes::{EMPTY_BOUNDS, measure};
pub use geometry::{Geometry, Overlay, Redirect, ShapeKind, ShapeRow, Tables, Triangles, Varying};
pub use jobs::Jobs;
pub use mirror::{Mirror, Table};
pub use options::Options;
pub use outputs::{Changes, Output, Outputs, ShapeOutputs};
pub use primrow_shaders::Layout;
pub use runtime::Runtime;
pub use stage::{Futures, Resolve, Stage, Update};
pub use stats::{Phases, Stats};

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a frame failed. The scene survives it, and the next frame starts afresh.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device refused, ran out of memory or was lost.
    #[error(transparent)]
    Gpu(#[from] primrow_gpu::Error),
    /// A stage could not register with the bridge.
    #[error(transparent)]
    Bridge(#[from] primrow_bridge::Error),
    /// A frame ran in another world than the runtime's first frame did.
    #[error("a runtime stays in the world of its first frame: run every frame in that world")]
    OtherWorld,
    /// A stage failed for a reason of its own.
    #[error(transparent)]
    Stage(Box<dyn std::error::Error + Send + Sync>),
}
