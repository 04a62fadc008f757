//! Which of two nodes has the stronger say.

use std::cmp::{Ordering, Reverse};

use smallvec::SmallVec;

use super::index::{Id, Index, Kind, ROOT};

impl Index {
    /// Puts a node among its parent's children, after those that are at least as strong.
    pub fn link(&mut self, id: Id) {
        let parent = self[id].parent;
        let siblings = &self[parent].children;
        let is_weaker = |&sibling: &Id| self.compare_siblings(id, sibling).is_lt();
        // Specializes are in no strict order among themselves, so a few are searched as USD does.
        let place = match siblings[..] {
            _ if siblings.len() > 64 => siblings.partition_point(|sibling| !is_weaker(sibling)),
            [first, ..] if is_weaker(&first) => 0,
            [.., last] if is_weaker(&last) => siblings.iter().position(is_weaker).unwrap_or(0),
            _ => siblings.len(),
        };
        self.nodes[parent].children.insert(place, id);
    }

    /// The order of two linked nodes in the tree: the stronger is the lesser.
    pub fn compare(&self, a: Id, b: Id) -> Ordering {
        let [a, b] = [a, b].map(|id| SmallVec::<[Id; 8]>::from_iter(self.chain(id)));
        let Some((&a, &b)) = a.iter().rev().zip(b.iter().rev()).find(|(a, b)| a != b) else {
            return a.len().cmp(&b.len());
        };
        let first = self[self[a].parent].children.iter().find(|&&id| id == a || id == b);
        if first == Some(&a) { Ordering::Less } else { Ordering::Greater }
    }

    /// By kind, then the arc of the deeper prim, then what implies them, then as they are listed.
    fn compare_siblings(&self, a: Id, b: Id) -> Ordering {
        let [x, y] = [&self[a], &self[b]];
        let within_kind = || match x.edge.kind {
            Kind::Specialize => self.compare_specializes(a, b),
            _ => y.edge.depth.cmp(&x.edge.depth).then_with(|| self.compare(x.origin, y.origin)),
        };
        x.edge.kind.cmp(&y.edge.kind).then_with(within_kind).then(x.edge.order.cmp(&y.edge.order))
    }

    /// Specializes from all over the tree meet at its root, and rank by where they were written.
    fn compare_specializes(&self, a: Id, b: Id) -> Ordering {
        let [x, y] = [&self[a], &self[b]];
        let [(x_steps, x_written), (y_steps, y_written)] = [a, b].map(|id| self.written(id));
        // What a class specializes is weaker than the class, however deep its prim lies.
        let is_nested =
            self.lies_beneath(x_written, y_written) || self.lies_beneath(y_written, x_written);
        if !is_nested && x.edge.depth != y.edge.depth {
            return y.edge.depth.cmp(&x.edge.depth);
        }
        // One that is implied speaks for the root's own stack, and so beats a copy.
        let are_derived = x.origin != x.parent && y.origin != y.parent;
        let by_copy =
            if are_derived { self.is_copy(a).cmp(&self.is_copy(b)) } else { Ordering::Equal };
        if x.origin == y.origin {
            return by_copy;
        }
        if x_written != y_written {
            return self.compare(x_written, y_written);
        }
        let is_local = [x, y].iter().all(|node| node.edge.stack.key == self[ROOT].edge.stack.key);
        (self.heir_depth(a), Reverse(x_steps))
            .cmp(&(self.heir_depth(b), Reverse(y_steps)))
            .then(if is_local { by_copy } else { Ordering::Equal })
            .then_with(|| self.compare(x.origin, y.origin))
    }

    /// Whether a node is a specializes that was copied to the root.
    pub fn is_copy(&self, id: Id) -> bool {
        let node = &self[id];
        self.kind(id) == Kind::Specialize
            && node.parent == ROOT
            && self[node.origin].is_at(&node.edge.stack, node.site)
    }

    /// A copy's origin, and any other node itself.
    fn in_place(&self, id: Id) -> Id {
        if self.is_copy(id) { self[id].origin } else { id }
    }

    /// The number of steps to the arc that a node was implied by or copied from, and that arc.
    pub fn written(&self, id: Id) -> (usize, Id) {
        let origin = |&id: &Id| (self[id].origin != self[id].parent).then(|| self[id].origin);
        std::iter::successors(Some(id), origin).enumerate().last().unwrap_or((0, id))
    }

    fn lies_beneath(&self, inner: Id, outer: Id) -> bool {
        let above = |&id: &Id| {
            (id != ROOT).then(|| if self.is_copy(id) { self[id].origin } else { self[id].parent })
        };
        std::iter::successors(Some(inner), above).any(|id| id == outer)
    }

    /// The node that heads a run of class arcs written on one prim, and the first class of the run.
    pub fn heir(&self, class: Id) -> (Id, Id) {
        let mut heir = self.in_place(class);
        let mut first = heir;
        let levels = self.levels_below(heir);
        while self.kind(heir).is_class() && self.levels_below(heir) == levels {
            first = heir;
            heir = self.in_place(self[heir].parent);
        }
        (heir, first)
    }

    /// The depth at which the heir of a specializes' origin comes in.
    fn heir_depth(&self, id: Id) -> usize {
        if self[id].origin == self[id].parent {
            return 0;
        }
        let heir =
            self.chain(self.heir(self[id].origin).0).find(|&id| self.kind(id) != Kind::Relocate);
        heir.filter(|&id| id != ROOT).map_or(0, |id| self[id].edge.depth)
    }
}
