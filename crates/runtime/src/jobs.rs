//! Many small pieces of work in one dispatch.

use bytemuck::Pod;
use primrow_gpu::{Address, Gpu, Kernel, Result};

const HEADER_WORDS: usize = 4;

/// With this many directory entries for each job, few workgroups have to search.
const ENTRIES_PER_JOB: u32 = 4;

/// A list of jobs for one kernel, which finds each thread's job with `runtime/jobs.wgsl`.
///
/// A job gets whole workgroups, so its threads may share memory.
#[derive(Debug)]
pub struct Jobs<Row> {
    /// Each job's row, with its number of threads.
    jobs: Vec<(Row, u32)>,
}

mod constants {
    primrow_shaders::record!(pub struct Jobs, "runtime/jobs.wgsl");
}

impl<Row> Default for Jobs<Row> {
    fn default() -> Self {
        Self { jobs: Vec::new() }
    }
}

impl<Row: Pod> Jobs<Row> {
    /// The size of a workgroup: `JOB_GROUP_SIZE` in WGSL.
    pub const GROUP: u32 = 256;

    /// Adds a job that needs at least this many threads.
    pub fn push(&mut self, row: Row, threads: u32) {
        if threads > 0 {
            self.jobs.push((row, threads));
        }
    }

    /// Queues all jobs as one dispatch, if there are any.
    pub fn dispatch(self, gpu: &Gpu, kernel: &Kernel) -> Result<()> {
        let mut tables = Vec::new();
        self.dispatch_with(gpu, kernel, |words| Ok(tables.push_mut(gpu.upload(words)?).address()))
    }

    /// The same, with `upload` to put each table in the heap for the length of the frame.
    pub fn dispatch_with(
        self,
        gpu: &Gpu,
        kernel: &Kernel,
        mut upload: impl FnMut(&[u32]) -> Result<Address>,
    ) -> Result<()> {
        let Some(&(_, count)) = self.jobs.first() else { return Ok(()) };
        let stride = HEADER_WORDS + size_of::<Row>().div_ceil(16) * 4;
        let mut table = vec![0; self.jobs.len() * stride];
        let mut ends = Vec::with_capacity(self.jobs.len());
        let mut groups = 0;
        for ((row, threads), words) in self.jobs.iter().zip(table.chunks_mut(stride)) {
            let end = threads.div_ceil(Self::GROUP).saturating_add(groups);
            words[..3].copy_from_slice(&[groups, *threads, end]);
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words[HEADER_WORDS..]);
            bytes[..size_of::<Row>()].copy_from_slice(bytemuck::bytes_of(row));
            ends.push(end);
            groups = end;
        }

        let (directory, shift) = directory(&ends);
        let rows = upload(&table)?;
        let directory = upload(&directory)?;
        let constants =
            constants::Jobs { rows, stride: stride as u32, directory, shift, count, groups };
        gpu.dispatch(kernel, &constants, groups.saturating_mul(Self::GROUP))
    }
}

/// The job of every `1 << shift`th workgroup, given where each job's workgroups end.
fn directory(ends: &[u32]) -> (Vec<u32>, u32) {
    let [_, .., groups] = *ends else { return (Vec::new(), 0) };
    let shift = (groups / ENTRIES_PER_JOB / ends.len() as u32).max(1).ilog2();
    let mut job = 0;
    let job_of = |entry: u32| {
        let group = (entry << shift).min(groups - 1);
        job += ends[job..].iter().take_while(|&&end| end <= group).count();
        job as u32
    };
    ((0..=groups.div_ceil(1 << shift)).map(job_of).collect(), shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_entries_of_the_directory_enclose_each_workgroups_job() {
        let ends = [1, 2, 3, 900, 901, 1000];
        let (entries, shift) = directory(&ends);
        for group in 0..1000_u32 {
            let job = ends.iter().position(|&end| group < end).unwrap() as u32;
            let entry = (group >> shift) as usize;
            assert!((entries[entry]..=entries[entry + 1]).contains(&job));
        }
    }
}
