//! Which data a change of time dirties, worked out once.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use primrow_scene::{Array, Container, DataSource, Locator, LocatorSet, Notice, Path, Token};

use super::{Leaf, Spans};

/// The leaves of a prim's data that vary, and when.
pub fn varying_leaves(data: &Container) -> Vec<(Locator, Spans)> {
    let mut found = Vec::new();
    visit_children(data, &mut Vec::new(), &mut found);
    found
}

fn visit_children(data: &Container, way: &mut Vec<Token>, found: &mut Vec<(Locator, Spans)>) {
    for (name, source) in data.iter() {
        way.push(name);
        match source {
            DataSource::Value(_) => {}
            DataSource::Container(inner) => visit_children(inner, way, found),
            DataSource::Sampled(sampled) => found.extend(
                Leaf::of(&**sampled).map(|leaf| (Locator::from_names(way), leaf.formula.changes())),
            ),
            // No locator reaches into a vector, so the whole of it is dirtied.
            DataSource::Vector(items) => {
                let inner =
                    items.iter().filter_map(DataSource::as_container).flat_map(varying_leaves);
                found.extend(inner.map(|(_, changes)| (Locator::from_names(way), changes)));
            }
        }
        way.pop();
    }
}

/// Prims whose same leaves change at the same times.
struct Cohort {
    leaves: Vec<(Locator, Spans)>,
    paths: Array<Path>,
}

#[derive(Default)]
pub struct Schedule(Vec<Cohort>);

impl Schedule {
    pub fn new(prims: Vec<(Path, Vec<(Locator, Spans)>)>) -> Self {
        let cohorts = grouped(prims.into_iter().map(|(path, leaves)| (leaves, path)));
        Self(
            cohorts
                .into_iter()
                .map(|(leaves, paths)| Cohort { leaves, paths: paths.into() })
                .collect(),
        )
    }

    /// From the first time at which a change begins to the last at which one ends.
    pub fn range(&self) -> Option<RangeInclusive<f64>> {
        let leaves = self.0.iter().flat_map(|cohort| &cohort.leaves);
        let ends = leaves.flat_map(|(_, changes)| changes.ends()).filter(|end| end.is_finite());
        Some(ends.clone().reduce(f64::min)?..=ends.reduce(f64::max)?)
    }

    /// One notice for each set of locators that changes between two times.
    pub fn notices(&self, from: f64, to: f64) -> Vec<Notice> {
        let changed = self.0.iter().filter_map(|cohort| {
            let mut locators = LocatorSet::default();
            for (locator, _) in
                cohort.leaves.iter().filter(|(_, changes)| changes.between(from, to))
            {
                locators.insert(*locator);
            }
            (!locators.is_empty()).then_some((locators, &cohort.paths))
        });
        let notice = |(locators, cohorts): (LocatorSet, Vec<&Array<Path>>)| match cohorts[..] {
            [only] => Notice::Dirtied { paths: only.clone(), locators },
            _ => Notice::Dirtied {
                paths: cohorts.iter().flat_map(|paths| paths.iter().copied()).collect(),
                locators,
            },
        };
        grouped(changed).into_iter().map(notice).collect()
    }
}

/// The values of each key, in the order in which the keys first come.
pub fn grouped<K: Clone + Eq + std::hash::Hash, V>(
    pairs: impl Iterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let mut places = HashMap::default();
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        let place = *places.entry(key).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(value);
    }
    groups
}
