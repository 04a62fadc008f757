//! Deforms prims on the GPU: UsdSkel skinning, hair, blends and displacements under weight maps,
//! subdivision, users' kernels, and kinds of your own.
//!
//! [`Deform`] is a stage of the runtime. It gives each prim that asks for it a chain of links,
//! orders the chains by what they read of each other, and runs again only the links that changed.
//! Links of one kind share dispatches, and results are drawn from where they are written.
//!
//! A [`Deformer`] adds a kind of link. [`read_deformed`] brings the results to the host, and
//! [`DeformedScene`] presents them as a scene.
//!
//! ```
//! use glam::{vec2, vec3};
//! use primrow_deform::{Deform, read_deformed};
//! use primrow_gpu::{Submitter, testing::TestDevice};
//! use primrow_runtime::{Options, Runtime};
//! use primrow_scene::schema::{curves, hair, mesh, primvars, types};
//! use primrow_scene::{Path, Prim, RetainedScene};
//!
//! let rest = [vec3(0., 0., 0.), vec3(0., 0., 1.), vec3(1., 0., 0.)];
//! let scalp = Prim::new(types::MESH)
//!     .with(primvars::POINTS, rest.map(|point| point + vec3(0., 2., 0.)))
//!     .with(hair::TARGET_REST, rest)
//!     .with(mesh::FACE_VERTEX_COUNTS, [3])
//!     .with(mesh::FACE_VERTEX_INDICES, [0, 1, 2]);
//! let strand = Prim::new(types::BASIS_CURVES)
//!     .with(primvars::POINTS, [vec3(0., 0., 0.), vec3(0., 1., 0.)])
//!     .with(curves::CURVE_VERTEX_COUNTS, [2])
//!     .with(hair::TARGET, [Path::new("/Scalp")])
//!     .with(hair::PRIM, [0])
//!     .with(hair::PARAMUV, [vec2(0., 0.)]);
//! let scene = RetainedScene::new();
//! scene.edit(|edit| {
//!     edit.add("/Scalp", scalp);
//!     edit.add("/Hair", strand);
//! });
//!
//! let device = TestDevice::new();
//! let mut runtime = Runtime::new(scene, &device, Options::default())?;
//! runtime.add_stage(Deform::default())?;
//!
//! let deformed = read_deformed(&mut runtime, &mut Submitter::new(&device)?, 0.0)?;
//! assert!(deformed[0].points[1].abs_diff_eq(vec3(0., 3., 0.), 1e-6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// What programs call: the stage, a host's inputs to it, and two ways to get at its results.
mod deformed_scene;
mod host_input;
mod readback;
mod sampled;
mod seek;
mod stage;

// The chains and the deformers know each other only through the contract.
mod chain;
mod contract;
mod deformers;

// Helpers. Those in `shared` build on the contract, and the contract builds on the others.
mod compare;
mod shared;
mod transforms;

mod deprecated;

pub use contract::{Build, Deformer, Job, Order, Points, Request, Run, Scratch, Tap, Upstream};
pub use deformed_scene::DeformedScene;
#[doc(hidden)]
pub use deformers::hair::Hair;
pub use deformers::kernel::Kernels;
#[doc(hidden)]
pub use deformers::skin::skinned_points;
pub use deformers::subdivide::Subdivision;
pub use deformers::weights::WeightMaps;
pub use host_input::{clear_host_points, set_host_points};
pub use readback::{DeformedPrim, read_deformed};
pub use sampled::SampledPrim;
pub use seek::seek;
pub use stage::Deform;

/// Compiles and runs the example in the guide.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/deformers.md")]
struct Guide;
