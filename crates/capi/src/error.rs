//! Failures and panics, as codes with messages.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use primrow::render::HostError;
use primrow::{OpenError, gpu, runtime};

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum PrimrowStatus {
    /// It did what it says.
    Ok = 0,
    /// An argument is wrong, or the call is out of order.
    Misuse = 1,
    /// A file is missing or can't be read.
    BadFile = 2,
    /// There is no Vulkan device, or it lacks something.
    NoDevice = 3,
    /// Memory on the device or visible to it ran out. The next frame starts afresh.
    OutOfMemory = 4,
    /// The device is lost: move the runtime to a new one.
    DeviceLost = 5,
    /// Any other failure.
    Failed = 6,
    /// A fault in primrow itself.
    Panic = 7,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) struct Failure(PrimrowStatus, String);

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's last failure. It lasts until the next one.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of an exported function, and lets no panic out.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> PrimrowStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Failure(PrimrowStatus::Panic, format!("primrow panicked: {text}")))
    });
    let Err(Failure(status, message)) = outcome else { return PrimrowStatus::Ok };

    // A thread that is ending has nowhere to keep the message, and still gets the status.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(message)));
    status
}

pub(crate) fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).unwrap_or_default()
}

pub(crate) fn misuse(message: impl Display) -> Failure {
    Failure(PrimrowStatus::Misuse, message.to_string())
}

pub(crate) fn bad_file(message: impl Display) -> Failure {
    Failure(PrimrowStatus::BadFile, message.to_string())
}

impl From<gpu::Error> for Failure {
    fn from(error: gpu::Error) -> Self {
        use gpu::Error::*;
        let status = match error {
            NoVulkan(_) | NoDevice(_) | Unsupported(_) => PrimrowStatus::NoDevice,
            OutOfDeviceMemory | OutOfHostMemory | HeapFull { .. } => PrimrowStatus::OutOfMemory,
            DeviceLost => PrimrowStatus::DeviceLost,
            Misuse(_) => PrimrowStatus::Misuse,
            _ => PrimrowStatus::Failed,
        };
        Self(status, error.to_string())
    }
}

impl From<runtime::Error> for Failure {
    fn from(error: runtime::Error) -> Self {
        match error {
            runtime::Error::Gpu(error) => error.into(),
            runtime::Error::Stage(error) if error.is::<HostError>() => misuse(error),
            other => Self(PrimrowStatus::Failed, other.to_string()),
        }
    }
}

impl From<OpenError> for Failure {
    fn from(error: OpenError) -> Self {
        bad_file(error)
    }
}

#[test]
fn a_panic_becomes_a_status_with_its_message() {
    assert_eq!(guard(|| panic!("a zero, {}", '\0')), PrimrowStatus::Panic);
    LAST_ERROR.with_borrow(|last| assert_eq!(&**last, c"primrow panicked: a zero, \\0"));
}
