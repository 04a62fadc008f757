//! The values that leaves hold.

use std::sync::Arc;
use std::{fmt, io};

use glam::{DMat4, Quat, Vec2, Vec3, Vec4};

use crate::{Path, Token};

/// An array that is shared, never copied.
pub type Array<T> = Arc<[T]>;

/// A file that a scene names, such as a texture. It may lie inside a package.
pub trait Asset: Send + Sync {
    /// The resolved name, which identifies the file and is shown in messages.
    fn name(&self) -> &str;

    /// A number that changes when the file's content does.
    fn version(&self) -> u64 {
        0
    }

    /// Reads the whole file.
    fn read(&self) -> io::Result<Vec<u8>>;

    /// The file called `file_name` in the same folder, such as another frame of a sequence.
    fn sibling(&self, _file_name: &str) -> Option<Arc<dyn Asset>> {
        None
    }

    /// If this stands for a set of UDIM tiles: each of them, with its number from 1001.
    fn tiles(&self) -> &[(u32, Arc<dyn Asset>)] {
        &[]
    }

    /// Itself, if it is no file but is known by its type, as [`Pixels`](crate::Pixels) are.
    fn as_any(&self) -> Option<&dyn std::any::Any> {
        None
    }
}

impl PartialEq for dyn Asset {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && self.version() == other.version()
    }
}

impl fmt::Debug for dyn Asset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}@", self.name())
    }
}

/// The value of a leaf at one time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's type says all there is to say")]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    Vec2(Vec2),
    Vec3(Vec3),
    Vec4([f32; 4]),
    Matrix(Arc<DMat4>),
    Token(Token),
    Path(Path),
    String(Arc<str>),
    Asset(Arc<dyn Asset>),
    Bools(Array<bool>),
    Ints(Array<i32>),
    Floats(Array<f32>),
    Doubles(Array<f64>),
    Vec2s(Array<Vec2>),
    Vec3s(Array<Vec3>),
    Vec4s(Array<Vec4>),
    Quats(Array<Quat>),
    Matrices(Array<DMat4>),
    Tokens(Array<Token>),
    Paths(Array<Path>),
    Strings(Array<Arc<str>>),
    Assets(Array<Arc<dyn Asset>>),
}
