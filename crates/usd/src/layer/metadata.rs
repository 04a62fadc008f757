//! The metadata of prims and layers that the reader uses.

use std::sync::Arc;

use primrow_scene::{Path, Token};

use super::{ListEdit, Target};
use crate::datum::Datum;
use crate::time::TimeMap;

/// The keys of plain values that anything reads, on a layer, a prim or a property.
const SETTINGS: &str = "active instanceable kind defaultPrim timeCodesPerSecond framesPerSecond \
    upAxis metersPerUnit startTimeCode endTimeCode startFrame endFrame expressionVariables clips \
    interpolation elementSize bindMaterialAs colorSpace weight renderSettingsPrimPath";

pub fn is_setting(key: &str) -> bool {
    SETTINGS.split(' ').any(|known| known == key)
}

/// A reference, a payload or a sublayer.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// Empty within a layer stack.
    pub asset: Arc<str>,
    /// Absent for the layer's `defaultPrim`.
    pub prim: Option<Path>,
    pub time: TimeMap,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Datum(Datum),
    /// A `double2[]` at its full precision, which the times of clips need.
    Pairs(Vec<[f64; 2]>),
    Dictionary(Dictionary),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dictionary(pub Vec<(Token, Entry)>);

impl Dictionary {
    /// Of two entries with one key, the later counts.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.0.iter().rfind(|entry| entry.0.as_str() == key).map(|entry| &entry.1)
    }

    pub fn datum(&self, key: &str) -> Option<&Datum> {
        match self.get(key)? {
            Entry::Datum(datum) => Some(datum),
            _ => None,
        }
    }

    pub fn dictionary(&self, key: &str) -> Option<&Self> {
        match self.get(key)? {
            Entry::Dictionary(inner) => Some(inner),
            _ => None,
        }
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.datum(key)?.number().filter(|number| number.is_finite())
    }

    pub fn token(&self, key: &str) -> Option<Token> {
        self.datum(key)?.token()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    pub references: ListEdit<Reference>,
    pub payloads: ListEdit<Reference>,
    pub inherits: ListEdit<Target>,
    pub specializes: ListEdit<Target>,
    pub variant_sets: ListEdit<Token>,
    /// The chosen variant of each set.
    pub selections: Dictionary,
    pub child_order: Vec<Token>,
    pub api_schemas: ListEdit<Token>,
    pub clip_sets: ListEdit<Token>,
    pub inactive_ids: ListEdit<i64>,
    pub sublayers: Vec<Reference>,
    /// Sources and their targets. The root, as a target, removes the prim.
    pub relocates: Vec<(Path, Path)>,
    pub settings: Dictionary,
}

impl Metadata {
    /// None if it says nothing.
    pub fn shared(self) -> Option<Arc<Self>> {
        (self != Self::default()).then(|| Arc::new(self))
    }

    /// Whether it makes a prim more than the sum of its parent's opinions.
    #[inline]
    pub fn has_arcs(&self) -> bool {
        !(self.references.is_empty()
            && self.payloads.is_empty()
            && self.inherits.is_empty()
            && self.specializes.is_empty()
            && self.variant_sets.is_empty())
    }

    pub fn time_codes_per_second(&self) -> f64 {
        let rate = |key| self.settings.number(key).filter(|&rate| rate > 0.0);
        rate("timeCodesPerSecond").or(rate("framesPerSecond")).unwrap_or(24.0)
    }
}
