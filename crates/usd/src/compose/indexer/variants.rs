//! Variant sets. They come last, strongest first, since any opinion may select a variant.

use std::cmp::Ordering;

use foldhash::{HashMap, HashSet};
use primrow_scene::{Path, Token};
use smallvec::SmallVec;

use super::{Indexer, Link};
use crate::compose::changes::root_name;
use crate::compose::index::{
    Id, Index, Kind, ROOT, inside_variants_of, is_variant, without_variants,
};
use crate::layer::{ListEdit, variant, variant_name};

/// How far the search for a selection has come, in the order of the searches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Search {
    Authored,
    Fallback,
    /// Another variant may still bring one.
    Failed,
}

/// A set for which no variant is chosen yet.
#[derive(Clone, Copy)]
pub struct VariantSet {
    node: Id,
    /// That of the node, or of a prim above it that an arc to the node passed by.
    site: Path,
    is_own: bool,
    name: Token,
    order: usize,
    search: Search,
}

impl VariantSet {
    /// The set that is looked at first is the lesser. New nodes don't change the order of old ones.
    fn compare(&self, other: &Self, index: &Index) -> Ordering {
        let by_search = (self.is_own, self.search).cmp(&(other.is_own, other.search));
        let by_place = || (self.site.depth(), self.order).cmp(&(other.site.depth(), other.order));
        by_search.then_with(|| index.compare(self.node, other.node)).then_with(by_place)
    }
}

/// A node, and its name for a prim.
type Place = (Id, Path);

/// What searches for selections have found. A search visits every node, and the sets of many nodes
/// are one set of one prim.
#[derive(Default)]
pub struct Selections {
    /// The results, which hold for as long as there are this many arcs.
    arcs: usize,
    found: SmallVec<[(Place, Token, Option<Token>); 2]>,
    /// A node's name for a path of its parent's, and where a set is not selected. No arc changes these.
    names: HashMap<Place, Option<Path>>,
    unselected: HashSet<(Place, Token)>,
}

