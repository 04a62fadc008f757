//! Runs of rows in one table.

use std::ops::Range;

use bevy_ecs::entity::Entity;
use foldhash::HashMap;

use crate::{DirtySet, InstanceRow};

/// A run of rows for each owner. A run that outgrows its place moves to the end and leaves a
/// free run; when half the table is free, it is compacted.
#[derive(Default)]
pub(super) struct Table {
    pub(super) rows: Vec<InstanceRow>,
    /// One for each row, if they are kept.
    pub(super) ids: Option<Vec<u64>>,
    pub(super) dirty: DirtySet,
    runs: HashMap<Entity, Range<u32>>,
    /// The number of rows that belong to someone.
    used: usize,
}

impl Table {
    pub(super) fn run(&self, owner: Entity) -> Range<u32> {
        self.runs.get(&owner).cloned().unwrap_or_default()
    }

    pub(super) fn owner(&self, row: u32) -> Option<Entity> {
        self.runs.iter().find(|(_, run)| run.contains(&row)).map(|(&owner, _)| owner)
    }

    /// Gives `owner` a run of `len` rows, dirty and for the caller to fill.
    pub(super) fn resize(&mut self, owner: Entity, len: u32) {
        let old = self.run(owner);
        self.dirty.insert_range(old.clone());
        if old.len() == len as usize {
            return;
        }
        self.used = self.used - old.len() + len as usize;
        self.rows[span(&old)].fill(InstanceRow::default());

        let fits = len as usize <= old.len() || old.end as usize == self.rows.len();
        let start = if fits { old.start } else { self.rows.len() as u32 };
        let new = start..start + len;
        self.rows.resize(self.rows.len().max(new.end as usize), InstanceRow::default());
        if let Some(ids) = &mut self.ids {
            ids[span(&old)].fill(0);
            ids.resize(self.rows.len(), 0);
        }
        self.dirty.insert_range(new.clone());
        if len == 0 {
            self.runs.remove(&owner);
        } else {
            self.runs.insert(owner, new);
        }
    }

    pub(super) fn compact(&mut self) {
        if self.rows.len() <= 2 * self.used {
            return;
        }
        let mut runs: Vec<&mut Range<u32>> = self.runs.values_mut().collect();
        runs.sort_unstable_by_key(|run| run.start);
        let mut end = 0;
        for run in runs {
            self.rows.copy_within(span(run), end as usize);
            self.ids.iter_mut().for_each(|ids| ids.copy_within(span(run), end as usize));
            *run = end..end + run.len() as u32;
            end = run.end;
        }
        self.rows.truncate(self.used);
        self.rows.shrink_to_fit();
        if let Some(ids) = &mut self.ids {
            ids.truncate(self.used);
            ids.shrink_to_fit();
        }
        self.dirty.insert_all();
    }
}

pub(super) fn span(run: &Range<u32>) -> Range<usize> {
    run.start as usize..run.end as usize
}
