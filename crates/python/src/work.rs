//! Long work, which holds no GIL and doesn't keep Ctrl-C waiting.
//!
//! It runs on a thread of its own that never touches Python, while the caller waits and lets signal
//! handlers run. If one raises, the caller leaves at once, and the work ends as soon as it can.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;
use std::{process, thread};

use parking_lot::RwLock;
use pyo3::prelude::*;

use crate::error::failed;

/// How long a signal may go unnoticed.
pub const PATIENCE: Duration = Duration::from_millis(50);

/// That of a program's main thread, on which the libraries are used otherwise.
const STACK_BYTES: usize = 8 << 20;

/// The process that has the libraries' threads.
static HOME: OnceLock<u32> = OnceLock::new();

/// Shared by all work that uses a device.
static ON_DEVICE: RwLock<()> = RwLock::new(());

/// Whether the caller has stopped waiting.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.has_come() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn check(&self) -> PyResult<()> {
        self.flow().continue_value().ok_or_else(|| failed("the call was interrupted"))
    }
}

/// Whether this is a child that has its parent's memory, but none of its threads.
pub fn is_forked() -> bool {
    *HOME.get_or_init(process::id) != process::id()
}

/// Calls `poll` without the GIL until it gives something. It should block for [`PATIENCE`] at most.
pub fn wait<T: Send>(py: Python<'_>, mut poll: impl FnMut() -> Option<T> + Send) -> PyResult<T> {
    if is_forked() {
        return Err(failed(
            "primrow was used before this process was forked, and can't work in it; \
             start processes with the method \"spawn\"",
        ));
    }
    loop {
        if let Some(outcome) = py.detach(&mut poll) {
            return Ok(outcome);
        }
        py.check_signals()?;
    }
}

/// Does `work`, unless the caller is interrupted first.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Interrupt) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let interrupt = Interrupt::default();
    let seen = interrupt.clone();
    let (sender, receiver) = mpsc::channel();
    let start = move || {
        let thread = thread::Builder::new().name("primrow".into()).stack_size(STACK_BYTES);
        thread.spawn(move || sender.send(work(&seen)))
    };
    let mut start = Some(start);
    let poll = move || {
        if let Some(Err(error)) = start.take().map(|start| start()) {
            return Some(Err(error.into()));
        }
        match receiver.recv_timeout(PATIENCE) {
            Ok(outcome) => Some(outcome),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
            Err(_) => Some(Err(failed("primrow has a bug, which it names on standard error"))),
        }
    };
    wait(py, poll).inspect_err(|_| interrupt.0.store(true, Ordering::Relaxed))?
}

/// As [`run`], for work that uses a device.
pub fn run_on_device<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Interrupt) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    run(py, |interrupt| {
        let _on_device = ON_DEVICE.read();
        interrupt.check()?;
        work(interrupt)
    })
}

/// Waits for interrupted work to leave its device: a driver may crash if the process exits under it.
#[pyfunction]
pub fn wait_for_devices(py: Python<'_>) -> PyResult<()> {
    match is_forked() {
        true => Ok(()),
        false => wait(py, || ON_DEVICE.try_write_for(PATIENCE).map(drop)),
    }
}
