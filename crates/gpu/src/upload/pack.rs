//! Fills staging memory with the rows of some ranges, one after another.

use std::ops::Range;

/// The work of one task, in rows: about a tenth of a millisecond, which repays waking a thread.
const TASK: usize = 4096;

/// What starting a range costs, in rows. Its first row misses the cache.
const RANGE: usize = 8;

/// `packed` has as many rows as `ranges`.
pub(super) fn pack<Row: Send>(
    mut packed: &mut [Row],
    ranges: &[Range<u32>],
    fill: &(impl Fn(Range<u32>, &mut [Row]) + Sync),
) {
    if packed.len() + RANGE * ranges.len() < 2 * TASK {
        for range in ranges.iter().filter(|range| !range.is_empty()) {
            let rows;
            (rows, packed) = packed.split_at_mut(range.len());
            fill(range.clone(), rows);
        }
        return;
    }

    let halves;
    let (front, back) = match ranges {
        [only] => {
            let middle = only.start + only.len() as u32 / 2;
            halves = [only.start..middle, middle..only.end];
            halves.split_at(1)
        }
        _ => ranges.split_at(ranges.len() / 2),
    };
    let (first, second) = packed.split_at_mut(front.iter().map(ExactSizeIterator::len).sum());
    rayon::join(|| pack(first, front, fill), || pack(second, back, fill));
}

#[cfg(test)]
mod tests {
    use super::pack;

    #[test]
    fn rows_come_in_order_however_the_work_is_split() {
        let scattered = (0..3000).map(|index| index * 3..index * 3 + index % 3);
        let ranges: Vec<_> = scattered.chain([10_000..40_001, 50_000..50_001]).collect();
        let wanted: Vec<u32> = ranges.iter().cloned().flatten().collect();

        let mut packed = vec![u32::MAX; wanted.len()];
        pack(&mut packed, &ranges, &|range, rows| rows.copy_from_slice(&Vec::from_iter(range)));
        assert_eq!(packed, wanted);
    }
}
