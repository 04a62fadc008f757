//! Writes one component of many entities, on several threads.

use bevy_ecs::change_detection::{ContiguousMut, DetectChangesMut, Tick};
use bevy_ecs::component::{Component, Mutable};
use bevy_ecs::entity::{Entities, Entity};
use bevy_ecs::system::{Query, SystemState};
use bevy_ecs::world::World;
use parking_lot::Mutex;

use crate::Payload;
use crate::tasks::{PARALLEL_FROM, share_out};

/// Rows of a table under one lock. Payloads follow the tables' order as a rule, so a thread takes
/// few locks and seldom meets another.
const BLOCK: usize = 1024;

/// Some rows of a column, and when each last changed.
type Block<'a, C> = Mutex<(&'a mut [C], &'a mut [Tick])>;

type Access<C> = (&'static Entities, Query<'static, 'static, (Entity, &'static mut C)>);

/// The columns of the world's tables that hold `C`.
pub(crate) struct Columns<C: Component<Mutability = Mutable>>(Option<SystemState<Access<C>>>);

impl<C: Component<Mutability = Mutable>> Default for Columns<C> {
    fn default() -> Self {
        Self(None)
    }
}

impl<C: Component<Mutability = Mutable>> Columns<C> {
    /// Lets `write` change each entity's component. It says whether it did, and makes any notes
    /// in an `Out`. Those come back in the order of the rows.
    pub(crate) fn write<Row: Send, Out: Default + Send>(
        &mut self,
        world: &mut World,
        payloads: Vec<Payload<Row>>,
        write: impl Fn(Entity, Row, &mut C, &mut Out) -> bool + Sync,
    ) -> Vec<Out> {
        let rows = payloads.iter().map(Payload::len).sum();
        let now = world.change_tick();
        let state = self.0.get_or_insert_with(|| SystemState::new(world));
        let (entities, mut query) = state.get_mut(world).expect("every world has what it asks for");

        // A host's default query filters can keep the world from lending whole columns.
        if rows >= PARALLEL_FROM
            && let Ok(tables) = query.contiguous_iter_mut()
        {
            let lend = |(members, column): (&[Entity], _)| {
                let table = entities.get_spawned(*members.first()?).ok()?.table_id;
                Some((table.as_usize(), ContiguousMut::bypass_change_detection_split(column)))
            };
            let mut columns = Vec::from_iter(tables.filter_map(lend));
            let mut blocks = Vec::new();
            for (table, (values, ticks)) in &mut columns {
                blocks.resize_with(blocks.len().max(*table + 1), Vec::new);
                let pairs = values.chunks_mut(BLOCK).zip(ticks.changed_mut().chunks_mut(BLOCK));
                blocks[*table].extend(pairs.map(Mutex::new));
            }
            let lent = Lent { entities, blocks, now };
            return share_out(payloads, rows, |payload| lent.write(payload, &write));
        }

        let mut out = Out::default();
        for (entity, row) in payloads.into_iter().flatten() {
            if let Ok((_, mut component)) = query.get_mut(entity)
                && write(entity, row, component.bypass_change_detection(), &mut out)
            {
                component.set_changed();
            }
        }
        vec![out]
    }
}

/// The columns, cut up for threads to share.
struct Lent<'a, C> {
    entities: &'a Entities,
    /// By table.
    blocks: Vec<Vec<Block<'a, C>>>,
    now: Tick,
}

impl<C> Lent<'_, C> {
    fn write<Row, Out: Default>(
        &self,
        payload: Payload<Row>,
        write: impl Fn(Entity, Row, &mut C, &mut Out) -> bool,
    ) -> Out {
        // In a loop that does nothing else, the cache misses overlap.
        let locate = |&entity| {
            let place = self.entities.get_spawned(entity).ok()?;
            let index = place.table_row.index();
            Some(((place.table_id.as_usize(), index / BLOCK), index % BLOCK))
        };
        let places: Vec<_> = payload.entities().iter().map(locate).collect();

        let mut out = Out::default();
        let mut rows = payload.into_iter();
        for run in places.chunk_by(|a, b| a.map(|a| a.0) == b.map(|b| b.0)) {
            let block = run[0].and_then(|((table, block), _)| self.blocks.get(table)?.get(block));
            let mut block = block.map(Mutex::lock);
            for (place, (entity, row)) in run.iter().zip(&mut rows) {
                if let (Some((values, ticks)), Some((_, index))) = (block.as_deref_mut(), *place)
                    && write(entity, row, &mut values[index], &mut out)
                {
                    ticks[index] = self.now;
                }
            }
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use bevy_ecs::query::Changed;

    use super::*;

    #[derive(Component)]
    struct Number(u32);

    #[derive(Component)]
    struct Apart;

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Asleep;

    #[test]
    fn just_the_given_entities_change_however_they_are_written() {
        let many = PARALLEL_FROM + 500;
        for (count, is_filtered) in [(40, false), (many, false), (many, true)] {
            let mut world = World::new();
            let mut rng = fastrand::Rng::with_seed(1);
            if is_filtered {
                world.register_disabling_component::<Asleep>();
            }
            let mut all: Vec<Entity> = world.spawn_batch((0..5000).map(|_| Number(0))).collect();
            rng.shuffle(&mut all);
            for &entity in all.iter().step_by(3) {
                world.entity_mut(entity).insert(Apart);
            }
            world.clear_trackers();

            let payload = |entities: &[Entity]| {
                let mut payload = Payload::with_capacity(0);
                entities.iter().for_each(|&entity| payload.push(entity, entity.index_u32() + 1));
                payload
            };
            let payloads: Vec<_> = all[..count].chunks(256).map(payload).collect();
            let write = |entity, row: u32, to: &mut Number, listed: &mut Vec<Entity>| {
                to.0 = row;
                listed.extend(row.is_multiple_of(2).then_some(entity));
                !row.is_multiple_of(5)
            };
            let listed = Columns::default().write(&mut world, payloads, write).concat();

            assert!(listed.iter().eq(all[..count].iter().filter(|it| it.index_u32() % 2 == 1)));
            let mut changed = world.query_filtered::<(), Changed<Number>>();
            for (place, &entity) in all.iter().enumerate() {
                let wanted = if place < count { entity.index_u32() + 1 } else { 0 };
                assert_eq!(world.get::<Number>(entity).unwrap().0, wanted);
                assert_eq!(changed.get(&world, entity).is_ok(), !wanted.is_multiple_of(5));
            }
        }
    }
}
