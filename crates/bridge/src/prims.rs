//! The two-way map between paths and entities.

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use primrow_scene::{Path, PathTree, Token};

use crate::tasks::TASK;

/// Which prim an entity stands for.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrimInfo {
    /// The prim's path.
    pub path: Path,
    /// Its type. A prim that changes type gets a new entity.
    pub kind: Token,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    /// A placeholder from when the prim is first heard of until the batch spawns it.
    pub(crate) entity: Entity,
    pub(crate) kind: Token,
    /// From its notice until it is bound, the prim's place among those that were added.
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

    #[inline]
    pub(crate) fn has_children(&self, path: Path) -> bool {
        self.tree.children(path).next().is_some()
    }

    /// Gives the prim at `path` its entity, and takes away its mark.
    #[inline]
    pub(crate) fn bind(&mut self, path: Path, entity: Entity) {
        let index = entity.index_u32() as usize;
        if index >= self.paths.len() {
            // Spare entries do no harm, since `path` checks what it finds.
            self.paths.resize((index + 1).next_multiple_of(TASK), Path::ROOT);
        }
        self.paths[index] = path;
        if let Some(node) = self.tree.get_mut(path) {
            node.entity = entity;
            node.pending = Node::NOT_PENDING;
        }
    }

    /// The paths of entities that are known to be prims.
    pub(crate) fn paths_of(&self, entities: impl Iterator<Item = Entity>) -> Vec<Path> {
        entities.map(|entity| self.paths[entity.index_u32() as usize]).collect()
    }
}
