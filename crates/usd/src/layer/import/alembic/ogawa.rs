//! Ogawa, the container of an Alembic archive: a tree of groups, whose leaves are runs of bytes.

use std::io;

use crate::blob::Blob;
use crate::layer::import::budget::{Budget, Exhausted};

/// The top bit of a link says that it leads to data, and the others where that starts.
const IS_DATA: u64 = 1 << 63;

/// What is wrong with an archive.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{1} at byte {0}")]
    At(u64, &'static str),
    #[error("{0}: {1}")]
    In(String, Box<Fault>),
    #[error(transparent)]
    Exhausted(#[from] Exhausted),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub type Result<T> = std::result::Result<T, Fault>;

/// A child of a group. Position 0 stands for an empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Link(u64);

impl Link {
    pub fn position(self) -> u64 {
        self.0 & !IS_DATA
    }

    pub fn fault(self, what: &'static str) -> Fault {
        Fault::At(self.position(), what)
    }
}

#[derive(Clone, Copy)]
pub struct Ogawa<'a> {
    pub blob: &'a Blob,
    pub budget: &'a Budget,
}

impl Ogawa<'_> {
    /// The children of the group that holds all else.
    pub fn root(self) -> Result<Vec<Link>> {
        let mut header = [0; 8];
        if self.blob.read_at(0, &mut header).is_err() || !header.starts_with(b"Ogawa") {
            return Err(Fault::At(0, "the word `Ogawa` is missing"));
        }
        if header[5] != 0xff {
            return Err(Fault::At(5, "its writer has not finished it, as it says"));
        }
        self.group(Link(self.number(8)?))
    }

    pub fn group(self, link: Link) -> Result<Vec<Link>> {
        if link.0 & IS_DATA != 0 {
            return Err(link.fault("there is data in place of a group"));
        }
        let bytes = self.bytes(link, self.count(link)?.saturating_mul(8))?;
        Ok(bytes.as_chunks().0.iter().map(|&word| Link(u64::from_le_bytes(word))).collect())
    }

    pub fn data(self, link: Link) -> Result<Vec<u8>> {
        self.bytes(link, self.size(link)?)
    }

    /// The number of bytes of some data.
    pub fn size(self, link: Link) -> Result<u64> {
        if link.0 & IS_DATA == 0 {
            return Err(link.fault("there is a group in place of data"));
        }
        self.count(link)
    }

    fn count(self, link: Link) -> Result<u64> {
        if link.position() == 0 { Ok(0) } else { self.number(link.position()) }
    }

    fn number(self, position: u64) -> Result<u64> {
        let mut word = [0; 8];
        let part = self.blob.part(position, 8);
        part.map_err(|_| Fault::At(position, "the file ends before a part that starts"))?
            .read_at(0, &mut word)?;
        Ok(u64::from_le_bytes(word))
    }

    /// What follows the count.
    fn bytes(self, link: Link, size: u64) -> Result<Vec<u8>> {
        let part = self.blob.part(link.position() + 8, size);
        let part = part.map_err(|_| link.fault("the file ends within the part"))?;
        self.budget.spend(size as usize, 1)?;
        Ok(part.to_vec()?)
    }
}

/// The unread rest of some data.
pub struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub link: Link,
}

impl<'a> Cursor<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.bytes.split_off(..count).ok_or(self.link.fault("a header is cut short"))
    }

    /// A little-endian number of up to eight bytes.
    pub fn number(&mut self, size: usize) -> Result<usize> {
        Ok(self.bits(size)? as usize)
    }

    pub fn real(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.bits(8)?))
    }

    fn bits(&mut self, size: usize) -> Result<u64> {
        Ok(self.take(size)?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }
}
