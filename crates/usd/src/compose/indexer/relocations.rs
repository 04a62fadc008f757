//! Relocates, which bring a prim's opinions from where its parent's arcs have them.

use super::{Indexer, Link};
use crate::compose::index::{Id, Kind, Node, ROOT, State};

fn is_source(node: &Node) -> bool {
    node.is_live() && node.edge.stack.relocates.is_source(node.site)
}

impl Indexer<'_> {
    pub(super) fn relocate(&mut self, id: Id) {
        let stack = self.index[id].edge.stack.clone();
        let Some(source) = stack.relocates.source_of(self.index[id].site) else { return };
        // The moved prim replaces whatever other arcs have at its new path.
        for child in self.index[id].children.clone() {
            if self.index.kind(child) != Kind::Variant {
                self.index.silence_subtree(child, State::Culled);
            }
        }
        let link = Link { is_live: false, ..self.link(Kind::Relocate, id, source) };
        let Some(moved) = self.follow(link) else { return };
        if let Some(((file, _), _)) = stack.specs(source).next() {
            let layer = file.location.name();
            self.warn(format!(
                "{source} is relocated, so what {layer} says of it there is ignored"
            ));
        }

        // What an inner stack moves elsewhere doesn't come along.
        let mut pending = self.index[moved].children.to_vec();
        while let Some(id) = pending.pop() {
            match self.index.kind(id) {
                Kind::Relocate => {}
                _ if is_source(&self.index[id]) => self.index.silence_subtree(id, State::Culled),
                _ => pending.extend(&self.index[id].children),
            }
        }
    }

    /// Marks a relocation's source in the next stack up too, where no class may then lead to it.
    pub(super) fn imply_relocation(&mut self, id: Id) {
        let index = &self.index;
        let target = &index[index[id].parent];
        let source = target.edge.to_parent.apply(index[id].path);
        let Some(source) =
            source.filter(|_| index[id].parent != ROOT && index.levels_below(id) == 0)
        else {
            return;
        };
        let is_marked = |&id: &Id| index.kind(id) == Kind::Relocate && index[id].site == source;
        if !index[target.parent].children.iter().any(is_marked) {
            let link = self.link(Kind::Relocate, target.parent, source);
            self.follow(Link { origin: id, is_live: false, has_ancestors: false, ..link });
        }
    }

    /// Whether the prim at hand, on the way to an arc's target, is relocated. It then has no say.
    pub(super) fn is_moved_away(&mut self, link: &Link) -> bool {
        let Some(source) = self.index.nodes.iter().find(|node| is_source(node)) else {
            return false;
        };
        let kind = link.kind.name();
        self.warn(format!("a {kind} to {} is left out: {} is relocated", link.site, source.path));
        for child in self.index[ROOT].children.clone() {
            self.index.silence_subtree(child, State::Culled);
        }
        let root = &mut self.index.nodes[ROOT];
        root.silence(State::Inert, root.site.depth());
        true
    }
}
