//! What each gprim looks like, as authored.

use std::sync::Arc;

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use primrow_scene::Token;

use crate::columns::Columns;
use crate::geometry::{self, LOCATORS, SeenByAll, Shape, ShapeReader};
use crate::{Apply, Interest, Manager, Payload, Priority, Pull, ShapeId, Signature, Tint};

/// A mesh, curves, points or an implicit shape.
#[derive(Component, Clone, Debug, Default)]
pub struct Gprim {
    pub(super) shape: Option<Arc<Shape>>,
    pub(super) id: Option<ShapeId>,
    tint: Tint,
    /// Whether it is NURBS that a weight map is measured on, and so has no shape.
    pub(super) is_driver: bool,
}

impl Gprim {
    /// The authored geometry, unless it is empty or unusable.
    pub fn shape(&self) -> Option<&Arc<Shape>> {
        self.shape.as_ref()
    }

    /// The place of the drawn geometry among [`Shapes`](crate::Shapes).
    #[inline]
    pub fn shape_id(&self) -> Option<ShapeId> {
        self.id
    }

    /// The constant display colour and opacity.
    #[inline]
    pub fn tint(&self) -> Tint {
        self.tint
    }
}

#[derive(Default)]
pub(crate) struct Gprims {
    columns: Columns<Gprim>,
    pub(crate) kept_primvars: Vec<Token>,
    /// In the batch that is being pulled.
    seen: SeenByAll,
}

/// The gprims that changed, by how.
#[derive(Default)]
struct Changed {
    tinted: Vec<Entity>,
    reshaped: Vec<Entity>,
    emptied: Vec<Entity>,
    rebound: Vec<Entity>,
}

impl Gprim {
    /// Takes over what was read, notes what differs, and says whether anything does.
    fn update(&mut self, entity: Entity, (shape, tint): Row, changed: &mut Changed) -> bool {
        let is_tinted = std::mem::replace(&mut self.tint, tint) != tint;
        if is_tinted {
            changed.tinted.push(entity);
        }
        if self.shape == shape {
            return is_tinted;
        }
        let [old, new] = [&self.shape, &shape].map(|it| it.iter().flat_map(|it| it.materials()));
        if old.ne(new) {
            changed.rebound.push(entity);
        }
        if shape.is_some() { &mut changed.reshaped } else { &mut changed.emptied }.push(entity);
        self.shape = shape;
        true
    }
}

type Row = (Option<Arc<Shape>>, Tint);

impl Manager for Gprims {
    type Row = Row;

    fn interest(&self) -> Interest {
        Interest::new(Priority::GEOMETRY, LOCATORS).only(geometry::KINDS).without_world()
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Self::Row>) {
        let kept = self.kept_primvars.iter().copied();
        let mut reader = ShapeReader::new(pull.scene).keeping(kept).sharing(&self.seen);
        for prim in pull.prims() {
            let known = if prim.is_new { None } else { pull.world.get::<Gprim>(prim.entity) };
            if known.is_some_and(|gprim| gprim.is_driver) {
                payload.push(prim.entity, (None, Tint::default()));
                continue;
            }
            let previous = known.and_then(|gprim| gprim.shape.as_deref());
            let read = reader.read_change(prim.kind, prim.data, previous, prim.is_only_moved);
            read.problems.iter().for_each(|problem| pull.warn(prim.path, problem));
            payload.push(prim.entity, (read.shape, read.tint));
        }
    }

    fn apply(&mut self, payload: Payload<Self::Row>, cx: &mut Apply<'_>) {
        self.apply_all(vec![payload], cx);
    }

    fn apply_all(&mut self, payloads: Vec<Payload<Row>>, cx: &mut Apply<'_>) {
        self.seen = SeenByAll::default();
        let write = |entity, row, gprim: &mut Gprim, to: &mut _| gprim.update(entity, row, to);
        let mut all = self.columns.write(cx.world, payloads, write);
        let mut record = |list: fn(&mut Changed) -> &mut Vec<Entity>, bits, held| {
            cx.record(all.iter_mut().map(list).map(std::mem::take), bits, held);
        };
        record(|changed| &mut changed.tinted, Signature::TINT, true);
        record(|changed| &mut changed.reshaped, Signature::GEOMETRY, true);
        record(|changed| &mut changed.emptied, Signature::GEOMETRY, false);
        record(|changed| &mut changed.rebound, Signature::BINDING, true);
    }
}
