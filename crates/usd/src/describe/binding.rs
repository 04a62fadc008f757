//! Which material a prim gets: USD's rules of inheritance, strength, purpose and collections.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use primrow_scene::{Path, Token};
use smallvec::SmallVec;

use super::Context;
use super::collection::Collection;
use crate::compose::PrimView;
use crate::hash::Spelled;

const PREFIX: &str = "material:binding";

/// One binding relationship.
#[derive(PartialEq)]
struct Rule {
    material: Path,
    /// Bindings for previews beat all those for any purpose.
    is_preview: bool,
    is_stronger_than_descendants: bool,
    /// Absent: it binds all beneath the prim that has it.
    collection: Option<Collection>,
}

/// One prim's bindings.
#[derive(PartialEq)]
struct Level {
    owner: Path,
    /// Strongest first, and so those with collections.
    rules: Vec<Rule>,
    /// For each path that a collection names, the places of the rules that do.
    named: HashMap<Path, SmallVec<[usize; 2]>>,
    outer: Bindings,
}

/// The bindings of a prim and its ancestors, from the nearest.
#[derive(Clone, Default, PartialEq)]
pub struct Bindings(Option<Arc<Level>>);

impl Bindings {
    fn new(owner: Path, rules: Vec<Rule>, outer: &Self) -> Option<Self> {
        rules.first()?;
        let mut named = HashMap::<_, SmallVec<_>>::default();
        for (place, rule) in rules.iter().enumerate() {
            let members = rule.collection.iter().flat_map(|collection| collection.members.keys());
            members.for_each(|&member| named.entry(member).or_default().push(place));
        }
        Some(Self(Some(Arc::new(Level { owner, rules, named, outer: outer.clone() }))))
    }

    /// These with a prim's own, if it has any.
    #[inline]
    pub fn with(&self, cx: &Context<'_>, view: &PrimView<'_>) -> Option<Self> {
        let names = view.names().filter(|name| name.as_str().starts_with(PREFIX));
        let mut own: Vec<(Token, Rule)> =
            names.filter_map(|name| Some((name, Rule::read(cx, view, name)?))).collect();
        own.sort_by_key(|(name, rule)| (rule.collection.is_none(), name.as_str()));
        Self::new(view.path, own.into_iter().map(|(_, rule)| rule).collect(), self)
    }

    fn levels(&self) -> impl Iterator<Item = &Level> {
        std::iter::successors(self.0.as_deref(), |level| level.outer.0.as_deref())
    }

    pub fn material(&self, path: Path) -> Option<Path> {
        self.winner(path, true).or_else(|| self.winner(path, false)).map(|rule| rule.material)
    }

    fn winner(&self, path: Path, is_preview: bool) -> Option<&Rule> {
        let candidates = self.levels().filter_map(|level| level.strongest(path, is_preview));
        candidates
            .reduce(|inner, outer| if outer.is_stronger_than_descendants { outer } else { inner })
    }

    /// Just the winners at `path`, for all beneath it, with their materials where `moved` says.
    pub fn settled(&self, path: Path, moved: impl Fn(Path) -> Path) -> Self {
        let winners = [true, false].into_iter().filter_map(|purpose| self.winner(path, purpose));
        let rules =
            winners.map(|rule| Rule { material: moved(rule.material), collection: None, ..*rule });
        Self::new(Path::ROOT, rules.collect(), &Self::default()).unwrap_or_default()
    }

    /// The paths in the collections of the bindings that `owner` has, and the prims that hold them.
    pub fn collected_by(&self, owner: Path) -> impl Iterator<Item = Path> {
        let own = self.0.iter().filter(move |level| level.owner == owner);
        let collections = own.flat_map(|level| &level.rules).flat_map(|rule| &rule.collection);
        collections
            .flat_map(|it| it.members.keys().copied().chain(it.parts.iter().map(|part| part.prim)))
    }
}

impl Hash for Bindings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for rule in self.levels().flat_map(|level| &level.rules) {
            (Spelled(rule.material), rule.is_preview, rule.is_stronger_than_descendants)
                .hash(state);
        }
    }
}

impl Level {
    /// Only a collection that names the prim or one above it can hold it.
    fn strongest(&self, path: Path, is_preview: bool) -> Option<&Rule> {
        let above = path.ancestors().take_while(|_| !self.named.is_empty());
        let named = above.filter_map(|above| self.named.get(&above)).flatten().copied();
        let direct =
            (0..self.rules.len()).rev().take_while(|&place| self.rules[place].collection.is_none());
        let applies = |&place: &usize| {
            let rule = &self.rules[place];
            rule.is_preview == is_preview
                && rule.collection.as_ref().is_none_or(|it| it.contains(path))
        };
        named.chain(direct).filter(applies).min().map(|place| &self.rules[place])
    }
}

impl Rule {
    fn read(cx: &Context<'_>, view: &PrimView<'_>, name: Token) -> Option<Self> {
        let parts: SmallVec<[&str; 4]> = name.as_str()[PREFIX.len()..].split(':').collect();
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
            members.add(cx, view, *targets.iter().find(|target| target.property.is_some())?);
            collection = Some(members);
        }
        let strength = view.setting(name, "bindMaterialAs").and_then(|strength| strength.token());
        let is_stronger_than_descendants =
            strength.is_some_and(|s| s.as_str() == "strongerThanDescendants");
        Some(Self { material, is_preview, is_stronger_than_descendants, collection })
    }
}
