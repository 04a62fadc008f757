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

/// The same as an array of pointers, so that the views can grow in later versions.
pub(crate) struct Pointers<View> {
    list: List<View>,
    pointers: Vec<*const View>,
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

impl<View> Default for Pointers<View> {
    fn default() -> Self {
        Self { list: List::default(), pointers: Vec::new() }
    }
}

impl<View> Pointers<View> {
    pub fn replace<T: 'static>(
        &mut self,
        items: Vec<T>,
        view: impl Fn(&T, &mut Kept) -> View,
    ) -> &[*const View] {
        self.pointers = self.list.replace(items, view).iter().map(std::ptr::from_ref).collect();
        &self.pointers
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

    pub fn texts(
        &mut self,
        texts: impl IntoIterator<Item: Display>,
    ) -> (*const *const c_char, usize) {
        let pointers: Vec<_> = texts.into_iter().map(|text| self.text(text)).collect();
        self.array(pointers)
    }
}
