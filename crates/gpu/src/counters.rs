//! What a frame cost.

use std::ops::AddAssign;

/// Counts of the work in a frame. Replayed work counts again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Bytes copied from the host, with the indices of scattered rows.
    pub upload_bytes: u64,
    /// Regions in those copies.
    pub regions: u64,
    /// `vkCmdCopyBuffer` calls that hold them.
    pub copies: u64,
    /// Rows sent by [`Gpu::upload_rows`](crate::Gpu::upload_rows), clean ones included.
    pub rows: u64,
    /// Dispatches that only move data: those that scatter uploads, and those that copy indirect
    /// commands on a device with no `drawIndirectCount`.
    pub scatters: u64,
    /// All other dispatches.
    pub dispatches: u64,
    /// Draw calls; an indirect one counts once.
    pub draws: u64,
    /// Pipeline barriers.
    pub barriers: u64,
}

impl AddAssign for Counters {
    fn add_assign(&mut self, other: Self) {
        self.upload_bytes += other.upload_bytes;
        self.regions += other.regions;
        self.copies += other.copies;
        self.rows += other.rows;
        self.scatters += other.scatters;
        self.dispatches += other.dispatches;
        self.draws += other.draws;
        self.barriers += other.barriers;
    }
}
