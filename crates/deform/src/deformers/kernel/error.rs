//! Why a kernel is left out.

use std::io;
use std::sync::Arc;

use primrow_scene::Token;

use crate::shared::strength::NotFinite;
use crate::shared::values::PrimvarError;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("a scene's kernels run only if allowed: --allow-kernels, or `allow_kernels` in code")]
    NotAllowed,
    #[error("this program has no kernel {0:?}")]
    UnknownId(Token),
    #[error("it has no file")]
    NoFile,
    #[error("{0:?} is not a name of letters, digits and underscores")]
    Identifier(Token),
    #[error("its parameter {0:?} is not a number, a vector or a matrix")]
    Parameter(Token),
    #[error(transparent)]
    Input(#[from] PrimvarError),
    #[error(transparent)]
    Envelope(#[from] NotFinite),
    /// All prims that use the file share this.
    #[error(transparent)]
    Compile(#[from] Arc<CompileError>),
}

/// Why a kernel's text gives no shader.
#[derive(Debug, thiserror::Error)]
pub(super) enum CompileError {
    #[error("{file} can't be read: {cause}")]
    Unreadable { file: String, cause: io::Error },
    #[error("{file} is longer than {limit} bytes")]
    TooLong { file: String, limit: usize },
    #[error("{file} can't be compiled: {cause}")]
    NoThread { file: String, cause: io::Error },
    #[error("the compiler failed on {file}")]
    CompilerPanicked { file: String },
    #[error("{file}:{line}: {message}")]
    Invalid { file: String, line: usize, message: String },
}
