//! What a manager sees while it changes the world.

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use primrow_scene::{LocatorSet, Notice, Path, SceneView};

use crate::group::Groups;
use crate::tasks::{PARALLEL_FROM, share_out};
use crate::{Group, GroupId, Payload, Prims, Signature, Warnings};

/// What was reported in the current batch.
#[derive(Default)]
pub(crate) struct Changes {
    reports: Vec<(Signature, Vec<Vec<Entity>>)>,
    /// Paths whose entity was despawned or moved away.
    pub(crate) vacated: Vec<Path>,
    pub(crate) requests: Vec<Notice>,
}

impl Changes {
    /// [`Apply::changed`], in the lists in which it was reported.
    pub(crate) fn reports(&self, bits: Signature) -> impl Iterator<Item = &[Entity]> {
        let reports = self.reports.iter().filter(move |report| report.0.intersects(bits));
        reports.flat_map(|report| &report.1).map(Vec::as_slice)
    }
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
        self.record([entities.to_vec()], bits, true);
    }

    /// Says that `entities` lost the components with these bits.
    pub fn report_removed(&mut self, entities: &[Entity], bits: Signature) {
        self.record([entities.to_vec()], bits, false);
    }

    /// The entities reported so far in this batch with any of `bits`, some more than once.
    pub fn changed(&self, bits: Signature) -> impl Iterator<Item = Entity> {
        self.changes.reports(bits).flatten().copied()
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

    /// Reports the entities of `payloads` while `write` changes them, on other threads if they
    /// are many.
    pub(crate) fn report_beside<Row: Send + Sync, T: Send>(
        &mut self,
        payloads: Vec<Payload<Row>>,
        bits: Signature,
        write: impl FnOnce(&mut World, Vec<Payload<Row>>) -> T + Send,
    ) -> T {
        let rows = payloads.iter().map(Payload::len).sum();
        let both = || {
            let lists = share_out(payloads.iter().collect(), rows, |it| it.entities().to_vec());
            let write = || write(self.world, payloads);
            let mut report = || self.groups.report(&lists, bits, true);
            let (written, ()) =
                if rows < PARALLEL_FROM { (write(), report()) } else { rayon::join(write, report) };
            self.changes.reports.push((bits, lists));
            written
        };
        // From within the pool, its threads are woken once and not for each step.
        if rows < PARALLEL_FROM { both() } else { rayon::scope(|_| both()) }
    }

    /// Of each pair of lists, the first have lost the components with these bits, and the second
    /// hold them.
    pub(crate) fn record_split(&mut self, pairs: Vec<[Vec<Entity>; 2]>, bits: Signature) {
        let (lost, held): (Vec<_>, Vec<_>) = pairs.into_iter().map(<(_, _)>::from).unzip();
        self.record(held, bits, true);
        self.record(lost, bits, false);
    }

    /// Says that the entities in `lists` hold the components with these bits, or have lost them.
    pub(crate) fn record(
        &mut self,
        lists: impl IntoIterator<Item = Vec<Entity>>,
        bits: Signature,
        held: bool,
    ) {
        let lists = Vec::from_iter(lists.into_iter().filter(|list| !list.is_empty()));
        if !lists.is_empty() {
            self.groups.report(&lists, bits, held);
            self.changes.reports.push((bits, lists));
        }
    }
}
