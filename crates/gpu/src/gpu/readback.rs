//! Data on its way back from the device.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Gpu, State, words_of};
use crate::queue::Op;
use crate::staging::Span;
use crate::{Address, GpuFuture, Result};

/// A copy of device data, which can be read once its future is complete.
pub struct Readback<T> {
    span: Arc<Span>,
    future: GpuFuture,
    element: PhantomData<T>,
}

impl<T: Pod> Readback<T> {
    /// Completes when the data has arrived.
    pub fn future(&self) -> &GpuFuture {
        &self.future
    }

    /// The data, or the reason why it has not arrived.
    pub fn get(&self) -> Result<&[T]> {
        self.future.status()?;
        Ok(self.span.as_slice())
    }
}

impl Gpu {
    /// Queues a copy of `len` elements to the host. It sees the work queued before it.
    pub fn read<T: Pod>(&self, address: Address, len: usize) -> Result<Readback<T>> {
        let mut state = self.state();
        let words = state.check_range(address, words_of::<T>(len))?;
        let future = state.queue.promise.future();
        state.read_back(u64::from(words) * 4, future, |to| Op::Read { address, to })
    }
}

impl State {
    /// Queues the operation that fills a readback of `bytes`.
    pub(crate) fn read_back<T>(
        &mut self,
        bytes: u64,
        future: GpuFuture,
        operation: impl FnOnce(Arc<Span>) -> Op,
    ) -> Result<Readback<T>> {
        // Images need the alignment of a texel, which is at most 16.
        let span = Arc::new(self.reserve(bytes, align_of::<T>().max(16))?);
        self.queue.ops.push(operation(span.clone()));
        Ok(Readback { span, future, element: PhantomData })
    }
}
