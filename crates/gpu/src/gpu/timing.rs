//! Named spans of device time.

use std::sync::Arc;

use ash::vk;

use super::Gpu;
use crate::queue::Op;
use crate::timer::{Timer, Timing};
use crate::{Error, GpuFuture, Result};

/// Times the dispatches, copies and fills that are queued while it lives.
#[must_use = "the scope ends when it is dropped"]
pub struct Scope(Option<(Gpu, Arc<Timer>)>);

impl Gpu {
    /// Turns scopes on or off. They start off, and stay off on a device without timestamps.
    pub fn set_timing(&self, on: bool) {
        let supported = self.device().properties().limits.timestamp_compute_and_graphics;
        self.state().timing = on && supported == vk::TRUE;
    }

    /// Opens a named scope, which does nothing while timing is off.
    pub fn scope(&self, name: &'static str) -> Result<Scope> {
        let mut state = self.state();
        if !state.timing {
            return Ok(Scope(None));
        }

        let timer = Arc::new(Timer::new(self.device(), name)?);
        state.queue.ops.push(Op::StartTimer(timer.clone()));
        Ok(Scope(Some((self.clone(), timer))))
    }

    /// Removes and returns the timings of the frames that have finished, in the order they ended.
    pub fn take_timings(&self) -> Result<Vec<Timing>> {
        let is_over = |(_, future): &mut (_, GpuFuture)| {
            !matches!(future.status(), Err(Error::NotSubmitted | Error::NotFinished))
        };
        let over: Vec<_> = self.state().timers.extract_if(.., is_over).collect();
        let finished = over.iter().filter(|(_, future)| future.status().is_ok());
        finished.map(|(timer, _)| timer.read(self.device())).collect()
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        let Some((gpu, timer)) = self.0.take() else { return };

        // If nothing else holds the timer, a reset may have forgotten its start.
        let mut state = gpu.state();
        if Arc::strong_count(&timer) > 1 {
            let future = state.queue.promise.future();
            state.queue.ops.push(Op::StopTimer(timer.clone()));
            state.timers.push((timer, future));
        }
    }
}
