//! `primrow bench upload`: the dirty rows of a table, by each upload method.

mod small;

use std::ops::Range;
use std::time::{Duration, Instant};

use primrow_gpu::{Block, Device, Gpu, GpuOptions, Result, Submitter, UploadMethod};
use serde::Serialize;

pub use small::Small;

use crate::{Machine, median_ms};

/// As large as a row with a transform.
type Row = [u32; 16];

const SHARES: [f64; 8] = [0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0];
const METHODS: [UploadMethod; 4] =
    [UploadMethod::Regions, UploadMethod::Scatter, UploadMethod::Whole, UploadMethod::Auto];

/// The methods alternate, so that a busy moment of the machine slows them alike.
const ROUNDS: usize = 7;
/// A quick method repeats for this long in each round.
const TIME_SLICE: Duration = Duration::from_millis(8);
/// The sets of dirty rows that each case cycles through.
const CHOICES: usize = 7;

/// What [`measure`] found.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The rows in the table.
    pub rows: u32,
    /// The size of each.
    pub row_bytes: usize,
    /// One for each pattern and share.
    pub cases: Vec<Case>,
    /// Many small uploads in one frame.
    pub small: Vec<Small>,
}

/// Median times from the call that uploads until the device has finished.
#[derive(Clone, Debug, Serialize)]
pub struct Case {
    /// How the dirty rows lie.
    pub pattern: Pattern,
    /// Their share of the table, from 0 to 1.
    pub dirty: f64,
    /// One copy region for each run of dirty rows.
    pub regions_ms: f64,
    /// Packed, copied once and scattered by a kernel.
    pub scatter_ms: f64,
    /// The whole table.
    pub whole_ms: f64,
    /// The cost model's choice.
    pub auto_ms: f64,
    /// That time over the best of the others.
    pub auto_to_best: f64,
}

/// How dirty rows lie in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Pattern {
    /// Each is chosen at random.
    Scattered,
    /// In runs of up to 256, chosen at random.
    Clustered,
}

/// Times each method on a table of `rows`, from 0.01% to 100% dirty.
pub fn measure(device: &Device, rows: u32) -> Result<Report> {
    let source: Vec<Row> = (0..rows).map(|row| [row; 16]).collect();
    let mut tables: Vec<_> =
        METHODS.iter().map(|&method| Table::new(device, method, &source)).collect::<Result<_>>()?;
    let mut random = fastrand::Rng::with_seed(1);

    let mut cases = Vec::new();
    for pattern in [Pattern::Scattered, Pattern::Clustered] {
        for dirty in SHARES {
            let mut choose = || pattern.choose(rows, dirty, &mut random);
            let choices: Vec<_> = (0..CHOICES).map(|_| choose()).collect();
            let [regions_ms, scatter_ms, whole_ms, auto_ms] = race(&mut tables, &choices)?;
            let auto_to_best = auto_ms / regions_ms.min(scatter_ms).min(whole_ms);
            cases.push(Case {
                pattern,
                dirty,
                regions_ms,
                scatter_ms,
                whole_ms,
                auto_ms,
                auto_to_best,
            });
        }
    }
    drop(tables);

    let machine = Machine::new(device);
    let small = small::measure(device, rows)?;
    Ok(Report { machine, rows, row_bytes: size_of::<Row>(), cases, small })
}

/// The median time of each method, in milliseconds.
fn race(tables: &mut [Table], choices: &[Vec<Range<u32>>]) -> Result<[f64; METHODS.len()]> {
    let mut times = METHODS.map(|_| Vec::new());
    let mut methods: Vec<_> = tables.iter_mut().zip(&mut times).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..ROUNDS {
        // A method that always followed a slow one would always find the processor cold.
        random.shuffle(&mut methods);
        for (table, times) in &mut methods {
            // A first run pays for compiling and growing, and for the caches that others emptied.
            // After one that outlasts its time slice, only the first round has any of that to pay.
            if times.last().is_none_or(|&time| time < TIME_SLICE) {
                table.update(&choices[(times.len() + CHOICES - 1) % CHOICES])?;
            }
            let started = Instant::now();
            loop {
                times.push(table.update(&choices[times.len() % CHOICES])?);
                if started.elapsed() > TIME_SLICE {
                    break;
                }
            }
        }
    }
    Ok(times.map(median_ms))
}

impl Pattern {
    /// Sorted runs of rows that make up `share` of a table.
    fn choose(self, rows: u32, share: f64, random: &mut fastrand::Rng) -> Vec<Range<u32>> {
        let count = ((f64::from(rows) * share) as u32).max(1);
        let length = if self == Self::Clustered { count.min(256) } else { 1 };
        let slots = rows / length;

        let mut wanted = count / length;
        let mut runs = Vec::<Range<u32>>::new();
        for slot in 0..slots {
            if random.u32(..slots - slot) >= wanted {
                continue;
            }
            wanted -= 1;
            let start = slot * length;
            match runs.last_mut() {
                Some(last) if last.end == start => last.end += length,
                _ => runs.push(start..start + length),
            }
        }
        runs
    }
}

/// A table on the device that is updated by one method.
struct Table<'a> {
    gpu: Gpu,
    submitter: Submitter,
    block: Block,
    source: &'a [Row],
}

impl<'a> Table<'a> {
    fn new(device: &Device, upload_method: UploadMethod, source: &'a [Row]) -> Result<Self> {
        let mut options = GpuOptions::default();
        options.upload_method = upload_method;
        let gpu = Gpu::new(device, options)?;
        let block = gpu.upload(source)?;
        let mut submitter = Submitter::new(device)?;
        submitter.run(&gpu)?;
        Ok(Self { gpu, submitter, block, source })
    }

    fn update(&mut self, dirty: &[Range<u32>]) -> Result<Duration> {
        let started = Instant::now();
        self.gpu.upload_rows(
            self.block.address(),
            self.source.len() as u32,
            dirty,
            |ranges, mut staged| {
                for rows in ranges {
                    let front;
                    (front, staged) = staged.split_at_mut(rows.len());
                    front.copy_from_slice(&self.source[rows.start as usize..rows.end as usize]);
                }
            },
        )?;
        self.submitter.run(&self.gpu)?;
        Ok(started.elapsed())
    }
}

#[test]
fn patterns_dirty_the_share_that_they_are_asked_for() {
    let mut random = fastrand::Rng::with_seed(1);
    for (pattern, shortest) in [(Pattern::Scattered, 1), (Pattern::Clustered, 256)] {
        let runs = pattern.choose(1 << 16, 0.125, &mut random);
        assert_eq!(runs.iter().map(ExactSizeIterator::len).sum::<usize>(), 1 << 13);
        assert_eq!(runs.iter().map(ExactSizeIterator::len).min(), Some(shortest));
        assert!(runs.is_sorted_by(|left, right| left.end < right.start));
    }
}
