//! The questions that are put to `openusd`'s stage.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use openusd::pcp::{self, LayerId, Node};
use openusd::{sdf, usd};
use primrow_scene::{Path, Token};

use super::problems::{leads_nowhere, problem};
use super::resolver::{Catalog, Resolver};
use super::{Choices, Opinion, Opinions, Site, Sites, Variant};
use crate::Error;
use crate::error::printable;
use crate::gaps::budget::Budget;
use crate::gaps::cycles::Walks;
use crate::gaps::instances::{Place, Prototypes};
use crate::gaps::nodes::{Layers, prim_path};
use crate::gaps::skeleton::Detail;
use crate::layer::{Builder, Layer, Metadata, PrimFields};
use crate::library::{LayerFile, Library};
use crate::time::grouped;

/// The identifier of the layer that holds the chosen variants.
const SESSION: &str = "the chosen variants";

/// Its paths may lie in prototypes.
pub struct Stage {
    stage: usd::Stage,
    catalog: Rc<Catalog>,
    files: RefCell<HashMap<LayerId, Option<Arc<LayerFile>>>>,
    walks: RefCell<Walks>,
    prototypes: RefCell<Prototypes>,
    name: String,
    /// References to prims that aren't there, which the stage passes over in silence.
    dead_ends: Vec<(Path, String)>,
    /// For the path of each node with specs, whether it has ever counted.
    counted: HashMap<Path, bool>,
    /// The prims and sets of [`Choices::corrected`].
    corrected: HashSet<(Path, Token)>,
    /// What must be added to those.
    pub corrections: Vec<Variant>,
    /// Whether an answer has needed a prim that [`Detail::Distinct`] leaves out.
    missed_a_twin: bool,
}

impl Stage {
    pub fn open(
        root: &Arc<LayerFile>,
        library: &Arc<Library>,
        choices: &Choices,
        detail: Detail,
    ) -> Result<Self, Error> {
        let variants = [&choices.variants[..], &choices.corrected].concat();
        let selects = !variants.is_empty() && detail != Detail::Header;
        let (name, catalog) =
            (root.location.name(), Catalog::new(root.clone(), library.clone(), detail));
        catalog.add(&name, Ok(root.clone()));
        let mut builder = usd::Stage::builder().resolver(Resolver(catalog.clone()));
        if selects {
            let layer = selections(&variants);
            catalog.add(SESSION, Ok(Arc::new(LayerFile::in_memory(layer, root.location.clone()))));
            builder = builder.session_layer(SESSION);
        }
        let stage = builder.open(&name).map_err(|cause| failure(&name, cause))?;
        if !choices.payloads.is_empty() {
            stage.set_load_rules(choices.payloads.clone());
        }
        let (files, walks, prototypes, dead_ends, counted, corrections) = Default::default();
        let corrected = choices.corrected.iter().map(|&(prim, set, _)| (prim, set)).collect();
        Ok(Self {
            stage,
            catalog,
            files,
            walks,
            prototypes,
            name,
            dead_ends,
            counted,
            corrected,
            corrections,
            missed_a_twin: false,
        })
    }

    pub fn budget(&self) -> Rc<Budget> {
        self.catalog.budget.clone()
    }

    /// Relocates move prims without an arc at either place.
    pub fn has_relocates(&self) -> bool {
        self.catalog.has_relocates.get()
    }

    /// Whether the answers may be wrong for want of what [`Detail::Distinct`] leaves out.
    pub fn needs_twins(&self) -> bool {
        self.missed_a_twin || self.catalog.has_twins() && self.has_relocates()
    }

    /// The pseudo-roots of the root layer and its sublayers.
    pub fn root_opinions(&self, sites: &mut Sites) -> Result<Opinions, Error> {
        // The pseudo-root has no index, but any prim's starts with the same layers.
        let index = self.index("/_")?;
        let mut opinions = Opinions::new();
        if let Some(root) = index.root() {
            self.add_opinions(&index, index.node(root), "/", None, sites, &mut opinions);
        }
        Ok(opinions)
    }

    /// Whether a prim's classes form a cycle, in which case nothing else may be asked about it.
    pub fn has_cycle(&self, path: &str) -> bool {
        let path = self.place(path).path.as_str().into();
        !self.with_layers(|layers| self.walks.borrow_mut().ends(layers, &path))
    }

    pub fn opinions(&mut self, path: &str, sites: &mut Sites) -> Result<Opinions, Error> {
        let mut opinions = Opinions::new();
        let place = self.place(path);
        let index = self.index(&place.path)?;
        for node in index.nodes().filter(|node| node.has_specs()) {
            let counts = place.counts(&index, node);
            *self.counted.entry(prim_path(node.path())).or_default() |= counts;
            if counts {
                let spec = node.path().as_str();
                self.add_opinions(&index, node, spec, place.moved, sites, &mut opinions);
            }
        }
        self.correct(&place, &index);
        self.missed_a_twin |= self.leads_to_a_twin(&index);
        let is_dead_end = |node: &&Node| leads_nowhere(&index, node) && place.counts(&index, node);
        for node in index.all_nodes().filter(is_dead_end) {
            let layer = self.stage.layer_identifier(node.layer_id()).unwrap_or_default();
            let message = format!("a reference is left out: {layer} has no prim {}", node.path());
            self.dead_ends.push((Path::new(&place.path), printable(&message)));
        }
        Ok(opinions)
    }

    pub fn child_names(&self, path: &str) -> Result<Vec<Token>, Error> {
        let path = self.place(path).path;
        let names =
            self.stage.prim(path.as_str()).child_names().map_err(|c| failure(&self.name, c))?;
        Ok(names.iter().map(|name| Token::new(name)).collect())
    }

