//! The measurements behind `primrow bench`. Each returns a result that serialises to its JSON.
//!
//! This crate is a part of the program. The JSON is its interface, and not these items.
#![doc(hidden)]

pub mod blend;
mod cubes;
mod deforming;
pub mod draw;
mod floor;
pub mod frame;
pub mod hair;
pub mod head;
pub mod load;
mod machine;
mod phases;
pub mod simulation;
pub mod update;
pub mod upload;

pub use cubes::{Cubes, Stirrer};
pub use machine::{Machine, peak_rss_mb};
pub use phases::PhaseTimes;

use std::time::Duration;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a measurement was not made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file did not open.
    #[error(transparent)]
    Open(#[from] primrow::OpenError),
    /// A frame failed.
    #[error(transparent)]
    Frame(#[from] primrow::runtime::Error),
    /// The device failed.
    #[error(transparent)]
    Gpu(#[from] primrow::gpu::Error),
    /// The device can't time its own work.
    #[error("the device has no timestamps; choose another with --device")]
    NoTimestamps,
    /// A generated scene gave a warning, so its time would mean nothing.
    #[error("the benchmark's scene is not deformed in full: {0}")]
    Unsound(String),
}

/// The median of some times, in milliseconds; NaN if there are none.
pub fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times.get(times.len() / 2).map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
}
