//! The table of distinct shapes.

use std::num::NonZeroU32;
use std::sync::Arc;

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use primrow_scene::{LocatorSet, Path};

use crate::geometry::{ContentId, Shape};
use crate::{Apply, DirtySet, Gprim, Interest, Links, Manager, Payload, Priority, Pull, Signature};

/// A place among [`Shapes`]. It stays the same for as long as a prim uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShapeId(NonZeroU32);

impl ShapeId {
    /// The id with this index. Index 0 stands for no shape.
    pub fn new(index: u32) -> Option<Self> {
        NonZeroU32::new(index).map(Self)
    }

    /// The shape's row in tables by shape.
    #[inline]
    pub fn index(self) -> u32 {
        self.0.get()
    }
}

/// Marks a gprim whose points a deformer replaces. The prim gets a [`ShapeId`] of its own.
///
/// Insert, change or remove it before [`Priority::SHAPES`] settles, and report
/// [`Signature::DEFORMED`].
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Deformed {
    /// What is drawn in place of the authored shape, for a deformer that changes the topology.
    pub shape: Option<Arc<Shape>>,
    /// The prim in whose space the deformed points lie, if not this one.
    pub space: Option<Path>,
}

struct Slot {
    shape: Arc<Shape>,
    /// What finds the slot for other prims. A deformed prim's slot has none.
    key: Option<ContentId>,
    users: u32,
    predecessor: Option<ShapeId>,
}

/// The distinct shapes of all gprims, drawn or not. Equal shapes that aren't deformed are one.
pub struct Shapes {
    slots: Vec<Option<Slot>>,
    vacant: Vec<ShapeId>,
    by_content: HashMap<ContentId, ShapeId>,
    spaces: Links,
    pub(crate) dirty: DirtySet,
}

impl Default for Shapes {
    fn default() -> Self {
        let (vacant, by_content, spaces, dirty) = Default::default();
        Self { slots: vec![None], vacant, by_content, spaces, dirty }
    }
}

impl Shapes {
    /// The shape with this id, unless no prim uses the id any more.
    pub fn get(&self, id: ShapeId) -> Option<&Arc<Shape>> {
        self.slots.get(id.index() as usize)?.as_ref().map(|slot| &slot.shape)
    }

    /// The length of a table with a row for every id, and for index 0.
    pub fn table_len(&self) -> u32 {
        self.slots.len() as u32
    }

    /// The ids whose shape came, changed or went.
    pub fn dirty(&self) -> impl Iterator<Item = ShapeId> + use<> {
        self.dirty.ranges(self.table_len()).into_iter().flatten().filter_map(ShapeId::new)
    }

    /// For a dirty id: the id that its prim had when the dirty set was cleared, if any.
    pub fn predecessor(&self, id: ShapeId) -> Option<ShapeId> {
        self.slots.get(id.index() as usize)?.as_ref()?.predecessor
    }

    fn slot(&mut self, id: ShapeId) -> &mut Slot {
        self.slots[id.index() as usize].as_mut().expect("an id in use has a slot")
    }

    /// Releasing first lets a prim whose shape changes keep its id, and so its rows.
    fn exchange(
        &mut self,
        old: Option<ShapeId>,
        new: Option<&Arc<Shape>>,
        shared: bool,
    ) -> Option<ShapeId> {
        let key = new.filter(|_| shared).and_then(|shape| shape.content_id());
        if let Some(&id) = key.and_then(|key| self.by_content.get(&key)) {
            self.slot(id).users += 1;
            self.release(old);
            return Some(id);
        }
        let predecessor = match old {
            Some(old) if self.dirty.contains(old.index()) => self.predecessor(old),
            _ => old,
        };
        self.release(old);

        let slot = Some(Slot { shape: new?.clone(), key, users: 1, predecessor });
        let id = self.vacant.pop().or_else(|| {
            self.slots.push(None);
            ShapeId::new(self.table_len() - 1)
        })?;
        self.slots[id.index() as usize] = slot;
        self.by_content.extend(key.zip(Some(id)));
        self.dirty.insert(id.index());
        Some(id)
    }

    fn release(&mut self, id: Option<ShapeId>) {
        let Some(id) = id else { return };
        let slot = self.slot(id);
        slot.users -= 1;
        if slot.users == 0 {
            if let Some(key) = slot.key {
                self.by_content.remove(&key);
            }
            self.slots[id.index() as usize] = None;
            self.vacant.push(id);
            self.dirty.insert(id.index());
        }
    }

    fn assign_ids(&mut self, cx: &mut Apply<'_>) {
        let changed: Vec<Entity> = cx.changed(Signature::GEOMETRY | Signature::DEFORMED).collect();
        if changed.is_empty() {
            return;
        }
        let (mut assigned, mut lost) = (Vec::with_capacity(changed.len()), Vec::new());
        let mut query = cx.world.query::<(&mut Gprim, Option<&Deformed>)>();
        let mut gprims = query.query_mut(&mut *cx.world);

        for entity in changed {
            let Ok((mut gprim, deformed)) = gprims.get_mut(entity) else { continue };
            let drawn = deformed.and_then(|deformed| deformed.shape.as_ref()).or(gprim.shape());
            let id = self.exchange(gprim.id, drawn, deformed.is_none());
            if id != gprim.id {
                gprim.id = id;
                if id.is_some() { &mut assigned } else { &mut lost }.push(entity);
            }
        }
        cx.report(&assigned, Signature::SHAPE_ID);
        cx.report_removed(&lost, Signature::SHAPE_ID);
    }

    fn follow_spaces(&mut self, cx: &mut Apply<'_>) {
        let mut moved: Vec<Entity> = cx.changed(Signature::DEFORMED).collect();
        moved.retain(|&entity| {
            let space = cx.world.get::<Deformed>(entity).and_then(|deformed| deformed.space);
            self.spaces.set(entity, space.as_slice())
        });
        moved.extend(self.spaces.affected(cx, Signature::TRANSFORM));
        cx.report(&moved, Signature::SPACE);
    }
}

impl Manager for Shapes {
    type Row = ();

    fn interest(&self) -> Interest {
        Interest::new(Priority::SHAPES, LocatorSet::default()).only(&[])
    }

    fn pull(&self, _: &Pull<'_>, _: &mut Payload<()>) {}

    fn apply(&mut self, _: Payload<()>, _: &mut Apply<'_>) {}

    fn remove(&mut self, entities: &[Entity], cx: &mut Apply<'_>) {
        self.spaces.remove(entities);
        let mut query = cx.world.query::<&Gprim>();
        let gprims = query.query(cx.world);
        for gprim in entities.iter().filter_map(|&entity| gprims.get(entity).ok()) {
            self.release(gprim.id);
        }
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        self.assign_ids(cx);
        self.follow_spaces(cx);
    }
}
