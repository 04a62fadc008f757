//! Every prim's chain of links: finding them, ordering them, building them and running them.

mod build;
mod by_path;
mod evaluate;
mod guides;
mod manager;
mod order;

use std::any::Any;
use std::sync::Arc;

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use primrow_bridge::geometry::{ContentId, Shape};
use primrow_bridge::{Deformed, Links, ShapeId};
use primrow_gpu::{Block, GpuFuture};
use primrow_scene::{Container, Path, Token};
use smallvec::SmallVec;

use crate::contract::{
    AnyDeformer, BoxedLink, ChainView, Deformer, LinkView, Memo, Memory, Order, Outcome, Replay,
    Request, Tap, Upstream,
};
use by_path::ByPath;
pub(crate) use evaluate::Evaluation;
use evaluate::Written;
pub(crate) use manager::ChainManager;

/// The chains of all prims that have links, and of their inputs.
#[derive(Default)]
pub(crate) struct Chains {
    deformers: Vec<Arc<dyn AnyDeformer>>,
    by_path: ByPath,
    /// The prims that have links.
    paths: HashMap<Entity, Path>,
    /// Who has which prim as an input, who reads its data, and who reads its transform.
    readers: Links,
    data_watchers: Links,
    transform_watchers: Links,
    /// The chains that were built since the last frame, and so may have to run. Some may repeat.
    built: Vec<Path>,
    /// Whether a chain was built, came or went since the last frame.
    pub is_edited: bool,
    /// Whether a frame has been run.
    pub has_started: bool,
    pub replay: Replay,
    pub memory: Memory,
    time: f64,
    start_time: f64,
}

/// One gprim and its links, of which an input may have none.
pub(crate) struct Chain {
    path: Path,
    entity: Entity,
    kind: Token,
    is_late: bool,
    data: Container,
    shape: Option<Arc<Shape>>,
    /// What is drawn for the prim, as of the last frame in which the chain was built.
    pub id: Option<ShapeId>,
    slots: SmallVec<[Slot; 1]>,
    /// Whether all links have to run: the authored points or the flow through the links changed.
    is_stale: bool,
    /// Whether the flow changed, so that what links had the runtime draw has to go.
    is_rewired: bool,
    /// Whether the bridge knows what the links watch, warn of and draw. An animated chain is built
    /// in every frame, and mostly says all that again.
    is_published: bool,
    /// The authored points, where another shape is drawn and so the runtime doesn't have them.
    authored: Option<(ContentId, Block)>,
    warnings: Option<String>,
    pub future: Option<GpuFuture>,
}

/// A link, and what the chain keeps about it.
struct Slot {
    request: Request,
    /// Its index among [`Chains::deformers`].
    deformer: usize,
    /// None if it failed to build, and while it is being built or run.
    link: Option<BoxedLink>,
    memo: Memo,
    outcome: Outcome,
    is_built: bool,
    /// Greater than that of every link that it depends on.
    depth: u32,
    /// The prims that lead from its inputs back to its own, if any do.
    cycle: Option<String>,
    is_changed: bool,
    must_run: bool,
    written: Written,
    /// The data that its last job had. Counting a reference anew costs a cache miss that no other
    /// work can overlap.
    job_data: Option<Container>,
}

impl Chains {
    pub fn new(deformers: Vec<Arc<dyn AnyDeformer>>) -> Self {
        Self { deformers, ..Self::default() }
    }

    /// Adds a deformer, or replaces the one of its type.
    pub fn add_deformer<D: Deformer>(&mut self, deformer: D) {
        match self.deformers.iter_mut().find(|known| (&***known as &dyn Any).is::<D>()) {
            Some(known) => *known = Arc::new(deformer),
            None => self.deformers.push(Arc::new(deformer)),
        }
    }

    pub fn get(&self, path: Path) -> Option<&Chain> {
        self.by_path.get(path)
    }

    /// Whether the prim at `path` asks for a link at `order`.
    pub fn has_link(&self, path: Path, order: Order) -> bool {
        self.get(path).is_some_and(|it| it.slots.iter().any(|slot| slot.request.order == order))
    }

    /// The end of each chain that has a link at work, in the same order in every frame.
    pub fn deformed_ends(&self) -> Vec<Tap> {
        let deformed = self.by_path.values().filter(|chain| chain.is_deformed());
        let mut ends: Vec<_> = deformed.map(|chain| self.end_of(chain.path)).collect();
        ends.sort_unstable_by_key(|tap| tap.path.index());
        ends
    }

    /// The tap after all of a prim's links.
    fn end_of(&self, path: Path) -> Tap {
        Tap { path, links: self.get(path).map_or(0, |chain| chain.slots.len()) }
    }

    fn all(&self) -> Vec<Path> {
        self.by_path.values().map(|chain| chain.path).collect()
    }

    fn chain_mut(&mut self, path: Path) -> &mut Chain {
        self.by_path.get_mut(path).expect("the path comes from a chain")
    }

    /// The prims with links that depend on `path` in the way that `links` records.
    fn dependents<'a>(&'a self, links: &'a Links, path: Path) -> impl Iterator<Item = Path> + 'a {
        links.dependents(path).filter_map(|entity| self.paths.get(&entity).copied())
    }

