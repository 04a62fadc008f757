//! The prims that a layer stack moves.

use foldhash::{HashMap, HashSet};
use primrow_scene::{Path, Token};

use super::mapping::Mapping;
use crate::limits;
use crate::time::grouped;

/// Those that are valid. The root, as a target, removes the prim.
#[derive(Default)]
pub struct Relocates {
    pub pairs: Vec<(Path, Path)>,
    moved: HashSet<Path>,
    /// By target.
    sources: HashMap<Path, Path>,
    /// By the parents of the source and of the target.
    children: HashMap<Path, Vec<(Path, Path)>>,
    /// Those parents, and theirs.
    near: HashSet<Path>,
    /// For each prim, the moves that start at or beneath it.
    moves: HashMap<Path, Vec<(Path, Path)>>,
}

impl Relocates {
    /// Takes those of the strongest layer first.
    pub fn new(authored: impl Iterator<Item = (Path, Path)>, problems: &mut Vec<String>) -> Self {
        let mut refuse = |(source, target): (Path, Path), cause: Option<&str>| {
            let tell = |cause| format!("the relocate of {source} to {target} is ignored: {cause}");
            problems.extend(cause.map(tell));
            cause.is_none()
        };
        let sound = authored.filter(|&pair| refuse(pair, fault(pair)));
        let mut pairs: Vec<_> =
            grouped(sound).into_iter().map(|(from, to)| (from, to[0])).collect();

        let targets = HashMap::from_iter(pairs.iter().copied());
        let sources = HashMap::from_iter(grouped(pairs.iter().map(|&(from, to)| (to, from))));
        pairs.retain(|&(source, target)| {
            let is_moved = |path: Path| path.ancestors().any(|path| targets.contains_key(&path));
            let conflicts = (target != Path::ROOT && sources[&target].len() > 1)
                || sources.contains_key(&source)
                || is_moved(target)
                || source.parent().is_some_and(is_moved);
            refuse((source, target), conflicts.then_some("it conflicts with another"))
        });

        let mut found = Self { pairs: pairs.clone(), ..Self::default() };
        for &(source, target) in &pairs {
            found.moved.insert(source);
            found.sources.insert(target, source);
            for parent in [source, target].into_iter().filter_map(Path::parent) {
                found.children.entry(parent).or_default().push((source, target));
                found.near.extend(parent.ancestors().take(2));
            }
        }
        for (source, target) in pairs {
            let first = found.first_name(source);
            let later = source.ancestors().filter(|&above| !first.starts_with(above));
            let named = first.ancestors().map(|above| (above, first));
            for (above, name) in named.chain(later.map(|above| (above, source))) {
                found.moves.entry(above).or_default().push((name, target));
            }
        }
        found
    }

    pub fn is_source(&self, path: Path) -> bool {
        self.moved.contains(&path)
    }

    pub fn source_of(&self, target: Path) -> Option<Path> {
        self.sources.get(&target).copied()
    }

    /// Those that move a child of `parent` away, or a prim there.
    pub fn among_children(&self, parent: Path) -> &[(Path, Path)] {
        self.children.get(&parent).map_or(&[], Vec::as_slice)
    }

    /// Whether the child `name` of `parent` is a target, or the parent of a source or a target.
    pub fn touches(&self, parent: Path, name: Token) -> bool {
        let touches = |path| self.sources.contains_key(&path) || self.children.contains_key(&path);
        self.near.contains(&parent) && touches(parent.child(name))
    }

    /// An arc at `prim`, followed by the moves of what it brings in.
    pub fn after(&self, arc: Mapping, prim: Path) -> Mapping {
        match self.moves.get(&prim) {
            Some(moves) => Mapping::new(moves.iter().copied()).or_identity().after(&arc),
            None => arc,
        }
    }

    /// A source is named as earlier moves left it. This is its name before them all.
    fn first_name(&self, source: Path) -> Path {
        let earlier = |path: &Path| {
            let mut above = path.ancestors().filter(|&above| above != Path::ROOT);
            above.find_map(|target| path.rebased(target, self.source_of(target)?))
        };
        std::iter::successors(Some(source), earlier).take(limits::NESTING).last().unwrap_or(source)
    }
}

fn fault((source, target): (Path, Path)) -> Option<&'static str> {
    if source.depth() < 2 {
        return Some("a root prim can't be moved");
    }
    let is_nested =
        target != Path::ROOT && (source.starts_with(target) || target.starts_with(source));
    is_nested.then_some("one lies inside the other")
}
