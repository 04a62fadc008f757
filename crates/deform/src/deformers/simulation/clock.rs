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
    /// The seconds from the start that the scene asks for to frame 0.
    pub epoch: f64,
    /// For a clock that is fitted between two poses: the time of frame 1, which is its last.
    end: Option<f64>,
    /// Whether that frame is a cut.
    is_cut: bool,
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
            steps: whole_steps(steps),
            preroll: (settings.number(sim::PREROLL, 1.0, 0.0..=20.0) * rate).round() as i64,
            epoch: 0.0,
            end: None,
            is_cut: false,
        }
    }

    /// The same frames, counted from `time`.
    pub fn starting_at(&self, time: f64) -> Self {
        Self { start: time, epoch: self.epoch + self.seconds(time - self.start), ..*self }
    }

    /// A single frame between two times, in steps that are no longer than this clock's.
    pub fn fitted(&self, from: f64, to: f64) -> Self {
        self.single_frame(from, to, self.seconds(to - from))
    }

    /// A single frame of this many seconds, which is a cut.
    pub fn cut_to(&self, time: f64, seconds: f64) -> Self {
        let from = time - seconds * self.rate * self.span;
        Self { is_cut: true, ..self.single_frame(from, time, seconds) }
    }

    fn single_frame(&self, from: f64, to: f64, seconds: f64) -> Self {
        let steps = whole_steps(seconds / self.step());
        Self {
            span: to - from,
            rate: 1.0 / seconds,
            steps,
            end: Some(to),
            ..self.starting_at(from)
        }
    }

    pub fn is_fitted(&self) -> bool {
        self.end.is_some()
    }

    /// The seconds of so many time codes.
    pub fn seconds(&self, time_codes: f64) -> f64 {
        time_codes / (self.span * self.rate)
    }

    /// Whether a new shot starts after the frame before `frame`, and by `frame`.
    pub fn has_cut_at(&self, frame: i64, cuts: &[f64]) -> bool {
        let is_here = |&cut: &f64| {
            *self.moment(cut).frames.end() == frame && self.end.is_none_or(|end| cut <= end)
        };
        frame > 0 && (self.is_cut || cuts.iter().any(is_here))
    }

    /// The time code of a frame's pose.
    pub fn time(&self, frame: i64) -> f64 {
        self.end.filter(|_| frame > 0).unwrap_or(self.start + frame.max(0) as f64 * self.span)
    }

    /// Times before the start are at frame 0.
    pub fn moment(&self, time: f64) -> Moment {
        let is_at_end = self.end.is_some_and(|end| time >= end);
        let position =
            if is_at_end { 1.0 } else { ((time - self.start) / self.span).clamp(0.0, 1e15) };
        let position =
            if (position - position.round()).abs() < SNAP { position.round() } else { position };
        Moment { frames: position.floor() as i64..=position.ceil() as i64, phase: position.fract() }
    }

    /// The seconds of a step.
    pub fn step(&self) -> f64 {
        1.0 / (self.rate * f64::from(self.steps))
    }
}

/// Rounds up, but a rate such as 23.976 does not get one more step than 24.
fn whole_steps(steps: f64) -> u32 {
    (steps - 0.05).ceil().max(1.0) as u32
}
