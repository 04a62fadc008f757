//! A map from paths that hashes nothing.

use crate::Path;

/// Prims are interned as they load, so a scene's paths fill pages almost fully.
const PAGE: usize = 512;

/// A map from paths to values, kept as a paged array over [`Path::index`].
#[derive(Clone, Debug)]
pub struct PathMap<T> {
    pages: Vec<Page<T>>,
    len: usize,
}

/// A page with no value has no cells either, so paths that come and go leave nothing behind.
#[derive(Clone, Debug)]
struct Page<T> {
    cells: Box<[Option<T>]>,
    len: usize,
}

impl<T> Default for PathMap<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0 }
    }
}

impl<T> PathMap<T> {
    /// The number of paths.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no paths.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The value at `path`.
    #[inline]
    pub fn get(&self, path: Path) -> Option<&T> {
        self.pages.get(path.index() / PAGE)?.cells.get(path.index() % PAGE)?.as_ref()
    }

    /// The value at `path`, to change.
    #[inline]
    pub fn get_mut(&mut self, path: Path) -> Option<&mut T> {
        self.pages.get_mut(path.index() / PAGE)?.cells.get_mut(path.index() % PAGE)?.as_mut()
    }

    /// Sets the value at `path`, and returns the one it replaces.
    #[inline]
    pub fn insert(&mut self, path: Path, value: T) -> Option<T> {
        let page = path.index() / PAGE;
        if page >= self.pages.len() {
            self.pages.resize_with(page + 1, || Page { cells: Box::default(), len: 0 });
        }
        let page = &mut self.pages[page];
        if page.len == 0 {
            page.cells = (0..PAGE).map(|_| None).collect();
        }
        let old = page.cells[path.index() % PAGE].replace(value);
        page.len += usize::from(old.is_none());
        self.len += usize::from(old.is_none());
        old
    }

    /// Takes the value at `path` out.
    pub fn remove(&mut self, path: Path) -> Option<T> {
        let page = self.pages.get_mut(path.index() / PAGE)?;
        let old = page.cells.get_mut(path.index() % PAGE)?.take()?;
        page.len -= 1;
        if page.len == 0 {
            page.cells = Box::default();
        }
        self.len -= 1;
        Some(old)
    }
}
