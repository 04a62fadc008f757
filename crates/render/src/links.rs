//! Light and shadow linking: the collections of lights, and the rows that lie outside each.

use foldhash::HashMap;
use primrow_bridge::Bridge;
use primrow_runtime::Geometry;
use primrow_scene::schema::light;
use primrow_scene::{Container, Path};
use rayon::prelude::*;

use crate::rows;

/// A row has one word, with a bit for each.
pub(crate) const MAX_LINKS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Membership {
    Excluded,
    Alone,
    WithDescendants,
}

#[derive(Clone, PartialEq)]
struct Collection(HashMap<Path, Membership>);

impl Collection {
    fn read(data: &Container) -> Self {
        let lists = [
            (light::INCLUDES_ALONE, Membership::Alone),
            (light::INCLUDES, Membership::WithDescendants),
            (light::EXCLUDES, Membership::Excluded),
        ];
        let mut members = HashMap::default();
        for (field, membership) in lists {
            let paths = data.get(field).unwrap_or_default();
            members.extend(paths.iter().map(|&path| (path, membership)));
        }
        Self(members)
    }

    fn contains(&self, path: Path) -> bool {
        let verdict = |above| match self.0.get(&above)? {
            Membership::Alone if above != path => None,
            membership => Some(*membership != Membership::Excluded),
        };
        path.ancestors().find_map(verdict).unwrap_or(false)
    }
}

/// The distinct collections of all lights.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Links(Vec<Collection>);

impl Links {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The bit of a collection, or 0 if there is no collection. None past the limit.
    pub fn bit(&mut self, data: Option<&Container>) -> Option<u32> {
        let Some(collection) = data.map(Collection::read) else { return Some(0) };
        let index = self.0.iter().position(|known| *known == collection).unwrap_or(self.0.len());
        if index == MAX_LINKS {
            return None;
        }
        if index == self.0.len() {
            self.0.push(collection);
        }
        Some(1 << index)
    }

    /// For each row, the bits of the collections that it lies outside.
    pub fn missed_by_rows(&self, bridge: &Bridge, geometry: &Geometry) -> Vec<u32> {
        let mut paths = rows::paths(bridge, geometry);
        // A point instancer's prototypes may lie anywhere, and a collection names the instancer.
        let instanced = &mut paths[geometry.tables().instances.len as usize..];
        for (instancer, run) in bridge.instancers().runs() {
            let own = instanced.iter_mut().skip(run.start as usize).take(run.len());
            own.filter(|path| !path.starts_with(instancer)).for_each(|path| *path = instancer);
        }

        let missed = |&path: &Path| {
            let bits = self.0.iter().map(|collection| u32::from(!collection.contains(path)));
            bits.rev().fold(0, |word, bit| word << 1 | bit)
        };
        paths.par_iter().with_min_len(rows::TASK).map(missed).collect()
    }
}
