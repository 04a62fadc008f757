//! Gives each composed prim its paths in the scene, and passes over what is as it was.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use primrow_scene::schema::types;
use primrow_scene::{Path, PathMap, Token};

use super::Context;
use super::scope::{Handed, Scope};
use super::stand_in::{self, PrototypeBounds, Report};
use crate::compose::{Composed, Prototype};
use crate::hash::fingerprint;
use crate::kinds::{Class, can_be_instance, class};
use crate::limits;
use crate::names::NAMES;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    /// An `over` or a `class` that is placed only because something points into it.
    Undefined,
    InstanceOf(Path),
    /// The root of a prototype. It has no data: that is each instance's own.
    Prototype,
}

pub struct Placed {
    pub path: Path,
    pub prim: Arc<Composed>,
    /// What its parent hands down.
    pub scope: Arc<Scope>,
    pub role: Role,
    /// Absent for a leaf or an instance.
    family: Option<Family>,
    /// Of a model that has a draw mode, if there is anything to report.
    pub stand_in: Option<Box<Report>>,
}

/// A prim's children.
#[derive(Clone)]
struct Family {
    /// The prim that has them.
    body: Arc<Composed>,
    /// What they inherit.
    scope: Arc<Scope>,
}

impl Family {
    fn path_of(&self, child: &Composed, parent: Path) -> Path {
        if parent == self.body.path { child.path } else { parent.child(child.path.name()) }
    }
}

impl Placed {
    /// The paths that the collections of its own material bindings name.
    pub fn collected(&self) -> impl Iterator<Item = Path> {
        self.family.iter().flat_map(|family| family.scope.bindings.collected_by(self.path))
    }
}

/// A prototype as it is for the instances that hand down the same.
struct PrototypeCopy {
    prototype: Path,
    handed: Handed,
    instances: usize,
}

/// What placing has done lately.
#[derive(Default)]
pub struct Moves {
    /// Parents first.
    pub changed: Vec<Path>,
    pub removed: Vec<Path>,
    pub reordered: HashSet<Path>,
}

#[derive(Default)]
pub struct Placement {
    prims: PathMap<Placed>,
    pub moves: Moves,
    copies: HashMap<Path, PrototypeCopy>,
    /// The copies that are new, or may have lost their last instance.
    due: Vec<Path>,
    /// The instances that are placed as ordinary prims, each with its prototype as it was then.
    expanded: HashMap<Path, Prototype>,
    /// Instances to expand, and undefined prims to place at all.
    exceptions: HashSet<Path>,
    /// The primvars that instances inherit, each with whether their prototypes get it.
    primvars: HashMap<Token, bool>,
    /// Whether even a prim that is as it was may now be placed otherwise.
    rules_changed: bool,
    prototype_bounds: PrototypeBounds,
}

impl Placement {
    #[inline]
    pub fn find(&self, path: Path) -> Option<&Placed> {
        self.prims.get(path)
    }

    pub fn is_too_large(&self) -> bool {
        self.prims.len() > limits::PRIMS
    }

    pub fn children(&self, path: Path) -> impl Iterator<Item = Path> {
        let family = self.find(path).and_then(|placed| placed.family.as_ref());
        let all = family
            .into_iter()
            .flat_map(move |it| it.body.children.iter().map(move |c| it.path_of(c, path)));
        all.filter(|&child| self.find(child).is_some())
    }

    /// What went wrong in composing a prim, and those beneath it that the scene lacks.
    pub fn problems(&self, placed: &Placed) -> Vec<String> {
        let mut problems = placed.prim.problems().to_vec();
        let Some(family) = placed.family.as_ref().filter(|it| it.body.has_problems()) else {
            return problems;
        };
        problems.extend(
            family.body.problems().iter().filter(|_| placed.prim.prototype().is_some()).cloned(),
        );
        let children = family.body.children.iter().filter(|child| child.has_problems());
        for child in
            children.filter(|child| self.find(family.path_of(child, placed.path)).is_none())
        {
            for prim in child.with_arcs(Composed::has_problems) {
                problems.extend(
                    prim.problems().iter().map(|problem| format!("{}: {problem}", prim.path)),
                );
            }
        }
        problems
    }

