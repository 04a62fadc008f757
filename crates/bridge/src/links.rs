//! References from prims to other prims.

use bevy_ecs::entity::Entity;
use foldhash::{HashMap, HashSet};
use primrow_scene::{Path, PathMap};
use smallvec::SmallVec;

use crate::{Apply, Signature};

/// Which entities depend on which paths: hair on its scalp, an instance on its prototype.
///
/// A link is to a path, so it holds while the prim there is missing, replaced or renamed.
#[derive(Debug, Default)]
pub struct Links {
    sources: HashMap<Entity, SmallVec<[Path; 2]>>,
    dependents: PathMap<Dependents>,
}

/// Most paths have one dependent, which is read with no second cache miss.
#[derive(Debug)]
struct Dependents {
    first: Option<Entity>,
    others: Option<Box<HashSet<Entity>>>,
}

impl Dependents {
    fn only(entity: Entity) -> Self {
        Self { first: Some(entity), others: None }
    }

    fn insert(&mut self, entity: Entity) {
        if *self.first.get_or_insert(entity) != entity {
            self.others.get_or_insert_default().insert(entity);
        }
    }

    /// Says whether any are left.
    fn remove(&mut self, entity: Entity) -> bool {
        self.first.take_if(|first| *first == entity);
        self.others.take_if(|others| others.remove(&entity) && others.is_empty());
        self.first.is_some() || self.others.is_some()
    }
}

impl Links {
    /// Makes `entity` depend on just these paths, and says whether that is a change.
    pub fn set(&mut self, entity: Entity, sources: &[Path]) -> bool {
        if self.sources(entity) == sources {
            return false;
        }
        for old in self.sources.remove(&entity).into_iter().flatten() {
            if self.dependents.get_mut(old).is_some_and(|dependents| !dependents.remove(entity)) {
                self.dependents.remove(old);
            }
        }
        for &source in sources {
            match self.dependents.get_mut(source) {
                Some(dependents) => dependents.insert(entity),
                None => _ = self.dependents.insert(source, Dependents::only(entity)),
            }
        }
        if !sources.is_empty() {
            self.sources.insert(entity, sources.into());
        }
        true
    }

    /// Drops the links of `entities`. Call it from [`Manager::remove`](crate::Manager::remove).
    pub fn remove(&mut self, entities: &[Entity]) {
        if !self.is_empty() {
            for &entity in entities {
                self.set(entity, &[]);
            }
        }
    }

    /// Whether nothing depends on anything.
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// The paths that `entity` depends on.
    pub(crate) fn sources(&self, entity: Entity) -> &[Path] {
        self.sources.get(&entity).map_or(&[], |sources| sources)
    }

    /// Those that depend on `path`, in no order.
    pub fn dependents(&self, path: Path) -> impl Iterator<Item = Entity> {
        let dependents = self.dependents.get(path).into_iter();
        dependents
            .flat_map(|all| all.first.iter().chain(all.others.as_deref().into_iter().flatten()))
            .copied()
    }

    /// Those that depend on one of [`Apply::changed_paths`], each once.
    pub fn affected(&self, cx: &Apply<'_>, bits: Signature) -> Vec<Entity> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut found: Vec<Entity> =
            cx.changed_paths(bits).flat_map(|path| self.dependents(path)).collect();
        found.sort_unstable_by_key(|entity| entity.index_u32());
        found.dedup();
        found
    }
}
