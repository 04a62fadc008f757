//! Many small uploads in one frame, as a load of small meshes and an edit of some make them.

use std::time::Instant;

use primrow_gpu::{Block, Device, Gpu, GpuOptions, Result, Submitter};
use serde::Serialize;

use crate::median_ms;

/// The eight points of a cube.
const DATA: [u32; 24] = [1; 24];
/// One block for so many rows of the table.
const ROWS_PER_BLOCK: u32 = 5;
const WRITES: usize = 1000;

/// The median time of a frame of small uploads, from the first call until the device has finished.
#[derive(Clone, Debug, Serialize)]
pub struct Small {
    /// `packed` blocks in a new heap, blocks `spaced` by others, or `writes` to some at random.
    pub pattern: &'static str,
    /// The uploads in the frame.
    pub count: usize,
    /// The size of each.
    pub bytes: usize,
    /// The copy regions that they took.
    pub regions: u64,
    /// The time.
    pub time_ms: f64,
}

pub(super) fn measure(device: &Device, rows: u32) -> Result<Vec<Small>> {
    let count = rows.div_ceil(ROWS_PER_BLOCK) as usize;
    let mut submitter = Submitter::new(device)?;
    let gpu = Gpu::new(device, GpuOptions::default())?;
    let mut blocks = Vec::<Block>::with_capacity(2 * count);
    let mut results = Vec::new();

    for (pattern, gap) in [("packed", 0), ("spaced", DATA.len() as u32)] {
        results.push(time(pattern, count, 5, || {
            blocks.clear();
            submitter.poll()?;
            gpu.reset()?;

            let started = Instant::now();
            for _ in 0..count {
                blocks.extend([gpu.upload(&DATA)?, gpu.allocate(gap)?]);
            }
            Ok((started, submitter.run(&gpu)?.regions))
        })?);
    }

    let mut random = fastrand::Rng::with_seed(1);
    results.push(time("writes", WRITES, 101, || {
        let chosen: Vec<_> =
            (0..WRITES).map(|_| blocks[random.usize(..count) * 2].address()).collect();
        let started = Instant::now();
        chosen.iter().try_for_each(|&address| gpu.write(address, &DATA))?;
        Ok((started, submitter.run(&gpu)?.regions))
    })?);
    Ok(results)
}

/// Repeats a frame, which says when it started and how many regions it took.
fn time(
    pattern: &'static str,
    count: usize,
    runs: usize,
    mut frame: impl FnMut() -> Result<(Instant, u64)>,
) -> Result<Small> {
    let mut times = Vec::new();
    let mut regions = 0;
    for _ in 0..runs {
        let started;
        (started, regions) = frame()?;
        times.push(started.elapsed());
    }
    Ok(Small { pattern, count, bytes: size_of_val(&DATA), regions, time_ms: median_ms(times) })
}