    /// Follows a new composition.
    pub fn update(&mut self, cx: &Context<'_>) {
        self.prototype_bounds.clear();
        let prototypes = &cx.composition.prototypes;
        let is_unfit = |it: &Prototype| it.has_rig || it.root.children.is_empty();
        self.rules_changed |=
            self.copies.values().any(|copy| prototypes.get(&copy.prototype).is_some_and(is_unfit));
        self.due.extend(self.copies.keys());
        self.due.sort_unstable_by_key(|copy| std::cmp::Reverse(copy.index()));
        let scope = self.find(Path::ROOT).map(|root| root.scope.clone()).unwrap_or_default();
        self.descend(cx, Path::ROOT, &cx.composition.root, &scope);
        self.place_copies(cx);

        let is_outdated = |(path, old): (&Path, &Prototype)| {
            let now = prototypes.get(&self.find(*path)?.prim.prototype()?)?;
            (!Arc::ptr_eq(&old.root, &now.root) || old.has_rig != now.has_rig).then_some(*path)
        };
        let outdated = self.expanded.iter().filter_map(is_outdated).collect();
        self.place_again(cx, outdated);
        self.rules_changed = false;
    }

    pub fn drop_exceptions(&mut self, cx: &Context<'_>) {
        self.exceptions.clear();
        self.rules_changed = true;
        self.update(cx);
    }

    /// Hands to prototypes the primvars that `is_read` picks. Only those make instances differ.
    pub fn hand_down(&mut self, cx: &Context<'_>, is_read: impl Fn(Token) -> bool) {
        for (&name, is_handed) in &mut self.primvars {
            self.rules_changed |= std::mem::replace(is_handed, is_read(name)) != *is_handed;
        }
        if self.rules_changed {
            self.update(cx);
        }
    }

    pub fn reread_collections(&mut self, cx: &Context<'_>, path: Path) {
        if self.find(path).is_some_and(|placed| placed.collected().next().is_some()) {
            self.place_again(cx, vec![path]);
        }
    }

    /// Places again those of `paths` whose stand-ins are made from files.
    pub fn reread_stand_ins(&mut self, cx: &Context<'_>, paths: &[Path]) {
        let has_stand_in = |path: &Path| self.find(*path).is_some_and(|it| it.stand_in.is_some());
        self.place_again(cx, paths.iter().copied().filter(has_stand_in).collect());
    }

    /// Makes exceptions of the instances and undefined prims that keep prims out of the scene.
    /// Gives those of `paths` that the stage has.
    pub fn reach(&mut self, cx: &Context<'_>, paths: impl Iterator<Item = Path>) -> HashSet<Path> {
        let mut found = HashSet::default();
        let mut starts = Vec::new();
        for path in paths {
            if let Some((start, obstacles)) = self.obstacles(cx, path) {
                found.insert(path);
                starts.push(start);
                self.exceptions.extend(obstacles);
            }
        }
        self.place_again(cx, starts);
        found
    }

    /// The nearest placed prim above `path`, and the obstacles from there on.
    fn obstacles(&self, cx: &Context<'_>, path: Path) -> Option<(Path, Vec<Path>)> {
        let way: Vec<Path> =
            path.ancestors().take_while(|&path| self.find(path).is_none()).collect();
        let start = self.find(way.last()?.parent()?)?;
        let mut prim = &start.prim;
        let mut obstacles = Vec::new();
        for step in way.into_iter().rev() {
            obstacles.extend(step.parent().filter(|_| prim.prototype().is_some()));
            prim = cx.composition.body(prim).child(step.name()).filter(|child| child.is_active)?;
            obstacles.extend((!prim.is_defined).then_some(step));
        }
        Some((start.path, obstacles))
    }

    fn place_again(&mut self, cx: &Context<'_>, mut paths: Vec<Path>) {
        paths.sort_unstable_by_key(|path| path.index());
        paths.dedup();
        for path in paths {
            let Some(Placed { prim, scope, .. }) = self.find(path) else { continue };
            self.descend(cx, path, &prim.clone(), &scope.clone());
        }
        self.place_copies(cx);
    }

