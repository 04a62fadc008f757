//! Keeps what is made from a file in proportion to its size.
//!
//! The parts of these formats refer to each other, so a small file can use one part endlessly.

use std::cell::Cell;

/// What a prim or a property costs, with all that is made of it later.
pub const ITEM_BYTES: usize = 512;

/// Objects or nodes, one inside another.
pub const DEPTH: usize = 256;

#[derive(Debug, thiserror::Error)]
#[error("it expands to over 256 times its size")]
pub struct Exhausted;

pub struct Budget(Cell<usize>);

impl Budget {
    pub fn new() -> Self {
        Self(Cell::new(64 << 20))
    }

    /// Allows for `size` more bytes of input.
    pub fn earn(&self, size: usize) {
        self.0.set(self.0.get().saturating_add(size.saturating_mul(256)));
    }

    pub fn spend(&self, count: usize, bytes_each: usize) -> Result<(), Exhausted> {
        let left = self.0.get().checked_sub(count.saturating_mul(bytes_each)).ok_or(Exhausted)?;
        self.0.set(left);
        Ok(())
    }
}
