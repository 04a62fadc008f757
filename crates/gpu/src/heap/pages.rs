//! The buffers behind the heap.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use primrow_shaders::PAGE_VARIANTS;

use super::Address;
use crate::buffer::Buffer;
use crate::descriptors::{DescriptorSet, describe_bindings};
use crate::device::MAX_PAGES;
use crate::{Device, Memory, Result};

/// The least size of a page's buffer: 256 KiB holds a small scene with no growth.
const MIN_WORDS: u64 = 1 << 16;

/// Counts across the process, so that a heap on a new device repeats no generation of the old.
static GENERATIONS: AtomicU64 = AtomicU64::new(1);

/// The part of a range of the heap that lies in one page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The page's buffer, usable for storage, vertices, indices, indirect commands and transfers.
    pub buffer: vk::Buffer,
    /// Where the part starts in it, in bytes.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// The heap's buffers as of one frame. It keeps them alive.
#[derive(Clone)]
pub struct HeapView(Arc<Pages>);

struct Pages {
    /// All but the last are full.
    buffers: Vec<Arc<Buffer>>,
    page_words: u32,
    generation: u64,
    set: DescriptorSet,
}

/// A page that is replaced by a larger one.
pub(crate) struct PageGrowth {
    pub old: Arc<Buffer>,
    pub new: Arc<Buffer>,
    /// How much of the old page is in use.
    pub bytes: u64,
}

impl HeapView {
    /// Pages for a heap that has grown by the `added` words. They share what they can with the old.
    pub(crate) fn covering(
        device: &Device,
        old: Option<&Self>,
        added: Range<u64>,
        page_words: u32,
        usage: vk::BufferUsageFlags,
    ) -> Result<(Self, Option<PageGrowth>)> {
        let page = u64::from(page_words);
        let extent = added.end;
        let mut buffers = Vec::new();
        let mut growth = None;

        for index in 0..extent.div_ceil(page) {
            let needed = (extent - index * page).min(page);
            let old = old.and_then(|old| old.0.buffers.get(index as usize));
            if let Some(old) = old.filter(|old| old.bytes >= needed * 4) {
                buffers.push(old.clone());
                continue;
            }

            // A quarter to spare absorbs what follows a load; doubling keeps growth linear.
            let doubled = old.map_or(MIN_WORDS, |old| old.bytes / 4 * 2);
            let words = (needed + needed / 4).max(doubled).next_multiple_of(4).min(page);
            let new = Arc::new(Buffer::new(device, words * 4, Memory::Device, usage)?);
            if let Some(old) = old {
                let bytes = added.start.saturating_sub(index * page) * 4;
                growth = Some(PageGrowth { old: old.clone(), new: new.clone(), bytes });
            }
            buffers.push(new);
        }

        let set = bind(device, &buffers)?;
        let generation = GENERATIONS.fetch_add(1, Ordering::Relaxed);
        let growth = growth.filter(|growth| growth.bytes > 0);
        Ok((Self(Arc::new(Pages { buffers, page_words, generation, set })), growth))
    }

    /// A number that changes whenever the buffers or the descriptor set do. Addresses stay.
    pub fn generation(&self) -> u64 {
        self.0.generation
    }

    /// The set whose storage buffers 0 to 15 are the pages. Spare bindings repeat the first page.
    pub fn descriptor_set(&self) -> vk::DescriptorSet {
        self.0.set.raw
    }

    /// The set's layout. Every generation's is compatible with every other's.
    pub fn descriptor_set_layout(&self) -> vk::DescriptorSetLayout {
        self.0.set.layout.raw()
    }

    /// The bindings of that layout, for a host to build pipelines before there is a heap.
    pub fn layout_bindings() -> Vec<vk::DescriptorSetLayoutBinding<'static>> {
        describe_bindings(&[vk::DescriptorType::STORAGE_BUFFER; MAX_PAGES as usize])
    }

    /// The index of the [`Entry::variants`](primrow_shaders::Entry::variants) for these pages.
    pub(crate) fn shader_variant(&self) -> usize {
        PAGE_VARIANTS.partition_point(|&pages| pages < self.0.buffers.len())
    }

    /// Where a range lies: one segment, unless it crosses pages. Words beyond the heap have none.
    pub fn segments(&self, address: Address, words: u32) -> impl Iterator<Item = Segment> {
        let page_bytes = u64::from(self.0.page_words) * 4;
        let mut next = u64::from(address) * 4;
        let end = (next + u64::from(words) * 4).min(self.words() * 4);

        std::iter::from_fn(move || {
            if next >= end {
                return None;
            }
            let buffer = self.0.buffers[(next >> page_bytes.ilog2()) as usize].raw();
            let offset = next & (page_bytes - 1);
            let size = (end - next).min(page_bytes - offset);
            next += size;
            Some(Segment { buffer, offset, size })
        })
    }

    /// The words that the buffers hold.
    pub(crate) fn words(&self) -> u64 {
        let last = self.0.buffers.len() - 1;
        last as u64 * u64::from(self.0.page_words) + self.0.buffers[last].bytes / 4
    }

    #[cfg(feature = "wgpu")]
    pub(crate) fn shared_page(&self, raw: vk::Buffer) -> Option<Arc<Buffer>> {
        self.0.buffers.iter().find(|buffer| buffer.raw() == raw).cloned()
    }

    pub(crate) fn page(&self, index: u32) -> Option<vk::Buffer> {
        self.0.buffers.get(index as usize).map(|buffer| buffer.raw())
    }
}

impl fmt::Debug for HeapView {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "HeapView({} pages, generation {})",
            self.0.buffers.len(),
            self.0.generation
        )
    }
}

fn bind(device: &Device, buffers: &[Arc<Buffer>]) -> Result<DescriptorSet> {
    let descriptors: [_; MAX_PAGES as usize] = std::array::from_fn(|page| {
        let buffer = buffers.get(page).unwrap_or(&buffers[0]).raw();
        [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }]
    });
    let write =
        vk::WriteDescriptorSet::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
    DescriptorSet::new(device, descriptors.iter().map(|each| write.buffer_info(each)).collect())
}
