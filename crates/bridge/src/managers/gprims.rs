//! What each gprim looks like, as authored.

use std::sync::Arc;

use bevy_ecs::component::Component;
use glam::Vec3;
use primrow_scene::schema::{curves, mesh, prim, primvars, shape};
use primrow_scene::{Locator, LocatorSet};

use crate::geometry::{self, Shape, ShapeReader};
use crate::query::KeptQuery;
use crate::{Apply, Interest, Manager, Payload, Priority, Pull, ShapeId, Signature};

/// A display colour and opacity that hold for a whole prim.
///
/// They are kept apart from its shape, so that prims which differ only in these share one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tint {
    /// Linear red, green and blue.
    pub color: Option<Vec3>,
    /// From 0 to 1.
    pub opacity: Option<f32>,
}

impl Tint {
    /// This tint with its gaps filled from `outer`.
    #[inline]
    pub(crate) fn or(self, outer: Self) -> Self {
        Self { color: self.color.or(outer.color), opacity: self.opacity.or(outer.opacity) }
    }
}

/// A mesh, curves, points or an implicit shape.
#[derive(Component, Clone, Debug, Default)]
pub struct Gprim {
    pub(super) shape: Option<Arc<Shape>>,
    pub(super) id: Option<ShapeId>,
    tint: Tint,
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

/// All that a shape and a tint are read from.
fn locators() -> [Locator; 6] {
    [
        primvars::PRIMVARS.locator(),
        mesh::MESH.locator(),
        curves::CURVES.locator(),
        shape::SHAPE.locator(),
        prim::DOUBLE_SIDED.locator(),
        prim::MATERIAL_BINDING.locator(),
    ]
}

/// Whether a notice leaves all of that alone, but for the points.
pub(crate) fn is_only_moved(dirtied: &LocatorSet) -> bool {
    let is_read = |dirty: &Locator| locators().iter().any(|read| read.intersects(*dirty));
    dirtied.iter().filter(is_read).all(|dirty| dirty == primvars::POINTS.locator())
}

#[derive(Default)]
pub(super) struct Gprims {
    query: KeptQuery<&'static mut Gprim>,
}

impl Manager for Gprims {
    type Row = (Option<Arc<Shape>>, Tint);

    fn interest(&self) -> Interest {
        Interest::new(Priority::GEOMETRY, locators()).only(geometry::KINDS)
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Self::Row>) {
        let mut reader = ShapeReader::new(pull.scene);
        for prim in pull.prims() {
            let known = if prim.is_new { None } else { pull.world.get::<Gprim>(prim.entity) };
            let previous = known.and_then(|gprim| gprim.shape.as_deref());
            let read = reader.read_change(prim.kind, prim.data, previous, prim.is_only_moved);
            read.problems.iter().for_each(|problem| pull.warn(prim.path, problem));
            payload.push(prim.entity, (read.shape, read.tint));
        }
    }

    fn apply(&mut self, payload: Payload<Self::Row>, cx: &mut Apply<'_>) {
        let (mut reshaped, mut emptied, mut tinted) = (Vec::new(), Vec::new(), Vec::new());
        let mut gprims = self.query.over(cx.world);

        for (entity, (shape, tint)) in payload {
            let Ok(mut gprim) = gprims.get_mut(entity) else { continue };
            if gprim.tint != tint {
                gprim.tint = tint;
                tinted.push(entity);
            }
            if gprim.shape != shape {
                if shape.is_some() { &mut reshaped } else { &mut emptied }.push(entity);
                gprim.shape = shape;
            }
        }
        cx.report(&tinted, Signature::TINT);
        cx.report(&reshaped, Signature::GEOMETRY);
        cx.report_removed(&emptied, Signature::GEOMETRY);
    }
}
