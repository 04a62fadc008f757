//! One attribute's samples across a set of clips.

use std::sync::{Arc, Weak};

use primrow_scene::{Path, Token};

use super::definition::Definition;
use crate::cache::Cache;
use crate::datum::Datum;
use crate::file::Opener;
use crate::library::{File, LayerFile};
use crate::time::{Sample, Signal, Source, TimeMap};

/// What rounding may do to a time that is mapped there and back. It is far less than any frame.
fn slack(time: f64) -> f64 {
    1e-11 * time.abs().max(1.0)
}

pub struct ClipSet {
    /// When each becomes active, and its file unless that is missing. The first is active before.
    clips: Vec<(f64, Option<Arc<File>>)>,
    /// Straight pieces between pairs of a time and the clip's time then. It holds beyond its ends,
    /// and with no pairs the two times are the same.
    timing: Vec<(f64, f64)>,
    interpolates_missing: bool,
    cache: Weak<Cache>,
}

impl ClipSet {
    pub fn new(clips: Vec<(f64, Option<Arc<File>>)>, set: &Definition, cache: Weak<Cache>) -> Self {
        // Two pairs at one time are a jump, which becomes a very short piece.
        let mut timing = set.times.clone();
        for index in (1..timing.len()).rev() {
            let time = timing[index].0;
            timing[index - 1].0 = timing[index - 1].0.min(time - 100.0 * slack(time));
        }
        Self { clips, timing, interpolates_missing: set.interpolates_missing, cache }
    }

    pub fn layer(&self, clip: usize) -> Option<Arc<LayerFile>> {
        let file = self.clips[clip].1.as_ref()?;
        Cache::get(&self.cache, [file.version(), u64::MAX], || {
            file.read(&Opener::default(), &self.cache).map(|(layer, size)| (Arc::new(layer), size))
        })
    }

    /// The pairs at or before `time`, and after it.
    fn piece(&self, time: f64) -> [Option<(f64, f64)>; 2] {
        let next = self.timing.partition_point(|pair| pair.0 <= time + slack(time));
        [next.wrapping_sub(1), next].map(|place| self.timing.get(place).copied())
    }

    fn clip_time(&self, time: f64) -> f64 {
        match self.piece(time) {
            [Some(from), Some(to)] => from.1 + (to.1 - from.1) * (time - from.0) / (to.0 - from.0),
            [Some(end), None] | [None, Some(end)] => end.1,
            [None, None] => time,
        }
    }
}

pub struct Track {
    pub set: Arc<ClipSet>,
    /// In the clips.
    pub prim: Path,
    pub name: Token,
    /// The value while a clip that lacks the attribute is active.
    pub fallback: Option<Datum>,
}

/// What one clip has of an attribute.
enum Part {
    Samples(Signal),
    Lacking,
    Unreadable,
}

impl Track {
    /// A clip's defaults are never read.
    fn part(&self, clip: usize) -> Part {
        let Some(file) = self.set.layer(clip) else {
            return if self.set.clips[clip].1.is_some() { Part::Unreadable } else { Part::Lacking };
        };
        let property =
            file.layer.find(self.prim).and_then(|spec| file.layer.property(spec, self.name));
        property
            .and_then(|property| property.samples())
            .cloned()
            .map_or(Part::Lacking, Part::Samples)
    }

    /// Whether a clip has a say, and isn't passed over for its neighbours.
    fn counts(&self, clip: usize) -> bool {
        !self.set.interpolates_missing
            || self.fallback.is_some()
            || !matches!(self.part(clip), Part::Lacking)
    }

    /// The nearest samples that a clip has while it is active: at or before `time`, and after it.
    /// They are its own, one at its start, and one wherever the timing bends.
    fn neighbours(&self, clip: usize, time: f64) -> [Option<(f64, f64)>; 2] {
        let set = &self.set;
        let start = set.clips[clip].0;
        let piece = set.piece(time);
        let mut all = vec![(start, set.clip_time(start))];
        all.extend(piece.into_iter().flatten());

        let line = match piece {
            [None, None] => Some([(0.0, 0.0), (1.0, 1.0)]),
            [from, to] => from.zip(to).filter(|(from, to)| from.1 != to.1).map(Into::into),
        };
        if let (Some([from, to]), Part::Samples(own)) = (line, self.part(clip)) {
            let speed = (to.1 - from.1) / (to.0 - from.0);
            let now = set.clip_time(time);
            let span = own.span_at(now + slack(now).copysign(speed)).map(<[f64; 2]>::from);
            all.extend(
                span.into_iter().flatten().map(|own| (from.0 + (own - from.1) / speed, own)),
            );
        }
        let until = set.clips.get(clip + 1).map_or(f64::INFINITY, |next| next.0);
        all.retain(|sample| (clip == 0 || sample.0 >= start) && sample.0 < until);
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let next = all.partition_point(|sample| sample.0 <= time + slack(time));
        [next.wrapping_sub(1), next].map(|place| all.get(place).copied())
    }
}

impl Source for Track {
    fn bracket(&self, time: f64, map: TimeMap) -> [Sample; 2] {
        let clips = &self.set.clips;
        let now = map.inverse().apply(time);
        let active = clips.partition_point(|clip| clip.0 <= now + slack(now)).saturating_sub(1);
        let sample = |index, (at, own_time): (f64, f64)| {
            let is_now = (at - now).abs() <= slack(now);
            Sample { time: if is_now { time } else { map.apply(at) }, index, own_time }
        };
        let own = if self.counts(active) { self.neighbours(active, now) } else { [None; 2] };
        let [held, next] = own.map(|own| own.map(|own| sample(active, own)));
        let held = held.or_else(|| {
            let clip = (0..active).rfind(|&clip| self.counts(clip))?;
            let end = clips[clip + 1].0;
            Some(sample(clip, self.neighbours(clip, end - 2.0 * slack(end))[0]?))
        });
        let next = next.or_else(|| {
            let clip = (active + 1..clips.len()).find(|&clip| self.counts(clip))?;
            Some(sample(clip, (clips[clip].0, self.set.clip_time(clips[clip].0))))
        });
        let any = held.or(next).unwrap_or(sample(active, (now, now)));
        [held.unwrap_or(any), next.unwrap_or(any)]
    }

    fn read(&self, sample: Sample) -> Option<Datum> {
        match self.part(sample.index) {
            Part::Samples(own) => {
                let near = own.span_at(sample.own_time + slack(sample.own_time)).map(|span| span.0);
                let near = near.filter(|near| (near - sample.own_time).abs() <= slack(*near));
                own.try_at(near.unwrap_or(sample.own_time))
            }
            Part::Lacking => Some(self.fallback.clone().unwrap_or(Datum::Block)),
            Part::Unreadable => None,
        }
    }

    /// Only opening every clip would tell more.
    fn changes(&self) -> Vec<(f64, f64)> {
        let ClipSet { clips, timing, .. } = &*self.set;
        vec![match (timing.first(), timing.last()) {
            (Some(first), Some(last)) => {
                (first.0.min(clips[0].0), last.0.max(clips[clips.len() - 1].0))
            }
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        }]
    }
}
