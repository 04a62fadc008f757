//! What can go wrong.

use ash::vk;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const DRIVERS: &str = if cfg!(target_os = "macos") {
    "the Vulkan SDK, or molten-vk and vulkan-loader with Homebrew"
} else if cfg!(windows) {
    "your GPU's driver"
} else {
    "your GPU's driver, or libvulkan1 and mesa-vulkan-drivers"
};

/// A failure of Vulkan, or of a request made to it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no Vulkan loader or driver.
    #[error("Vulkan is not available ({0}): install {DRIVERS}")]
    NoVulkan(String),
    /// No adapter fits the request.
    #[error("no usable Vulkan device: {0}")]
    NoDevice(String),
    /// The device lacks the named versions, features, extensions or limits.
    #[error("the Vulkan device lacks {}", .0.join(", "))]
    Unsupported(Vec<String>),
    /// Validation was asked for, but its layer is not installed.
    #[error("the Vulkan validation layer is missing: install vulkan-validationlayers")]
    NoValidation,
    /// An allocation of device memory failed.
    #[error("out of device memory: close other programs or load less")]
    OutOfDeviceMemory,
    /// An allocation of host or host-visible memory failed.
    #[error("out of host-visible memory: close other programs or load less")]
    OutOfHostMemory,
    /// The heap's pages can't hold a block.
    #[error("the GPU heap of {limit} bytes has no room for {requested} more: load less")]
    HeapFull {
        /// The block's size in bytes.
        requested: u64,
        /// The most that the heap can hold on this device, in bytes.
        limit: u64,
    },
    /// The device is lost for good. Everything must be rebuilt on a new one.
    #[error(
        "the Vulkan device was lost, as when a driver resets its GPU: open it again, or restart the program"
    )]
    DeviceLost,
    /// A result was asked for before its frame was submitted.
    #[error("the work has not been submitted, so waiting for it would never end")]
    NotSubmitted,
    /// A result was asked for while the device is still working on it.
    #[error("the work has not finished: wait for its future")]
    NotFinished,
    /// The work was forgotten before it was submitted.
    #[error("the work was cancelled by a reset or a dropped frame")]
    Cancelled,
    /// A call broke a documented rule.
    #[error("{0}")]
    Misuse(String),
    /// Any other failure that Vulkan reports.
    #[error("Vulkan reported {0:?}")]
    Vulkan(vk::Result),
}

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => Self::OutOfDeviceMemory,
            vk::Result::ERROR_OUT_OF_HOST_MEMORY => Self::OutOfHostMemory,
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost,
            other => Self::Vulkan(other),
        }
    }
}

/// Returns [`Error::Misuse`] with a formatted message unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Misuse(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
