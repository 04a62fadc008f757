//! The frames that a simulation remembers: the latest few, and checkpoints.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use glam::DMat4;

use crate::contract::Scratch;

/// The most frames that are simulated to reach one: nearly three minutes at 24 a second. It keeps
/// a stray time code from hanging the device.
pub(super) const LONGEST_REPLAY: i64 = 4096;

/// The frames between checkpoints at first. They thin out as they become too many.
const FIRST_SPACING: i64 = 8;

/// A groom has as many checkpoints as fit in 128 MiB, within [`CHECKPOINTS`].
const CHECKPOINT_WORDS: u32 = 32 << 20;
const CHECKPOINTS: RangeInclusive<u32> = 4..=64;

/// The frames on either side of the latest that are kept, for a shutter.
const NEARBY: i64 = 2;

/// The guides at one frame.
pub(super) struct State {
    pub memory: Scratch,
    /// From the hair's space to the world.
    pub world: DMat4,
    /// The same for each obstacle.
    pub obstacles: Vec<DMat4>,
    /// The seconds of the step in which its velocities are counted.
    pub step: f64,
}

pub(super) struct States {
    by_frame: BTreeMap<i64, State>,
    spacing: i64,
    latest: i64,
}

impl Default for States {
    fn default() -> Self {
        Self { by_frame: BTreeMap::new(), spacing: FIRST_SPACING, latest: 0 }
    }
}

impl States {
    pub fn get(&self, frame: i64) -> Option<&State> {
        self.by_frame.get(&frame)
    }

    pub fn get_mut(&mut self, frame: i64) -> Option<&mut State> {
        self.by_frame.get_mut(&frame)
    }

    pub fn is_empty(&self) -> bool {
        self.by_frame.is_empty()
    }

    /// The last frame that is known, from the start to `frame`.
    pub fn last_until(&self, frame: i64) -> Option<i64> {
        self.by_frame.range(0..=frame).next_back().map(|(&frame, _)| frame)
    }

    /// Makes the state at `frame` that of frame 0, and forgets all others.
    pub fn restart_from(&mut self, frame: i64) {
        let by_frame = self.by_frame.remove(&frame).map(|state| (0, state)).into_iter().collect();
        *self = Self { by_frame, ..Self::default() };
    }

    /// The frame to simulate next on the way to `wanted`, until all of them are there.
    pub fn next(&self, mut wanted: RangeInclusive<i64>, preroll: i64) -> Option<i64> {
        let goal = wanted.find(|frame| !self.by_frame.contains_key(frame))?;
        Some(self.resume(goal, preroll).unwrap_or(goal - preroll.min(LONGEST_REPLAY)))
    }

    /// Whether `goal` is too far from all that is known to be reached from there.
    pub fn is_out_of_reach(&self, goal: i64, preroll: i64) -> bool {
        self.get(goal).is_none() && self.resume(goal, preroll).is_none()
    }

    fn resume(&self, goal: i64, preroll: i64) -> Option<i64> {
        let known = self.by_frame.range(..goal).next_back();
        let next = known.map_or(-preroll, |(frame, _)| frame + 1);
        (goal - next.max(0) <= LONGEST_REPLAY).then_some(next)
    }

    pub fn insert(&mut self, frame: i64, state: State) {
        let affordable = CHECKPOINT_WORDS / state.memory.words().max(1);
        let most = affordable.clamp(*CHECKPOINTS.start(), *CHECKPOINTS.end()) as usize;
        self.by_frame.insert(frame, state);
        self.latest = frame;

        // Doubling the spacing keeps every other checkpoint, so they stay evenly spread.
        let is_checkpoint = |frame: i64, spacing: i64| frame >= 0 && frame % spacing == 0;
        while self.by_frame.keys().filter(|&&it| is_checkpoint(it, self.spacing)).count() > most {
            self.spacing *= 2;
        }
        let spacing = self.spacing;
        self.by_frame.retain(|&it, _| is_checkpoint(it, spacing) || (it - frame).abs() <= NEARBY);
    }

    /// Says that this frame is shown.
    pub fn visit(&mut self, frame: i64) {
        self.latest = frame;
    }

    /// Forgets all but the frames around the one that was last shown.
    pub fn forget_the_past(&mut self) {
        self.by_frame.retain(|frame, _| (frame - self.latest).abs() <= NEARBY);
    }
}
