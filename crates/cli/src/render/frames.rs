//! Ranges of frames, and the names of their files.

use std::path::PathBuf;
use std::str::FromStr;

use crate::session;

/// More frames than this, half a day at 24 a second, are a slip of the finger.
const MAX_FRAMES: f64 = 1e6;

/// Names tell times apart to this many decimals.
const DECIMALS: usize = 6;

/// Evenly spaced time codes; at least one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frames {
    first: f64,
    step: f64,
    count: u32,
}

impl Frames {
    pub fn one(time: f64) -> Self {
        Self { first: time, step: 1.0, count: 1 }
    }

    pub fn count(self) -> u32 {
        self.count
    }

    pub fn step(self) -> f64 {
        self.step
    }

    pub fn time(self, index: u32) -> f64 {
        self.first + self.step * f64::from(index)
    }

    pub fn times(self) -> impl Iterator<Item = f64> {
        (0..self.count).map(move |index| self.time(index))
    }

    /// At most `most` of the times, from the first to the last.
    pub fn spread(self, most: u32) -> impl Iterator<Item = f64> {
        let gaps = most.min(self.count) - 1;
        (0..=gaps).map(move |index| self.time(index * (self.count - 1) / gaps.max(1)))
    }
}

impl FromStr for Frames {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<f64>, _> = text.split(':').map(session::time).collect();
        let (first, last, step) = match numbers.as_deref() {
            Ok(&[first, last]) => (first, last, 1.0),
            Ok(&[first, last, step]) => (first, last, step),
            _ => return Err("write it as 1:48, or with a step as 1:48:2".into()),
        };
        // The slack keeps the last frame of 0:1:0.1, which rounding puts a little beyond.
        let steps = ((last - first) / step + 1e-9).floor();
        if step.abs() < 10_f64.powi(-(DECIMALS as i32)) {
            Err("the step is too small".into())
        } else if steps < 0.0 {
            Err("the step leads away from the last frame".into())
        } else if steps >= MAX_FRAMES {
            Err(format!("that is more than {MAX_FRAMES} frames"))
        } else {
            Ok(Self { first, step, count: steps as u32 + 1 })
        }
    }
}

/// A file name in which each run of `#` stands for the frame number.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Taken as it is.
    prefix: String,
    text: String,
}

impl Pattern {
    /// Parses names that end in one of `extensions`.
    pub fn parser(
        extensions: &'static [&'static str],
    ) -> impl Fn(&str) -> Result<Self, String> + Clone {
        move |text| {
            let pattern = Some(Self::after("", text));
            let known = pattern.filter(|it| extensions.iter().any(|extension| it.is(extension)));
            known.ok_or_else(|| format!("the name must end in .{}", extensions.join(" or .")))
        }
    }

    pub fn after(prefix: &str, text: &str) -> Self {
        Self { prefix: prefix.into(), text: text.into() }
    }

    pub fn is(&self, extension: &str) -> bool {
        self.text.rsplit_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
    }

    pub fn is_numbered(&self) -> bool {
        self.text.contains('#')
    }

    /// The name for a time. Zeros pad its whole part to the length of the run.
    pub fn at(&self, time: f64) -> PathBuf {
        let number = format!("{:.DECIMALS$}", time.abs());
        let number = number.trim_end_matches('0').trim_end_matches('.');
        let sign = if time < 0.0 && number != "0" { "-" } else { "" };
        let whole = number.find('.').unwrap_or(number.len()) + sign.len();

        let mut name = self.prefix.clone();
        let mut rest = self.text.as_str();
        while let Some((before, after)) = rest.split_once('#') {
            rest = after.trim_start_matches('#');
            let zeros = "0".repeat((1 + after.len() - rest.len()).saturating_sub(whole));
            name.extend([before, sign, &zeros, number]);
        }
        (name + rest).into()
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

    #[test]
    fn every_run_becomes_the_padded_frame_number() {
        let pattern = Pattern::after("#", "#/f.###.png");
        let names = [(7.0, "#7/f.007"), (1200.0, "#1200/f.1200"), (-2.5, "#-2.5/f.-02.5")];
        for (time, name) in
            names.into_iter().chain([(0.1 * 3.0, "#0.3/f.000.3"), (-0.0, "#0/f.000")])
        {
            assert_eq!(pattern.at(time), PathBuf::from(format!("{name}.png")));
        }
    }
}
