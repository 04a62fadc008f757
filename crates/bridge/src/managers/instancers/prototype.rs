//! Prototypes, boiled down to what one instance draws.

use std::ops::Range;
use std::sync::Arc;

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use glam::{DAffine3, Vec4};
use primrow_scene::Path;
use primrow_scene::schema::types;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::instancer::Instancer;
use crate::{
    Apply, Deformed, Gprim, InstanceRow, PrimInfo, Purpose, Purposes, ShapeId, Tint, Transform,
    Visibility,
};

/// Far beyond real scenes, which nest a few levels, and well within any thread's stack.
const MAX_NESTING: usize = 64;

/// A transform relative to an instance, or to the world beneath a prim that resets the stack.
#[derive(Clone, Copy, Default)]
pub(super) struct Offset {
    pub(super) matrix: DAffine3,
    resets: bool,
}

impl Offset {
    pub(super) fn new(matrix: DAffine3) -> Self {
        Self { matrix, resets: false }
    }

    fn then(self, inner: &Transform) -> Self {
        let inner = Self { matrix: *inner.local(), resets: inner.resets() };
        Self { matrix: inner.within(&self.matrix), resets: self.resets || inner.resets }
    }

    #[inline]
    fn within(&self, outer: &DAffine3) -> DAffine3 {
        if self.resets { self.matrix } else { *outer * self.matrix }
    }
}

struct Part {
    entity: Entity,
    path: Path,
    offset: Offset,
    shape: ShapeId,
    tint: Tint,
}

/// What one instance of a subtree draws. Instancers inside it stay unexpanded.
#[derive(Default)]
pub(super) struct Prototype {
    parts: Vec<Part>,
    lights: Vec<(Path, Offset)>,
    /// Each with whether it comes to any rows.
    nested: Vec<(Resolved, bool)>,
    /// Whether it has lights, or the instancers inside it do.
    is_lit: bool,
    rows: u64,
    nesting: usize,
    problem: Option<String>,
    /// Whether a cycle lies within. Leaving all of it out is the one answer that doesn't depend on
    /// where the cycle was entered.
    is_endless: bool,
}

/// An instancer with its transform and its prototypes looked up.
pub(super) struct Resolved {
    entity: Entity,
    pub(super) path: Path,
    offset: Offset,
    pub(super) instancer: Instancer,
    prototypes: SmallVec<[Arc<Prototype>; 1]>,
}

impl Resolved {
    /// The number of rows that these instances come to.
    pub(super) fn rows(&self, instances: Range<usize>) -> u64 {
        self.shown(instances).fold(0, |sum, (_, prototype)| sum.saturating_add(prototype.rows))
    }

    /// Why something inside is left out.
    pub(super) fn problem(&self) -> Option<String> {
        self.prototypes.iter().find_map(|prototype| prototype.problem.clone())
    }

