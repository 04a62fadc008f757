//! The walk that composes a stage.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;
use primrow_scene::schema::types;
use primrow_scene::{Path, Token};
use rayon::prelude::*;

use super::index::{Child, Index, ROOT};
use super::indexer::{Indexer, Notes};
use super::{Arcs, Composed, Composer, Composition, Contents, Opinion, Opinions};
use crate::hash::fingerprint;
use crate::layer::Specifier;
use crate::library::File;
use crate::{Error, limits};

/// So many prims from arcs take a tenth of a second. A walk that passes them counts the rest.
const PRIMS_BEFORE_COUNTING: usize = 100_000;

/// The limit that a stage is past.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{}", limits::TOO_DEEP)]
    Depth,
    #[error("{}", limits::TOO_MANY_PRIMS)]
    Prims,
    #[error(
        "the arcs of {0} lead through more than {most} others, or nest {deepest} deep",
        most = limits::ARCS,
        deepest = limits::ARC_DEPTH
    )]
    Arcs(Path),
    /// Never shown: the refusal of that prim comes first.
    #[error("an earlier prim is past a limit")]
    Earlier,
}

/// The stage or one prototype.
struct Tree<'a> {
    root: &'a Index,
    prims_from_arcs: AtomicUsize,
    is_counted: AtomicBool,
}

