//! A composed prim's values: for each, the strongest opinion.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use primrow_scene::{Path, Token};
use smallvec::SmallVec;

use super::{Composed, Site};
use crate::VariantSet;
use crate::datum::Datum;
use crate::layer::{Form, ListEdit, Metadata, Property, RareFields, SpecId, Target, variant};
use crate::time::{Signal, grouped};

/// So few properties are found faster by scanning than by hashing.
const FEW: usize = 48;

/// The prototypes that a prim lies in, innermost first: where each was composed, and is placed.
#[derive(Clone, Default, PartialEq)]
pub struct Origins(Option<Arc<(Path, Path, Origins)>>);

impl Origins {
    #[must_use]
    pub fn with(&self, source: Path, place: Path) -> Self {
        Self(Some(Arc::new((source, place, self.clone()))))
    }

    fn place(&self, path: Path) -> Path {
        let mut all = std::iter::successors(self.0.as_deref(), |(.., outer)| outer.0.as_deref());
        all.find_map(|&(source, place, _)| path.rebased(source, place)).unwrap_or(path)
    }
}

/// An attribute's strongest value.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    /// In the layer's time.
    value: &'a Signal,
    pub site: &'a Site,
    pub is_asset: bool,
}

impl<'a> Attribute<'a> {
    /// The value in the stage's time.
    #[inline]
    pub fn signal(self) -> Signal {
        self.value.retimed(self.site.time)
    }

    /// The value, or its first sample.
    #[inline]
    pub fn first(self) -> Cow<'a, Datum> {
        match self.value {
            Signal::Constant(datum) => Cow::Borrowed(datum),
            samples => samples.held_at(f64::MIN),
        }
    }

    #[inline]
    pub fn constant(self) -> Option<Cow<'a, Datum>> {
        (!self.value.varies()).then(|| self.first())
    }
}

/// A composed prim in one of its places.
pub struct PrimView<'a> {
    pub prim: &'a Composed,
    pub path: Path,
    origins: &'a Origins,
    /// Those of all its specs. Of those with one name, the strongest comes first.
    properties: SmallVec<[(Token, &'a Site, &'a Property); 16]>,
    /// Where each name's lie, if there are many.
    ranges: Option<HashMap<Token, Range<usize>>>,
    /// The [`bit`] of each name. Most of the names that a prim is asked for, it lacks.
    name_bits: u64,
}

#[inline]
fn bit(name: Token) -> u64 {
    1 << (FixedState::default().hash_one(name) % 64)
}

impl Composed {
    /// `origins` are those of the prim's parent.
    pub fn view<'a>(&'a self, path: Path, origins: &'a Origins) -> PrimView<'a> {
        let mut properties = SmallVec::new();
        let mut name_bits = 0;
        for opinion in &self.opinions {
            for (name, property) in opinion.layer().properties(opinion.spec) {
                properties.push((name, &*opinion.site, property));
                name_bits |= bit(name);
            }
        }
        let ranges = (properties.len() > FEW).then(|| {
            let groups = grouped(properties.drain(..).map(|entry: (Token, _, _)| (entry.0, entry)));
            let place = |(name, entries): (Token, Vec<_>)| {
                let start = properties.len();
                properties.extend(entries);
                (name, start..properties.len())
            };
            groups.into_iter().map(place).collect()
        });
        PrimView { prim: self, path, origins, properties, ranges, name_bits }
    }

    /// Whether an arc has brought any of its specs from another path.
    pub fn has_mapped_specs(&self) -> bool {
        self.opinions.iter().any(|it| !it.site.paths.is_identity())
    }

    /// Its specs, strongest first, each as the address of its layer and its place there.
    pub fn spec_ids(&self) -> impl Iterator<Item = (usize, SpecId)> {
        self.opinions.iter().map(|it| (Arc::as_ptr(&it.site.file).addr(), it.spec))
    }

    /// The metadata of each spec that has any, strongest first.
    #[inline]
    pub fn metadata(&self) -> impl DoubleEndedIterator<Item = &Metadata> {
        self.opinions.iter().filter_map(|opinion| opinion.spec().fields.metadata.as_deref())
    }

    /// Whether any spec has a property. That is quicker to tell than to make a view.
    #[inline]
    pub fn has_property(&self, name: Token) -> bool {
        self.opinions.iter().any(|opinion| opinion.layer().property(opinion.spec, name).is_some())
    }

    pub fn has_payload(&self) -> bool {
        self.metadata().any(|metadata| !metadata.payloads.is_empty())
    }

    /// Whether it has a payload or variants, in use or not.
    pub(super) fn has_choices(&self) -> bool {
        self.has_payload()
            || self.opinions.iter().any(|it| !it.layer().variants(it.spec).is_empty())
    }

