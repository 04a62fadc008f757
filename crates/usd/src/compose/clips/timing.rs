//! From the time in a clip to that of the layer that uses it.

use std::ops::Range;

use crate::layer::Datum;
use crate::time::Signal;

/// Straight pieces between pairs of a time and the clip's time then. It holds beyond its ends, and
/// with no pairs the two times are the same.
pub struct Timing(Vec<(f64, f64)>);

impl Timing {
    /// Takes pairs in order. Two at one time are a jump.
    pub fn new(mut pairs: Vec<(f64, f64)>) -> Self {
        for index in (1..pairs.len()).rev() {
            if pairs[index - 1].0 >= pairs[index].0 {
                let time = pairs[index].0;
                pairs[index - 1].0 = time - 1e-9 * time.abs().max(1.0);
            }
        }
        Self(pairs)
    }

    fn clip_time(&self, time: f64) -> f64 {
        let next = self.0.partition_point(|pair| pair.0 <= time);
        match (next.checked_sub(1).map(|last| self.0[last]), self.0.get(next)) {
            (Some(from), Some(to)) => from.1 + (to.1 - from.1) * (time - from.0) / (to.0 - from.0),
            (Some(end), None) | (None, Some(&end)) => end.1,
            (None, None) => time,
        }
    }

    /// The samples that `signal` amounts to while its clip is active: its own, one at `start`, and
    /// one wherever the timing bends.
    pub fn samples<'a>(
        &'a self,
        signal: &'a Signal,
        start: f64,
        active: Range<f64>,
    ) -> impl Iterator<Item = (f64, Datum)> + 'a {
        let first = self.0.partition_point(|pair| pair.0 < active.start).saturating_sub(1);
        let last = self.0.partition_point(|pair| pair.0 < active.end);
        let pairs = &self.0[first..self.0.len().min(last + 1)];

        let own = move || signal.times().zip(signal.values());
        let unmapped = self.0.is_empty().then(own).into_iter().flatten();
        let mapped = pairs.array_windows().flat_map(move |&[from, to]| {
            own().filter_map(move |(time, value)| {
                let share = (time - from.1) / (to.1 - from.1);
                (0.0 < share && share < 1.0).then_some((from.0 + share * (to.0 - from.0), value))
            })
        });
        let is_active = move |time: &f64| active.contains(time);
        let bends = pairs.iter().map(|pair| pair.0).chain([start]).filter(is_active.clone());
        (unmapped.chain(mapped).filter(move |sample| is_active(&sample.0)))
            .map(|(time, value)| (time, value.clone()))
            .chain(bends.map(|time| (time, signal.at(self.clip_time(time)).into_owned())))
    }
}
