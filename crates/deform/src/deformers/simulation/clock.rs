//! The frames and the steps of a simulation.

use std::ops::RangeInclusive;

use primrow_scene::Container;
use primrow_scene::schema::{globals, sim};

use super::settings::Reader;

/// Roots move in a straight line through a frame, so slower scenes get frames in between.
const LEAST_FRAME_RATE: f64 = 24.0;

/// A time this near a frame, in frames, is that frame.
const SNAP: f64 = 1e-6;

/// Frame 0 is at the start time. The frames before it, the pre-roll, hold its pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Clock {
    start: f64,
    /// The time codes of a frame.
    span: f64,
    /// The frames in a second.
    pub rate: f64,
    /// The steps in a frame.
    pub steps: u32,
    /// The frames of the pre-roll.
    pub preroll: i64,
}

/// Where a time lies among the frames.
pub(super) struct Moment {
    /// The one frame that it is at, or the two that it is between.
    pub frames: RangeInclusive<i64>,
    /// How far it is from the first to the second.
    pub phase: f64,
}

impl Clock {
    pub fn read(root: &Container, settings: &mut Reader<'_>) -> Self {
        let global = |field, limits: RangeInclusive<f64>, default| {
            root.get(field).filter(|value| limits.contains(value)).unwrap_or(default)
        };
        let scene_rate = global(globals::FRAMES_PER_SECOND, 0.1..=1000.0, 24.0);
        let rate = scene_rate * (LEAST_FRAME_RATE / scene_rate).round().max(1.0);
        let start = global(globals::START_TIME, -1e15..=1e15, 0.0);
        let steps = settings.number(sim::STEPS_PER_SECOND, 240.0, 24.0..=4800.0) / rate;
        Self {
            start: settings.number(sim::START_TIME, start, -1e15..=1e15),
            span: global(globals::TIME_CODES_PER_SECOND, 1e-6..=1e12, 24.0) / rate,
            rate,
            // Rounded up, but a rate such as 23.976 does not get one more step than 24.
            steps: (steps - 0.05).ceil().max(1.0) as u32,
            preroll: (settings.number(sim::PREROLL, 1.0, 0.0..=20.0) * rate).round() as i64,
        }
    }

    /// The time code of a frame's pose.
    pub fn time(&self, frame: i64) -> f64 {
        self.start + frame.max(0) as f64 * self.span
    }

    /// Times before the start are at frame 0.
    pub fn moment(&self, time: f64) -> Moment {
        let position = ((time - self.start) / self.span).clamp(0.0, 1e15);
        let position =
            if (position - position.round()).abs() < SNAP { position.round() } else { position };
        Moment { frames: position.floor() as i64..=position.ceil() as i64, phase: position.fract() }
    }

    /// The seconds of a step.
    pub fn step(&self) -> f64 {
        1.0 / (self.rate * f64::from(self.steps))
    }
}