    pub fn variant_sets(&self) -> Vec<VariantSet> {
        let offered = self.opinions.iter().flat_map(|opinion| {
            let layer = opinion.layer();
            layer.variants(opinion.spec).iter().filter_map(|&spec| variant(layer.spec(spec).name))
        });
        let set = |(name, mut choices): (&str, Vec<&str>)| {
            choices.sort_unstable();
            choices.dedup();
            let mut used = self.opinions.iter().filter_map(|opinion| variant(opinion.spec().name));
            VariantSet {
                prim: self.path,
                name: name.into(),
                choices: choices.into_iter().map(Token::new).collect(),
                selection: used.find(|used| used.0 == name).map(|used| used.1.into()),
            }
        };
        grouped(offered).into_iter().map(set).collect()
    }
}

impl<'a> PrimView<'a> {
    /// The names of the properties, each once.
    #[inline]
    pub fn names(&self) -> impl Iterator<Item = Token> {
        let is_first = |place: usize, name| match &self.ranges {
            _ if self.prim.opinions.len() == 1 => true,
            Some(ranges) => ranges[&name].start == place,
            None => self.properties[..place].iter().all(|entry| entry.0 != name),
        };
        let names = self.properties.iter().map(|entry| entry.0).enumerate();
        names.filter_map(move |(place, name)| is_first(place, name).then_some(name))
    }

    #[inline]
    fn specs(&self, name: Token) -> impl DoubleEndedIterator<Item = (&'a Site, &'a Property)> {
        let near = match &self.ranges {
            _ if self.name_bits & bit(name) == 0 => &[],
            Some(ranges) => &self.properties[ranges.get(&name).cloned().unwrap_or_default()],
            None => &self.properties[..],
        };
        near.iter().filter(move |entry| entry.0 == name).map(|entry| (entry.1, entry.2))
    }

    fn rare(&self, name: Token) -> impl Iterator<Item = &'a RareFields> {
        self.specs(name).filter_map(|(_, property)| property.rare())
    }

    /// An attribute that has a value and isn't blocked.
    #[inline]
    pub fn attribute(&self, name: Token) -> Option<Attribute<'a>> {
        let (site, property) =
            self.specs(name).find(|(_, property)| property.form != Form::None)?;
        let value = property.value()?;
        let attribute = Attribute { value, site, is_asset: property.is_asset() };
        (!matches!(value, Signal::Constant(Datum::Block))).then_some(attribute)
    }

    pub fn signal(&self, name: impl Into<Token>) -> Signal {
        self.attribute(name.into()).map_or(Signal::ABSENT, Attribute::signal)
    }

    /// The value of an attribute that is meant not to vary.
    pub fn uniform<T: primrow_scene::FromSource>(&self, name: impl Into<Token>) -> Option<T> {
        let value = self.attribute(name.into())?.first().into_owned().into_value()?;
        primrow_scene::DataSource::Value(value).get_at(0.0)
    }

    #[inline]
    pub fn interpolation(&self, name: Token) -> Option<Token> {
        self.specs(name).find_map(|(_, property)| property.interpolation)
    }

    /// Other metadata of a property.
    #[inline]
    pub fn setting(&self, name: Token, key: &str) -> Option<&'a Datum> {
        self.rare(name).find_map(|rare| rare.settings.datum(key))
    }

    pub fn is_relationship(&self, name: Token) -> bool {
        self.rare(name).any(|rare| rare.is_relationship)
    }

    /// Whether any spec says what a relationship's targets are, even if none.
    pub fn has_targets(&self, name: Token) -> bool {
        self.rare(name).any(|rare| !rare.targets.is_empty())
    }

    /// The attributes whose strongest value is not read, each with what that value is.
    pub fn unread(&self) -> impl Iterator<Item = (Token, &'static str)> {
        self.properties.iter().filter_map(|&(name, _, property)| {
            let what = property.rare()?.unread.filter(|_| property.form != Form::Samples)?;
            let mut stronger = self.specs(name).take_while(|spec| !std::ptr::eq(spec.1, property));
            stronger.all(|spec| spec.1.form == Form::None).then_some((name, what))
        })
    }

    /// A relationship's targets, or an attribute's connections.
    pub fn targets(&self, name: Token) -> Vec<Target> {
        let mut targets = Vec::new();
        for (site, property) in self.specs(name).rev() {
            let placed = |target: &Target| {
                let prim =
                    site.paths.apply(target.prim).filter(|_| *target != Target::default())?;
                Some(Target { prim: self.origins.place(prim), ..*target })
            };
            property.rare().inspect(|rare| rare.targets.apply_as(&mut targets, placed));
        }
        targets
    }

    #[inline]
    pub fn api_schemas(&self) -> Vec<Token> {
        ListEdit::compose(self.prim.metadata().rev().map(|metadata| &metadata.api_schemas))
    }
}
