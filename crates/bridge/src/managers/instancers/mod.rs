//! Instancers, expanded into rows.

mod instancer;
mod limit;
mod prototype;
mod table;

use std::ops::Range;

use bevy_ecs::entity::Entity;
use foldhash::{HashMap, HashSet};
use glam::{DAffine3, Vec4};
use primrow_scene::Path;
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::{instancer as fields, primvars};
use rayon::prelude::*;

use self::instancer::Instancer;
use self::limit::Limit;
use self::prototype::{Cache, Offset, Resolved, Walker};
use self::table::{Table, span};
use crate::geometry::numbers;
use crate::{
    Apply, DirtySet, InstanceRow, Interest, Links, Manager, Payload, Priority, Pull, Purposes,
    Signature, Tint, Transform, Visibility,
};

/// The most rows that a scene's instancers may expand to: 4 GB of them. They are counted before any
/// is made, and instancers that would pass this are left out, with a warning.
pub const MAX_INSTANCES: u64 = 50_000_000;

/// Instances in one parallel task: some tenths of a millisecond.
const TASK: usize = 4096;

/// The rows of all instances that point instancers and native instances make.
///
/// A prototype's geometry is stored once, and an instance has no entity of its own.
#[derive(Default)]
pub struct Instancers {
    instancers: HashMap<Entity, Instancer>,
    /// The outermost instancers that show, whether or not the limit leaves room for their rows.
    placed: HashMap<Entity, Resolved>,
    users: Links,
    cache: Cache,
    table: Table,
    purposes: Purposes,
    /// Instancers to expand again, whatever else happens.
    stale: Vec<Entity>,
    limit: Limit,
}

impl Instancers {
    /// The rows, with some free ones among them.
    pub fn rows(&self) -> &[InstanceRow] {
        &self.table.rows
    }

    /// The id of each row, once they are [kept](crate::Bridge::keep_instance_ids); 0 for a free row.
    ///
    /// It is a hash of the entities of the gprim and of its instancers, with each point instancer's
    /// `ids`, or else the instance's index. So it stays when rows move or prims are renamed.
    pub fn ids(&self) -> &[u64] {
        self.table.ids.as_deref().unwrap_or_default()
    }

    /// The rows that changed.
    pub fn dirty(&self) -> &DirtySet {
        &self.table.dirty
    }

    /// The path of the gprim that each row shows; the root for a free row.
    ///
    /// Beneath a native instance this is the instance proxy's path, and beneath a point instancer
    /// the prototype's.
    pub fn paths(&self) -> Vec<Path> {
        let mut paths = vec![Path::ROOT; self.rows().len()];
        for &owner in self.placed.keys().filter(|&&owner| !self.table.run(owner).is_empty()) {
            paths[span(&self.table.run(owner))].copy_from_slice(&self.paths_of(owner));
        }
        paths
    }

    /// The outermost instancer of one row, and the row's entry in [`Instancers::paths`].
    pub fn source(&self, row: u32) -> Option<(Entity, Path)> {
        let owner = self.table.owner(row)?;
        let path = *self.paths_of(owner).get((row - self.table.run(owner).start) as usize)?;
        Some((owner, path))
    }

    /// The path of each outermost instancer with its rows, in no order.
    pub fn runs(&self) -> impl Iterator<Item = (Path, Range<u32>)> {
        self.placed.iter().map(|(&owner, placed)| (placed.path, self.table.run(owner)))
    }

    /// The first `most` instances of lights: the path of each in its prototype, and its transform
    /// to the world. Instancers count in the order of their paths.
    pub fn lights(&self, most: usize) -> Vec<(Path, DAffine3)> {
        let mut lit: Vec<_> = self.placed.values().filter(|it| it.lit().next().is_some()).collect();
        lit.sort_by_cached_key(|placed| placed.path.to_string());
        let mut lights = Vec::new();
        lit.iter().for_each(|placed| placed.place_lights(&DAffine3::IDENTITY, &mut lights, most));
        lights
    }

    /// For each row, the value that its instancers give it of one primvar, or NaN. `primvars` holds
    /// that primvar for each instancer that has it. A single number fills all four.
    #[doc(hidden)]
    pub fn primvar_by_row<'a>(
        &self,
        primvars: impl Iterator<Item = (Path, PrimvarReader<'a>)>,
    ) -> Vec<Vec4> {
        let widen = |value: &[f32]| match *value {
            [x, y] => Vec4::new(x, y, 0.0, 1.0),
            [x, y, z] => Vec4::new(x, y, z, 1.0),
            [x, y, z, w] => Vec4::new(x, y, z, w),
            _ => Vec4::splat(value[0]),
        };
        let column = |(path, primvar): (Path, PrimvarReader<'_>)| {
            let (numbers, size) = numbers(primvar).ok()?;
            let count = if primvar.interpolation() == primvars::CONSTANT { 1 } else { usize::MAX };
            Some((path, numbers.chunks(size).take(count).map(widen).collect()))
        };
        let columns = primvars.filter_map(column).collect();

        let mut values = vec![Vec4::NAN; self.rows().len()];
        for (&owner, placed) in &self.placed {
            let rows = &mut values[span(&self.table.run(owner))];
            if !rows.is_empty() {
                placed.spread(&columns, Vec4::NAN, &mut rows.iter_mut());
            }
        }
        values
    }

