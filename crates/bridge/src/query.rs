//! A query that a manager keeps, since making one costs as much as a hundred lookups.

use bevy_ecs::query::{QueryData, QueryState};
use bevy_ecs::system::Query;
use bevy_ecs::world::World;

pub(crate) struct KeptQuery<D: QueryData>(Option<QueryState<D>>);

impl<D: QueryData> Default for KeptQuery<D> {
    fn default() -> Self {
        Self(None)
    }
}

impl<D: QueryData> KeptQuery<D> {
    /// The query over `world`, which must be the same each time.
    pub(crate) fn over<'w>(&mut self, world: &'w mut World) -> Query<'w, '_, D::ReadOnly> {
        self.0.get_or_insert_with(|| world.query()).query(world)
    }
}