    fn place_copies(&mut self, cx: &Context<'_>) {
        while let Some(path) = self.due.pop() {
            let Some(copy) = self.copies.get(&path) else { continue };
            let Some(prototype) =
                cx.composition.prototypes.get(&copy.prototype).filter(|_| copy.instances > 0)
            else {
                // One that is still in use loses its last instance later in this walk.
                if copy.instances == 0 {
                    self.copies.remove(&path);
                }
                self.remove(path);
                continue;
            };
            let root = &prototype.root;
            let scope = match self.find(path) {
                Some(old) if Arc::ptr_eq(&old.prim, root) && !self.rules_changed => continue,
                Some(old) if old.prim.path == root.path => old.scope.clone(),
                _ => Arc::new(copy.handed.scope(copy.prototype, root.path, path)),
            };
            self.descend(cx, path, root, &scope);
        }
    }

    /// Places a prim, and all beneath it that is not as it was.
    fn descend(&mut self, cx: &Context<'_>, path: Path, prim: &Arc<Composed>, scope: &Arc<Scope>) {
        let is_new = self.find(path).is_none();
        let mut open =
            Vec::from_iter(self.place(cx, path, prim, scope).map(|it| (path, it, is_new, 0)));
        while let Some((parent, family, is_new, next)) =
            open.last_mut().filter(|_| !self.is_too_large())
        {
            let Some(child) = family.body.children.get(*next) else {
                open.pop();
                continue;
            };
            *next += 1;
            let path = family.path_of(child, *parent);
            let old = self.find(path);
            let is_same = |old: &Placed| {
                Arc::ptr_eq(&old.prim, child) && Arc::ptr_eq(&old.scope, &family.scope)
            };
            if old.is_some_and(is_same) && !self.rules_changed {
                continue;
            }
            let was_absent = old.is_none();
            let inner = self.place(cx, path, child, &family.scope);
            if was_absent && !*is_new && self.find(path).is_some() {
                self.moves.reordered.insert(*parent);
            }
            open.extend(inner.map(|inner| (path, inner, was_absent, 0)));
        }
    }

    /// Places one prim, and gives the children that are to be placed beneath it.
    fn place(
        &mut self,
        cx: &Context<'_>,
        path: Path,
        prim: &Arc<Composed>,
        scope: &Arc<Scope>,
    ) -> Option<Family> {
        let is_exception = self.exceptions.contains(&path);
        let role = match prim.is_active {
            true if path.depth() == 1 && self.copies.contains_key(&path) => Role::Prototype,
            true if prim.is_defined || scope.takes_undefined => Role::Plain,
            true if is_exception => Role::Undefined,
            _ => {
                self.remove(path);
                return None;
            }
        };
        let mut placed = Placed {
            path,
            prim: prim.clone(),
            scope: scope.clone(),
            role,
            family: None,
            stand_in: None,
        };
        let stand_in = self.stand_in(cx, &mut placed);
        let prototype = prim.prototype().filter(|_| stand_in.is_none());
        let prototype =
            prototype.and_then(|name| Some((name, cx.composition.prototypes.get(&name)?)));
        let body =
            prototype.map_or(stand_in.as_ref().unwrap_or(prim), |(_, prototype)| &prototype.root);
        self.expanded.remove(&path);
        if !body.children.is_empty() || prototype.is_some() {
            let is_undefined = placed.role == Role::Undefined;
            let mut inner =
                Scope::below(cx, &placed.prim, placed.path, &placed.scope, is_undefined);
            match prototype {
                Some((name, prototype))
                    if !is_exception && can_share(&placed, prototype, &inner) =>
                {
                    placed.role = Role::InstanceOf(self.copy_for(path, name, &inner));
                }
                _ => {
                    if let Some((_, prototype)) = prototype {
                        Arc::make_mut(&mut inner).origins = inner.origins.with(body.path, path);
                        self.expanded.insert(path, prototype.clone());
                    }
                    // Children are passed over if they inherit the very same scope.
                    let old = self.find(path).and_then(|old| old.family.as_ref());
                    let scope = old.map(|old| old.scope.clone()).filter(|old| *old == inner);
                    placed.family =
                        Some(Family { body: body.clone(), scope: scope.unwrap_or(inner) });
                }
            }
        }
        let family = placed.family.clone();
        let is_same = self.find(path).is_some_and(|old| looks_the_same(old, &placed));
        self.moves.changed.extend((!is_same && path != Path::ROOT).then_some(path));
        if let Some(old) = self.prims.insert(path, placed) {
            self.release(old, family.as_ref());
        }
        family
    }

