//! Checked reads, and the two compressions of the binary format: LZ4 and coded integers.
//!
//! No count is believed until the bytes that would hold so many items are known to exist.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use primrow_scene::Array;

use crate::blob::{Blob, CHANGED};
use crate::{Error, limits};

/// What is wrong with a binary layer.
#[derive(Clone, Copy, Debug)]
pub struct Corrupt(pub &'static str);

impl Corrupt {
    pub fn in_file(self, file: &str) -> Error {
        let file = file.into();
        let reason = self.0.into();
        match self.0 {
            CHANGED | UNREADABLE => Error::unreadable(file, std::io::Error::other(reason)),
            limits::TOO_DEEP | limits::TOO_MANY_PROPERTIES => Error::Limit { file, reason },
            _ => Error::Corrupt { file, reason },
        }
    }
}

pub type Result<T> = std::result::Result<T, Corrupt>;

const UNREADABLE: &str = "reading a part of it failed";
const TRUNCATED: Corrupt = Corrupt("data runs past the end of the file");

/// An LZ4 block cannot expand by more than this.
const LZ4_RATIO: usize = 255;

/// Small values lie close together, so they are read a page at a time.
const PAGE: usize = 16 << 10;

#[derive(Clone, Copy)]
pub enum File<'a> {
    Whole(&'a [u8]),
    /// With the pages that were read. Without any, each read goes to the disk.
    Paged(&'a Blob, &'a [OnceLock<Vec<u8>>]),
}

impl<'a> File<'a> {
    pub fn pages_for(blob: &Blob) -> Vec<OnceLock<Vec<u8>>> {
        vec![OnceLock::new(); (blob.len() as usize).div_ceil(PAGE)]
    }

    pub fn len(self) -> usize {
        match self {
            Self::Whole(bytes) => bytes.len(),
            Self::Paged(blob, _) => blob.len() as usize,
        }
    }

    pub fn at(self, offset: u64) -> Cursor<'a> {
        Cursor { file: self, position: offset as usize }
    }
}

fn read_at(blob: &Blob, offset: usize, bytes: &mut [u8]) -> Result<()> {
    let fault = |cause: std::io::Error| match cause.to_string() == CHANGED {
        true => Corrupt(CHANGED),
        false => Corrupt(UNREADABLE),
    };
    blob.read_at(offset as u64, bytes).map_err(fault)
}

/// A position in a file.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    file: File<'a>,
    position: usize,
}

impl<'a> Cursor<'a> {
    /// Passes `count` items of `size` bytes if the file has them, and gives where they start.
    #[inline]
    fn pass(&mut self, count: usize, size: usize) -> Result<usize> {
        let end = count.checked_mul(size).and_then(|length| length.checked_add(self.position));
        let end = end.filter(|&end| end <= self.file.len()).ok_or(TRUNCATED)?;
        Ok(std::mem::replace(&mut self.position, end))
    }

