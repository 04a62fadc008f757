//! One reading of a scene's files, from the root layer to the prims.

use std::path::PathBuf;
use std::sync::Arc;

use primrow_scene::{Notice, Path, PathTree, Prim, Token};

use crate::compose::{Choices, compose};
use crate::describe::{Context, Description, describe};
use crate::file::Location;
use crate::library::{Freshness, Layers, Library};
use crate::time::{Clock, grouped};
use crate::{Error, gaps};

pub struct Request<'a> {
    pub root: &'a Location,
    pub clock: &'a Arc<Clock>,
    pub choices: &'a Choices,
    /// Prims that must stand at their own paths, even if they lie in an instance.
    pub needed: &'a [Path],
    pub earlier: &'a Layers,
    pub freshness: Freshness,
}

pub struct Reading {
    pub result: Result<(Description, Layers), Error>,
    /// The files that were read or looked for, whether or not the reading failed.
    pub files: Vec<PathBuf>,
}

impl Request<'_> {
    pub fn read(&self) -> Reading {
        let library = Arc::new(Library::new(self.earlier.clone(), self.freshness));
        let description = gaps::contained(&self.root.name(), || {
            let root = library.layer(self.root)?;
            let composition = compose(&root, &library, self.choices)?;
            library.newly_broken().map_or(Ok(()), Err)?;
            let cx = Context {
                composition: &composition,
                library: &library,
                root: &root,
                clock: self.clock,
            };
            describe(&cx, self.needed)
        });
        Reading {
            result: description.map(|found| (found, library.layers())),
            files: library.files(),
        }
    }
}

/// Whether a reading uses a variant that was asked for; if not, why.
pub fn check_variant(
    found: &Description,
    (prim, set, choice): (Path, Token, Token),
) -> Result<(), Error> {
    let sets = || found.variant_sets.iter().filter(|known| known.prim == prim);
    if sets().any(|known| known.name == set && known.selection == Some(choice)) {
        return Ok(());
    }
    found.prims.get(prim).ok_or(Error::NoPrim(prim))?;
    let choices =
        |choices: &[Token]| choices.iter().map(|c| c.as_str()).collect::<Vec<_>>().join("|");
    let listed: Vec<String> =
        sets().map(|set| format!("{}={}", set.name, choices(&set.choices))).collect();
    let available = if listed.is_empty() { "no variant sets".into() } else { listed.join(", ") };
    Err(Error::NoVariant { prim, set: set.to_string(), choice: choice.to_string(), available })
}

/// The notices that lead from one tree to another. A prim that is the same in both gets its old
/// data, so that observers go on sharing it.
pub fn differences(old: &PathTree<Prim>, new: &mut PathTree<Prim>) -> Vec<Notice> {
    let is_topmost_gone = |&path: &Path| {
        new.get(path).is_none() && path.parent().is_some_and(|p| new.get(p).is_some())
    };
    let removed: Vec<Path> = old.subtree(Path::ROOT).filter(is_topmost_gone).collect();

    let (mut added, mut dirtied) = (Vec::new(), Vec::new());
    for path in new.subtree(Path::ROOT).collect::<Vec<_>>() {
        let Some(prim) = new.get_mut(path) else { continue };
        let Some(before) = old.get(path).filter(|before| before.kind == prim.kind) else {
            added.push((path, prim.kind));
            continue;
        };
        match before.data.differences(&prim.data) {
            locators if locators.is_empty() => prim.data = before.data.clone(),
            locators => dirtied.push((locators, path)),
        }
    }

    let mut notices = Vec::new();
    notices.extend((!removed.is_empty()).then(|| Notice::Removed(removed.into())));
    notices.extend((!added.is_empty()).then(|| Notice::Added(added.into())));
    let dirtied = grouped(dirtied.into_iter()).into_iter();
    notices
        .extend(dirtied.map(|(locators, paths)| Notice::Dirtied { paths: paths.into(), locators }));
    notices
}
