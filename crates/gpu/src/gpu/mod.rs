//! The heap and the queue of work on it.

mod images;
mod import;
mod readback;
mod timing;
mod uploads;
mod waves;

use std::sync::Arc;

use ash::vk;
use bytemuck::Pod;
use parking_lot::{Mutex, MutexGuard};
use primrow_shaders::Shader;

pub use self::readback::Readback;
pub use self::timing::Scope;
use crate::error::ensure;
use crate::future::Promise;
use crate::heap::{ALIGNMENT, Heap};
use crate::pipeline::{Dispatch, Pipelines, PushConstants};
use crate::queue::{Batch, Op, Queue};
use crate::staging::{Span, Staging};
use crate::timer::Timer;
use crate::upload::CostModel;
use crate::{Address, Block, Device, GpuFuture, HeapUsage, HeapView, Kernel, Result, UploadMethod};

/// Dropped frames whose work may pile up before a reset is the cheaper way to catch up. A window
/// that is being resized drops one or two.
const MAX_DROPPED_FRAMES: u32 = 16;

/// How a [`Gpu`] lays out and moves its data. The defaults suit everything but tests.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GpuOptions {
    /// The most that a page may hold. It is rounded down to a power of two that the device can bind.
    pub page_bytes: u64,
    /// The size of a staging chunk. A larger upload gets a chunk to itself.
    pub staging_bytes: u64,
    /// How rows are uploaded.
    pub upload_method: UploadMethod,
    /// Usages that the pages get beside their own, such as those to build ray-tracing structures
    /// from them. The device must have the features and extensions that they belong to.
    pub buffer_usage: vk::BufferUsageFlags,
}

impl Default for GpuOptions {
    fn default() -> Self {
        // Sixteen such pages span every address, and such a chunk holds most frames' changes.
        Self {
            page_bytes: 1 << 30,
            staging_bytes: 4 << 20,
            upload_method: UploadMethod::Auto,
            buffer_usage: vk::BufferUsageFlags::empty(),
        }
    }
}

/// A shared handle to a heap on the device, and to the work that is queued on it.
///
/// Any thread may queue work. It runs in the next [`Frame`](crate::Frame): first the uploads and
/// growths, then everything else, each group as if in the order of the calls. A call that fails
/// queues nothing.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    device: Device,
    options: GpuOptions,
    state: Mutex<State>,
}

pub(crate) struct State {
    pub device: Device,
    pub options: GpuOptions,
    pub costs: CostModel,
    pub heap: Heap,
    pub pages: Option<HeapView>,
    /// The heap's extent when the last batch was sealed: no work has touched a word beyond it.
    sealed_extent: u64,
    staging: Staging,
    pub pipelines: Pipelines,
    pub queue: Queue,
    /// Flushed but not committed.
    pub batches: Vec<Batch>,
    pub frame_is_open: bool,
    pub dropped_frames: u32,
    pub timing: bool,
    /// The timers that have been stopped, each with the future of its last timestamp.
    timers: Vec<(Arc<Timer>, GpuFuture)>,
}

impl Gpu {
    /// An empty heap. It takes no device memory until a frame is encoded.
    pub fn new(device: &Device, mut options: GpuOptions) -> Result<Self> {
        let wants_addresses =
            options.buffer_usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        if wants_addresses && !device.has_device_addresses() {
            return Err(crate::Error::Unsupported(vec!["bufferDeviceAddress".into()]));
        }
        let bindable = u64::from(device.properties().limits.max_storage_buffer_range).min(1 << 30);
        options.page_bytes = 1 << options.page_bytes.clamp(64, bindable).ilog2();
        options.staging_bytes = options.staging_bytes.max(16);

        let state = State {
            device: device.clone(),
            options,
            costs: CostModel::of(device.properties().device_type),
            heap: Heap::new(options.page_words()),
            pages: None,
            sealed_extent: 0,
            staging: Staging::new(options.staging_bytes),
            pipelines: Pipelines::new(device),
            queue: Queue::new(device),
            batches: Vec::new(),
            frame_is_open: false,
            dropped_frames: 0,
            timing: false,
            timers: Vec::new(),
        };
        Ok(Self(Arc::new(Shared { device: device.clone(), options, state: Mutex::new(state) })))
    }

