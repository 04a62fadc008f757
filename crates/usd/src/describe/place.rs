//! Gives each composed prim its paths in the scene.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use primrow_scene::schema::types;
use primrow_scene::{Path, PathMap, Token};

use super::scope::{Handed, Scope};
use super::{Context, Findings};
use crate::compose::{Body, Composed, Origin};
use crate::limits;

/// The types whose native instances stay instances. Others need their children beside them.
const GROUPS: [Token; 4] = [Token::EMPTY, types::XFORM, types::SCOPE, types::SKEL_ROOT];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    /// An `over` or a `class` that is placed only because something points into it.
    Undefined,
    InstanceOf(Path),
    /// The root of a prototype. It has no data: that is each instance's own.
    Prototype,
}

pub struct Placed<'a> {
    pub path: Path,
    pub prim: &'a Composed,
    /// What its parent hands down.
    pub scope: Arc<Scope>,
    pub role: Role,
}

/// Where placing departs from its rules.
#[derive(Default)]
pub struct Exceptions {
    /// By address: instances to place as ordinary prims, and undefined prims to place at all.
    prims: HashSet<usize>,
    /// Primvars that make instances differ, because materials read them.
    primvars: HashSet<Token>,
}

fn address(prim: &Composed) -> usize {
    std::ptr::from_ref(prim).addr()
}

impl Exceptions {
    /// Adds what one pass found it lacked. Returns whether there was anything.
    pub(super) fn learn(&mut self, placement: &Placement<'_>, findings: &Findings) -> bool {
        let known = self.prims.len() + self.primvars.len();
        self.primvars.extend(findings.read_primvars.intersection(&placement.withheld));
        let missing: HashSet<Path> = findings.missing.iter().copied().collect();
        let mut finder = ChildFinder::default();
        for path in missing.into_iter().filter(|&path| placement.find(path).is_none()) {
            self.prims.extend(placement.obstacles(path, &mut finder).into_iter().flatten());
        }
        self.prims.len() + self.primvars.len() > known
    }
}

/// Finds children by name, in linear time over any number of searches.
#[derive(Default)]
struct ChildFinder<'a>(HashMap<usize, HashMap<Token, &'a Composed>>);

impl<'a> ChildFinder<'a> {
    fn find(&mut self, parent: &'a Composed, name: Token) -> Option<&'a Composed> {
        let index = || parent.children().iter().map(|child| (child.name, child)).collect();
        self.0.entry(parent.children().as_ptr().addr()).or_insert_with(index).get(&name).copied()
    }
}

/// Every prim of the scene but the root, parents first.
pub struct Placement<'a> {
    pub prims: Vec<Placed<'a>>,
    root: &'a Composed,
    places: PathMap<u32>,
    /// The names of the primvars that instances inherit and their prototypes don't.
    withheld: HashSet<Token>,
    /// The paths that collections of material bindings name.
    pub collected: Vec<Path>,
}

/// Children that are still to be placed.
struct Family<'a> {
    parent: Path,
    children: std::slice::Iter<'a, Composed>,
    scope: Arc<Scope>,
}

impl<'a> Placement<'a> {
    /// None if there are too many prims.
    pub fn new(cx: &Context<'a>, exceptions: &Exceptions) -> Option<Self> {
        let root = &cx.composition.root;
        let (prims, places, withheld, collected) = Default::default();
        let placement = Self { prims, root, places, withheld, collected };
        let mut walk =
            Walk { cx, exceptions, placement, prototypes: HashMap::default(), due: Vec::new() };

        walk.descend(Path::ROOT, root, Arc::default())?;
        let mut next = 0;
        while let Some((path, prim, scope)) = walk.due.get(next).cloned() {
            walk.placement.add(Placed { path, prim, scope: scope.clone(), role: Role::Prototype });
            walk.descend(path, prim, scope)?;
            next += 1;
        }
        Some(walk.placement)
    }

