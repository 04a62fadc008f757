//! What a prim hands down to its children.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use primrow_scene::schema::{primvars, types};
use primrow_scene::{Container, DataSource, Path, Token};

use super::Context;
use super::binding::Bindings;
use super::primvars::{inheritable, is_tint};
use super::skel_scope::SkelScope;
use super::stand_in::DrawMode;
use crate::compose::{Composed, Origins};
use crate::time::Leaf;

#[derive(Clone, Default, PartialEq)]
pub struct Scope {
    pub origins: Origins,
    /// The constant primvars.
    pub primvars: Container,
    pub bindings: Bindings,
    pub skel: SkelScope,
    /// Beneath a point instancer or an undefined prim nothing is drawn in its own place, and an
    /// `over` is as good as a `def`.
    pub takes_undefined: bool,
    pub draw_mode: DrawMode,
}

impl Scope {
    /// The scope of the children of `prim`, which stands at `path` in the scope `outer`.
    pub fn below(
        cx: &Context<'_>,
        prim: &Composed,
        path: Path,
        outer: &Arc<Self>,
        is_undefined: bool,
    ) -> Arc<Self> {
        let view = prim.view(path, &outer.origins);
        let mut scope = outer.clone();

        let draw_mode = outer.draw_mode.of(&view);
        if draw_mode != outer.draw_mode {
            Arc::make_mut(&mut scope).draw_mode = draw_mode;
        }
        if let Some(primvars) = inheritable(cx, &view, &outer.primvars) {
            Arc::make_mut(&mut scope).primvars = primvars;
        }
        if let Some(bindings) = outer.bindings.with(cx, &view) {
            Arc::make_mut(&mut scope).bindings = bindings;
        }
        if let Some(skel) = outer.skel.with(&view) {
            Arc::make_mut(&mut scope).skel = skel;
        }
        if prim.kind == types::POINT_INSTANCER || is_undefined {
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
            bindings: self.bindings.settled(instance, moved),
            skel: self.skel.moved(moved),
            draw_mode: self.draw_mode,
        }
    }
}

/// The part of a scope that reaches into a prototype.
#[derive(PartialEq)]
pub struct Handed {
    primvars: Vec<(Token, DataSource)>,
    bindings: Bindings,
    skel: SkelScope,
    draw_mode: DrawMode,
}

impl Handed {
    pub fn is_empty(&self) -> bool {
        self.primvars.is_empty()
            && self.bindings == Bindings::default()
            && self.skel == SkelScope::default()
            && self.draw_mode == DrawMode::default()
    }

    /// The scope of the copy at `place` of a prototype that was composed beneath `source`.
    pub fn scope(&self, prototype: Path, source: Path, place: Path) -> Scope {
        let moved = |path: Path| path.rebased(prototype, place).unwrap_or(path);
        Scope {
            origins: Origins::default().with(source, place),
            primvars: self.primvars.iter().cloned().collect(),
            bindings: self.bindings.settled(place, moved),
            skel: self.skel.moved(moved),
            draw_mode: self.draw_mode,
            ..Scope::default()
        }
    }
}

/// The same in every process and at every time, since a copy is named after it.
impl Hash for Handed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bindings.hash(state);
        self.draw_mode.name.inspect(|name| name.as_str().hash(state));
        self.draw_mode.has_simple_cards.then(|| true.hash(state));
        format!("{:?}", (self.skel != SkelScope::default()).then_some(&self.skel)).hash(state);
        for (name, primvar) in &self.primvars {
            let value =
                match primvar.as_container().and_then(|primvar| primvar.source(primvars::VALUE)) {
                    Some(DataSource::Value(value)) => Some(value.clone()),
                    Some(DataSource::Sampled(leaf)) => {
                        Leaf::of(&**leaf).and_then(|it| it.formula.value(0.0))
                    }
                    _ => None,
                };
            format!("{name} {value:?}").hash(state);
        }
    }
}
