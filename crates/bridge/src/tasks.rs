//! Shares work out among threads, where there is enough of it.

use rayon::prelude::*;

/// The fewest rows that repay waking other threads.
pub(crate) const PARALLEL_FROM: usize = 2048;

/// Rows in one task: some tens of microseconds, against one for handing it to a thread.
pub(crate) const TASK: usize = 1024;

/// What `work` gives for each of `tasks`, in order. They have `rows` rows between them.
pub(crate) fn share_out<Task: Send, Out: Send>(
    tasks: Vec<Task>,
    rows: usize,
    work: impl Fn(Task) -> Out + Sync + Send,
) -> Vec<Out> {
    match rows {
        ..PARALLEL_FROM => tasks.into_iter().map(work).collect(),
        _ => tasks.into_par_iter().map(work).collect(),
    }
}
