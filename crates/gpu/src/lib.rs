//! The Vulkan side of primrow. It knows no scene.
//!
//! All data lives in one heap of 32-bit words, which a [`Gpu`] manages. Work on it is queued as
//! plain data, from any thread, and then encoded into a command buffer as a [`Frame`]. The
//! [`Device`] and the command buffer may be a host's; a [`Submitter`] stands in where there is none.
//!
//! ```
//! use primrow_gpu::{Gpu, GpuOptions, Submitter, testing::TestDevice};
//!
//! let device = TestDevice::new();
//! let gpu = Gpu::new(&device, GpuOptions::default())?;
//! let mut submitter = Submitter::new(&device)?;
//!
//! let block = gpu.upload(&[1_u32, 2, 3])?;
//! gpu.fill(block.address() + 2, 1, 7)?;
//! let numbers = gpu.read::<u32>(block.address(), 3)?;
//!
//! let frame = gpu.encode(submitter.begin()?)?;
//! submitter.submit(frame)?;
//! submitter.wait(numbers.future())?;
//! assert_eq!(numbers.get()?, [1, 2, 7]);
//! # Ok::<(), primrow_gpu::Error>(())
//! ```
#![allow(unsafe_code)]

// The modules form layers, each of which uses only those before it: `device`; the resources on it
// (`heap`, `image`, `pipeline`, `staging`, `timer`); work as plain data (`upload`, `queue`); `gpu`,
// which queues that work; `frame`, which records it; and `submitter` and `swapchain`.

mod buffer;
mod counters;
mod descriptors;
mod device;
mod error;
mod frame;
mod future;
mod gpu;
mod heap;
mod host_buffer;
mod host_image;
mod image;
mod pipeline;
mod queue;
mod staging;
mod submitter;
#[cfg(feature = "window")]
mod swapchain;
pub mod testing;
mod timer;
mod upload;
#[cfg(feature = "wgpu")]
mod wgpu_host;

pub use ash::{self, vk};
pub use counters::Counters;
pub use descriptors::{Resource, TextureSet};
pub use device::{
    Adapter, Allocation, Allocator, Device, DeviceOptions, Fault, Features, HostDevice, Instance,
    InstanceOptions, Live, Memory, MemoryRequest, QueueKind, ValidationLog,
};
pub use error::{Error, Result};
pub use frame::{CommandBuffer, Compute, DrawCount, Draws, Frame, Pass, Target, Threads, Use};
pub use future::{Access, GpuFuture};
pub use gpu::{Gpu, GpuOptions, Readback, Scope};
pub use heap::{Address, Block, HeapUsage, HeapView, Segment};
pub use host_buffer::HostBuffer;
pub use host_image::HostImage;
pub use image::{Image, ImageDesc, Sampler, SamplerDesc};
pub use pipeline::{Blend, Kernel, Pipeline, Raster};
pub use submitter::Submitter;
#[cfg(feature = "window")]
pub use swapchain::Swapchain;
pub use timer::Timing;
pub use upload::UploadMethod;
#[cfg(feature = "wgpu")]
pub use wgpu;
#[cfg(feature = "wgpu")]
pub use wgpu_host::{WgpuFrame, WgpuHost};
