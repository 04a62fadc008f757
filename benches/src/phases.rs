//! Timing whole frames, phase by phase.

use std::time::{Duration, Instant};

use primrow::Runtime;
use primrow::gpu::Submitter;
use serde::{Serialize, Serializer};

use crate::{Result, median_ms};

/// Milliseconds by phase, in order. `device` is from submission until the futures are done.
#[derive(Clone, Debug, Default)]
pub struct PhaseTimes(pub Vec<(&'static str, f64)>);

impl PhaseTimes {
    /// The median of each phase, over frames that all have the same phases.
    fn medians(frames: &[Vec<(&'static str, Duration)>]) -> Self {
        let median = |index: usize| median_ms(frames.iter().map(|frame| frame[index].1).collect());
        let names = frames.iter().take(1).flatten().enumerate();
        Self(names.map(|(index, phase)| (phase.0, median(index))).collect())
    }
}

impl Serialize for PhaseTimes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

/// Frames that have been timed.
#[derive(Default)]
pub(crate) struct Timed {
    totals: Vec<Duration>,
    phases: Vec<Vec<(&'static str, Duration)>>,
    upload_bytes: Vec<u64>,
}

impl Timed {
    /// Runs a frame and waits for it. The time since `start` counts too, as the phase `before`.
    pub fn frame(
        &mut self,
        before: Option<(&'static str, Instant)>,
        runtime: &mut Runtime,
        submitter: &mut Submitter,
    ) -> Result<()> {
        let begun = Instant::now();
        runtime.run(submitter)?;
        submitter.finish()?;
        let running = begun.elapsed();
        let stats = runtime.stats();

        let before = before.map(|(name, start)| (name, begun - start));
        let device = ("device", running.saturating_sub(stats.phases.total()));
        self.totals.push(running + before.map_or(Duration::ZERO, |before| before.1));
        self.phases.push(before.into_iter().chain(stats.phases.named()).chain([device]).collect());
        self.upload_bytes.push(stats.device.upload_bytes);
        Ok(())
    }

    pub fn total_ms(&self) -> f64 {
        median_ms(self.totals.clone())
    }

    pub fn worst_ms(&self) -> f64 {
        median_ms(self.totals.iter().max().copied().into_iter().collect())
    }

    /// All phases but the device's, which is the last.
    pub fn cpu_ms(&self) -> f64 {
        let total = |frame: &Vec<(_, Duration)>| frame.iter().rev().skip(1).map(|it| it.1).sum();
        median_ms(self.phases.iter().map(total).collect())
    }

    pub fn upload_bytes(&self) -> u64 {
        let mut bytes = self.upload_bytes.clone();
        bytes.sort_unstable();
        bytes.get(bytes.len() / 2).copied().unwrap_or(0)
    }

    pub fn phases(&self) -> PhaseTimes {
        PhaseTimes::medians(&self.phases)
    }

    /// The same without the device's.
    pub fn cpu_phases(&self) -> PhaseTimes {
        let mut phases = self.phases();
        phases.0.pop();
        phases
    }
}
