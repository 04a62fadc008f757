//! What a simulation keeps of its past when the time changes, or the scene is edited.
//!
//! A pose that is set by an edit is known at its own time alone. So a live simulation then leaves its
//! regular frames, and takes one that is fitted from the last pose to the new one.

use super::clock::Clock;
use super::states::States;

/// In seconds. Over less, rounding would decide the roots' velocities, so the hair waits.
const SHORTEST_FRAME: f64 = 1e-3;

/// In seconds. Of a longer gap only this much is simulated, as a cut.
const LONGEST_FRAME: f64 = 1.0;

pub(super) struct History {
    /// The frames that the states belong to.
    pub clock: Clock,
    pub states: States,
    /// The scene's current time.
    pub now: f64,
    /// Whether some of the states come from a late start.
    pub has_skipped: bool,
    /// The frames that the scene asks for.
    regular: Clock,
    /// Whether the groom has a past that a live simulation should replay.
    is_in_shot: bool,
}

/// How a groom stands in one build.
#[derive(Clone, Copy)]
pub(super) struct Present {
    pub regular: Clock,
    pub now: f64,
    pub is_live: bool,
    /// Whether something that moves the hair was edited since the last build.
    pub is_edited: bool,
}

impl History {
    /// That of a groom which has not been simulated. A live one that is in no shot starts now.
    pub fn new(Present { regular, now, is_live, .. }: Present, is_in_shot: bool) -> Self {
        let starts_now = is_live && !is_in_shot && now > regular.time(0);
        let clock = if starts_now { regular.starting_at(now) } else { regular };
        let states = States::default();
        let mut history = Self { clock, states, now, has_skipped: false, regular, is_in_shot };
        history.note_skip();
        history
    }

    /// After an edit, a live simulation goes on from where it is, and any other starts again.
    pub fn follow(mut self, present: Present) -> Self {
        let Present { regular, now, is_live, is_edited } = present;
        let is_too_early = now < self.clock.time(0) && (self.is_in_shot || now < regular.time(0));
        if self.regular != regular
            || self.states.is_empty()
            || (is_edited && !is_live)
            || (self.clock != regular && (is_too_early || !is_live))
        {
            return Self::new(present, self.is_in_shot);
        }
        if is_live && now != self.now && now > regular.time(0) {
            self.reach(now, is_edited);
        }
        if is_edited {
            self.states.forget_the_past();
        }
        self.now = now;
        self.note_skip();
        self
    }

    /// Chooses the frames that lead a live simulation to `now`.
    fn reach(&mut self, now: f64, is_edited: bool) {
        let shown = self.clock.moment(self.now);
        let Some(frame) = self.states.last_until(*shown.frames.start()) else { return };
        let from = self.clock.time(frame);
        let seconds = self.regular.seconds(now - from);
        let is_known = seconds < 0.0 && now >= self.clock.time(0);
        if is_known || seconds.abs() < SHORTEST_FRAME {
            return;
        }

        // A shot stays on regular frames, which can be replayed, for as long as they serve.
        let is_next_frame = shown.frames == (frame..=frame)
            && self.clock.moment(now).frames == (frame + 1..=frame + 1);
        let is_long = seconds > LONGEST_FRAME;
        let clock = match (self.is_in_shot, self.clock.is_fitted()) {
            (true, false) if is_long || !is_edited || is_next_frame => return,
            (true, true) if is_long || (!is_edited && seconds > 1.5 / self.regular.rate) => {
                self.regular.starting_at(from)
            }
            _ if is_long => self.regular.cut_to(now, LONGEST_FRAME),
            _ if seconds < 0.0 => self.regular.cut_to(now, 1.0 / self.regular.rate),
            _ => self.regular.fitted(from, now),
        };
        self.clock = clock;
        self.states.restart_from(frame);
    }

    fn note_skip(&mut self) {
        let frame = *self.clock.moment(self.now).frames.start();
        self.has_skipped |= self.states.is_out_of_reach(frame, self.clock.preroll);
    }
}
