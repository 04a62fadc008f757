//! Shapes that were read already, for other prims that look the same.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::RwLock;
use primrow_scene::schema::{curves, mesh, nurbs, prim, primvars, shape};
use primrow_scene::{Container, DataSource, Token, Value};

use super::ShapeRead;
use super::primvar::is_tint;
use crate::Tint;

/// A mesh of fewer points is read again in about the time that a table of all threads' takes.
const LEAST_SHARED_POINTS: usize = 32;

/// One prim, and what reading it gave. Holding its data keeps the address of its points taken.
pub(super) struct Seen<'a> {
    pub kind: Token,
    pub data: Cow<'a, Container>,
    pub read: ShapeRead,
}

/// Where a prim's points are stored, which is the same for all references to one asset.
#[derive(Clone, Copy, Default)]
pub(super) struct PointsKey {
    pub address: usize,
    /// Whether they are still, and enough to look for among all threads' shapes.
    is_shared: bool,
}

impl PointsKey {
    #[inline]
    pub fn of(data: &Container) -> Self {
        match data.source(primvars::POINTS) {
            Some(DataSource::Value(Value::Vec3s(points))) => Self {
                address: points.as_ptr().addr(),
                is_shared: points.len() >= LEAST_SHARED_POINTS,
            },
            Some(DataSource::Sampled(points)) => {
                Self { address: Arc::as_ptr(points).addr(), is_shared: false }
            }
            _ => Self::default(),
        }
    }
}

/// What all threads have read of one state of a scene. The references to an asset lie anywhere in a
/// set, and would each triangulate its meshes and keep the triangles.
#[derive(Default)]
pub(crate) struct SeenByAll(RwLock<HashMap<usize, Arc<Seen<'static>>>>);

impl SeenByAll {
    pub(super) fn get(&self, key: PointsKey) -> Option<Arc<Seen<'static>>> {
        key.is_shared.then(|| self.0.read().get(&key.address).cloned())?
    }

    pub(super) fn insert(&self, key: PointsKey, seen: &Seen<'_>) {
        if key.is_shared {
            let data = Cow::Owned(Container::clone(&seen.data));
            let seen = Seen { kind: seen.kind, data, read: seen.read.clone() };
            self.0.write().insert(key.address, Arc::new(seen));
        }
    }
}

impl Seen<'_> {
    /// Whether a prim has the same shape, whatever its transform, tint and material.
    #[inline]
    pub fn matches(&self, kind: Token, data: &Container, tint: Tint) -> bool {
        let shaping = |data, tint| {
            let all = Container::container(data, primvars::PRIMVARS)
                .into_iter()
                .flat_map(Container::iter);
            all.filter(move |&(name, _)| !is_tint(tint, name))
        };
        let others = [
            mesh::MESH.name(),
            curves::CURVES.name(),
            nurbs::NURBS.name(),
            shape::SHAPE.name(),
            prim::DOUBLE_SIDED.name(),
        ];
        let minds_tint = self.read.shape.as_ref().is_some_and(|it| it.reads.has_color_fallback);
        kind == self.kind
            && (!minds_tint || tint.color.is_some() == self.read.tint.color.is_some())
            && shaping(data, tint).eq(shaping(&self.data, self.read.tint))
            && others.iter().all(|&name| data.child(name) == self.data.child(name))
    }
}
