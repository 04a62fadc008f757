//! Boxes around points on the device, by the runtime's kernel.

use bytemuck::{Pod, Zeroable};
use primrow_gpu::Address;

const POINTS_PER_THREAD: u32 =
    primrow_shaders::constant!(POINTS_PER_THREAD, "runtime/measure.wgsl");

/// A box that any point grows, as `runtime/bounds.wgsl` stores one.
pub(crate) const EMPTY_BOUNDS: [u32; 8] = [u32::MAX, u32::MAX, u32::MAX, 0, 0, 0, 0, 0];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Measure {
    points: Address,
    count: u32,
    bounds: Address,
}

/// The row and the threads that grow the box at `bounds` around `count` points.
pub(crate) fn measure(points: Address, count: u32, bounds: Address) -> (Measure, u32) {
    (Measure { points, count, bounds }, count.div_ceil(POINTS_PER_THREAD))
}
