//! Inherits and specializes.
//!
//! A class is also implied in each stack on the way up to the stage's, so that a shot can edit the
//! class of an asset. A specializes is weaker than all else: it leaves an inert node where it is
//! written, and has its say through a copy at the root.

use primrow_scene::Path;

use super::{Indexer, Link};
use crate::compose::index::{Id, Kind, ROOT, State, inside_variants_of};
use crate::compose::mapping::Mapping;
use crate::layer::ListEdit;

impl Indexer<'_> {
    pub(super) fn classes(&mut self, id: Id, kind: Kind) {
        let edits = self.index[id].opinions.iter().rev().map(|opinion| match kind {
            Kind::Inherit => &opinion.metadata().inherits,
            _ => &opinion.metadata().specializes,
        });
        let classes = ListEdit::compose(edits).into_iter().map(|class| class.prim);
        for (order, class) in classes.filter(|&class| class != Path::ROOT).enumerate() {
            let node = &self.index[id];
            let arc =
                node.edge.stack.relocates.after(Mapping::new([(class, node.path)]), node.path);
            self.add_class(Link {
                to_parent: arc.or_identity(),
                order,
                ..self.link(kind, id, class)
            });
        }
    }

    /// Gives the node that has the class's say, which may have been there before.
    fn add_class(&mut self, link: Link) -> Option<Id> {
        let is_implied = link.origin != link.parent;
        if let Some(known) = self.equal_child(&link) {
            if !(is_implied && self.outranks(&link, known)) {
                return Some(known);
            }
            self.index.silence_subtree(known, State::Inert);
        }

        let inert = |link| Link { is_live: false, has_ancestors: false, ..link };
        if link.kind == Kind::Specialize && (link.parent != ROOT || self.outer.is_some()) {
            let written = self.add(&inert(link))?;
            if self.outer.is_some() || self.only_passes_through(written) {
                return Some(written);
            }
            let copy = self.copy_to_root(written)?;
            if self.index[copy].origin != written {
                self.schedule_implied(written);
            }
            return Some(copy);
        }
        // Such a node says nothing new, but the class is implied further up from it.
        let is_repeat = link.site == self.index[link.parent].site
            || (is_implied && self.index[link.origin].is_at(&link.stack, link.site));
        self.follow(if is_repeat { inert(link) } else { Link { is_unique: true, ..link } })
    }

    /// Whether an implied specializes replaces the one that the root has of the same site.
    fn outranks(&self, link: &Link, known: Id) -> bool {
        let index = &self.index;
        // USD replaces it again each time that the same origin implies it, which may be for ever.
        let is_tried =
            |&id: &Id| index[id].origin == link.origin && index[id].is_at(&link.stack, link.site);
        link.kind == Kind::Specialize
            && link.parent == ROOT
            && index.compare(link.origin, index[known].origin).is_lt()
            && !index[ROOT].children.iter().any(is_tried)
    }

    fn equal_child(&self, link: &Link) -> Option<Id> {
        let index = &self.index;
        let parent = &index[link.parent];
        // Beneath a relocation's source, different classes can have one path.
        parent.children.iter().copied().find(|&id| match parent.edge.kind {
            Kind::Relocate => {
                (index.kind(id), &index[id].edge.to_parent) == (link.kind, &link.to_parent)
                    && index.levels_below(index[id].origin) == index.levels_below(link.origin)
            }
            _ => index[id].is_at(&link.stack, link.site),
        })
    }

    /// Whether a node is a class that is implied at a relocation's source, and is that source.
    fn only_passes_through(&self, id: Id) -> bool {
        let node = &self.index[id];
        node.parent != node.origin
            && self.index.kind(node.parent) == Kind::Relocate
            && self.index[node.parent].is_at(&node.edge.stack, node.site)
    }

    fn copy_to_root(&mut self, origin: Id) -> Option<Id> {
        let node = &self.index[origin];
        let mut known = self.index[ROOT].children.iter().copied();
        if let Some(known) = known.find(|&id| self.index[id].is_at(&node.edge.stack, node.site)) {
            return Some(known);
        }
        self.follow(Link {
            origin,
            stack: node.edge.stack.clone(),
            to_parent: node.edge.to_stage.clone(),
            time: node.edge.time,
            order: node.edge.order,
            has_ancestors: node.path.depth() > 1,
            is_unique: true,
            ..self.link(Kind::Specialize, ROOT, node.site)
        })
    }

    /// Copies the specializes that came with the index of an arc's target.
    pub(super) fn copy_specializes_beneath(&mut self, id: Id) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if !self.only_passes_through(id) {
                if self.index.kind(id) == Kind::Specialize {
                    self.copy_to_root(id);
                }
                pending.extend(self.index[id].children.iter().rev());
            }
        }
    }

    /// The copy of a specializes, which has its children; any other node itself.
    fn speaker(&self, id: Id) -> Id {
        let mut copies = self.index[ROOT].children.iter().rev().copied();
        let is_copy = |&copy: &Id| self.index[copy].origin == id && self.index.is_copy(copy);
        (self.index.kind(id) == Kind::Specialize)
            .then(|| copies.find(is_copy))
            .flatten()
            .unwrap_or(id)
    }

    fn classes_of(&self, id: Id) -> Vec<Id> {
        let children = self.index[self.speaker(id)].children.iter().copied();
        children.filter(|&child| self.index.kind(child).is_class()).collect()
    }

    /// Takes note of where the classes that a new node is or has must be implied from.
    pub(super) fn schedule_implied(&mut self, id: Id) {
        let index = &self.index;
        let mut start = id;
        while index.kind(start).is_class() {
            let (heir, class) = index.heir(start);
            start = heir;
            // A class inside another class is implied in that one's heirs first.
            let outer = index[heir].path.ancestors().nth(index.levels_below(heir));
            if outer.is_some_and(|outer| index[class].path.starts_with(outer)) {
                break;
            }
        }
        if start != id || !self.classes_of(id).is_empty() {
            self.add_implying(start);
        }
    }

    fn add_implying(&mut self, id: Id) {
        if id != ROOT && !self.implying.contains(&id) {
            self.implying.push(id);
        }
    }

    /// Implies the classes of the strongest node that has no waiting node beneath it. Returns
    /// whether there was one.
    pub(super) fn imply_next(&mut self) -> bool {
        let index = &self.index;
        let earlier = |a: Id, b: Id| match (a.min(b), a.max(b)) {
            (outer, inner) if index.chain(inner).any(|id| id == outer) => inner,
            _ => std::cmp::min_by(a, b, |&a, &b| index.compare(a, b)),
        };
        let Some(id) = self.implying.iter().copied().reduce(earlier) else { return false };
        self.implying.retain(|&other| other != id);

        // A run of classes is implied from its heir, and not again from each class in it.
        let mut classes = self.classes_of(id);
        let is_in_run = |class| {
            index.kind(id).is_class() && index.levels_below(class) == index.levels_below(id)
        };
        let is_any = !classes.is_empty();
        classes.retain(|&class| !is_in_run(class));
        if is_any {
            self.imply(classes, index[id].parent, &index[id].edge.to_parent.or_identity());
        }
        true
    }

    /// Gives `heir` the classes that `classes` become across an arc, with their own classes.
    fn imply(&mut self, classes: Vec<Id>, heir: Id, across: &Mapping) {
        if self.index.kind(heir) == Kind::Relocate {
            self.imply(classes, self.index[heir].parent, across);
            return self.add_implying(heir);
        }
        for class in classes {
            let index = &self.index;
            let mut known = index[heir].children.iter().copied();
            let known = known.find(|&id| index[id].origin == class && !index.is_copy(id));
            let Some(implied) = known.or_else(|| self.add_implied(class, heir, across)) else {
                continue;
            };
            let inner = self.classes_of(class);
            if !inner.is_empty() && !self.is_stopped() {
                self.imply(inner, self.speaker(implied), across);
            }
        }
    }

    fn add_implied(&mut self, class: Id, heir: Id, across: &Mapping) -> Option<Id> {
        let node = &self.index[class];
        let path = across.apply(node.path)?;
        self.add_class(Link {
            origin: class,
            to_parent: node.edge.to_parent.implied_across(across),
            order: node.edge.order,
            has_ancestors: path.depth() > 1,
            ..self.link(node.edge.kind, heir, inside_variants_of(self.index[heir].site, path))
        })
    }
}
