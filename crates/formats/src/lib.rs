//! Grooms in `.hair` and `.tfx` files, and meshes in OBJ files, as scene indices.
//!
//! A groom becomes the curves `/Hair`. An OBJ file becomes a mesh for each object, under the
//! object's name or as `/Mesh`, and its materials lie beneath `/Materials`.
//! None of these formats states its units.
//!
//! ```
//! use primrow_formats::Format;
//! use primrow_scene::schema::mesh;
//! use primrow_scene::{Path, SceneIndex};
//!
//! let scene = Format::Obj.parse(b"o Sail\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")?;
//! let sail = scene.view().prim(Path::new("/Sail")).unwrap().into_owned();
//! assert_eq!(*sail.data.get(mesh::FACE_VERTEX_INDICES).unwrap(), [0, 1, 2]);
//! # Ok::<(), primrow_formats::ParseError>(())
//! ```

mod binary;
mod groom;
mod hair;
mod obj;
mod tfx;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use primrow_scene::RetainedScene;

/// A kind of file that this crate reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Cem Yuksel's `.hair`.
    Hair,
    /// AMD TressFX's `.tfx`, version 4.
    Tfx,
    /// Wavefront's `.obj`: polygons and polylines.
    Obj,
}

impl Format {
    /// The format that a file's extension names, in any case.
    pub fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "hair" => Some(Self::Hair),
            "tfx" => Some(Self::Tfx),
            "obj" => Some(Self::Obj),
            _ => None,
        }
    }

    /// Reads a file of this format, and the materials that it names.
    pub fn open(self, file: &Path) -> Result<Arc<RetainedScene>, Error> {
        let bytes = fs::read(file).map_err(|cause| Error::Read { file: file.into(), cause })?;
        self.read(&bytes, file.parent()).map_err(|cause| Error::Parse { file: file.into(), cause })
    }

    /// Reads the content of a file of this format. Memory stays in proportion to its size.
    pub fn parse(self, bytes: &[u8]) -> Result<Arc<RetainedScene>, ParseError> {
        self.read(bytes, None)
    }

    fn read(self, bytes: &[u8], folder: Option<&Path>) -> Result<Arc<RetainedScene>, ParseError> {
        let prims = match self {
            _ if bytes.is_empty() => return Err(ParseError::Empty),
            _ if bytes.starts_with(b"version https://git-lfs") => return Err(ParseError::Pointer),
            Self::Hair => hair::parse(bytes)?.into_prims(),
            Self::Tfx => tfx::parse(bytes)?.into_prims(),
            Self::Obj => obj::parse(bytes, folder)?,
        };

        let scene = RetainedScene::new();
        scene.edit(|edit| prims.into_iter().for_each(|(path, prim)| edit.add(path, prim)));
        Ok(scene)
    }
}

/// Why a file was not opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is missing or unreadable.
    #[error("cannot read {}: {cause}; check the path and its permissions", file.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        file: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file's content is wrong.
    #[error("cannot open {}: {cause}", file.display())]
    #[non_exhaustive]
    Parse {
        /// The file.
        file: PathBuf,
        /// What is wrong with it.
        cause: ParseError,
    },
}

/// What is wrong with a file's content.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseError {
    /// There is nothing to draw in it.
    #[error("it holds no geometry; export it again")]
    Empty,
    /// It stands for a file that Git LFS has not fetched.
    #[error("it is a Git LFS pointer; fetch the real file with `git lfs pull`")]
    Pointer,
    /// A field of a binary file asks for more than the file holds.
    #[error(
        "its {field} needs a file of {needed} bytes, but it has {size}; it is cut short or \
         corrupt, so export it again"
    )]
    #[non_exhaustive]
    TooShort {
        /// The field.
        field: &'static str,
        /// The size that the field implies.
        needed: u128,
        /// The file's size.
        size: usize,
    },
    /// A field of a binary file has a value that the format does not allow.
    #[error("its {field} is {value}, not {expected}; export it again")]
    #[non_exhaustive]
    Field {
        /// The field.
        field: &'static str,
        /// What it holds.
        value: String,
        /// What it should hold.
        expected: String,
    },
    /// A line of a text file is wrong.
    #[error("line {line}: {problem}")]
    #[non_exhaustive]
    Line {
        /// Its number, from 1.
        line: usize,
        /// What is wrong, and what to do.
        problem: String,
    },
}