    pub(super) fn expand<'a>(
        &self,
        instances: Range<usize>,
        outer: (&DAffine3, Tint),
        rows: &mut impl Iterator<Item = &'a mut InstanceRow>,
    ) {
        let own = self.offset.within(outer.0);
        for (instance, prototype) in self.shown(instances) {
            let (matrix, tint) = self.instancer.place(instance, &own);
            let tint = tint.or(outer.1);
            for (part, row) in prototype.parts.iter().zip(&mut *rows) {
                *row =
                    InstanceRow::new(&part.offset.within(&matrix), part.shape, part.tint.or(tint));
            }
            for nested in prototype.drawn() {
                nested.expand(0..nested.instancer.len(), (&matrix, tint), rows);
            }
        }
    }

    /// Appends each light with its place in the world, until there are `most`.
    pub(super) fn place_lights(
        &self,
        outer: &DAffine3,
        lights: &mut Vec<(Path, DAffine3)>,
        most: usize,
    ) {
        let own = self.offset.within(outer);
        for (instance, prototype) in self.lit() {
            let room = most - lights.len();
            if room == 0 {
                return;
            }
            let (matrix, _) = self.instancer.place(instance, &own);
            let placed = prototype.lights.iter().map(|(path, it)| (*path, it.within(&matrix)));
            lights.extend(placed.take(room));
            for (nested, _) in &prototype.nested {
                nested.place_lights(&matrix, lights, most);
            }
        }
    }

    /// The instances that hold lights. An instancer that has none is not gone through.
    pub(super) fn lit(&self) -> impl Iterator<Item = (usize, &Prototype)> {
        let has_any = self.prototypes.iter().any(|prototype| prototype.is_lit);
        let count = if has_any { self.instancer.len() } else { 0 };
        self.shown(0..count).filter(|(_, prototype)| prototype.is_lit)
    }

    /// Appends the path of each row: that of the instance proxy beneath a native instance, and
    /// that of the prototype's gprim beneath a point instancer.
    pub(super) fn name_rows(&self, paths: &mut Vec<Path>) {
        let first = paths.len();
        for (_, prototype) in self.shown(0..self.instancer.len()) {
            paths.extend(prototype.parts.iter().map(|part| part.path));
            prototype.drawn().for_each(|nested| nested.name_rows(paths));
        }
        if self.instancer.is_native() {
            for path in &mut paths[first..] {
                *path = path.rebased(self.instancer.prototypes()[0], self.path).unwrap_or(*path);
            }
        }
    }

    /// Gives each row its id, within the instance whose id is `outer`.
    pub(super) fn identify<'a>(&self, outer: u64, ids: &mut impl Iterator<Item = &'a mut u64>) {
        let hash = |words: &[u64]| xxh3_64(bytemuck::cast_slice(words));
        for (instance, prototype) in self.shown(0..self.instancer.len()) {
            let own = hash(&[outer, self.entity.to_bits(), self.instancer.id_of(instance)]);
            for (part, id) in prototype.parts.iter().zip(&mut *ids) {
                *id = hash(&[own, part.entity.to_bits()]);
            }
            prototype.drawn().for_each(|nested| nested.identify(own, ids));
        }
    }

    /// Gives each row the value that the innermost instancer with one has for its instance.
    pub(super) fn spread<'a>(
        &self,
        columns: &HashMap<Path, Vec<Vec4>>,
        outer: Vec4,
        rows: &mut impl Iterator<Item = &'a mut Vec4>,
    ) {
        let column = columns.get(&self.path).map_or(&[][..], Vec::as_slice);
        for (instance, prototype) in self.shown(0..self.instancer.len()) {
            let value = *column.get(if column.len() == 1 { 0 } else { instance }).unwrap_or(&outer);
            rows.by_ref().take(prototype.parts.len()).for_each(|row| *row = value);
            prototype.drawn().for_each(|nested| nested.spread(columns, value, rows));
        }
    }

    #[inline]
    fn shown(&self, instances: Range<usize>) -> impl Iterator<Item = (usize, &Prototype)> {
        instances.filter_map(|i| Some((i, &*self.prototypes[self.instancer.prototype_of(i)?])))
    }
}

/// Prototypes by their root, for each purpose that they inherit.
pub(super) type Cache = HashMap<Path, [Option<Arc<Prototype>>; 4]>;

/// Walks prototypes, each at most once.
pub(super) struct Walker<'a, 'w> {
    pub(super) cx: &'a Apply<'w>,
    pub(super) instancers: &'a HashMap<Entity, Instancer>,
    pub(super) purposes: Purposes,
    pub(super) cache: &'a mut Cache,
    /// The prototypes being walked, outermost first.
    pub(super) open: Vec<Path>,
}

impl Walker<'_, '_> {
    pub(super) fn place(
        &mut self,
        entity: Entity,
        path: Path,
        instancer: &Instancer,
        offset: Offset,
        purpose: Purpose,
    ) -> Resolved {
        let roots = instancer.prototypes().iter();
        let prototypes = roots.map(|&root| self.prototype(root, purpose)).collect();
        Resolved { entity, path, offset, instancer: instancer.clone(), prototypes }
    }

