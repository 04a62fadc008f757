//! Checked reads, and the two compressions of the binary format: LZ4 and coded integers.
//!
//! No count is believed until the bytes that would hold so many items are known to exist.

use bytemuck::Pod;

use crate::{Error, limits};

/// What is wrong with a binary layer.
#[derive(Clone, Copy, Debug)]
pub struct Corrupt(pub &'static str);

impl Corrupt {
    pub fn in_file(self, file: &str) -> Error {
        let (file, reason) = (file.into(), self.0.into());
        match self.0 {
            limits::TOO_DEEP | limits::TOO_MANY_PROPERTIES => Error::Limit { file, reason },
            _ => Error::Corrupt { file, reason },
        }
    }
}

pub type Result<T> = std::result::Result<T, Corrupt>;

const TRUNCATED: Corrupt = Corrupt("data runs past the end of the file");

/// An LZ4 block cannot expand by more than this.
const LZ4_RATIO: usize = 255;

/// A position in a file.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    file: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn at(file: &'a [u8], offset: u64) -> Result<Self> {
        let rest = usize::try_from(offset).ok().and_then(|offset| file.get(offset..));
        Ok(Self { file, rest: rest.ok_or(TRUNCATED)? })
    }

    pub fn position(&self) -> usize {
        self.file.len() - self.rest.len()
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or(TRUNCATED)
    }

    pub fn read<T: Pod>(&mut self) -> Result<T> {
        self.take(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    pub fn count(&mut self) -> Result<usize> {
        usize::try_from(self.read::<u64>()?).map_err(|_| TRUNCATED)
    }

    /// The bytes of `count` items, each `size` long.
    pub fn take_items(&mut self, count: usize, size: usize) -> Result<&'a [u8]> {
        self.take(count.checked_mul(size).ok_or(TRUNCATED)?)
    }

    pub fn items<T: Pod>(
        &mut self,
        count: usize,
    ) -> Result<impl ExactSizeIterator<Item = T> + use<'a, T>> {
        Ok(self
            .take_items(count, size_of::<T>())?
            .chunks_exact(size_of::<T>())
            .map(bytemuck::pod_read_unaligned))
    }

    /// Reads a count, and then as many items.
    pub fn list<T: Pod>(&mut self) -> Result<impl ExactSizeIterator<Item = T> + use<'a, T>> {
        let count = self.count()?;
        self.items(count)
    }

    /// Follows an offset that is relative to where it is stored.
    pub fn jump(&mut self) -> Result<()> {
        let here = self.position() as u64;
        *self = Self::at(self.file, here.wrapping_add(self.read::<u64>()?))?;
        Ok(())
    }

    /// Reads a compressed block, which expands to at most `limit` bytes.
    pub fn decompress(&mut self, limit: usize) -> Result<Vec<u8>> {
        let length = self.count()?;
        let mut block = Self::at(self.take(length)?, 0)?;
        let mut output = vec![0; limit.min(length.saturating_mul(LZ4_RATIO))];

        let chunks = block.read::<u8>()?;
        let mut filled = 0;
        for _ in 0..chunks.max(1) {
            let length = if chunks == 0 { block.rest.len() } else { block.read::<u32>()? as usize };
            filled += lz4_flex::decompress_into(block.take(length)?, &mut output[filled..])
                .map_err(|_| Corrupt("a compressed block is damaged"))?;
        }
        output.truncate(filled);
        Ok(output)
    }

    /// Reads `count` compressed 32-bit integers.
    pub fn coded_i32(&mut self, count: usize) -> Result<Vec<i32>> {
        self.coded::<i8, i16, i32, _>(count, |sum| sum as i32)
    }

    /// Reads `count` compressed 64-bit integers.
    pub fn coded_i64(&mut self, count: usize) -> Result<Vec<i64>> {
        self.coded::<i16, i32, i64, _>(count, |sum| sum)
    }

    /// Each integer is a difference from the one before, with two bits that say whether it is the
    /// commonest difference or is stored in a small, medium or large form.
    fn coded<Small, Medium, Large, T>(
        &mut self,
        count: usize,
        narrow: impl Fn(i64) -> T,
    ) -> Result<Vec<T>>
    where
        Small: Pod + Into<i64>,
        Medium: Pod + Into<i64>,
        Large: Pod + Into<i64>,
    {
        let expanded =
            self.decompress(count.saturating_add(1).saturating_mul(size_of::<Large>() + 1))?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut data = Cursor::at(&expanded, 0)?;
        let common = data.read::<Large>()?.into();
        let codes = data.take(count.div_ceil(4))?;

        let mut sum = 0i64;
        let mut integers = Vec::with_capacity(count);
        for index in 0..count {
            sum = sum.wrapping_add(match codes[index / 4] >> (index % 4 * 2) & 3 {
                0 => common,
                1 => data.read::<Small>()?.into(),
                2 => data.read::<Medium>()?.into(),
                _ => data.read::<Large>()?.into(),
            });
            integers.push(narrow(sum));
        }
        Ok(integers)
    }
}
