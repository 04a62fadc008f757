//! The fields of prims and properties that the reader uses.

use std::sync::{Arc, LazyLock};

use openusd::sdf::{self, ListOp, Specifier};
use primrow_scene::{Array, Path, Token};

use super::Datum;
use crate::gaps::{arcs, lists};
use crate::time::{Samples, Signal, TimeMap};

/// The fields that make a prim more than the sum of its parent's opinions.
const ARCS: [&str; 7] = [
    "references",
    "payload",
    "inheritPaths",
    "specializes",
    "variantSetNames",
    "variantSelection",
    "instanceable",
];

/// The other fields that composition reads.
const STRUCTURE: [&str; 8] = [
    "primOrder",
    "subLayers",
    "subLayerOffsets",
    "layerRelocates",
    "defaultPrim",
    "expressionVariables",
    "timeCodesPerSecond",
    "framesPerSecond",
];

/// The fields of prims, layers and properties that only the scene reads.
const OTHERS: [&str; 16] = [
    "active",
    "apiSchemas",
    "clips",
    "clipSets",
    "inactiveIds",
    "upAxis",
    "metersPerUnit",
    "startTimeCode",
    "endTimeCode",
    "startFrame",
    "endFrame",
    "interpolation",
    "elementSize",
    "bindMaterialAs",
    "colorSpace",
    "weight",
];

/// The key, if anything reads metadata of this name.
pub fn is_used(key: &str) -> Option<&'static str> {
    ARCS.into_iter().chain(STRUCTURE).chain(OTHERS).find(|known| *known == key)
}

/// What an attribute can hold that is not read. Its metadata then names it, for a warning.
pub mod unread {
    pub const KEY: &str = "unread";

    pub const SPLINE: &str = "spline";
    pub const ARRAY_EDIT: &str = "array edit";
    pub const ANIMATION_BLOCK: &str = "animation block";
    pub const UNKNOWN_TYPE: &str = "unknown type";
}

/// A prim or a property that something points at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub prim: Path,
    pub property: Option<Token>,
}

impl Target {
    fn new(path: &sdf::Path) -> Self {
        let path = path.strip_all_variant_selections();
        match path.as_str().split_once('.') {
            Some((prim, property)) => Self { prim: prim.into(), property: Some(property.into()) },
            None => Self { prim: path.as_str().into(), property: None },
        }
    }
}

#[derive(Debug, Default)]
pub struct Metadata {
    entries: Vec<(&'static str, sdf::Value)>,
    pub has_arcs: bool,
    pub api_schemas: Option<ListOp<Token>>,
}

impl Metadata {
    pub fn new(mut entries: Vec<(&'static str, sdf::Value)>) -> Option<Arc<Self>> {
        for (key, value) in &mut entries {
            arcs::mend(key, value);
            lists::mend(value);
        }
        let has_arcs = entries.iter().any(|(key, _)| ARCS.contains(key));
        let mut metadata = Self { entries, has_arcs, api_schemas: None };
        if let Some(sdf::Value::TokenListOp(schemas)) = metadata.get("apiSchemas") {
            metadata.api_schemas = Some(schemas.clone().map(|name| Token::new(&name)));
        }
        (!metadata.entries.is_empty()).then(|| Arc::new(metadata))
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&sdf::Value> {
        self.entries.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        Datum::new(self.get(key)?).number().filter(|number| number.is_finite())
    }

    pub fn token(&self, key: &str) -> Option<Token> {
        Datum::new(self.get(key)?).token()
    }

    pub fn time_codes_per_second(&self) -> f64 {
        let rate = |key| self.number(key).filter(|&rate| rate > 0.0);
        rate("timeCodesPerSecond").or(rate("framesPerSecond")).unwrap_or(24.0)
    }

    /// The entries that composition reads.
    pub fn structure(&self) -> impl Iterator<Item = &(&'static str, sdf::Value)> {
        self.entries.iter().filter(|(key, _)| ARCS.contains(key) || STRUCTURE.contains(key))
    }
}

#[derive(Clone, Debug)]
pub struct PrimFields {
    pub specifier: Specifier,
    pub type_name: Token,
    /// Specs of one layer with equal metadata share it.
    pub metadata: Option<Arc<Metadata>>,
}

impl Default for PrimFields {
    fn default() -> Self {
        Self { specifier: Specifier::Over, type_name: Token::EMPTY, metadata: None }
    }
}

impl PrimFields {
    #[inline]
    pub fn metadata(&self) -> &Metadata {
        static NONE: LazyLock<Metadata> = LazyLock::new(Metadata::default);
        self.metadata.as_deref().unwrap_or_else(|| &NONE)
    }
}

/// An attribute or a relationship.
#[derive(Debug, Default)]
pub struct Property {
    /// The time samples if there are any, else the default; in the layer's own time.
    pub value: Option<Signal>,
    pub interpolation: Option<Token>,
    rare: Option<Box<RareFields>>,
}

/// The fields that few properties have.
#[derive(Debug, Default)]
pub struct RareFields {
    pub is_relationship: bool,
    /// A relationship's targets, or an attribute's connections.
    pub targets: Option<ListOp<Target>>,
    pub metadata: Vec<(&'static str, Datum)>,
}

impl Property {
    pub fn with_value(value: Signal) -> Self {
        Self { value: Some(value), ..Self::default() }
    }

    #[inline]
    pub fn rare(&self) -> Option<&RareFields> {
        self.rare.as_deref()
    }

    pub fn rare_mut(&mut self) -> &mut RareFields {
        self.rare.get_or_insert_default()
    }

    /// Takes a default, which yields to time samples.
    pub fn set_default(&mut self, value: Datum) {
        self.value.get_or_insert(Signal::Constant(value));
    }

    pub fn set_samples(&mut self, times: Array<f64>, values: Vec<Datum>) {
        if let Some(samples) = Samples::new(times, values) {
            self.value = Some(Signal::Sampled(samples, TimeMap::IDENTITY));
        }
    }

    /// Takes targets, connections or metadata.
    pub fn set(&mut self, key: &'static str, mut value: sdf::Value) {
        lists::mend(&mut value);
        match (key, value) {
            (_, sdf::Value::PathListOp(paths)) => {
                let absolute = paths.filter_map(|path| path.is_abs().then_some(path));
                self.rare_mut().targets = Some(absolute.map(|path| Target::new(&path)));
            }
            ("interpolation", value) => self.interpolation = Datum::new(&value).token(),
            (_, value) => self.rare_mut().metadata.push((key, Datum::new(&value))),
        }
    }
}
