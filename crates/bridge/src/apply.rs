//! What a manager sees while it changes the world.

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use primrow_scene::{LocatorSet, Notice, Path, SceneView};

use crate::columns::PARALLEL_FROM;
use crate::group::Groups;
use crate::{Group, GroupId, Prims, Signature, Warnings};

/// What was reported in the current batch.
#[derive(Default)]
pub(crate) struct Changes {
    reports: Vec<(Signature, Vec<Entity>)>,
    /// Paths whose entity was despawned or moved away.
    pub(crate) vacated: Vec<Path>,
    pub(crate) requests: Vec<Notice>,
}

/// A manager's means to change the world and to say so.
pub struct Apply<'a> {
    /// The world. Entities of prims are the bridge's to spawn and despawn.
    pub world: &'a mut World,
    /// The scene, in the state that the payloads were pulled from.
    pub scene: &'a dyn SceneView,
    /// Paths and their entities.
    pub prims: &'a Prims,
    /// For faults that show only when prims are put together.
    pub warnings: &'a mut Warnings,
    pub(crate) groups: &'a mut Groups,
    pub(crate) changes: Changes,
}

impl Apply<'_> {
    /// Says that `entities` gained or changed the components with these bits.
    pub fn report(&mut self, entities: &[Entity], bits: Signature) {
        self.record(entities, bits, true);
    }

    /// Says that `entities` lost the components with these bits.
    pub fn report_removed(&mut self, entities: &[Entity], bits: Signature) {
        self.record(entities, bits, false);
    }

    /// The entities reported so far in this batch with any of `bits`, some more than once.
    pub fn changed(&self, bits: Signature) -> impl Iterator<Item = Entity> {
        let reports = self.changes.reports.iter().filter(move |report| report.0.intersects(bits));
        reports.flat_map(|report| report.1.iter().copied())
    }

    /// The paths of [`Apply::changed`], and those whose prim was removed, replaced or moved away.
    pub fn changed_paths(&self, bits: Signature) -> impl Iterator<Item = Path> {
        let paths = self.changed(bits).filter_map(|entity| self.prims.path(entity));
        paths.chain(self.changes.vacated.iter().copied())
    }

    /// The bits that `entity` holds.
    pub fn signature(&self, entity: Entity) -> Signature {
        self.groups.signature(entity)
    }

    /// A group, with the reports so far.
    pub fn group(&self, id: GroupId) -> &Group {
        self.groups.get(id)
    }

    /// Has these prims pulled again, in a further batch of the same frame, as if dirtied.
    pub fn pull_again(&mut self, paths: Vec<Path>, locators: impl Into<LocatorSet>) {
        if !paths.is_empty() {
            let notice = Notice::Dirtied { paths: paths.into(), locators: locators.into() };
            self.changes.requests.push(notice);
        }
    }

    /// Reports `entities` while `write` changes them, on another thread if they are many.
    pub(crate) fn report_beside<T: Send>(
        &mut self,
        entities: Vec<Entity>,
        bits: Signature,
        write: impl FnOnce(&mut World) -> T + Send,
    ) -> T {
        let (write, mut report) =
            (|| write(self.world), || self.groups.report(&entities, bits, true));
        let (written, ()) = match entities.len() {
            ..PARALLEL_FROM => (write(), report()),
            _ => rayon::join(write, report),
        };
        self.changes.reports.push((bits, entities));
        written
    }

    fn record(&mut self, entities: &[Entity], bits: Signature, held: bool) {
        if !entities.is_empty() {
            self.groups.report(entities, bits, held);
            self.changes.reports.push((bits, entities.to_vec()));
        }
    }
}
