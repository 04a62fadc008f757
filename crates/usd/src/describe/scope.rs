//! What a prim hands down to its children.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use primrow_scene::schema::{primvars, types};
use primrow_scene::{Container, DataSource, Path, Token, Value};

use super::Context;
use super::binding::Bindings;
use super::place::{Placed, Role};
use super::primvars::{inheritable, is_tint};
use super::skel::SkelScope;
use crate::compose::{Origin, Origins};

#[derive(Clone, Default)]
pub struct Scope {
    pub origins: Origins,
    /// The constant primvars.
    pub primvars: Container,
    pub bindings: Bindings,
    pub skel: SkelScope,
    /// Beneath a point instancer or an undefined prim nothing is drawn in its own place, and an
    /// `over` is as good as a `def`.
    pub takes_undefined: bool,
}

impl Scope {
    /// Adds to `collected` the paths that the prim's binding collections name.
    pub fn below(cx: &Context<'_>, placed: &Placed<'_>, collected: &mut Vec<Path>) -> Arc<Self> {
        let (outer, prim) = (&placed.scope, placed.prim);
        let view = cx.composition.view(prim, placed.path, &outer.origins);
        let mut scope = outer.clone();

        if let Some(origin) = prim.origin {
            Arc::make_mut(&mut scope).origins = outer.origins.with(origin, placed.path);
        }
        if let Some(primvars) = inheritable(cx, &view, &outer.primvars) {
            Arc::make_mut(&mut scope).primvars = primvars;
        }
        if let Some(bindings) = outer.bindings.with(cx, &view) {
            collected.extend(bindings.newly_collected(placed.path));
            Arc::make_mut(&mut scope).bindings = bindings;
        }
        if let Some(skel) = outer.skel.with(&view) {
            Arc::make_mut(&mut scope).skel = skel;
        }
        if prim.kind == types::POINT_INSTANCER || placed.role == Role::Undefined {
            Arc::make_mut(&mut scope).takes_undefined = true;
        }
        scope
    }

    /// What an instance hands to its prototype, with paths inside the one moved into the other.
    /// Of its primvars, only those that `matters` picks go along.
    pub fn handed(
        &self,
        instance: Path,
        prototype: Path,
        mut matters: impl FnMut(Token) -> bool,
    ) -> Handed {
        let mut keeps =
            |name: Token| !is_tint(name) && (name.as_str().starts_with("skel:") || matters(name));
        let primvars = self.primvars.iter().filter(|&(name, _)| keeps(name));
        let primvars: Vec<_> = primvars.map(|(name, primvar)| (name, primvar.clone())).collect();
        let moved = |path: Path| path.rebased(instance, prototype).unwrap_or(path);
        Handed {
            primvars,
            bindings: self.bindings.settled(instance).moved(moved),
            skel: self.skel.moved(moved),
        }
    }
}

/// The part of a scope that reaches into a prototype.
#[derive(PartialEq)]
pub struct Handed {
    primvars: Vec<(Token, DataSource)>,
    bindings: Bindings,
    skel: SkelScope,
}

impl Handed {
    /// The scope of the copy of a prototype at `place`.
    pub fn scope(&self, origin: Origin, place: Path) -> Scope {
        let moved = |path: Path| path.rebased(origin.path, place).unwrap_or(path);
        Scope {
            origins: Origins::default().with(origin, place),
            primvars: self.primvars.iter().cloned().collect(),
            bindings: self.bindings.moved(moved),
            skel: self.skel.moved(moved),
            takes_undefined: false,
        }
    }
}

/// A value that isn't equal to itself only costs a copy.
impl Eq for Handed {}

impl Hash for Handed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bindings.materials().for_each(|material| material.hash(state));
        self.skel.animation.hash(state);
        for (_, primvar) in &self.primvars {
            let value = primvar.as_container().and_then(|primvar| primvar.get(primvars::VALUE));
            value.as_ref().map(|value: &Value| format!("{value:?}")).hash(state);
        }
    }
}
