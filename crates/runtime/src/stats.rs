//! What a frame cost.

use std::time::Duration;

use primrow_gpu::Counters;

/// The counts and times of one frame.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// Prims that were pulled from the scene.
    pub prims: usize,
    /// Rows in the payloads that were applied.
    pub payload_rows: usize,
    /// Rows, regions, bytes and dispatches that the device was sent.
    pub device: Counters,
    /// The time that the CPU spent.
    pub phases: Phases,
}

/// Time on the CPU, by phase.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Phases {
    /// Folding notices and pulling payloads.
    pub produce: Duration,
    /// Applying them to the world, which marks groups dirty.
    pub apply: Duration,
    /// Staging uploads and queueing dispatches.
    pub resolve: Duration,
    /// Recording those into the command buffer.
    pub encode: Duration,
    /// The stages' draws and readbacks.
    pub update: Duration,
}

impl Phases {
    /// Each phase with its name, in order.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        let times = [self.produce, self.apply, self.resolve, self.encode, self.update];
        ["produce", "apply", "resolve", "encode", "update"].into_iter().zip(times)
    }

    /// The time of all phases.
    pub fn total(&self) -> Duration {
        self.named().map(|(_, time)| time).sum()
    }
}
