//! A composed prim's values: for each, the strongest opinion.

use std::sync::Arc;

use primrow_scene::{Path, Token};
use smallvec::SmallVec;

use super::{Composed, Composition, Opinion, Origin, Site, Sites};
use crate::gaps::lists::edited;
use crate::layer::{Datum, Metadata, Property, RareFields, Target, unread};
use crate::time::Signal;

/// The shared subtrees that a prim lies in, innermost first, and where each is placed.
#[derive(Clone, Default)]
pub struct Origins(Option<Arc<(Origin, Path, Origins)>>);

impl Origins {
    #[must_use]
    pub fn with(&self, origin: Origin, place: Path) -> Self {
        Self(Some(Arc::new((origin, place, self.clone()))))
    }

    fn place(&self, site: u32, path: Path) -> Path {
        let all = std::iter::successors(self.0.as_deref(), |(.., outer)| outer.0.as_deref());
        let mut shared = all.filter(|(origin, ..)| site >= origin.first_site);
        shared.find_map(|(origin, place, _)| path.rebased(origin.path, *place)).unwrap_or(path)
    }
}

/// An attribute's strongest value.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    /// In the layer's time.
    value: &'a Signal,
    pub site: &'a Site,
}

impl<'a> Attribute<'a> {
    /// The value in the stage's time.
    #[inline]
    pub fn signal(self) -> Signal {
        match self.value {
            Signal::Sampled(samples, time) => {
                Signal::Sampled(samples.clone(), self.site.time.after(*time))
            }
            constant => constant.clone(),
        }
    }

    /// The value, or its first sample.
    #[inline]
    pub fn first(self) -> &'a Datum {
        &self.value.values()[0]
    }

    #[inline]
    pub fn constant(self) -> Option<&'a Datum> {
        (!self.value.varies()).then(|| self.first())
    }
}

/// A composed prim in one of its places.
pub struct PrimView<'a> {
    pub prim: &'a Composed,
    pub path: Path,
    origins: &'a Origins,
    sites: &'a Sites,
    /// Those of all its specs, strongest first.
    properties: SmallVec<[(Token, Opinion, &'a Property); 16]>,
}

impl Composition {
    /// `origins` are those of the prim's parent.
    pub fn view<'a>(
        &'a self,
        prim: &'a Composed,
        path: Path,
        origins: &'a Origins,
    ) -> PrimView<'a> {
        let mut properties = SmallVec::new();
        for &opinion in &prim.opinions {
            let own = self.sites.layer(opinion).properties(opinion.spec);
            properties.extend(own.map(|(name, property)| (name, opinion, property)));
        }
        PrimView { prim, path, origins, sites: &self.sites, properties }
    }
}

impl<'a> PrimView<'a> {
    /// The names of the properties, each once.
    #[inline]
    pub fn names(&self) -> impl Iterator<Item = Token> {
        let all = self.properties.iter().enumerate();
        let first = all.filter(|&(place, &(name, opinion, _))| {
            opinion == self.properties[0].1 || self.properties[..place].iter().all(|e| e.0 != name)
        });
        first.map(|(_, entry)| entry.0)
    }

    #[inline]
    fn specs(&self, name: Token) -> impl DoubleEndedIterator<Item = (Opinion, &'a Property)> {
        self.properties.iter().filter(move |entry| entry.0 == name).map(|entry| (entry.1, entry.2))
    }

