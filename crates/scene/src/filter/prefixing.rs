//! A scene under other paths.

use std::borrow::Cow;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::schema::globals;
use crate::{
    Array, EditError, Locator, Notice, Observer, Observers, Path, PathTree, Prim, SceneIndex,
    SceneView, Token,
};

/// Copies of a scene, each under a prefix, so that one file can be spawned many times.
///
/// A prefix stands for the input's root, and the relationships in a copy lead into that copy. The
/// input's time, units and other [globals] are left out. [Merge](super::Merging) this beneath a scene
/// of your own, which sets those, and places and poses each copy.
///
/// ```
/// use primrow_scene::filter::Prefixing;
/// use primrow_scene::schema::{prim, types};
/// use primrow_scene::{Prim, RetainedScene, SceneIndex};
///
/// let fox = RetainedScene::new();
/// fox.edit(|edit| edit.add("/Body", Prim::new(types::MESH).with(prim::MATERIAL_BINDING, "/Red")));
/// let foxes = Prefixing::new(fox);
/// foxes.add("/Den/Fox1")?;
///
/// let view = foxes.view();
/// let body = view.prim("/Den/Fox1/Body".into()).unwrap();
/// assert_eq!(body.data.get(prim::MATERIAL_BINDING), Some("/Den/Fox1/Red".into()));
/// # Ok::<(), primrow_scene::EditError>(())
/// ```
pub struct Prefixing {
    input: Arc<dyn SceneIndex>,
    prefixes: RwLock<Prefixes>,
    /// Keeps the input's notices and those of this filter's own edits in order.
    editing: Mutex<()>,
    observers: Observers,
}

/// The prefixes, which are true, and the prims above them.
struct Prefixes(PathTree<bool>);

impl Prefixing {
    /// A scene with no copy of `input` yet.
    pub fn new(input: Arc<dyn SceneIndex>) -> Arc<Self> {
        let prefixing = Arc::new(Self {
            input,
            prefixes: RwLock::new(Prefixes(PathTree::new(false))),
            editing: Mutex::default(),
            observers: Observers::default(),
        });
        prefixing.input.observers().add(&prefixing);
        prefixing
    }

    /// Places a copy at `prefix`. Missing ancestors are added with no type, and stay.
    ///
    /// A prefix is [taken](EditError::Taken) if there is a prim at it, or a copy above it.
    pub fn add(&self, prefix: impl Into<Path>) -> Result<(), EditError> {
        let prefix = prefix.into();
        let _editing = self.editing.lock();
        let mut notices = Vec::from_iter(self.prefixes.write().insert(prefix)?);
        notices.extend(Notice::subtrees_added(&*self.view(), &[prefix]));
        self.observers.notify(&notices);
        Ok(())
    }

    /// Removes the copies at and beneath `path`, if there are any.
    pub fn remove(&self, path: impl Into<Path>) {
        let path = path.into();
        let _editing = self.editing.lock();
        let mut tops = Vec::new();
        self.prefixes.write().0.remove(path, |gone, _| {
            // The root itself stays, and loses its children.
            tops.extend((gone == path || gone.depth() == 1).then_some(gone));
        });
        if !tops.is_empty() {
            self.observers.notify(&[Notice::Removed(tops.into())]);
        }
    }

    /// Moves the copy at `from`, as [`Edit::rename`](crate::Edit::rename) moves a subtree.
    pub fn rename(&self, from: impl Into<Path>, to: impl Into<Path>) -> Result<(), EditError> {
        let from = from.into();
        let to = to.into();
        let _editing = self.editing.lock();
        let mut prefixes = self.prefixes.write();
        if prefixes.0.get(from) != Some(&true) {
            return Err(EditError::Missing(from));
        }
        let mut notices = Vec::from_iter(prefixes.insert(to)?);
        prefixes.0.remove(from, |_, _| {});
        drop(prefixes);
        notices.push(Notice::Renamed([(from, to)].into()));
        self.observers.notify(&notices);
        Ok(())
    }
}

