//! Folds a stream of notices into the one batch of work that they come to.

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use crossbeam_channel::Sender;
use primrow_scene::{LocatorSet, Notice, Observer, Path, SceneView, Token};

use crate::geometry::is_only_moved;
use crate::prims::Node;
use crate::{PrimInfo, Prims};

/// One bit for each manager.
pub(crate) type ManagerSet = u64;

/// Passes each edit's notices, whole, from any thread to the bridge's.
pub(crate) struct Inbox(pub(crate) Sender<Vec<Notice>>);

impl Observer for Inbox {
    fn notify(&self, notices: &[Notice]) {
        // Sending fails only while the bridge is being dropped.
        let _ = self.0.send(notices.to_vec());
    }
}

/// A prim that some managers have to read, once it has been [looked up](Self::look_up).
#[derive(Clone, Copy)]
pub(crate) struct Pending {
    pub(crate) entity: Entity,
    pub(crate) managers: ManagerSet,
    pub(crate) path: Path,
    pub(crate) kind: Token,
    pub(crate) is_new: bool,
    /// Whether it is new in place of a prim of another type, whose children it takes over.
    pub(crate) is_retyped: bool,
    /// Whether its points are all of its geometry that was dirtied.
    pub(crate) is_only_moved: bool,
}

impl Pending {
    fn new(path: Path, managers: ManagerSet, is_only_moved: bool) -> Self {
        Self {
            entity: Entity::PLACEHOLDER,
            managers,
            path,
            kind: Token::EMPTY,
            is_new: false,
            is_retyped: false,
            is_only_moved,
        }
    }

    /// Finds the prim's entity and type. That misses the cache, so it is left to the threads.
    #[inline]
    pub(crate) fn look_up(&mut self, prims: &Prims) {
        match prims.tree.get(self.path) {
            Some(node) => *self = Self { entity: node.entity, kind: node.kind, ..*self },
            None => self.managers = 0,
        }
    }
}

/// What a stream of notices comes to.
#[derive(Default)]
pub(crate) struct Folded {
    /// The prims that every manager reads. Their nodes stay marked until they are bound.
    pub(crate) added: Vec<Pending>,
    /// The others that some manager reads.
    pub(crate) dirtied: Vec<Pending>,
    /// Whether a prim was removed or moved after it was marked, which leaves a stale entry.
    has_stale: bool,
    pub(crate) removed: Vec<Entity>,
    pub(crate) vacated: Vec<Path>,
}

/// Applies notices to the tree of prims, in order.
///
/// Other threads may have edited the scene since a notice was sent, so nothing here insists that
/// a notice agrees with the view: the notices of those edits are on their way, and put it right.
pub(crate) struct Fold<'a> {
    prims: &'a mut Prims,
    folded: Folded,
    /// Dirtying changes nothing in the tree, so these wait until it has its last form.
    /// Each says whether it [is only moved](Pending::is_only_moved).
    dirtied: Vec<(Path, ManagerSet, bool)>,
    moved: Vec<Path>,
    /// Subtrees to compare with the scene once all notices are in.
    unverified: Vec<Path>,
}

impl<'a> Fold<'a> {
    pub(crate) fn new(prims: &'a mut Prims) -> Self {
        Self {
            prims,
            folded: Folded::default(),
            dirtied: Vec::new(),
            moved: Vec::new(),
            unverified: Vec::new(),
        }
    }

    /// Has everything read again.
    pub(crate) fn resync_all(&mut self) {
        self.unverified.push(Path::ROOT);
    }

    pub(crate) fn notice(
        &mut self,
        notice: &Notice,
        interested: impl Fn(&LocatorSet) -> ManagerSet,
    ) {
        match notice {
            Notice::Added(prims) => {
                self.folded.added.reserve(prims.len());
                prims.iter().for_each(|&(path, kind)| self.add(path, kind));
            }
            Notice::Removed(paths) => paths.iter().for_each(|&path| self.remove(path)),
            Notice::Renamed(moves) => moves.iter().for_each(|&(from, to)| self.rename(from, to)),
            Notice::Dirtied { paths, locators } => {
                let managers = interested(locators);
                if managers != 0 {
                    let is_only_moved = is_only_moved(locators);
                    self.dirtied.extend(paths.iter().map(|&path| (path, managers, is_only_moved)));
                }
            }
        }
    }

