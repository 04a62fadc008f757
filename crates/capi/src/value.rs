//! Values in C's memory, copied into the scene's.

use std::ffi::{c_char, c_void};
use std::sync::Arc;
use std::{fs, io};

use bytemuck::Pod;
use primrow::glam::{DMat4, Quat, Vec2, Vec3, Vec4};
use primrow::scene::{Array, Asset, Token, Value};

use crate::arguments::{elements, prim_path, text};
use crate::error::{Result, misuse};
use crate::lists::Kept;

/// The type of a value's elements.
pub type PrimrowType = u32;

/// One byte, 0 for false.
pub const PRIMROW_TYPE_BOOL: PrimrowType = 1;
/// An `int32_t`.
pub const PRIMROW_TYPE_INT: PrimrowType = 2;
/// A `float`.
pub const PRIMROW_TYPE_FLOAT: PrimrowType = 3;
/// A `double`.
pub const PRIMROW_TYPE_DOUBLE: PrimrowType = 4;
/// Two `float`s.
pub const PRIMROW_TYPE_VEC2: PrimrowType = 5;
/// Three `float`s.
pub const PRIMROW_TYPE_VEC3: PrimrowType = 6;
/// Four `float`s.
pub const PRIMROW_TYPE_VEC4: PrimrowType = 7;
/// Four `float`s, the real part last. Only in arrays.
pub const PRIMROW_TYPE_QUAT: PrimrowType = 8;
/// Sixteen `double`s, with the translation at 12, 13 and 14, as in USD.
pub const PRIMROW_TYPE_MATRIX: PrimrowType = 9;
/// A `const char *`: a name, or one of a set of choices.
pub const PRIMROW_TYPE_TOKEN: PrimrowType = 10;
/// A `const char *`: the path of a prim.
pub const PRIMROW_TYPE_PATH: PrimrowType = 11;
/// A `const char *`: the name of a file.
pub const PRIMROW_TYPE_ASSET: PrimrowType = 12;

/// One element, or an array of them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowValue {
    /// The type of the elements.
    pub element: PrimrowType,
    /// Whether it is an array.
    pub is_array: bool,
    /// The number of elements: 1, unless it is an array.
    pub count: usize,
    /// The elements, packed.
    pub data: *const c_void,
}

impl PrimrowValue {
    /// # Safety
    ///
    /// `data` is null or holds what the other fields say.
    pub(crate) unsafe fn copy(&self) -> Result<Value> {
        if !self.is_array && self.count != 1 {
            return Err(misuse(format_args!("a value of {} elements is no array", self.count)));
        }
        // SAFETY: the caller's promise.
        Ok(unsafe {
            match self.element {
                PRIMROW_TYPE_BOOL => {
                    self.wrap(self.plain::<u8>()?.iter().map(|&b| b != 0).collect())
                }
                PRIMROW_TYPE_INT if self.is_array => Value::Ints(self.plain()?),
                PRIMROW_TYPE_INT => Value::Int(self.plain::<i32>()?[0].into()),
                PRIMROW_TYPE_FLOAT => self.wrap::<f32>(self.plain()?),
                PRIMROW_TYPE_DOUBLE => self.wrap::<f64>(self.plain()?),
                PRIMROW_TYPE_VEC2 => self.wrap::<Vec2>(self.plain()?),
                PRIMROW_TYPE_VEC3 => self.wrap::<Vec3>(self.plain()?),
                PRIMROW_TYPE_VEC4 => self.wrap::<Vec4>(self.plain()?),
                PRIMROW_TYPE_QUAT if self.is_array => self.plain::<Quat>()?.into(),
                PRIMROW_TYPE_QUAT => return Err(misuse("quaternions come only in arrays")),
                PRIMROW_TYPE_MATRIX => self.wrap::<DMat4>(self.plain()?),
                PRIMROW_TYPE_TOKEN => self.wrap(self.texts(|t| text(t, "token").map(Token::new))?),
                PRIMROW_TYPE_PATH => self.wrap(self.texts(|path| prim_path(path))?),
                PRIMROW_TYPE_ASSET => self.wrap(self.texts(|t| text(t, "asset").map(File::named))?),
                other => return Err(misuse(format_args!("{other} is no PrimrowType"))),
            }
        })
    }