    /// The path of an instanceable prim's prototype, if it is an instance.
    pub fn prototype(&self, path: &str, choices: &Choices) -> Result<Option<String>, Error> {
        let place = self.place(path);
        let index = self.index(&place.path)?;
        let mut prototypes = self.prototypes.borrow_mut();
        Ok(self.with_layers(|layers| prototypes.of(place, &index, layers, &choices.payloads)))
    }

    /// A stage opens whatever is wrong with its arcs, and tells only when asked afterwards.
    pub fn problems(&self) -> Vec<(Path, String)> {
        let matters = |(site, _): &(Path, String)| self.counted.get(site) != Some(&false);
        let errors = self.stage.composition_errors();
        errors.iter().map(problem).filter(matters).chain(self.dead_ends.clone()).collect()
    }

    fn leads_to_a_twin(&self, index: &pcp::PrimIndex) -> bool {
        let is_left_out = |node: &Node| {
            let path = node.path().as_str();
            self.with_layers(|layers| {
                layers.of(node).any(|(file, _)| self.catalog.leaves_out(&file, path))
            })
        };
        self.catalog.has_twins() && index.all_nodes().any(is_left_out)
    }

    /// A correction is itself an opinion, which any prim that refers to its place must be rid of.
    fn correct(&mut self, place: &Place, index: &pcp::PrimIndex) {
        if !place.is_beneath_instance() && self.corrected.is_empty() {
            return;
        }
        let session = self.catalog.layer(SESSION);
        let is_authored = |file: &Arc<LayerFile>, node: &Node, set| {
            session.as_ref().is_none_or(|session| !Arc::ptr_eq(session, file))
                || !self.corrected.contains(&(prim_path(node.path()), set))
        };
        let found = self.with_layers(|layers| place.corrections(index, layers, is_authored));
        self.corrections.extend(found);
    }

    fn place(&self, path: &str) -> Place {
        self.prototypes.borrow().place(path)
    }

    fn index(&self, path: &str) -> Result<pcp::PrimIndex, Error> {
        self.stage.prim_index(path).graph().map_err(|cause| failure(&self.name, cause))
    }

    fn with_layers<T>(&self, question: impl FnOnce(&Layers<'_>) -> T) -> T {
        let file = |id| {
            let look_up = || self.catalog.layer(&self.stage.layer_identifier(id)?);
            self.files.borrow_mut().entry(id).or_insert_with(look_up).clone()
        };
        question(&Layers { stage: &self.stage, file: &file })
    }

    fn add_opinions(
        &self,
        index: &pcp::PrimIndex,
        node: &Node,
        path: &str,
        moved: Option<(Path, Path)>,
        sites: &mut Sites,
        to: &mut Opinions,
    ) {
        self.with_layers(|layers| {
            let outer = layers.time(index, node);
            for (file, spec, offset) in layers.specs(node, path) {
                let (time, paths) = (outer.after(offset), prefixes(node.map_to_root(), moved));
                let site = sites.add(Site { file, time, paths, is_clips: false });
                to.push(Opinion { site, spec });
            }
        });
    }
}

fn failure(file: &str, cause: impl std::fmt::Display) -> Error {
    Error::Corrupt { file: file.into(), reason: printable(&format!("{cause:#}")) }
}

/// What leads into the first path of `moved` leads into the second instead.
fn prefixes(map: &pcp::MapFunction, moved: Option<(Path, Path)>) -> Vec<(Path, Option<Path>)> {
    let pair = |(from, to): &(sdf::Path, sdf::Path)| {
        (prim_path(from), (!to.is_empty()).then(|| prim_path(to)))
    };
    let rest = map.has_root_identity().then_some((Path::ROOT, Some(Path::ROOT)));
    let mut pairs: Vec<_> = map.path_pairs().iter().map(pair).chain(rest).collect();
    if let Some((instance, prototype)) = moved {
        let source = |&(from, to): &(Path, Option<Path>)| instance.rebased(to?, from);
        let is_new = |source: &Path| pairs.iter().all(|pair| pair.0 != *source);
        let deeper: Vec<Path> = pairs.iter().filter_map(source).filter(is_new).collect();
        for to in pairs.iter_mut().filter_map(|pair| pair.1.as_mut()) {
            *to = to.rebased(instance, prototype).unwrap_or(*to);
        }
        pairs.extend(deeper.into_iter().map(|from| (from, Some(prototype))));
    }
    pairs.sort_by_key(|(from, _)| Reverse(from.depth()));
    pairs
}

/// A layer that only selects variants.
fn selections(variants: &[Variant]) -> Layer {
    fn add(builder: &mut Builder, path: Path, variants: &[&Variant]) {
        let own = variants.iter().filter(|variant| variant.0 == path);
        let own: std::collections::HashMap<_, _> =
            own.map(|(_, set, choice)| (set.to_string(), choice.to_string())).collect();
        let entry = (!own.is_empty()).then(|| ("variantSelection", own.into()));
        let metadata = Metadata::new(entry.into_iter().collect());
        builder.open(path.name(), PrimFields { metadata, ..PrimFields::default() });

        let step = |prim: Path| prim.ancestors().find(|step| step.parent() == Some(path));
        let below = variants.iter().filter_map(|&variant| Some((step(variant.0)?, variant)));
        grouped(below).into_iter().for_each(|(child, variants)| add(builder, child, &variants));
        builder.close(0);
    }
    let mut builder = Builder::default();
    add(&mut builder, Path::ROOT, &variants.iter().collect::<Vec<_>>());
    builder.finish()
}
