//! Arcs that lead back to where they came from, or to a site that has its say already.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use primrow_scene::Path;

use super::{Indexer, Link, Outer};
use crate::compose::index::{Id, Index, Kind, Node, ROOT, without_variants};
use crate::compose::stack::Stack;
use crate::limits;

impl Indexer<'_> {
    /// This index and those that wait for it, each with the arc at hand in it, and with what the
    /// site of `link` will be once the indices inside have reached their targets.
    fn indices<'b>(&'b self, link: &'b Link) -> impl Iterator<Item = (&'b Index, &'b Link, Path)> {
        let first = (&self.index, link, link.site, self.outer);
        let all = std::iter::successors(Some(first), |&(index, _, site, outer)| {
            let Outer { index: waiting, link, outer, .. } = *outer?;
            let reached = link.site.rebased(index[ROOT].site, site).unwrap_or(link.site);
            Some((waiting, link, reached, outer))
        });
        all.map(|(index, link, site, _)| (index, link, site))
    }

    /// The nodes from an arc's parent up to the prim on the stage.
    fn way_up<'b>(&'b self, link: &'b Link) -> impl Iterator<Item = &'b Node> {
        self.indices(link)
            .flat_map(|(index, link, _)| index.chain(link.parent).map(|id| &index[id]))
    }

    /// Whether the arc leads to a site that is on its own way, or lies above or beneath one.
    pub(super) fn closes_cycle(&self, link: &Link) -> bool {
        // A class that is implied at a relocation's source only passes through it.
        let above_classes =
            || self.way_up(link).map(|node| node.edge.kind).find(|kind| !kind.is_class());
        let is_implied = link.kind.is_class() && link.origin != link.parent;
        if link.kind == Kind::Variant || (is_implied && above_classes() == Some(Kind::Relocate)) {
            return false;
        }
        self.meets(link, |parent, _| parent)
    }

    /// A class that is implied or copied forgets the way that it came, so USD misses some cycles.
    /// It goes round them until an arc happens to repeat a site, or for ever. This follows it for
    /// as long as it may end; if it doesn't, the stage is composed with every such cycle cut.
    pub(super) fn cuts_missed_cycle(&mut self, link: &Link) -> bool {
        let is_written = link.origin == link.parent && link.kind != Kind::Variant;
        let is_cycle = is_written && self.meets(link, |_, origin| origin);
        let descent = self.descent(link);
        self.notes.has_circled |= is_cycle || descent > limits::CIRCLING_DESCENT;
        let is_in_cycle = self.notes.has_circled || self.notes.rounds > 0;
        let is_too_deep = descent > limits::ENDLESS_DESCENT;
        if self.composer.cuts_every_cycle {
            // The ways through a knot of cycles multiply, even if none goes round.
            let is_knotted = is_in_cycle && self.notes.count > limits::KNOTTED_ARCS;
            return is_cycle || is_too_deep || is_knotted;
        }
        let is_long = self.notes.count > limits::CIRCLING_ARCS
            || self.notes.rounds > limits::ROUNDS
            || is_too_deep;
        if is_long && is_in_cycle {
            self.composer.is_endless.store(true, Ordering::Relaxed);
        }
        false
    }

    /// How many levels deeper than the prim the target of an arc lies, unless a layer names that
    /// target. Implied classes, and the variants of prims above a target, can lead to each other
    /// at ever longer paths with no site repeated.
    fn descent(&self, link: &Link) -> usize {
        let is_derived =
            link.origin != link.parent || (link.kind == Kind::Variant && link.has_ancestors);
        match is_derived {
            true => without_variants(link.site).depth().saturating_sub(self.prim.depth()),
            false => 0,
        }
    }

    /// Whether an arc's target is at, above or beneath a site on the way back from it. `back`
    /// chooses between a node's parent and its origin.
    fn meets(&self, link: &Link, back: impl Fn(Id, Id) -> Id) -> bool {
        self.indices(link).any(|(index, from, site)| {
            let first = back(from.parent, from.origin);
            let step = |&id: &Id| (id != ROOT).then(|| back(index[id].parent, index[id].origin));
            std::iter::successors(Some(first), step).map(|id| &index[id]).any(|node| {
                node.edge.stack.key == link.stack.key
                    && (node.site.starts_with(site) || site.starts_with(node.site))
            })
        })
    }

    pub(super) fn describe_cycle(&self, link: &Link) -> String {
        let way = self.way_up(link).filter(|node| node.edge.kind != Kind::Variant);
        let mut sites = vec![(&link.stack, link.site)];
        sites.extend(way.take(8).map(|node| (&node.edge.stack, node.path)));
        let mut last = None;
        let name = |(stack, path): (&Arc<Stack>, Path)| match last.replace(stack.files[0]) {
            Some(file) if file == stack.files[0] => format!("<{path}>"),
            _ => format!("{}<{path}>", stack.root().location.name()),
        };
        let way = Vec::from_iter(sites.into_iter().rev().map(name)).join(" to ");
        let kind = link.kind.name();
        format!("the arcs from {way} form a cycle, so the last {kind} is cut; remove one")
    }

    pub(super) fn is_duplicate(&self, link: &Link) -> bool {
        self.indices(link).any(|(index, _, site)| {
            index.nodes.iter().any(|node| node.is_live() && node.is_at(&link.stack, site))
        })
    }
}