    fn prototype(&mut self, root: Path, purpose: Purpose) -> Arc<Prototype> {
        let refused =
            |problem| Arc::new(Prototype { problem: Some(problem), ..Prototype::default() });
        let too_deep =
            || format!("instancers nest more than {MAX_NESTING} deep at {root}, which is left out");
        let endless = || {
            let problem = format!(
                "{root} is or holds a prototype that instances itself, so its instances are left out"
            );
            Arc::new(Prototype { problem: Some(problem), is_endless: true, ..Prototype::default() })
        };

        if let Some(known) = self.cache.get(&root).and_then(|known| known[purpose as usize].clone())
        {
            return known;
        }
        if self.open.contains(&root) {
            return endless();
        }
        if self.open.len() == MAX_NESTING {
            return refused(too_deep());
        }

        self.open.push(root);
        let prototype = match self.cx.prims.entity(root).map(|_| self.walk(root, purpose)) {
            None => {
                refused(format!("the prototype {root} is missing, so its instances are left out"))
            }
            Some(prototype) if prototype.is_endless => endless(),
            Some(prototype) if prototype.nesting >= MAX_NESTING => refused(too_deep()),
            Some(prototype) => Arc::new(prototype),
        };
        self.open.pop();
        self.cache.entry(root).or_default()[purpose as usize] = Some(prototype.clone());
        prototype
    }

    fn walk(&mut self, root: Path, purpose: Purpose) -> Prototype {
        let cx = self.cx;
        let mut prototype = Prototype::default();
        let mut pending = vec![(root, Offset::default(), purpose)];

        while let Some((path, above, purpose)) = pending.pop() {
            let Some(entity) = cx.prims.entity(path) else { continue };
            let (Some(transform), Some(Visibility { own, .. })) =
                (cx.world.get(entity), cx.world.get(entity))
            else {
                continue;
            };
            if own.hidden || (own.is_prototype && path != root) {
                continue;
            }
            let offset = above.then(transform);
            let purpose = own.purpose.unwrap_or(purpose);

            if let Some(gprim) = cx.world.get::<Gprim>(entity)
                && let Some(shape) = gprim.shape_id()
                && self.purposes.contains(purpose)
            {
                let space = cx.world.get::<Deformed>(entity).and_then(|deformed| deformed.space);
                let offset = space.and_then(|space| self.offset_of(space, root)).unwrap_or(offset);
                prototype.parts.push(Part { entity, path, offset, shape, tint: gprim.tint() });
                prototype.rows = prototype.rows.saturating_add(1);
            }
            if cx.world.get::<PrimInfo>(entity).is_some_and(|it| types::LIGHTS.contains(&it.kind)) {
                prototype.lights.push((path, offset));
                prototype.is_lit = true;
            }
            if let Some(instancer) = self.instancers.get(&entity) {
                prototype.nest(self.place(entity, path, instancer, offset, purpose));
            }
            if !own.is_point_instancer {
                pending.extend(cx.prims.children(path).map(|child| (child, offset, purpose)));
            }
        }
        prototype
    }

    /// Where any prim stands within an instance of `root`.
    fn offset_of(&self, path: Path, root: Path) -> Option<Offset> {
        let transform = |path| self.cx.world.get::<Transform>(self.cx.prims.entity(path)?);
        if path.starts_with(root) {
            let way: Vec<Path> = path.ancestors().take(1 + path.depth() - root.depth()).collect();
            return way
                .into_iter()
                .rev()
                .try_fold(Offset::default(), |o, p| Some(o.then(transform(p)?)));
        }
        let matrix = transform(root.parent()?)?.world().inverse() * *transform(path)?.world();
        matrix.is_finite().then(|| Offset::new(matrix))
    }
}

impl Prototype {
    fn drawn(&self) -> impl Iterator<Item = &Resolved> {
        self.nested.iter().filter(|(_, has_rows)| *has_rows).map(|(nested, _)| nested)
    }

    fn nest(&mut self, placed: Resolved) {
        self.problem = self.problem.take().or_else(|| placed.problem());
        self.is_endless |= placed.prototypes.iter().any(|prototype| prototype.is_endless);
        let rows = placed.rows(0..placed.instancer.len());
        let is_lit = placed.lit().next().is_some();
        self.is_lit |= is_lit;
        if rows > 0 || is_lit {
            let deepest = placed.prototypes.iter().map(|prototype| prototype.nesting).max();
            self.nesting = self.nesting.max(1 + deepest.unwrap_or(0));
            self.rows = self.rows.saturating_add(rows);
            self.nested.push((placed, rows > 0));
        }
    }
}
