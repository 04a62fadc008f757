//! Timestamp queries.

use std::time::Duration;

use ash::vk;

use crate::device::Owned;
use crate::{Device, Result};

/// How long the device took over a [`Scope`](crate::Scope) or a [`Pass`](crate::Pass).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The name that it was given.
    pub name: &'static str,
    /// The time between its two timestamps.
    pub duration: Duration,
}

/// A pair of timestamp queries.
pub(crate) struct Timer {
    name: &'static str,
    pub pool: Owned<vk::QueryPool>,
}

impl Timer {
    pub fn new(device: &Device, name: &'static str) -> Result<Self> {
        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: the description is complete.
        let pool = device.create(|raw| unsafe { raw.create_query_pool(&info, None) })?;
        Ok(Self { name, pool })
    }

    /// The frame that holds both timestamps must have finished.
    pub fn read(&self, device: &Device) -> Result<Timing> {
        let mut ticks = [0_u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64;
        // SAFETY: the frame that wrote both queries has finished.
        unsafe { device.raw().get_query_pool_results(self.pool.raw(), 0, &mut ticks, flags) }?;

        let period = f64::from(device.properties().limits.timestamp_period);
        let nanoseconds = ticks[1].saturating_sub(ticks[0]) as f64 * period;
        Ok(Timing { name: self.name, duration: Duration::from_nanos(nanoseconds as u64) })
    }
}