impl Indexer<'_> {
    pub(super) fn add_variant_sets(&mut self, id: Id, site: Path) {
        let node = &self.index[id];
        let is_own = site == node.site;
        let names =
            match is_own {
                _ if self.outer.is_some() => return,
                true => ListEdit::compose(
                    node.opinions.iter().rev().map(|it| &it.metadata().variant_sets),
                ),
                false => {
                    ListEdit::compose(node.edge.stack.specs(site).rev().map(|((file, _), spec)| {
                        &file.layer.spec(spec).fields.metadata().variant_sets
                    }))
                }
            };
        let search = Search::Authored;
        let set = |(order, name)| VariantSet { node: id, site, is_own, name, order, search };
        names.into_iter().enumerate().map(set).for_each(|set| self.enqueue(set));
    }

    /// The next set is the last.
    fn enqueue(&mut self, set: VariantSet) {
        let place = self.variant_sets.partition_point(|it| it.compare(&set, &self.index).is_ge());
        self.variant_sets.insert(place, set);
    }

    /// Those of a node and of the prims above it, as far as the variant that it lies in.
    pub(super) fn add_all_variant_sets(&mut self, id: Id) {
        for site in self.index[id].site.ancestors().filter(|&site| site != Path::ROOT) {
            self.add_variant_sets(id, site);
            // USD passes over a variant that has no say, and so goes on to the sets around it.
            let node = &self.index[id];
            if is_variant(site) && site != node.site && site.depth() < node.silent_from {
                return;
            }
        }
    }

    /// Looks for the next set's selection. Returns whether there was a set.
    pub(super) fn select_next(&mut self) -> bool {
        let Some(set) = self.variant_sets.pop() else { return false };
        let (choice, search) = match set.search {
            _ if set.site.depth() >= self.index[set.node].silent_from => return true,
            Search::Authored => (self.selection(&set), Search::Fallback),
            Search::Fallback => (self.fallback(&set), Search::Failed),
            Search::Failed => return true,
        };
        match choice.filter(|&choice| choice != Token::EMPTY) {
            Some(choice) => self.add_variant(&set, choice),
            None => self.enqueue(VariantSet { search, ..set }),
        }
        true
    }

    fn add_variant(&mut self, set: &VariantSet, choice: Token) {
        let index = &self.index;
        let variant = set.site.child(variant_name(set.name.as_str(), choice.as_str()));
        let Some(site) = index[set.node].site.rebased(set.site, variant) else { return };
        let is_new_class =
            |id| index.kind(id).is_class() && index.levels_below(id) == 0 && index[id].is_live();
        let added = self.follow(Link {
            depth: without_variants(set.site).depth(),
            order: set.order,
            has_ancestors: !set.is_own,
            is_unique: !set.is_own && index.chain(set.node).any(is_new_class),
            ..self.link(Kind::Variant, set.node, site)
        });
        let stack = &self.index[set.node].edge.stack;
        let mut written =
            stack.specs(variant).map(|((file, _), spec)| file.layer.spec(spec).fields.metadata());
        if added.is_some() && written.any(|it| it.has_arcs() || !it.selections.0.is_empty()) {
            self.variant_sets.iter_mut().for_each(|set| set.search = Search::Authored);
            self.variant_sets.sort_by(|a, b| b.compare(a, &self.index));
        }
    }

    fn fallback(&self, set: &VariantSet) -> Option<Token> {
        let stack = &self.index[set.node].edge.stack;
        let is_offered = |choice: &Token| {
            let variant = set.site.child(variant_name(set.name.as_str(), choice.as_str()));
            stack.specs(variant).next().is_some()
        };
        let fallbacks = self.composer.choices.fallbacks.iter();
        fallbacks.filter(|(name, _)| *name == set.name).map(|(_, choice)| *choice).find(is_offered)
    }

    /// The variant that the prim has in a set of this name already, or else the strongest opinion.
    fn selection(&mut self, set: &VariantSet) -> Option<Token> {
        let path = without_variants(set.site);
        let top = self.topmost(set.node, path);
        // Relocates can keep the way down from leading back to the set's own node.
        self.selection_beneath(top, set).or_else(|| self.selection_at(set.node, path, set.name))
    }

    fn selection_beneath(&mut self, top: Place, set: &VariantSet) -> Option<Token> {
        if self.selections.arcs != self.notes.count {
            self.selections.arcs = self.notes.count;
            self.selections.found.clear();
        }
        let mut found = self.selections.found.iter();
        if let Some(&(.., choice)) = found.find(|it| (it.0, it.1) == (top, set.name)) {
            return choice;
        }
        let choice = self.search(top, set);
        self.selections.found.push((top, set.name, choice));
        choice
    }

    fn search(&mut self, top: Place, set: &VariantSet) -> Option<Token> {
        let places = self.places(top);
        let chosen = |&(id, path): &Place| {
            let start = self.start_of_variant(id)?;
            let (name, choice) = variant(start.name())?;
            let prim = start.ancestors().find(|&site| !is_variant(site))?;
            (name == set.name.as_str() && prim == path).then(|| Token::new(choice))
        };
        let earlier = places.iter().find_map(chosen);
        let written = |place: Place| {
            if self.selections.unselected.contains(&(place, set.name)) {
                return None;
            }
            let choice = self.selection_at(place.0, place.1, set.name);
            self.selections.unselected.extend(choice.is_none().then_some((place, set.name)));
            choice
        };
        earlier.or_else(|| places.into_iter().find_map(written))
    }

    /// The last node on the way to the root that knows the prim which the node `id` calls `path`.
    fn topmost(&self, id: Id, path: Path) -> Place {
        let index = &self.index;
        let up = |&(id, path): &Place| {
            Some((index[id].parent, index[id].edge.to_parent.apply(path)?)).filter(|_| id != ROOT)
        };
        let on_stage = index[id].edge.to_stage.apply(path).map(|path| (ROOT, path));
        let last = || std::iter::successors(Some((id, path)), up).last();
        on_stage.or_else(last).unwrap_or((id, path))
    }

    /// Each node at or beneath `top` that knows its prim, strongest first.
    fn places(&mut self, top: Place) -> Vec<Place> {
        let index = &self.index;
        let names = &mut self.selections.names;
        let mut pending = vec![top];
        let mut places = Vec::new();
        while let Some((id, path)) = pending.pop() {
            places.push((id, path));
            let down = |&child: &Id| {
                let name = || index[child].edge.to_parent.unapply(path);
                Some((child, (*names.entry((child, path)).or_insert_with(name))?))
            };
            pending.extend(index[id].children.iter().rev().filter_map(down));
        }
        places
    }

    /// The site of the variant that a node's arc leads into, if it is such an arc.
    fn start_of_variant(&self, id: Id) -> Option<Path> {
        self.index[id].edge.variant.filter(|_| id != ROOT)
    }

    fn selection_at(&mut self, id: Id, path: Path, set: Token) -> Option<Token> {
        let site = self.start_of_variant(id).map_or(path, |start| inside_variants_of(start, path));
        let node = &self.index[id];
        let stack = &node.edge.stack;
        if path.depth() >= node.silent_from {
            return None;
        }
        self.notes.arcs.uses.extend((site != node.site).then(|| (stack.files[0], root_name(site))));
        let chosen = self.composer.choices.variants.get(&(site, set));
        if let Some(&choice) = chosen.filter(|_| stack.key == self.index[ROOT].edge.stack.key) {
            return Some(choice);
        }
        let mut written = |metadata: &crate::layer::Metadata| {
            let choice = metadata.selections.token(set.as_str())?;
            let choice = stack.variables.evaluate(&choice.as_str().into());
            choice
                .map(|text| Token::new(&text))
                .map_err(|why| self.notes.arcs.problems.push(why.to_string()))
                .ok()
        };
        match site == node.site {
            true => node.opinions.iter().find_map(|opinion| written(opinion.metadata())),
            false => stack
                .specs(site)
                .find_map(|(it, spec)| written(it.0.layer.spec(spec).fields.metadata())),
        }
    }
}