    /// The links of some chains, in runs of one depth and kind. The order is the same in every
    /// frame, so that the same tables are made.
    fn schedule(&self, links: impl Iterator<Item = (Path, usize)>) -> Vec<Vec<(Path, usize)>> {
        let key = |(path, index): (Path, usize)| {
            let slot = &self.by_path[path].slots[index];
            ((slot.depth, slot.deformer), (path, index))
        };
        let mut keyed: Vec<_> = links.map(key).collect();
        keyed.sort_unstable_by_key(|&(run, (path, _))| (run, path.index()));
        let runs = keyed.chunk_by(|a, b| a.0 == b.0);
        runs.map(|run| run.iter().map(|entry| entry.1).collect()).collect()
    }

    fn links_of(&self, path: Path) -> impl Iterator<Item = (Path, usize)> + use<> {
        (0..self.get(path).map_or(0, |chain| chain.slots.len())).map(move |index| (path, index))
    }
}

/// Leaves each path once. Paths mostly come in this order, in which their chains lie in memory too.
fn sort(paths: &mut Vec<Path>) {
    paths.sort_by_key(|path| path.index());
    paths.dedup();
}

impl Chain {
    fn new(path: Path, entity: Entity, kind: Token, is_late: bool) -> Self {
        Self {
            path,
            entity,
            kind,
            is_late,
            data: Container::default(),
            shape: None,
            id: None,
            slots: SmallVec::new(),
            is_stale: true,
            is_rewired: false,
            is_published: false,
            authored: None,
            warnings: None,
            future: None,
        }
    }

    fn is_deformed(&self) -> bool {
        self.slots.iter().any(|slot| slot.is_built)
    }

    fn last_writer(&self) -> Option<usize> {
        self.slots.iter().rposition(Slot::writes)
    }

    /// The prim after its first links, unless it has no usable points.
    fn after(&self, link_count: usize) -> Option<Upstream<'_>> {
        let authored = self.shape.as_ref()?;
        let outcomes = || self.slots[..link_count].iter().rev().map(|slot| &slot.outcome);
        Some(Upstream {
            path: self.path,
            kind: self.kind,
            data: &self.data,
            authored,
            shape: outcomes().find_map(|outcome| outcome.shape.as_ref()).unwrap_or(authored),
            space: outcomes().find_map(|outcome| outcome.space).unwrap_or(self.path),
            chain: self,
            link_count,
        })
    }

    /// What the bridge has to know.
    fn deformed(&self) -> Option<Deformed> {
        let end = self.end().filter(|_| self.is_deformed())?;
        Some(Deformed {
            shape: (!Arc::ptr_eq(end.shape, end.authored)).then(|| end.shape.clone()),
            space: (end.space != self.path).then_some(end.space),
        })
    }

    /// Takes over the prim's current data and shape.
    fn refresh(&mut self, data: Container, shape: Option<&Arc<Shape>>) {
        let points = |shape: Option<&Arc<Shape>>| Some(shape?.points()?.id());
        self.is_stale |= points(self.shape.as_ref()) != points(shape);
        self.is_published = false;
        self.data = data;
        self.slots.iter_mut().for_each(|slot| slot.job_data = None);
        self.shape = shape.cloned();
    }

    /// Takes over the links that the prim asks for, and says whether they are others than before.
    fn request(&mut self, requests: Vec<(usize, Request)>) -> bool {
        let own = self.slots.iter().map(|slot| (slot.deformer, &slot.request));
        if own.eq(requests.iter().map(|(deformer, request)| (*deformer, request))) {
            return false;
        }
        let mut old = std::mem::take(&mut self.slots);
        for (deformer, request) in requests {
            let is_same =
                |slot: &Slot| slot.deformer == deformer && slot.request.name == request.name;
            let kept = old.iter().position(is_same).map(|index| old.remove(index));
            let (link, memo) = kept.map(|slot| (slot.link, slot.memo)).unwrap_or_default();
            self.slots.push(Slot::new(deformer, request, link, memo));
        }
        self.rewire();
        true
    }

    /// Takes what outlasts a rename from the chain that the prim had under its old path.
    fn inherit(&mut self, old: Self, deformers: &[Arc<dyn AnyDeformer>]) {
        self.is_late = old.is_late;
        for Slot { deformer, request, link, memo, .. } in old.slots {
            let is_same =
                |slot: &&mut Slot| slot.deformer == deformer && slot.request.name == request.name;
            if let Some(slot) = self.slots.iter_mut().find(is_same) {
                slot.link = link.filter(|_| deformers[deformer].survives_renames());
                slot.memo = memo;
            }
        }
    }

    fn rewire(&mut self) {
        self.is_stale = true;
        self.is_rewired = true;
        self.is_published = false;
    }
}

impl ChainView for Chain {
    fn link(&self, index: usize) -> Option<LinkView<'_>> {
        let Slot { request, outcome, link, .. } = self.slots.get(index)?;
        Some(LinkView { request, outcome, built: link.as_deref() })
    }

    fn end(&self) -> Option<Upstream<'_>> {
        self.after(self.slots.len())
    }

    fn entity(&self) -> Entity {
        self.entity
    }

    fn is_late(&self) -> bool {
        self.is_late
    }
}

impl Slot {
    fn new(deformer: usize, request: Request, link: Option<BoxedLink>, memo: Memo) -> Self {
        Self {
            request,
            deformer,
            link,
            memo,
            outcome: Outcome::default(),
            is_built: false,
            depth: 0,
            cycle: None,
            is_changed: true,
            must_run: false,
            written: Written::default(),
            job_data: None,
        }
    }

    fn writes(&self) -> bool {
        self.is_built && !self.outcome.keeps_points
    }

    /// The prims that it has to wait for.
    fn inputs(&self) -> &[Path] {
        if self.cycle.is_some() { &[] } else { &self.request.inputs }
    }
}