    pub(crate) fn dirty_mut(&mut self) -> &mut DirtySet {
        &mut self.table.dirty
    }

    pub(crate) fn set_purposes(&mut self, purposes: Purposes) {
        self.purposes = purposes;
        self.cache.clear();
        self.stale.extend(self.instancers.keys());
    }

    pub(crate) fn keep_ids(&mut self) {
        self.table.ids = Some(vec![0; self.table.rows.len()]);
        self.stale.extend(self.instancers.keys());
    }

    pub(crate) fn set_limit(&mut self, rows: u64) {
        self.limit = Limit::new(rows);
        self.stale.extend(self.instancers.keys());
    }

    fn paths_of(&self, owner: Entity) -> Vec<Path> {
        let mut paths = Vec::new();
        self.placed.get(&owner).inspect(|placed| placed.name_rows(&mut paths));
        paths
    }

    fn forget(&mut self, entity: Entity) {
        self.instancers.remove(&entity);
        self.placed.remove(&entity);
        self.limit.ask(entity, 0);
        self.users.set(entity, &[]);
        self.table.resize(entity, 0);
    }

    /// Drops the prototypes in which anything changed, and marks their users, to any depth.
    fn invalidate_prototypes(&mut self, cx: &Apply<'_>) {
        let inside = Signature::LOCAL_TRANSFORM
            | Signature::VISIBILITY
            | Signature::SHAPE_ID
            | Signature::TINT
            | Signature::SPACE
            | Signature::INSTANCER;
        let mut changed: Vec<Path> = cx.changed_paths(inside).collect();
        let mut climbed = HashSet::default();

        while let Some(path) = changed.pop() {
            let above = path.ancestors().skip(1).take_while(|&ancestor| climbed.insert(ancestor));
            for root in [path].into_iter().chain(above) {
                if self.cache.remove(&root).is_some() {
                    let users: Vec<Entity> = self.users.dependents(root).collect();
                    changed.extend(users.iter().filter_map(|&user| cx.prims.path(user)));
                    self.stale.extend(users);
                }
            }
        }
    }

    /// Looks up the prototypes of these instancers, and counts their rows.
    fn place(&mut self, entities: &[Entity], cx: &Apply<'_>) {
        let instancers = &self.instancers;
        let purposes = self.purposes;
        let cache = &mut self.cache;
        let mut walker = Walker { cx, instancers, purposes, cache, open: Vec::new() };

        for &entity in entities {
            let Some(path) = cx.prims.path(entity) else { continue };
            let outermost = cx
                .world
                .get::<Visibility>(entity)
                .filter(|visibility| visibility.is_visible() && !visibility.is_in_prototype());
            let placed =
                outermost.zip(cx.world.get::<Transform>(entity)).map(|(visibility, transform)| {
                    let offset = Offset::new(*transform.world());
                    walker.place(entity, path, &instancers[&entity], offset, visibility.purpose())
                });

            let rows = placed.as_ref().map_or(0, |placed| placed.rows(0..placed.instancer.len()));
            self.limit.ask(entity, rows);
            match placed {
                Some(placed) => self.placed.insert(entity, placed),
                None => self.placed.remove(&entity),
            };
        }
    }

    /// Gives these instancers runs for the rows that the limit allows, and their warnings.
    fn size(&mut self, entities: &[Entity], cx: &mut Apply<'_>) {
        let mut growing = Vec::new();
        for &entity in entities {
            let (rows, problem) = match self.limit.granted(entity) {
                Ok(rows) => (rows, self.placed.get(&entity).and_then(Resolved::problem)),
                Err(refusal) => (0, Some(refusal.to_string())),
            };
            match rows as usize > self.table.run(entity).len() {
                true => growing.push((entity, rows)),
                false => self.table.resize(entity, rows),
            }
            cx.prims.path(entity).inspect(|&path| cx.warnings.set(path, TOPIC, problem));
        }
        // Last, so that the rows in use never pass the limit on the way.
        growing.into_iter().for_each(|(entity, rows)| self.table.resize(entity, rows));
    }

