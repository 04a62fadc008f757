//! Locators that know their type.

use std::fmt;
use std::marker::PhantomData;

use crate::{Locator, Token};

/// The locator of a source of type `T`. A [schema](crate::schema) is a set of these.
pub struct Field<T> {
    locator: Locator,
    value: PhantomData<fn() -> T>,
}

impl<T> Field<T> {
    /// A field of your own. This interns its names, so make it once.
    pub fn new(locator: impl Into<Locator>) -> Self {
        Self { locator: locator.into(), value: PhantomData }
    }

    pub(crate) const fn known(names: &'static [Token]) -> Self {
        Self { locator: Locator(names), value: PhantomData }
    }

    /// Where the field lies.
    pub const fn locator(self) -> Locator {
        self.locator
    }

    /// The last name of the locator.
    pub fn name(self) -> Token {
        self.locator.names().last().copied().unwrap_or_default()
    }
}

impl<T> Clone for Field<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Field<T> {}

impl<T> From<Field<T>> for Locator {
    #[inline]
    fn from(field: Field<T>) -> Self {
        field.locator
    }
}

impl<T> fmt::Debug for Field<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.locator.fmt(f)
    }
}
