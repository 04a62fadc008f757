//! Dense, dirty-tracked sets of entities, gated by signature.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::{DirtySet, Signature};

const NO_SLOT: u32 = u32::MAX;

/// Entities that one parallel task looks up. Scattered ones miss the cache, at some 15 ns each.
const TASK: usize = 1024;

/// Names a [`Group`] of one bridge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupId(pub(crate) usize);

/// The entities that have all of some bits, each in a dense slot.
///
/// A slot is dirty when its entity joined, was reported with a bit that the group watches, or
/// moved there to fill a gap. Slots move, so never store one across batches.
#[derive(Debug)]
pub struct Group {
    requires: Signature,
    watches: Signature,
    entities: Vec<Entity>,
    /// By entity index.
    slots: Vec<u32>,
    dirty: DirtySet,
    left: Vec<Entity>,
}

impl Group {
    /// The members, by slot.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The slot of a member.
    pub fn slot(&self, entity: Entity) -> Option<u32> {
        let slot = *self.slots.get(entity.index_u32() as usize)?;
        (self.entities.get(slot as usize) == Some(&entity)).then_some(slot)
    }

    /// The dirty slots. Those past the end no longer matter.
    pub fn dirty(&self) -> &DirtySet {
        &self.dirty
    }

    /// The members in dirty slots.
    pub fn dirty_entities(&self) -> impl Iterator<Item = Entity> {
        let slots = self.dirty.ranges(self.entities.len() as u32).into_iter().flatten();
        slots.map(|slot| self.entities[slot as usize])
    }

    /// Those who left since the dirty set was cleared. Handle them first: one may have come back.
    pub fn left(&self) -> &[Entity] {
        &self.left
    }

    /// Dirties the members among `entities`.
    fn touch(&mut self, entities: &[Entity]) {
        let slot = |entity: &Entity| self.slots.get(entity.index_u32() as usize).copied();
        let slots: Vec<u32> =
            entities.par_iter().with_min_len(TASK).map(|e| slot(e).unwrap_or(NO_SLOT)).collect();
        slots.into_iter().filter(|&slot| slot != NO_SLOT).for_each(|slot| self.dirty.insert(slot));
    }

    #[inline]
    fn update(&mut self, entity: Entity, belongs: bool, is_watched: bool) {
        let index = entity.index_u32() as usize;
        match (self.slots.get(index).copied().unwrap_or(NO_SLOT), belongs) {
            (NO_SLOT, false) => {}
            (NO_SLOT, true) => {
                if index >= self.slots.len() {
                    self.slots.resize(index + 1, NO_SLOT);
                }
                self.slots[index] = self.entities.len() as u32;
                self.dirty.insert(self.entities.len() as u32);
                self.entities.push(entity);
            }
            (slot, true) if is_watched => self.dirty.insert(slot),
            (_, true) => {}
            (slot, false) => {
                self.entities.swap_remove(slot as usize);
                self.slots[index] = NO_SLOT;
                self.left.push(entity);
                if let Some(moved) = self.entities.get(slot as usize) {
                    self.slots[moved.index_u32() as usize] = slot;
                    self.dirty.insert(slot);
                }
            }
        }
    }
}

/// Every entity's signature, and the groups that they gate.
pub(crate) struct Groups {
    groups: Vec<Group>,
    /// By entity index, a place in `signatures`: a million prims have a handful between them.
    classes: Vec<u32>,
    signatures: Vec<Signature>,
    class_of: HashMap<Signature, u32>,
}

impl Groups {
    pub(crate) fn new() -> Self {
        Self {
            groups: Vec::new(),
            classes: Vec::new(),
            signatures: vec![Signature::NONE],
            class_of: [(Signature::NONE, 0)].into_iter().collect(),
        }
    }

    /// Adds a group, and admits those of `present` that qualify.
    pub(crate) fn add(
        &mut self,
        requires: Signature,
        watches: Signature,
        present: impl Iterator<Item = Entity>,
    ) -> GroupId {
        // Every prim has a transform, and a group must require something for anyone to leave it.
        let requires = if requires == Signature::NONE { Signature::TRANSFORM } else { requires };
        let (entities, slots, dirty, left) = Default::default();
        let mut group = Group { requires, watches, entities, slots, dirty, left };
        for entity in present {
            group.update(entity, self.signature(entity).contains(requires), true);
        }
        self.groups.push(group);
        GroupId(self.groups.len() - 1)
    }

    pub(crate) fn get(&self, id: GroupId) -> &Group {
        &self.groups[id.0]
    }

    pub(crate) fn signature(&self, entity: Entity) -> Signature {
        self.signatures[self.class_index(entity) as usize]
    }

    /// Gives `entities` these bits, or takes them away, and tells the groups concerned.
    pub(crate) fn report(&mut self, entities: &[Entity], bits: Signature, held: bool) {
        if self.leaves_signatures(entities, bits, held) {
            let watchers = self.groups.iter_mut().filter(|group| group.watches.intersects(bits));
            return watchers.for_each(|group| group.touch(entities));
        }
        let Some(last) = entities.iter().map(|entity| entity.index_u32() as usize).max() else {
            return;
        };
        if last >= self.classes.len() {
            self.classes.resize(last + 1, 0);
        }

        let mut step = (u32::MAX, 0);
        for entity in entities {
            let class = self.classes[entity.index_u32() as usize];
            if class != step.0 {
                let old = self.signatures[class as usize];
                step = (class, self.class(if held { old | bits } else { old.without(bits) }));
            }
            self.classes[entity.index_u32() as usize] = step.1;
        }

        for group in &mut self.groups {
            let is_watched = group.watches.intersects(bits);
            if !is_watched && !group.requires.intersects(bits) {
                continue;
            }
            let mut verdict = (u32::MAX, false);
            for &entity in entities {
                let class = self.classes[entity.index_u32() as usize];
                if class != verdict.0 {
                    verdict = (class, self.signatures[class as usize].contains(group.requires));
                }
                group.update(entity, verdict.1, is_watched);
            }
        }
    }

    pub(crate) fn dirty_everything(&mut self) {
        self.groups.iter_mut().for_each(|group| group.dirty.insert_all());
    }

    pub(crate) fn clear_dirty(&mut self) {
        for group in &mut self.groups {
            group.dirty.clear();
            group.left = Vec::new();
        }
    }

    /// Whether a report changes values only, as most do. Then nobody joins or leaves a group.
    fn leaves_signatures(&self, entities: &[Entity], bits: Signature, held: bool) -> bool {
        let is_left = |class: u32| match self.signatures[class as usize] {
            signature if held => signature.contains(bits),
            signature => !signature.intersects(bits),
        };
        entities.par_chunks(2 * TASK).all(|entities| {
            let mut last = None;
            let mut classes = entities.iter().map(|&entity| self.class_index(entity));
            classes.all(|class| last.replace(class) == Some(class) || is_left(class))
        })
    }

    #[inline]
    fn class_index(&self, entity: Entity) -> u32 {
        self.classes.get(entity.index_u32() as usize).copied().unwrap_or(0)
    }

    fn class(&mut self, signature: Signature) -> u32 {
        *self.class_of.entry(signature).or_insert_with(|| {
            self.signatures.push(signature);
            self.signatures.len() as u32 - 1
        })
    }
}
