//! Keeps a changing USD or Hydra-style scene resident on a Vulkan GPU, with its hair deformed there.
//!
//! A [`Runtime`] observes a scene. Each of its frames uploads and deforms only what has changed.
//! Most programs need no more than these types:
//!
//! | To | Use |
//! | --- | --- |
//! | Open a USD, `.hair`, `.tfx` or OBJ file | [`SceneFile`], [`OpenOptions`] |
//! | Build and edit a scene in memory | [`RetainedScene`], [`Prim`], [`Path`] |
//! | Keep the scene on the GPU | [`Setup`], [`Runtime`] |
//! | Run frames on a device of primrow's own | [`Device`], [`Submitter`] |
//! | Run frames on your Vulkan device | [`HostDevice`], [`CommandBuffer`] |
//! | Draw hair into your own targets | [`render::HairRenderer`], [`render::HairDrawing`] |
//! | Draw pictures | [`Renderer`], [`Rendering`] |
//! | Take finished pictures, as `primrow render` does | [`Shot`] |
#![cfg_attr(feature = "usd", doc = "| Bind a groom, grow fur, or bake | [`author`] |")]
//!
//! # Showing a scene in real time
//!
//! Add a [`Renderer`] to the runtime. Then, in each frame, set the time and run. The picture stays
//! on the device, where a `gpu::Swapchain` (of the feature `window`) can present it.
//!
//! ```
//! use primrow::render::Settings;
//! use primrow::{Device, OpenOptions, Renderer, Rendering, SceneFile, Setup, Submitter};
//!
//! # let folder = tempfile::tempdir()?;
//! # let name = folder.path().join("sail.obj");
//! # std::fs::write(&name, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")?;
//! let file = SceneFile::open(name, &OpenOptions::default())?;
//! let device = Device::open(None)?;
//! let mut submitter = Submitter::new(&device)?;
//! let mut runtime = Setup::default().runtime(file.index(), &device)?;
//! runtime.add_stage(Renderer::new(Settings::new([160, 90])))?;
//!
//! for frame in 0..3 {
//!     file.set_time(file.timeline().start + f64::from(frame));
//!     runtime.run(&mut submitter)?;
//!     let on_device = runtime.stage::<Renderer>().and_then(Renderer::color);
//!     assert!(on_device.is_some());
//! }
//!
//! // A capture brings a picture back to the CPU.
//! let picture = runtime.capture(&mut submitter)?.wait(&submitter)?;
//! assert_eq!(picture.color.len(), 160 * 90 * 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Embedding in a Vulkan renderer
//!
//! Lend primrow your device once, and a command buffer in each frame. It records its uploads and
//! deformers there, and you draw from its buffers. It never submits or waits. `examples/host` is a
//! whole program, and `examples/game` one that has primrow draw hair into its targets.
//! `docs/embedding.md` has the rules of ownership and synchronization.
//!
//! ```no_run
//! use primrow::gpu::{Access, Segment, vk};
//! use primrow::{CommandBuffer, Device, HostDevice, OpenOptions, SceneFile, Setup};
//!
//! # struct Engine;
//! # impl Engine {
//! #     fn handles(&self) -> HostDevice { unimplemented!() }
//! #     fn begin_frame(&mut self) -> Option<(f64, vk::CommandBuffer)> { None }
//! #     fn draw_lines(&mut self, _: Segment) {}
//! #     fn submit(&mut self) -> u64 { 1 }
//! #     fn finished(&self) -> u64 { 1 }
//! #     fn wait_idle(&self) {}
//! # }
//! # let mut engine = Engine;
//! // SAFETY: the engine's device outlives `device`, and is idle when that is dropped.
//! let device = unsafe { Device::from_host(engine.handles()) }?;
//! let file = SceneFile::open("shot.usda", &OpenOptions::default())?;
//! let mut runtime = Setup::default().runtime(file.index(), &device)?;
//!
//! let mut play = || -> primrow::runtime::Result<()> {
//!     while let Some((time, commands)) = engine.begin_frame() {
//!         file.set_time(time);
//!         // SAFETY: the command buffer is recording, and is submitted once.
//!         let mut frame = runtime.frame(unsafe { CommandBuffer::from_raw(commands) })?;
//!         frame.wait(&frame.future(), Access::DRAW)?;
//!
//!         let outputs = runtime.outputs().expect("a frame is recorded");
//!         if let Some(points) = outputs.points("/Hero/Hair".into()) {
//!             points.segments().for_each(|segment| engine.draw_lines(segment));
//!         }
//!         // Both numbers are values of the engine's timeline semaphore.
//!         frame.commit(engine.submit());
//!         device.retire(engine.finished());
//!     }
//!     Ok(())
//! };
//! let outcome = play();
//! engine.wait_idle();
//! outcome?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Measuring a bulk load
//!
//! Fill a [`RetainedScene`] in one edit, so that its prims arrive as one batch. [`Runtime::stats`]
//! says what the last frame did, and how long each of its phases took.
//!
//! ```
//! use primrow::glam::{DMat4, DVec3};
//! use primrow::scene::schema::{prim, types};
//! use primrow::{Device, Path, Prim, RetainedScene, Setup, Submitter};
//!
//! let scene = RetainedScene::new();
//! scene.edit(|edit| {
//!     for index in 0..1000 {
//!         let transform = DMat4::from_translation(DVec3::X * f64::from(index));
//!         let cube = Prim::new(types::CUBE).with(prim::XFORM, transform);
//!         edit.add(Path::new(&format!("/Cube_{index}")), cube);
//!     }
//! });
//! let device = Device::open(None)?;
//! let mut submitter = Submitter::new(&device)?;
//! let mut runtime = Setup::default().runtime(scene, &device)?;
//!
//! let start = std::time::Instant::now();
//! runtime.run(&mut submitter)?;
//! submitter.finish()?;
//! println!("{} prims in {:?}", runtime.stats().prims, start.elapsed());
//! for (phase, time) in runtime.stats().phases.named() {
//!     println!("{phase}: {time:?}");
//! }
//!
//! // Nothing has changed, so the next frame uploads nothing.
//! runtime.run(&mut submitter)?;
//! assert_eq!(runtime.stats().device.upload_bytes, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Going further
//!
//! Each layer of primrow is a crate, which is a module here.
//!
//! | To | See |
//! | --- | --- |
//! | Describe prims, or write a scene index or a filter | [`scene`] |
//! | Choose cameras, read depth and ids, or add a render pass | [`render`] |
//! | Add a deformer, or read deformed points back | [`deform`] |
//! | Add a stage, or find a prim's buffers | [`runtime`] |
//! | Add a component, a manager or a group | [`bridge`] |
//! | Run kernels and draws of your own | [`gpu`], [`shaders`] |
//! | Bind or grow strands in memory | [`groom`] |
//! | Parse a groom or an OBJ file from bytes | [`formats`] |
#![cfg_attr(feature = "usd", doc = "| Reload, override or write USD | [`usd`] |")]

