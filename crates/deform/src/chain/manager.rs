//! Keeps the chains equal to the scene.

use std::sync::Arc;

use bevy_ecs::entity::Entity;
use parking_lot::RwLock;
use primrow_bridge::{
    Apply, Deformed, Gprim, Interest, Manager, Payload, Priority, Pull, PulledPrim, Signature,
    geometry,
};
use primrow_scene::schema::{globals, prim, types};
use primrow_scene::{Container, Locator, LocatorSet, Path, Token};

use super::{Chain, Chains};
use crate::contract::Request;

/// The prim types that can have links.
const DEFORMABLE: [Token; 3] = [types::MESH, types::BASIS_CURVES, types::POINTS];

pub(crate) struct ChainManager {
    chains: Arc<RwLock<Chains>>,
    pulled: Vec<(Entity, Pulled)>,
}

/// A prim that has links, had some, or is read by some.
pub(crate) struct Pulled {
    path: Path,
    kind: Token,
    data: Option<Container>,
    /// In order, each with the index of its deformer.
    requests: Vec<(usize, Request)>,
}

impl ChainManager {
    pub fn new(chains: Arc<RwLock<Chains>>) -> Self {
        Self { chains, pulled: Vec::new() }
    }
}

impl Manager for ChainManager {
    type Row = Pulled;

    fn interest(&self) -> Interest {
        let time = Locator::from_names(&globals::TIME.locator().names()[..1]);
        let mut locators = LocatorSet::from(geometry::LOCATORS);
        locators.extend([prim::API_SCHEMAS.locator(), time]);
        for deformer in &self.chains.read().deformers {
            locators.extend(deformer.locators().iter());
        }
        Interest::new(Priority::DEFORMERS, locators).without_world()
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Pulled>) {
        let chains = self.chains.read_recursive();
        for prim in pull.prims() {
            let requests = chains.find(&prim);
            if !requests.is_empty() || chains.concerns(&prim) {
                // A prim that is only watched, as a skeleton is, has no chain to take its data.
                let has_chain = !requests.is_empty() || chains.by_path.contains(prim.path);
                let data = has_chain.then(|| prim.data.clone());
                payload
                    .push(prim.entity, Pulled { path: prim.path, kind: prim.kind, data, requests });
            }
        }
    }

    fn apply(&mut self, payload: Payload<Pulled>, _: &mut Apply<'_>) {
        self.pulled.extend(payload);
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        let mut chains = self.chains.write();
        if !self.pulled.is_empty() || !chains.by_path.is_empty() {
            chains.settle(std::mem::take(&mut self.pulled), cx);
        }
    }
}

impl Chains {
    fn find(&self, prim: &PulledPrim<'_>) -> Vec<(usize, Request)> {
        let mut all = Vec::new();
        let mut found = Vec::new();
        if DEFORMABLE.contains(&prim.kind) {
            for (index, deformer) in self.deformers.iter().enumerate() {
                deformer.find(prim, &mut found);
                all.extend(found.drain(..).map(|request| (index, request)));
            }
            all.sort_by_key(|(_, request)| request.order);
        }
        all
    }

    fn concerns(&self, prim: &PulledPrim<'_>) -> bool {
        !self.paths.is_empty()
            && (prim.path == Path::ROOT
                || self.paths.contains_key(&prim.entity)
                || self.readers.dependents(prim.path).next().is_some()
                || self.data_watchers.dependents(prim.path).next().is_some())
    }

    /// Brings the chains up to date with one batch: removes those that are gone, takes over what was
    /// pulled, orders the links if any came or went, and builds all that may have changed.
    fn settle(&mut self, pulled: Vec<(Entity, Pulled)>, cx: &mut Apply<'_>) {
        // With no bit asked for, these are the paths whose prim was removed, replaced or moved.
        let mut touched: Vec<Path> = cx.changed_paths(Signature::NONE).collect();
        let gone: Vec<Chain> =
            touched.iter().filter_map(|&path| self.by_path.remove(path)).collect();
        gone.iter().for_each(|chain| self.forget(chain.entity));
        let orphans = gone.iter().flat_map(|chain| self.dependents(&self.readers, chain.path));
        for path in orphans.collect::<Vec<_>>() {
            self.chain_mut(path).is_stale = true;
        }
        let mut is_rewired = !gone.is_empty();
        let mut marked: Vec<Entity> = gone.iter().map(|chain| chain.entity).collect();

        for (entity, prim) in pulled {
            touched.push(prim.path);
            is_rewired |= self.update(entity, prim, cx);
        }
        // A prim that was renamed has kept its entity.
        for old in gone {
            if let Some(new) = self.paths.get(&old.entity).and_then(|&it| self.by_path.get_mut(it))
            {
                new.inherit(old, &self.deformers);
            }
        }
        let watchers = touched.iter().flat_map(|&path| self.dependents(&self.data_watchers, path));
        let moved = self.transform_watchers.affected(cx, Signature::TRANSFORM);
        let mut dirty: Vec<Path> = watchers.chain(moved.iter().map(|e| self.paths[e])).collect();
        dirty.extend(touched);
        dirty.extend(self.follow_time(cx));

        if is_rewired {
            self.add_inputs(cx);
            dirty.extend(self.order());
        }
        let altered = self.build(dirty, cx.scene, cx.warnings);
        marked.extend(altered.iter().map(|&path| self.by_path[path].entity));
        self.mark(&marked, cx);
        if is_rewired {
            self.drop_unused();
        }
    }

