//! A scene held in memory.

use std::borrow::Cow;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::{
    Array, Container, DataSource, Field, Locator, LocatorSet, Notice, Observers, Path, PathTree,
    Prim, SceneIndex, SceneView, Token,
};

/// A scene held in memory, which any thread can edit.
pub struct RetainedScene {
    prims: RwLock<PathTree<Prim>>,
    /// Held from an edit until its notices are out, so that they arrive in the edits' order.
    editing: Mutex<()>,
    observers: Observers,
}

impl RetainedScene {
    /// An empty scene.
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            prims: RwLock::new(PathTree::new(Prim::default())),
            editing: Mutex::default(),
            observers: Observers::default(),
        })
    }

    /// Makes changes that views see all at once, and then sends their notices.
    pub fn edit<R>(&self, change: impl FnOnce(&mut Edit<'_>) -> R) -> R {
        let _editing = self.editing.lock();
        let mut prims = self.prims.write();
        let mut edit = Edit { prims: &mut prims, notices: Vec::new(), run: Run::None };
        let result = change(&mut edit);
        edit.end_run();

        let notices = edit.notices;
        drop(prims);
        self.observers.notify(&notices);
        result
    }
}

impl SceneIndex for RetainedScene {
    fn view(&self) -> Box<dyn SceneView + '_> {
        // Filters may view one input twice, which must not queue behind a waiting edit.
        Box::new(View(self.prims.read_recursive()))
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

struct View<'a>(RwLockReadGuard<'a, PathTree<Prim>>);

impl SceneView for View<'_> {
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>> {
        self.0.get(path).map(Cow::Borrowed)
    }

    fn children(&self, path: Path) -> Vec<Path> {
        self.0.children(path).collect()
    }

    fn subtree(&self, root: Path) -> Vec<Path> {
        self.0.subtree(root).collect()
    }
}

/// Why a change was refused. A refused change does nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The prim to change is not there.
    #[error("there is no prim at {0}")]
    Missing(Path),
    /// The new path of a rename is taken.
    #[error("there is a prim at {0} already; remove it first")]
    Taken(Path),
    /// The new path of a rename lies beneath the old one.
    #[error("{0} can't move beneath itself")]
    BeneathItself(Path),
}

/// Changes of one kind in a row, which become one notice.
enum Run {
    None,
    Added(Vec<(Path, Token)>),
    Removed(Vec<Path>),
    Dirtied(Vec<Path>, LocatorSet),
}

/// The changes of one [`RetainedScene::edit`].
pub struct Edit<'a> {
    prims: &'a mut PathTree<Prim>,
    notices: Vec<Notice>,
    run: Run,
}

