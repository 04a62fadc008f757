//! Reaches a distant time in bounded pieces.

use primrow_gpu::Submitter;
use primrow_runtime::Runtime;

use crate::stage::Deform;

/// Calls `frame`, which runs a frame, until all simulations have reached the scene's time, and
/// returns its last result. Each call does a [bounded piece](Deform::set_bounded_replay) of the work.
///
/// Between two calls, `progress` is told the frames of simulation that are left. Its error ends the
/// work, and what was simulated until then is kept.
pub fn seek<T, E: From<primrow_gpu::Error>>(
    runtime: &mut Runtime,
    submitter: &mut Submitter,
    mut frame: impl FnMut(&mut Runtime, &mut Submitter) -> Result<T, E>,
    mut progress: impl FnMut(u64) -> Result<(), E>,
) -> Result<T, E> {
    let set_bounded = |runtime: &mut Runtime, is_bounded| {
        runtime.stage_mut().is_some_and(|it: &mut Deform| it.set_bounded_replay(is_bounded))
    };
    let was_bounded = set_bounded(runtime, true);
    let mut all_pieces = || loop {
        let result = frame(runtime, submitter)?;
        let frames_left = runtime.stage().map_or(0, Deform::frames_to_simulate);
        if frames_left == 0 {
            return Ok(result);
        }
        // Waiting frees what the piece has used, and keeps the progress true.
        submitter.finish()?;
        progress(frames_left)?;
    };
    let result = all_pieces();
    set_bounded(runtime, was_bounded);
    result
}
