//! What the end-to-end tests in `suite/` share.

mod baseline;
mod compare;
mod pelt;
mod tubes;

pub use baseline::{Baselines, assert_alike, assert_matches_baseline};
pub use compare::{Tolerance, compare};
pub use image::RgbaImage;
pub use pelt::write_pelt;
pub use tubes::write_tubes;

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Embedding;

/// Runs the examples of outputs and inputs.
#[cfg(doctest)]
#[doc = include_str!("../../docs/outputs.md")]
struct Outputs;

/// Compiles the example of authoring.
#[cfg(doctest)]
#[doc = include_str!("../../docs/hair.md")]
struct Hair;

/// Compiles the example of a game loop.
#[cfg(doctest)]
#[doc = include_str!("../../docs/live-scenes.md")]
struct LiveScenes;

/// Compiles the README's example.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
