//! Shares work out among threads, where there is enough of it.

use parking_lot::Mutex;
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

/// Does `work` for each of `tasks`, on other threads at once and on this one after `first`.
///
/// It is for work that takes less than a millisecond. A parallel iterator puts its caller to sleep,
/// and that wakes late, often on another core with none of the frame's data in its cache.
#[doc(hidden)]
pub fn work_along<Task, T>(
    tasks: impl ExactSizeIterator<Item = Task> + Send,
    work: impl Fn(Task) + Sync,
    first: impl FnOnce() -> T,
) -> T {
    let threads = tasks.len().min(rayon::current_num_threads());
    let tasks = Mutex::new(tasks);
    let next = || tasks.lock().next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| drain()));
        let outcome = first();
        drain();
        outcome
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_task_is_done_once_on_any_number_of_threads() {
        for threads in [1, 2, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for count in [0, 1, 5, 300] {
                let mut done = vec![0; count];
                let outcome =
                    pool.install(|| work_along(done.iter_mut(), |it| *it += 1, || "first"));
                assert_eq!((outcome, done), ("first", vec![1; count]));
            }
        }
    }
}
