//! An animation's samplers, evaluated exactly at any time.

use std::sync::Arc;

use glam::{DQuat, DVec4};
use gltf::json::animation::{Interpolation, Sampler};
use gltf::json::validation::Checked::Valid;

use super::document::{Document, Fault, Result};
use crate::datum::Datum;
use crate::layer::import::draft::time_code;
use crate::time::{Sample, Signal, Source, TimeMap};

/// glTF counts in seconds, and has no frames. This is the rate of USD's default and of Blender's.
pub const RATE: f64 = 24.0;

/// Keys of `width` numbers. A cubic key has three such: its tangents lie on either side of it.
pub struct Track {
    times: Vec<f64>,
    values: Vec<f64>,
    width: usize,
    interpolation: Interpolation,
    is_rotation: bool,
}

impl Track {
    pub fn constant(value: impl IntoIterator<Item = f64>) -> Self {
        let values = Vec::from_iter(value);
        Self {
            times: vec![0.0],
            width: values.len(),
            values,
            interpolation: Interpolation::Step,
            is_rotation: false,
        }
    }

    pub fn read(
        document: &Document<'_>,
        sampler: &Sampler,
        width: usize,
        is_rotation: bool,
    ) -> Result<Self> {
        let fault = |what| Fault::Part("accessor", sampler.input.value(), what);
        let Valid(interpolation) = sampler.interpolation else {
            return Err(fault("has times for an unknown interpolation"));
        };
        let seconds = document.numbers(sampler.input, &[1])?.values;
        let times = Vec::from_iter(seconds.into_iter().map(|time| time_code(time, RATE)));
        let values = document.numbers(sampler.output, &[1, width])?.values;
        let parts = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        if times.is_empty() || !times.is_sorted() {
            return Err(fault("has no times, or times that are out of order"));
        }
        if values.len() != times.len() * parts * width {
            return Err(fault("has not as many times as its sampler has values"));
        }
        Ok(Self { times, values, width, interpolation, is_rotation })
    }

    /// The first and the last time code, unless it has one key only.
    pub fn range(&self) -> Option<[f64; 2]> {
        let [first, .., last] = self.times[..] else { return None };
        Some([first, last])
    }

    pub fn at(&self, time: f64) -> Vec<f64> {
        let is_cubic = self.interpolation == Interpolation::CubicSpline;
        let part = |index: usize| &self.values[index * self.width..][..self.width];
        let value = |key: usize| part(if is_cubic { 3 * key + 1 } else { key });
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(next.saturating_sub(1)).into();
        }

        let span = self.times[next] - self.times[next - 1];
        let t = (time - self.times[next - 1]) / span;
        let [from, to] = [next - 1, next].map(value);
        if is_cubic {
            // The Hermite spline of the specification's appendix C. Tangents are per second.
            let [leaving, arriving] = [3 * next - 1, 3 * next].map(part);
            let ease = t * t * (3.0 - 2.0 * t);
            let reach = span / RATE * t * (1.0 - t);
            let blend = |i: usize| {
                from[i]
                    + ease * (to[i] - from[i])
                    + reach * ((1.0 - t) * leaving[i] - t * arriving[i])
            };
            (0..self.width).map(blend).collect()
        } else if self.is_rotation {
            rotation(from).slerp(rotation(to), t).to_array().into()
        } else {
            from.iter().zip(to).map(|(from, to)| from + t * (to - from)).collect()
        }
    }
}

/// The unit quaternion of four numbers.
pub fn rotation(numbers: &[f64]) -> DQuat {
    DQuat::from_vec4(DVec4::from_slice(numbers).normalize_or(DVec4::W))
}

/// The smallest range that holds all.
pub fn union(ranges: impl Iterator<Item = [f64; 2]>) -> Option<[f64; 2]> {
    ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// The attribute that `combine` makes from the values of some tracks. `id` tells it from all others.
pub fn signal(id: u64, tracks: Vec<Arc<Track>>, combine: fn(&[Vec<f64>]) -> Datum) -> Signal {
    let combined = Combined { tracks, combine };
    match combined.changes().is_empty() {
        true => Signal::Constant(combined.at(0.0)),
        false => Signal::sourced(id, combined),
    }
}

struct Combined {
    tracks: Vec<Arc<Track>>,
    combine: fn(&[Vec<f64>]) -> Datum,
}

impl Combined {
    fn at(&self, time: f64) -> Datum {
        (self.combine)(&Vec::from_iter(self.tracks.iter().map(|track| track.at(time))))
    }
}

impl Source for Combined {
    /// It has a sample at every time.
    fn bracket(&self, time: f64, map: TimeMap) -> [Sample; 2] {
        [Sample { time, index: 0, own_time: map.inverse().apply(time) }; 2]
    }

    fn read(&self, sample: Sample) -> Option<Datum> {
        Some(self.at(sample.own_time))
    }

    fn changes(&self) -> Vec<(f64, f64)> {
        Vec::from_iter(union(self.tracks.iter().filter_map(|it| it.range())).map(Into::into))
    }

    fn is_in_files(&self) -> bool {
        false
    }
}
