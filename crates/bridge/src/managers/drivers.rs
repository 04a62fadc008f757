//! NURBS that weight maps are measured on. They are part of a rig, and are not drawn.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use primrow_scene::Path;
use primrow_scene::schema::nurbs::{NURBS, NURBS_CURVES, NURBS_PATCH};
use primrow_scene::schema::weights::{DRIVER, WEIGHTS};

use crate::{Apply, Gprim, Interest, Links, Manager, Payload, Priority, Pull, geometry};

#[derive(Default)]
pub(crate) struct Drivers {
    /// From each prim that has weight maps to their drivers.
    links: Links,
    nurbs: HashMap<Entity, Path>,
    has_changed: bool,
}

pub(crate) struct Row {
    drivers: Vec<Path>,
    /// The prim's own path, if it is NURBS.
    nurbs: Option<Path>,
}

impl Manager for Drivers {
    type Row = Row;

    fn interest(&self) -> Interest {
        Interest::new(Priority::GEOMETRY, [WEIGHTS]).only(geometry::KINDS).without_world()
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Row>) {
        for prim in pull.prims() {
            let maps = prim.data.container(WEIGHTS);
            let nurbs = [NURBS_CURVES, NURBS_PATCH].contains(&prim.kind).then_some(prim.path);
            let may_have_lost_maps = !prim.is_new && !self.links.is_empty();
            if maps.is_some() || nurbs.is_some() || may_have_lost_maps {
                let maps = maps.into_iter().flat_map(|maps| maps.iter());
                let drivers = maps.filter_map(|(_, map)| map.as_container()?.get(DRIVER)).collect();
                payload.push(prim.entity, Row { drivers, nurbs });
            }
        }
    }

    fn apply(&mut self, payload: Payload<Row>, _: &mut Apply<'_>) {
        for (entity, Row { drivers, nurbs }) in payload {
            self.has_changed |= self.links.set(entity, &drivers);
            if let Some(path) = nurbs {
                self.has_changed |= self.nurbs.insert(entity, path) != Some(path);
            }
        }
    }

    fn remove(&mut self, entities: &[Entity], _: &mut Apply<'_>) {
        self.has_changed |= !self.links.is_empty();
        self.links.remove(entities);
        if !self.nurbs.is_empty() {
            entities.iter().for_each(|entity| _ = self.nurbs.remove(entity));
        }
    }

    /// A prim whose part has changed is read again in the next batch, which is in the same frame.
    fn settle(&mut self, cx: &mut Apply<'_>) {
        if !std::mem::take(&mut self.has_changed) {
            return;
        }
        let mut changed = Vec::new();
        for (&entity, &path) in &self.nurbs {
            let is_driver = self.links.dependents(path).next().is_some();
            if let Some(mut gprim) = cx.world.get_mut::<Gprim>(entity)
                && gprim.is_driver != is_driver
            {
                gprim.is_driver = is_driver;
                changed.push(path);
            }
        }
        cx.pull_again(changed, [NURBS]);
    }
}
