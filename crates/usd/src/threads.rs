//! The threads that read scenes.
//!
//! A thread of rayon's that waits takes up other work of its pool, which may need a lock that the
//! thread holds. So work that is done under a lock goes to a pool that never takes that lock.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Composing recurses, by up to 12 KB a level in a debug build, and
/// [`limits::DEPTH`](crate::limits::DEPTH) levels must fit. Only what is used becomes memory.
const STACK_BYTES: usize = 64 << 20;

/// Each with its number of threads.
static POOLS: Mutex<Vec<(Pool, usize, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
pub enum Pool {
    /// Composes and describes, under a scene's lock.
    Scene,
    /// Decodes a large layer, under that layer's lock.
    Layer,
}

impl Pool {
    /// Runs `work` with as many threads as the caller's own pool has.
    pub fn run<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        let Some(threads) = self.threads(rayon::current_num_threads()) else { return work() };
        if rayon::current_thread_index().is_none() {
            return threads.install(work);
        }
        // Joining a plain thread blocks, and takes up nothing.
        let result = std::thread::scope(|scope| scope.spawn(|| threads.install(work)).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Lets the threads end once they are idle. An allocator keeps what was freed for the thread
    /// that took it, and after a large piece of work that is a fifth of the program's memory.
    pub fn retire(self) {
        POOLS.lock().retain(|pool| pool.0 != self);
    }

    fn threads(self, count: usize) -> Option<Arc<ThreadPool>> {
        let mut pools = POOLS.lock();
        if let Some((.., known)) = pools.iter().find(|pool| (pool.0, pool.1) == (self, count)) {
            return Some(known.clone());
        }
        let mut builder = ThreadPoolBuilder::new().thread_name(|_| "primrow-usd".into());
        if self == Self::Scene {
            builder = builder.stack_size(STACK_BYTES);
        }
        let threads = Arc::new(builder.num_threads(count).build().ok()?);
        pools.push((self, count, threads.clone()));
        Some(threads)
    }
}
