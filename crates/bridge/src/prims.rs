//! The two-way map between paths and entities.

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use primrow_scene::{Path, PathTree, Token};

use crate::DirtySet;

/// Which prim an entity stands for.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrimInfo {
    /// The prim's path.
    pub path: Path,
    /// Its type. A prim that changes type gets a new entity.
    pub kind: Token,
}

pub(crate) struct Node {
    /// A placeholder from when the prim is first heard of until the batch spawns it.
    pub(crate) entity: Entity,
    pub(crate) kind: Token,
    /// While notices are folded, the prim's place among those to pull.
    pub(crate) pending: u32,
}

impl Node {
    pub(crate) const NOT_PENDING: u32 = u32::MAX;

    pub(crate) fn new(kind: Token) -> Self {
        Self { entity: Entity::PLACEHOLDER, kind, pending: Self::NOT_PENDING }
    }
}

/// The prims that the world holds, the root among them.
pub struct Prims {
    pub(crate) tree: PathTree<Node>,
    /// By entity index.
    paths: Vec<Path>,
}

impl Prims {
    pub(crate) fn new() -> Self {
        Self { tree: PathTree::new(Node::new(Token::EMPTY)), paths: Vec::new() }
    }

    /// The number of prims beneath the root.
    pub fn count(&self) -> usize {
        self.tree.len()
    }

    /// The entity of the prim at `path`.
    #[inline]
    pub fn entity(&self, path: Path) -> Option<Entity> {
        self.tree.get(path).map(|node| node.entity).filter(|&entity| entity != Entity::PLACEHOLDER)
    }

    /// The path of the prim that `entity` stands for.
    #[inline]
    pub fn path(&self, entity: Entity) -> Option<Path> {
        let path = *self.paths.get(entity.index_u32() as usize)?;
        (self.entity(path) == Some(entity)).then_some(path)
    }

    /// The children of `path`.
    pub fn children(&self, path: Path) -> impl Iterator<Item = Path> {
        self.tree.children(path)
    }

    /// `root` and all beneath it, parents first.
    pub fn subtree(&self, root: Path) -> impl Iterator<Item = Path> {
        self.tree.subtree(root)
    }

    pub(crate) fn bind(&mut self, path: Path, entity: Entity) {
        let index = entity.index_u32() as usize;
        if index >= self.paths.len() {
            self.paths.resize(index + 1, Path::ROOT);
        }
        self.paths[index] = path;
        if let Some(node) = self.tree.get_mut(path) {
            node.entity = entity;
        }
    }

    /// The paths of entities that are known to be prims.
    pub(crate) fn paths_of(&self, entities: impl Iterator<Item = Entity>) -> Vec<Path> {
        entities.map(|entity| self.paths[entity.index_u32() as usize]).collect()
    }

    /// Visits `tops` and all beneath them once each, parents first, with the parent's entity.
    /// `seen` is scratch space, kept by the caller to spare its allocation.
    pub(crate) fn top_down(
        &self,
        mut tops: Vec<Path>,
        seen: &mut DirtySet,
        mut visit: impl FnMut(Entity, Option<Entity>),
    ) {
        tops.sort_unstable_by_key(|path| path.index());

        let mut pending = Vec::new();
        for top in tops {
            if seen.contains(top.index() as u32) {
                continue;
            }
            pending.push((top, top.parent().and_then(|parent| self.entity(parent))));
            while let Some((path, parent)) = pending.pop() {
                let Some(entity) = self.entity(path) else { continue };
                seen.insert(path.index() as u32);
                visit(entity, parent);

                let first = pending.len();
                pending.extend(self.children(path).map(|child| (child, Some(entity))));
                pending[first..].reverse();
            }
        }
        seen.clear();
    }
}
