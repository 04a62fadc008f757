//! A set of slots that is as quick to read and clear as it is small.

use std::ops::Range;

/// Three levels of 64 leave one top word for each 262,144 slots.
const LEVELS: usize = 3;

/// The slots of a table that changed. Reading and clearing cost as much as is dirty, not as much
/// as the table holds: each bit of a level says whether a word of the level below has any.
#[derive(Clone, Debug, Default)]
pub struct DirtySet {
    levels: [Vec<u64>; LEVELS],
    everything: bool,
}

impl DirtySet {
    /// Marks one slot.
    #[inline]
    pub fn insert(&mut self, slot: u32) {
        if !self.everything {
            self.set(slot as usize / 64, 1 << (slot % 64));
        }
    }

    /// Marks a run of slots.
    pub fn insert_range(&mut self, slots: Range<u32>) {
        let mut start = slots.start;
        while start < slots.end {
            let count = (slots.end - start).min(64 - start % 64);
            self.set(start as usize / 64, u64::MAX >> (64 - count) << (start % 64));
            start += count;
        }
    }

    /// Marks every slot, however many there come to be.
    pub fn insert_all(&mut self) {
        self.everything = true;
    }

    /// Whether nothing is marked.
    pub fn is_empty(&self) -> bool {
        !self.everything && self.levels[LEVELS - 1].iter().all(|&word| word == 0)
    }

    /// Whether `slot` is marked.
    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        let word = self.levels[0].get(slot as usize / 64);
        self.everything || word.is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    /// The runs of marked slots below `len`, in order, each as long as it can be.
    pub fn ranges(&self, len: u32) -> Vec<Range<u32>> {
        let mut ranges: Vec<Range<u32>> = Vec::new();
        let mut push = |run: Range<u32>| match ranges.last_mut() {
            _ if run.start >= len => {}
            Some(last) if last.end == run.start => last.end = run.end.min(len),
            _ => ranges.push(run.start..run.end.min(len)),
        };
        if self.everything {
            push(0..len);
            return ranges;
        }
        for index in self.marked_words() {
            let base = index as u32 * 64;
            let mut word = self.levels[0][index];
            while word != 0 {
                let start = word.trailing_zeros();
                let end = start + (word >> start).trailing_ones();
                push(base + start..base + end);
                word &= u64::MAX.checked_shl(end).unwrap_or(0);
            }
        }
        ranges
    }

    /// Unmarks everything.
    pub fn clear(&mut self) {
        self.everything = false;
        let [slots, middle, top] = &mut self.levels;
        for (high, word) in top.iter_mut().enumerate() {
            for mid in ones(high, std::mem::take(word)) {
                ones(mid, std::mem::take(&mut middle[mid])).for_each(|low| slots[low] = 0);
            }
        }
    }

    #[inline]
    fn set(&mut self, mut index: usize, mut bits: u64) {
        for level in &mut self.levels {
            if index >= level.len() {
                level.resize(index + 1, 0);
            }
            let old = level[index];
            level[index] = old | bits;
            if old != 0 {
                return;
            }
            (index, bits) = (index / 64, 1 << (index % 64));
        }
    }

    fn marked_words(&self) -> impl Iterator<Item = usize> {
        let top = self.levels[2].iter().enumerate();
        top.flat_map(|(high, &word)| ones(high, word))
            .flat_map(|mid| ones(mid, self.levels[1][mid]))
    }
}

/// The positions, in its level, of the bits of the word at `index`.
fn ones(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(index * 64 + bit)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_an_ordered_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut set = DirtySet::default();
        for round in 0..60 {
            let span = [70, 5_000, 600_000][round % 3];
            let mut model = BTreeSet::new();
            for _ in 0..rng.u32(0..40) {
                let slot = rng.u32(0..span);
                let start = rng.u32(0..span);
                let run = start..start + rng.u32(0..200);
                set.insert(slot);
                set.insert_range(run.clone());
                model.extend(run.chain([slot]));
            }
            let len = rng.u32(0..=span);
            let ranges = set.ranges(len);
            assert!(ranges.windows(2).all(|pair| pair[0].end < pair[1].start));
            assert!(ranges.into_iter().flatten().eq(model.range(..len).copied()));
            assert_eq!(set.contains(len), model.contains(&len));

            set.clear();
            assert!(set.is_empty() && set.ranges(span).is_empty());
        }
    }

    #[test]
    fn everything_covers_any_length() {
        let mut set = DirtySet::default();
        set.insert_all();
        assert!(set.ranges(9).into_iter().eq(std::iter::once(0..9)));
        assert!(set.ranges(0).is_empty());
    }
}
