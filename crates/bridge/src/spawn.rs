//! Gives new prims their entities.

use bevy_ecs::bundle::{Bundle, NoBundleEffect};
use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use crate::observer::Pending;
use crate::{Gprim, PrimInfo, Transform, Visibility, geometry};

/// The prims that [`spawn`] hands over at a time: a millisecond or two of pulling, beside which
/// waking a thread costs the spawning one little.
pub(crate) const CHUNK: usize = 2048;

/// Spawns the new prims among `added`, and writes their entities to the same places in `entities`.
///
/// A world spawns on one thread, which is the longest step of a load. So that others can work
/// meanwhile, `ready` gets each [`CHUNK`] of the entities, in order, as soon as it is complete.
pub(crate) fn spawn<'a>(
    world: &mut World,
    added: &[Pending],
    entities: &'a mut [Entity],
    ready: impl FnMut(&'a [Entity]),
) {
    let mut counts = [0; 2];
    for run in added.chunk_by(|a, b| (a.kind, a.is_new) == (b.kind, b.is_new)) {
        counts[usize::from(is_gprim(&run[0]))] += if run[0].is_new { run.len() } else { 0 };
    }
    // Each archetype is spawned in one batch, so that its table grows once. The larger goes last.
    let batch = |gprims: bool| Archetype { added, gprims, count: counts[usize::from(gprims)] };
    let has_more_gprims = counts[1] > counts[0];
    batch(!has_more_gprims).spawn(world, entities, |_| {});
    batch(has_more_gprims).spawn(world, entities, ready);
}

#[inline]
fn is_gprim(pending: &Pending) -> bool {
    geometry::KINDS.contains(&pending.kind)
}

/// The `count` new prims among `added` that are gprims, or that aren't.
struct Archetype<'a> {
    added: &'a [Pending],
    gprims: bool,
    count: usize,
}

impl Archetype<'_> {
    /// The bundles are whole, so that the built-in managers move no entity between archetypes.
    fn spawn<'a>(
        &self,
        world: &mut World,
        entities: &'a mut [Entity],
        ready: impl FnMut(&'a [Entity]),
    ) {
        let common = |info| (info, Transform::default(), Visibility::default());
        match self.gprims {
            _ if self.count == 0 => self.assign(std::iter::empty(), entities, ready),
            true => {
                let spawned = self.batch(world, |info| (common(info), Gprim::default()));
                self.assign(spawned, entities, ready);
            }
            false => self.assign(self.batch(world, common), entities, ready),
        }
    }

    fn batch<B: Bundle<Effect: NoBundleEffect>>(
        &self,
        world: &mut World,
        bundle: impl Fn(PrimInfo) -> B,
    ) -> impl Iterator<Item = Entity> {
        // The world reserves as many rows as the iterator may yield, which `take` makes exact.
        let members = self.added.iter().filter(|pending| self.has(pending)).take(self.count);
        world.spawn_batch(members.map(move |it| bundle(PrimInfo { path: it.path, kind: it.kind })))
    }

    fn assign<'a>(
        &self,
        mut spawned: impl Iterator<Item = Entity>,
        entities: &'a mut [Entity],
        mut ready: impl FnMut(&'a [Entity]),
    ) {
        for (added, entities) in self.added.chunks(CHUNK).zip(entities.chunks_mut(CHUNK)) {
            for (pending, entity) in added.iter().zip(&mut *entities) {
                if self.has(pending) {
                    *entity = spawned.next().expect("the members were counted");
                }
            }
            ready(entities);
        }
    }

    #[inline]
    fn has(&self, pending: &Pending) -> bool {
        pending.is_new && is_gprim(pending) == self.gprims
    }
}
