//! The questions that are put to `openusd`'s stage.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use openusd::pcp::{self, LayerId, Node};
use openusd::{sdf, usd};
use primrow_scene::{Path, Token};

use super::resolver::{Catalog, Resolver};
use super::{Choices, Opinion, Opinions, Site, Sites};
use crate::Error;
use crate::error::printable;
use crate::gaps::cycles::Walks;
use crate::gaps::nodes::{Layers, has_own_arc, is_made_here};
use crate::gaps::skeleton::Detail;
use crate::layer::{Builder, Layer, Metadata, PrimFields};
use crate::library::{LayerFile, Library};
use crate::time::grouped;

/// The identifier of the layer that holds the chosen variants.
const SESSION: &str = "the chosen variants";

pub struct Stage {
    stage: usd::Stage,
    catalog: Rc<Catalog>,
    files: RefCell<HashMap<LayerId, Option<Arc<LayerFile>>>>,
    walks: RefCell<Walks>,
    name: String,
    /// References to prims that aren't there, which the stage passes over in silence.
    dead_ends: Vec<(Path, String)>,
}

impl Stage {
    pub fn open(
        root: &Arc<LayerFile>,
        library: &Arc<Library>,
        choices: &Choices,
        detail: Detail,
    ) -> Result<Self, Error> {
        let selects = !choices.variants.is_empty() && matches!(detail, Detail::Prims(_));
        let (name, catalog) = (root.location.name(), Catalog::new(library.clone(), detail));
        catalog.add(&name, Ok(root.clone()));
        let mut builder = usd::Stage::builder().resolver(Resolver(catalog.clone()));
        if selects {
            let layer = selections(&choices.variants);
            catalog.add(SESSION, Ok(Arc::new(LayerFile::in_memory(layer, root.location.clone()))));
            builder = builder.session_layer(SESSION);
        }
        let stage = builder.open(&name).map_err(|cause| failure(&name, cause))?;
        if !choices.payloads.is_empty() {
            stage.set_load_rules(choices.payloads.clone());
        }
        let (files, walks, dead_ends) = Default::default();
        Ok(Self { stage, catalog, files, walks, name, dead_ends })
    }

    /// Relocates move prims without an arc at either place.
    pub fn has_relocates(&self) -> bool {
        self.catalog.has_relocates.get()
    }

    /// The pseudo-roots of the root layer and its sublayers.
    pub fn root_opinions(&self, sites: &mut Sites) -> Result<Opinions, Error> {
        // The pseudo-root has no index, but any prim's starts with the same layers.
        let index = self.index("/_")?;
        let mut opinions = Opinions::new();
        if let Some(root) = index.root() {
            self.add_opinions(&index, index.node(root), "/", sites, &mut opinions);
        }
        Ok(opinions)
    }

    /// Whether a prim's classes form a cycle, in which case nothing else may be asked about it.
    pub fn has_cycle(&self, path: &str) -> bool {
        !self.with_layers(|layers| self.walks.borrow_mut().ends(layers, &path.into()))
    }

    pub fn has_own_arc(&self, path: &str) -> Result<bool, Error> {
        Ok(has_own_arc(&self.index(path)?))
    }

    pub fn opinions(&mut self, path: &str, sites: &mut Sites) -> Result<Opinions, Error> {
        let mut opinions = Opinions::new();
        let index = self.index(path)?;
        for node in index.nodes().filter(|node| node.has_specs()) {
            self.add_opinions(&index, node, node.path().as_str(), sites, &mut opinions);
        }
        for node in index.all_nodes().filter(|node| leads_nowhere(&index, node)) {
            let layer = self.stage.layer_identifier(node.layer_id()).unwrap_or_default();
            let message = format!("a reference is left out: {layer} has no prim {}", node.path());
            self.dead_ends.push((path.into(), printable(&message)));
        }
        Ok(opinions)
    }

    pub fn child_names(&self, path: &str) -> Result<Vec<Token>, Error> {
        let names = self.stage.prim(path).child_names().map_err(|c| failure(&self.name, c))?;
        Ok(names.iter().map(|name| Token::new(name)).collect())
    }

    /// The path of the prototype, if the prim is a native instance.
    pub fn prototype(&self, path: &str) -> Result<Option<String>, Error> {
        let prototype = self.stage.prim(path).prototype().map_err(|c| failure(&self.name, c))?;
        Ok(prototype.map(|prototype| prototype.as_str().into()))
    }

