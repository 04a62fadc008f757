//! Checks what C passes in, and hands results out.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use primrow::scene::Path;

use crate::error::{Result, guard, misuse};

/// An argument that may not be null.
pub(crate) fn given<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| misuse(format_args!("`{name}` is null")))
}

/// # Safety
///
/// `pointer` is null, or text that ends with a zero and lasts for `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    let text = given((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)?;
    text.to_str().map_err(|_| misuse(format_args!("`{name}` is not UTF-8")))
}

/// # Safety
///
/// As for [`text`].
pub(crate) unsafe fn prim_path(pointer: *const c_char) -> Result<Path> {
    // SAFETY: the caller's promise.
    match unsafe { text(pointer, "path") }? {
        text if text.starts_with('/') => Ok(text.into()),
        text => Err(misuse(format_args!("the path {text:?} does not start with a slash"))),
    }
}

/// # Safety
///
/// `data` is null, or `count` elements that last for `'a`.
pub(crate) unsafe fn elements<'a, T>(data: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if data.is_null() || count > isize::MAX as usize / size_of::<T>() {
        return Err(misuse(format_args!(
            "`{name}` is null, or its count is more than memory holds"
        )));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(data, count) })
}

/// A struct that starts with its size.
///
/// # Safety
///
/// `pointer` is null, or points to as many bytes as its first field says, which last for `'a`.
pub(crate) unsafe fn sized<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    let size = *given(unsafe { pointer.cast::<usize>().as_ref() }, name)?;
    // No struct has grown yet. One that does must take its earlier sizes too.
    if size != size_of::<T>() {
        let own = size_of::<T>();
        return Err(misuse(format_args!(
            "`{name}` has a size of {size}, and this library knows {own}"
        )));
    }
    // SAFETY: the caller's promise, and the size is that of a `T`.
    Ok(unsafe { &*pointer })
}

/// # Safety
///
/// `data` is null, or `count` structs that are each as for [`sized`].
pub(crate) unsafe fn sized_elements<'a, T>(
    data: *const T,
    count: usize,
    name: &str,
) -> Result<Vec<&'a T>> {
    // SAFETY: the caller's promise. Each is checked before its size is trusted to find the next.
    (0..count).map(|index| unsafe { sized(data.wrapping_add(index), name) }).collect()
}

/// Makes an object for C to own. Where that fails, C gets null.
pub(crate) fn create<T>(
    out: Option<&mut MaybeUninit<Option<Box<T>>>>,
    make: impl FnOnce() -> Result<T>,
) -> crate::PrimrowStatus {
    guard(|| {
        let out = given(out, "out")?.write(None);
        *out = Some(Box::new(make()?));
        Ok(())
    })
}

/// Frees an object that C owned.
pub(crate) fn free<T>(object: Option<Box<T>>) {
    guard(|| {
        drop(object);
        Ok(())
    });
}

/// Lends C a list. Where making it fails, C gets an empty one.
pub(crate) fn lend<'a, T: 'a>(
    out: Option<&mut MaybeUninit<*const T>>,
    count: Option<&mut MaybeUninit<usize>>,
    make: impl FnOnce() -> Result<&'a [T]>,
) -> crate::PrimrowStatus {
    guard(|| {
        let out = given(out, "out")?.write(std::ptr::null());
        let count = given(count, "count")?.write(0);
        let list = make()?;
        *out = list.as_ptr();
        *count = list.len();
        Ok(())
    })
}
