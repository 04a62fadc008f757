//! The nodes of a prim's data.

mod container;
mod paths;

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::DMat4;

pub use self::container::Container;
use crate::{Array, Value};

/// A leaf whose value depends on time.
///
/// An offset counts time codes from the scene's current time: 0 is now, and a shutter might run
/// from -0.25 to 0.25. The scene dirties the leaf's locator when its current time changes.
pub trait Sampled: Any + Send + Sync {
    /// The value at `offset`, or none where it is blocked.
    fn value(&self, offset: f64) -> Option<Value>;

    /// The value at `offset`, if it is a matrix. Override this to animate without allocating.
    fn matrix(&self, offset: f64) -> Option<DMat4> {
        match self.value(offset)? {
            Value::Matrix(matrix) => Some(*matrix),
            _ => None,
        }
    }

    /// The offsets of the samples that bear on `interval`, in order: those inside it, and the
    /// nearest beyond each end. Empty if the value is constant there.
    fn sample_offsets(&self, interval: RangeInclusive<f64>) -> Vec<f64>;

    /// Whether `other` is known to give the same value at every time.
    fn equals(&self, _other: &dyn Sampled) -> bool {
        false
    }
}

impl PartialEq for dyn Sampled {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self, other) || self.equals(other)
    }
}

impl fmt::Debug for dyn Sampled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Now").field(&self.value(0.0)).finish()
    }
}

/// A node in a prim's data. Cloning one shares it.
#[derive(Clone, Debug, PartialEq)]
pub enum DataSource {
    /// A leaf that is the same at every time.
    Value(Value),
    /// A leaf that depends on time.
    Sampled(Arc<dyn Sampled>),
    /// Sources by name.
    Container(Container),
    /// Sources by position.
    Vector(Array<DataSource>),
}

impl DataSource {
    /// The value of a leaf at `offset`.
    #[inline]
    pub fn value(&self, offset: f64) -> Option<Cow<'_, Value>> {
        match self {
            Self::Value(value) => Some(Cow::Borrowed(value)),
            Self::Sampled(sampled) => sampled.value(offset).map(Cow::Owned),
            Self::Container(_) | Self::Vector(_) => None,
        }
    }

    /// This source as a `T` at `offset`, if it is one.
    #[inline]
    pub fn get_at<T: FromSource>(&self, offset: f64) -> Option<T> {
        T::from_source(self, offset)
    }

    /// This source as a container, if it is one.
    #[inline]
    pub fn as_container(&self) -> Option<&Container> {
        match self {
            Self::Container(container) => Some(container),
            _ => None,
        }
    }

    /// See [`Sampled::sample_offsets`].
    pub fn sample_offsets(&self, interval: RangeInclusive<f64>) -> Vec<f64> {
        match self {
            Self::Sampled(sampled) => sampled.sample_offsets(interval),
            _ => Vec::new(),
        }
    }
}

impl<T: Into<Value>> From<T> for DataSource {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

impl From<Container> for DataSource {
    fn from(container: Container) -> Self {
        Self::Container(container)
    }
}

impl From<Vec<Container>> for DataSource {
    fn from(containers: Vec<Container>) -> Self {
        Self::Vector(containers.into_iter().map(Self::Container).collect())
    }
}

/// A type that a data source can be read as.
pub trait FromSource: Sized {
    /// Reads `source` at `offset`. A source of another type gives none.
    fn from_source(source: &DataSource, offset: f64) -> Option<Self>;
}

impl FromSource for Container {
    fn from_source(source: &DataSource, _: f64) -> Option<Self> {
        source.as_container().cloned()
    }
}

impl FromSource for Vec<Container> {
    fn from_source(source: &DataSource, _: f64) -> Option<Self> {
        match source {
            DataSource::Vector(sources) => {
                sources.iter().map(|source| source.as_container().cloned()).collect()
            }
            // A source that can only set leaves by name, as the C interface, makes a list like this.
            DataSource::Container(named) => {
                named.iter().map(|(_, source)| source.as_container().cloned()).collect()
            }
            _ => None,
        }
    }
}
