//! The registry of managers and groups, and the two steps of a batch.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use crossbeam_channel::Receiver;
use foldhash::HashMap;
use primrow_scene::{LocatorSet, Notice, Path, SceneIndex, SceneView, Token};

use crate::apply::Changes;
use crate::group::Groups;
use crate::manager::{AnyPayload, Registered, members, select};
use crate::managers::{Drivers, Gprims, Materials, Notes, Transforms, Visibilities};
use crate::observer::{Fold, Folded, Inbox, ManagerSet, Pending};
use crate::produce::{Producer, Progress, Pulled};
use crate::{
    Apply, Error, Group, GroupId, Instancers, Manager, Prims, Purposes, Shapes, Signature, Warnings,
};

/// Observes one scene, and keeps one world equal to it. Give every call the same world.
pub struct Bridge {
    scene: Arc<dyn SceneIndex>,
    _inbox: Arc<Inbox>,
    notices: Receiver<Vec<Notice>>,
    requests: Vec<Notice>,
    needs_resync: bool,
    /// In priority order.
    managers: Vec<Registered>,
    bits: HashMap<TypeId, Signature>,
    prims: Prims,
    groups: Groups,
    instances: GroupId,
    warnings: Warnings,
}

/// Payloads that have been pulled. Pass them to [`Bridge::apply`] next.
#[must_use = "the changes are lost unless the batch is applied"]
pub struct Batch {
    removed: Vec<Entity>,
    vacated: Vec<Path>,
    /// For each manager.
    payloads: Vec<Vec<AnyPayload>>,
    prims: usize,
}

impl Batch {
    /// The number of prims that were read.
    pub fn prims(&self) -> usize {
        self.prims
    }

    /// The number of rows in all payloads.
    pub fn rows(&self) -> usize {
        self.payloads.iter().flatten().map(|payload| payload.rows).sum()
    }
}

impl Bridge {
    /// Starts observing `scene`, with the built-in managers. The first batch holds all of it.
    pub fn new(scene: Arc<dyn SceneIndex>) -> Self {
        let (sender, notices) = crossbeam_channel::unbounded();
        let inbox = Arc::new(Inbox(sender));
        scene.observers().add(&inbox);

        let mut groups = Groups::new();
        let requires = Signature::DRAWN | Signature::SHAPE_ID;
        let placement = Signature::TRANSFORM | Signature::SPACE | Signature::TINT;
        let instances = groups.add(requires, Signature::SHAPE_ID | placement, std::iter::empty());

        let mut bridge = Self {
            scene,
            _inbox: inbox,
            notices,
            requests: Vec::new(),
            needs_resync: true,
            managers: Vec::new(),
            bits: HashMap::default(),
            prims: Prims::new(),
            groups,
            instances,
            warnings: Warnings::default(),
        };
        bridge.add_built_in_managers().expect("a new bridge has room for its own managers");
        bridge
    }