impl Prefixes {
    /// The prefix at or above `path`.
    fn above(&self, path: Path) -> Option<Path> {
        path.ancestors().find(|&it| self.0.get(it) == Some(&true))
    }

    /// Returns the notice of the ancestors that come with it.
    fn insert(&mut self, prefix: Path) -> Result<Option<Notice>, EditError> {
        if let Some(taken) = self.0.get(prefix).map(|_| prefix).or(self.above(prefix)) {
            return Err(EditError::Taken(taken));
        }
        let mut added = Vec::new();
        self.0.insert(prefix, true, |ancestor| {
            added.push((ancestor, Token::EMPTY));
            false
        });
        Ok((!added.is_empty()).then(|| Notice::Added(added.into())))
    }
}

/// A path of the input, in the copy at `prefix`.
fn under(prefix: Path, path: Path) -> Path {
    path.rebased(Path::ROOT, prefix).expect("every path starts with the root")
}

/// Each of `entries` in each copy.
fn in_each<T: Copy>(prefixes: &[Path], entries: &[T], place: impl Fn(Path, T) -> T) -> Array<T> {
    let place = &place;
    prefixes.iter().flat_map(|&prefix| entries.iter().map(move |&it| place(prefix, it))).collect()
}

impl SceneIndex for Prefixing {
    fn view(&self) -> Box<dyn SceneView + '_> {
        let prefixes = self.prefixes.read_recursive();
        Box::new(View { prefixes, input: self.input.view() })
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

impl Observer for Prefixing {
    fn notify(&self, notices: &[Notice]) {
        let _editing = self.editing.lock();
        let tree = self.prefixes.read_recursive();
        let prefixes =
            Vec::from_iter(tree.0.subtree(Path::ROOT).filter(|&it| tree.0.get(it) == Some(&true)));
        drop(tree);
        if prefixes.is_empty() {
            return;
        }

        let mut placed = Vec::new();
        for notice in notices {
            placed.push(match notice {
                Notice::Added(prims) => {
                    Notice::Added(in_each(&prefixes, prims, |at, it| (under(at, it.0), it.1)))
                }
                Notice::Removed(paths) => Notice::Removed(in_each(&prefixes, paths, under)),
                Notice::Dirtied { paths, locators } => Notice::Dirtied {
                    paths: in_each(&prefixes, paths, under),
                    locators: locators.clone(),
                },
                Notice::Renamed(moves) => {
                    let ends = |at, (from, to)| (under(at, from), under(at, to));
                    Notice::Renamed(in_each(&prefixes, moves, ends))
                }
            });
            // A root that is removed only loses its children.
            if matches!(notice, Notice::Removed(paths) if paths.contains(&Path::ROOT)) {
                placed.push(Notice::Added(prefixes.iter().map(|&it| (it, Token::EMPTY)).collect()));
            }
        }
        self.observers.notify(&placed);
    }
}

struct View<'a> {
    prefixes: RwLockReadGuard<'a, Prefixes>,
    input: Box<dyn SceneView + 'a>,
}

impl View<'_> {
    /// The prefix of the copy in which `path` lies, and the path in the input.
    fn split(&self, path: Path) -> Option<(Path, Path)> {
        let prefix = self.prefixes.above(path)?;
        Some((prefix, path.rebased(prefix, Path::ROOT)?))
    }
}

impl SceneView for View<'_> {
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>> {
        let Some((prefix, inner)) = self.split(path) else {
            return self.prefixes.0.get(path).map(|_| Cow::default());
        };
        let prim = self.input.prim(inner)?;
        let mut data = prim.data.map_paths(|target| under(prefix, target));
        if inner == Path::ROOT {
            data = data.without(Locator::from_names(&globals::TIME.locator().names()[..1]));
        }
        Some(if data.is(&prim.data) { prim } else { Cow::Owned(Prim { kind: prim.kind, data }) })
    }

    fn children(&self, path: Path) -> Vec<Path> {
        match self.split(path) {
            Some((_, inner)) => {
                self.input.children(inner).iter().map(|child| path.child(child.name())).collect()
            }
            None => self.prefixes.0.children(path).collect(),
        }
    }
}
