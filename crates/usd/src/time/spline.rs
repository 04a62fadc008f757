//! An attribute's spline: knots, the curves between them, and what lies beyond them.

use super::{Sample, Signal, Source, TimeMap};
use crate::datum::Datum;
use crate::hash::fingerprint;
use crate::limits;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tangent {
    /// In time. A Hermite spline's is a third of its segment.
    pub width: f64,
    pub slope: f64,
}

/// What follows a knot.
#[derive(Clone, Copy, Debug, Default)]
pub enum Segment {
    /// No value.
    None,
    #[default]
    Held,
    Linear,
    Curve,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Knot {
    pub time: f64,
    pub value: f64,
    /// Present if the value jumps here.
    pub value_before: Option<f64>,
    pub tangent_before: Tangent,
    pub tangent_after: Tangent,
    pub segment: Segment,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loop {
    /// Each round starts at the value at which the last one ended.
    Repeat,
    Reset,
    Oscillate,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Extrapolation {
    None,
    #[default]
    Held,
    Linear,
    Sloped(f64),
    /// Of all the knots, or of those from the one at this time to the near end.
    Loop(Loop, Option<f64>),
}

/// Copies of the knots from `start` until `end`, each round `rise` higher than the last.
#[derive(Clone, Copy, Debug)]
pub struct InnerLoops {
    pub start: f64,
    pub end: f64,
    pub before: f64,
    pub after: f64,
    pub rise: f64,
}

#[derive(Debug, Default)]
pub struct Spline {
    pub is_hermite: bool,
    pub knots: Vec<Knot>,
    pub before: Extrapolation,
    pub after: Extrapolation,
    pub loops: Option<InnerLoops>,
}

impl Spline {
    /// A spline with no knots says nothing.
    pub fn into_signal(mut self) -> Result<Option<Signal>, &'static str> {
        self.knots.retain(|knot| knot.time.is_finite());
        self.knots.reverse();
        self.knots.sort_by(|a, b| a.time.total_cmp(&b.time));
        self.knots.dedup_by_key(|knot| knot.time);
        let id = fingerprint(format!("{self:?}"));
        if let Some(loops) = self.loops.take() {
            self.unroll(loops)?;
        }
        Ok((!self.knots.is_empty()).then(|| Signal::sourced(id, self)))
    }

    fn unroll(&mut self, loops: InnerLoops) -> Result<(), &'static str> {
        let InnerLoops { start, end, rise, .. } = loops;
        let inside = self.knots.iter().filter(|knot| (start..end).contains(&knot.time));
        let pattern: Vec<Knot> = inside.copied().collect();
        let [before, after] = [loops.before, loops.after].map(|count| i64::from(count as u32));
        if pattern.first().is_none_or(|first| first.time != start) || before + after == 0 {
            return Ok(());
        }
        if !end.is_finite() || (before + after + 1) as usize * pattern.len() > limits::KNOTS {
            return Err("a spline's loops make more than 1000000 knots");
        }
        let copy = |knot: &Knot, round: i64| Knot {
            time: knot.time + round as f64 * (end - start),
            value: knot.value + round as f64 * rise,
            value_before: knot.value_before.map(|value| value + round as f64 * rise),
            ..*knot
        };
        let first = copy(&pattern[0], -before);
        let last = copy(&pattern[0], after + 1);
        let covered = self.knots.partition_point(|knot| knot.time < first.time)
            ..self.knots.partition_point(|knot| knot.time <= last.time);
        let round = |round| pattern.iter().map(move |knot| copy(knot, round));
        self.knots.splice(covered, (-before..=after).flat_map(round).chain([last]));
        Ok(())
    }

    fn value(&self, time: f64) -> Option<f64> {
        let first = self.knots.first()?;
        let last = self.knots.last()?;
        let is_before = time < first.time;
        let (rule, end, value) = match is_before {
            true => (self.before, first, first.value_before.unwrap_or(first.value)),
            false if time >= last.time => (self.after, last, last.value),
            false => return self.inside(time),
        };
        let slope = match rule {
            Extrapolation::None => return (time == last.time).then_some(value),
            Extrapolation::Held => 0.0,
            Extrapolation::Linear => self.end_slope(is_before),
            Extrapolation::Sloped(slope) => slope,
            Extrapolation::Loop(kind, boundary) => {
                let far = match boundary {
                    Some(time) => self.knots.iter().find(|knot| knot.time == time)?,
                    None => [first, last][usize::from(is_before)],
                };
                let span = if is_before { [end, far] } else { [far, end] };
                return if far.time == end.time {
                    Some(value)
                } else {
                    self.looped(kind, span, time)
                };
            }
        };
        Some(value + slope * (time - end.time))
    }

    fn looped(&self, kind: Loop, [from, to]: [&Knot; 2], time: f64) -> Option<f64> {
        let period = to.time - from.time;
        let round = ((time - from.time) / period).floor();
        let into = (time - from.time - round * period).clamp(0.0, period);
        if kind == Loop::Oscillate && round % 2.0 != 0.0 {
            // Played backward, what follows a jump is what came before it.
            return self.inside((to.time - into).next_down().max(from.time));
        }
        let value = |knot: &Knot| knot.value_before.filter(|_| round < 0.0).unwrap_or(knot.value);
        let rise = if kind == Loop::Repeat { value(to) - value(from) } else { 0.0 };
        Some(self.inside(from.time + into)? + round * rise)
    }

    /// The slope with which the first segment starts, or the last one ends.
    fn end_slope(&self, is_first: bool) -> f64 {
        let pair = if is_first { self.knots.first_chunk() } else { self.knots.last_chunk() };
        let Some([from, to]) = pair else { return 0.0 };
        match from.segment {
            _ if [to, from][usize::from(is_first)].value_before.is_some() => 0.0,
            Segment::None | Segment::Held => 0.0,
            Segment::Linear => {
                (to.value_before.unwrap_or(to.value) - from.value) / (to.time - from.time)
            }
            Segment::Curve if is_first => from.tangent_after.slope,
            Segment::Curve => to.tangent_before.slope,
        }
    }

    fn inside(&self, time: f64) -> Option<f64> {
        let next = self.knots.partition_point(|knot| knot.time <= time);
        let from = self.knots.get(next.checked_sub(1)?)?;
        let Some(to) = self.knots.get(next) else { return Some(from.value) };
        let length = to.time - from.time;
        let share = (time - from.time) / length;
        let end = to.value_before.unwrap_or(to.value);
        match from.segment {
            Segment::None => return None,
            Segment::Held => return Some(from.value),
            Segment::Linear => return Some(from.value + (end - from.value) * share),
            Segment::Curve => {}
        }
        let [a, b] = match self.is_hermite {
            true => [1.0 / 3.0; 2],
            false => forward([from.tangent_after, to.tangent_before].map(|it| it.width / length)),
        };
        // Time only grows along the curve, so halving finds the parameter to full precision.
        let parameter = (1..=52).fold(0.0, |low: f64, bit| {
            let middle = low + 0.5_f64.powi(bit);
            if bezier([0.0, a, 1.0 - b, 1.0], middle) <= share { middle } else { low }
        });
        let leaving = from.value + a * length * from.tangent_after.slope;
        let arriving = end - b * length * to.tangent_before.slope;
        Some(bezier(
            [from.value, leaving, arriving, end],
            if share > 0.0 { parameter } else { 0.0 },
        ))
    }
}

/// Shortens a segment's two tangents in proportion, until the curve never runs back in time. It
/// just stands still where their widths lie on the ellipse a² + ab + b² − 2a − 2b + 1 = 0.
fn forward([a, b]: [f64; 2]) -> [f64; 2] {
    let scale = (a + b + (a * b).sqrt()) / (a * a + a * b + b * b);
    [a, b].map(|width| width * scale.min(1.0))
}

fn bezier([a, b, c, d]: [f64; 4], t: f64) -> f64 {
    let s = 1.0 - t;
    s * s * (s * a + 3.0 * t * b) + t * t * (3.0 * s * c + t * d)
}

impl Source for Spline {
    /// A spline has a sample at every time.
    fn bracket(&self, time: f64, map: TimeMap) -> [Sample; 2] {
        let guess = map.inverse().apply(time);
        // Rounding must not put a knot's own time into the segment before it.
        let knot = self.knots.get(self.knots.partition_point(|knot| map.apply(knot.time) < time));
        let own_time = knot.map(|knot| knot.time).filter(|&own| map.apply(own) == time);
        [Sample { time, index: 0, own_time: own_time.unwrap_or(guess) }; 2]
    }

    fn read(&self, sample: Sample) -> Option<Datum> {
        Some(self.value(sample.own_time).map_or(Datum::Block, |value| Datum::Value(value.into())))
    }

    fn changes(&self) -> Vec<(f64, f64)> {
        let end = |rule, knot: Option<&Knot>, beyond| match (rule, knot) {
            (Extrapolation::Held, Some(knot)) if knot.value_before.is_none() => knot.time,
            _ => beyond,
        };
        let start = end(self.before, self.knots.first(), f64::NEG_INFINITY);
        vec![(start, end(self.after, self.knots.last(), f64::INFINITY))]
    }

    fn is_in_files(&self) -> bool {
        false
    }
}
