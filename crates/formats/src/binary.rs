//! Reads little-endian files without trusting their counts.

use glam::Vec3;

use crate::ParseError;

/// The unread part of a file.
pub struct Reader<'a> {
    file: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    pub fn at(file: &'a [u8], position: usize) -> Self {
        Self { file, position }
    }

    /// The next `count` records of `SIZE` bytes, unless `field`, which gave the count, asks for
    /// more than there is.
    pub fn records<const SIZE: usize>(
        &mut self,
        count: u64,
        field: &'static str,
    ) -> Result<&'a [[u8; SIZE]], ParseError> {
        let start = self.position;
        let size = self.file.len();
        // A count of 64 bits times a size can't overflow 128.
        let needed = start as u128 + u128::from(count) * SIZE as u128;
        if needed > size as u128 {
            return Err(ParseError::TooShort { field, needed, size });
        }
        self.position = needed as usize;
        Ok(self.file[start..self.position].as_chunks().0)
    }
}

/// The float at `index` in a record.
pub fn float(record: &[u8], index: usize) -> f32 {
    f32::from_le_bytes(record.as_chunks().0[index])
}

/// The first three floats of a record.
pub fn vector(record: &[u8]) -> Vec3 {
    Vec3::from([0, 1, 2].map(|index| float(record, index)))
}

/// The error for a field that holds `value` where it should hold `expected`.
pub fn wrong(field: &'static str, value: impl ToString, expected: impl ToString) -> ParseError {
    ParseError::Field { field, value: value.to_string(), expected: expected.to_string() }
}
