//! The table of distinct shapes.

use std::sync::Arc;

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use primrow_scene::{LocatorSet, Path};
use slab::Slab;

use crate::columns::Columns;
use crate::geometry::{ContentId, Shape};
use crate::query::KeptQuery;
use crate::tasks::{TASK, share_out};
use crate::{
    Apply, DirtySet, Gprim, Interest, Links, Manager, Payload, Priority, Pull, ShapeId, Signature,
};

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
    /// It reuses the key that was freed last, which [`exchange`](Self::exchange) relies on.
    slots: Slab<Slot>,
    /// One more than the greatest id so far.
    table_len: u32,
    by_content: HashMap<ContentId, ShapeId>,
    spaces: Links,
    pub(crate) dirty: DirtySet,
    /// By entity index. It is empty between batches, and kept to spare its allocation.
    seen: DirtySet,
    query: KeptQuery<(&'static Gprim, Option<&'static Deformed>)>,
    columns: Columns<Gprim>,
}

/// Gprims in a row that give up one id for one shape, and so are dealt with in one step.
struct Exchange<'a> {
    users: u32,
    old: Option<ShapeId>,
    new: Option<&'a Arc<Shape>>,
    /// As in [`Slot`].
    key: Option<ContentId>,
    /// What they get, once that is known.
    id: Option<ShapeId>,
}

impl<'a> Exchange<'a> {
    fn list(gprims: impl Iterator<Item = Option<(&'a Gprim, Option<&'a Deformed>)>>) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for gprim in gprims {
            let (gprim, deformed) = gprim.unzip();
            let deformed = deformed.flatten();
            let old = gprim.and_then(Gprim::shape_id);
            let new = deformed.and_then(|it| it.shape.as_ref()).or(gprim.and_then(Gprim::shape));
            let key = new.filter(|_| deformed.is_none()).and_then(|shape| shape.content_id());
            match all.last_mut() {
                Some(last) if key.is_some() && (last.old, last.key) == (old, key) => {
                    last.users += 1
                }
                _ => all.push(Self { users: 1, old, new, key, id: None }),
            }
        }
        all
    }
}

impl Default for Shapes {
    fn default() -> Self {
        Self {
            slots: Slab::new(),
            table_len: 1,
            by_content: HashMap::default(),
            spaces: Links::default(),
            dirty: DirtySet::default(),
            seen: DirtySet::default(),
            query: KeptQuery::default(),
            columns: Columns::default(),
        }
    }
}

impl Shapes {
    /// The shape with this id, unless no prim uses the id any more.
    pub fn get(&self, id: ShapeId) -> Option<&Arc<Shape>> {
        self.slots.get(id.slab_key()).map(|slot| &slot.shape)
    }

    /// The length of a table with a row for every id, and for index 0.
    pub fn table_len(&self) -> u32 {
        self.table_len
    }

    /// The ids whose shape came, changed or went.
    pub fn dirty(&self) -> impl Iterator<Item = ShapeId> + use<> {
        self.dirty.ranges(self.table_len()).into_iter().flatten().filter_map(ShapeId::new)
    }

    /// For a dirty id: the id that its prim had when the dirty set was cleared, if any.
    pub fn predecessor(&self, id: ShapeId) -> Option<ShapeId> {
        self.slots.get(id.slab_key())?.predecessor
    }

    fn slot(&mut self, id: ShapeId) -> &mut Slot {
        &mut self.slots[id.slab_key()]
    }

    /// Releasing first lets a prim whose shape changes keep its id, and so its rows.
    fn exchange(&mut self, exchange: &Exchange<'_>) -> Option<ShapeId> {
        let &Exchange { users, old, new, key, .. } = exchange;
        if let Some(&id) = key.and_then(|key| self.by_content.get(&key)) {
            self.slot(id).users += users;
            self.release(old, users);
            return Some(id);
        }
        let predecessor = match old {
            Some(old) if self.dirty.contains(old.index()) => self.predecessor(old),
            _ => old,
        };
        self.release(old, users);

        let slab_key = self.slots.insert(Slot { shape: new?.clone(), key, users, predecessor });
        let id = ShapeId::new(slab_key as u32 + 1)?;
        self.table_len = self.table_len.max(id.index() + 1);
        self.by_content.extend(key.zip(Some(id)));
        self.dirty.insert(id.index());
        Some(id)
    }

    fn release(&mut self, id: Option<ShapeId>, users: u32) {
        let Some(id) = id else { return };
        let slot = self.slot(id);
        slot.users -= users;
        if slot.users == 0 {
            if let Some(key) = slot.key {
                self.by_content.remove(&key);
            }
            self.slots.remove(id.slab_key());
            self.dirty.insert(id.index());
        }
    }

    /// The gprims whose drawn shape may have changed, each once.
    fn changed(&mut self, cx: &Apply<'_>) -> Vec<Entity> {
        let bits = Signature::GEOMETRY | Signature::DEFORMED;
        let mut changed = Vec::from_iter(cx.changes.reports(bits)).concat();
        changed.retain(|entity| {
            let is_first = !self.seen.contains(entity.index_u32());
            self.seen.insert(entity.index_u32());
            is_first
        });
        self.seen.clear();
        changed
    }

    /// Threads read and write the gprims. In between, one hands out the ids, in order.
    fn assign_ids(&mut self, cx: &mut Apply<'_>) {
        let changed = self.changed(cx);
        if changed.is_empty() {
            return;
        }
        let mut query = std::mem::take(&mut self.query);
        let gprims = query.over(cx.world);
        let mut tasks = share_out(changed.chunks(TASK).collect(), changed.len(), |entities| {
            (entities, Exchange::list(entities.iter().map(|&entity| gprims.get(entity).ok())))
        });

        for exchange in tasks.iter_mut().flat_map(|(_, exchanges)| exchanges) {
            exchange.id = self.exchange(exchange);
        }

        let payloads = share_out(tasks, changed.len(), |(entities, exchanges)| {
            let mut payload = Payload::with_capacity(entities.len());
            let each = exchanges.iter().flat_map(|it| std::iter::repeat_n(it, it.users as usize));
            for (&entity, exchange) in entities.iter().zip(each).filter(|(_, it)| it.id != it.old) {
                payload.push(entity, exchange.id);
            }
            payload
        });
        self.query = query;
        let write = |entity, id: Option<_>, gprim: &mut Gprim, by_id: &mut [Vec<Entity>; 2]| {
            gprim.id = id;
            by_id[usize::from(id.is_some())].push(entity);
            true
        };
        let by_id = self.columns.write(cx.world, payloads, write);
        cx.record_split(by_id, Signature::SHAPE_ID);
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
        let gprims = self.query.over(cx.world);
        let id = |&entity| gprims.get(entity).ok()?.0.id;
        let ids: Vec<ShapeId> = entities.iter().filter_map(id).collect();
        for run in ids.chunk_by(PartialEq::eq) {
            self.release(Some(run[0]), run.len() as u32);
        }
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        self.assign_ids(cx);
        self.follow_spaces(cx);
    }
}
