//! Many short lists in one array.

use std::ops::Index;

pub(crate) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Sorts `(list, item)` pairs into `len` lists, and keeps their order within each.
    pub fn group(len: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        // A counting sort. Counts lie two entries on, so that filling leaves each start in its own.
        let mut starts = vec![0; len + 2];
        pairs.clone().for_each(|(list, _)| starts[list as usize + 2] += 1);
        for list in 2..starts.len() {
            starts[list] += starts[list - 1];
        }
        let mut items = vec![0; starts[len + 1] as usize];
        pairs.for_each(|(list, item)| {
            let next = &mut starts[list as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items }
    }
}

impl Index<usize> for Lists {
    type Output = [u32];

    fn index(&self, list: usize) -> &[u32] {
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}
