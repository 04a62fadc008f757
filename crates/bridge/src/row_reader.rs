//! Makes the rows of gprims from their components.

use bevy_ecs::entity::Entity;
use bevy_ecs::query::QueryState;
use bevy_ecs::world::World;

use crate::{Deformed, Gprim, InstanceRow, Prims, Transform};

type RowParts = (&'static Transform, &'static Gprim, Option<&'static Deformed>);

/// Makes the rows of [`Bridge::instances`](crate::Bridge::instances), from any thread.
pub struct RowReader<'a> {
    world: &'a World,
    prims: &'a Prims,
    query: QueryState<RowParts>,
}

impl<'a> RowReader<'a> {
    /// A reader of `world` as it stands.
    pub fn new(world: &'a mut World, prims: &'a Prims) -> Self {
        Self { query: world.query(), world, prims }
    }

    /// The same from a shared world, once [`new`](Self::new) has been called on it.
    pub fn shared(world: &'a World, prims: &'a Prims) -> Option<Self> {
        Some(Self { query: world.try_query()?, world, prims })
    }

    /// The row of a gprim, or a free row for any other entity.
    #[inline]
    pub fn row(&self, entity: Entity) -> InstanceRow {
        self.assemble(self.query.get_manual(self.world, entity).ok())
    }

    /// Writes the row of each entity. For scattered ones this is quicker than one at a time.
    pub fn fill(&self, entities: impl Iterator<Item = Entity>, rows: &mut [InstanceRow]) {
        // With a loop for each step, the cache misses overlap.
        let mut all = Vec::with_capacity(rows.len());
        entities.for_each(|entity| all.push(entity));
        let find = |&entity| self.query.get_manual(self.world, entity).ok();
        let parts: Vec<_> = all.iter().map(find).collect();
        rows.iter_mut().zip(parts).for_each(|(row, parts)| *row = self.assemble(parts));
    }

    #[inline]
    fn assemble(&self, parts: Option<(&Transform, &Gprim, Option<&Deformed>)>) -> InstanceRow {
        let Some((own, gprim, deformed)) = parts else { return InstanceRow::default() };
        let space =
            deformed.and_then(|deformed| self.world.get(self.prims.entity(deformed.space?)?));
        let row = |id| InstanceRow::new(space.unwrap_or(own).world(), id, gprim.tint());
        gprim.shape_id().map(row).unwrap_or_default()
    }
}