    /// The signature bit of the component type `C`, which it gets on first asking.
    pub fn bit<C: 'static>(&mut self) -> Result<Signature, Error> {
        if let Some(&bit) = self.bits.get(&TypeId::of::<C>()) {
            return Ok(bit);
        }
        let index = Signature::FIRST_FREE + self.bits.len();
        if index == Signature::BITS {
            return Err(Error::TooManyComponents(type_name::<C>()));
        }
        self.bits.insert(TypeId::of::<C>(), Signature::bit(index));
        Ok(Signature::bit(index))
    }

    /// Adds a group of the entities that have all of `requires`, dirtied by any of `watches`.
    pub fn add_group(&mut self, requires: Signature, watches: Signature) -> GroupId {
        let present = self.prims.subtree(Path::ROOT).filter_map(|path| self.prims.entity(path));
        self.groups.add(requires, watches, present)
    }

    /// Adds a manager. The next batch shows it all that is in the scene already.
    pub fn add_manager<M: Manager>(&mut self, manager: M) -> Result<(), Error> {
        if self.managers.len() == ManagerSet::BITS as usize {
            return Err(Error::TooManyManagers(type_name::<M>()));
        }
        let interest = manager.interest();
        let place = self.managers.partition_point(|m| m.interest.priority <= interest.priority);
        self.managers.insert(place, Registered { manager: Box::new(manager), interest });
        self.needs_resync = true;
        Ok(())
    }

    /// Declares that prims of these types are handled. Once any are declared, prims of all other
    /// types get a warning.
    pub fn support(&mut self, kinds: &[Token]) {
        if !kinds.is_empty() {
            self.built_in_mut::<Notes>().support(kinds);
            self.needs_resync = true;
        }
    }

    /// Chooses the purposes that are drawn.
    pub fn set_purposes(&mut self, purposes: Purposes) {
        self.built_in_mut::<Visibilities>().set_purposes(purposes);
        self.built_in_mut::<Instancers>().set_purposes(purposes);
        let locators = [primrow_scene::schema::prim::PURPOSE].into();
        self.requests.push(Notice::Dirtied { paths: [Path::ROOT].into(), locators });
    }

    /// Lowers the limit on the rows of [`Bridge::instancers`] from [`MAX_INSTANCES`](crate::MAX_INSTANCES). A
    /// runtime sets it to what its device's heap can hold.
    pub fn set_instance_limit(&mut self, rows: u64) {
        self.built_in_mut::<Instancers>().set_limit(rows);
        // Any notice makes a batch, in which the instancers are counted again.
        self.requests.push(Notice::Dirtied { paths: [].into(), locators: LocatorSet::default() });
    }

    /// Has every shape hold these primvars too, where its prim has them. Otherwise it holds only
    /// those that primrow's own shading reads.
    pub fn keep_primvars(&mut self, names: &[Token]) {
        let kept = &mut self.built_in_mut::<Gprims>().kept_primvars;
        let before = kept.len();
        for name in names {
            if !kept.contains(name) {
                kept.push(*name);
            }
        }
        self.needs_resync |= kept.len() > before;
    }

    /// Has [`Instancers::ids`] filled from the next batch on.
    pub fn keep_instance_ids(&mut self) {
        self.built_in_mut::<Instancers>().keep_ids();
        self.needs_resync = true;
    }

    /// Has the next batch pull these prims, as if the scene had dirtied them.
    pub fn pull_again(&mut self, paths: Vec<Path>, locators: impl Into<LocatorSet>) {
        self.requests.push(Notice::Dirtied { paths: paths.into(), locators: locators.into() });
    }

    /// Folds the notices so far and pulls what they name, or finds that nothing changed.
    ///
    /// `scene` is a view of [`Bridge::scene`]; keep it until the batch is applied.
    pub fn produce(&mut self, world: &mut World, scene: &dyn SceneView) -> Option<Batch> {
        if !self.has_changes() {
            return None;
        }
        let Folded { added, mut dirtied, removed, vacated, .. } = self.fold(world, scene);
        let prims = added.len() + dirtied.len();
        // A prim's warnings are dropped when it is pulled, and only a whole read finds them again.
        if !self.warnings.is_empty() {
            for pending in dirtied.iter_mut().filter(|pending| pending.is_only_moved) {
                pending.is_only_moved = !self.warnings.has(pending.path);
            }
        }

        let mut entities = vec![Entity::PLACEHOLDER; added.len()];
        let early = self.producer(scene).spawn(world, &added, &mut entities);
        for (added, spawned) in added.iter().zip(entities) {
            self.prims.bind(added.path, if added.is_new { spawned } else { added.entity });
        }
        let Progress { pulled, mut pending } =
            early.unwrap_or(Progress { pulled: Vec::new(), pending: added });
        match pending.is_empty() {
            true => pending = dirtied,
            false => pending.append(&mut dirtied),
        }
        let runs = self.producer(scene).pull(world, &mut pending);

        self.forget_warnings(&pending, &vacated);
        let mut payloads: Vec<Vec<AnyPayload>> = self.managers.iter().map(|_| Vec::new()).collect();
        for Pulled { manager, payload, warnings } in [pulled].into_iter().chain(runs).flatten() {
            payloads[manager].extend(payload);
            for (path, message) in warnings {
                self.warnings.add(path, self.managers[manager].manager.name(), message);
            }
        }
        Some(Batch { removed, vacated, payloads, prims })
    }

    /// Lets the managers change the world, in priority order.
    pub fn apply(&mut self, batch: Batch, world: &mut World, scene: &dyn SceneView) {
        let mut changes = Changes::default();
        changes.vacated = batch.vacated;
        let prims = &self.prims;
        let warnings = &mut self.warnings;
        let groups = &mut self.groups;
        let cx = &mut Apply { world, scene, prims, warnings, groups, changes };

        if !batch.removed.is_empty() {
            self.managers.iter_mut().for_each(|m| m.manager.remove(&batch.removed, cx));
            cx.groups.report(std::slice::from_ref(&batch.removed), Signature::ALL, false);
            // From the last row down, most removals move nothing.
            for &entity in batch.removed.iter().rev() {
                cx.world.despawn(entity);
            }
        }
        for (registered, payloads) in self.managers.iter_mut().zip(batch.payloads) {
            registered.manager.apply(payloads, cx);
        }
        self.managers.iter_mut().for_each(|m| m.manager.settle(cx));
        self.requests.append(&mut cx.changes.requests);
    }

    /// Whether [`Bridge::produce`] has anything to do.
    pub fn has_changes(&self) -> bool {
        self.needs_resync || !self.requests.is_empty() || !self.notices.is_empty()
    }

    /// Says that everything dirty has been dealt with.
    pub fn clear_dirty(&mut self) {
        self.groups.clear_dirty();
        self.built_in_mut::<Shapes>().dirty.clear();
        self.built_in_mut::<Instancers>().dirty_mut().clear();
    }

    /// Marks every slot of every group and table, so that a mirror can be built anew.
    pub fn dirty_everything(&mut self) {
        self.groups.dirty_everything();
        self.built_in_mut::<Shapes>().dirty.insert_all();
        self.built_in_mut::<Instancers>().dirty_mut().insert_all();
    }

    /// The scene that is observed.
    pub fn scene(&self) -> &Arc<dyn SceneIndex> {
        &self.scene
    }

    /// Paths and their entities.
    pub fn prims(&self) -> &Prims {
        &self.prims
    }

    /// A group that was added to this bridge.
    pub fn group(&self, id: GroupId) -> &Group {
        self.groups.get(id)
    }

    /// The gprims that are drawn in their own place. [`Bridge::instancers`] has the rest.
    pub fn instances(&self) -> &Group {
        self.group(self.instances)
    }

    /// The rows that instancers expand to.
    pub fn instancers(&self) -> &Instancers {
        self.manager().expect("it is built in")
    }

    /// The distinct shapes.
    pub fn shapes(&self) -> &Shapes {
        self.manager().expect("it is built in")
    }

    /// What is wrong with the scene.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    /// The warnings, to add your own.
    pub fn warnings_mut(&mut self) -> &mut Warnings {
        &mut self.warnings
    }

    /// The first manager of type `M`.
    pub fn manager<M: Manager>(&self) -> Option<&M> {
        self.managers.iter().find_map(|m| (&*m.manager as &dyn Any).downcast_ref())
    }

    /// The first manager of type `M`, to change.
    pub fn manager_mut<M: Manager>(&mut self) -> Option<&mut M> {
        self.managers.iter_mut().find_map(|m| (&mut *m.manager as &mut dyn Any).downcast_mut())
    }

    fn add_built_in_managers(&mut self) -> Result<(), Error> {
        self.add_manager(Notes::default())?;
        self.add_manager(Transforms::default())?;
        self.add_manager(Visibilities::default())?;
        self.add_manager(Gprims::default())?;
        self.add_manager(Drivers::default())?;
        self.add_manager(Shapes::default())?;
        self.add_manager(Instancers::default())?;
        self.add_manager(Materials::default())
    }

    fn built_in_mut<M: Manager>(&mut self) -> &mut M {
        self.manager_mut().expect("it is built in")
    }

    fn producer<'a>(&'a self, scene: &'a dyn SceneView) -> Producer<'a> {
        Producer { managers: &self.managers, tree: &self.prims, scene }
    }

    fn fold(&mut self, world: &mut World, scene: &dyn SceneView) -> Folded {
        let interested = |dirtied: &LocatorSet| {
            select(&self.managers, |interest| {
                dirtied.iter().any(|l| interest.locators.intersects(l))
            })
        };
        let mut fold = Fold::new(&mut self.prims);
        if std::mem::take(&mut self.needs_resync) {
            fold.resync_all();
        }
        let received = self.notices.try_iter().take(self.notices.len()).flatten();
        for notice in self.requests.drain(..).chain(received) {
            fold.notice(&notice, interested);
        }
        fold.finish(scene, world)
    }

    fn forget_warnings(&mut self, pending: &[Pending], vacated: &[Path]) {
        if self.warnings.is_empty() {
            return;
        }
        self.warnings.forget(vacated);
        for pending in pending {
            if self.warnings.has(pending.path) {
                for index in members(pending.managers) {
                    self.warnings.clear(pending.path, self.managers[index].manager.name());
                }
            }
        }
    }
}
