//! Host memory for uploads and readbacks: a ring of chunks, recycled by the timeline.

use std::sync::Arc;

use bytemuck::Pod;

use crate::buffer::Buffer;
use crate::{Device, Memory, Result};

/// Frames after which an unused chunk is freed: long enough to span a pause in an animation's
/// changes, short enough that a load's staging is soon given back.
const IDLE_FRAMES: u64 = 32;

pub(crate) struct Staging {
    chunk_bytes: u64,
    chunks: Vec<Chunk>,
    /// The chunk that is being filled, and the bytes used of it.
    current: Option<(Arc<Buffer>, u64)>,
    frames: u64,
}

struct Chunk {
    /// Shared with every span of it.
    buffer: Arc<Buffer>,
    /// The timeline value and the number of the last frame that may have used it.
    value: u64,
    frame: u64,
}

/// A range of staging memory that no other span overlaps.
pub(crate) struct Span {
    pub buffer: Arc<Buffer>,
    pub offset: u64,
    pub bytes: u64,
}

impl Staging {
    pub fn new(chunk_bytes: u64) -> Self {
        Self { chunk_bytes, chunks: Vec::new(), current: None, frames: 0 }
    }

    /// Reserves memory without waiting: the ring grows instead.
    pub fn reserve(&mut self, device: &Device, bytes: u64, alignment: usize) -> Result<Span> {
        if let Some((buffer, used)) = &mut self.current {
            let offset = used.next_multiple_of(alignment as u64);
            if offset + bytes <= buffer.bytes {
                *used = offset + bytes;
                return Ok(Span { buffer: buffer.clone(), offset, bytes });
            }
        }

        let buffer = self.acquire(device, bytes)?;
        // Later spans come from whichever chunk has more room left.
        let room = self.current.as_ref().map_or(0, |(buffer, used)| buffer.bytes - used);
        if buffer.bytes - bytes > room {
            self.current = Some((buffer.clone(), bytes));
        }
        Ok(Span { buffer, offset: 0, bytes })
    }

    /// Notes that a frame, which still holds its spans, is committed with `value`.
    pub fn commit(&mut self, value: u64) {
        self.current = None;
        self.frames += 1;
        for chunk in self.chunks.iter_mut().filter(|chunk| chunk.is_held()) {
            chunk.value = value;
            chunk.frame = self.frames;
        }
        self.chunks.retain(|chunk| self.frames - chunk.frame < IDLE_FRAMES);
    }

    fn acquire(&mut self, device: &Device, bytes: u64) -> Result<Arc<Buffer>> {
        // A small request passes over far larger chunks, so that those can fall idle.
        let wanted = bytes.max(self.chunk_bytes);
        let completed = device.completed();
        let fits = |chunk: &&Chunk| (wanted..=wanted * 4).contains(&chunk.buffer.bytes);
        let is_free = |chunk: &&Chunk| !chunk.is_held() && chunk.value <= completed;
        let free = self.chunks.iter().filter(fits).filter(is_free);
        if let Some(chunk) = free.min_by_key(|chunk| chunk.buffer.bytes) {
            return Ok(chunk.buffer.clone());
        }

        // Rounding up lets the chunk serve later requests that are a little larger. Steps of an
        // eighth of the next power of two waste less than a quarter of the request.
        let step = wanted.next_power_of_two().div_ceil(8);
        let size = wanted.next_multiple_of(step);
        let buffer = Arc::new(Buffer::new(device, size, Memory::Host, Default::default())?);
        self.chunks.push(Chunk { buffer: buffer.clone(), value: 0, frame: self.frames });
        Ok(buffer)
    }
}

impl Chunk {
    /// Whether any span of it still exists.
    fn is_held(&self) -> bool {
        Arc::strong_count(&self.buffer) > 1
    }
}

impl Span {
    /// The span's contents. The device must not be writing them.
    pub fn as_slice<T: Pod>(&self) -> &[T] {
        // SAFETY: the span lies within a mapping that `buffer` keeps alive.
        let bytes = unsafe { std::slice::from_raw_parts(self.start(), self.bytes as usize) };
        bytemuck::cast_slice(bytes)
    }

    /// The span's contents, before it is queued.
    pub fn as_mut_slice<T: Pod>(&mut self) -> &mut [T] {
        // SAFETY: as in `as_slice`; nothing else, the device included, uses a reserved range.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.start(), self.bytes as usize) };
        bytemuck::cast_slice_mut(bytes)
    }

    /// Removes the first `bytes`, and returns them as a span of their own.
    pub fn split_off_front(&mut self, bytes: u64) -> Self {
        assert!(bytes <= self.bytes);
        let front = Self { buffer: self.buffer.clone(), offset: self.offset, bytes };
        self.offset += bytes;
        self.bytes -= bytes;
        front
    }

    fn start(&self) -> *mut u8 {
        self.buffer.mapped().as_ptr().wrapping_add(self.offset as usize)
    }
}
