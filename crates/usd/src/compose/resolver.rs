//! Leads a stage to the library's layers.

use std::cell::{Cell, RefCell};
use std::io::{self, Cursor};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use openusd::ar::{self, ResolvedPath};

use crate::gaps::budget::Budget;
use crate::gaps::skeleton::{Detail, skeleton};
use crate::gaps::twins::Twins;
use crate::library::{LayerFile, Library};

/// A stage picks a layer's format by the end of its resolved path.
const FORMAT: &str = "#.usdc";

/// The layers that one stage has asked for.
pub struct Catalog {
    library: Arc<Library>,
    detail: Detail,
    root: Arc<LayerFile>,
    twins: Twins,
    /// By identifier: the layer, or why it can't be read. A missing one has no entry.
    layers: RefCell<HashMap<String, Result<Arc<LayerFile>, String>>>,
    /// The identifier that each asset path of each layer leads to.
    identifiers: RefCell<HashMap<(ResolvedPath, String), String>>,
    /// The last one made, since a stage reads its root twice.
    skeleton: RefCell<(ResolvedPath, Vec<u8>)>,
    pub has_relocates: Cell<bool>,
    pub budget: Rc<Budget>,
}

impl Catalog {
    pub fn new(root: Arc<LayerFile>, library: Arc<Library>, detail: Detail) -> Rc<Self> {
        let twins =
            if detail == Detail::Distinct { Twins::of(&root.layer) } else { Twins::default() };
        let skeleton = RefCell::new((ResolvedPath::new(""), Vec::new()));
        let (layers, identifiers, has_relocates, budget) = Default::default();
        Rc::new(Self {
            library,
            detail,
            root,
            twins,
            layers,
            identifiers,
            skeleton,
            has_relocates,
            budget,
        })
    }

    pub fn add(&self, identifier: &str, file: Result<Arc<LayerFile>, String>) {
        if file.as_ref().is_ok_and(|file| file.layer.metadata().get("layerRelocates").is_some()) {
            self.has_relocates.set(true);
        }
        self.layers.borrow_mut().insert(identifier.into(), file);
    }

    pub fn layer(&self, identifier: &str) -> Option<Arc<LayerFile>> {
        self.layers.borrow().get(identifier)?.clone().ok()
    }

    pub fn has_twins(&self) -> bool {
        !self.twins.is_empty()
    }

    /// Whether the stage hasn't been told of what `file` has at `path`.
    pub fn leaves_out(&self, file: &Arc<LayerFile>, path: &str) -> bool {
        Arc::ptr_eq(file, &self.root) && self.twins.cover(&file.layer, path)
    }

    fn identify(&self, asset: &str, anchor: &ResolvedPath) -> Option<String> {
        let anchor = self.layer(identifier_of(anchor))?;
        let (location, _) = self.library.find(&anchor.location, asset)?;
        let file = self.library.layer(&location).map_err(|error| error.to_string());
        let identifier = file.as_ref().map_or(&location, |file| &file.location).name();
        self.add(&identifier, file);
        Some(identifier)
    }
}

fn identifier_of(resolved: &ResolvedPath) -> &str {
    let text = resolved.to_str().unwrap_or_default();
    text.strip_suffix(FORMAT).unwrap_or(text)
}

pub struct Resolver(pub Rc<Catalog>);

impl ar::Resolver for Resolver {
    fn create_identifier(&self, asset: &str, anchor: Option<&ResolvedPath>) -> String {
        let Some(anchor) = anchor.filter(|_| !asset.is_empty() && !self.0.budget.counts(asset))
        else {
            return asset.into();
        };
        let mut identifiers = self.0.identifiers.borrow_mut();
        let known = identifiers.entry((anchor.clone(), asset.into()));
        known.or_insert_with(|| self.0.identify(asset, anchor).unwrap_or(asset.into())).clone()
    }

    fn resolve(&self, identifier: &str) -> Option<ResolvedPath> {
        let is_known = self.0.layers.borrow().contains_key(identifier);
        is_known.then(|| ResolvedPath::new(format!("{identifier}{FORMAT}")))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, resolved: &ResolvedPath) -> io::Result<Box<dyn ar::Asset>> {
        self.0.budget.renew();
        let mut last = self.0.skeleton.borrow_mut();
        if last.0 != *resolved {
            let file = self.0.layers.borrow().get(identifier_of(resolved)).cloned();
            let file = file.ok_or(io::ErrorKind::NotFound)?.map_err(io::Error::other)?;
            let twins =
                if Arc::ptr_eq(&file, &self.0.root) { &self.0.twins } else { &Twins::default() };
            *last = (resolved.clone(), skeleton(&file.layer, self.0.detail, twins)?);
        }
        Ok(Box::new(Cursor::new(last.1.clone())))
    }
}