    fn identify(&mut self, entities: &[Entity]) {
        let Some(mut ids) = self.table.ids.take() else { return };
        for entity in entities {
            let run = &mut ids[span(&self.table.run(*entity))];
            if let Some(placed) = self.placed.get(entity).filter(|_| !run.is_empty()) {
                placed.identify(0, &mut run.iter_mut());
            }
        }
        self.table.ids = Some(ids);
    }

    fn expand(&mut self, entities: &[Entity]) {
        let with_run = |entity| {
            let run = Some(self.table.run(entity)).filter(|run| !run.is_empty())?;
            Some((run.start as usize, self.placed.get(&entity)?))
        };
        let mut runs: Vec<(usize, &Resolved)> =
            entities.iter().copied().filter_map(with_run).collect();
        runs.sort_unstable_by_key(|run| run.0);

        let mut tasks: Vec<(&Resolved, Range<usize>, &mut [InstanceRow])> = Vec::new();
        let mut rest = &mut self.table.rows[..];
        let mut passed = 0;
        let mut total = 0;
        for (start, placed) in runs {
            rest = &mut rest[start - passed..];
            passed = start;
            for first in (0..placed.instancer.len()).step_by(TASK) {
                let instances = first..placed.instancer.len().min(first + TASK);
                let rows;
                (rows, rest) = rest.split_at_mut(placed.rows(instances.clone()) as usize);
                passed += rows.len();
                total += rows.len();
                tasks.push((placed, instances, rows));
            }
        }

        let at_least = if total < TASK { usize::MAX } else { 1 };
        tasks.into_par_iter().with_min_len(at_least).for_each(|(placed, instances, rows)| {
            placed.expand(instances, (&DAffine3::IDENTITY, Tint::default()), &mut rows.iter_mut());
        });
    }
}

const TOPIC: &str = "instances";

impl Manager for Instancers {
    type Row = Option<Instancer>;

    fn interest(&self) -> Interest {
        let locators = [
            fields::INSTANCE_OF.locator(),
            fields::INSTANCER.locator(),
            primvars::DISPLAY_COLOR.locator(),
            primvars::DISPLAY_OPACITY.locator(),
        ];
        Interest::new(Priority::INSTANCERS, locators).without_world()
    }

    fn pull(&self, pull: &Pull<'_>, payload: &mut Payload<Self::Row>) {
        for prim in pull.prims() {
            let instancer = Instancer::read(prim.kind, prim.data).unwrap_or_else(|problem| {
                pull.warn(prim.path, format_args!("{problem}, so no instances are drawn"));
                None
            });
            if instancer.is_some() || (!prim.is_new && self.instancers.contains_key(&prim.entity)) {
                payload.push(prim.entity, instancer);
            }
        }
    }

    fn apply(&mut self, payload: Payload<Self::Row>, cx: &mut Apply<'_>) {
        let mut present = Vec::new();
        let mut gone = Vec::new();
        for (entity, instancer) in payload {
            if let Some(instancer) = instancer {
                self.users.set(entity, instancer.prototypes());
                self.instancers.insert(entity, instancer);
                present.push(entity);
            } else {
                self.forget(entity);
                cx.prims.path(entity).inspect(|&path| cx.warnings.clear(path, TOPIC));
                gone.push(entity);
            }
        }
        cx.report(&present, Signature::INSTANCER);
        cx.report_removed(&gone, Signature::INSTANCER);
    }

    fn remove(&mut self, entities: &[Entity], cx: &mut Apply<'_>) {
        let instancers =
            entities.iter().filter(|&&e| cx.signature(e).contains(Signature::INSTANCER));
        instancers.for_each(|&entity| self.forget(entity));
    }

    fn settle(&mut self, cx: &mut Apply<'_>) {
        if self.instancers.is_empty() {
            self.stale.clear();
            self.cache.clear();
            return self.table.compact();
        }
        self.invalidate_prototypes(cx);

        let mut stale = std::mem::take(&mut self.stale);
        stale.extend(
            cx.changed(Signature::INSTANCER | Signature::TRANSFORM | Signature::VISIBILITY),
        );
        stale.retain(|&entity| cx.signature(entity).contains(Signature::INSTANCER));
        stale.retain(|entity| self.instancers.contains_key(entity));
        sort(&mut stale);
        self.place(&stale, cx);

        stale.extend(self.limit.decide());
        sort(&mut stale);
        self.size(&stale, cx);
        self.table.compact();
        self.expand(&stale);
        self.identify(&stale);
    }
}

/// Leaves each once, in an order that is the same in every run.
fn sort(entities: &mut Vec<Entity>) {
    entities.sort_unstable_by_key(|entity| entity.index_u32());
    entities.dedup();
}
