//! The order of links across prims.

use std::collections::VecDeque;

use foldhash::HashMap;
use primrow_scene::Path;

use super::Chains;

/// The most prims that a warning about a cycle names.
const NAMED: usize = 8;

impl Chains {
    /// Gives each link its depth, and cuts those on a cycle. Returns the prims that were cut or
    /// that no longer are.
    pub(super) fn order(&mut self) -> Vec<Path> {
        let mut old_cycles = HashMap::default();
        for chain in self.by_path.values_mut() {
            for (index, slot) in chain.slots.iter_mut().enumerate() {
                old_cycles.extend(slot.cycle.take().map(|cycle| ((chain.path, index), cycle)));
            }
        }
        let stuck = self.assign_depths();
        let links = stuck.iter().flat_map(|&path| self.links_of(path));
        let cycles: HashMap<_, _> =
            links.filter_map(|link| Some((link, self.cycle_through(link)?))).collect();

        let all = cycles.keys().chain(old_cycles.keys());
        let changed = all.filter(|link| cycles.get(link) != old_cycles.get(link));
        let changed = changed.map(|link| link.0).collect();
        for ((path, index), cycle) in cycles {
            self.chain_mut(path).slots[index].cycle = Some(cycle);
        }
        if !stuck.is_empty() {
            self.assign_depths();
        }
        changed
    }

    /// Visits chains after their inputs, by Kahn's topological sort. Returns those that are never
    /// reached, which are on or behind a cycle.
    fn assign_depths(&mut self) -> Vec<Path> {
        let mut waiting = HashMap::default();
        let mut readers = HashMap::<_, Vec<_>>::default();
        for chain in self.by_path.values() {
            let inputs = chain.slots.iter().flat_map(|slot| slot.inputs());
            let mut count = 0;
            for &input in inputs.filter(|input| self.by_path.contains(**input)) {
                readers.entry(input).or_default().push(chain.path);
                count += 1;
            }
            waiting.insert(chain.path, count);
        }

        let mut ready: Vec<_> = waiting.extract_if(|_, count| *count == 0).map(|e| e.0).collect();
        while let Some(path) = ready.pop() {
            let mut depth = 0;
            for (_, index) in self.links_of(path) {
                let inputs = self.by_path[path].slots[index].inputs().iter();
                let depths = inputs.filter_map(|&input| Some(self.get(input)?.slots.last()?.depth));
                depth = depths.fold(depth, u32::max) + 1;
                self.chain_mut(path).slots[index].depth = depth;
            }
            for reader in readers.remove(&path).unwrap_or_default() {
                waiting.entry(reader).and_modify(|count| *count -= 1);
                if waiting[&reader] == 0 {
                    waiting.remove(&reader);
                    ready.push(reader);
                }
            }
        }
        waiting.into_keys().collect()
    }

    /// The shortest way from a link's inputs back to its prim, in words.
    fn cycle_through(&self, (path, index): (Path, usize)) -> Option<String> {
        let first = self.by_path[path].slots[index].inputs().iter();
        // A breadth-first search, which notes through which prim it reached each.
        let mut pending: VecDeque<_> = first.map(|&input| (input, path)).collect();
        let mut reader_of = HashMap::default();
        while !reader_of.contains_key(&path) {
            let (input, reader) = pending.pop_front()?;
            if let (Some(chain), None) = (self.get(input), reader_of.get(&input)) {
                reader_of.insert(input, reader);
                let inputs = chain.slots.iter().flat_map(|slot| slot.inputs());
                pending.extend(inputs.map(|&next| (next, input)));
            }
        }

        let back = |at: &Path| Some(reader_of[at]).filter(|&reader| reader != path);
        let way: Vec<_> = std::iter::successors(Some(path), back).collect();
        let names: Vec<_> = way.iter().rev().take(NAMED).map(Path::to_string).collect();
        let more = if way.len() > NAMED { ", and so on" } else { "" };
        Some(format!("{path} follows {}{more}", names.join(", which follows ")))
    }
}
