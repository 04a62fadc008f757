//! Ranges of frames.

use std::ops::RangeInclusive;
use std::str::FromStr;

/// More frames than this, half a day at 24 a second, are a slip of the finger.
const MAX_FRAMES: f64 = 1e6;

/// The names of numbered files tell times apart to six decimals.
const MIN_STEP: f64 = 1e-6;

/// Evenly spaced time codes, of which there is at least one.
///
/// It parses from `first:last` or `first:last:step`.
///
/// ```
/// let frames: primrow::author::Frames = "1:2:0.5".parse()?;
/// assert_eq!(Vec::from_iter(frames.times()), [1.0, 1.5, 2.0]);
/// # Ok::<(), primrow::author::FramesError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frames {
    first: f64,
    step: f64,
    count: u32,
}

/// Why a range of frames is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FramesError {
    /// It is not two or three finite numbers.
    #[error("write it as 1:48, or with a step as 1:48:2")]
    Malformed,
    /// The step is less than a millionth.
    #[error("the step is too small")]
    SmallStep,
    /// The step has the wrong sign.
    #[error("the step leads away from the last frame")]
    WrongDirection,
    /// It has more than a million frames.
    #[error("that is more than {MAX_FRAMES} frames")]
    TooMany,
}

impl Frames {
    /// The times of `range`, `step` apart. Both ends count, and a negative step runs backward.
    pub fn new(range: RangeInclusive<f64>, step: f64) -> Result<Self, FramesError> {
        let (first, last) = range.into_inner();
        // The slack keeps the last frame of 0:1:0.1, which rounding puts a little beyond.
        let steps = ((last - first) / step + 1e-9).floor();
        if ![first, last, step].into_iter().all(f64::is_finite) {
            Err(FramesError::Malformed)
        } else if step.abs() < MIN_STEP {
            Err(FramesError::SmallStep)
        } else if steps < 0.0 {
            Err(FramesError::WrongDirection)
        } else if steps >= MAX_FRAMES {
            Err(FramesError::TooMany)
        } else {
            Ok(Self { first, step, count: steps as u32 + 1 })
        }
    }

    /// A single frame.
    pub fn one(time: f64) -> Self {
        Self { first: time, step: 1.0, count: 1 }
    }

    /// The number of frames.
    pub fn count(self) -> u32 {
        self.count
    }

    /// The time codes from one frame to the next.
    pub fn step(self) -> f64 {
        self.step
    }

    /// The time of a frame, counted from 0.
    pub fn time(self, index: u32) -> f64 {
        self.first + self.step * f64::from(index)
    }

    /// The same frames from the earliest to the latest.
    pub(super) fn rising(self) -> Self {
        match self.step < 0.0 {
            true => Self { first: self.time(self.count - 1), step: -self.step, ..self },
            false => self,
        }
    }

    /// The time of each frame, in order.
    pub fn times(self) -> impl Iterator<Item = f64> {
        (0..self.count).map(move |index| self.time(index))
    }
}

impl FromStr for Frames {
    type Err = FramesError;

    fn from_str(text: &str) -> Result<Self, FramesError> {
        let numbers: Result<Vec<f64>, _> = text.split(':').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[first, last]) => Self::new(first..=last, 1.0),
            Ok(&[first, last, step]) => Self::new(first..=last, step),
            _ => Err(FramesError::Malformed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_of_a_range_count() {
        let times = |text: &str| Vec::from_iter(text.parse::<Frames>().unwrap().times());
        assert_eq!(times("0:48:12"), [0.0, 12.0, 24.0, 36.0, 48.0]);
        assert_eq!(times("-1:1.5"), [-1.0, 0.0, 1.0]);
        assert_eq!(times("3:1:-2"), [3.0, 1.0]);
        assert_eq!((times("0:0.3:0.1").len(), times("7:7").len()), (4, 1));
        for wrong in ["5", "5:1", "1:2:0", "1:nan", "0:1e9", "1:2:3:4", "-1e308:1e308"] {
            assert!(wrong.parse::<Frames>().is_err(), "{wrong}");
        }
    }
}
