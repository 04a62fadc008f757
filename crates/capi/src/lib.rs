//! primrow's C interface. `include/primrow.h` is generated from it.
//!
//! # Safety
//!
//! Every function has the contract that opens the header: each pointer is null or valid for what
//! its type says, and a batch or a runtime is used by one thread at a time. Those that take Vulkan
//! handles or callbacks state what more they need.
#![allow(unsafe_code)]
#![expect(clippy::missing_safety_doc, reason = "the contract is stated once, above")]

mod allocator;
mod arguments;
mod batch;
mod device;
mod error;
mod lists;
mod reader;
mod runtime;
mod sampler;
mod scene;
mod value;

pub use allocator::*;
pub use batch::*;
pub use device::*;
pub use error::*;
pub use reader::*;
pub use runtime::*;
pub use sampler::*;
pub use scene::*;
pub use value::*;