impl Composer<'_> {
    /// Composes the stage of `file`, with all of `earlier` that the changes don't reach.
    pub fn compose(self, file: &File, earlier: Option<&Composition>) -> Result<Composition, Error> {
        let composition = self.stage(file, earlier.filter(|earlier| !earlier.cuts_every_cycle));
        match self.is_endless.load(Relaxed) {
            true => {
                Self { cuts_every_cycle: true, is_endless: false.into(), prims: 0.into(), ..self }
                    .stage(file, None)
            }
            false => composition,
        }
    }

    fn stage(&self, file: &File, earlier: Option<&Composition>) -> Result<Composition, Error> {
        let stack = self.stacks.open(self.library, file, None)?;
        let index = Index::of_stage(stack.clone());
        let arcs = Arcs {
            uses: vec![(file.id, Token::EMPTY)],
            problems: stack.problems.clone(),
            prototype: None,
        };
        let refuse = |refusal: Refusal| Error::Limit {
            file: file.location.name(),
            reason: refusal.to_string(),
        };
        let root = self.tree(&index, arcs, earlier.map(|earlier| &earlier.root)).map_err(refuse)?;
        let prototypes = self.prototypes(&index, &root, earlier).map_err(refuse)?;

        let roots = prototypes.values().map(|prototype| &prototype.root).chain([&root]);
        let arcs = roots.flat_map(|root| root.with_arcs(|_| true)).flat_map(|prim| &prim.arcs);
        let mut files = arcs.flat_map(|arcs| &arcs.uses).map(|used| used.0).collect();
        self.stacks.add_sublayers(&mut files);
        Ok(Composition {
            root,
            prototypes,
            root_layer: stack.root().clone(),
            files,
            cuts_every_cycle: self.cuts_every_cycle,
        })
    }

    /// The root of the stage or of a prototype, and all beneath it.
    pub(super) fn tree(
        &self,
        root: &Index,
        arcs: Arcs,
        old: Option<&Arc<Composed>>,
    ) -> Result<Arc<Composed>, Refusal> {
        let tree = Tree { root, prims_from_arcs: 0.into(), is_counted: false.into() };
        let mut prim = Composed {
            path: root[ROOT].path,
            is_active: true,
            is_defined: true,
            ..Composed::default()
        };
        self.add_children(&tree, &mut prim, root, old)?;
        Ok(prim.finish(arcs))
    }

    fn add_children(
        &self,
        tree: &Tree<'_>,
        prim: &mut Composed,
        index: &Index,
        old: Option<&Arc<Composed>>,
    ) -> Result<(), Refusal> {
        let children = self.children(index);
        if children.is_empty() {
            return Ok(());
        }
        self.admit(tree, index, children.len())?;
        prim.shape = index.shape();
        let old =
            old.filter(|old| old.shape == prim.shape && self.changes.subtree != Some(prim.path));

        // The first refusal in the stage's order is the one to tell, whichever thread meets it.
        let first_refused = AtomicUsize::new(usize::MAX);
        let compose = |(place, child): (usize, Child)| {
            let old = old.and_then(|old| {
                let same_place = old.children.get(place).filter(|it| it.path.name() == child.name);
                same_place.or_else(|| old.child(child.name))
            });
            if place > first_refused.load(Relaxed) {
                return Err(Refusal::Earlier);
            }
            let result = self.prim(tree, index, child, old);
            result.inspect_err(|_| _ = first_refused.fetch_min(place, Relaxed))
        };
        let are_leaves =
            children.len() < 256 && children.iter().all(|child| self.is_leaf(index, child));
        let results: Vec<_> = match are_leaves || children.len() == 1 {
            true => children.into_iter().enumerate().map(compose).collect(),
            false => children.into_par_iter().enumerate().map(compose).collect(),
        };
        prim.children = results.into_iter().collect::<Result<_, _>>()?;
        Ok(())
    }

    fn children(&self, index: &Index) -> Vec<Child> {
        let mut children = index.children();
        if !self.choices.mask.is_everything() {
            children.retain(|child| self.choices.mask.contains(index[ROOT].path.child(child.name)));
        }
        children
    }

    /// Whether a child has no arcs and no children, and so needs no index.
    fn is_leaf(&self, parent: &Index, child: &Child) -> bool {
        let is_plain = |(_, opinion): &(_, Opinion)| {
            let metadata = opinion.metadata();
            !opinion.has_children()
                && opinion.spec().fields.specifier != Specifier::Class
                && !metadata.has_arcs()
                && metadata.settings.get("clips").is_none()
        };
        !self.choices.skips_nothing
            && child.opinions.iter().all(is_plain)
            && parent
                .nodes
                .iter()
                .all(|node| !node.edge.stack.relocates.touches(node.site, child.name))
    }

    fn prim(
        &self,
        tree: &Tree<'_>,
        parent: &Index,
        child: Child,
        old: Option<&Arc<Composed>>,
    ) -> Result<Arc<Composed>, Refusal> {
        if let Some(old) = old
            && !child.opinions.iter().any(|(_, opinion)| self.changes.is_new(opinion))
            && !self.changes.reach(old)
        {
            return Ok(old.clone());
        }
        if self.is_leaf(parent, &child) {
            let path = parent[ROOT].path.child(child.name);
            let mut prim = Composed::new(path, child.opinions.into_iter().map(|it| it.1).collect());
            prim.is_defined =
                prim.opinions.iter().any(|it| it.spec().fields.specifier == Specifier::Def);
            return Ok(prim.finish(Arcs::default()));
        }

        let (mut index, mut arcs) = self.index(parent, child)?;
        self.clips.add(self.library, &mut index, &mut arcs);
        let mut prim = Composed::new(index[ROOT].path, index.opinions().cloned().collect());
        prim.is_defined = index.is_defined();
        if prim.is_active && index.is_instance() {
            arcs.prototype = Some(self.prototype_path(&index));
        } else if prim.is_active {
            self.add_children(tree, &mut prim, &index, old)?;
        }
        Ok(prim.finish(arcs))
    }

    fn index(&self, parent: &Index, child: Child) -> Result<(Index, Arcs), Refusal> {
        let mut notes = Notes::default();
        let index = Indexer::complete(self, parent.descend(child), &mut notes);
        if notes.is_over_limit() || self.is_endless.load(Relaxed) {
            return Err(Refusal::Arcs(index[ROOT].path));
        }
        Ok((index, notes.arcs))
    }

    /// The index of the prim at `path`, of which `root` is that of the stage's root.
    pub(super) fn index_at(&self, root: &Index, path: Path) -> Result<Index, Refusal> {
        let Some(parent) = path.parent() else { return Ok(root.clone()) };
        let mut parent = self.index_at(root, parent)?;
        if parent.is_instance() {
            parent.enter_instance();
        }
        Ok(self.index(&parent, parent.child(path.name()))?.0)
    }

    /// Checks the limits, before the prim of `index` gets `count` children.
    fn admit(&self, tree: &Tree<'_>, index: &Index, count: usize) -> Result<(), Refusal> {
        if index[ROOT].path.depth() >= limits::DEPTH {
            return Err(Refusal::Depth);
        }
        if index.nodes.len() > 1
            && tree.prims_from_arcs.fetch_add(count, Relaxed) > PRIMS_BEFORE_COUNTING
            && !tree.is_counted.swap(true, Relaxed)
            && self.count(tree.root, &mut HashMap::default())? > limits::PRIMS
        {
            self.prims.store(limits::PRIMS, Relaxed);
        }
        match self.prims.fetch_add(count, Relaxed) + count > limits::PRIMS {
            true => Err(Refusal::Prims),
            false => Ok(()),
        }
    }

    /// The prims beneath one, or any number past the limit. Prims whose children come from the
    /// same specs are taken to have as many, so references that multiply take no time.
    fn count(&self, index: &Index, known: &mut HashMap<u64, usize>) -> Result<usize, Refusal> {
        let parents = index.opinions().filter(|opinion| opinion.has_children());
        let start = self.choices.mask.fingerprint_beneath(index[ROOT].path);
        let key = parents.fold(start, |key, it| fingerprint((key, it.site.file.id, it.spec)));
        if let Some(&count) = known.get(&key) {
            return Ok(count);
        }
        if index[ROOT].path.depth() > limits::DEPTH {
            return Err(Refusal::Depth);
        }
        let mut count = 0;
        for child in self.children(index) {
            count += 1;
            if count <= limits::PRIMS && !self.is_leaf(index, &child) {
                let (index, _) = self.index(index, child)?;
                if index.flag("active") != Some(false) && !index.is_instance() {
                    count += self.count(&index, known)?;
                }
            }
        }
        known.insert(key, count);
        Ok(count)
    }
}

