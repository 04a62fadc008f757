//! Ways of reading a scene's data that several of primrow's crates need. They are not a stable API.

pub mod color_space;
#[cfg(feature = "image")]
pub mod image_file;
pub mod network;
pub mod nurbs;
pub mod primvar;
pub mod transform;
