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
    /// Where NURBS may have become drivers, or ceased to be.
    due: Vec<Path>,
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
            if self.links.sources(entity) != drivers {
                self.due.extend(self.links.sources(entity).iter().chain(&drivers));
                self.links.set(entity, &drivers);
            }
            self.due.extend(nurbs.filter(|&path| self.nurbs.insert(entity, path) != Some(path)));
        }
    }

    fn remove(&mut self, entities: &[Entity], _: &mut Apply<'_>) {
        if self.links.is_empty() && self.nurbs.is_empty() {
            return;
        }
        for entity in entities {
            self.due.extend(self.links.sources(*entity));
            self.nurbs.remove(entity);
        }
        self.links.remove(entities);
    }

    /// A prim whose part has changed is read again in the next batch, which is in the same frame.
    fn settle(&mut self, cx: &mut Apply<'_>) {
        let mut changed = std::mem::take(&mut self.due);
        changed.retain(|&path| {
            let is_driver = self.links.dependents(path).next().is_some();
            let entity = cx.prims.entity(path).filter(|entity| self.nurbs.contains_key(entity));
            let gprim = entity.and_then(|entity| cx.world.get_mut::<Gprim>(entity));
            let outdated = gprim.filter(|gprim| gprim.is_driver != is_driver);
            outdated.map(|mut gprim| gprim.is_driver = is_driver).is_some()
        });
        cx.pull_again(changed, [NURBS]);
    }
}
