//! Dense, dirty-tracked sets of entities, gated by signature.

use std::sync::atomic::{AtomicU32, Ordering};

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::tasks::{TASK, share_out};
use crate::{DirtySet, Signature};

const NO_SLOT: u32 = u32::MAX;

/// Names a [`Group`] of one bridge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupId(pub(crate) usize);

/// The entities that have all of some bits, each in a dense slot.
///
/// A slot is dirty when its entity joined, was reported with a bit that the group watches, or
/// moved there to fill a free slot. Slots move, so never store one across batches.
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

    /// Dirties the members among `tasks`, which have `rows` entities between them.
    fn touch(&mut self, tasks: &[&[Entity]], rows: usize) {
        if self.entities.is_empty() {
            return;
        }
        let slot = |entity: &Entity| self.slots.get(entity.index_u32() as usize).copied();
        let slots = share_out(tasks.to_vec(), rows, |entities| {
            Vec::from_iter(entities.iter().map(|entity| slot(entity).unwrap_or(NO_SLOT)))
        });
        let members = slots.into_iter().flatten().filter(|&slot| slot != NO_SLOT);
        members.for_each(|slot| self.dirty.insert(slot));
    }

    #[inline]
    fn update(&mut self, entity: Entity, belongs: bool, is_watched: bool) {
        let index = entity.index_u32() as usize;
        match (self.slots.get(index).copied().unwrap_or(NO_SLOT), belongs) {
            (NO_SLOT, false) => {}
            (NO_SLOT, true) => {
                if index >= self.slots.len() {
                    self.slots.resize((index + 1).next_multiple_of(TASK), NO_SLOT);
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
    /// Threads change them only within a report, which joins them before it reads any.
    classes: Vec<AtomicU32>,
    signatures: Vec<Signature>,
    class_of: HashMap<Signature, u32>,
}

/// What some reported entities have in common.
#[derive(Default)]
struct Survey {
    /// One more than their greatest index.
    end: usize,
    /// Their classes, each once.
    classes: SmallVec<[u32; 4]>,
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
        let mut group = Group {
            requires,
            watches,
            entities: Vec::new(),
            slots: Vec::new(),
            dirty: DirtySet::default(),
            left: Vec::new(),
        };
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

    /// Gives the entities in `lists` these bits, or takes them away, and tells the groups concerned.
    pub(crate) fn report(&mut self, lists: &[Vec<Entity>], bits: Signature, held: bool) {
        let tasks: Vec<&[Entity]> = lists.iter().flat_map(|list| list.chunks(TASK)).collect();
        let rows = lists.iter().map(Vec::len).sum();

        let mut end = 0;
        let mut moves = HashMap::default();
        // Every bit that any of them had or has.
        let mut any = Signature::NONE;
        for survey in share_out(tasks.clone(), rows, |entities| self.survey(entities)) {
            end = survey.end.max(end);
            for class in survey.classes {
                let old = self.signatures[class as usize];
                let new = if held { old | bits } else { old.without(bits) };
                any |= old | new;
                if new != old {
                    moves.entry(class).or_insert_with(|| self.class(new));
                }
            }
        }
        // Most reports change values only. Then nobody joins or leaves a group.
        if moves.is_empty() {
            let watchers = self.groups.iter_mut().filter(|group| group.watches.intersects(bits));
            return watchers.for_each(|group| group.touch(&tasks, rows));
        }

        self.classes.resize_with(self.classes.len().max(end), AtomicU32::default);
        share_out(tasks, rows, |entities| self.reclassify(entities, &moves));

        for group in self.groups.iter_mut().filter(|group| any.contains(group.requires)) {
            let is_watched = group.watches.intersects(bits);
            if !is_watched && !group.requires.intersects(bits) {
                continue;
            }
            let mut verdict = (u32::MAX, false);
            for &entity in lists.iter().flatten() {
                let class = *self.classes[entity.index_u32() as usize].get_mut();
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

    fn survey(&self, entities: &[Entity]) -> Survey {
        let mut survey = Survey::default();
        let mut last = None;
        for &entity in entities {
            survey.end = survey.end.max(entity.index_u32() as usize + 1);
            let class = self.class_index(entity);
            if last.replace(class) != Some(class) && !survey.classes.contains(&class) {
                survey.classes.push(class);
            }
        }
        survey
    }

    /// No class that `moves` leads to moves on, so an entity may be listed twice.
    fn reclassify(&self, entities: &[Entity], moves: &HashMap<u32, u32>) {
        let mut step = (u32::MAX, 0);
        for entity in entities {
            let class = &self.classes[entity.index_u32() as usize];
            let old = class.load(Ordering::Relaxed);
            if old != step.0 {
                step = (old, moves.get(&old).copied().unwrap_or(old));
            }
            class.store(step.1, Ordering::Relaxed);
        }
    }

    #[inline]
    fn class_index(&self, entity: Entity) -> u32 {
        let class = self.classes.get(entity.index_u32() as usize);
        class.map_or(0, |class| class.load(Ordering::Relaxed))
    }

    fn class(&mut self, signature: Signature) -> u32 {
        *self.class_of.entry(signature).or_insert_with(|| {
            self.signatures.push(signature);
            self.signatures.len() as u32 - 1
        })
    }
}
