//! Keeps a changing scene resident on a Vulkan GPU.
//!
//! Open a [`SceneFile`], or fill a [`scene::RetainedScene`]. A [`Setup`] makes a [`Runtime`] for
//! it, and each of the runtime's frames uploads and deforms only what changed.
//!
//! ```
//! use primrow::gpu::{Device, Submitter};
//! use primrow::scene::{Prim, RetainedScene, schema::types};
//!
//! let scene = RetainedScene::new();
//! scene.edit(|edit| edit.add("/Ball", Prim::new(types::SPHERE)));
//!
//! let device = Device::open(None)?;
//! let mut submitter = Submitter::new(&device)?;
//! let mut runtime = primrow::Setup::default().runtime(scene, &device)?;
//! runtime.run(&mut submitter)?;
//! assert_eq!(runtime.geometry().tables().instances.len, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "usd")]
pub mod author;
mod file;
mod setup;

pub use file::{OpenError, OpenOptions, SceneFile, Timeline};
pub use primrow_bridge as bridge;
pub use primrow_deform as deform;
pub use primrow_formats as formats;
pub use primrow_gpu as gpu;
pub use primrow_groom as groom;
pub use primrow_render as render;
pub use primrow_runtime as runtime;
pub use primrow_runtime::Runtime;
pub use primrow_scene as scene;
pub use primrow_shaders as shaders;
#[cfg(feature = "usd")]
pub use primrow_usd as usd;
pub use setup::Setup;
pub use {bevy_ecs, glam};
