//! How an arc renames paths.

use primrow_scene::Path;
use smallvec::{SmallVec, smallvec};

type Pairs = SmallVec<[(Path, Path); 2]>;

/// Prefixes and what each becomes. It is one to one: a path has an image only if it is the path
/// that the image leads back to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mapping(Pairs);

impl Mapping {
    pub fn identity() -> Self {
        Self(smallvec![(Path::ROOT, Path::ROOT)])
    }

    /// Pairs that follow from others are dropped, so that equal mappings compare equal.
    pub fn new(pairs: impl IntoIterator<Item = (Path, Path)>) -> Self {
        let key = |&(from, to): &(Path, Path)| (from.index(), to.index());
        let mut all: Pairs = pairs.into_iter().collect();
        all.sort_unstable_by_key(key);
        all.dedup();
        let step_up = |&(from, to): &(Path, Path)| {
            Some((from.parent()?, to.parent()?)).filter(|_| from.name() == to.name())
        };
        let is_needed = |pair: &(Path, Path)| {
            let mut above = std::iter::successors(step_up(pair), step_up);
            above.all(|outer| all.binary_search_by_key(&key(&outer), key).is_err())
        };
        Self(all.iter().copied().filter(is_needed).collect())
    }

    /// This, with every other path left as it is.
    pub fn or_identity(&self) -> Self {
        let own = self.0.iter().copied().filter(|pair| pair.0 != Path::ROOT);
        Self::new(own.chain(Self::identity().0))
    }

    pub fn inverse(&self) -> Self {
        Self::new(self.0.iter().map(|&(from, to)| (to, from)))
    }

    /// The mapping that applies `inner` first.
    pub fn after(&self, inner: &Self) -> Self {
        let forward = inner.0.iter().filter_map(|&(from, to)| Some((from, self.apply(to)?)));
        let backward = self.0.iter().filter_map(|&(from, to)| Some((inner.unapply(from)?, to)));
        Self::new(forward.chain(backward))
    }

    pub fn apply(&self, path: Path) -> Option<Path> {
        rename(self.0.iter().copied(), path)
    }

    pub fn unapply(&self, path: Path) -> Option<Path> {
        rename(self.0.iter().map(|&(from, to)| (to, from)), path)
    }
}

fn rename(mut pairs: impl Iterator<Item = (Path, Path)> + Clone, path: Path) -> Option<Path> {
    // Of two prefixes of one path, the longer has the greater index.
    let fitting = pairs.clone().filter(|pair| path.starts_with(pair.0));
    let (from, to) = fitting.max_by_key(|pair| pair.0.index())?;
    let image = if from == to { path } else { path.rebased(from, to)? };
    let is_taken = pairs.any(|other| other.1.index() > to.index() && image.starts_with(other.1));
    (!is_taken).then_some(image)
}
