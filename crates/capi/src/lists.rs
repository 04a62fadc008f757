//! The lists that a runtime lends to C.

use std::any::Any;
use std::ffi::c_char;
use std::fmt::Display;
use std::ops::Deref;

use crate::error::c_string;

/// C's views of some items, with all that they point to.
pub(crate) struct List<View> {
    views: Vec<View>,
    kept: Kept,
}

/// Owns whatever the views of a list point to.
#[derive(Default)]
pub(crate) struct Kept(Vec<Box<dyn Any>>);

impl<View> Default for List<View> {
    fn default() -> Self {
        Self { views: Vec::new(), kept: Kept::default() }
    }
}

impl<View> List<View> {
    /// A view may point into its item, and into whatever else it keeps.
    pub fn replace<T: 'static>(
        &mut self,
        items: Vec<T>,
        view: impl Fn(&T, &mut Kept) -> View,
    ) -> &[View] {
        self.kept = Kept::default();
        self.views = items.iter().map(|item| view(item, &mut self.kept)).collect();
        self.kept.array(items);
        &self.views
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
