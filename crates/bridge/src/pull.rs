//! What a manager sees while it reads the scene.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Display;

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use primrow_scene::{Container, Path, Prim, SceneView, Token};

use crate::Prims;
use crate::observer::{ManagerSet, Pending};

/// One prim to read.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PulledPrim<'a> {
    /// The prim's entity.
    pub entity: Entity,
    /// Its path.
    pub path: Path,
    /// Its type.
    pub kind: Token,
    /// Its data.
    pub data: &'a Container,
    /// Whether the entity was spawned for this batch, and so holds nothing of yours.
    pub is_new: bool,
    pub(crate) is_retyped: bool,
    pub(crate) is_only_moved: bool,
}

/// One run of prims for a manager to read.
pub struct Pull<'a> {
    /// The whole scene, in the state that all of this batch sees.
    pub scene: &'a dyn SceneView,
    /// The world as the last batch left it.
    pub world: &'a World,
    pub(crate) tree: &'a Prims,
    pub(crate) pending: &'a [Pending],
    pub(crate) prims: &'a [Cow<'a, Prim>],
    pub(crate) manager: ManagerSet,
    pub(crate) warnings: RefCell<Vec<(Path, String)>>,
}

impl<'a> Pull<'a> {
    /// The prims that were added, or dirtied where the manager has an interest.
    #[inline]
    pub fn prims(&self) -> impl Iterator<Item = PulledPrim<'a>> + use<'a> {
        let manager = self.manager;
        let wanted =
            self.pending.iter().zip(self.prims).filter(move |e| e.0.managers & manager != 0);
        wanted.map(|(pending, prim)| PulledPrim {
            entity: pending.entity,
            path: pending.path,
            kind: pending.kind,
            data: &prim.data,
            is_new: pending.is_new,
            is_retyped: pending.is_retyped,
            is_only_moved: pending.is_only_moved,
        })
    }

    /// Says what is wrong with a prim. The warning stands until the manager reads it again.
    pub fn warn(&self, path: Path, message: impl Display) {
        self.warnings.borrow_mut().push((path, message.to_string()));
    }

    /// What `read` gives for each of the [prims](Self::prims).
    #[inline]
    pub(crate) fn gather<T>(&self, read: impl Fn(PulledPrim<'a>) -> T) -> Vec<T> {
        let mut all = Vec::with_capacity(self.pending.len());
        self.prims().for_each(|prim| all.push(read(prim)));
        all
    }

    /// The component of the prim at `path`, as the last batch left it. A new prim has the default.
    pub(crate) fn component<C: Component + Clone + Default>(&self, path: Option<Path>) -> C {
        let known = path.and_then(|path| self.world.get::<C>(self.tree.entity(path)?));
        known.cloned().unwrap_or_default()
    }

    pub(crate) fn len(&self) -> usize {
        self.prims().count()
    }
}
