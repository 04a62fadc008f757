//! Materials, and the primvars that they make their gprims carry.

use bevy_ecs::component::Component;
use foldhash::{HashMap, HashSet};
use primrow_scene::schema::{material, prim, types};
use primrow_scene::{Container, Path};

use crate::geometry::MaterialReads;
use crate::{Apply, Gprim, Interest, Manager, Payload, PrimInfo, Priority, Pull, Signature};

/// A material prim. Shapes name it by path.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// The prim's data, to read with the fields of [`schema::material`](material).
    pub data: Container,
}

#[derive(Default)]
pub(super) struct Materials {
    /// For the materials that read any primvar.
    reads: HashMap<Path, MaterialReads>,
}

impl Manager for Materials {
    type Row = Material;

    fn interest(&self) -> Interest {
        Interest::new(Priority::MATERIALS, [material::SURFACE]).only(&[types::MATERIAL])
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Material>) {
        for prim in pull.prims() {
            payload.push(prim.entity, Material { data: prim.data.clone() });
        }
    }

    fn apply(&mut self, payload: Payload<Material>, cx: &mut Apply<'_>) {
        cx.report(payload.entities(), Signature::MATERIAL);
        cx.world.insert_batch(payload);
    }

    /// Shapes hold only the primvars that their materials read, so they follow a change in those.
    fn settle(&mut self, cx: &mut Apply<'_>) {
        let mut changed = HashSet::default();
        for path in cx.changed_paths(Signature::MATERIAL) {
            let material =
                cx.prims.entity(path).and_then(|entity| cx.world.get::<Material>(entity));
            let new =
                material.map(|material| MaterialReads::of(&material.data)).unwrap_or_default();
            let old = if new == MaterialReads::default() {
                self.reads.remove(&path)
            } else {
                self.reads.insert(path, new)
            };
            if old.unwrap_or_default() != new {
                changed.insert(path);
            }
        }
        if changed.is_empty() {
            return;
        }

        let is_stale = |gprim: &Gprim| {
            gprim.shape().is_some_and(|shape| {
                let reads = |path| self.reads.get(&path).copied().unwrap_or_default();
                shape.materials().any(|path| changed.contains(&path))
                    && shape.reads != shape.materials().map(reads).collect()
            })
        };
        let mut gprims = cx.world.query::<(&PrimInfo, &Gprim)>();
        let stale = gprims.iter(cx.world).filter(|(_, gprim)| is_stale(gprim));
        let stale = stale.map(|(info, _)| info.path).collect();
        cx.pull_again(stale, [prim::MATERIAL_BINDING]);
    }
}
