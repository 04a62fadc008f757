//! Fills staging memory with the rows of some ranges, one after another.

use std::ops::Range;

/// The work, in rows, that repays waking other threads: about a fifth of a millisecond.
const PARALLEL_FROM: usize = 8192;

/// The most work in one task. Threads wake at different times, so small tasks share out best.
const TASK: usize = 2048;

/// What starting a range costs, in rows. Its first row misses the cache.
const RANGE: usize = 8;

/// `packed` has as many rows as `ranges`.
pub(crate) fn pack<Row: Send>(
    packed: &mut [Row],
    ranges: &[Range<u32>],
    fill: &(impl Fn(&[Range<u32>], &mut [Row]) + Sync),
) {
    match work(packed, ranges) {
        ..PARALLEL_FROM => fill(ranges, packed),
        _ => share_out(packed, ranges, fill),
    }
}

/// The same, with the number of each row in `indices`.
pub(crate) fn pack_with_indices<Row: Send>(
    packed: &mut [Row],
    indices: &mut [u32],
    ranges: &[Range<u32>],
    fill: &(impl Fn(&[Range<u32>], &mut [Row]) + Sync),
) {
    let number = |ranges: &[Range<u32>], indices: &mut [u32]| {
        ranges.iter().cloned().flatten().zip(indices).for_each(|(row, index)| *index = row);
    };
    if work(packed, ranges) < PARALLEL_FROM {
        fill(ranges, packed);
        number(ranges, indices);
    } else {
        rayon::join(|| share_out(packed, ranges, fill), || share_out(indices, ranges, &number));
    }
}

fn work<Row>(packed: &[Row], ranges: &[Range<u32>]) -> usize {
    packed.len() + RANGE * ranges.len()
}

fn share_out<Row: Send>(
    packed: &mut [Row],
    ranges: &[Range<u32>],
    fill: &(impl Fn(&[Range<u32>], &mut [Row]) + Sync),
) {
    if work(packed, ranges) <= TASK {
        return fill(ranges, packed);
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
    rayon::join(|| share_out(first, front, fill), || share_out(second, back, fill));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_in_order_however_the_work_is_split() {
        let scattered = (0..3000).map(|index| index * 3..index * 3 + index % 3);
        let ranges: Vec<_> = scattered.chain([10_000..40_001, 50_000..50_001]).collect();
        let wanted: Vec<u32> = ranges.iter().cloned().flatten().collect();

        let fill = |ranges: &[Range<u32>], rows: &mut [u32]| {
            rows.copy_from_slice(&Vec::from_iter(ranges.iter().cloned().flatten()));
        };
        let [mut alone, mut packed, mut indices] = [(); 3].map(|()| vec![u32::MAX; wanted.len()]);
        pack(&mut alone, &ranges, &fill);
        pack_with_indices(&mut packed, &mut indices, &ranges, &fill);
        assert!(alone == wanted && packed == wanted && indices == wanted);
    }
}
