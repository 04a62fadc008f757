//! The lists that a runtime lends to C.

use std::any::Any;
use std::ffi::c_char;
use std::fmt::Display;
use std::ops::Deref;

use crate::error::c_string;
use crate::{PrimrowDeformed, PrimrowDraw, PrimrowOutput, PrimrowWarning};

/// The last list of each kind.
#[derive(Default)]
pub(crate) struct Lists {
    pub outputs: Vec<PrimrowOutput>,
    pub draws: List<PrimrowDraw>,
    pub deformed: List<PrimrowDeformed>,
    pub warnings: List<PrimrowWarning>,
}

/// C's views of some items, with all that they point to.
pub(crate) struct List<View>(Vec<View>, Kept);

#[derive(Default)]
pub(crate) struct Kept(Vec<Box<dyn Any>>);

impl<View> Default for List<View> {
    fn default() -> Self {
        Self(Vec::new(), Kept::default())
    }
}

impl<View> List<View> {
    /// A view may point into its item, and into whatever else it keeps.
    pub fn replace<T: 'static>(
        &mut self,
        items: Vec<T>,
        view: impl Fn(&T, &mut Kept) -> View,
    ) -> &[View] {
        self.1 = Kept::default();
        self.0 = items.iter().map(|item| view(item, &mut self.1)).collect();
        self.1.array(items);
        &self.0
    }
}

impl Kept {
    /// The start and the length of an array, whose elements stay where they are.
    pub fn array<T>(&mut self, array: impl Deref<Target = [T]> + 'static) -> (*const T, usize) {
        let parts = (array.as_ptr(), array.len());
        self.0.push(Box::new(array));
        parts
    }

    pub fn text(&mut self, text: impl Display) -> *const c_char {
        self.array(c_string(text).into_bytes_with_nul()).0.cast()
    }
}
