//! The parts of uploading that need no queue: choosing a method, packing rows, and merging writes.

mod cost;
mod pack;
mod wave;

pub use cost::UploadMethod;
pub(crate) use cost::{CostModel, Plan};
pub(crate) use pack::{pack, pack_with_indices};
pub(crate) use wave::{Wave, Write, disjoint};