impl Edit<'_> {
    /// The prims, with the changes so far.
    pub fn prims(&self) -> &PathTree<Prim> {
        self.prims
    }

    /// Adds a prim, or resyncs the one at `path`. Missing ancestors are added with no type.
    pub fn add(&mut self, path: impl Into<Path>, prim: Prim) {
        let path = path.into();
        let kind = prim.kind;
        if !matches!(self.run, Run::Added(_)) {
            self.start_run(Run::Added(Vec::new()));
        }
        if let Run::Added(added) = &mut self.run {
            self.prims.insert(path, prim, |ancestor| {
                added.push((ancestor, Token::EMPTY));
                Prim::default()
            });
            added.push((path, kind));
        }
    }

    /// Makes `prim` stand at `path`, with notices for just what differs.
    pub fn update(&mut self, path: impl Into<Path>, prim: Prim) {
        let path = path.into();
        match self.prims.get_mut(path) {
            Some(old) if old.kind == prim.kind => {
                let locators = old.data.differences(&prim.data);
                if !locators.is_empty() {
                    *old = prim;
                    self.dirty_one(path, locators);
                }
            }
            _ => self.add(path, prim),
        }
    }

    /// Sets one field of a prim.
    pub fn set<T: Into<DataSource>>(
        &mut self,
        path: impl Into<Path>,
        field: Field<T>,
        value: impl Into<T>,
    ) -> Result<(), EditError> {
        self.set_source(path, field, value.into())
    }

    /// Puts any data source at `locator` of a prim.
    pub fn set_source(
        &mut self,
        path: impl Into<Path>,
        locator: impl Into<Locator>,
        source: impl Into<DataSource>,
    ) -> Result<(), EditError> {
        let locator = locator.into();
        self.change(path.into(), locator, |data| data.with_source(locator, source))
    }

    /// Takes away what is at `locator` of a prim.
    pub fn clear(
        &mut self,
        path: impl Into<Path>,
        locator: impl Into<Locator>,
    ) -> Result<(), EditError> {
        let locator = locator.into();
        self.change(path.into(), locator, |data| data.without(locator))
    }

    /// Says that [sampled](crate::Sampled) leaves of these prims now give other values.
    pub fn dirty(&mut self, paths: Array<Path>, locators: LocatorSet) {
        self.end_run();
        self.notices.push(Notice::Dirtied { paths, locators });
    }

    /// Removes a prim and all beneath it, if it is there. The root only loses its children.
    pub fn remove(&mut self, path: impl Into<Path>) {
        let path = path.into();
        if path == Path::ROOT {
            let children: Vec<Path> = self.prims.children(path).collect();
            children.into_iter().for_each(|child| self.remove(child));
        } else if self.prims.get(path).is_some() {
            self.prims.remove(path, |_, _| {});
            match &mut self.run {
                Run::Removed(paths) => paths.push(path),
                _ => self.start_run(Run::Removed(vec![path])),
            }
        }
    }

    /// Moves a prim and all beneath it. Relationships among those prims move with them; those that
    /// lead in from elsewhere stay as they are.
    pub fn rename(&mut self, from: impl Into<Path>, to: impl Into<Path>) -> Result<(), EditError> {
        let from = from.into();
        let to = to.into();
        self.prims.get(from).ok_or(EditError::Missing(from))?;
        if self.prims.get(to).is_some() {
            return Err(EditError::Taken(to));
        }
        if to.starts_with(from) {
            return Err(EditError::BeneathItself(from));
        }
        if let Some(parent) = to.parent().filter(|&parent| self.prims.get(parent).is_none()) {
            self.add(parent, Prim::default());
        }

        let mut moved = Vec::new();
        self.prims.remove(from, |path, prim| moved.push((path, prim)));
        let follow = |path: Path| path.rebased(from, to).unwrap_or(path);
        for (path, Prim { kind, data }) in moved {
            let prim = Prim { kind, data: data.map_paths(follow) };
            self.prims.insert(follow(path), prim, |_| Prim::default());
        }
        self.end_run();
        self.notices.push(Notice::Renamed([(from, to)].into()));
        Ok(())
    }

    fn change(
        &mut self,
        path: Path,
        locator: Locator,
        change: impl FnOnce(&Container) -> Container,
    ) -> Result<(), EditError> {
        let prim = self.prims.get_mut(path).ok_or(EditError::Missing(path))?;
        prim.data = change(&prim.data);
        self.dirty_one(path, [locator].into());
        Ok(())
    }

    fn dirty_one(&mut self, path: Path, locators: LocatorSet) {
        match &mut self.run {
            Run::Dirtied(paths, same) if *same == locators => paths.push(path),
            _ => self.start_run(Run::Dirtied(vec![path], locators)),
        }
    }

    fn end_run(&mut self) {
        self.start_run(Run::None);
    }

    fn start_run(&mut self, run: Run) {
        self.notices.push(match std::mem::replace(&mut self.run, run) {
            Run::None => return,
            Run::Added(prims) => Notice::Added(prims.into()),
            Run::Removed(paths) => Notice::Removed(paths.into()),
            Run::Dirtied(paths, locators) => Notice::Dirtied { paths: paths.into(), locators },
        });
    }
}
