//! Folds a stream of notices into the one batch of work that they come to.

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use crossbeam_channel::Sender;
use primrow_scene::{LocatorSet, Notice, Observer, Path, SceneView, Token};

use crate::managers::is_only_moved;
use crate::prims::Node;
use crate::{Gprim, PrimInfo, Prims, Transform, Visibility, geometry};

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
            is_only_moved,
        }
    }

    /// Finds the prim's entity and type. That misses the cache, so it is left to the threads.
    #[inline]
    pub(crate) fn look_up(&mut self, prims: &Prims) {
        match prims.tree.get(self.path) {
            Some(node) => (self.entity, self.kind) = (node.entity, node.kind),
            None => self.managers = 0,
        }
    }
}

/// What a stream of notices comes to.
#[derive(Default)]
pub(crate) struct Folded {
    pub(crate) pending: Vec<Pending>,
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
        let (folded, dirtied, moved, unverified) = Default::default();
        Self { prims, folded, dirtied, moved, unverified }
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
                self.folded.pending.reserve(prims.len());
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

    /// Spawns the new prims, and says what is left to pull and to despawn.
    pub(crate) fn finish(mut self, scene: &dyn SceneView, world: &mut World) -> Folded {
        for root in std::mem::take(&mut self.unverified) {
            self.verify(scene, root);
        }

        self.merge_dirtied();

        // A prim that was removed after it was marked has left a stale entry behind.
        let mut place = 0;
        self.folded.pending.retain_mut(|pending| {
            let node = self.prims.tree.get_mut(pending.path).filter(|node| node.pending == place);
            place += 1;
            let Some(node) = node else { return false };
            node.pending = Node::NOT_PENDING;
            pending.kind = node.kind;
            pending.is_new = node.entity == Entity::PLACEHOLDER;
            true
        });

        for path in std::mem::take(&mut self.moved) {
            let Some(entity) = self.prims.entity(path) else { continue };
            self.prims.bind(path, entity);
            if let Some(mut info) = world.get_mut::<PrimInfo>(entity) {
                info.path = path;
            }
        }
        self.spawn(world, false, |info| (info, Transform::default(), Visibility::default()));
        self.spawn(world, true, |info| {
            (info, Transform::default(), Visibility::default(), Gprim::default())
        });
        let pending = |(path, managers, is_only_moved)| Pending::new(path, managers, is_only_moved);
        self.folded.pending.extend(self.dirtied.into_iter().map(pending));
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
        if !self.folded.pending.is_empty() {
            let is_unmarked = |node: &Node| node.pending == Node::NOT_PENDING;
            self.dirtied.retain(|&(path, ..)| self.prims.tree.get(path).is_some_and(is_unmarked));
        }
    }

    /// Spawns whole bundles, so that the built-in managers move no entity between archetypes.
    fn spawn<B>(&mut self, world: &mut World, gprims: bool, bundle: impl Fn(PrimInfo) -> B)
    where
        B: bevy_ecs::bundle::Bundle<Effect: bevy_ecs::bundle::NoBundleEffect>,
    {
        let is_due = |p: &&Pending| p.is_new && geometry::KINDS.contains(&p.kind) == gprims;
        let due: Vec<&Pending> = self.folded.pending.iter().filter(is_due).collect();
        if due.is_empty() {
            return;
        }
        let bundles = due.iter().map(|p| bundle(PrimInfo { path: p.path, kind: p.kind }));
        let entities: Vec<Entity> = world.spawn_batch(bundles).collect();
        for (pending, entity) in due.into_iter().zip(entities) {
            self.prims.bind(pending.path, entity);
        }
    }

    /// Has every manager read the prim at `path`.
    #[inline]
    fn mark(&mut self, path: Path) {
        let node = self.prims.tree.get_mut(path).filter(|node| node.pending == Node::NOT_PENDING);
        let Some(node) = node else { return };
        node.pending = self.folded.pending.len() as u32;
        self.folded.pending.push(Pending::new(path, ManagerSet::MAX, false));
    }

    fn add(&mut self, path: Path, kind: Token) {
        match self.prims.tree.get_mut(path) {
            Some(node) if node.kind == kind => {}
            Some(node) => {
                let old = std::mem::replace(node, Node::new(kind));
                self.folded.retire(path, &old);
            }
            None => return self.insert(path, Node::new(kind)),
        }
        self.mark(path);
    }

    fn insert(&mut self, path: Path, node: Node) {
        let mut ancestors = Vec::new();
        self.prims.tree.insert(path, node, |ancestor| {
            ancestors.push(ancestor);
            Node::new(Token::EMPTY)
        });
        for path in ancestors.into_iter().chain([path]) {
            self.mark(path);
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
            self.insert(new, Node { pending: Node::NOT_PENDING, ..node });
        }
    }

    /// Makes the tree at and beneath `root` the scene's, and marks all of it.
    fn verify(&mut self, scene: &dyn SceneView, root: Path) {
        let known: Vec<Path> = self.prims.subtree(root).collect();
        for path in known.into_iter().filter(|&path| scene.prim(path).is_none()) {
            self.remove(path);
        }
        let paths = scene.subtree(root);
        self.folded.pending.reserve(paths.len());
        for paths in paths.chunks(1024) {
            for (&path, prim) in paths.iter().zip(scene.prims(paths)) {
                self.add(path, prim.map_or(Token::EMPTY, |prim| prim.kind));
            }
        }
    }
}

impl Folded {
    fn retire(&mut self, path: Path, node: &Node) {
        if node.entity != Entity::PLACEHOLDER {
            self.removed.push(node.entity);
            self.vacated.push(path);
        }
    }
}
