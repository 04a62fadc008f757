//! Arrays that are made while a link is built, and sent when it first runs.

use std::ops::Deref;
use std::sync::OnceLock;

use bytemuck::Pod;
use primrow_gpu::{Address, Block, Gpu, Result};
use primrow_scene::Array;

/// An array that is uploaded once, however many links share it.
pub(crate) struct Upload<T> {
    values: Array<T>,
    block: OnceLock<Block>,
}

impl<T: Pod> Upload<T> {
    pub fn new(values: impl Into<Array<T>>) -> Self {
        Self { values: values.into(), block: OnceLock::new() }
    }

    pub fn array(&self) -> &Array<T> {
        &self.values
    }

    pub fn address(&self, gpu: &Gpu) -> Result<Address> {
        if let Some(block) = self.block.get() {
            return Ok(block.address());
        }
        let block = gpu.upload(&self.values)?;
        Ok(self.block.get_or_init(|| block).address())
    }
}

impl<T> Deref for Upload<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}
