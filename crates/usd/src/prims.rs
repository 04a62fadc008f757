//! The prims that a scene shows: those of its files, with the user's overrides.

use foldhash::{HashMap, HashSet};
use primrow_scene::{Container, DataSource, Locator, Notice, Path, PathTree, Prim};

use crate::describe::Patch;
use crate::time::grouped;

/// One prim's overrides.
#[derive(Default)]
struct Overrides {
    /// In the order in which they were set.
    edits: Vec<(Locator, DataSource)>,
    /// The data that it has in the files.
    authored: Container,
}

impl Overrides {
    fn data(&self) -> Container {
        let apply = |data: Container, (at, source): &(Locator, DataSource)| {
            data.with_source(*at, source.clone())
        };
        self.edits.iter().fold(self.authored.clone(), apply)
    }
}

pub struct Prims {
    pub tree: PathTree<Prim>,
    overrides: HashMap<Path, Overrides>,
}

impl Prims {
    pub fn new() -> Self {
        Self { tree: PathTree::new(Prim::default()), overrides: HashMap::default() }
    }

    pub fn overridden(&self) -> HashSet<Path> {
        self.overrides.keys().copied().collect()
    }

    /// Takes back a prim's overrides at and inside `locator`, and sets `source` there.
    pub fn set_override(
        &mut self,
        path: Path,
        locator: Locator,
        source: Option<DataSource>,
    ) -> Option<Notice> {
        let prim = self.tree.get_mut(path);
        let authored = || prim.as_ref().map(|prim| prim.data.clone()).unwrap_or_default();
        let own = self
            .overrides
            .entry(path)
            .or_insert_with(|| Overrides { edits: Vec::new(), authored: authored() });
        own.edits.retain(|(old, _)| !locator.covers(*old));
        own.edits.extend(source.map(|source| (locator, source)));
        let data = own.data();
        if own.edits.is_empty() {
            self.overrides.remove(&path);
        }
        let prim = prim?;
        let locators = std::mem::replace(&mut prim.data, data).differences(&prim.data);
        (!locators.is_empty()).then(|| Notice::Dirtied { paths: [path].into(), locators })
    }

    /// Gives the notices for what differs. A prim that is the same keeps its old data, so that
    /// observers go on sharing it.
    pub fn apply(&mut self, mut patch: Patch) -> Vec<Notice> {
        patch.removed.sort_unstable_by_key(|path| path.index());
        let mut removed = Vec::new();
        for path in patch.removed {
            removed.extend(self.tree.get(path).map(|_| path));
            self.tree.remove(path, |_, _| {});
        }

        let mut added = Vec::new();
        let mut dirtied = Vec::new();
        for path in patch.paths {
            let Some(mut prim) = patch.prims.remove(path) else { continue };
            if let Some(own) = self.overrides.get_mut(&path) {
                own.authored = prim.data;
                prim.data = own.data();
            }
            match self.tree.get(path).filter(|old| old.kind == prim.kind) {
                Some(old) => match old.data.differences(&prim.data) {
                    locators if locators.is_empty() => continue,
                    locators => dirtied.push((locators, path)),
                },
                None => added.push((path, prim.kind)),
            }
            self.tree.insert(path, prim, |_| Prim::default());
        }
        patch.orders.into_iter().for_each(|(parent, children)| self.reorder(parent, &children));

        let mut notices = Vec::new();
        notices.extend((!removed.is_empty()).then(|| Notice::Removed(removed.into())));
        notices.extend((!added.is_empty()).then(|| Notice::Added(added.into())));
        let dirtied = grouped(dirtied.into_iter()).into_iter();
        notices.extend(
            dirtied.map(|(locators, paths)| Notice::Dirtied { paths: paths.into(), locators }),
        );
        notices
    }

    /// The tree only appends, so the children from the first that is out of place go in again.
    fn reorder(&mut self, parent: Path, children: &[Path]) {
        let in_place =
            self.tree.children(parent).zip(children).take_while(|(old, new)| old == *new).count();
        for &child in &children[in_place..] {
            let mut subtree = Vec::new();
            self.tree.remove(child, |path, prim| subtree.push((path, prim)));
            subtree
                .into_iter()
                .for_each(|(path, prim)| self.tree.insert(path, prim, |_| Prim::default()));
        }
    }
}
