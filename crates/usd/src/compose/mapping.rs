//! How an arc renames paths.

use primrow_scene::Path;
use smallvec::{SmallVec, smallvec};

/// A prefix and what it becomes. One that lacks its other half keeps shorter ones from applying.
type Pair = [Option<Path>; 2];

/// It is one to one: a path has an image only if it is the path that the image leads back to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mapping(SmallVec<[Pair; 2]>);

impl Mapping {
    pub fn identity() -> Self {
        Self(smallvec![[Some(Path::ROOT); 2]])
    }

    pub fn is_identity(&self) -> bool {
        self.0[..] == [[Some(Path::ROOT); 2]]
    }

    /// A prefix that becomes the root has no image.
    pub fn new(pairs: impl IntoIterator<Item = (Path, Path)>) -> Self {
        Self::tidy(
            pairs.into_iter().map(|(from, to)| [Some(from), (to != Path::ROOT).then_some(to)]),
        )
    }

    /// Drops the pairs that follow from others, so that equal mappings compare equal. Of two for
    /// one prefix, the first counts.
    fn tidy(pairs: impl Iterator<Item = Pair>) -> Self {
        let mut all: SmallVec<[Pair; 2]> = pairs.filter(|pair| *pair != [None; 2]).collect();
        let key = |pair: &Pair| pair[0].map(Path::index).ok_or(pair[1].map(Path::index));
        all.sort_by_key(key);
        all.dedup_by_key(|pair| key(pair));
        let mut place = 0;
        while let Some(&[from, to]) = all.get(place) {
            // A rig may have thousands of relocates, so the whole list is tried only where needed.
            let pair_of =
                |above: Path| Some(all[all.binary_search_by_key(&Ok(above.index()), key).ok()?]);
            let outer = |from: Path| from.ancestors().skip(1).find_map(pair_of);
            let may_follow = |&from: &Path| {
                to.is_none_or(|to| {
                    to.name() == from.name() && rename(outer(from).into_iter(), from) == Some(to)
                })
            };
            let others = all[..place].iter().chain(&all[place + 1..]).copied();
            match from.filter(may_follow).is_some_and(|from| rename(others, from) == to) {
                true => _ = all.remove(place),
                false => place += 1,
            }
        }
        Self(all)
    }

    /// This, with every other path left as it is.
    pub fn or_identity(&self) -> Self {
        Self::tidy(Self::identity().0.into_iter().chain(self.0.iter().copied()))
    }

    /// The arc of a class, as the stack on the far side of `arc` sees it: both halves of each pair
    /// get their names there. What `arc` renames inside the class's heir is renamed in the class too.
    pub fn implied_across(&self, arc: &Self) -> Self {
        let rename = |path: Option<Path>| arc.apply(path?);
        let own = self.0.iter().map(|&[from, to]| [rename(from), rename(to)]);
        let moved = arc.0.iter().map(|&[from, to]| {
            let in_class = from.and_then(|from| self.unapply(from));
            [rename(in_class).filter(|&from| Some(from) != to), to]
        });
        let pairs = own.chain(moved).filter(|[from, _]| from.is_some());
        Self::tidy(Self::identity().0.into_iter().chain(pairs))
    }

    /// The mapping that applies `inner` first.
    pub fn after(&self, inner: &Self) -> Self {
        let forward = inner.0.iter().map(|&[from, to]| [from, to.and_then(|to| self.apply(to))]);
        let backward =
            self.0.iter().filter_map(|&[from, to]| Some([Some(inner.unapply(from?)?), to]));
        Self::tidy(forward.chain(backward))
    }

    pub fn apply(&self, path: Path) -> Option<Path> {
        rename(self.0.iter().copied(), path)
    }

    pub fn unapply(&self, path: Path) -> Option<Path> {
        rename(self.0.iter().map(|&[from, to]| [to, from]), path)
    }
}

fn rename(pairs: impl Iterator<Item = Pair> + Clone, path: Path) -> Option<Path> {
    // Of two prefixes of one path, the longer has the greater index.
    let fitting = pairs.clone().filter(|pair| pair[0].is_some_and(|from| path.starts_with(from)));
    let [from, to] = fitting.max_by_key(|pair| pair[0].map(Path::index))?;
    let to = to?;
    let image = if from == Some(to) { path } else { path.rebased(from?, to)? };
    let mut targets = pairs.filter_map(|pair| pair[1]);
    (!targets.any(|other| other.index() > to.index() && image.starts_with(other))).then_some(image)
}
