//! Has the managers read prims, in runs that threads share.

use std::borrow::Cow;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use primrow_scene::{Path, Prim, SceneView};
use rayon::prelude::*;

use crate::manager::{AnyPayload, Registered, members, select};
use crate::observer::{ManagerSet, Pending};
use crate::spawn::{CHUNK, spawn};
use crate::tasks::work_along;
use crate::{Prims, Priority, Pull};

/// Prims pulled in one go: their data stays in cache while each manager reads it.
const RUN: usize = 256;

/// Below this many cheap prims, waking other threads takes longer than the pull.
const PARALLEL_FROM: usize = 2 * RUN;

/// Fewer prims are mostly pulled within a millisecond.
const BRIEF_BELOW: usize = 16 * RUN;

/// Fewer prims are spawned in a millisecond or two, and leave some threads with no chunk to pull.
const OVERLAP_FROM: usize = 8 * CHUNK;

/// What one manager made of one run of prims.
pub(crate) struct Pulled {
    pub(crate) manager: usize,
    pub(crate) payload: Option<AnyPayload>,
    pub(crate) warnings: Vec<(Path, String)>,
}

/// What has been pulled of some prims, and those of them that a manager has still to read.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) pulled: Vec<Pulled>,
    pub(crate) pending: Vec<Pending>,
}

/// All that a pull reads but the world.
pub(crate) struct Producer<'a> {
    pub(crate) managers: &'a [Registered],
    pub(crate) tree: &'a Prims,
    pub(crate) scene: &'a dyn SceneView,
}

impl Producer<'_> {
    /// Spawns the new prims among `added`, and fills in their `entities`. If they are many, other
    /// threads pull meanwhile all that can be pulled without the world, and that comes back.
    pub(crate) fn spawn(
        &self,
        world: &mut World,
        added: &[Pending],
        entities: &mut [Entity],
    ) -> Option<Progress> {
        if added.iter().filter(|pending| pending.is_new).nth(OVERLAP_FROM).is_none() {
            spawn(world, added, entities, |_| {});
            return None;
        }

        let empty = &World::new();
        let mut chunks = Vec::from_iter(added.chunks(CHUNK).map(|_| Progress::default()));
        let mut tasks = added.chunks(CHUNK).zip(&mut chunks);
        rayon::in_place_scope(|scope| {
            spawn(world, added, entities, |entities| {
                if let Some((added, progress)) = tasks.next() {
                    scope.spawn(move |_| *progress = self.pull_early(empty, added, entities));
                }
            });
        });

        let mut all = Progress::default();
        for mut chunk in chunks {
            all.pulled.append(&mut chunk.pulled);
            all.pending.append(&mut chunk.pending);
        }
        Some(all)
    }

    /// Pulls prims that the tree has the entities of.
    pub(crate) fn pull(&self, world: &World, pending: &mut [Pending]) -> Vec<Vec<Pulled>> {
        let pull = |run: &mut [Pending]| {
            run.iter_mut().for_each(|pending| pending.look_up(self.tree));
            self.narrow_to_kinds(run);
            self.pull_run(world, run)
        };
        match self.run_length(pending) {
            Some(length) if pending.len() < BRIEF_BELOW => {
                let mut pulled = Vec::from_iter(pending.chunks(length).map(|_| Vec::new()));
                let tasks = pending.chunks_mut(length).zip(&mut pulled);
                work_along(tasks, |(run, pulled)| *pulled = pull(run), || ());
                pulled
            }
            Some(length) => pending.par_chunks_mut(length).map(pull).collect(),
            None => pending.chunks_mut(RUN).map(pull).collect(),
        }
    }

    fn pull_early(&self, empty: &World, added: &[Pending], entities: &[Entity]) -> Progress {
        let early = select(self.managers, |interest| !interest.needs_world);
        let mut progress = Progress::default();
        for (added, entities) in added.chunks(RUN).zip(entities.chunks(RUN)) {
            let mut run = added.to_vec();
            self.narrow_to_kinds(&mut run);
            for (pending, &entity) in run.iter_mut().zip(entities) {
                // What a prim inherits from an old parent is in the world. A new one has defaults.
                let old_parent = pending.path.parent().and_then(|path| self.tree.entity(path));
                let now = if pending.is_new && old_parent.is_none() { early } else { 0 };
                let later = pending.managers & !now;
                if later != 0 {
                    progress.pending.push(Pending { managers: later, ..*pending });
                }
                pending.entity = entity;
                pending.managers &= now;
            }
            progress.pulled.append(&mut self.pull_run(empty, &run));
        }
        progress
    }

    fn pull_run(&self, world: &World, pending: &[Pending]) -> Vec<Pulled> {
        let &Self { managers, tree, scene } = self;
        let paths: Vec<Path> = pending.iter().map(|pending| pending.path).collect();
        // A prim that has gone or changed type since its notice reads as empty until the next one.
        let current = |(prim, pending): (Option<_>, &Pending)| {
            prim.filter(|prim: &Cow<'_, Prim>| prim.kind == pending.kind).unwrap_or_default()
        };
        let prims: &[_] =
            &scene.prims(&paths).into_iter().zip(pending).map(current).collect::<Vec<_>>();

        let wanted = pending.iter().fold(0, |all, pending| all | pending.managers);
        let pull_one = |index: usize| {
            let pull = Pull {
                scene,
                world,
                tree,
                pending,
                prims,
                manager: 1 << index,
                warnings: Default::default(),
            };
            let payload = managers[index].manager.pull(&pull);
            Pulled { manager: index, payload, warnings: pull.warnings.into_inner() }
        };
        members(wanted).map(pull_one).collect()
    }

    fn narrow_to_kinds(&self, pending: &mut [Pending]) {
        for run in pending.chunk_by_mut(|a, b| a.kind == b.kind) {
            let accepting: ManagerSet = select(self.managers, |it| it.accepts(run[0].kind));
            run.iter_mut().for_each(|pending| pending.managers &= accepting);
        }
    }

    /// How many prims each parallel task takes; none if one thread is quicker.
    fn run_length(&self, pending: &[Pending]) -> Option<usize> {
        // A single prim's geometry can be any size, so even a few are worth sharing out.
        let geometry = select(self.managers, |i| i.priority == Priority::GEOMETRY);
        let heavy = pending.iter().filter(|pending| {
            members(pending.managers & geometry).any(|index| {
                let node = self.tree.tree.get(pending.path);
                node.is_some_and(|node| self.managers[index].interest.accepts(node.kind))
            })
        });
        match heavy.take(2).count() {
            2 => Some(pending.len().div_ceil(4 * rayon::current_num_threads()).min(RUN)),
            _ if pending.len() < PARALLEL_FROM => None,
            // The caller starts at once, and short runs leave some for threads that wake late.
            _ if pending.len() < BRIEF_BELOW => Some(RUN / 2),
            _ => Some(RUN),
        }
    }
}