    /// Takes over a prim's data, and says whether the links or their inputs are others now.
    fn update(&mut self, entity: Entity, prim: Pulled, cx: &Apply<'_>) -> bool {
        let Pulled { path, kind, data, requests } = prim;
        let is_new = !self.by_path.contains(path);
        if is_new && requests.is_empty() && self.readers.dependents(path).next().is_none() {
            return false;
        }
        let data = data.unwrap_or_else(|| cx.scene.prim(path).unwrap_or_default().data.clone());
        let new = || Chain::new(path, entity, kind, self.has_started);
        let chain = self.by_path.get_or_insert_with(path, new);
        chain.refresh(data, cx.world.get::<Gprim>(entity).and_then(Gprim::shape));
        if !chain.request(requests) {
            return is_new;
        }

        let inputs: Vec<_> = chain.slots.iter().flat_map(|s| &s.request.inputs).copied().collect();
        if chain.slots.is_empty() {
            self.forget(entity);
        } else {
            self.readers.set(entity, &inputs);
            self.paths.insert(entity, path);
        }
        true
    }

    fn forget(&mut self, entity: Entity) {
        self.paths.remove(&entity);
        for links in [&mut self.readers, &mut self.data_watchers, &mut self.transform_watchers] {
            links.remove(&[entity]);
        }
    }

    /// Reads the time, and returns the chains to build because the start time changed.
    fn follow_time(&mut self, cx: &Apply<'_>) -> Vec<Path> {
        let root = cx.scene.prim(Path::ROOT).unwrap_or_default();
        let read = |field| root.data.get(field).filter(|t: &f64| t.is_finite()).unwrap_or(0.0);
        self.time = read(globals::TIME);
        let before = std::mem::replace(&mut self.start_time, read(globals::START_TIME));
        if before == self.start_time {
            return Vec::new();
        }
        self.drop_links();
        self.all()
    }

    /// Gives every input that exists a chain.
    fn add_inputs(&mut self, cx: &Apply<'_>) {
        let slots = self.by_path.values().flat_map(|chain| &chain.slots);
        let inputs = slots.flat_map(|slot| &slot.request.inputs).copied();
        let missing: Vec<_> = inputs.filter(|path| !self.by_path.contains(*path)).collect();
        for path in missing {
            if let Some((entity, prim)) = cx.prims.entity(path).zip(cx.scene.prim(path)) {
                self.update(
                    entity,
                    Pulled { path, kind: prim.kind, data: None, requests: Vec::new() },
                    cx,
                );
                self.built.push(path);
            }
        }
    }

    fn drop_unused(&mut self) {
        let is_read = |path| self.readers.dependents(path).next().is_some();
        self.by_path.retain(|chain| !chain.slots.is_empty() || is_read(chain.path));
        self.built.retain(|path| self.by_path.contains(*path));
        self.memory = Default::default();
        self.is_edited = true;
    }

    /// Brings the [`Deformed`] of these prims up to date.
    fn mark(&mut self, entities: &[Entity], cx: &mut Apply<'_>) {
        let mut changed = Vec::new();
        let mut lost = Vec::new();
        for &entity in entities {
            let Ok(mut prim) = cx.world.get_entity_mut(entity) else { continue };
            let mut chain = self.paths.get(&entity).and_then(|&path| self.by_path.get_mut(path));
            let is_rewired =
                chain.as_mut().is_some_and(|chain| std::mem::take(&mut chain.is_rewired));
            let deformed = chain.and_then(|chain| chain.deformed());

            let key = |d: &Deformed| (d.shape.as_ref().map(Arc::as_ptr), d.space);
            let is_same = prim.get::<Deformed>().map(key) == deformed.as_ref().map(key);
            if is_same && !(is_rewired && deformed.is_some()) {
                continue;
            }
            if let Some(deformed) = deformed {
                prim.insert(deformed);
                changed.push(entity);
            } else {
                prim.remove::<Deformed>();
                lost.push(entity);
            }
        }
        cx.report(&changed, Signature::DEFORMED);
        cx.report_removed(&lost, Signature::DEFORMED);
    }
}
