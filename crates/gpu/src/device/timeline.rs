//! Which frames have finished, and what waits for them.

use std::collections::VecDeque;

use super::owned::Garbage;

#[derive(Default)]
pub(super) struct Timeline {
    pub committed: u64,
    pub completed: u64,
    open_frames: usize,
    /// Dropped while a frame was open, whose value is not known yet.
    unstamped: Vec<Garbage>,
    /// In order of the value after which each may be destroyed.
    stamped: VecDeque<(u64, Garbage)>,
}

impl Timeline {
    pub fn defer(&mut self, garbage: Garbage) {
        if self.open_frames == 0 {
            self.stamped.push_back((self.committed, garbage));
        } else {
            self.unstamped.push(garbage);
        }
    }

    pub fn open_frame(&mut self) {
        self.open_frames += 1;
    }

    /// Closes a frame that was committed with `value`, or dropped.
    pub fn close_frame(&mut self, value: Option<u64>) {
        self.committed = self.committed.max(value.unwrap_or(0));
        self.open_frames -= 1;
        if self.open_frames == 0 {
            self.stamped.extend(self.unstamped.drain(..).map(|item| (self.committed, item)));
        }
    }

    /// Takes the garbage that nothing can use once `value` is reached.
    pub fn complete(&mut self, value: u64) -> Vec<Garbage> {
        self.completed = self.completed.max(value);
        let due = self.stamped.partition_point(|&(value, _)| value <= self.completed);
        self.stamped.drain(..due).map(|(_, garbage)| garbage).collect()
    }
}