    /// What takes the place of the children of a model that has a draw mode.
    #[inline]
    fn stand_in(&mut self, cx: &Context<'_>, placed: &mut Placed) -> Option<Arc<Composed>> {
        // Most prims are gprims with no kind, and one of those is a model only if it asks to be.
        let is_plain = class(placed.prim.kind) == Class::Gprim
            && placed.prim.metadata().all(|metadata| metadata.settings.0.is_empty())
            && !placed.prim.has_property(NAMES.apply_draw_mode);
        if is_plain || placed.path == Path::ROOT {
            return None;
        }
        let (body, report) = {
            let view = placed.prim.view(placed.path, &placed.scope.origins);
            stand_in::make(cx, &view, placed.scope.draw_mode.of(&view), &mut self.prototype_bounds)?
        };
        placed.stand_in = (report != Report::default()).then(|| Box::new(report));
        body
    }

    /// Lets go of what a prim held, but for the children that it has `now`.
    fn release(&mut self, old: Placed, now: Option<&Family>) {
        if let Role::InstanceOf(copy) = old.role {
            self.copies.entry(copy).and_modify(|copy| copy.instances -= 1);
            self.due.push(copy);
        }
        let Some(family) = old.family else { return };
        let names =
            |family: &Family| Vec::from_iter(family.body.children.iter().map(|it| it.path.name()));
        if now
            .is_some_and(|now| Arc::ptr_eq(&now.body, &family.body) || names(now) == names(&family))
        {
            return;
        }
        self.moves.reordered.extend(now.map(|_| old.path));
        for child in &family.body.children {
            if now.is_none_or(|now| now.body.child(child.path.name()).is_none()) {
                self.remove(family.path_of(child, old.path));
            }
        }
    }

    fn remove(&mut self, path: Path) {
        let Some(old) = self.prims.remove(path) else { return };
        self.moves.removed.push(path);
        self.expanded.remove(&path);
        self.release(old, None);
    }

    /// The copy of a prototype that suits an instance. It is named after what it is handed.
    fn copy_for(&mut self, instance: Path, prototype: Path, scope: &Scope) -> Path {
        let handed =
            scope.handed(instance, prototype, |name| *self.primvars.entry(name).or_default());
        let mut path = prototype;
        let mut number = (!handed.is_empty()).then(|| fingerprint(&handed));
        loop {
            if let Some(number) = number {
                path = Path::ROOT.child(format!("{}_{number:016x}", prototype.name()).as_str());
            }
            match self.copies.get_mut(&path) {
                Some(copy) if copy.handed == handed => copy.instances += 1,
                Some(_) => {
                    number = Some(fingerprint((number, instance)));
                    continue;
                }
                None => {
                    self.copies.insert(path, PrototypeCopy { prototype, handed, instances: 1 });
                    self.due.push(path);
                }
            }
            return path;
        }
    }
}

/// Whether a prim's description is the same, as far as it depends on the prim itself. A mesh also
/// depends on which subsets it has, and any prim tells of problems beneath it.
fn looks_the_same(old: &Placed, new: &Placed) -> bool {
    let has_problems =
        |placed: &Placed| placed.family.as_ref().is_some_and(|it| it.body.has_problems());
    old.role == new.role
        && old.stand_in == new.stand_in
        && Arc::ptr_eq(&old.scope, &new.scope)
        && old.prim.has_same_opinions(&new.prim)
        && old.prim.problems() == new.prim.problems()
        && old.family.is_some() == new.family.is_some()
        && !(new.prim.kind == types::MESH && new.family.is_some())
        && !(has_problems(old) || has_problems(new))
}

/// Whether a copy of the prototype shows all that the instance's own children would.
fn can_share(instance: &Placed, prototype: &Prototype, scope: &Scope) -> bool {
    let has_outer_skeleton =
        scope.skel.skeleton.is_some_and(|path| !path.starts_with(instance.path));
    can_be_instance(instance.prim.kind)
        && !prototype.has_rig
        && !prototype.root.children.is_empty()
        && !has_outer_skeleton
}
