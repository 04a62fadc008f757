//! Arrays that are made while a link is built, and sent when it first runs.

use std::ops::Deref;

use bytemuck::Pod;
use parking_lot::Mutex;
use primrow_gpu::{Address, Block, Gpu, Result};
use primrow_scene::Array;

/// An array that is uploaded once, however many links share it.
pub(crate) struct Upload<T> {
    values: Array<T>,
    block: Mutex<Option<Block>>,
}

impl<T: Pod> Upload<T> {
    pub fn new(values: impl Into<Array<T>>) -> Self {
        Self { values: values.into(), block: Mutex::new(None) }
    }

    pub fn array(&self) -> &Array<T> {
        &self.values
    }

    pub fn address(&self, gpu: &Gpu) -> Result<Address> {
        Ok(match &mut *self.block.lock() {
            Some(block) => block.address(),
            none => none.insert(gpu.upload(&self.values)?).address(),
        })
    }
}

impl<T> Deref for Upload<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}
