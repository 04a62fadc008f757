//! Values that depend on time, which the caller gives on request.

use std::any::Any;
use std::ffi::c_void;
use std::ops::RangeInclusive;

use primrow::scene::{Sampled, Value};

use crate::arguments::given;
use crate::error::guard;
use crate::{PrimrowStatus, PrimrowValue};

/// Where a sampler puts its answer.
pub struct PrimrowSample(Option<Value>);

/// An animated value. Hair needs one to find a scalp's rest, and to simulate between frames.
///
/// Its functions are called on any thread, and several at once. They may not throw, nor call
/// anything of primrow's but `primrow_sample_set`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowSampler {
    /// Sets `sample` to the value `offset` time codes from now, or leaves it absent.
    pub sample:
        Option<unsafe extern "C" fn(user: *mut c_void, offset: f64, sample: &mut PrimrowSample)>,
    /// Is called once, when `user` is no longer needed. It may be null.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
    /// Is passed to both.
    pub user: *mut c_void,
    /// Samplers with the same number, other than 0, give the same animation. When time moves on,
    /// set the value again with the same number, and what was built from it is kept.
    pub identity: u64,
}

/// Gives a sampler's answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_sample_set(
    sample: Option<&mut PrimrowSample>,
    value: Option<&PrimrowValue>,
) -> PrimrowStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        given(sample, "sample")?.0 = Some(unsafe { given(value, "value")?.copy() }?);
        Ok(())
    })
}

/// A sampler that is released when it is dropped.
pub(crate) struct Leaf(pub PrimrowSampler);

// SAFETY: a sampler's contract lets any thread call it.
unsafe impl Send for Leaf {}
// SAFETY: and several at once.
unsafe impl Sync for Leaf {}

impl Sampled for Leaf {
    fn value(&self, offset: f64) -> Option<Value> {
        let mut sample = PrimrowSample(None);
        // SAFETY: `user` is not yet released.
        unsafe { self.0.sample?(self.0.user, offset, &mut sample) };
        sample.0
    }

    fn sample_offsets(&self, interval: RangeInclusive<f64>) -> Vec<f64> {
        let mut ends = vec![*interval.start(), *interval.end()];
        ends.dedup();
        ends
    }

    fn equals(&self, other: &dyn Sampled) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        self.0.identity != 0 && other.is_some_and(|other| other.0.identity == self.0.identity)
    }
}

impl Drop for Leaf {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            // SAFETY: this is the last use of `user`.
            unsafe { release(self.0.user) };
        }
    }
}
