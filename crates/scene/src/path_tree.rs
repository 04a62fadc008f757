//! A map from paths that also knows each path's children.

use crate::{Path, PathMap};

/// The root is nobody's child or sibling, so it marks the end of a list.
const NONE: Path = Path::ROOT;

#[derive(Clone, Debug)]
struct Node<T> {
    value: T,
    first_child: Path,
    next: Path,
    /// The first child's `previous` is the last child, so that appending takes constant time.
    previous: Path,
}

/// A tree of values. Every path in it has its parent in it; children keep the order they came in.
#[derive(Clone, Debug)]
pub struct PathTree<T> {
    nodes: PathMap<Node<T>>,
}

impl<T> PathTree<T> {
    /// A tree of the root alone.
    pub fn new(root: T) -> Self {
        let mut nodes = PathMap::default();
        nodes.insert(
            Path::ROOT,
            Node { value: root, first_child: NONE, next: NONE, previous: NONE },
        );
        Self { nodes }
    }

    /// The number of paths beneath the root.
    pub fn len(&self) -> usize {
        self.nodes.len() - 1
    }

    /// Whether the root is alone.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value at `path`.
    #[inline]
    pub fn get(&self, path: Path) -> Option<&T> {
        self.nodes.get(path).map(|node| &node.value)
    }

    /// The value at `path`, to change.
    #[inline]
    pub fn get_mut(&mut self, path: Path) -> Option<&mut T> {
        self.nodes.get_mut(path).map(|node| &mut node.value)
    }

    /// Sets the value at `path`. Ancestors that are missing come first, from the top down, each
    /// with the value that `ancestor` gives.
    pub fn insert(&mut self, path: Path, value: T, mut ancestor: impl FnMut(Path) -> T) {
        if let Some(old) = self.get_mut(path) {
            *old = value;
            return;
        }
        let parent = path.parent().expect("the root is never missing");
        if self.get(parent).is_none() {
            let is_missing = |&path: &Path| self.get(path).is_none();
            let missing: Vec<Path> = parent.ancestors().take_while(is_missing).collect();
            for &path in missing.iter().rev() {
                self.append(path, path.parent().unwrap_or(Path::ROOT), ancestor(path));
            }
        }
        self.append(path, parent, value);
    }

    /// Takes out `path` and all beneath it, parents first. The root itself stays.
    pub fn remove(&mut self, path: Path, mut removed: impl FnMut(Path, T)) {
        let paths: Vec<Path> = self.subtree(path).filter(|&path| path != Path::ROOT).collect();
        if paths.is_empty() {
            return;
        }
        match path.parent() {
            Some(parent) => self.unlink(path, parent),
            None => self.node(path).first_child = NONE,
        }
        for path in paths {
            if let Some(node) = self.nodes.remove(path) {
                removed(path, node.value);
            }
        }
    }

    /// The children of `path`.
    #[inline]
    pub fn children(&self, path: Path) -> impl Iterator<Item = Path> {
        let first = self.link(path, |node| node.first_child);
        std::iter::successors(first, |&child| self.link(child, |node| node.next))
    }

    /// `root` and all beneath it, parents first.
    pub fn subtree(&self, root: Path) -> impl Iterator<Item = Path> {
        std::iter::successors(self.get(root).map(|_| root), move |&path| {
            self.link(path, |node| node.first_child).or_else(|| {
                let mut way_up = path.ancestors().take_while(|&path| path != root);
                way_up.find_map(|path| self.link(path, |node| node.next))
            })
        })
    }

    #[inline]
    fn link(&self, path: Path, pick: impl Fn(&Node<T>) -> Path) -> Option<Path> {
        self.nodes.get(path).map(pick).filter(|&link| link != NONE)
    }

    #[inline]
    fn node(&mut self, path: Path) -> &mut Node<T> {
        self.nodes.get_mut(path).expect("links lead to nodes")
    }

    #[inline]
    fn append(&mut self, path: Path, parent: Path, value: T) {
        let parent = self.node(parent);
        let previous = match parent.first_child {
            NONE => {
                parent.first_child = path;
                path
            }
            first => {
                let last = std::mem::replace(&mut self.node(first).previous, path);
                self.node(last).next = path;
                last
            }
        };
        self.nodes.insert(path, Node { value, first_child: NONE, next: NONE, previous });
    }

    fn unlink(&mut self, path: Path, parent: Path) {
        let &mut Node { next, previous, .. } = self.node(path);
        let first = self.node(parent).first_child;
        if path == first {
            self.node(parent).first_child = next;
        } else {
            self.node(previous).next = next;
        }
        self.node(if next == NONE { first } else { next }).previous = previous;
    }
}
