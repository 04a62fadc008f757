//! References and payloads.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use primrow_scene::{Path, Token};

use super::{Indexer, Link};
use crate::compose::Site;
use crate::compose::error::ArcError;
use crate::compose::index::{Id, Kind, ROOT};
use crate::compose::mapping::Mapping;
use crate::compose::stack::rate;
use crate::layer::Reference;
use crate::library::{File, FileId};
use crate::time::TimeMap;

/// A reference with its file found. Lists are edited by where their items lead.
#[derive(Clone)]
struct Found {
    /// The last file that was looked at, unless it stays within its stack; its prim; its offset.
    key: (Option<FileId>, Option<Path>, TimeMap),
    asset: Arc<str>,
    file: Option<Arc<File>>,
    written_in: Arc<Site>,
}

impl PartialEq for Found {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Found {}

impl Hash for Found {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl Indexer<'_> {
    pub(super) fn references(&mut self, id: Id, kind: Kind) {
        // No prim on the stage stands for one above an arc's target, so none can unload it.
        let is_above = self.outer.is_some_and(|outer| self.index[ROOT].site != outer.link.site);
        if kind == Kind::Payload && !is_above && !self.composer.choices.loaded.contains(self.prim) {
            return;
        }
        let mut list = Vec::new();
        for opinion in self.index[id].opinions.clone().iter().rev() {
            let metadata = opinion.metadata();
            let edit =
                if kind == Kind::Payload { &metadata.payloads } else { &metadata.references };
            edit.apply_as(&mut list, |reference| self.find(reference, &opinion.site));
        }
        for (order, found) in list.into_iter().enumerate() {
            match self.target(id, kind, found) {
                Ok(link) => drop(self.follow(Link { order, ..link })),
                Err(problem) => self.warn(problem),
            }
        }
    }

    /// An expression may choose no file.
    fn find(&mut self, reference: &Reference, site: &Arc<Site>) -> Option<Found> {
        let asset = site.variables.evaluate(&reference.asset).map_err(|why| self.warn(why)).ok()?;
        let key = (None, reference.prim, reference.time);
        let mut found = Found { key, asset, file: None, written_in: site.clone() };
        if !reference.asset.is_empty() {
            (!found.asset.is_empty()).then_some(())?;
            let (file, tried) = self.composer.find(&site.file, &found.asset);
            found.key.0 = tried.last().copied();
            let missed = tried.iter().filter(|&&id| file.as_ref().is_none_or(|file| file.id != id));
            self.notes.arcs.uses.extend(missed.map(|&id| (id, Token::EMPTY)));
            found.file = file;
        }
        Some(found)
    }

    fn target(&mut self, id: Id, kind: Kind, found: Found) -> Result<Link, ArcError> {
        let Found { key: (external, prim, offset), asset, file, written_in } = found;
        let node = &self.index[id];
        let arc = kind.name();
        let mut stack = node.edge.stack.clone();
        let mut time = node.edge.time.after(offset);
        if external.is_some() {
            let file = file.ok_or_else(|| {
                let layer = written_in.file.location.name();
                ArcError::Missing { arc, asset, layer }
            })?;
            let stacks = self.composer.stacks;
            stack = stacks.open(self.composer.library, &file, Some(&stack.variables)).map_err(
                |cause| {
                    self.notes.arcs.uses.push((file.id, Token::EMPTY));
                    ArcError::Unreadable { arc, cause }
                },
            )?;
            self.notes.arcs.problems.extend_from_slice(&stack.problems);
            time = written_in.time.after(offset).after(rate(&written_in.file, stack.root()));
        }

        let default = || stack.root().layer.metadata().settings.token("defaultPrim");
        let prim = prim.or_else(|| default().map(|name| Path::new(name.as_str())));
        let Some(prim) = prim.filter(|&prim| prim != Path::ROOT) else {
            self.notes.arcs.uses.push((stack.files[0], Token::EMPTY));
            let layer = stack.root().location.name();
            return Err(ArcError::NoDefaultPrim { arc, layer });
        };
        let renaming =
            node.edge.stack.relocates.after(Mapping::new([(prim, node.path)]), node.path);
        let to_parent = if external.is_some() { renaming } else { renaming.or_identity() };
        Ok(Link { stack, time, to_parent, ..self.link(kind, id, prim) })
    }

    /// Warns of the references from the node `first` on that lead to nothing.
    pub(super) fn check_references(&mut self, first: Id) {
        let index = &self.index;
        for (id, node) in index.nodes.iter().enumerate().skip(first) {
            let is_written = matches!(node.edge.kind, Kind::Reference | Kind::Payload)
                && node.is_live()
                && index.levels_below(id) == 0;
            if is_written && !index.subtree(id).any(|id| index[id].has_specs()) {
                let layer = node.edge.stack.root().location.name();
                let kind = node.edge.kind.name();
                let problem = format!("a {kind} is left out: {layer} has no prim {}", node.path);
                self.notes.arcs.problems.push(problem);
            }
        }
    }
}