    #[inline]
    pub fn find(&self, path: Path) -> Option<&Placed<'a>> {
        self.places.get(path).map(|&place| &self.prims[place as usize])
    }

    fn add(&mut self, placed: Placed<'a>) {
        self.places.insert(placed.path, self.prims.len() as u32);
        self.prims.push(placed);
    }

    /// The instances and undefined prims that keep a prim out of the scene, if there is one.
    fn obstacles(&self, path: Path, finder: &mut ChildFinder<'a>) -> Option<Vec<usize>> {
        let way: Vec<Path> = path.ancestors().take_while(|&p| self.find(p).is_none()).collect();
        let start = way.last()?.parent().and_then(|parent| self.find(parent));
        let mut prim = start.map_or(self.root, |placed| placed.prim);
        let mut is_prototype = start.is_some_and(|placed| placed.role == Role::Prototype);

        let mut found = Vec::new();
        for step in way.into_iter().rev().filter(|&step| step != Path::ROOT) {
            let is_instance = prim.body.as_ref()?.prototype.is_some();
            found
                .extend((is_instance && !std::mem::take(&mut is_prototype)).then(|| address(prim)));
            prim = finder.find(prim, step.name())?;
            found.extend((!prim.is_defined).then(|| address(prim)));
        }
        Some(found)
    }
}

struct Walk<'a, 'b> {
    cx: &'b Context<'a>,
    exceptions: &'b Exceptions,
    placement: Placement<'a>,
    /// For each prototype, a copy for each different thing that its instances hand down.
    prototypes: HashMap<Path, HashMap<Handed, Path>>,
    /// Those copies, in the order in which they were first needed.
    due: Vec<(Path, &'a Composed, Arc<Scope>)>,
}

impl<'a> Walk<'a, '_> {
    fn descend(&mut self, parent: Path, prim: &'a Composed, scope: Arc<Scope>) -> Option<()> {
        let mut open = vec![Family { parent, children: prim.children().iter(), scope }];
        while let Some(family) = open.last_mut() {
            match family.children.next() {
                Some(child) => {
                    let inner = self.place(child, family);
                    open.extend(inner);
                }
                None => drop(open.pop()),
            }
            if self.placement.prims.len() > limits::PRIMS {
                return None;
            }
        }
        Some(())
    }

    fn place(&mut self, prim: &'a Composed, family: &Family<'a>) -> Option<Family<'a>> {
        let is_exception = || self.exceptions.prims.contains(&address(prim));
        let role = match prim.is_defined || family.scope.takes_undefined {
            true => Role::Plain,
            false => is_exception().then_some(Role::Undefined)?,
        };
        let path = family.parent.child(prim.name);
        let mut placed = Placed { path, prim, scope: family.scope.clone(), role };
        let Some(body) = &prim.body else {
            self.placement.add(placed);
            return None;
        };

        let mut scope = Scope::below(self.cx, &placed, &mut self.placement.collected);
        let prototype =
            body.prototype.filter(|_| !is_exception() && can_share(&placed, body, &scope));
        if let Some(origin) = prototype {
            placed.role = Role::InstanceOf(self.prototype(origin, &placed, &scope));
            self.placement.add(placed);
            return None;
        }
        if let Some(origin) = body.prototype {
            Arc::make_mut(&mut scope).origins = scope.origins.with(origin, path);
        }
        self.placement.add(placed);
        Some(Family { parent: path, children: body.children.iter(), scope })
    }

    /// The copy of a prototype that suits an instance.
    fn prototype(&mut self, origin: Origin, instance: &Placed<'a>, scope: &Scope) -> Path {
        let withheld = &mut self.placement.withheld;
        let handed = scope.handed(instance.path, origin.path, |name| {
            self.exceptions.primvars.contains(&name) || (withheld.insert(name), false).1
        });
        let copies = self.prototypes.entry(origin.path).or_default();
        let path = match copies.len() {
            _ if let Some(&known) = copies.get(&handed) => return known,
            0 => origin.path,
            number => Path::ROOT.child(format!("{}_{number}", origin.path.name()).as_str()),
        };
        self.due.push((path, instance.prim, Arc::new(handed.scope(origin, path))));
        copies.insert(handed, path);
        path
    }
}

/// Whether a copy of the prototype shows all that the instance's own children would.
fn can_share(instance: &Placed<'_>, body: &Body, scope: &Scope) -> bool {
    let has_outer_skeleton =
        scope.skel.skeleton.is_some_and(|path| !path.starts_with(instance.path));
    GROUPS.contains(&instance.prim.kind) && !body.has_rig && !has_outer_skeleton
}
