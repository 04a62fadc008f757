//! The joints of all poses in one table, so that a frame makes one upload for a whole crowd.

use foldhash::{HashMap, HashMapExt};
use glam::Vec4;
use primrow_bridge::work_along;
use primrow_gpu::{Address, Gpu, Result};

use super::pose::Pose;

/// The fewest joints that repay waking other threads to copy them: 400 kB.
const PARALLEL_FROM: usize = 8192;

/// The fewest poses that one thread copies: some tens of microseconds at 60 joints each.
const TASK: usize = 64;

/// Equal poses, as the meshes of one character have, are stored once.
pub(super) struct JointTable<'a> {
    distinct: Vec<&'a [[Vec4; 3]]>,
    /// The number of joints.
    pub len: usize,
    /// The word at which each pose starts.
    pub starts: Vec<u32>,
}

impl<'a> JointTable<'a> {
    pub fn of(poses: &[&'a Pose]) -> Self {
        let mut table = Self { distinct: Vec::new(), len: 0, starts: Vec::new() };
        let mut firsts = HashMap::with_capacity(poses.len());
        for Pose { joints, .. } in poses {
            let first = *firsts.entry(joints.id()).or_insert(table.len);
            if first == table.len && !joints.is_empty() {
                table.distinct.push(joints);
                table.len += joints.len();
            }
            table.starts.push((first * size_of::<[Vec4; 3]>() / 4) as u32);
        }
        table
    }

    /// Uploads the table to `address`, and runs `work` while other threads copy a large one.
    pub fn upload_beside(
        &self,
        address: Address,
        gpu: &Gpu,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if self.len < PARALLEL_FROM {
            gpu.write(address, &self.distinct.concat())?;
            return work();
        }
        let mut outcome = Ok(());
        gpu.write_with(address, self.len, |mut staged| {
            let tasks = self.distinct.chunks(TASK).map(|poses| {
                let len = poses.iter().map(|joints| joints.len()).sum();
                (poses, staged.split_off_mut(..len).unwrap_or_default())
            });
            outcome = work_along(tasks, |(poses, to)| concatenate(poses, to), work);
        })?;
        outcome
    }
}

fn concatenate(poses: &[&[[Vec4; 3]]], mut to: &mut [[Vec4; 3]]) {
    for joints in poses {
        to.split_off_mut(..joints.len()).unwrap_or_default().copy_from_slice(joints);
    }
}
