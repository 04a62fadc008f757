//! The two tables of instance rows.

use bevy_ecs::world::World;
use primrow_bridge::{Bridge, InstanceRow, RowReader};
use primrow_gpu::Gpu;

use crate::{Mirror, Result, Table};

#[derive(Default)]
pub(super) struct Instances {
    own: Mirror<InstanceRow>,
    instanced: Mirror<InstanceRow>,
    /// The instancers' new rows show once all have arrived, so that no instancer shows in part.
    shown_instanced: u32,
    pub is_loading: bool,
}

impl Instances {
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
        let len = affordable(self.own.table().len, entities.len(), budget);
        self.is_loading = len as usize != entities.len();
        let mut changed = false;
        if len != self.own.table().len || !dirty.is_empty() {
            let reader = RowReader::new(world, bridge.prims());
            changed = self.own.sync_with(gpu, len, dirty, |slots, rows| {
                let slots = slots.iter().cloned().flatten();
                reader.fill(slots.map(|slot| entities[slot as usize]), rows);
            })?;
        }

        let rows = bridge.instancers().rows();
        let dirty = bridge.instancers().dirty();
        let len = affordable(self.instanced.table().len, rows.len(), budget);
        changed |= self.instanced.sync(gpu, len, dirty, |row| rows[row as usize])?;
        if len as usize == rows.len() {
            self.shown_instanced = len;
        } else {
            self.is_loading = true;
        }
        Ok(changed)
    }

    pub fn own(&self) -> Table {
        self.own.table()
    }

    pub fn instanced(&self) -> Table {
        Table { len: self.shown_instanced, ..self.instanced.table() }
    }
}

/// The length that a table of `held` rows can reach toward `wanted`, which `budget` pays for.
fn affordable(held: u32, wanted: usize, budget: &mut u64) -> u32 {
    let row_bytes = size_of::<InstanceRow>() as u64;
    let new = (wanted as u64).saturating_sub(held.into()).min(*budget / row_bytes);
    *budget -= new * row_bytes;
    (held + new as u32).min(wanted as u32)
}
