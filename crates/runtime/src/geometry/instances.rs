//! The two tables of instance rows.

use std::ops::Range;

use bevy_ecs::world::World;
use primrow_bridge::{Bridge, DirtySet, InstanceRow, RowReader};
use primrow_gpu::Gpu;

use super::history::History;
use crate::{Mirror, Options, Result, Table};

pub(crate) struct Instances {
    pub own: InstanceTable,
    pub instanced: InstanceTable,
    pub is_loading: bool,
}

/// One table, with what a host has asked to know of it.
pub(crate) struct InstanceTable {
    rows: Mirror<InstanceRow>,
    /// The rows that are drawn. The instancers' new ones show once all have arrived, so that no
    /// instancer shows in part.
    shown: u32,
    history: Option<History>,
    /// The slots that the last frame wrote, if anything needs them.
    changed: Option<Vec<Range<u32>>>,
    /// Those shown before the last frame.
    shown_before: u32,
}

impl Instances {
    pub fn new(options: &Options) -> Self {
        let table = || InstanceTable {
            rows: Mirror::default(),
            shown: 0,
            history: options.instance_history.then(History::default),
            changed: (options.instance_history || options.changes).then(Vec::new),
            shown_before: 0,
        };
        Self { own: table(), instanced: table(), is_loading: false }
    }

    /// Uploads the dirty rows, and the new ones that `budget` covers. Says whether any changed.
    pub fn follow(
        &mut self,
        gpu: &Gpu,
        bridge: &Bridge,
        world: &mut World,
        budget: &mut u64,
    ) -> Result<bool> {
        let entities = bridge.instances().entities();
        let dirty = bridge.instances().dirty();
        let own = &mut self.own;
        let len = own.begin(entities.len(), dirty, budget);
        self.is_loading = len as usize != entities.len();
        let mut changed = false;
        if len != own.shown || !dirty.is_empty() || own.history.is_some() {
            let reader = RowReader::new(world, bridge.prims());
            changed = own.rows.sync_with(gpu, len, dirty, |slots, rows| {
                let slots = slots.iter().cloned().flatten();
                reader.fill(slots.map(|slot| entities[slot as usize]), rows);
            })?;
            changed |= own.follow_history(gpu, |slot| {
                let entity = entities[slot as usize];
                (entity.to_bits(), reader.row(entity))
            })?;
        }
        own.shown = len;

        let rows = bridge.instancers().rows();
        let ids = bridge.instancers().ids();
        let dirty = bridge.instancers().dirty();
        let instanced = &mut self.instanced;
        let len = instanced.begin(rows.len(), dirty, budget);
        changed |= instanced.rows.sync(gpu, len, dirty, |row| rows[row as usize])?;
        changed |= instanced.follow_history(gpu, |row| (ids[row as usize], rows[row as usize]))?;
        if len as usize == rows.len() {
            instanced.shown = len;
        } else {
            self.is_loading = true;
        }
        Ok(changed)
    }
}

impl InstanceTable {
    pub fn rows(&self) -> Table {
        self.shown_of(self.rows.table())
    }

    pub fn ids(&self) -> Option<Table> {
        Some(self.shown_of(self.history.as_ref()?.ids()))
    }

    pub fn previous(&self) -> Option<Table> {
        Some(self.shown_of(self.history.as_ref()?.previous()))
    }

    /// The rows that show something else than before the last frame, or show for the first time.
    pub fn changed(&self) -> Vec<Range<u32>> {
        let mut changed = DirtySet::default();
        self.changed.iter().flatten().for_each(|run| changed.insert_range(run.clone()));
        changed.insert_range(self.shown_before..self.shown);
        changed.ranges(self.shown)
    }

    fn shown_of(&self, table: Table) -> Table {
        Table { len: self.shown, ..table }
    }

    /// Returns the length that the table can reach toward `wanted`, which `budget` pays for.
    fn begin(&mut self, wanted: usize, dirty: &DirtySet, budget: &mut u64) -> u32 {
        let held = self.rows.table().len;
        let row_bytes = size_of::<InstanceRow>() as u64;
        let new = (wanted as u64).saturating_sub(held.into()).min(*budget / row_bytes);
        *budget -= new * row_bytes;
        let len = (held + new as u32).min(wanted as u32);

        self.shown_before = self.shown;
        if let Some(changed) = &mut self.changed {
            *changed = dirty.ranges(held.min(len));
            changed.extend((held < len).then_some(held..len));
        }
        len
    }

    fn follow_history(
        &mut self,
        gpu: &Gpu,
        current: impl Fn(u32) -> (u64, InstanceRow),
    ) -> Result<bool> {
        let Some((history, changed)) = self.history.as_mut().zip(self.changed.as_ref()) else {
            return Ok(false);
        };
        history.follow(gpu, self.rows.table().len, changed, current)
    }
}
