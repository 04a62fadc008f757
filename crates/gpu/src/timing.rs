//! Named spans of device time.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use crate::device::Owned;
use crate::queue::Op;
use crate::{Device, Error, Gpu, GpuFuture, Result};

/// How long the device took over a [`Scope`] or a [`Pass`](crate::Pass).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The name that it was given.
    pub name: &'static str,
    /// The time between its two timestamps.
    pub duration: Duration,
}

/// Times the dispatches, copies and fills that are queued while it lives.
#[must_use = "the scope ends when it is dropped"]
pub struct Scope(Option<(Gpu, Arc<Timer>)>);

/// A pair of timestamp queries.
pub(crate) struct Timer {
    name: &'static str,
    pub pool: Owned<vk::QueryPool>,
}

/// The timers that have been stopped, each with the future of its last timestamp.
pub(crate) type Stopped = Vec<(Arc<Timer>, GpuFuture)>;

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

        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the description is complete.
        let pool = self.device().create(|raw| unsafe { raw.create_query_pool(&info, None) })?;
        let timer = Arc::new(Timer { name, pool });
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

impl Timer {
    fn read(&self, device: &Device) -> Result<Timing> {
        let mut ticks = [0_u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64;
        // SAFETY: the frame that wrote both queries has finished.
        unsafe { device.raw().get_query_pool_results(self.pool.raw(), 0, &mut ticks, flags) }?;

        let period = f64::from(device.properties().limits.timestamp_period);
        let nanoseconds = ticks[1].saturating_sub(ticks[0]) as f64 * period;
        Ok(Timing { name: self.name, duration: Duration::from_nanos(nanoseconds as u64) })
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
