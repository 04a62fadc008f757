//! A best-fit allocator of ranges in a paged address space.

use std::collections::{BTreeMap, BTreeSet};

/// Hands out ranges in O(log n), where n counts the holes. Units are words.
pub(super) struct Ranges {
    page: u64,
    limit: u64,
    /// Everything from here up is free.
    top: u64,
    /// The holes below `top`, no two adjacent: start to length, and by length.
    holes: BTreeMap<u64, u64>,
    by_length: BTreeSet<(u64, u64)>,
}

impl Ranges {
    pub fn new(first: u64, page: u64, limit: u64) -> Self {
        Self { page, limit, top: first, holes: BTreeMap::new(), by_length: BTreeSet::new() }
    }

    /// Finds a range, which crosses no page boundary unless it is longer than a page.
    pub fn allocate(&mut self, length: u64) -> Option<u64> {
        // Only a hole across a boundary can be long enough and yet not fit, and those are few.
        let mut candidates = self.by_length.range((length, 0)..).copied();
        let hole = candidates
            .find(|&(room, start)| self.first_fit(start, length) + length <= start + room);
        if let Some((room, start)) = hole {
            let found = self.first_fit(start, length);
            self.remove_hole(start, room);
            self.insert_hole(start, found - start);
            self.insert_hole(found + length, start + room - found - length);
            return Some(found);
        }

        let found = self.first_fit(self.top, length);
        if found + length > self.limit {
            return None;
        }
        self.insert_hole(self.top, found - self.top);
        self.top = found + length;
        Some(found)
    }

    pub fn free(&mut self, mut start: u64, length: u64) {
        let mut end = start + length;
        if let Some((&before, &room)) = self.holes.range(..start).next_back()
            && before + room == start
        {
            self.remove_hole(before, room);
            start = before;
        }
        if let Some(&room) = self.holes.get(&end) {
            self.remove_hole(end, room);
            end += room;
        }

        if end == self.top {
            self.top = start;
        } else {
            self.insert_hole(start, end - start);
        }
    }

    /// The first address from `start` on where a range may begin.
    fn first_fit(&self, start: u64, length: u64) -> u64 {
        // The page size is a power of two, so the mask gives the offset within a page.
        let straddles = (start & (self.page - 1)) + length > self.page;
        if straddles && length <= self.page { start.next_multiple_of(self.page) } else { start }
    }

    fn insert_hole(&mut self, start: u64, length: u64) {
        if length > 0 {
            self.holes.insert(start, length);
            self.by_length.insert((length, start));
        }
    }

    fn remove_hole(&mut self, start: u64, length: u64) {
        self.holes.remove(&start);
        self.by_length.remove(&(length, start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_disjoint_within_pages_and_all_come_back() {
        const PAGE: u64 = 64;
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut ranges = Ranges::new(4, PAGE, 16 * PAGE);
            let mut used = [false; 16 * PAGE as usize];
            let mut live = Vec::new();

            for _ in 0..400 {
                if !live.is_empty() && random.bool() {
                    let (start, length) = live.swap_remove(random.usize(..live.len()));
                    ranges.free(start, length);
                    used[start as usize..][..length as usize].fill(false);
                    continue;
                }

                let length =
                    if random.u8(..10) == 0 { random.u64(1..200) } else { random.u64(1..30) };
                let fits_at = |start: u64| {
                    let in_page = length > PAGE || start / PAGE == (start + length - 1) / PAGE;
                    in_page && !used[start as usize..][..length as usize].contains(&true)
                };
                match ranges.allocate(length) {
                    Some(start) => {
                        assert!(start >= 4 && fits_at(start), "seed {seed}");
                        used[start as usize..][..length as usize].fill(true);
                        live.push((start, length));
                    }
                    None => assert!(!(4..=16 * PAGE - length).any(fits_at), "seed {seed}"),
                }
            }

            live.into_iter().for_each(|(start, length)| ranges.free(start, length));
            assert_eq!((ranges.top, ranges.holes.len(), ranges.by_length.len()), (4, 0, 0));
        }
    }
}