    /// A view of `value`, which points into it and into what `kept` keeps.
    pub(crate) fn lending(value: &Value, kept: &mut Kept) -> Self {
        fn of<T>(
            element: PrimrowType,
            is_array: bool,
            (data, count): (*const T, usize),
        ) -> PrimrowValue {
            PrimrowValue { element, is_array, count, data: data.cast() }
        }
        fn one<T>(element: PrimrowType, value: &T) -> PrimrowValue {
            of(element, false, (std::ptr::from_ref(value), 1))
        }
        fn many<T>(element: PrimrowType, values: &[T]) -> PrimrowValue {
            of(element, true, (values.as_ptr(), values.len()))
        }
        match value {
            Value::Bool(it) => one(PRIMROW_TYPE_BOOL, it),
            &Value::Int(it) => match i32::try_from(it) {
                Ok(it) => of(PRIMROW_TYPE_INT, false, kept.array(vec![it])),
                Err(_) => of(PRIMROW_TYPE_DOUBLE, false, kept.array(vec![it as f64])),
            },
            Value::Float(it) => one(PRIMROW_TYPE_DOUBLE, it),
            Value::Vec2(it) => one(PRIMROW_TYPE_VEC2, it),
            Value::Vec3(it) => one(PRIMROW_TYPE_VEC3, it),
            Value::Vec4(it) => one(PRIMROW_TYPE_VEC4, it),
            Value::Matrix(it) => one::<DMat4>(PRIMROW_TYPE_MATRIX, it),
            Value::Token(it) => of(PRIMROW_TYPE_TOKEN, false, kept.texts([it])),
            Value::String(it) => of(PRIMROW_TYPE_TOKEN, false, kept.texts([it])),
            Value::Path(it) => of(PRIMROW_TYPE_PATH, false, kept.texts([it])),
            Value::Asset(it) => of(PRIMROW_TYPE_ASSET, false, kept.texts([it.name()])),
            Value::Bools(all) => many(PRIMROW_TYPE_BOOL, all),
            Value::Ints(all) => many(PRIMROW_TYPE_INT, all),
            Value::Floats(all) => many(PRIMROW_TYPE_FLOAT, all),
            Value::Doubles(all) => many(PRIMROW_TYPE_DOUBLE, all),
            Value::Vec2s(all) => many(PRIMROW_TYPE_VEC2, all),
            Value::Vec3s(all) => many(PRIMROW_TYPE_VEC3, all),
            Value::Vec4s(all) => many(PRIMROW_TYPE_VEC4, all),
            Value::Quats(all) => many(PRIMROW_TYPE_QUAT, all),
            Value::Matrices(all) => many(PRIMROW_TYPE_MATRIX, all),
            Value::Tokens(all) => of(PRIMROW_TYPE_TOKEN, true, kept.texts(all.iter())),
            Value::Strings(all) => of(PRIMROW_TYPE_TOKEN, true, kept.texts(all.iter())),
            Value::Paths(all) => of(PRIMROW_TYPE_PATH, true, kept.texts(all.iter())),
            Value::Assets(all) => {
                of(PRIMROW_TYPE_ASSET, true, kept.texts(all.iter().map(|it| it.name())))
            }
            _ => many::<bool>(PRIMROW_TYPE_BOOL, &[]),
        }
    }

    fn wrap<T: Clone + Into<Value>>(&self, elements: Array<T>) -> Value
    where
        Array<T>: Into<Value>,
    {
        if self.is_array { elements.into() } else { elements[0].clone().into() }
    }

    /// C aligns a vector as it does its parts, which may be less than `T` asks.
    unsafe fn plain<T: Pod>(&self) -> Result<Array<T>> {
        let size = self.count.saturating_mul(size_of::<T>());
        // SAFETY: as for `copy`.
        let bytes = unsafe { elements(self.data.cast(), size, "data") };
        Ok(bytes?.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    unsafe fn texts<T>(&self, read: impl Fn(*const c_char) -> Result<T>) -> Result<Array<T>> {
        // SAFETY: as for `copy`.
        let texts = unsafe { elements(self.data.cast(), self.count, "data") }?;
        texts.iter().copied().map(read).collect()
    }
}

/// A file on disk.
struct File(String);

impl File {
    fn named(name: &str) -> Arc<dyn Asset> {
        Arc::new(Self(name.to_owned()))
    }
}

impl Asset for File {
    fn name(&self) -> &str {
        &self.0
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        if !fs::metadata(&self.0)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        fs::read(&self.0)
    }

    fn sibling(&self, file_name: &str) -> Option<Arc<dyn Asset>> {
        let path = std::path::Path::new(&self.0).with_file_name(file_name);
        path.to_str().filter(|_| path.is_file()).map(Self::named)
    }
}
