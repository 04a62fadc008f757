//! Culls and draws a scene from a runtime's buffers.
//!
//! A [`Renderer`] is a stage. Each frame it draws into an image of its own, as its [`Settings`]
//! say. [`Rendering`] adds to the runtime the calls that bring results to the host.
//!
//! ```
//! use primrow_gpu::{Submitter, testing::TestDevice};
//! use primrow_render::{Renderer, Rendering, Settings};
//! use primrow_runtime::{Options, Runtime};
//! use primrow_scene::{Path, Prim, RetainedScene, schema::types};
//!
//! let device = TestDevice::new();
//! let mut submitter = Submitter::new(&device)?;
//! let scene = RetainedScene::new();
//! scene.edit(|edit| edit.add("/Ball", Prim::new(types::SPHERE)));
//!
//! let mut runtime = Runtime::new(scene, &device, Options::default())?;
//! runtime.add_stage(Renderer::new(Settings::new([64, 48])))?;
//! let picture = runtime.capture(&mut submitter)?.wait(&submitter)?;
//! assert_eq!(picture.color.len(), 64 * 48 * 4);
//!
//! let hit = runtime.pick(&mut submitter, [32, 24])?;
//! assert_eq!(hit.map(|hit| hit.path), Some(Path::new("/Ball")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod camera;
mod capture;
mod draw;
mod extent;
mod hair_renderer;
mod host;
mod inventory;
mod lighting;
mod lights_and_cameras;
mod links;
mod look;
mod pass;
mod renderer;
mod rows;
mod settings;
mod shutter;

pub use camera::Camera;
pub use capture::{Capture, Hit, Ids, Picture, Rendering, StrandCounts};
pub use extent::Extent;
pub use hair_renderer::{HairDrawing, HairRenderer};
pub use host::{HairMotion, HairPass, HostError, HostLight, HostShadowMap, HostView};
pub use inventory::{Inventory, LightData};
pub use lighting::MAX_LIGHTS;
pub use look::{HostTexture, MAX_TEXTURE_SIZE};
pub use pass::{FrameImage, FramePass, PassContext};
pub use renderer::Renderer;
pub use settings::{Settings, ToneMap, View};

fn is_software(device: &primrow_gpu::Device) -> bool {
    device.properties().device_type == primrow_gpu::vk::PhysicalDeviceType::CPU
}
