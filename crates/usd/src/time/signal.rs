//! One attribute's value at every time.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use glam::DMat4;
use parking_lot::Mutex;
use primrow_scene::{Array, DataSource, FromSource, Value};

use super::TimeMap;
use super::interpolate::{between, glides};
use crate::datum::Datum;

/// One sample of a signal.
#[derive(Clone, Copy)]
pub struct Sample {
    /// In the stage's time.
    pub time: f64,
    /// Its place in a list of samples or of clips.
    pub index: usize,
    /// Its time in its clip or its spline.
    pub own_time: f64,
}

/// The sample that holds at `time`, and the next. Beyond either end, both are the one at that end.
#[inline]
pub fn bracket(times: &[f64], time: f64, map: TimeMap) -> [Sample; 2] {
    let has_begun = |&sample: &f64| map.apply(sample) <= time;
    // Most samples are evenly spaced, and each step of a search may miss the cache.
    let [first, last] = [times[0], times[times.len() - 1]].map(|end| map.apply(end));
    let guess = ((time - first) / (last - first) * (times.len() - 1) as f64) as usize;
    let next = match times.get(guess..) {
        Some([held, next, ..]) if has_begun(held) && !has_begun(next) => guess + 1,
        _ => times.partition_point(has_begun),
    };
    [next.saturating_sub(1), next.min(times.len() - 1)].map(|index| Sample {
        time: map.apply(times[index]),
        index,
        own_time: times[index],
    })
}

/// The spans of time over which samples change. One that jumps has a span with no length.
pub fn changes<T>(
    times: &[f64],
    values: &[T],
    is_same: impl Fn(&T, &T) -> bool,
    glides: impl Fn(&T) -> bool,
) -> Vec<(f64, f64)> {
    let pairs = times.array_windows().zip(values.array_windows());
    let changing = pairs.filter(|(_, [from, to])| !is_same(from, to));
    let span = |(&[start, end], pair): (&[f64; 2], &[T; 2])| match pair.iter().all(&glides) {
        true => (start, end),
        false => (end, end),
    };
    changing.map(span).collect()
}

/// Samples that are read or computed when they are needed.
pub trait Source: Send + Sync {
    /// As [`bracket`].
    fn bracket(&self, time: f64, map: TimeMap) -> [Sample; 2];

    /// None if its file can't be read.
    fn read(&self, sample: Sample) -> Option<Datum>;

    /// As [`changes`]. It may name more than changes.
    fn changes(&self) -> Vec<(f64, f64)>;

    fn varies(&self) -> bool {
        true
    }

    /// Whether reading it ahead of time saves a wait.
    fn is_in_files(&self) -> bool {
        true
    }
}

pub struct Sourced {
    /// Equal for sources with the same values.
    id: u64,
    source: Box<dyn Source>,
    /// What stands in for a sample that can't be read.
    last_good: Mutex<Datum>,
}

impl Sourced {
    fn read(&self, sample: Sample) -> Datum {
        let datum = self.source.read(sample);
        let mut last_good = self.last_good.lock();
        datum.inspect(|datum| last_good.clone_from(datum)).unwrap_or_else(|| last_good.clone())
    }
}

impl PartialEq for Sourced {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Sourced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sourced({:x})", self.id)
    }
}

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

/// An attribute's resolved opinion, in the stage's time.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    Constant(Datum),
    Sampled(Arc<Samples>, TimeMap),
    Sourced(Arc<Sourced>, TimeMap),
}

impl Signal {
    /// What an attribute with no value gives.
    pub const ABSENT: Self = Self::Constant(Datum::Block);

    /// Takes samples in any order. Of two at one time, the later in the list counts.
    pub fn sampled(mut times: Array<f64>, mut values: Vec<Datum>) -> Option<Self> {
        if !times.is_sorted_by(|a, b| a < b) || !times.iter().all(|time| time.is_finite()) {
            let mut pairs: Vec<(f64, Datum)> = times.iter().copied().zip(values).rev().collect();
            pairs.retain(|(time, _)| time.is_finite());
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            pairs.dedup_by_key(|(time, _)| *time);
            times = pairs.iter().map(|(time, _)| *time).collect();
            values = pairs.into_iter().map(|(_, value)| value).collect();
        }
        let is_any = !times.is_empty();
        is_any.then(|| Self::Sampled(Arc::new(Samples { times, values }), TimeMap::IDENTITY))
    }

    pub fn sourced(id: u64, source: impl Source + 'static) -> Self {
        let sourced = Sourced { id, source: Box::new(source), last_good: Datum::Block.into() };
        Self::Sourced(Arc::new(sourced), TimeMap::IDENTITY)
    }

    /// The same, as seen from a layer that uses its own through `outer`.
    #[inline]
    pub fn retimed(&self, outer: TimeMap) -> Self {
        let mut signal = self.clone();
        if let Self::Sampled(_, map) | Self::Sourced(_, map) = &mut signal {
            *map = outer.after(*map);
        }
        signal
    }

    pub fn varies(&self) -> bool {
        match self {
            Self::Constant(_) => false,
            Self::Sampled(samples, _) => samples.times.len() > 1,
            Self::Sourced(sourced, _) => sourced.source.varies(),
        }
    }

    pub fn is_sampled(&self) -> bool {
        !matches!(self, Self::Constant(_))
    }

    pub fn is_streamed(&self) -> bool {
        matches!(self, Self::Sourced(sourced, _) if sourced.source.is_in_files())
    }