    /// The device that holds the heap.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The size of a page, a power of two: page `n` starts at `n * page_words`.
    pub fn page_words(&self) -> u32 {
        self.0.options.page_words()
    }

    /// How full the heap is.
    pub fn usage(&self) -> HeapUsage {
        self.state().heap.usage()
    }

    /// The heap's buffers as of the last frame that was encoded, if there was one.
    pub fn heap(&self) -> Option<HeapView> {
        self.state().pages.clone()
    }

    /// Allocates a block. This is bookkeeping alone, so it is cheap for a million small ones.
    pub fn allocate(&self, words: u32) -> Result<Block> {
        self.state().heap.allocate(words.into())
    }

    /// Allocates a block for `len` elements.
    pub fn allocate_for<T: Pod>(&self, len: usize) -> Result<Block> {
        self.state().heap.allocate(words_of::<T>(len))
    }

    /// Queues a copy between two ranges that don't overlap.
    pub fn copy(&self, from: Address, to: Address, words: u32) -> Result<()> {
        let mut state = self.state();
        state.check_range(from.max(to), words.into())?;
        ensure!(from.abs_diff(to) >= words, "a copy from {from} to {to} overlaps itself");
        if words > 0 {
            state.queue.ops.push(Op::Copy { from, to, words });
        }
        Ok(())
    }

    /// Queues setting every word of a range to `value`.
    pub fn fill(&self, address: Address, words: u32, value: u32) -> Result<()> {
        let mut state = self.state();
        if state.check_range(address, words.into())? > 0 {
            state.queue.ops.push(Op::Fill { address, words, value });
        }
        Ok(())
    }

    /// Queues a kernel on at least `threads` threads, with up to 128 bytes of push constants.
    ///
    /// It sees the results of all earlier work: barriers are automatic.
    pub fn dispatch<T: Pod>(&self, kernel: &Kernel, constants: &T, threads: u32) -> Result<()> {
        kernel.entry()?;
        let Shader { name, bindings, .. } = kernel.shader();
        ensure!(bindings.is_empty(), "{name}: a kernel can't use textures unless a frame runs it");
        if threads > 0 {
            let kernel = kernel.clone();
            let constants = PushConstants::new(constants);
            self.state().queue.ops.push(Op::Dispatch(Dispatch { kernel, constants, threads }));
        }
        Ok(())
    }

    /// The future of all the work queued so far.
    pub fn future(&self) -> GpuFuture {
        self.state().queue.promise.future()
    }

    /// Whether so many frames were dropped in a row that their work should be given up, by a
    /// [`reset`](Self::reset) and a rebuild, rather than replayed.
    pub fn needs_reset(&self) -> bool {
        self.state().dropped_frames > MAX_DROPPED_FRAMES
    }

    /// Empties the heap and cancels all uncommitted work. Compiled pipelines stay.
    ///
    /// Blocks and images from before may still be dropped, but their contents are gone and their
    /// addresses are handed out anew. No frame may be open.
    pub fn reset(&self) -> Result<()> {
        let mut state = self.state();
        ensure!(!state.frame_is_open, "commit or drop the open frame before a reset");

        state.heap = Heap::new(self.page_words());
        state.pages = None;
        state.sealed_extent = 0;
        state.staging = Staging::new(self.0.options.staging_bytes);
        state.dropped_frames = 0;
        state.timers.clear();

        // Cancelling wakes tasks, which may call back in.
        let queue = std::mem::replace(&mut state.queue, Queue::new(self.device()));
        let cancelled = (queue, std::mem::take(&mut state.batches));
        drop(state);
        drop(cancelled);
        Ok(())
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock()
    }
}

impl GpuOptions {
    fn page_words(&self) -> u32 {
        (self.page_bytes / 4) as u32
    }
}