impl Composed {
    fn new(path: Path, opinions: Opinions) -> Self {
        let mut kinds = opinions.iter().map(|opinion| opinion.spec().fields.type_name);
        let kind = kinds.find(|&kind| kind != Token::EMPTY).unwrap_or_default();
        let flag = opinions.iter().find_map(|opinion| opinion.metadata().settings.number("active"));
        Self { path, kind, is_active: flag != Some(0.0), opinions, ..Self::default() }
    }

    pub(super) fn finish(mut self, mut arcs: Arcs) -> Arc<Self> {
        arcs.uses.sort_unstable_by_key(|&(file, name)| (file, name.as_str()));
        arcs.uses.dedup();
        arcs.problems.sort_unstable();
        arcs.problems.dedup();
        let has_problems = !arcs.problems.is_empty();
        let has_arcs = has_problems || !arcs.uses.is_empty() || self.has_choices();
        let is_rig = self.kind == types::CAMERA || crate::kinds::is_light(self.kind);
        let files = self.opinions.iter().map(|opinion| opinion.site.file.id);
        let files = files.chain(arcs.uses.iter().map(|used| used.0));
        let mut all = Contents {
            prims: 1,
            file_bits: files.fold(0, |bits, file| bits | file.bit()),
            has_arcs,
            has_instances: arcs.prototype.is_some(),
            has_problems,
            has_rig: is_rig && self.is_active,
        };
        for child in &self.children {
            all.prims += child.contents.prims;
            all.file_bits |= child.contents.file_bits;
            all.has_arcs |= child.contents.has_arcs;
            all.has_instances |= child.contents.has_instances;
            all.has_problems |= child.contents.has_problems;
            all.has_rig |= child.contents.has_rig;
        }
        self.arcs = has_arcs.then(|| Box::new(arcs));
        Arc::new(Self { contents: all, ..self })
    }
}
