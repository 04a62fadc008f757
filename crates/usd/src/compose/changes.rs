//! What has changed since a stage was composed, and which prims that reaches.

use std::sync::Arc;

use foldhash::HashSet;
use primrow_scene::{Path, Token};

use super::{Composed, Composition, Opinion, Stacks, Use};
use crate::library::{Change, FileId};

#[derive(Default)]
pub struct Changes {
    files: HashSet<FileId>,
    /// Files, and stacks by their first files, of which anything may differ.
    whole: HashSet<FileId>,
    /// The root prims that may differ in other stacks.
    roots: HashSet<Use>,
    /// The [bit](FileId::bit) of each file in those three.
    file_bits: u64,
    /// A prim for which something else was chosen, and those above it.
    chosen: HashSet<Path>,
    /// That prim, if the choice holds for all beneath it.
    pub(super) subtree: Option<Path>,
}

impl Changes {
    /// Also makes `stacks` let go of the old versions.
    pub fn of_files(changes: &[Change], stacks: &Stacks) -> Self {
        let mut found = Self::default();
        let mut roots = foldhash::HashMap::default();
        for [old, new] in changes {
            found.files.insert(old.id);
            match old.known_layer().zip(new.known_layer()) {
                Some((old, new)) if old.layer.metadata() == new.layer.metadata() => {
                    let names = [&old.layer, &new.layer].into_iter().flat_map(|layer| {
                        layer.children(layer.root()).iter().map(|&root| layer.spec(root).name)
                    });
                    roots.insert(old.id, names.collect::<Vec<Token>>());
                }
                _ => drop(found.whole.insert(old.id)),
            }
        }
        for files in stacks.outdate(&found.files, &found.whole) {
            let first = files[0];
            for file in files.iter().filter(|file| found.files.contains(file)) {
                match roots.get(file) {
                    Some(names) => found.roots.extend(names.iter().map(|&name| (first, name))),
                    None => drop(found.whole.insert(first)),
                }
            }
        }
        let files = found.files.iter().chain(&found.whole);
        let files = files.chain(found.roots.iter().map(|(file, _)| file));
        Self { file_bits: files.fold(0, |bits, file| bits | file.bit()), ..found }
    }

    /// Arcs within the stage's stack that lead to `prim` get its variant too.
    pub fn of_variant(prim: Path, stage: &Composition) -> Self {
        let roots = HashSet::from_iter([(stage.root_layer.id, root_name(prim))]);
        let file_bits = stage.root_layer.id.bit();
        Self { roots, file_bits, chosen: prim.ancestors().collect(), ..Self::default() }
    }

    pub fn of_payloads(prim: Path) -> Self {
        Self { subtree: Some(prim), chosen: prim.ancestors().collect(), ..Self::default() }
    }

    pub fn has_file(&self, file: FileId) -> bool {
        self.files.contains(&file)
    }

    pub(super) fn is_new(&self, opinion: &Opinion) -> bool {
        self.has_file(opinion.site.file.id)
    }

    /// Whether a prim or any beneath it may differ, given that it inherits the same opinions.
    pub(super) fn reach(&self, prim: &Arc<Composed>) -> bool {
        let is_changed = |used: &Use| {
            self.whole.contains(&used.0)
                || self.roots.contains(used)
                || (used.1 == Token::EMPTY && self.files.contains(&used.0))
        };
        let may_differ = |prim: &Composed| prim.contents.file_bits & self.file_bits != 0;
        let mut arcs = prim.with_arcs(may_differ).flat_map(|prim| &prim.arcs);
        self.chosen.contains(&prim.path)
            || (may_differ(prim) && prim.opinions.iter().any(|opinion| self.is_new(opinion)))
            || arcs.any(|arcs| arcs.uses.iter().any(is_changed))
    }
}

/// The first name of a path.
pub fn root_name(path: Path) -> Token {
    path.ancestors().find(|path| path.depth() <= 1).unwrap_or(path).name()
}