    #[inline]
    pub fn take(&mut self, count: usize, size: usize) -> Result<Cow<'a, [u8]>> {
        let start = self.pass(count, size)?;
        let (blob, pages) = match self.file {
            File::Whole(bytes) => return Ok(bytes[start..self.position].into()),
            File::Paged(blob, pages) => (blob, pages),
        };
        let read = |start, length| {
            let mut bytes = vec![0; length];
            read_at(blob, start, &mut bytes).map(|()| bytes)
        };
        let first = start - start % PAGE;
        let Some(page) = pages.get(start / PAGE).filter(|_| self.position <= first + PAGE) else {
            return read(start, count * size).map(Cow::Owned);
        };
        let page = match page.get() {
            Some(known) => known,
            None => {
                let bytes = read(first, PAGE.min(self.file.len() - first))?;
                page.get_or_init(|| bytes)
            }
        };
        Ok(page[start - first..self.position - first].into())
    }

    #[inline]
    pub fn read<T: Pod>(&mut self) -> Result<T> {
        Ok(bytemuck::pod_read_unaligned(&self.take(1, size_of::<T>())?))
    }

    pub fn count(&mut self) -> Result<usize> {
        usize::try_from(self.read::<u64>()?).map_err(|_| TRUNCATED)
    }

    /// A large array goes from the disk straight into the memory that the scene shares.
    pub fn array<T: Pod>(&mut self, count: usize) -> Result<Array<T>> {
        let mut own = *self;
        let start = self.pass(count, size_of::<T>())?;
        let mut array: Array<T> = std::iter::repeat_n(T::zeroed(), count).collect();
        let bytes = bytemuck::cast_slice_mut(Arc::make_mut(&mut array));
        match self.file {
            File::Paged(blob, _) if bytes.len() > PAGE => read_at(blob, start, bytes)?,
            _ => bytes.copy_from_slice(&own.take(count, size_of::<T>())?),
        }
        Ok(array)
    }

    /// Reads a count, and then as many items.
    pub fn list<T: Pod>(&mut self) -> Result<Array<T>> {
        let count = self.count()?;
        self.array(count)
    }

    /// Follows an offset that is relative to where it is stored.
    pub fn jump(&mut self) -> Result<()> {
        let here = self.position;
        self.position = here.wrapping_add(self.read::<u64>()? as usize);
        Ok(())
    }

    /// Reads a compressed block, which expands to at most `limit` bytes.
    pub fn decompress(&mut self, limit: usize) -> Result<Vec<u8>> {
        let length = self.count()?;
        let bytes = self.take(length, 1)?;
        let mut block = File::Whole(&bytes).at(0);
        let mut output = vec![0; limit.min(length.saturating_mul(LZ4_RATIO))];

        let chunks = block.read::<u8>()?;
        let mut filled = 0;
        for _ in 0..chunks.max(1) {
            let length = if chunks == 0 { length - 1 } else { block.read::<u32>()? as usize };
            filled += lz4_flex::decompress_into(&block.take(length, 1)?, &mut output[filled..])
                .map_err(|_| Corrupt("a compressed block is damaged"))?;
        }
        output.truncate(filled);
        Ok(output)
    }

    /// Reads `count` compressed 32-bit integers.
    pub fn coded_i32(&mut self, count: usize) -> Result<impl Iterator<Item = i32> + use<>> {
        Ok(self.coded::<i8, i16, i32>(count)?.map(|sum| sum as i32))
    }

    /// Reads `count` compressed 64-bit integers.
    pub fn coded_i64(&mut self, count: usize) -> Result<impl Iterator<Item = i64> + use<>> {
        self.coded::<i16, i32, i64>(count)
    }

    /// Each integer is a difference from the one before, with two bits that say whether it is the
    /// commonest difference or is stored in a small, medium or large form. They are decoded as they
    /// are used, since the tables' would be a third of the memory that reading a layer takes.
    fn coded<Small, Medium, Large>(
        &mut self,
        count: usize,
    ) -> Result<impl Iterator<Item = i64> + use<Small, Medium, Large>>
    where
        Small: Pod + Into<i64>,
        Medium: Pod + Into<i64>,
        Large: Pod + Into<i64>,
    {
        let sizes = [0, size_of::<Small>(), size_of::<Medium>(), size_of::<Large>()];
        let mut bytes = self.decompress(count.saturating_add(1).saturating_mul(sizes[3] + 1))?;
        bytes.shrink_to_fit();
        let code = move |bytes: &[u8], index: usize| {
            usize::from(bytes[sizes[3] + index / 4] >> (index % 4 * 2) & 3)
        };
        let mut position = sizes[3] + count.div_ceil(4);
        let stored = || (0..count).map(|index| sizes[code(&bytes, index)]).sum::<usize>();
        if count > 0 && (position > bytes.len() || position + stored() > bytes.len()) {
            return Err(TRUNCATED);
        }

        let mut sum = 0i64;
        Ok((0..count).map(move |index| {
            let code = code(&bytes, index);
            sum = sum.wrapping_add(match code {
                0 => first::<Large>(&bytes),
                1 => first::<Small>(&bytes[position..]),
                2 => first::<Medium>(&bytes[position..]),
                _ => first::<Large>(&bytes[position..]),
            });
            position += sizes[code];
            sum
        }))
    }
}

#[inline]
fn first<T: Pod + Into<i64>>(bytes: &[u8]) -> i64 {
    bytemuck::pod_read_unaligned::<T>(&bytes[..size_of::<T>()]).into()
}
