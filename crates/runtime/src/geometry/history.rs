//! What each instance is, and where it was in the frame before.

use std::ops::Range;

use foldhash::HashMap;
use primrow_bridge::DirtySet;
use primrow_bridge::InstanceRow;
use primrow_gpu::Gpu;

use crate::{Mirror, Result, Table};

/// Two tables beside one of instance rows.
#[derive(Default)]
pub(super) struct History {
    /// By slot, as of the last frame.
    ids: Vec<u64>,
    rows: Vec<InstanceRow>,
    previous: Vec<InstanceRow>,
    /// The slots that changed in the last frame. In all others, `previous` equals `rows`.
    changed: Vec<Range<u32>>,
    id_table: Mirror<[u32; 2]>,
    previous_table: Mirror<InstanceRow>,
}

impl History {
    /// Follows a table of `len` rows. `changed` has all slots that differ or are new, and `current`
    /// gives the id and the row of one. Says whether anything was uploaded.
    pub fn follow(
        &mut self,
        gpu: &Gpu,
        len: u32,
        changed: &[Range<u32>],
        current: impl Fn(u32) -> (u64, InstanceRow),
    ) -> Result<bool> {
        let mut stale_rows = DirtySet::default();
        for run in std::mem::replace(&mut self.changed, changed.to_vec()) {
            let span = run.start as usize..run.end as usize;
            self.previous[span.clone()].copy_from_slice(&self.rows[span]);
            stale_rows.insert_range(run);
        }

        // An instance that moves to another slot leaves one that changes or is cut off.
        let cut = self.ids.iter().zip(&self.rows).skip(len as usize);
        let mut departed: HashMap<u64, InstanceRow> = cut.map(|(&id, &row)| (id, row)).collect();
        self.ids.resize(len as usize, 0);
        self.rows.resize(len as usize, InstanceRow::default());
        self.previous.resize(len as usize, InstanceRow::default());

        let mut arrived = Vec::new();
        for slot in changed.iter().cloned().flatten() {
            let (id, row) = current(slot);
            let old_row = std::mem::replace(&mut self.rows[slot as usize], row);
            let old_id = std::mem::replace(&mut self.ids[slot as usize], id);
            if id != old_id {
                departed.extend((old_id != 0).then_some((old_id, old_row)));
                arrived.push(slot);
            }
            stale_rows.insert(slot);
        }

        let mut stale_ids = DirtySet::default();
        for slot in arrived {
            let index = slot as usize;
            let known = departed.get(&self.ids[index]).filter(|_| self.ids[index] != 0);
            self.previous[index] = *known.unwrap_or(&self.rows[index]);
            stale_ids.insert(slot);
        }

        let words = |id: u64| [id as u32, (id >> 32) as u32];
        let has_ids =
            self.id_table.sync(gpu, len, &stale_ids, |slot| words(self.ids[slot as usize]))?;
        let previous = |slot| self.previous[slot as usize];
        Ok(self.previous_table.sync(gpu, len, &stale_rows, previous)? || has_ids)
    }

    pub fn ids(&self) -> Table {
        self.id_table.table()
    }

    pub fn previous(&self) -> Table {
        self.previous_table.table()
    }
}
