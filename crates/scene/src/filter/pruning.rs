//! A scene with subtrees left out.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::{Mutex, RwLock};

use crate::{Array, Notice, Observer, Observers, Path, Prim, SceneIndex, SceneView};

/// A scene with some subtrees left out.
pub struct Pruning {
    input: Arc<dyn SceneIndex>,
    roots: RwLock<Roots>,
    /// Keeps the input's notices and those of [`Pruning::prune`] in order.
    editing: Mutex<()>,
    observers: Observers,
}

#[derive(Clone, Default)]
struct Roots(Arc<HashSet<Path>>);

impl Roots {
    fn keep(&self, path: Path) -> bool {
        !path.ancestors().any(|path| self.0.contains(&path))
    }

    fn keep_whole(&self, path: Path) -> bool {
        self.keep(path) && !self.0.iter().any(|root| root.starts_with(path))
    }

    fn kept<T: Copy>(&self, entries: &[T], path: impl Fn(T) -> Path) -> Option<Array<T>> {
        let kept: Array<T> = entries.iter().copied().filter(|&e| self.keep(path(e))).collect();
        (!kept.is_empty()).then_some(kept)
    }
}

impl Pruning {
    /// Passes all of `input` through until [`Pruning::prune`] is called.
    pub fn new(input: Arc<dyn SceneIndex>) -> Arc<Self> {
        let pruning = Arc::new(Self {
            input,
            roots: Default::default(),
            editing: Mutex::default(),
            observers: Observers::default(),
        });
        pruning.input.observers().add(&pruning);
        pruning
    }

    /// Leaves out the subtrees at `roots`, and brings back all others. The root itself stays.
    pub fn prune(&self, roots: impl IntoIterator<Item = Path>) {
        let _editing = self.editing.lock();
        let new = Roots(Arc::new(roots.into_iter().filter(|&root| root != Path::ROOT).collect()));
        let old = std::mem::replace(&mut *self.roots.write(), new.clone());

        let outermost = |all: &Roots, other: &Roots| {
            let is_outermost = |root: &Path| root.parent().is_some_and(|parent| all.keep(parent));
            let mut roots: Vec<Path> = all.0.iter().copied().filter(is_outermost).collect();
            roots.retain(|&root| other.keep(root));
            roots.sort_by_key(|root| root.index());
            roots
        };
        let gone = outermost(&new, &old);
        let back = outermost(&old, &new);

        let mut notices = Vec::from_iter((!gone.is_empty()).then(|| Notice::Removed(gone.into())));
        notices.extend(Notice::subtrees_added(&*self.view(), &back));
        self.observers.notify(&notices);
    }
}

impl SceneIndex for Pruning {
    fn view(&self) -> Box<dyn SceneView + '_> {
        Box::new(View { input: self.input.view(), roots: self.roots.read().clone() })
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

impl Observer for Pruning {
    fn notify(&self, notices: &[Notice]) {
        let _editing = self.editing.lock();
        let roots = self.roots.read().clone();
        let mut kept = Vec::new();
        let keeps_moves = notices.iter().all(|notice| match notice {
            Notice::Renamed(moves) => {
                moves.iter().all(|&(from, to)| roots.keep_whole(from) && roots.keep_whole(to))
            }
            _ => true,
        });
        for notice in notices {
            match notice {
                Notice::Added(prims) => kept.extend(roots.kept(prims, |e| e.0).map(Notice::Added)),
                Notice::Removed(paths) => {
                    kept.extend(roots.kept(paths, |e| e).map(Notice::Removed))
                }
                Notice::Dirtied { paths, locators } => {
                    let dirtied = |paths| Notice::Dirtied { paths, locators: locators.clone() };
                    kept.extend(roots.kept(paths, |e| e).map(dirtied));
                }
                Notice::Renamed(_) if keeps_moves => kept.push(notice.clone()),
                Notice::Renamed(moves) => {
                    // A move can carry prims into or out of what is pruned.
                    let (from, to): (Vec<Path>, Vec<Path>) = moves.iter().copied().unzip();
                    kept.extend(roots.kept(&from, |e| e).map(Notice::Removed));
                    kept.extend(Notice::subtrees_added(&*self.view(), &to));
                }
            }
        }
        self.observers.notify(&kept);
    }
}

struct View<'a> {
    input: Box<dyn SceneView + 'a>,
    roots: Roots,
}

impl SceneView for View<'_> {
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>> {
        self.input.prim(path).filter(|_| self.roots.keep(path))
    }

    fn children(&self, path: Path) -> Vec<Path> {
        let mut children =
            if self.roots.keep(path) { self.input.children(path) } else { Vec::new() };
        children.retain(|child| !self.roots.0.contains(child));
        children
    }
}
