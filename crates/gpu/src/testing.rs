//! A device for tests, in this crate and in those built on it.

use std::ops::Deref;

use crate::{Device, DeviceOptions, Instance, InstanceOptions, Live, ValidationLog};

/// A device under the validation layers, with synchronization validation.
///
/// It panics if there is no device or no layer, and when it is dropped if the layers said
/// anything. Declare it first, so that it is dropped last and sees leaked objects too.
///
/// `PRIMROW_DEVICE` picks the adapter. `PRIMROW_NO_VALIDATION` does without the layers, for
/// checking results on a machine where they can't be installed.
pub struct TestDevice {
    device: Device,
    /// After the device, so that it hears of the device's destruction.
    log: SilentLog,
}

struct SilentLog(ValidationLog);

impl TestDevice {
    /// Opens the device.
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self::open(DeviceOptions::default())
    }

    /// Opens the device with [`DeviceOptions::separate_queues`].
    pub fn with_separate_queues() -> Self {
        Self::open(DeviceOptions { separate_queues: true, ..Default::default() })
    }

    /// Opens the device with [`DeviceOptions::required_features_only`].
    pub fn with_required_features_only() -> Self {
        Self::open(DeviceOptions { required_features_only: true, ..Default::default() })
    }

    fn open(options: DeviceOptions) -> Self {
        let validation = std::env::var_os("PRIMROW_NO_VALIDATION").is_none();
        let adapter = std::env::var("PRIMROW_DEVICE").ok();
        let opened = Instance::new(&InstanceOptions { validation, ..Default::default() }).and_then(
            |instance| {
                let device = instance.open(&DeviceOptions { adapter, ..options })?;
                Ok(Self { device, log: SilentLog(instance.log().clone()) })
            },
        );
        opened.unwrap_or_else(|error| panic!("GPU tests need a device: {error}"))
    }

    /// Closes the device, once everything made from it is dropped, and panics if anything is left.
    pub fn assert_no_leaks(self) {
        assert_eq!(self.device.handles(), 1, "something made from the device is still alive");
        // SAFETY: nothing else can reach the queues.
        unsafe { self.device.raw().device_wait_idle() }.expect("the device becomes idle");
        self.device.retire(u64::MAX);
        assert_eq!(self.device.live(), Live::default(), "objects or memory leaked");
    }

    /// Removes and returns the messages so far, for a test that expects some.
    pub fn take_messages(&self) -> Vec<String> {
        self.log.0.take()
    }
}

impl Deref for TestDevice {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

impl Drop for SilentLog {
    fn drop(&mut self) {
        let messages = self.0.take();
        if !std::thread::panicking() {
            assert!(messages.is_empty(), "validation failed:\n{}", messages.join("\n\n"));
        }
    }
}