#[cfg(feature = "usd")]
pub mod author;
mod file;
mod setup;
mod shot;

pub use file::{OpenError, OpenOptions, SceneFile, Timeline};
#[doc(inline)]
pub use primrow_gpu::{CommandBuffer, Device, HostDevice, Submitter};
#[doc(inline)]
pub use primrow_render::{Renderer, Rendering};
#[doc(inline)]
pub use primrow_runtime::Runtime;
#[doc(inline)]
pub use primrow_scene::{Path, Prim, RetainedScene};
pub use setup::Setup;
pub use shot::{Shot, ShotError};

// The layers.
pub use primrow_bridge as bridge;
pub use primrow_deform as deform;
pub use primrow_formats as formats;
pub use primrow_gpu as gpu;
pub use primrow_groom as groom;
pub use primrow_render as render;
pub use primrow_runtime as runtime;
pub use primrow_scene as scene;
#[cfg(feature = "usd")]
pub use primrow_usd as usd;

// The versions of these crates whose types are part of the API.
#[cfg(feature = "wgpu")]
#[doc(no_inline)]
pub use primrow_gpu::wgpu;
#[doc(no_inline)]
pub use {bevy_ecs, glam};

/// Compiles your own WGSL, and holds the files that a host's shaders include.
///
/// [`primrow_shaders`] describes the functions and directives that your WGSL may use.
pub mod shaders {
    // The rest are the shaders of primrow's own passes, which mean nothing without those.
    #[doc(hidden)]
    pub use primrow_shaders::*;
    #[doc(inline)]
    pub use primrow_shaders::{
        CompileError, HOST_GLSL, HOST_WGSL, Layout, Shader, assert_layout, compile,
    };
}
