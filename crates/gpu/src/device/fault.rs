//! Failures: a lost device, and simulated ones for tests.

use super::Device;
use crate::{Error, Result};

/// A failure for [`Device::inject`] to simulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// One allocation of memory fails, after this many more have succeeded.
    Allocation(u64),
    /// The creation of one Vulkan object fails, after this many more have succeeded.
    Object(u64),
    /// The device is lost from now on.
    DeviceLost,
}

impl Device {
    /// Simulates a failure, for tests. `None` withdraws one that has yet to strike.
    ///
    /// Returns whether an earlier one had yet to strike.
    pub fn inject(&self, fault: Option<Fault>) -> bool {
        let is_loss = fault == Some(Fault::DeviceLost);
        let earlier = std::mem::replace(&mut self.0.state.lock().fault, fault.filter(|_| !is_loss));
        if is_loss {
            self.mark_lost();
        }
        earlier.is_some()
    }

    /// Reports that Vulkan has lost the device. Unfinished futures and further frames fail.
    pub fn mark_lost(&self) {
        self.0.state.lock().lost = true;
        self.wake();
    }

    /// Whether the device is lost, so that everything must be rebuilt on a new one.
    pub fn is_lost(&self) -> bool {
        self.0.state.lock().lost
    }

    pub(crate) fn check_lost(&self) -> Result<()> {
        if self.is_lost() { Err(Error::DeviceLost) } else { Ok(()) }
    }

    /// Counts one step of the given kind toward an injected fault, and says whether it strikes.
    pub(super) fn strikes(&self, kind: fn(u64) -> Fault) -> bool {
        let fault = &mut self.0.state.lock().fault;
        match *fault {
            Some(Fault::Allocation(left) | Fault::Object(left)) if *fault == Some(kind(left)) => {
                *fault = left.checked_sub(1).map(kind);
                left == 0
            }
            _ => false,
        }
    }
}
