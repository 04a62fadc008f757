//! The program's allocator, which ends it with a message when memory runs out.

#![expect(unsafe_code, reason = "an allocator is an unsafe trait, and this one calls C")]

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{c_int, c_long};
use std::io::Write;

use mimalloc::MiMalloc;

/// A load makes millions of small allocations on several threads, and gains from huge pages.
pub struct Allocator;

unsafe extern "C" {
    /// Unlike `exit`, it runs no handler that might allocate, or wait for a thread that does.
    safe fn _exit(status: c_int) -> !;

    fn mi_option_set_default(option: c_int, value: c_long);
}

/// `mi_option_purge_delay` of `mimalloc.h`, which the crate doesn't name.
const PURGE_DELAY: c_int = 15;

/// What one step of a load frees seldom suits the next, and would add a tenth to the peak. Frames
/// reuse theirs sooner than this.
pub const SOON: c_long = 50;

/// mimalloc's own choice.
pub const USUAL: c_long = 1000;

/// Has freed memory go back to the system after this long.
pub fn return_after(milliseconds: c_long) {
    // SAFETY: mimalloc checks the option's number, and `main` calls this before any thread starts.
    unsafe { mi_option_set_default(PURGE_DELAY, milliseconds) }
}

/// Rust would abort, which a pipeline takes for a crash.
#[inline]
fn checked(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() { give_up(size) } else { block }
}

#[cold]
fn give_up(size: usize) -> ! {
    // The lock is never released, so only the first thread to fail speaks.
    let mut stderr = std::io::stderr().lock();
    _ = writeln!(
        stderr,
        "error: out of memory, with {} MB more needed at once; free some, or open a part of the \
         scene with --mask",
        size.div_ceil(1_000_000)
    );
    _exit(1)
}

// SAFETY: every call goes to mimalloc as it is, and its result comes back as it is.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { MiMalloc.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
