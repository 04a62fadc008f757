//! Materials, and the primvars that they make their gprims hold.

use bevy_ecs::component::Component;
use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use primrow_scene::schema::{material, prim, types};
use primrow_scene::{Container, Path};

use crate::geometry::MaterialReads;
use crate::{Apply, Gprim, Interest, Links, Manager, Payload, Priority, Pull, Signature};

/// A material prim. Shapes name it by path.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// The prim's data, to read with the fields of [`schema::material`](material).
    pub data: Container,
}

#[derive(Default)]
pub(crate) struct Materials {
    /// For the materials that read any primvar.
    reads: HashMap<Path, MaterialReads>,
    /// The gprims that name each material.
    users: Links,
}

impl Manager for Materials {
    type Row = Material;

    fn interest(&self) -> Interest {
        Interest::new(Priority::MATERIALS, [material::SURFACE])
            .only(&[types::MATERIAL])
            .without_world()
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

    fn remove(&mut self, entities: &[Entity], _: &mut Apply<'_>) {
        self.users.remove(entities);
    }

    /// Shapes hold only the primvars that their materials read, so they follow a change in those.
    fn settle(&mut self, cx: &mut Apply<'_>) {
        let shape = |entity| cx.world.get::<Gprim>(entity).and_then(Gprim::shape);
        let mut named = Vec::new();
        for entity in cx.changed(Signature::BINDING) {
            named.clear();
            named.extend(shape(entity).into_iter().flat_map(|shape| shape.materials()));
            self.users.set(entity, &named);
        }

        let mut users = Vec::new();
        for path in cx.changed_paths(Signature::MATERIAL) {
            let material =
                cx.prims.entity(path).and_then(|entity| cx.world.get::<Material>(entity));
            let new =
                material.map(|material| MaterialReads::of(&material.data)).unwrap_or_default();
            let old = if new == MaterialReads::default() {
                self.reads.remove(&path)
            } else {
                self.reads.insert(path, new.clone())
            };
            if old.unwrap_or_default() != new {
                users.extend(self.users.dependents(path));
            }
        }

        let reads = |path| self.reads.get(&path).cloned().unwrap_or_default();
        let is_stale = |&entity: &Entity| {
            shape(entity).is_some_and(|shape| shape.reads != shape.materials().map(reads).collect())
        };
        let stale = cx.prims.paths_of(users.into_iter().filter(is_stale));
        cx.pull_again(stale, [prim::MATERIAL_BINDING]);
    }
}
