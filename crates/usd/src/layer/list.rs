//! Edits of lists, such as `prepend references` and `delete apiSchemas`.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

/// In the order in which they apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    Set,
    Delete,
    Add,
    Prepend,
    Append,
    Reorder,
}

/// What one layer does to a list that weaker ones began.
#[derive(Clone, Debug, PartialEq)]
pub struct ListEdit<T>(Vec<(Edit, Vec<T>)>);

impl<T> Default for ListEdit<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ListEdit<T> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Setting a list and editing it exclude each other: the later statement counts.
    pub fn push(&mut self, edit: Edit, items: Vec<T>) {
        self.0.retain(|&(known, _)| known != edit && known != Edit::Set && edit != Edit::Set);
        self.0.reserve_exact(1);
        self.0.insert(self.0.partition_point(|(known, _)| *known < edit), (edit, items));
    }

    /// Edits `list`, with each item as `convert` gives it.
    pub fn apply_as<'a, U: Clone + Eq + Hash>(
        &'a self,
        list: &mut Vec<U>,
        mut convert: impl FnMut(&'a T) -> Option<U>,
    ) {
        for (edit, items) in &self.0 {
            let mut items: Vec<U> = items.iter().filter_map(&mut convert).collect();
            match edit {
                Edit::Set => *list = distinct(items),
                Edit::Prepend => {
                    items.append(list);
                    *list = distinct(items);
                }
                Edit::Add => {
                    list.append(&mut items);
                    *list = distinct(std::mem::take(list));
                }
                Edit::Append => {
                    *list = distinct(list.drain(..).chain(items).rev().collect());
                    list.reverse();
                }
                Edit::Delete => {
                    let deleted = HashSet::from_iter(items);
                    list.retain(|item| !deleted.contains(item));
                }
                Edit::Reorder => reorder(list, &items, U::clone),
            }
        }
    }

    /// The list that edits make, given the weakest first.
    pub fn compose<'a>(edits: impl Iterator<Item = &'a Self>) -> Vec<T>
    where
        T: Clone + Eq + Hash + 'a,
    {
        let mut list = Vec::new();
        edits.for_each(|edit| edit.apply_as(&mut list, |item| Some(item.clone())));
        list
    }
}

fn distinct<T: Clone + Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    if items.len() > 1 {
        let mut seen = HashSet::default();
        items.retain(|item| seen.insert(item.clone()));
    }
    items
}

/// Puts the items that `order` names in that order. Each takes along the unnamed ones after it.
pub fn reorder<T, K: Eq + Hash>(list: &mut Vec<T>, order: &[K], key: impl Fn(&T) -> K) {
    let ranks: HashMap<&K, usize> = order.iter().enumerate().rev().map(|(n, k)| (k, n)).collect();
    let mut leader = None;
    let ranked = list.drain(..).map(|item| {
        leader = ranks.get(&key(&item)).copied().or(leader);
        (leader, item)
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(leader, _)| *leader);
    list.extend(ranked.into_iter().map(|(_, item)| item));
}
