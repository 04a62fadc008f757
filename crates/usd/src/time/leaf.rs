//! The scene's time-varying leaves.

use std::any::Any;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::DMat4;
use primrow_scene::{DataSource, Sampled, Value};

use super::Formula;

/// The current time of one scene. The scene's lock orders its changes.
#[derive(Debug, Default)]
pub struct Clock(AtomicU64);

impl Clock {
    #[inline]
    pub fn now(&self) -> f64 {
        f64::from_bits(self.0.load(Ordering::Relaxed))
    }

    pub fn set(&self, time: f64) {
        self.0.store(time.to_bits(), Ordering::Relaxed);
    }
}

/// A formula that is read at the scene's clock.
pub struct Leaf {
    pub formula: Formula,
    clock: Arc<Clock>,
}

impl Leaf {
    /// A leaf if the formula depends on time, and otherwise its value.
    pub fn source(formula: Formula, clock: &Arc<Clock>) -> Option<DataSource> {
        if formula.varies() {
            Some(DataSource::Sampled(Arc::new(Self { formula, clock: clock.clone() })))
        } else {
            formula.value(0.0).map(DataSource::Value)
        }
    }

    pub fn of(sampled: &dyn Sampled) -> Option<&Self> {
        (sampled as &dyn Any).downcast_ref()
    }
}

impl Sampled for Leaf {
    fn value(&self, offset: f64) -> Option<Value> {
        self.formula.value(self.clock.now() + offset)
    }

    fn matrix(&self, offset: f64) -> Option<DMat4> {
        self.formula.matrix(self.clock.now() + offset)
    }

    fn sample_offsets(&self, interval: RangeInclusive<f64>) -> Vec<f64> {
        let now = self.clock.now();
        let start = now + interval.start();
        let end = now + interval.end();
        if !self.formula.changes().between(start, end) {
            return Vec::new();
        }
        let mut times: Vec<f64> =
            self.formula.signals().flat_map(|signal| signal.times_around(start, end)).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();

        let first = times.partition_point(|&time| time <= start).saturating_sub(1);
        let last = times.partition_point(|&time| time < end);
        times.iter().take(last + 1).skip(first).map(|time| time - now).collect()
    }

    fn equals(&self, other: &dyn Sampled) -> bool {
        Self::of(other).is_some_and(|other| self.formula == other.formula)
    }
}
