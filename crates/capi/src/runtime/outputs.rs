//! The buffers that a host draws from.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use primrow::gpu::vk::Handle;
use primrow::runtime::{Output, Outputs};

use crate::arguments::{given, lend, prim_path};
use crate::error::{Result, guard, misuse};
use crate::{PrimrowRuntime, PrimrowStatus};

/// One of the arrays on the device. `primrow.glsl` declares the rows.
pub type PrimrowArray = u32;

/// The scene's `PrimrowShapeRow`s.
pub const PRIMROW_ARRAY_SHAPES: PrimrowArray = 1;
/// The `PrimrowInstanceRow` of each gprim that is drawn directly, and not by an instancer.
pub const PRIMROW_ARRAY_INSTANCES: PrimrowArray = 2;
/// The `PrimrowInstanceRow`s that instancers make.
pub const PRIMROW_ARRAY_COPIES: PrimrowArray = 3;
/// A gprim's own `PrimrowInstanceRow`, which takes its points to the world.
pub const PRIMROW_ARRAY_INSTANCE: PrimrowArray = 4;
/// A gprim's points, deformed if they are: three `float`s each.
pub const PRIMROW_ARRAY_POINTS: PrimrowArray = 5;
/// The same in the frame before, if those are kept.
pub const PRIMROW_ARRAY_PREVIOUS_POINTS: PrimrowArray = 6;
/// A mesh's triangles, as `uint32_t` indices of its points, or of its corners if it has those.
pub const PRIMROW_ARRAY_INDICES: PrimrowArray = 7;
/// The `uint32_t` point of each corner, for a mesh whose primvars differ between corners.
pub const PRIMROW_ARRAY_CORNER_POINTS: PrimrowArray = 8;
/// The `uint32_t` first point of each curve, and then the number of points.
pub const PRIMROW_ARRAY_CURVE_STARTS: PrimrowArray = 9;
/// With `instance_history`, each of `PRIMROW_ARRAY_INSTANCES` as it was in the frame before.
pub const PRIMROW_ARRAY_PREVIOUS_INSTANCES: PrimrowArray = 10;
/// The same for `PRIMROW_ARRAY_COPIES`.
pub const PRIMROW_ARRAY_PREVIOUS_COPIES: PrimrowArray = 11;
/// With `instance_history`, a `uint64_t` for each of `PRIMROW_ARRAY_INSTANCES` that stays with it.
pub const PRIMROW_ARRAY_INSTANCE_IDS: PrimrowArray = 12;
/// The same for `PRIMROW_ARRAY_COPIES`.
pub const PRIMROW_ARRAY_COPY_IDS: PrimrowArray = 13;

/// An array, or the part of it that lies in one buffer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowOutput {
    /// The `VkBuffer`, usable for storage, vertices, indices and transfers.
    pub buffer: u64,
    /// Where the part starts in it, in bytes.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Where it starts in the heap, for shaders that include `primrow.glsl`.
    pub address: u32,
    /// The size of an element in bytes.
    pub stride: u32,
    /// The `VkPipelineStageFlags2` that write it: the source of a barrier before it is read.
    pub stage: u64,
    /// The `VkAccessFlags2` of those writes.
    pub access: u64,
    /// A number that changes whenever the array moves.
    pub generation: u64,
}

/// The descriptor set that `primrow.glsl` reads.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PrimrowHeap {
    /// The `VkDescriptorSet`, which may change with each frame.
    pub set: u64,
    /// Its `VkDescriptorSetLayout`: sixteen storage buffers.
    pub layout: u64,
}

/// Lists the parts of an array as of the last frame: mostly one, and none if it is absent.
///
/// Only a gprim's arrays take a `path`. The list lasts until this is called again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn primrow_runtime_outputs(
    runtime: Option<&mut PrimrowRuntime>,
    array: PrimrowArray,
    path: *const c_char,
    out: Option<&mut MaybeUninit<*const PrimrowOutput>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> PrimrowStatus {
    lend(out, count, || {
        let this = given(runtime, "runtime")?;
        let outputs = this.outputs()?;
        // SAFETY: the caller's promise.
        let path = || unsafe { prim_path(path) };
        let found = match array {
            PRIMROW_ARRAY_SHAPES => vec![outputs.shapes()],
            PRIMROW_ARRAY_INSTANCES => vec![outputs.instances()],
            PRIMROW_ARRAY_COPIES => vec![outputs.instanced()],
            PRIMROW_ARRAY_INSTANCE => Vec::from_iter(outputs.instance(path()?)),
            PRIMROW_ARRAY_POINTS => Vec::from_iter(outputs.points(path()?)),
            PRIMROW_ARRAY_PREVIOUS_POINTS => Vec::from_iter(outputs.previous_points(path()?)),
            PRIMROW_ARRAY_INDICES => Vec::from_iter(outputs.indices(path()?)),
            PRIMROW_ARRAY_CORNER_POINTS => Vec::from_iter(outputs.corner_points(path()?)),
            PRIMROW_ARRAY_CURVE_STARTS => Vec::from_iter(outputs.curve_starts(path()?)),
            PRIMROW_ARRAY_PREVIOUS_INSTANCES => Vec::from_iter(outputs.previous_instances()),
            PRIMROW_ARRAY_PREVIOUS_COPIES => Vec::from_iter(outputs.previous_instanced()),
            PRIMROW_ARRAY_INSTANCE_IDS => Vec::from_iter(outputs.instance_ids()),
            PRIMROW_ARRAY_COPY_IDS => Vec::from_iter(outputs.instanced_ids()),
            other => return Err(misuse(format_args!("{other} is no PrimrowArray"))),
        };
        this.lists.outputs = found.iter().flat_map(parts).collect();
        Ok(&this.lists.outputs)
    })
}

/// Gives the heap's descriptor set as of the last frame.
#[unsafe(no_mangle)]
pub extern "C" fn primrow_runtime_heap(
    runtime: Option<&PrimrowRuntime>,
    out: Option<&mut MaybeUninit<PrimrowHeap>>,
) -> PrimrowStatus {
    guard(|| {
        let outputs = given(runtime, "runtime")?.outputs()?;
        let set = outputs.heap().descriptor_set();
        let layout = outputs.heap().descriptor_set_layout();
        given(out, "out")?.write(PrimrowHeap { set: set.as_raw(), layout: layout.as_raw() });
        Ok(())
    })
}

impl PrimrowRuntime {
    pub(crate) fn outputs(&self) -> Result<Outputs<'_>> {
        self.runtime.outputs().ok_or_else(|| misuse("there is nothing until a frame succeeds"))
    }
}

pub(super) fn parts(output: &Output) -> impl Iterator<Item = PrimrowOutput> {
    output.segments().scan(output.address, |next, segment| {
        Some(PrimrowOutput {
            buffer: segment.buffer.as_raw(),
            offset: segment.offset,
            size: segment.size,
            address: std::mem::replace(next, next.wrapping_add((segment.size / 4) as u32)),
            stride: output.layout.size as u32,
            stage: output.access.stage.as_raw(),
            access: output.access.access.as_raw(),
            generation: output.generation,
        })
    })
}