    fn rare(&self, name: Token) -> impl Iterator<Item = &'a RareFields> {
        self.specs(name).filter_map(|(_, property)| property.rare())
    }

    /// An attribute that has a value and isn't blocked.
    #[inline]
    pub fn attribute(&self, name: Token) -> Option<Attribute<'a>> {
        let mut specs = self.specs(name);
        let (opinion, value) =
            specs.find_map(|(opinion, spec)| Some((opinion, spec.value.as_ref()?)))?;
        let attribute = Attribute { value, site: self.sites.site(opinion) };
        (!matches!(value, Signal::Constant(Datum::Block))).then_some(attribute)
    }

    pub fn signal(&self, name: impl Into<Token>) -> Signal {
        self.attribute(name.into()).map_or(Signal::ABSENT, Attribute::signal)
    }

    /// The value of an attribute that is meant not to vary.
    pub fn uniform<T: primrow_scene::FromSource>(&self, name: impl Into<Token>) -> Option<T> {
        let value = self.attribute(name.into())?.first().clone().into_value()?;
        primrow_scene::DataSource::Value(value).get_at(0.0)
    }

    #[inline]
    pub fn interpolation(&self, name: Token) -> Option<Token> {
        self.specs(name).find_map(|(_, property)| property.interpolation)
    }

    /// Other metadata of a property.
    #[inline]
    pub fn setting(&self, name: Token, key: &str) -> Option<&'a Datum> {
        let mut entries = self.rare(name).flat_map(|rare| &rare.metadata);
        entries.find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn is_relationship(&self, name: Token) -> bool {
        self.rare(name).any(|rare| rare.is_relationship)
    }

    /// Whether any spec says what a relationship's targets are, even if none.
    pub fn has_targets(&self, name: Token) -> bool {
        self.rare(name).any(|rare| rare.targets.is_some())
    }

    /// The attributes whose strongest value is not read, each with what that value is.
    pub fn unread(&self) -> impl Iterator<Item = (Token, Token)> {
        self.properties.iter().enumerate().filter_map(|(place, &(name, _, property))| {
            let (_, what) = property.rare()?.metadata.iter().find(|e| e.0 == unread::KEY)?;
            let is_hidden = matches!(property.value, Some(Signal::Sampled(..)))
                || self.properties[..place].iter().any(|e| e.0 == name && e.2.value.is_some());
            Some((name, what.token().filter(|_| !is_hidden)?))
        })
    }

    /// A relationship's targets, or an attribute's connections.
    pub fn targets(&self, name: Token) -> Vec<Target> {
        let mut targets = Vec::new();
        for (opinion, property) in self.specs(name).rev() {
            let Some(edit) = property.rare().and_then(|rare| rare.targets.clone()) else {
                continue;
            };
            let placed =
                |target: Target| Some(Target { prim: self.place(opinion, target.prim)?, ..target });
            targets = edited(targets, &edit.filter_map(placed));
        }
        targets
    }

    fn place(&self, opinion: Opinion, path: Path) -> Option<Path> {
        let path = self.sites.site(opinion).stage_path(path)?;
        let own = self.prim.origin.filter(|origin| opinion.site >= origin.first_site);
        let own = own.and_then(|origin| path.rebased(origin.path, self.path));
        Some(own.unwrap_or_else(|| self.origins.place(opinion.site, path)))
    }

    /// The metadata of each spec that has any, strongest first.
    #[inline]
    pub fn metadata(&self) -> impl DoubleEndedIterator<Item = &'a Metadata> {
        self.prim.opinions.iter().filter_map(|&o| self.sites.spec(o).fields.metadata.as_deref())
    }

    #[inline]
    pub fn api_schemas(&self) -> Vec<Token> {
        let edits = self.metadata().rev().filter_map(|metadata| metadata.api_schemas.as_ref());
        edits.fold(Vec::new(), edited)
    }

    /// Each variant that a spec offers, as a set, a choice and whether it is the one in use.
    pub fn variants(&self) -> impl Iterator<Item = (&'static str, &'static str, bool)> {
        self.prim.opinions.iter().flat_map(move |&opinion| {
            let layer = self.sites.layer(opinion);
            layer.variants(opinion.spec).iter().filter_map(move |&variant| {
                let spec = layer.spec(variant);
                let is_used =
                    self.prim.opinions.iter().any(|&o| self.sites.spec(o).name == spec.name);
                spec.variant().map(|(set, choice)| (set, choice, is_used))
            })
        })
    }
}
