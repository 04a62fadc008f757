//! From composed prims to the scene's.
//!
//! One walk [places](place) the prims and works out what they inherit; then those that are new or
//! differ are described in parallel, with those that read them. Describing can show that something
//! has to be placed otherwise, such as a prim inside an instance that a relationship points at.

mod binding;
mod collection;
mod place;
mod prim;
mod primvars;
mod render_settings;
mod rigs;
mod root;
mod scope;
mod sharing;
mod skel_scope;
mod stand_in;
mod xform_order;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use primrow_scene::{Locator, Path, PathMap, Prim, Token};
use rayon::prelude::*;

use self::place::Placement;
use self::prim::Describer;
use crate::compose::{self, Composition};
use crate::library::{FileId, Library};
use crate::time::{Clock, Signal, Spans};
use crate::{Error, limits};

/// Each pass can only uncover needs one level further in; real scenes take one or two.
const MAX_PASSES: usize = 16;

/// Enough prims that a thread's caches warm up, and few enough to share out evenly.
const CHUNK: usize = 1024;

/// What every prim's description draws on.
pub struct Context<'a> {
    pub composition: &'a Composition,
    pub library: &'a Library,
    pub clock: &'a Arc<Clock>,
}

/// What describing a prim turns up beside its data.
#[derive(Default)]
pub struct Findings {
    pub varying: Vec<(Locator, Spans)>,
    pub streamed: Vec<Signal>,
    pub files: Vec<FileId>,
    /// The other prims that it looked for.
    reads: Vec<Path>,
    /// The primvars that a material takes values from.
    read_primvars: Vec<Token>,
}

impl Findings {
    fn is_empty(&self) -> bool {
        self.varying.is_empty()
            && self.streamed.is_empty()
            && self.files.is_empty()
            && self.reads.is_empty()
            && self.read_primvars.is_empty()
    }
}

/// How to bring a tree of prims up to date.
#[derive(Default)]
pub struct Patch {
    /// Of the prims that are new or may differ, parents first.
    pub paths: Vec<Path>,
    pub prims: PathMap<Prim>,
    pub removed: Vec<Path>,
    /// Prims whose children may be in another order, each with them.
    pub orders: Vec<(Path, Vec<Path>)>,
    /// Whether any prim that varies in time is among them all.
    pub retimes: bool,
    /// How many of the cache's faults the root tells of.
    pub faults: usize,
}

/// What is known of the scene's prims, to tell which a change reaches.
#[derive(Default)]
pub struct Description {
    placement: Placement,
    pub findings: HashMap<Path, Box<Findings>>,
    /// The files among those, for the few prims that have any. Every reload goes over them.
    pub files: HashMap<Path, Vec<FileId>>,
    /// For each path, the prims that looked for it. The root stands for the scene's user.
    readers: HashMap<Path, HashSet<Path>>,
    /// How often materials read each primvar.
    primvars: HashMap<Token, usize>,
    /// The paths that were looked for, and that the stage lacks.
    missing: HashSet<Path>,
    /// The paths for which placing made exceptions, each with a prim that asked for it.
    reached: HashMap<Path, Path>,
}

impl Description {
    /// Follows a new composition. `needed` are prims to place even if they lie in an instance.
    pub fn update(
        &mut self,
        cx: &Context<'_>,
        changes: &compose::Changes,
        needed: HashSet<Path>,
    ) -> Result<Patch, Error> {
        let mut patch = Patch::default();
        let has_new_file = |files: &[FileId]| files.iter().any(|&file| changes.has_file(file));
        let stale = self.files.iter().filter(|(_, files)| has_new_file(files));
        let stale: Vec<Path> = stale.map(|(path, _)| *path).collect();
        let wanted = |this: &mut Self| {
            let missing = std::mem::take(&mut this.missing).into_iter();
            let reader = |path| Some((path, *this.readers.get(&path)?.iter().next()?));
            missing
                .filter_map(reader)
                .chain(needed.iter().map(|&path| (path, Path::ROOT)))
                .collect()
        };
        self.placement.update(cx);
        self.placement.reread_stand_ins(cx, &stale);
        let asked = wanted(self);
        self.settle(cx, &mut patch, stale, asked)?;

        // What one exception places can keep another in use, so they all go with the first.
        let is_in_use = |(path, reader): (&Path, &Path)| {
            self.placement.find(*path).is_some()
                && (needed.contains(path)
                    || self.readers.get(path).is_some_and(|it| it.contains(reader)))
        };
        if !self.reached.iter().all(is_in_use) {
            self.reached.clear();
            self.placement.drop_exceptions(cx);
            let asked = wanted(self);
            self.settle(cx, &mut patch, Vec::new(), asked)?;
        }
        Ok(self.finish(cx, patch))
    }

    /// Places a prim at its own path, if the stage has it.
    pub fn reach(&mut self, cx: &Context<'_>, path: Path) -> Result<Patch, Error> {
        let mut patch = Patch::default();
        self.settle(cx, &mut patch, Vec::new(), vec![(path, Path::ROOT)])?;
        Ok(self.finish(cx, patch))
    }

    pub fn has(&self, path: Path) -> bool {
        self.placement.find(path).is_some()
    }

