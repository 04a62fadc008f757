//! Ways round what `openusd` 0.6 lacks. After an upgrade, `tests/usd/gaps.rs` says which of those
//! for text can go; take any other out, and `tests/cases` or `tests/usd/faults.rs` shows the need.
//!
//! | Gap | Way round |
//! | --- | --- |
//! | Forms of text that USD reads are refused; samples lose their type | [`text`] |
//! | Short tuples are read from uninitialised memory; deep nesting overflows the stack | [`text`] |
//! | A damaged binary layer panics, hangs or aborts on an allocation | [`binary`] |
//! | A stage reads each layer again, whole, and its root twice | [`skeleton`], [`twins`] |
//! | An edit of a list deletes what it adds itself | [`lists`] |
//! | Relative classes, a `defaultPrim` that is a path, and offsets that run backward | [`arcs`] |
//! | A cycle of classes beneath a root prim overflows the stack | [`cycles`] |
//! | Arcs that fan out, or form many cycles, hang | [`budget`] |
//! | Internal arcs and classes take an offset twice | [`nodes`] |
//! | Prototypes have the wrong opinions; prims with no arc of their own are instances | [`instances`] |
//! | Variant sets count as they are defined, not as they are listed | [`skeleton`] |
//! | Any other panic | [`contained`] |

pub mod arcs;
pub mod binary;
pub mod budget;
pub mod cycles;
pub mod instances;
pub mod lists;
pub mod nodes;
pub mod skeleton;
pub mod text;
pub mod twins;

use std::thread;

use rayon::ThreadPoolBuilder;

use crate::Error;

/// Parsing and composing recurse, by up to 6 KB a level in a debug build, and
/// [`limits::DEPTH`](crate::limits::DEPTH) levels must fit. Only what is used becomes memory.
const STACK_BYTES: usize = 64 << 20;

/// Runs `read` on a stack that is deep enough, and turns a panic into an error about `file`.
pub fn contained<T: Send>(
    file: &str,
    read: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    // A thread of rayon's that waits here does no work, and all the others may be waiting too.
    let own_threads = rayon::current_thread_index().map(|_| rayon::current_num_threads());
    let read = move || {
        let pool = |count| ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
        match own_threads.and_then(|count| pool(count).build().ok()) {
            Some(pool) => pool.install(read),
            None => read(),
        }
    };
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("primrow-usd".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, read);
        let thread =
            thread.map_err(|cause| Error::Read { file: file.into(), cause: cause.into() })?;
        thread.join().unwrap_or_else(|_| {
            let reason = "it, or a layer that it uses, made the reader fail".into();
            Err(Error::Corrupt { file: file.into(), reason })
        })
    })
}
