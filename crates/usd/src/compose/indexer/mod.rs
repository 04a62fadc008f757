//! Follows one prim's arcs.
//!
//! Each kind of arc has its module. Their order matters, since a class is implied only across arcs
//! that are there, and any opinion may select a variant.

mod classes;
mod cycles;
mod references;
mod relocations;
mod variants;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use primrow_scene::Path;

use self::variants::{Selections, VariantSet};
use super::changes::root_name;
use super::index::{Edge, Id, Index, Kind, Node, ROOT, State, is_variant};
use super::mapping::Mapping;
use super::stack::Stack;
use super::{Arcs, Composer};
use crate::limits;
use crate::time::TimeMap;

/// What is done at a node, from the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Relocation,
    ImpliedRelocation,
    References,
    Payloads,
    Inherits,
    Specializes,
    CopySpecializes,
}

/// What indexing one prim turns up.
#[derive(Default)]
pub struct Notes {
    pub(super) arcs: Arcs,
    /// The nodes that were inherited or made.
    count: usize,
    /// Whether the prim's arcs have gone round a cycle, and for how many prims above it they did.
    has_circled: bool,
    rounds: u32,
}

impl Notes {
    pub fn is_over_limit(&self) -> bool {
        self.count > limits::ARCS
    }
}

/// An arc to follow.
struct Link {
    kind: Kind,
    parent: Id,
    origin: Id,
    stack: Arc<Stack>,
    site: Path,
    to_parent: Mapping,
    time: TimeMap,
    depth: usize,
    order: usize,
    /// Whether the specs at `site` have a say.
    is_live: bool,
    /// Whether the arcs of the prims above `site` count, as they do unless it is a root prim.
    has_ancestors: bool,
    /// Whether it is dropped if its site has a say already.
    is_unique: bool,
}

/// The index that waits while that of an arc's target is made.
struct Outer<'a> {
    index: &'a Index,
    link: &'a Link,
    is_unique: bool,
    nesting: usize,
    outer: Option<&'a Outer<'a>>,
}

pub struct Indexer<'a> {
    composer: &'a Composer<'a>,
    /// On the stage.
    prim: Path,
    index: Index,
    outer: Option<&'a Outer<'a>>,
    notes: &'a mut Notes,
    steps: BTreeSet<(Step, Id)>,
    /// Nodes whose classes are still to be implied in their parents' stacks.
    implying: Vec<Id>,
    /// Those that wait, from the last to be looked at.
    variant_sets: Vec<VariantSet>,
    selections: Selections,
}

impl<'a> Indexer<'a> {
    /// Completes and prunes the index of a prim on the stage.
    pub fn complete(composer: &'a Composer<'a>, index: Index, notes: &'a mut Notes) -> Index {
        let known = index.nodes.len();
        notes.count = known;
        notes.rounds = index.rounds;
        let mut indexer = Self::new(composer, index[ROOT].path, index, None, notes);
        indexer.run();
        indexer.index.rounds += u32::from(indexer.notes.has_circled);
        indexer.check_references(known);
        indexer.index.prune();
        indexer.index
    }

    fn new(
        composer: &'a Composer<'a>,
        prim: Path,
        index: Index,
        outer: Option<&'a Outer<'a>>,
        notes: &'a mut Notes,
    ) -> Self {
        Self {
            composer,
            prim,
            index,
            outer,
            notes,
            steps: BTreeSet::new(),
            implying: Vec::new(),
            variant_sets: Vec::new(),
            selections: Selections::default(),
        }
    }

    fn run(&mut self) {
        for id in 0..self.index.nodes.len() {
            self.schedule(id);
            self.add_variant_sets(id, self.index[id].site);
        }
        while !self.is_stopped() {
            match self.steps.pop_first() {
                Some((Step::CopySpecializes, id)) => self.copy_specializes_beneath(id),
                Some((Step::ImpliedRelocation, id)) => self.imply_relocation(id),
                Some((_, id)) if !self.index[id].is_live() => {}
                Some((Step::Relocation, id)) => self.relocate(id),
                Some((Step::References, id)) => self.references(id, Kind::Reference),
                Some((Step::Payloads, id)) => self.references(id, Kind::Payload),
                Some((Step::Inherits, id)) => self.classes(id, Kind::Inherit),
                Some((Step::Specializes, id)) => self.classes(id, Kind::Specialize),
                None if self.imply_next() || self.select_next() => {}
                None => return,
            }
        }
    }

    /// Takes note of the arcs that are written at a node.
    fn schedule(&mut self, id: Id) {
        let node = &self.index[id];
        if node.edge.stack.relocates.source_of(node.site).is_some() {
            self.steps.insert((Step::Relocation, id));
        }
        for metadata in node.opinions.iter().map(|opinion| opinion.metadata()) {
            let written = [
                (Step::References, metadata.references.is_empty()),
                (Step::Payloads, metadata.payloads.is_empty()),
                (Step::Inherits, metadata.inherits.is_empty()),
                (Step::Specializes, metadata.specializes.is_empty()),
            ];
            self.steps
                .extend(written.iter().filter(|(_, none)| !none).map(|&(step, _)| (step, id)));
        }
    }

    fn is_stopped(&self) -> bool {
        self.notes.is_over_limit() || self.composer.is_endless.load(Ordering::Relaxed)
    }

