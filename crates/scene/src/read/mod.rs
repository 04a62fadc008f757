//! Ways of reading a scene's data that several of primrow's crates need. They are not a stable API.

#[cfg(feature = "image")]
pub mod image_file;
pub mod nurbs;
pub mod primvar;
pub mod transform;
