//! The boxes around deformed shapes, side by side in the heap.
//!
//! Each is emptied in every frame in which its shape moves. Neighbours make one copy region, where
//! boxes of their own would make a thousand for a crowd.

use std::sync::{Arc, Weak};

use primrow_gpu::{Address, Block, Gpu, Result};

/// A box that any point grows, as `runtime/bounds.wgsl` stores one.
pub const EMPTY_BOUNDS: [u32; 8] = [u32::MAX, u32::MAX, u32::MAX, 0, 0, 0, 0, 0];

const POINTS_PER_THREAD: u32 =
    primrow_shaders::constant!(POINTS_PER_THREAD, "runtime/measure.wgsl");

primrow_shaders::record!(pub struct Measure, "runtime/measure.wgsl");

/// The row and the threads of `runtime/measure.wgsl` that grow the box at `bounds` around `count`
/// points.
pub fn measure(points: Address, count: u32, bounds: Address) -> (Measure, u32) {
    (Measure { points, count, bounds }, count.div_ceil(POINTS_PER_THREAD))
}

/// The boxes in one block. It lasts as long as any of them, so one shape can hold on to 2 KiB.
const PER_BLOCK: u32 = 64;

/// One shape's box.
pub(super) struct DeviceBox {
    pub address: Address,
    _block: Arc<Block>,
}

#[derive(Default)]
pub(super) struct Boxes {
    /// The block that is being filled, and the boxes given out of it.
    block: Weak<Block>,
    used: u32,
}

impl Boxes {
    pub fn allocate(&mut self, gpu: &Gpu) -> Result<DeviceBox> {
        let words = EMPTY_BOUNDS.len() as u32;
        let block = match self.block.upgrade().filter(|_| self.used < PER_BLOCK) {
            Some(block) => block,
            None => {
                let block = Arc::new(gpu.allocate(PER_BLOCK * words)?);
                *self = Self { block: Arc::downgrade(&block), used: 0 };
                block
            }
        };
        let address = block.address() + self.used * words;
        self.used += 1;
        Ok(DeviceBox { address, _block: block })
    }
}

/// Empties the boxes at `addresses`. Uploads come first in a frame, so that is before any kernel
/// grows them, whenever it was queued.
pub(super) fn empty(gpu: &Gpu, addresses: &[Address]) -> Result<()> {
    for run in addresses.chunk_by(|&first, &second| first + EMPTY_BOUNDS.len() as u32 == second) {
        gpu.write_with(run[0], run.len(), |staged| staged.fill(EMPTY_BOUNDS))?;
    }
    Ok(())
}
