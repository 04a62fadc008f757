//! Times phases, and tells Tracy of them where that feature is on.

use std::time::{Duration, Instant};

use crate::Stats;

/// Runs `work` as a zone called `name`.
#[cfg_attr(not(feature = "tracy"), expect(unused_variables))]
pub(crate) fn zone<T>(name: &str, work: impl FnOnce() -> T) -> T {
    #[cfg(feature = "tracy")]
    let _zone = tracy_client::Client::start().span_alloc(Some(name), name, file!(), line!(), 0);
    work()
}

/// Runs `work` as a zone, and adds the time that it takes to `total`.
pub(crate) fn phase<T>(name: &str, total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = zone(name, work);
    *total += start.elapsed();
    result
}

/// Marks the end of a frame, and plots its counts.
#[cfg_attr(not(feature = "tracy"), expect(unused_variables))]
pub(crate) fn end_frame(stats: &Stats) {
    #[cfg(feature = "tracy")]
    {
        use tracy_client::{Client, plot_name};
        let client = Client::start();
        client.plot(plot_name!("prims"), stats.prims as f64);
        client.plot(plot_name!("rows"), stats.device.rows as f64);
        client.plot(plot_name!("regions"), stats.device.regions as f64);
        client.plot(plot_name!("bytes"), stats.device.upload_bytes as f64);
        client.plot(plot_name!("dispatches"), stats.device.dispatches as f64);
        client.frame_mark();
    }
}
