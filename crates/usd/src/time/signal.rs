//! One attribute's value at every time.

use std::borrow::Cow;
use std::sync::Arc;

use glam::DMat4;
use primrow_scene::{Array, DataSource, FromSource, Value};

use super::TimeMap;
use super::interpolate::{between, glides};
use crate::layer::Datum;

/// At least one sample, in order of time.
#[derive(Debug)]
pub struct Samples {
    times: Array<f64>,
    values: Vec<Datum>,
}

impl PartialEq for Samples {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.times == other.times && self.values == other.values)
    }
}

impl Samples {
    /// Takes samples in any order. Of two at one time, the later in the list counts.
    pub fn new(mut times: Array<f64>, mut values: Vec<Datum>) -> Option<Arc<Self>> {
        if !times.is_sorted_by(|a, b| a < b) || !times.iter().all(|time| time.is_finite()) {
            let mut pairs: Vec<(f64, Datum)> = times
                .iter()
                .copied()
                .zip(values)
                .rev()
                .filter(|(time, _)| time.is_finite())
                .collect();
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            pairs.dedup_by_key(|(time, _)| *time);
            times = pairs.iter().map(|(time, _)| *time).collect();
            values = pairs.into_iter().map(|(_, value)| value).collect();
        }
        (!times.is_empty()).then(|| Arc::new(Self { times, values }))
    }
}

/// An attribute's resolved opinion, in the stage's time.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    Constant(Datum),
    Sampled(Arc<Samples>, TimeMap),
}

impl Signal {
    /// What an attribute with no value gives.
    pub const ABSENT: Self = Self::Constant(Datum::Block);

    pub fn varies(&self) -> bool {
        matches!(self, Self::Sampled(samples, _) if samples.times.len() > 1)
    }

    pub fn times(&self) -> impl Iterator<Item = f64> {
        let (times, map) = match self {
            Self::Constant(_) => (&[][..], TimeMap::IDENTITY),
            Self::Sampled(samples, map) => (&samples.times[..], *map),
        };
        times.iter().map(move |&time| map.apply(time))
    }

    /// The sample that holds at `time`, and the next one with its share if `time` is between two.
    #[inline]
    fn bracket(&self, time: f64) -> (&Datum, Option<(&Datum, f64)>) {
        let (samples, map) = match self {
            Self::Constant(datum) => return (datum, None),
            Self::Sampled(samples, map) => (samples, map),
        };
        let next = samples.times.partition_point(|&sample| map.apply(sample) <= time);
        let Some(last) = next.checked_sub(1) else { return (&samples.values[0], None) };
        let start = map.apply(samples.times[last]);
        let toward = samples.times.get(next).filter(|_| time > start);
        (
            &samples.values[last],
            toward.map(|&end| (&samples.values[next], (time - start) / (map.apply(end) - start))),
        )
    }

    #[inline]
    pub fn at(&self, time: f64) -> Cow<'_, Datum> {
        let (held, next) = self.bracket(time);
        next.and_then(|(next, share)| between(held, next, share))
            .map_or(Cow::Borrowed(held), Cow::Owned)
    }

    /// The sample at or before `time`, or else the first.
    pub fn held_at(&self, time: f64) -> &Datum {
        self.bracket(time).0
    }

    /// The time of the sample that holds at `time`, and of the one after; `None` without samples.
    pub fn span_at(&self, time: f64) -> Option<(f64, f64)> {
        let Self::Sampled(samples, map) = self else { return None };
        let next = samples.times.partition_point(|&sample| map.apply(sample) <= time);
        let time_of = |index: usize| map.apply(samples.times[index.min(samples.times.len() - 1)]);
        Some((time_of(next.saturating_sub(1)), time_of(next)))
    }

    pub fn get<T: FromSource>(&self, time: f64) -> Option<T> {
        DataSource::Value(self.at(time).into_owned().into_value()?).get_at(0.0)
    }

    /// As [`Self::get`], but without allocating.
    pub fn matrix(&self, time: f64) -> Option<DMat4> {
        match self.bracket(time) {
            (Datum::Value(Value::Matrix(a)), Some((Datum::Value(Value::Matrix(b)), share))) => {
                Some(**a * (1.0 - share) + **b * share)
            }
            (Datum::Value(Value::Matrix(held)), _) => Some(**held),
            _ => None,
        }
    }

    /// The same signal with each value replaced.
    pub fn map(&self, mut replace: impl FnMut(&Datum) -> Datum) -> Self {
        match self {
            Self::Constant(datum) => Self::Constant(replace(datum)),
            Self::Sampled(samples, map) => {
                let values = samples.values.iter().map(replace).collect();
                Self::Sampled(Arc::new(Samples { times: samples.times.clone(), values }), *map)
            }
        }
    }

    pub fn values(&self) -> &[Datum] {
        match self {
            Self::Constant(datum) => std::slice::from_ref(datum),
            Self::Sampled(samples, _) => &samples.values,
        }
    }

    /// The spans of time over which the value changes. A jump is the last instant before a sample.
    pub fn changes(&self) -> impl Iterator<Item = (f64, f64)> {
        let spans = self.times().zip(self.times().skip(1));
        let changing = spans
            .zip(self.values().windows(2))
            .filter(|(_, pair)| !is_known_equal(&pair[0], &pair[1]));
        changing.map(|((start, end), pair)| {
            (if pair.iter().all(glides) { start } else { end.next_down() }, end)
        })
    }
}

/// Layers share their equal arrays, so the large ones are compared by address alone.
fn is_known_equal(a: &Datum, b: &Datum) -> bool {
    match (a, b) {
        (Datum::Value(Value::Vec3s(a)), Datum::Value(Value::Vec3s(b))) => Arc::ptr_eq(a, b),
        (Datum::Value(Value::Ints(a)), Datum::Value(Value::Ints(b))) => Arc::ptr_eq(a, b),
        _ => a == b,
    }
}
