//! The clock of the timeline.

use std::time::{Duration, Instant};

use primrow::Timeline;
use primrow::scene::schema::globals;
use primrow::scene::{Path, SceneIndex};

/// Where the timeline stands, in time codes. It plays whole frames, and skips those it is late for.
pub struct Playback {
    pub time: f64,
    pub start: f64,
    pub end: f64,
    /// Time codes in a frame.
    pub step: f64,
    /// Frames in a second.
    pub rate: f64,
    pub loops: bool,
    /// While playing, when the current frame was due.
    due: Option<Instant>,
}

impl Playback {
    pub fn new(scene: &dyn SceneIndex) -> Self {
        let time = Timeline::of(scene).time;
        let mut new =
            Self { time, start: time, end: time, step: 1.0, rate: 24.0, loops: true, due: None };
        new.read_range(scene);
        new
    }

    pub fn read_range(&mut self, scene: &dyn SceneIndex) {
        let timeline = Timeline::of(scene);
        let view = scene.view();
        let rate = view.prim(Path::ROOT).and_then(|root| root.data.get(globals::FRAMES_PER_SECOND));
        let sane =
            |rate: Option<f64>| rate.filter(|rate| (1e-3..1e9).contains(rate)).unwrap_or(24.0);
        self.rate = sane(rate);
        self.step = sane(Some(timeline.rate)) / self.rate;
        if (timeline.end - timeline.start).is_finite() {
            self.start = timeline.start;
            self.end = timeline.end.max(timeline.start);
        }
    }

    pub fn has_range(&self) -> bool {
        self.end > self.start
    }

    pub fn is_playing(&self) -> bool {
        self.due.is_some()
    }

    pub fn toggle(&mut self, now: Instant) {
        self.due = (!self.is_playing() && self.has_range()).then_some(now);
        if self.is_playing() && self.frame() >= self.last_frame() {
            self.time = self.start;
        }
    }

    pub fn pause(&mut self) {
        self.due = None;
    }

    /// Pauses, and moves by whole frames.
    pub fn step_by(&mut self, frames: f64) {
        self.pause();
        self.move_by(frames);
    }

    /// Stays at this frame, and plays on from it later.
    pub fn hold(&mut self, now: Instant) {
        self.due = self.due.map(|_| now);
    }

    /// Moves to the frame that is due.
    pub fn advance(&mut self, now: Instant) {
        let Some(due) = self.due else { return };
        let frames = now.duration_since(due).div_duration_f64(self.period()).floor();
        if frames > 0.0 {
            self.due = Some(due + self.period().mul_f64(frames));
            self.move_by(frames);
        }
    }

    pub fn until_next(&self, now: Instant) -> Option<Duration> {
        Some((self.due? + self.period()).duration_since(now))
    }

    fn period(&self) -> Duration {
        Duration::from_secs_f64(1.0 / self.rate)
    }

    fn move_by(&mut self, frames: f64) {
        let wanted = self.frame() + frames;
        let last = self.last_frame();
        let frame =
            if self.loops { wanted.rem_euclid(last + 1.0) } else { wanted.clamp(0.0, last) };
        self.time = (self.start + frame * self.step).min(self.end);
        if !self.loops && wanted >= last {
            self.pause();
        }
    }

    fn frame(&self) -> f64 {
        ((self.time - self.start) / self.step).round()
    }

    fn last_frame(&self) -> f64 {
        ((self.end - self.start) / self.step).round()
    }
}

#[cfg(test)]
mod tests {
    use primrow::scene::{Prim, RetainedScene};

    use super::*;

    #[test]
    fn it_keeps_the_stages_rate_and_loops_or_stops_at_the_end() {
        let root = Prim::default()
            .with(globals::END_TIME, 18.0)
            .with(globals::TIME_CODES_PER_SECOND, 20.0)
            .with(globals::FRAMES_PER_SECOND, 10.0);
        let scene = RetainedScene::new();
        scene.edit(|edit| edit.update(Path::ROOT, root));
        let mut playback = Playback::new(&*scene);
        let start = Instant::now();
        let at = |milliseconds| start + Duration::from_millis(milliseconds);

        playback.toggle(start);
        playback.advance(at(370));
        assert_eq!(
            (playback.until_next(at(370)), playback.time),
            (Some(Duration::from_millis(30)), 6.0)
        );
        playback.advance(at(1110));
        assert_eq!(playback.time, 2.0);

        playback.loops = false;
        playback.advance(at(5000));
        assert_eq!((playback.is_playing(), playback.time), (false, 18.0));
        playback.step_by(-1.0);
        assert_eq!(playback.time, 16.0);
    }
}
