//! Builds the links that may have changed.

use foldhash::HashSet;
use primrow_bridge::Warnings;
use primrow_scene::{Path, SceneView};
use rayon::prelude::*;

use super::kind::AnyLink;
use super::{Chains, Slot};
use crate::link::Outcome;
use crate::{Build, Upstream};

const TOPIC: &str = "deform";

impl Chains {
    /// Builds the chains at `paths` and all that read them, and returns their paths.
    pub(crate) fn build(
        &mut self,
        mut paths: Vec<Path>,
        scene: &dyn SceneView,
        warnings: &mut Warnings,
    ) -> HashSet<Path> {
        let mut all = HashSet::default();
        while let Some(path) = paths.pop() {
            if all.insert(path) {
                paths.extend(self.dependents(&self.readers, path));
            }
        }
        all.retain(|path| self.by_path.contains_key(path));

        for run in self.schedule(all.iter().flat_map(|&path| self.links_of(path))) {
            self.build_run(&run, scene);
        }
        for &path in &all {
            self.publish(path, warnings);
        }
        self.built.extend(&all);
        self.is_edited |= !all.is_empty();
        all
    }

    /// Drops every link and all that they keep on the device. Build all chains next.
    pub(crate) fn drop_links(&mut self) {
        self.kinds.iter().for_each(|kind| kind.reset());
        for chain in self.by_path.values_mut() {
            (chain.is_stale, chain.authored, chain.future) = (true, None, None);
            for slot in &mut chain.slots {
                (slot.link, slot.written) = Default::default();
            }
        }
        self.memory = Default::default();
    }

    fn build_run(&mut self, run: &[(Path, usize)], scene: &dyn SceneView) {
        let take = |&(path, index): &(Path, usize)| self.chain(path).slots[index].link.take();
        let previous: Vec<_> = run.iter().map(take).collect();

        // Most links that were built before only compare a few pointers.
        let at_least = if previous.iter().any(Option::is_none) { 1 } else { 256 };
        let work = run.par_iter().zip(previous).with_min_len(at_least);
        let built: Vec<_> = work.map(|(&link, old)| self.build_link(link, old, scene)).collect();

        for (&(path, index), (link, outcome)) in run.iter().zip(built) {
            let chain = self.chain(path);
            if chain.slots[index].accept(link, outcome) {
                chain.rewire();
            }
        }
    }

    fn build_link(
        &self,
        (path, index): (Path, usize),
        previous: Option<AnyLink>,
        scene: &dyn SceneView,
    ) -> (Option<AnyLink>, Outcome) {
        let (chain, mut outcome) = (&self.by_path[&path], Outcome::default());
        let slot = &chain.slots[index];
        // A prim with no shape has a warning already, or is empty.
        let Some(prim) = Upstream::new(chain, index) else { return (None, outcome) };
        if let Some(cycle) = &slot.cycle {
            outcome.warnings.push(format!(
                "deformers form a cycle, so this prim's is left out: {cycle}; remove a target"
            ));
            return (None, outcome);
        }

        let is_new = previous.is_none();
        let mut cx = Build { prim, request: &slot.request, scene, chains: self, outcome };
        match self.kinds[slot.kind].build(previous, &mut cx) {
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

    /// Records what a chain's links watch, and what they warn of.
    fn publish(&mut self, path: Path, warnings: &mut Warnings) {
        let Some(chain) = self.by_path.get_mut(&path) else { return };
        let outcomes = || chain.slots.iter().map(|slot| &slot.outcome);
        let watched = |list: fn(&Outcome) -> &Vec<Path>| -> Vec<Path> {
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
    }
}

impl Slot {
    /// Takes a build's results, and says whether they change how points flow through the chain.
    fn accept(&mut self, link: Option<AnyLink>, outcome: Outcome) -> bool {
        let flow = |slot: &Self| {
            let Outcome { shape, space, keeps_points, grows_bounds, .. } = &slot.outcome;
            let count = shape.as_ref().map(|shape| shape.point_count());
            (slot.is_built, count, *space, *keeps_points, *grows_bounds)
        };
        let before = flow(self);
        self.is_built = link.is_some();
        self.is_changed |= self.is_built && !outcome.is_unchanged;
        (self.link, self.outcome) = (link, outcome);
        if !self.is_built {
            self.written = Default::default();
        }
        flow(self) != before
    }
}