    /// Says what is left to spawn, to pull and to despawn.
    pub(crate) fn finish(mut self, scene: &dyn SceneView, world: &mut World) -> Folded {
        for root in std::mem::take(&mut self.unverified) {
            self.verify(scene, root);
        }

        self.merge_dirtied();

        if self.folded.has_stale {
            let mut places = 0..;
            self.folded.added.retain(|pending| {
                places.next() == self.prims.tree.get(pending.path).map(|node| node.pending)
            });
        }

        for path in std::mem::take(&mut self.moved) {
            let Some(entity) = self.prims.entity(path) else { continue };
            self.prims.bind(path, entity);
            if let Some(mut info) = world.get_mut::<PrimInfo>(entity) {
                info.path = path;
            }
        }
        let pending = |(path, managers, is_only_moved)| Pending::new(path, managers, is_only_moved);
        self.folded.dirtied.extend(self.dirtied.into_iter().map(pending));
        self.folded
    }

    /// Leaves each dirtied prim once, and none of those that are read whole anyway.
    fn merge_dirtied(&mut self) {
        // In this order, every table is read from front to back.
        let key = |(path, ..): &(Path, ManagerSet, bool)| path.index() as u32;
        if !self.dirtied.is_sorted_by_key(key) {
            radsort::sort_by_key(&mut self.dirtied, key);
        }
        self.dirtied.dedup_by(|(path, managers, is_only_moved), (kept, all, are_only_moved)| {
            let is_same = path == kept;
            if is_same {
                *all |= *managers;
                *are_only_moved &= *is_only_moved;
            }
            is_same
        });
        if !self.folded.added.is_empty() {
            let is_unmarked = |node: &Node| node.pending == Node::NOT_PENDING;
            self.dirtied.retain(|&(path, ..)| self.prims.tree.get(path).is_some_and(is_unmarked));
        }
    }

    #[inline]
    fn add(&mut self, path: Path, kind: Token) {
        match self.prims.tree.get_mut(path) {
            Some(node) if node.kind != kind => {
                self.folded.retire(path, node);
                *node = self.folded.marked(path, Node::new(kind), true);
            }
            Some(node) if node.pending == Node::NOT_PENDING => {
                *node = self.folded.marked(path, *node, false);
            }
            Some(_) => {}
            None => self.insert(path, Node::new(kind)),
        }
    }

    /// Adds a path that the tree lacks, and marks it after the ancestors that come along.
    #[inline]
    fn insert(&mut self, path: Path, node: Node) {
        let folded = &mut self.folded;
        self.prims
            .tree
            .insert(path, node, |path| folded.marked(path, Node::new(Token::EMPTY), false));
        if let Some(node) = self.prims.tree.get_mut(path) {
            *node = folded.marked(path, *node, false);
        }
    }

    fn remove(&mut self, path: Path) {
        self.prims.tree.remove(path, |path, node| self.folded.retire(path, &node));
    }

    fn rename(&mut self, from: Path, to: Path) {
        self.unverified.push(to);
        if from.starts_with(to) || to.starts_with(from) {
            return self.unverified.push(from);
        }
        self.remove(to);

        let mut nodes = Vec::new();
        self.prims.tree.remove(from, |path, node| nodes.push((path, node)));
        for (old, node) in nodes {
            let new = old.rebased(from, to).unwrap_or(to);
            self.folded.vacated.push(old);
            self.moved.push(new);
            self.folded.has_stale |= node.pending != Node::NOT_PENDING;
            self.insert(new, node);
        }
    }

    /// Makes the tree at and beneath `root` the scene's, and marks all of it.
    fn verify(&mut self, scene: &dyn SceneView, root: Path) {
        let known: Vec<Path> = self.prims.subtree(root).collect();
        for path in known.into_iter().filter(|&path| scene.prim(path).is_none()) {
            self.remove(path);
        }
        let paths = scene.subtree(root);
        self.folded.added.reserve(paths.len());
        for paths in paths.chunks(1024) {
            for (&path, prim) in paths.iter().zip(scene.prims(paths)) {
                self.add(path, prim.map_or(Token::EMPTY, |prim| prim.kind));
            }
        }
    }
}

impl Folded {
    /// Has every manager read the prim at `path`, and returns its node with the mark of that.
    #[inline]
    fn marked(&mut self, path: Path, node: Node, is_retyped: bool) -> Node {
        self.added.push(Pending {
            entity: node.entity,
            kind: node.kind,
            is_new: node.entity == Entity::PLACEHOLDER,
            is_retyped,
            ..Pending::new(path, ManagerSet::MAX, false)
        });
        Node { pending: self.added.len() as u32 - 1, ..node }
    }

    fn retire(&mut self, path: Path, node: &Node) {
        self.has_stale |= node.pending != Node::NOT_PENDING;
        if node.entity != Entity::PLACEHOLDER {
            self.removed.push(node.entity);
            self.vacated.push(path);
        }
    }
}