    fn warn(&mut self, problem: impl Display) {
        self.notes.arcs.problems.push(problem.to_string());
    }

    /// An arc written at `parent`, within its stack. Callers change what differs.
    fn link(&self, kind: Kind, parent: Id, site: Path) -> Link {
        let node = &self.index[parent];
        Link {
            kind,
            parent,
            origin: parent,
            stack: node.edge.stack.clone(),
            site,
            to_parent: Mapping::identity(),
            time: node.edge.time,
            depth: node.path.depth(),
            order: 0,
            is_live: true,
            has_ancestors: site.depth() > 1,
            is_unique: false,
        }
    }

    /// Adds a node, with the nodes that the prims above its site bring, and schedules their arcs.
    fn follow(&mut self, link: Link) -> Option<Id> {
        let id = self.add(&link)?;
        self.schedule_implied(id);
        let moved =
            (id..self.index.nodes.len()).filter(|&id| self.index.kind(id) == Kind::Relocate);
        self.steps.extend(moved.map(|id| (Step::ImpliedRelocation, id)));
        if !link.has_ancestors {
            self.schedule(id);
            self.add_variant_sets(id, link.site);
        } else if self.outer.is_none() {
            self.steps.insert((Step::CopySpecializes, id));
            (id..self.index.nodes.len()).for_each(|id| self.add_all_variant_sets(id));
        }
        Some(id)
    }

    fn add(&mut self, link: &Link) -> Option<Id> {
        self.notes.arcs.uses.push((link.stack.files[0], root_name(link.site)));
        self.notes.count += 1;
        if self.is_stopped() {
            return None;
        }
        let is_unique = link.is_unique || self.outer.is_some_and(|outer| outer.is_unique);
        let is_cycle = self.closes_cycle(link);
        if !is_cycle && is_unique && self.is_duplicate(link) {
            return None;
        }
        if is_cycle || self.cuts_missed_cycle(link) {
            self.warn(self.describe_cycle(link));
            return None;
        }

        let Link { kind, time, depth, order, .. } = *link;
        let to_stage = self.index[link.parent].edge.to_stage.after(&link.to_parent);
        let stack = link.stack.clone();
        let to_parent = link.to_parent.clone();
        let innermost = || link.site.ancestors().find(|&site| is_variant(site));
        let variant = (kind == Kind::Variant).then(innermost).flatten();
        let edge = Arc::new(Edge {
            kind,
            stack,
            to_parent,
            to_stage,
            time,
            depth,
            order,
            target: link.site,
            variant,
        });
        let mut nodes = match link.has_ancestors {
            true => self.index_of_target(link, edge, is_unique).nodes,
            false => vec![Node::new(edge, link.site)],
        };
        if !link.is_live && !link.has_ancestors {
            nodes[ROOT].silence(State::Inert, 1);
        }

        let id = self.index.nodes.len();
        let is_copy =
            link.kind == Kind::Specialize && self.index[link.origin].is_at(&link.stack, link.site);
        let is_direct = !(is_copy && link.is_live) || self.index[link.origin].is_direct;
        for node in &mut nodes {
            node.renumber(|own| own + id);
            node.is_direct |= is_direct && self.outer.is_none();
        }
        nodes[ROOT].parent = link.parent;
        nodes[ROOT].origin = link.origin;
        nodes[ROOT].is_direct = is_direct;
        self.index.nodes.append(&mut nodes);
        self.index.link(id);
        Some(id)
    }

    /// Indexes each prim on the way to an arc's target. Variants wait for the outermost index,
    /// where all that may select them is known.
    fn index_of_target(&mut self, link: &Link, edge: Arc<Edge>, is_unique: bool) -> Index {
        let nesting = self.outer.map_or(1, |outer| outer.nesting + 1);
        if nesting > limits::ARC_DEPTH {
            self.notes.count = usize::MAX / 2;
        }
        let mut way: Vec<Path> =
            link.site.ancestors().take_while(|&site| !is_variant(site)).collect();
        way.retain(|&site| site != Path::ROOT);
        let start = way.last().and_then(|first| first.parent()).unwrap_or(link.site);

        // The prims above the one on the stage are known better than their arcs alone tell.
        let outermost = std::iter::successors(self.outer, |outer| outer.outer).last();
        let stage = outermost.map_or(&self.index, |outer| outer.index);
        let is_above =
            |site| stage[ROOT].edge.stack.key == link.stack.key && self.prim.starts_with(site);

        let outer = Outer { index: &self.index, link, is_unique, nesting, outer: self.outer };
        let index = Index::new(Node::new(edge, start));
        let mut inner = Indexer::new(self.composer, self.prim, index, Some(&outer), self.notes);
        if start != Path::ROOT {
            inner.run();
        }
        for site in way.into_iter().rev() {
            let parent = inner.index[ROOT].site;
            let is_instance = match is_above(parent) {
                true => stage.instances.contains(&parent),
                false => inner.index.is_instance(),
            };
            if is_instance {
                inner.index.enter_instance();
            }
            inner.index = inner.index.descend(inner.index.child(site.name()));
            if site == link.site && !link.is_live {
                inner.index.nodes[ROOT].silence(State::Inert, site.depth());
            }
            if !inner.is_moved_away(link) {
                inner.run();
            }
        }
        inner.index
    }
}
