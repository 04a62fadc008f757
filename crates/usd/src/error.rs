//! Why a scene could not be read or changed.

use std::io;
use std::sync::Arc;

use primrow_scene::Path;

/// Why a scene could not be read or changed. Each displays as one line.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing or unreadable.
    #[error("cannot read {file}: {cause}; {}", advice(cause))]
    #[non_exhaustive]
    Read {
        /// The file.
        file: String,
        /// What the system said.
        cause: Arc<io::Error>,
    },
    /// A text layer has a mistake.
    #[error("{file}:{line}:{column}: {message}")]
    #[non_exhaustive]
    Syntax {
        /// The layer.
        file: String,
        /// The line, from 1.
        line: usize,
        /// The character in that line, from 1.
        column: usize,
        /// What is wrong there.
        message: String,
    },
    /// A file is damaged, or is not USD.
    #[error("{file} is not a readable USD file: {reason}; export or copy it again")]
    #[non_exhaustive]
    Corrupt {
        /// The file.
        file: String,
        /// What is wrong with it.
        reason: String,
    },
    /// An Alembic or glTF file is damaged.
    #[error("{file} is not a readable {format} file: {reason}; export or copy it again")]
    #[non_exhaustive]
    Damaged {
        /// The file.
        file: String,
        /// The name of its format.
        format: &'static str,
        /// What is wrong with it, and where.
        reason: String,
    },
    /// A file is of a kind that is not read, or requires what primrow lacks.
    #[error("cannot open {file}: {reason}")]
    #[non_exhaustive]
    Unsupported {
        /// The file.
        file: String,
        /// What it is, and what to do.
        reason: String,
    },
    /// A scene is past one of the reader's limits.
    #[error("{file} is too large to read: {reason}; split the scene, or use instancing")]
    #[non_exhaustive]
    Limit {
        /// The root layer.
        file: String,
        /// The limit, and where it was passed.
        reason: String,
    },
    /// A request names a prim that the scene lacks.
    #[error("there is no prim at {0}")]
    NoPrim(Path),
    /// A request names a variant that the prim lacks.
    #[error("{prim} has no variant {set}={choice}; it has {available}")]
    #[non_exhaustive]
    NoVariant {
        /// The prim.
        prim: Path,
        /// The set that was asked for.
        set: String,
        /// The choice that was asked for.
        choice: String,
        /// The prim's sets and their choices.
        available: String,
    },
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.to_string() == crate::blob::CHANGED {
        true => "reload the scene",
        false => "check the path and its permissions",
    }
}

impl Error {
    #[cfg(any(feature = "alembic", feature = "gltf"))]
    pub(crate) fn damaged(file: &str, format: &'static str, reason: impl ToString) -> Self {
        Self::Damaged { file: file.into(), format, reason: printable(&reason.to_string()) }
    }

    pub(crate) fn unsupported(file: &str, reason: impl ToString) -> Self {
        Self::Unsupported { file: file.into(), reason: printable(&reason.to_string()) }
    }

    pub(crate) fn unreadable(file: String, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::InvalidData => Self::Corrupt { file, reason: cause.to_string() },
            _ => Self::Read { file, cause: cause.into() },
        }
    }
}

/// A file's text, made fit for a one-line message.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