    #[inline]
    fn bracket(&self, time: f64) -> Option<[Sample; 2]> {
        match self {
            Self::Constant(_) => None,
            Self::Sampled(samples, map) => Some(bracket(&samples.times, time, *map)),
            Self::Sourced(sourced, map) => Some(sourced.source.bracket(time, *map)),
        }
    }

    /// The sample that holds at `time`, and the next one with its share if `time` is between two.
    #[inline]
    fn around(&self, time: f64) -> (Sample, Option<(Sample, f64)>) {
        let any = Sample { time, index: 0, own_time: time };
        let [held, next] = self.bracket(time).unwrap_or([any; 2]);
        let is_between = held.time < time && time < next.time;
        (held, is_between.then(|| (next, (time - held.time) / (next.time - held.time))))
    }

    #[inline]
    fn read(&self, sample: Sample) -> Cow<'_, Datum> {
        match self {
            Self::Constant(datum) => Cow::Borrowed(datum),
            Self::Sampled(samples, _) => Cow::Borrowed(&samples.values[sample.index]),
            Self::Sourced(sourced, _) => Cow::Owned(sourced.read(sample)),
        }
    }

    #[inline]
    pub fn at(&self, time: f64) -> Cow<'_, Datum> {
        let (held, next) = self.around(time);
        let held = self.read(held);
        let next = next.filter(|_| glides(&held));
        next.and_then(|(next, share)| between(&held, &self.read(next), share))
            .map_or(held, Cow::Owned)
    }

    /// As [`Self::at`], but with nothing to stand in for what can't be read, and so holding nothing.
    pub fn try_at(&self, time: f64) -> Option<Datum> {
        let Self::Sourced(sourced, _) = self else { return Some(self.at(time).into_owned()) };
        let (held, next) = self.around(time);
        let held = sourced.source.read(held)?;
        let Some((next, share)) = next else { return Some(held) };
        between(&held, &sourced.source.read(next)?, share).or(Some(held))
    }

    /// Brings into the cache what a read at `time` needs.
    pub fn preload(&self, time: f64) {
        let Self::Sourced(sourced, _) = self else { return };
        let (held, next) = self.around(time);
        sourced.source.read(held);
        next.map(|(next, _)| sourced.source.read(next));
    }

    /// The sample at or before `time`, or else the first.
    pub fn held_at(&self, time: f64) -> Cow<'_, Datum> {
        self.read(self.around(time).0)
    }

    /// The time of the sample that holds at `time`, and of the one after; `None` without samples.
    pub fn span_at(&self, time: f64) -> Option<(f64, f64)> {
        self.bracket(time).map(|[held, next]| (held.time, next.time))
    }

    /// The times of the samples between two times, and of the nearest beyond each.
    pub fn times_around(&self, start: f64, end: f64) -> impl Iterator<Item = f64> {
        let held = |time| self.span_at(time).map(|(held, _)| held);
        let next = move |&time: &f64| {
            self.span_at(time).map(|(_, next)| next).filter(|&next| time < end && time < next)
        };
        std::iter::successors(held(start), next).chain(held(end))
    }

    pub fn get<T: FromSource>(&self, time: f64) -> Option<T> {
        DataSource::Value(self.at(time).into_owned().into_value()?).get_at(0.0)
    }

    /// As [`Self::get`], but without allocating.
    pub fn matrix(&self, time: f64) -> Option<DMat4> {
        let matrix = |sample| match &*self.read(sample) {
            Datum::Value(Value::Matrix(matrix)) => Some(**matrix),
            _ => None,
        };
        let (held, next) = self.around(time);
        let held = matrix(held)?;
        let blend = |(next, share)| Some(held * (1.0 - share) + matrix(next)? * share);
        next.and_then(blend).or(Some(held))
    }

    /// The same signal, in memory, with each value replaced.
    pub fn map(&self, mut replace: impl FnMut(&Datum) -> Datum) -> Self {
        let times: Array<f64> = self.times_around(f64::MIN, f64::MAX).collect();
        let values = times.iter().map(|&time| replace(&self.held_at(time))).collect();
        Self::sampled(times, values).unwrap_or_else(|| Self::Constant(replace(&self.held_at(0.0))))
    }

    /// The spans of time over which the value changes. A jump is the last instant before a sample.
    pub fn changes(&self) -> impl Iterator<Item = (f64, f64)> {
        let (spans, map) = match self {
            Self::Constant(_) => (Vec::new(), TimeMap::IDENTITY),
            Self::Sampled(samples, map) => {
                (changes(&samples.times, &samples.values, is_known_equal, glides), *map)
            }
            Self::Sourced(sourced, map) => (sourced.source.changes(), *map),
        };
        spans.into_iter().map(move |(start, end)| {
            let end = map.apply(end);
            (map.apply(start).min(end.next_down()), end)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bracket_is_that_of_a_plain_search_however_the_samples_are_spaced() {
        let map = TimeMap::new(-2.5, 0.1);
        let even = Vec::from_iter((0..50).map(f64::from));
        for times in [&[3.0][..], &[0.0, 1.0, 1.5, 40.0, 41.0], &even] {
            let within = (-8..220).map(|quarter| map.apply(f64::from(quarter) / 4.0));
            for time in within.chain([f64::MIN, f64::MAX, f64::NEG_INFINITY, f64::NAN]) {
                let begun = times.iter().filter(|&&sample| map.apply(sample) <= time).count();
                let wanted = [begun.saturating_sub(1), begun.min(times.len() - 1)];
                assert_eq!(bracket(times, time, map).map(|it| it.index), wanted, "{time}");
            }
        }
    }
}
