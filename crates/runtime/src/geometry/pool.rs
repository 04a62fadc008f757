//! Arrays in the heap, each stored once however many shapes hold it.

use std::collections::hash_map::Entry;

use bytemuck::Pod;
use foldhash::HashMap;
use primrow_bridge::geometry::{Content, ContentId};
use primrow_gpu::{Address, Block, Gpu};
use rayon::prelude::*;

use crate::Result;

/// Words that one thread copies to staging: 4 MiB, much of whose cost is in faulting pages in.
const COPY_TASK: usize = 1 << 20;

/// An array, or one piece of one.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    /// The array, and 0 for all of it or else the piece's number from 1.
    key: (ContentId, u32),
    pub words: &'a [u32],
}

impl<'a> Piece<'a> {
    pub fn whole<T: Pod>(content: &'a Content<T>) -> Self {
        Self { key: (content.id(), 0), words: bytemuck::cast_slice(content) }
    }

    /// This array in pieces of at most `words`.
    pub fn split(self, words: usize) -> impl Iterator<Item = Self> {
        let first = u32::from(self.words.len() > words);
        let pieces = self.words.chunks(words).zip(first..);
        pieces.map(move |(words, number)| Self { key: (self.key.0, number), words })
    }
}

struct Stored {
    block: Block,
    users: u32,
    /// The words that have been uploaded.
    sent: u32,
}

#[derive(Default)]
pub(super) struct Pool(HashMap<(ContentId, u32), Stored>);

impl Pool {
    /// Takes a share in `piece`. If it is new and `budget` covers its bytes, it is uploaded.
    pub fn hold(&mut self, gpu: &Gpu, piece: Piece<'_>, budget: &mut u64) -> Result<Address> {
        let len = piece.words.len();
        let bytes = size_of_val(piece.words) as u64;
        let stored = match self.0.entry(piece.key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) if bytes <= *budget => {
                *budget -= bytes;
                let block = gpu.upload_with(len, |staged| copy(piece.words, staged))?;
                entry.insert(Stored { block, users: 0, sent: len as u32 })
            }
            Entry::Vacant(entry) => {
                entry.insert(Stored { block: gpu.allocate_for::<u32>(len)?, users: 0, sent: 0 })
            }
        };
        stored.users += 1;
        Ok(stored.block.address())
    }

    /// Uploads as much more of a held piece as `budget` covers, and says whether it is whole.
    pub fn send(&mut self, gpu: &Gpu, piece: Piece<'_>, budget: &mut u64) -> Result<bool> {
        let stored = self.0.get_mut(&piece.key).expect("only held pieces are sent");
        let rest = &piece.words[stored.sent as usize..];
        let next = &rest[..(rest.len() as u64).min(*budget / 4) as usize];
        let address = stored.block.address() + stored.sent;
        gpu.write_with(address, next.len(), |staged| copy(next, staged))?;
        stored.sent += next.len() as u32;
        *budget -= size_of_val(next) as u64;
        Ok(next.len() == rest.len())
    }

    pub fn release(&mut self, piece: Piece<'_>) {
        if let Entry::Occupied(mut entry) = self.0.entry(piece.key) {
            entry.get_mut().users -= 1;
            if entry.get().users == 0 {
                entry.remove();
            }
        }
    }
}

fn copy(from: &[u32], to: &mut [u32]) {
    if from.len() < 2 * COPY_TASK {
        return to.copy_from_slice(from);
    }
    let tasks = to.par_chunks_mut(COPY_TASK).zip(from.par_chunks(COPY_TASK));
    tasks.for_each(|(to, from)| to.copy_from_slice(from));
}
