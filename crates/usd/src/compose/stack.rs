//! A layer and all its sublayers.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::RwLock;
use primrow_scene::Path;
use rayon::prelude::*;

use super::Variables;
use super::error::ArcError;
use super::relocates::Relocates;
use crate::hash::fingerprint;
use crate::layer::{Reference, SpecId};
use crate::library::{File, FileId, LayerFile, Library};
use crate::time::TimeMap;
use crate::{Error, limits};

pub struct Stack {
    /// Equal for all versions of one stack.
    pub key: u64,
    /// Equal for versions that differ only in their prims.
    pub shape: u64,
    /// Strongest first, each with the way from its time to the stack's.
    pub layers: Vec<(Arc<LayerFile>, TimeMap)>,
    pub variables: Variables,
    pub relocates: Relocates,
    /// Every file that was looked at.
    pub files: Vec<FileId>,
    pub problems: Vec<String>,
}

impl Stack {
    pub fn root(&self) -> &Arc<LayerFile> {
        &self.layers[0].0
    }

    /// The specs at a site, strongest first.
    pub fn specs(
        &self,
        site: Path,
    ) -> impl DoubleEndedIterator<Item = (&(Arc<LayerFile>, TimeMap), SpecId)> {
        self.layers.iter().filter_map(move |member| Some((member, member.0.layer.find(site)?)))
    }

    /// Adds the last of `chain`, which is a sublayer of the one before, and then its own.
    fn add(
        &mut self,
        library: &Library,
        chain: &mut Vec<Arc<LayerFile>>,
        time: TimeMap,
    ) -> Option<()> {
        let parent = chain.last()?.clone();
        self.layers.push((parent.clone(), time));
        (self.layers.len() <= limits::SUBLAYERS && chain.len() <= limits::DEPTH).then_some(())?;

        self.problems.extend_from_slice(&parent.layer.warnings);
        let metadata = parent.layer.metadata();
        let open = |sublayer| {
            let mut tried = Vec::new();
            let layer = open_sublayer(library, &parent, &self.variables, sublayer, &mut tried);
            (tried, layer)
        };
        let opened: Vec<_> = metadata.sublayers.par_iter().map(open).collect();
        for (sublayer, (tried, layer)) in metadata.sublayers.iter().zip(opened) {
            self.files.extend(tried);
            match layer {
                Ok(None) => {}
                Ok(Some(layer)) if chain.iter().any(|outer| outer.id == layer.id) => {
                    let [inner, outer] = [&layer, &parent].map(|file| file.location.name());
                    self.problems.push(format!(
                        "the sublayer {inner} of {outer} forms a cycle, which is cut; remove it"
                    ));
                }
                Ok(Some(layer)) => {
                    let time = time.after(sublayer.time).after(rate(&parent, &layer));
                    chain.push(layer);
                    self.add(library, chain, time)?;
                    chain.pop();
                }
                Err(problem) => self.problems.push(problem.to_string()),
            }
        }
        Some(())
    }
}

/// From the time codes of `inner` to those of the layer that uses it.
pub fn rate(outer: &LayerFile, inner: &LayerFile) -> TimeMap {
    let [outer, inner] = [outer, inner].map(|file| file.layer.metadata().time_codes_per_second());
    TimeMap::new(0.0, outer / inner)
}

/// Adds the files that it looks at to `tried`. An expression may choose no layer.
fn open_sublayer(
    library: &Library,
    parent: &LayerFile,
    variables: &Variables,
    sublayer: &Reference,
    tried: &mut Vec<FileId>,
) -> Result<Option<Arc<LayerFile>>, ArcError> {
    let asset = variables.evaluate(&sublayer.asset)?;
    if asset.is_empty() {
        return Ok(None);
    }
    let Some(file) = library.find(&parent.location, &asset, tried) else {
        return Err(ArcError::MissingSublayer { asset, layer: parent.location.name() });
    };
    library.layer(&file).map(Some).map_err(|cause| ArcError::Unreadable { arc: "sublayer", cause })
}

/// The stacks that a scene uses, by their keys.
#[derive(Default)]
pub struct Stacks(RwLock<Known>);

/// Each stack's files, and the stack unless one of them has changed.
type Known = HashMap<u64, (Arc<[FileId]>, Option<Arc<Stack>>)>;

impl Stacks {
    /// The stack that starts with `file`. `outer` are the variables of the one that refers to it.
    /// As in USD, the stage's own stack, which has none, differs from any that an arc opens.
    pub(super) fn open(
        &self,
        library: &Library,
        file: &File,
        outer: Option<&Variables>,
    ) -> Result<Arc<Stack>, Error> {
        let root = library.layer(file)?;
        let key = fingerprint((file.id, outer, outer.map(|outer| outer.source)));
        if let Some((_, Some(known))) = self.0.read().get(&key) {
            return Ok(known.clone());
        }

        let variables = match outer {
            Some(outer) => outer.over(root.layer.metadata(), key),
            None => Variables::default().over(root.layer.metadata(), 0),
        };
        let files = vec![file.id];
        let mut stack = Stack {
            key,
            shape: 0,
            layers: Vec::new(),
            variables,
            relocates: Relocates::default(),
            files,
            problems: Vec::new(),
        };
        stack.add(library, &mut vec![root], TimeMap::IDENTITY).ok_or_else(|| Error::Limit {
            file: file.location.name(),
            reason: format!(
                "it has more than {} sublayers, or nests them too deep",
                limits::SUBLAYERS
            ),
        })?;
        let authored = stack.layers.iter().flat_map(|(file, _)| &file.layer.metadata().relocates);
        stack.relocates = Relocates::new(authored.copied(), &mut stack.problems);
        let members: Vec<_> = stack.layers.iter().map(|(file, time)| (file.id, time)).collect();
        stack.shape = fingerprint((key, &stack.variables, members, &stack.relocates.pairs));
        let stack = Arc::new(stack);
        self.0.write().insert(key, (stack.files[..].into(), Some(stack.clone())));
        Ok(stack)
    }

    /// Lets go of the stacks that looked at any `changed` file, and gives their files. Unless one
    /// is `reshaped`, those stay known, since prims that the change doesn't reach still use them.
    pub(super) fn outdate(
        &self,
        changed: &HashSet<FileId>,
        reshaped: &HashSet<FileId>,
    ) -> Vec<Arc<[FileId]>> {
        let mut outdated = Vec::new();
        self.0.write().retain(|_, (files, stack)| {
            if files.iter().any(|file| changed.contains(file)) {
                outdated.push(files.clone());
                *stack = None;
            }
            stack.is_some() || !files.iter().any(|file| reshaped.contains(file))
        });
        outdated
    }

    /// Adds to `used` the files of the stacks that start with them.
    pub(super) fn add_sublayers(&self, used: &mut HashSet<FileId>) {
        let stacks = self.0.read();
        let all = stacks.values().map(|(files, _)| files);
        let nested = all.filter(|files| files.len() > 1 && used.contains(&files[0]));
        let sublayers: Vec<FileId> = nested.flat_map(|files| files.iter().copied()).collect();
        used.extend(sublayers);
    }

    /// Forgets the stacks that start with any other file.
    pub fn retain(&self, used: &HashSet<FileId>) {
        self.0.write().retain(|_, (files, _)| used.contains(&files[0]));
    }

    /// Takes back all that `change` does to the stacks, if it fails.
    pub fn attempt<T>(&self, change: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let before = self.0.read().clone();
        change().inspect_err(|_| *self.0.write() = before)
    }
}
