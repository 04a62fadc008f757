//! A compiled WGSL file.

use std::borrow::Cow;

/// The page counts that every shader is compiled for. A heap uses the first that holds its pages.
pub const PAGE_VARIANTS: [usize; 4] = [1, 2, 4, 16];

/// The width, in threads, of each row of a dispatch that is too large for one row of workgroups.
///
/// It is the least power of two with which 65,535 rows cover every `u32` index.
pub const THREADS_PER_ROW: u32 = 1 << 17;

/// The entry points of one WGSL file, as SPIR-V.
#[derive(Clone, Debug)]
pub struct Shader {
    /// The file's name, for messages.
    pub name: Cow<'static, str>,
    /// A hash of the source, which identifies the shader in pipeline caches.
    pub hash: u64,
    /// What each binding of group 1 holds, from binding 0 up.
    pub bindings: Cow<'static, [Binding]>,
    /// The entry points, in the order of the source.
    pub entries: Cow<'static, [Entry]>,
}

/// One entry point of a [`Shader`].
#[derive(Clone, Debug)]
pub struct Entry {
    /// The function's name.
    pub name: Cow<'static, str>,
    /// The pipeline stage that runs it.
    pub stage: Stage,
    /// Threads in a workgroup; 0 outside compute shaders.
    pub workgroup_size: u32,
    /// Little-endian SPIR-V for each of [`PAGE_VARIANTS`].
    pub variants: [Cow<'static, [u8]>; PAGE_VARIANTS.len()],
}

/// A pipeline stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// `@compute`
    Compute,
    /// `@vertex`
    Vertex,
    /// `@fragment`
    Fragment,
}

/// What a binding of group 1 holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    /// An image: sampled, or in a kernel also a storage image.
    Texture,
    /// A sampler.
    Sampler,
}
