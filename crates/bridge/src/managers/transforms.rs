//! Local transforms, and the world transforms that follow from them.

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use glam::{DAffine3, DMat4};
use primrow_scene::schema::prim::{RESET_XFORM_STACK, XFORM};

use crate::columns::Columns;
use crate::query::KeptQuery;
use crate::{Apply, DirtySet, Interest, Manager, Payload, Priority, Pull, Signature};

/// Where a prim stands. Every prim has one.
#[derive(Component, Clone, Debug, Default)]
pub struct Transform {
    world: DAffine3,
    local: DAffine3,
    resets: bool,
}

impl Transform {
    /// From the prim's space to the world's. Inside a prototype, this leaves out the instances.
    #[inline]
    pub fn world(&self) -> &DAffine3 {
        &self.world
    }

    /// From the prim's space to its parent's, or to the world's if it [resets](Self::resets).
    pub fn local(&self) -> &DAffine3 {
        &self.local
    }

    /// Whether the parent's transform plays no part.
    pub fn resets(&self) -> bool {
        self.resets
    }
}

/// The affine part of `matrix`, if single precision can hold it.
#[inline]
pub(super) fn usable(matrix: DMat4) -> Option<DAffine3> {
    let fits = |all: bool, value: &f64| all & (value.abs() <= f64::from(f32::MAX));
    matrix.to_cols_array().iter().fold(true, fits).then(|| DAffine3::from_mat4(matrix))
}

/// The most rows that wait to be written, so that a load frees its payloads as it goes.
const ROUND: usize = 1 << 16;

pub(super) struct Row {
    /// Its world transform holds unless an ancestor moves in this batch too.
    transform: Transform,
    has_children: bool,
}

/// A leaf is placed as it is pulled. Only what lies beneath a prim that moved takes a walk.
#[derive(Default)]
pub(super) struct Transforms {
    pulled: Vec<Payload<Row>>,
    /// The prims with children among those.
    tops: Vec<Entity>,
    seen: DirtySet,
    columns: Columns<Transform>,
    query: KeptQuery<&'static mut Transform>,
}

impl Transform {
    #[inline]
    fn place_in(&mut self, parent: &DAffine3) {
        self.world = if self.resets { self.local } else { *parent * self.local };
    }
}

impl Manager for Transforms {
    type Row = Row;

    fn interest(&self) -> Interest {
        Interest::new(Priority::TRANSFORMS, [XFORM.locator(), RESET_XFORM_STACK.locator()])
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Row>) {
        // Scattered prims miss the cache at every step. With a loop for each, the misses overlap.
        let parents = pull.gather(|prim| prim.path.parent());
        let sources = pull.gather(|prim| prim.data.source(XFORM));
        let matrices: Vec<_> = sources.iter().map(|&source| source?.get_at::<DMat4>(0.0)).collect();

        let mut above = (None, DAffine3::IDENTITY);
        for ((prim, parent), &matrix) in pull.prims().zip(parents).zip(&matrices) {
            let local = matrix.map_or(Some(DAffine3::IDENTITY), usable);
            if local.is_none() {
                pull.warn(prim.path, "the transform is not finite, and is ignored");
            }
            if parent != above.0 {
                let known = parent.and_then(|parent| pull.world.get(pull.tree.entity(parent)?));
                above = (parent, known.map_or(DAffine3::IDENTITY, |known: &Transform| known.world));
            }

            let resets = prim.data.get(RESET_XFORM_STACK) == Some(true);
            let local = local.unwrap_or_default();
            let mut transform = Transform { world: local, local, resets };
            transform.place_in(&above.1);
            let has_children = pull.tree.children(prim.path).next().is_some();
            payload.push(prim.entity, Row { transform, has_children });
        }
    }

    fn apply(&mut self, payload: Payload<Row>, cx: &mut Apply<'_>) {
        self.pulled.push(payload);
        if self.waiting() >= ROUND {
            self.write(cx);
        }
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        if !self.pulled.is_empty() {
            self.write(cx);
        }
        if !self.tops.is_empty() {
            self.walk(cx);
        }
    }
}

impl Transforms {
    fn waiting(&self) -> usize {
        self.pulled.iter().map(Payload::len).sum()
    }

    fn write(&mut self, cx: &mut Apply<'_>) {
        let mut entities = Vec::with_capacity(self.waiting());
        self.pulled.iter().for_each(|payload| entities.extend(payload.entities()));

        let bits = Signature::LOCAL_TRANSFORM | Signature::TRANSFORM;
        self.tops.extend(cx.report_beside(entities, bits, |world| {
            self.columns.write(world, &self.pulled, |row, transform| {
                transform.clone_from(&row.transform);
                row.has_children
            })
        }));
        self.pulled.clear();
    }

    fn walk(&mut self, cx: &mut Apply<'_>) {
        let tops = cx.prims.paths_of(self.tops.drain(..));
        let (mut transforms, mut moved) = (self.query.over(cx.world), Vec::new());
        let mut above = (None, DAffine3::IDENTITY);
        cx.prims.top_down(tops, &mut self.seen, |entity, parent| {
            if parent != above.0 {
                let transform = parent.and_then(|parent| transforms.get(parent).ok());
                above = (parent, transform.map_or(DAffine3::IDENTITY, |parent| parent.world));
            }
            if let Ok(mut own) = transforms.get_mut(entity) {
                own.place_in(&above.1);
                moved.push(entity);
            }
        });
        cx.report(&moved, Signature::TRANSFORM);
    }
}
