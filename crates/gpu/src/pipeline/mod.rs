//! Descriptions of pipelines. They need no device: each is compiled when a frame first uses it.

mod cache;
mod interface;

use std::sync::Arc;

use ash::vk;
use bytemuck::Pod;
use primrow_shaders::{Entry, Shader, Stage, THREADS_PER_ROW};

pub(crate) use cache::{Attachments, Compiled, Pipelines};

use crate::{Error, Result};

/// Push constants, padded to the 128 bytes that every device has.
pub(crate) struct PushConstants(pub [u8; Self::BYTES]);

impl PushConstants {
    const BYTES: usize = 128;

    pub fn new<T: Pod>(value: &T) -> Self {
        const { assert!(size_of::<T>() <= Self::BYTES, "push constants hold at most 128 bytes") };
        let mut bytes = [0; Self::BYTES];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
        Self(bytes)
    }
}

/// One run of a kernel, as plain data.
pub(crate) struct Dispatch {
    pub kernel: Kernel,
    pub constants: PushConstants,
    pub threads: u32,
}

/// A compute entry point, for [`Gpu::dispatch`](crate::Gpu::dispatch) or
/// [`Frame::compute`](crate::Frame::compute).
#[derive(Clone, Debug)]
pub struct Kernel {
    shader: Arc<Shader>,
    entry: Option<&'static str>,
}

impl Kernel {
    /// The shader's first compute entry point.
    pub fn new(shader: &Shader) -> Self {
        Self { shader: Arc::new(shader.clone()), entry: None }
    }

    /// The shader's compute entry point of that name.
    pub fn named(shader: &Shader, entry: &'static str) -> Self {
        Self { entry: Some(entry), ..Self::new(shader) }
    }

    pub(crate) fn shader(&self) -> &Shader {
        &self.shader
    }

    pub(crate) fn entry(&self) -> Result<&Entry> {
        find_entry(&self.shader, Stage::Compute, self.entry)
    }

    /// The workgroups across and down that hold `threads`, as `thread_index` numbers them.
    pub(crate) fn groups(&self, threads: u32) -> Result<[u32; 2]> {
        /// The workgroups that every device can dispatch along one axis.
        const MAX_GROUPS: u32 = 65_535;

        let group_size = self.entry()?.workgroup_size;
        Ok(match threads.div_ceil(group_size) {
            groups @ ..=MAX_GROUPS => [groups, 1],
            _ => [THREADS_PER_ROW / group_size, threads.div_ceil(THREADS_PER_ROW)],
        })
    }
}

/// A way of drawing, for [`Draws::bind`](crate::Draws::bind).
///
/// Vertices are pulled from the heap. Formats and samples are those of the pass. Clip space is
/// WGSL's: y is up, and depth runs from 0 to 1.
#[derive(Clone, Debug)]
pub struct Pipeline {
    shader: Shader,
    vertex: &'static str,
    fragment: Option<&'static str>,
    raster: Raster,
}

impl Pipeline {
    /// Draws with two entry points of `shader`. With no fragment shader only depth is written.
    pub fn new(
        shader: &Shader,
        vertex: &'static str,
        fragment: Option<&'static str>,
        raster: Raster,
    ) -> Self {
        Self { shader: shader.clone(), vertex, fragment, raster }
    }

    pub(crate) fn shader(&self) -> &Shader {
        &self.shader
    }

    pub(crate) fn cull(&self) -> vk::CullModeFlags {
        self.raster.cull
    }
}

/// The fixed stages of a [`Pipeline`]. By default: opaque triangles, both sides, nearer is less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Raster {
    /// How vertices make primitives.
    pub topology: vk::PrimitiveTopology,
    /// The sides that are not drawn.
    pub cull: vk::CullModeFlags,
    /// The winding of a front face, as seen in the picture.
    pub front: vk::FrontFace,
    /// The depth test, in a pass with a depth target.
    pub depth_test: vk::CompareOp,
    /// Whether depth is written.
    pub depth_write: bool,
    /// How colours combine with every colour target.
    pub blend: Blend,
}

impl Default for Raster {
    fn default() -> Self {
        Self {
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            cull: vk::CullModeFlags::NONE,
            front: vk::FrontFace::COUNTER_CLOCKWISE,
            depth_test: vk::CompareOp::LESS_OR_EQUAL,
            depth_write: true,
            blend: Blend::Replace,
        }
    }
}

/// How a fragment's colour combines with the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// It replaces it.
    Replace,
    /// It is premultiplied by its alpha, and goes over it.
    Over,
    /// It adds to it.
    Add,
}

fn find_entry<'a>(shader: &'a Shader, stage: Stage, name: Option<&str>) -> Result<&'a Entry> {
    let matches =
        |entry: &&Entry| entry.stage == stage && name.is_none_or(|name| entry.name == name);
    shader.entries.iter().find(matches).ok_or_else(|| {
        let name = name.unwrap_or("at all");
        Error::Misuse(format!("{} has no {stage:?} entry point {name}", shader.name))
    })
}
