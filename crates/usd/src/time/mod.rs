//! Values over time: USD's rules for samples, and the leaves that read them at the scene's clock.

mod formula;
mod interpolate;
mod leaf;
mod schedule;
mod signal;
mod spans;
pub mod spline;

use std::hash::{Hash, Hasher};

pub use formula::{Formula, InstanceArray, Joint, Motion, Pose, Rig, Transform, XformOp};
pub use leaf::{Clock, Leaf};
pub use schedule::{Schedule, grouped, varying_leaves};
pub use signal::{Sample, Signal, Source, bracket, changes};
pub use spans::Spans;

/// A layer offset: from a layer's time to that of the layer that uses it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeMap {
    offset: f64,
    scale: f64,
}

impl TimeMap {
    pub const IDENTITY: Self = Self { offset: 0.0, scale: 1.0 };

    /// As in USD, an offset that can't be undone, or that runs backward, is ignored.
    pub fn new(offset: f64, scale: f64) -> Self {
        let is_valid = offset.is_finite() && scale.is_normal() && scale > 0.0;
        // Adding zero turns -0 into 0, so that equal maps hash alike.
        if is_valid { Self { offset: offset + 0.0, scale } } else { Self::IDENTITY }
    }

    pub fn apply(self, time: f64) -> f64 {
        time * self.scale + self.offset
    }

    pub fn inverse(self) -> Self {
        Self::new(-self.offset / self.scale, self.scale.recip())
    }

    /// The map that applies `inner` first.
    pub fn after(self, inner: Self) -> Self {
        Self::new(self.apply(inner.offset), self.scale * inner.scale)
    }
}

impl Eq for TimeMap {}

impl Hash for TimeMap {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.offset.to_bits(), self.scale.to_bits()).hash(state);
    }
}