    /// A stage opens whatever is wrong with its arcs, and tells only when asked afterwards.
    pub fn problems(&self) -> Vec<(Path, String)> {
        self.stage.composition_errors().iter().map(problem).chain(self.dead_ends.clone()).collect()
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
        sites: &mut Sites,
        to: &mut Opinions,
    ) {
        self.with_layers(|layers| {
            let outer = layers.time(index, node);
            for (file, offset) in layers.of(node) {
                let Some(spec) = file.layer.find(path) else { continue };
                let (time, paths) = (outer.after(offset), prefixes(node.map_to_root()));
                let site = sites.add(Site { file, time, paths, is_clips: false });
                to.push(Opinion { site, spec });
            }
        });
    }
}

/// Whether a node is a reference made at this very prim that finds nothing.
fn leads_nowhere(index: &pcp::PrimIndex, node: &Node) -> bool {
    fn finds_specs(index: &pcp::PrimIndex, node: &Node) -> bool {
        node.has_specs() || node.children().iter().any(|&id| finds_specs(index, index.node(id)))
    }
    node.arc() == pcp::ArcType::Reference && !finds_specs(index, node) && is_made_here(index, node)
}

fn failure(file: &str, cause: impl std::fmt::Display) -> Error {
    Error::Corrupt { file: file.into(), reason: printable(&format!("{cause:#}")) }
}

fn prim_path(path: &sdf::Path) -> Path {
    match path.contains_prim_variant_selection() {
        true => path.strip_all_variant_selections().as_str().into(),
        false => path.as_str().into(),
    }
}

fn prefixes(map: &pcp::MapFunction) -> Vec<(Path, Option<Path>)> {
    let pair = |(from, to): &(sdf::Path, sdf::Path)| {
        (prim_path(from), (!to.is_empty()).then(|| prim_path(to)))
    };
    let rest = map.has_root_identity().then_some((Path::ROOT, Some(Path::ROOT)));
    let mut pairs: Vec<_> = map.path_pairs().iter().map(pair).chain(rest).collect();
    pairs.sort_by_key(|(from, _)| Reverse(from.depth()));
    pairs
}

fn problem(error: &pcp::Error) -> (Path, String) {
    use pcp::Error as E;
    let arc_name = |arc: &pcp::ArcType| format!("{arc:?}").to_lowercase();
    // The reason is one of this crate's errors, after the stage's own context.
    let (path, message) = match error {
        E::ArcCycle(cycle) => (
            prim_path(&cycle.composing),
            "its references, payloads or inherits form a cycle, which is cut; remove one".into(),
        ),
        E::SublayerCycle { root_layer, seen_layer } => (
            Path::ROOT,
            format!(
                "the sublayer {seen_layer} of {root_layer} forms a cycle, which is cut; remove it"
            ),
        ),
        E::UnresolvedLayer { asset_path, arc, introduced_by, site_path } => (
            prim_path(site_path),
            format!(
                "the {} {asset_path} in {introduced_by} is missing; check the path",
                arc_name(arc)
            ),
        ),
        E::UnresolvedSublayer { asset_path, introduced_by } => (
            Path::ROOT,
            format!("the sublayer {asset_path} of {introduced_by} is missing; check the path"),
        ),
        E::MalformedLayer { arc, site_path, reason, .. } => {
            (prim_path(site_path), format!("a {} is left out: {reason}", arc_name(arc)))
        }
        E::MalformedSublayer { reason, .. } => {
            (Path::ROOT, format!("a sublayer is left out: {reason}"))
        }
        E::UnresolvedPrimPath { arc, target_layer, prim_path: target, site_path, .. } => (
            prim_path(site_path),
            format!("a {} is left out: {target_layer} has no prim {target}", arc_name(arc)),
        ),
        E::MissingDefaultPrim { layer_id, arc, site_path }
        | E::InvalidDefaultPrim { layer_id, arc, site_path } => (
            prim_path(site_path),
            format!("a {} is left out: {layer_id} has no defaultPrim; name a prim", arc_name(arc)),
        ),
        E::InvalidPrimPath { site_path, .. } | E::InvalidExpression { site_path, .. } => {
            (prim_path(site_path), error.to_string())
        }
        _ => (Path::ROOT, error.to_string()),
    };
    (path, printable(&message))
}

/// A layer that only selects variants.
fn selections(variants: &[(Path, Token, Token)]) -> Layer {
    fn add(builder: &mut Builder, path: Path, variants: &[&(Path, Token, Token)]) {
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
