//! primrow's shaders: every file `wgsl/FOLDER/NAME.wgsl` with an entry point is the [`Shader`]
//! `FOLDER::NAME`.
//!
//! Each is compiled with a prelude that reads and writes the heap by word address:
//!
//! | Function | Notes |
//! | --- | --- |
//! | `load_T(address)`, `store_T(address, value)` | `T` is `u32`, `i32`, `f32`, `vec2f` to `vec4f`, or `vec2u` to `vec4u` |
//! | `load_aligned_T`, `store_aligned_T` | `T` is `vec4f` or `vec4u`, and the address a multiple of 4: one memory access |
//! | `atomic_add`, `atomic_min`, `atomic_max`, `atomic_or` | On `u32`; they return the old value |
//! | `atomic_max_u64` | At an even address, low word first. A device may lack it |
//! | `thread_index(id)` | From `@builtin(global_invocation_id)`. It can exceed the count dispatched |
//!
//! An address outside the heap is clamped into it. Vertex and fragment shaders only load. Within
//! one thread, plain, aligned and atomic accesses to one word are not ordered with each other.
//! Push constants are `var<immediate>`, and textures, samplers and storage images are group 1.
//!
//! One thread zeroes all workgroup memory, which is slow for an array. A shader that writes before
//! it reads turns that off, for all its variables, by starting the name of one with `uninit_`.
//!
//! Two directives stand on lines of their own:
//!
//! - `#include "folder/file.wgsl"` inserts a file of `wgsl/`, once.
//! - `#record`, before a struct `S`, lays its fields out in the heap with no padding and declares
//!   `load_S`, `store_S`, its size `S_WORDS` and each field's offset `S_field`. `#record aligned`
//!   promises that size and address are multiples of 4 words, and moves 4 at a time.
//!   primrow's crates generate their Rust structs from these, and [`assert_layout!`] checks one that
//!   is written by hand.

#[cfg(feature = "compile")]
mod compile;
#[cfg(feature = "compile")]
mod disk_cache;
mod layout;
mod shader;

#[cfg(feature = "compile")]
pub use compile::CompileError;
pub use layout::Layout;
pub use shader::{Binding, Entry, PAGE_VARIANTS, Shader, Stage, THREADS_PER_ROW};

include!(concat!(env!("OUT_DIR"), "/shaders.rs"));

/// `include/primrow.glsl`: the heap and the runtime's rows, for a host's own GLSL shaders.
pub const HOST_GLSL: &str = include_str!("../include/primrow.glsl");

/// `include/primrow.wgsl`: the same in plain WGSL, which needs neither prelude nor directives.
pub const HOST_WGSL: &str = include_str!("../include/primrow.wgsl");

/// The text of a file of `wgsl/`, such as `gpu/scatter.wgsl`.
pub fn source(file: &str) -> Option<&'static str> {
    SOURCES.iter().find(|(name, _)| *name == file).map(|(_, text)| *text)
}

/// Compiles your own WGSL as the built-in shaders are compiled. It may `#include` them.
///
/// `name` stands for the file in errors.
#[cfg(feature = "compile")]
pub fn compile(name: &str, wgsl: &str) -> Result<Shader, CompileError> {
    compile::Source::assemble(name, wgsl, &source)?.compile()
}

/// As [`compile`], for the entry points whose names start with `entry_prefix`. The result is kept in
/// the folder `cache`, and read from there the next time.
#[cfg(feature = "compile")]
#[doc(hidden)]
pub fn compile_cached(
    name: &str,
    wgsl: &str,
    entry_prefix: &'static str,
    cache: Option<&std::path::Path>,
) -> Result<Shader, CompileError> {
    let mut source = compile::Source::assemble(name, wgsl, &source)?;
    source.entry_prefix = entry_prefix;
    match cache {
        Some(folder) => disk_cache::get_or_compile(folder, &source),
        None => source.compile(),
    }
}
