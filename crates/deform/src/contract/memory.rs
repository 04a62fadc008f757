//! Device memory that links borrow.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;
use primrow_gpu::{Address, Block, Gpu, Result};

/// How many deforming frames an unused table is kept. Outputs alternate between two addresses when
/// previous points are kept, so a table comes round again after two.
const KEPT_FRAMES: u64 = 2;

/// The scratch that was dropped in this frame, by size.
type Pool = Mutex<HashMap<u32, Vec<Block>>>;

/// A range of the heap from [`Run::scratch`](crate::Run::scratch), at first of undefined content.
#[derive(Debug)]
pub struct Scratch {
    block: Block,
    pool: Weak<Pool>,
}

impl Scratch {
    /// Where it starts.
    pub fn address(&self) -> Address {
        self.block.address()
    }

    /// Its size.
    pub fn words(&self) -> u32 {
        self.block.words()
    }

    /// An uploaded block, which can't be used again in the same frame.
    pub(crate) fn unpooled(block: Block) -> Self {
        Self { block, pool: Weak::new() }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            pool.lock().entry(self.words()).or_default().push(std::mem::take(&mut self.block));
        }
    }
}

/// The scratch memory and the tables that links ask for while they run.
#[derive(Default)]
pub(crate) struct Memory {
    pool: Arc<Pool>,
    /// By content, each with the last frame that used it.
    tables: HashMap<Box<[u32]>, (Block, u64)>,
    frame: u64,
}

impl Memory {
    pub fn scratch(&mut self, gpu: &Gpu, words: u32) -> Result<Scratch> {
        let free = self.pool.lock().get_mut(&words).and_then(Vec::pop);
        let block = free.map_or_else(|| gpu.allocate(words), Ok)?;
        Ok(Scratch { block, pool: Arc::downgrade(&self.pool) })
    }

    pub fn table(&mut self, gpu: &Gpu, words: &[u32]) -> Result<Address> {
        if words.is_empty() {
            return Ok(0);
        }
        if let Some((block, used)) = self.tables.get_mut(words) {
            *used = self.frame;
            return Ok(block.address());
        }
        let block = gpu.upload(words)?;
        let address = block.address();
        self.tables.insert(words.into(), (block, self.frame));
        Ok(address)
    }

    /// Ends a frame in which links ran. Scratch that is dropped later goes back to the heap.
    pub fn end_frame(&mut self) {
        self.pool = Arc::default();
        self.tables.retain(|_, (_, used)| self.frame - *used < KEPT_FRAMES);
        self.frame += 1;
    }
}
