//! Work on several frames at once, whose results come in order.

use std::collections::VecDeque;
use std::iter::Fuse;
use std::panic::resume_unwind;
use std::thread::{self, Scope, ScopedJoinHandle};

/// The pictures that are being worked on take no more memory than this, or than one does.
const MAX_BYTES: usize = 1 << 30;

/// Runs each job on a thread of its own, while the next ones are made on the caller's.
pub struct Parallel<'scope, 'env, Jobs, T> {
    scope: &'scope Scope<'scope, 'env>,
    jobs: Fuse<Jobs>,
    running: VecDeque<ScopedJoinHandle<'scope, T>>,
    most: usize,
}

impl<'scope, 'env, Jobs: Iterator, T> Parallel<'scope, 'env, Jobs, T> {
    /// Each job holds about `bytes` of memory.
    pub fn new(scope: &'scope Scope<'scope, 'env>, jobs: Jobs, bytes: usize) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let most = (MAX_BYTES / bytes.max(1)).clamp(1, cores);
        Self { scope, jobs: jobs.fuse(), running: VecDeque::new(), most }
    }
}

impl<'scope, Jobs, T> Iterator for Parallel<'scope, '_, Jobs, T>
where
    Jobs: Iterator<Item: FnOnce() -> T + Send + 'scope>,
    T: Send + 'scope,
{
    type Item = T;

    fn next(&mut self) -> Option<T> {
        // Where jobs are slow to make, a result doesn't wait for the queue to fill.
        while self.running.len() < self.most
            && !self.running.front().is_some_and(ScopedJoinHandle::is_finished)
            && let Some(job) = self.jobs.next()
        {
            self.running.push_back(self.scope.spawn(job));
        }
        Some(self.running.pop_front()?.join().unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn results_keep_their_order_when_a_later_job_ends_first() {
        let (sender, receiver) = mpsc::channel();
        let first = move || receiver.recv_timeout(Duration::from_secs(60)).map(|()| "first").ok();
        let second = move || sender.send(()).map(|()| "second").ok();
        let jobs: [Box<dyn FnOnce() -> _ + Send>; 2] = [Box::new(first), Box::new(second)];
        let results = thread::scope(|scope| {
            Vec::from_iter(Parallel { most: 2, ..Parallel::new(scope, jobs.into_iter(), 0) })
        });
        assert_eq!(results, [Some("first"), Some("second")]);
    }
}
