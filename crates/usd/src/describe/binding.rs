//! Which material a prim gets: USD's rules of inheritance, strength, purpose and collections.

use std::sync::Arc;

use foldhash::HashMap;
use primrow_scene::{Path, Token};

use super::Context;
use crate::compose::{Composed, Origins, PrimView};
use crate::layer::Target;
use crate::limits;

const PREFIX: &str = "material:binding";

/// One binding relationship.
#[derive(Clone, PartialEq)]
struct Rule {
    /// The prim that has it.
    owner: Path,
    material: Path,
    /// Bindings for previews beat all those for any purpose.
    is_preview: bool,
    is_stronger_than_descendants: bool,
    /// Absent: it binds all beneath the owner.
    collection: Option<Arc<Collection>>,
}

/// The bindings of a prim and its ancestors: the nearest prim's first, its strongest first.
#[derive(Clone, Default, PartialEq)]
pub struct Bindings(Vec<Rule>);

impl Bindings {
    /// These with a prim's own, if it has any.
    #[inline]
    pub fn with(&self, cx: &Context<'_>, view: &PrimView<'_>) -> Option<Self> {
        let names = view.names().filter(|name| name.as_str().starts_with(PREFIX));
        let mut own: Vec<(Token, Rule)> =
            names.filter_map(|name| Some((name, Rule::read(cx, view, name)?))).collect();
        own.sort_by_key(|(name, rule)| (rule.collection.is_none(), name.as_str()));
        let is_any = !own.is_empty();
        is_any.then(|| {
            Self(own.into_iter().map(|(_, rule)| rule).chain(self.0.iter().cloned()).collect())
        })
    }

    pub fn material(&self, path: Path) -> Option<Path> {
        self.winner(path, true).or_else(|| self.winner(path, false)).map(|rule| rule.material)
    }

    fn winner(&self, path: Path, is_preview: bool) -> Option<&Rule> {
        let applies = |rule: &&Rule| {
            rule.is_preview == is_preview
                && rule.collection.as_ref().is_none_or(|c| c.contains(path))
        };
        let by_owner = self.0.chunk_by(|a, b| a.owner == b.owner);
        let candidates = by_owner.filter_map(|rules| rules.iter().find(applies));
        candidates
            .reduce(|inner, outer| if outer.is_stronger_than_descendants { outer } else { inner })
    }

    /// Just the winners at `path`, for all beneath it.
    pub fn settled(&self, path: Path) -> Self {
        let winners = [true, false].into_iter().filter_map(|purpose| self.winner(path, purpose));
        Self(winners.map(|rule| Rule { owner: Path::ROOT, collection: None, ..*rule }).collect())
    }

    pub fn moved(&self, moved: impl Fn(Path) -> Path) -> Self {
        Self(
            self.0
                .iter()
                .map(|rule| Rule { material: moved(rule.material), ..rule.clone() })
                .collect(),
        )
    }

    pub fn materials(&self) -> impl Iterator<Item = Path> {
        self.0.iter().map(|rule| rule.material)
    }

    /// The paths in the collections of the bindings that `owner` has.
    pub fn newly_collected(&self, owner: Path) -> impl Iterator<Item = Path> {
        let own = self.0.iter().take_while(move |rule| rule.owner == owner);
        own.filter_map(|rule| rule.collection.as_ref()).flat_map(|c| c.members.keys().copied())
    }
}

impl Rule {
    fn read(cx: &Context<'_>, view: &PrimView<'_>, name: Token) -> Option<Self> {
        let parts: smallvec::SmallVec<[&str; 4]> =
            name.as_str()[PREFIX.len()..].split(':').collect();
        let (is_preview, is_collection) = match parts[..] {
            [""] => (false, false),
            ["", "preview"] => (true, false),
            ["", "collection", _] => (false, true),
            ["", "collection", "preview", _] => (true, true),
            _ => return None,
        };
        let targets = view.targets(name);
        let material = targets.iter().find(|target| target.property.is_none())?.prim;
        let mut collection = None;
        if is_collection {
            let mut members = Collection::default();
            members.add(
                cx,
                view,
                *targets.iter().find(|target| target.property.is_some())?,
                &mut Vec::new(),
            );
            collection = Some(Arc::new(members));
        }
        let strength = view.setting(name, "bindMaterialAs").and_then(|strength| strength.token());
        let is_stronger_than_descendants =
            strength.is_some_and(|s| s.as_str() == "strongerThanDescendants");
        Some(Self {
            owner: view.path,
            material,
            is_preview,
            is_stronger_than_descendants,
            collection,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Membership {
    Excluded,
    Alone,
    WithDescendants,
}

#[derive(Default, PartialEq)]
struct Collection {
    members: HashMap<Path, Membership>,
}

impl Collection {
    fn contains(&self, path: Path) -> bool {
        let verdict = |ancestor| match self.members.get(&ancestor)? {
            Membership::Alone if ancestor != path => None,
            membership => Some(*membership != Membership::Excluded),
        };
        path.ancestors().find_map(verdict).unwrap_or(false)
    }

    /// Adds the collection at `target`, which is usually one of the prim `near`.
    fn add(
        &mut self,
        cx: &Context<'_>,
        near: &PrimView<'_>,
        target: Target,
        seen: &mut Vec<Target>,
    ) {
        let Some(name) = target.property.filter(|_| !seen.contains(&target)) else { return };
        if seen.len() > limits::COLLECTIONS {
            return;
        }
        seen.push(target);
        if target.prim == near.path {
            self.add_members(cx, near, name, seen);
        } else if let Some((prim, origins)) = find(&cx.composition.root, target.prim) {
            self.add_members(cx, &cx.composition.view(prim, target.prim, &origins), name, seen);
        }
    }

    fn add_members(
        &mut self,
        cx: &Context<'_>,
        view: &PrimView<'_>,
        name: Token,
        seen: &mut Vec<Target>,
    ) {
        let property = |suffix| Token::new(&format!("{name}:{suffix}"));
        let rule: Option<Token> = view.uniform(property("expansionRule"));
        let is_explicit = rule.is_some_and(|rule| rule.as_str() == "explicitOnly");
        let membership = if is_explicit { Membership::Alone } else { Membership::WithDescendants };
        if view.uniform(property("includeRoot")) == Some(true) {
            self.members.insert(Path::ROOT, membership);
        }
        for included in view.targets(property("includes")) {
            match included.property {
                Some(_) => self.add(cx, view, included, seen),
                None => drop(self.members.insert(included.prim, membership)),
            }
        }
        let excluded =
            view.targets(property("excludes")).into_iter().filter(|t| t.property.is_none());
        self.members.extend(excluded.map(|target| (target.prim, Membership::Excluded)));
    }
}

/// A prim that may not be placed yet, and the origins of its parent.
fn find(root: &Composed, path: Path) -> Option<(&Composed, Origins)> {
    let way: Vec<Path> = path.ancestors().collect();
    way.windows(2).rev().try_fold((root, Origins::default()), |(parent, origins), step| {
        let shared = parent.origin.into_iter().chain(parent.body.as_ref()?.prototype);
        let origins = shared.fold(origins, |origins, origin| origins.with(origin, step[1]));
        Some((parent.children().iter().find(|child| child.name == step[0].name())?, origins))
    })
}
