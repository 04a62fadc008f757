//! Local transforms, and the world transforms that follow from them.

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use glam::{DAffine3, DMat4};
use primrow_scene::DataSource;
use primrow_scene::read::transform::{fits_single_precision, resets_stack};
use primrow_scene::schema::prim::{RESET_XFORM_STACK, XFORM};

use crate::columns::Columns;
use crate::inherit::pass_down;
use crate::{Apply, Interest, Manager, Payload, Priority, Pull, Signature};

/// Where a prim stands. Every prim has one.
#[derive(Component, Clone, Debug, Default)]
pub struct Transform {
    world: DAffine3,
    local: DAffine3,
    resets: bool,
    is_sampled: bool,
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
    fits_single_precision(&matrix).then(|| DAffine3::from_mat4(matrix))
}

pub(crate) struct Row {
    /// Its world transform holds unless an ancestor moves in this batch too.
    transform: Transform,
    has_children: bool,
    is_retyped: bool,
}

/// A prim is placed as it is pulled. Only what lies beneath a prim that moved takes a walk.
#[derive(Default)]
pub(crate) struct Transforms {
    /// The prims of this batch whose children have to follow.
    tops: Vec<Entity>,
    columns: Columns<Transform>,
}

impl Transform {
    #[inline]
    fn place_in(&mut self, parent: &Self) {
        self.world = if self.resets { self.local } else { parent.world * self.local };
    }

    /// Whether nothing beneath can tell the two apart. Deformers read other times too, so samples
    /// that agree now don't count.
    fn is_same_as(&self, other: &Self) -> bool {
        let bits = |it: &Self| [it.world, it.local].map(|it| it.to_cols_array().map(f64::to_bits));
        !self.is_sampled
            && !other.is_sampled
            && self.resets == other.resets
            && bits(self) == bits(other)
    }
}

impl Manager for Transforms {
    type Row = Row;

    fn interest(&self) -> Interest {
        Interest::new(Priority::TRANSFORMS, [XFORM.locator(), RESET_XFORM_STACK.locator()])
            .without_world()
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Row>) {
        // Scattered prims miss the cache at every step. With a loop for each, the misses overlap.
        let parents = pull.gather(|prim| prim.path.parent());
        let sources = pull.gather(|prim| prim.data.source(XFORM));
        let matrices: Vec<_> = sources.iter().map(|&source| source?.get_at::<DMat4>(0.0)).collect();

        let mut above = (None, Transform::default());
        for (index, prim) in pull.prims().enumerate() {
            let local = matrices[index].map_or(Some(DAffine3::IDENTITY), usable);
            if local.is_none() {
                pull.warn(prim.path, "the transform is not finite, and is ignored");
            }
            if parents[index] != above.0 {
                above = (parents[index], pull.component(parents[index]));
            }

            let local = local.unwrap_or_default();
            let resets = resets_stack(prim.data);
            let is_sampled = matches!(sources[index], Some(DataSource::Sampled(_)));
            let mut transform = Transform { world: local, local, resets, is_sampled };
            transform.place_in(&above.1);
            let has_children = pull.tree.has_children(prim.path);
            payload.push(prim.entity, Row { transform, has_children, is_retyped: prim.is_retyped });
        }
    }

    fn apply(&mut self, payload: Payload<Row>, cx: &mut Apply<'_>) {
        self.apply_all(vec![payload], cx);
    }

    fn apply_all(&mut self, payloads: Vec<Payload<Row>>, cx: &mut Apply<'_>) {
        // Children are placed in their parent as it stood, be they old or pulled along with it.
        let write = |entity, row: Row, own: &mut Transform, tops: &mut Vec<Entity>| {
            if row.has_children && (row.is_retyped || !own.is_same_as(&row.transform)) {
                tops.push(entity);
            }
            *own = row.transform;
            true
        };
        let bits = Signature::LOCAL_TRANSFORM | Signature::TRANSFORM;
        let tops =
            cx.report_beside(payloads, bits, |world, rows| self.columns.write(world, rows, write));
        self.tops.extend(tops.into_iter().flatten());
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        let tops = std::mem::take(&mut self.tops);
        pass_down(&mut self.columns, tops, Signature::TRANSFORM, cx, |own, parent| {
            own.place_in(parent);
            true
        });
    }
}
