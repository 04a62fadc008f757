//! Chooses how to upload a table's dirty rows, by estimating the time of three ways to do it.
//!
//! | Way | Pays for | Wins when |
//! | --- | --- | --- |
//! | Streaming: one region from the first dirty row to the last | Every byte between them | Much is dirty |
//! | Merging: a region for each run, with runs that lie close joined | Each region, and the clean rows in it | Few runs are dirty |
//! | Scattering: the rows packed, and a kernel to spread them | A dispatch, and an index for each row | Many scattered rows are dirty |

use std::ops::Range;

use ash::vk;

/// A way to bring a table's dirty rows to the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UploadMethod {
    /// Whichever is cheapest. Regions are merged across clean rows that cost less to copy than to skip.
    #[default]
    Auto,
    /// One copy region for each run of dirty rows.
    Regions,
    /// The rows are packed and copied once, and a kernel puts them in place.
    Scatter,
    /// The whole table is copied.
    Whole,
}

/// What uploading costs, in nanoseconds of CPU and device time together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CostModel {
    /// One region of a copy.
    region: f64,
    /// Staging and copying one byte among many regions.
    byte: f64,
    /// The same in one long region, which memory streams faster.
    streamed_byte: f64,
    /// One scatter dispatch with its barrier.
    scatter: f64,
    /// Fetching one run of rows to scatter, mostly a cache miss.
    scattered_run: f64,
    /// Staging, copying and scattering one byte.
    scattered_byte: f64,
    /// What is left of a byte's cost when several threads stage a table's rows.
    threaded: f64,
}

/// What to do with some dirty rows.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Plan {
    Copy(Vec<Range<u32>>),
    Scatter,
}

impl CostModel {
    /// Fitted to `primrow bench upload` on lavapipe, with two cores.
    const SOFTWARE: Self = Self {
        region: 350.0,
        byte: 0.45,
        streamed_byte: 0.185,
        scatter: 55_000.0,
        scattered_run: 80.0,
        scattered_byte: 1.5,
        threaded: 1.0,
    };
    /// Fitted to `primrow bench upload` on an NVIDIA H200, with one thread staging and with 16.
    const HARDWARE: Self = Self {
        region: 2500.0,
        byte: 0.12,
        streamed_byte: 0.12,
        scatter: 8000.0,
        scattered_run: 15.0,
        scattered_byte: 0.17,
        threaded: 0.45,
    };

    pub fn of(kind: vk::PhysicalDeviceType) -> Self {
        let model =
            if kind == vk::PhysicalDeviceType::CPU { Self::SOFTWARE } else { Self::HARDWARE };
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        // Few threads can do no better than to share the work evenly.
        Self { threaded: model.threaded.max(1.0 / threads as f64), ..model }
    }

    /// Plans the upload of the sorted, disjoint `dirty` rows of a table of `len`. There are some.
    pub(crate) fn plan(
        &self,
        method: UploadMethod,
        len: u32,
        row_bytes: usize,
        dirty: &[Range<u32>],
    ) -> Plan {
        match method {
            UploadMethod::Regions => Plan::Copy(coalesce(dirty, 0).collect()),
            UploadMethod::Scatter => Plan::Scatter,
            UploadMethod::Whole => Plan::Copy(std::iter::once(0..len).collect()),
            UploadMethod::Auto => self.cheapest(row_bytes as f64, dirty),
        }
    }

    fn cheapest(&self, row_bytes: f64, dirty: &[Range<u32>]) -> Plan {
        // Threads share the staging, which counts here as having fewer bytes to stage.
        let row_bytes = row_bytes * self.threaded;
        let index_bytes = 4.0 * self.threaded;
        let row_cost = row_bytes * self.byte;

        // The clean rows between two runs are either copied too, or skipped at the price of another
        // region, whichever is less. Counting that price in rows keeps the loop free of branches,
        // which would cost as much as the upload when much is dirty.
        let rows_per_region = (self.region / row_cost) as u32;
        let span = dirty[0].start..dirty[dirty.len() - 1].end;
        let mut clean = 0;
        let mut bridged = 0;
        for pair in dirty.windows(2) {
            let between = pair[1].start - pair[0].end;
            clean += between;
            bridged += between.min(rows_per_region + 1);
        }

        let rows = f64::from(span.end - span.start - clean);
        let streaming = span.len() as f64 * row_bytes * self.streamed_byte;
        // A row that costs more than a region is never bridged, and its count stands for a region.
        let merging = rows * row_cost + f64::from(bridged) * row_cost.min(self.region);
        let scattering = self.scatter
            + dirty.len() as f64 * self.scattered_run
            + rows * (row_bytes + index_bytes) * self.scattered_byte;

        if scattering < streaming.min(merging) {
            Plan::Scatter
        } else if merging < streaming {
            Plan::Copy(coalesce(dirty, rows_per_region).collect())
        } else {
            Plan::Copy(vec![span])
        }
    }

    /// The time saved by packing a staged write for a scatter instead of giving it a region.
    pub(crate) fn saving(&self, words: u32) -> f64 {
        // Packing copies it again, with an index for every four words.
        let bytes_per_word = 5.0;
        self.region - self.scattered_run - f64::from(words) * bytes_per_word * self.scattered_byte
    }

    /// Whether such savings pay for a dispatch, and for the region that brings the packed words.
    pub(crate) fn pays_for_scatter(&self, savings: f64) -> bool {
        savings > self.scatter + self.region
    }
}

/// Joins sorted ranges that are at most `distance` apart, and leaves out empty ones.
fn coalesce(ranges: &[Range<u32>], distance: u32) -> impl Iterator<Item = Range<u32>> {
    let mut ranges = ranges.iter().filter(|range| !range.is_empty()).peekable();
    std::iter::from_fn(move || {
        let mut run = ranges.next()?.clone();
        while let Some(next) = ranges.next_if(|next| next.start - run.end <= distance) {
            run.end = next.end;
        }
        Some(run)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coalescing_covers_every_row_and_bridges_exactly_the_short_distances() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let rows: Vec<u32> = (0..200).filter(|_| random.u8(..5) == 0).collect();
            let ranges: Vec<_> = rows.iter().map(|&row| row..row + 1).collect();
            let distance = random.u32(..8);
            let runs: Vec<_> = coalesce(&ranges, distance).collect();

            let breaks = rows.windows(2).filter(|pair| pair[1] - pair[0] - 1 > distance).count();
            assert_eq!(runs.len(), breaks + 1, "seed {seed}");
            assert!(rows.iter().all(|row| runs.iter().any(|run| run.contains(row))));
            assert!(
                runs.iter().all(|run| rows.contains(&run.start) && rows.contains(&(run.end - 1)))
            );
        }
    }

    #[test]
    fn hardware_copies_few_or_dense_rows_and_scatters_many_sparse_ones() {
        let plan = |step: usize| {
            let dirty: Vec<_> = (0..1_000_000).step_by(step).map(|row| row..row + 1).collect();
            CostModel::HARDWARE.plan(UploadMethod::Auto, 1_000_000, 64, &dirty)
        };
        assert_eq!(plan(500_000), Plan::Copy(vec![0..1, 500_000..500_001]));
        assert_eq!(plan(100), Plan::Scatter);
        assert!(matches!(plan(3), Plan::Copy(runs) if runs.len() == 1));
        assert!(matches!(plan(1), Plan::Copy(runs) if runs.len() == 1));
    }
}
