//! WGSL to SPIR-V. The build script and the `compile` feature share this code.

mod prelude;
pub(crate) mod record;
mod sample_mask;
mod source;
mod spirv;

pub(crate) use source::Source;

/// Why a shader doesn't compile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {message}")]
#[non_exhaustive]
pub struct CompileError {
    /// The file at fault, which may be an included one.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}
