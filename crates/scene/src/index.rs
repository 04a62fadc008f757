//! What a scene is.

use std::borrow::Cow;

use crate::{Array, Container, DataSource, Field, Notice, Observers, Path, Token};

/// What stands at a path: a type, and a tree of data sources.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prim {
    /// One of [`schema::types`](crate::schema::types), your own, or [`Token::EMPTY`].
    pub kind: Token,
    /// The data, laid out as the [schemas](crate::schema) say.
    pub data: Container,
}

impl Prim {
    /// A prim with no data.
    pub fn new(kind: impl Into<Token>) -> Self {
        Self { kind: kind.into(), data: Container::default() }
    }

    /// This prim with `field` set.
    #[must_use]
    pub fn with<T: Into<DataSource>>(self, field: Field<T>, value: impl Into<T>) -> Self {
        Self { data: self.data.with(field, value), ..self }
    }
}

/// A scene that can be read and watched from any thread.
pub trait SceneIndex: Send + Sync {
    /// The scene as it stands. Edits wait until the view is dropped, so a thread that holds one
    /// must not edit.
    fn view(&self) -> Box<dyn SceneView + '_>;

    /// Those who are told of each change, once it shows in new views.
    fn observers(&self) -> &Observers;
}

/// One consistent state of a scene.
pub trait SceneView: Sync {
    /// The prim at `path`. The root always exists, and so does every prim's parent.
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>>;

    /// The children of `path`, in order.
    fn children(&self, path: Path) -> Vec<Path>;

    /// The prim at each of `paths`. Override this where a batch is cheaper than its parts.
    fn prims(&self, paths: &[Path]) -> Vec<Option<Cow<'_, Prim>>> {
        paths.iter().map(|&path| self.prim(path)).collect()
    }

    /// `root` and all beneath it, parents first; empty if there is no such prim.
    fn subtree(&self, root: Path) -> Vec<Path> {
        let mut found = Vec::new();
        let mut pending = Vec::from_iter(self.prim(root).map(|_| root));
        while let Some(path) = pending.pop() {
            found.push(path);
            pending.extend(self.children(path).into_iter().rev());
        }
        found
    }
}

/// Every prim at or beneath `root`, parents first.
pub fn traverse(view: &dyn SceneView, root: Path) -> impl Iterator<Item = (Path, Cow<'_, Prim>)> {
    view.subtree(root).into_iter().filter_map(|path| Some((path, view.prim(path)?)))
}

impl Notice {
    /// The notice that adds all that `view` has at and beneath `roots`, if there is anything.
    pub fn subtrees_added(view: &dyn SceneView, roots: &[Path]) -> Option<Self> {
        let prims = roots.iter().flat_map(|&root| traverse(view, root));
        let added: Array<_> = prims.map(|(path, prim)| (path, prim.kind)).collect();
        (!added.is_empty()).then_some(Self::Added(added))
    }
}