impl State {
    /// Checks that a range lies in the heap, and returns its length.
    pub fn check_range(&self, address: Address, words: u64) -> Result<u32> {
        let is_inside = u64::from(address).saturating_add(words) <= self.heap.extent();
        ensure!(is_inside, "{words} words at address {address} reach beyond the heap");
        Ok(words as u32)
    }

    pub fn reserve(&mut self, bytes: u64, alignment: usize) -> Result<Span> {
        self.staging.reserve(&self.device, bytes, alignment)
    }

    /// Whether the first `batches` hold all work, and their pages all blocks.
    pub fn is_sealed(&self, batches: usize) -> bool {
        self.queue.is_empty()
            && self.sealed_extent == self.heap.extent()
            && batches == self.batches.len()
    }

    /// Closes the queue into a batch, with the pages and pipelines that it needs.
    pub fn seal(&mut self) -> Result<()> {
        self.device.check_lost()?;
        self.close_wave()?;
        let heap = self.cover_extent()?;

        // Compiling here, where failing is harmless, leaves recording nothing to fail at.
        let queued = self.queue.uploads.iter().chain(&self.queue.ops);
        for kernel in queued.filter_map(Op::kernel) {
            self.pipelines.compute(kernel, &[], heap.shader_variant())?;
        }

        let Queue { growth: mut ops, uploads, ops: later, rows, promise, .. } =
            std::mem::replace(&mut self.queue, Queue::new(&self.device));
        ops.extend(uploads.into_iter().chain(later));
        self.sealed_extent = self.heap.extent();
        self.batches.push(Batch { heap, ops, rows, dropped: self.heap.take_dropped(), promise });
        Ok(())
    }

    /// Grows the pages to hold every block, ahead of all queued work.
    fn cover_extent(&mut self) -> Result<HeapView> {
        let old = self.pages.as_ref();
        let extent = self.heap.extent();
        if let Some(pages) = old.filter(|pages| pages.words() >= extent) {
            return Ok(pages.clone());
        }

        let page_words = self.options.page_words();
        let usage = self.options.buffer_usage;
        let (pages, growth) =
            HeapView::covering(&self.device, old, self.sealed_extent..extent, page_words, usage)?;

        // The null address must read as zero, and new memory holds anything.
        let clear_null =
            old.is_none().then_some(Op::Fill { address: 0, words: ALIGNMENT, value: 0 });
        self.queue.growth.extend(growth.map(Op::GrowPage).or(clear_null));
        Ok(self.pages.insert(pages).clone())
    }

    /// Removes the uncommitted readbacks of images, whose futures fail once they are dropped.
    pub fn take_image_reads(&mut self) -> Vec<Op> {
        let lists = self.batches.iter_mut().map(|batch| &mut batch.ops);
        let lists = lists.chain([&mut self.queue.ops]);
        lists.flat_map(|ops| ops.extract_if(.., |op| matches!(op, Op::ReadImage { .. }))).collect()
    }

    /// Hands the batches over to the device, where they end at `value`.
    pub fn commit(&mut self, value: u64) {
        self.staging.commit(value);
        self.dropped_frames = 0;

        // The next frame opens with a barrier, so dropped blocks need not wait for the device.
        for batch in self.batches.drain(..) {
            self.heap.release(batch.dropped);
            batch.promise.fulfil(value);
            for op in batch.ops {
                if let Op::ReadImage { promise, .. } = op {
                    promise.fulfil(value);
                }
            }
        }
        if self.queue.is_empty() {
            std::mem::replace(&mut self.queue.promise, Promise::new(&self.device)).fulfil(value);
        }
    }
}

/// The words that `len` elements take.
pub(crate) fn words_of<T>(len: usize) -> u64 {
    const {
        let size = size_of::<T>();
        assert!(size > 0 && size.is_multiple_of(4), "heap elements are whole 32-bit words");
    }
    (len as u64).saturating_mul(size_of::<T>() as u64 / 4)
}
