//! Collections: the prims that a material binding or a light's link applies to.

use foldhash::HashMap;
use primrow_scene::{Path, Token};

use super::Context;
use crate::compose::PrimView;
use crate::layer::Target;
use crate::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum Membership {
    Excluded,
    Alone,
    WithDescendants,
}

#[derive(Default, PartialEq)]
pub struct Collection {
    pub members: HashMap<Path, Membership>,
    /// Itself, and the collections that it includes.
    pub parts: Vec<Target>,
}

impl Collection {
    pub fn contains(&self, path: Path) -> bool {
        let verdict = |ancestor| match self.members.get(&ancestor)? {
            Membership::Alone if ancestor != path => None,
            membership => Some(*membership != Membership::Excluded),
        };
        path.ancestors().find_map(verdict).unwrap_or(false)
    }

    /// Adds the collection at `target`, which is usually one of the prim `near`.
    pub fn add(&mut self, cx: &Context<'_>, near: &PrimView<'_>, target: Target) {
        let Some(name) = target.property.filter(|_| !self.parts.contains(&target)) else { return };
        if self.parts.len() > limits::COLLECTIONS {
            return;
        }
        self.parts.push(target);
        if target.prim == near.path {
            self.add_members(cx, near, name);
        } else if let Some((prim, origins)) = cx.composition.find(target.prim) {
            self.add_members(cx, &prim.view(target.prim, &origins), name);
        }
    }

    fn add_members(&mut self, cx: &Context<'_>, view: &PrimView<'_>, name: Token) {
        let property = |suffix| Token::new(&format!("{name}:{suffix}"));
        let rule: Option<Token> = view.uniform(property("expansionRule"));
        let is_explicit = rule.is_some_and(|rule| rule.as_str() == "explicitOnly");
        let membership = if is_explicit { Membership::Alone } else { Membership::WithDescendants };
        if view.uniform(property("includeRoot")) == Some(true) {
            self.members.insert(Path::ROOT, membership);
        }
        for included in view.targets(property("includes")) {
            match included.property {
                Some(_) => self.add(cx, view, included),
                None => drop(self.members.insert(included.prim, membership)),
            }
        }
        let excluded =
            view.targets(property("excludes")).into_iter().filter(|t| t.property.is_none());
        self.members.extend(excluded.map(|target| (target.prim, Membership::Excluded)));
    }
}