    /// Describes and places in turn, until neither asks more of the other. `asked` are paths that
    /// may lie out of reach, each with the prim that wants it.
    fn settle(
        &mut self,
        cx: &Context<'_>,
        patch: &mut Patch,
        mut due: Vec<Path>,
        mut asked: Vec<(Path, Path)>,
    ) -> Result<(), Error> {
        for pass in 0..MAX_PASSES {
            self.add_moved(cx, patch, &mut due);
            if self.placement.is_too_large() {
                let file = cx.composition.root_layer.location.name();
                return Err(Error::Limit { file, reason: limits::TOO_MANY_PRIMS.into() });
            }
            self.describe(cx, &std::mem::take(&mut due), patch, &mut asked);
            if pass + 1 == MAX_PASSES {
                break;
            }
            asked.retain(|&(path, _)| self.placement.find(path).is_none());
            let found = self.placement.reach(cx, asked.iter().map(|&(path, _)| path));
            for (path, reader) in asked.drain(..) {
                match found.contains(&path) {
                    true => _ = self.reached.entry(path).or_insert(reader),
                    false => _ = self.missing.insert(path),
                }
            }
            self.placement
                .hand_down(cx, |name| self.primvars.get(&name).is_some_and(|&count| count > 0));
            if self.placement.moves.changed.is_empty() && self.placement.moves.removed.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Adds to `due` the prims that placing has changed, and those that read them.
    fn add_moved(&mut self, cx: &Context<'_>, patch: &mut Patch, due: &mut Vec<Path>) {
        let mut readers = HashSet::from_iter(due.drain(..));
        loop {
            let changed = std::mem::take(&mut self.placement.moves.changed);
            let removed = std::mem::take(&mut self.placement.moves.removed);
            if changed.is_empty() && removed.is_empty() {
                break;
            }
            removed.iter().for_each(|&path| patch.retimes |= self.forget(path));
            let all = changed.iter().chain(&removed).filter_map(|path| self.readers.get(path));
            let new: Vec<Path> =
                all.flatten().copied().filter(|&path| readers.insert(path)).collect();
            // What a prim hands down depends on the prims that have its collections.
            new.into_iter().for_each(|reader| self.placement.reread_collections(cx, reader));
            due.extend(changed);
            patch.removed.extend(removed);
        }
        if !readers.is_empty() {
            due.iter().for_each(|path| _ = readers.remove(path));
            due.extend(readers);
        }
    }

    fn describe(
        &mut self,
        cx: &Context<'_>,
        due: &[Path],
        patch: &mut Patch,
        asked: &mut Vec<(Path, Path)>,
    ) {
        let placement = &self.placement;
        let describer = || Describer::new(cx, placement);
        let chunks = due.par_chunks(CHUNK).map_init(describer, |describer, chunk| {
            let placed = chunk.iter().filter_map(|&path| placement.find(path));
            let mut described = Vec::with_capacity(chunk.len());
            described.extend(placed.map(|placed| (placed.path, describer.describe(placed))));
            described
        });
        for (path, (prim, found)) in chunks.collect::<Vec<_>>().into_iter().flatten() {
            if patch.prims.insert(path, prim).is_none() {
                patch.paths.push(path);
            }
            patch.retimes |= self.forget(path);
            let Some(mut found) = found else { continue };
            patch.retimes |= !found.varying.is_empty();
            for &read in &found.reads {
                self.readers.entry(read).or_default().insert(path);
                asked.extend(self.placement.find(read).is_none().then_some((read, path)));
            }
            found
                .read_primvars
                .iter()
                .for_each(|&name| *self.primvars.entry(name).or_default() += 1);
            if !found.files.is_empty() {
                self.files.insert(path, std::mem::take(&mut found.files));
            }
            self.findings.insert(path, found);
        }
    }

    /// Takes back a prim's findings. Returns whether it varied in time.
    fn forget(&mut self, path: Path) -> bool {
        let Some(found) = self.findings.remove(&path) else { return false };
        self.files.remove(&path);
        for read in found.reads {
            self.readers.entry(read).and_modify(|readers| _ = readers.remove(&path));
        }
        for name in found.read_primvars {
            self.primvars.entry(name).and_modify(|count| *count -= 1);
        }
        !found.varying.is_empty()
    }

    fn finish(&mut self, cx: &Context<'_>, mut patch: Patch) -> Patch {
        let placement = &mut self.placement;
        patch.paths.retain(|&path| placement.find(path).is_some());
        patch.removed.retain(|&path| placement.find(path).is_none());
        let parents = std::mem::take(&mut placement.moves.reordered).into_iter();
        patch.orders =
            parents.map(|parent| (parent, placement.children(parent).collect())).collect();
        self.add_root(cx, &mut patch);
        patch
    }

    /// The root holds the stage's metadata, and what can't be read any more.
    pub fn add_root(&self, cx: &Context<'_>, patch: &mut Patch) {
        let faults = cx.library.cache.upgrade().map(|cache| cache.faults()).unwrap_or_default();
        patch.faults = faults.len();
        patch.prims.insert(Path::ROOT, root::describe(cx, &self.placement, faults));
        patch.paths.push(Path::ROOT);
    }
}
