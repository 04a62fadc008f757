//! Builds the links that may have changed.

use foldhash::HashSet;
use primrow_bridge::{Warnings, work_along};
use primrow_scene::{Path, SceneView};
use rayon::prelude::*;

use super::{Chains, Slot, sort};
use crate::contract::{BoxedLink, Build, ChainView, Graph, Outcome, Watched};

const TOPIC: &str = "deform";

/// The fewest links that one thread builds again. Each compares a few pointers, or poses a skeleton
/// in some microseconds, so that these take about as long as waking the thread.
const REBUILD_TASK: usize = 16;

/// What building one link gave.
struct Built {
    link: Option<BoxedLink>,
    is_unchanged: bool,
    /// None if it repeats the last.
    outcome: Option<Box<Outcome>>,
}

impl Chains {
    /// Builds the chains at `paths` and all that read them. Returns the paths of those that may
    /// now draw something else.
    pub(super) fn build(
        &mut self,
        mut paths: Vec<Path>,
        scene: &dyn SceneView,
        warnings: &mut Warnings,
    ) -> Vec<Path> {
        self.add_readers(&mut paths);
        paths.retain(|path| self.by_path.contains(*path));
        sort(&mut paths);

        for run in self.schedule(paths.iter().flat_map(|&path| self.links_of(path))) {
            self.build_run(&run, scene);
        }
        self.built.extend(&paths);
        self.is_edited |= !paths.is_empty();
        paths.retain(|&path| self.publish(path, warnings));
        paths
    }

    /// Builds all chains outside a batch. The next batch that builds one tells the bridge of it.
    pub(crate) fn build_anew(&mut self, scene: &dyn SceneView, warnings: &mut Warnings) {
        for path in self.build(self.all(), scene, warnings) {
            self.chain_mut(path).is_published = false;
        }
    }

    fn add_readers(&self, paths: &mut Vec<Path>) {
        if self.readers.is_empty() {
            return;
        }
        let mut known: HashSet<Path> = paths.iter().copied().collect();
        let mut next = 0;
        while let Some(&path) = paths.get(next) {
            paths.extend(self.dependents(&self.readers, path).filter(|&it| known.insert(it)));
            next += 1;
        }
    }

    /// Drops every link and all that they keep on the device. Build all chains next.
    pub(crate) fn drop_links(&mut self) {
        self.deformers.iter().for_each(|deformer| deformer.reset());
        for chain in self.by_path.values_mut() {
            chain.is_stale = true;
            chain.authored = None;
            chain.future = None;
            for slot in &mut chain.slots {
                slot.link = None;
                slot.written = Default::default();
            }
        }
        self.memory = Default::default();
    }

    fn build_run(&mut self, run: &[(Path, usize)], scene: &dyn SceneView) {
        let take = |&(path, index): &(Path, usize)| Built {
            link: self.chain_mut(path).slots[index].link.take(),
            is_unchanged: false,
            outcome: None,
        };
        let mut built: Vec<_> = run.iter().map(take).collect();

        let build = |(&(path, index), built): (&(Path, usize), &mut Built)| {
            let (link, outcome) = self.build_link((path, index), built.link.take(), scene);
            let slot = &self.by_path[path].slots[index];
            let repeats = link.is_some() == slot.is_built && outcome.repeats(&slot.outcome);
            let is_unchanged = outcome.is_unchanged;
            *built = Built { link, is_unchanged, outcome: (!repeats).then(|| Box::new(outcome)) };
        };
        if built.iter().any(|built| built.link.is_none()) {
            // A first build may take long, as binding a groom does, so each can have a thread.
            run.par_iter().zip(&mut built).for_each(build);
        } else {
            let tasks = run.chunks(REBUILD_TASK).zip(built.chunks_mut(REBUILD_TASK));
            work_along(tasks, |(run, built)| run.iter().zip(built).for_each(build), || ());
        }

        for (&(path, index), built) in run.iter().zip(built) {
            let chain = self.chain_mut(path);
            chain.is_published &= built.outcome.is_none();
            if chain.slots[index].accept(built) {
                chain.rewire();
            }
        }
    }

    fn build_link(
        &self,
        (path, index): (Path, usize),
        previous: Option<BoxedLink>,
        scene: &dyn SceneView,
    ) -> (Option<BoxedLink>, Outcome) {
        let chain = &self.by_path[path];
        let mut outcome = Outcome::default();
        let slot = &chain.slots[index];
        // A prim with no shape has a warning already, or is empty.
        let Some(prim) = chain.after(index) else { return (None, outcome) };
        if let Some(cycle) = &slot.cycle {
            outcome.warnings.push(format!(
                "deformers form a cycle, so this prim's is left out: {cycle}; remove a target"
            ));
            return (None, outcome);
        }

        let is_new = previous.is_none();
        let mut cx =
            Build { prim, request: &slot.request, scene, graph: self, outcome, memo: &slot.memo };
        match self.deformers[slot.deformer].build(previous, &mut cx) {
            Ok(link) => {
                cx.outcome.is_unchanged &= !is_new;
                (Some(link), cx.outcome)
            }
            Err(fault) => {
                let Outcome { watched_data, watched_transforms, .. } = cx.outcome;
                let warnings = vec![fault];
                (None, Outcome { warnings, watched_data, watched_transforms, ..Outcome::default() })
            }
        }
    }

    /// Records what a chain's links watch, and what they warn of. Says whether there was news.
    fn publish(&mut self, path: Path, warnings: &mut Warnings) -> bool {
        let Some(chain) = self.by_path.get_mut(path).filter(|chain| !chain.is_published) else {
            return false;
        };
        chain.is_published = true;
        let outcomes = || chain.slots.iter().map(|slot| &slot.outcome);
        let watched = |list: fn(&Outcome) -> &Watched| -> Watched {
            outcomes().flat_map(list).copied().collect()
        };
        self.data_watchers.set(chain.entity, &watched(|outcome| &outcome.watched_data));
        self.transform_watchers.set(chain.entity, &watched(|outcome| &outcome.watched_transforms));

        let messages: Vec<_> = outcomes().flat_map(|outcome| &outcome.warnings).cloned().collect();
        let message = (!messages.is_empty()).then(|| messages.join("; and "));
        if message != chain.warnings {
            warnings.set(path, TOPIC, message.clone());
            chain.warnings = message;
        }
        true
    }
}

impl Graph for Chains {
    fn chain(&self, path: Path) -> Option<&dyn ChainView> {
        Some(self.get(path)?)
    }

    fn start_offset(&self) -> f64 {
        self.start_time - self.time
    }
}

impl Slot {
    /// Takes a build's results, and says whether they change how points flow through the chain.
    fn accept(&mut self, Built { link, is_unchanged, outcome }: Built) -> bool {
        self.is_changed |= link.is_some() && !is_unchanged;
        self.link = link;
        let Some(outcome) = outcome else { return false };

        let flow = |slot: &Self| {
            let Outcome { shape, space, keeps_points, grows_bounds, .. } = &slot.outcome;
            let count = shape.as_ref().map(|shape| shape.point_count());
            (slot.is_built, count, *space, *keeps_points, *grows_bounds)
        };
        let before = flow(self);
        self.is_built = self.link.is_some();
        self.outcome = *outcome;
        if !self.is_built {
            self.written = Default::default();
        }
        flow(self) != before
    }
}
