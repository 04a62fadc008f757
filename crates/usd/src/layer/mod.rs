//! One file's opinions, as `openusd` reads them, kept as plain data that any thread can share.
//!
//! Only what can reach a picture is kept. Arrays are converted once, and the scene shares them.

mod binary;
mod builder;
mod datum;
mod fields;
mod text;

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use primrow_scene::Token;

pub use builder::Builder;
pub use datum::Datum;
pub use fields::{Metadata, PrimFields, Property, RareFields, Target, is_used, unread};

use crate::Error;

/// A place in a layer's list of prim specs.
pub type SpecId = u32;

/// What one layer says about a prim, or says about it in one variant.
#[derive(Debug)]
pub struct PrimSpec {
    /// For a variant, `{set=choice}`.
    pub name: Token,
    pub fields: PrimFields,
    /// In [`Layer::links`], where the variants follow the children.
    children: Range<u32>,
    variant_count: u32,
    properties: Range<u32>,
}

/// The content of a `.usda` or `.usdc` file.
#[derive(Debug, Default)]
pub struct Layer {
    /// Children before their parents, and so the pseudo-root last.
    specs: Vec<PrimSpec>,
    links: Vec<SpecId>,
    /// Names, and places in `properties`.
    property_names: Vec<(Token, u32)>,
    /// Prims with equal properties may share one.
    properties: Vec<Property>,
    child_index: OnceLock<HashMap<(SpecId, Token), SpecId>>,
}

impl Layer {
    /// Reads either format, whatever the file is called.
    pub fn parse(bytes: Vec<u8>, file: &str) -> Result<Self, Error> {
        if bytes.starts_with(openusd::usdc::MAGIC) {
            binary::parse(bytes).map_err(|fault| fault.in_file(file))
        } else {
            text::parse(&bytes, file)
        }
    }

    pub fn root(&self) -> SpecId {
        self.specs.len() as SpecId - 1
    }

    /// The layer's own metadata.
    pub fn metadata(&self) -> &Metadata {
        self.spec(self.root()).fields.metadata()
    }

    #[inline]
    pub fn spec(&self, id: SpecId) -> &PrimSpec {
        &self.specs[id as usize]
    }

    #[inline]
    pub fn children(&self, id: SpecId) -> &[SpecId] {
        let Range { start, end } = self.spec(id).children;
        &self.links[start as usize..end as usize]
    }

    #[inline]
    pub fn variants(&self, id: SpecId) -> &[SpecId] {
        let spec = self.spec(id);
        &self.links[spec.children.end as usize..][..spec.variant_count as usize]
    }

    pub fn is_leaf(&self, spec: SpecId) -> bool {
        self.children(spec).is_empty() && self.variants(spec).is_empty()
    }

    /// The child or the variant called `name`.
    pub fn child(&self, parent: SpecId, name: Token) -> Option<SpecId> {
        let inner = |id| self.children(id).iter().chain(self.variants(id)).copied();
        // Scanning so few costs less than hashing, and spares most layers the index.
        if inner(parent).nth(16).is_none() {
            return inner(parent).find(|&child| self.spec(child).name == name);
        }
        let index = self.child_index.get_or_init(|| {
            let wide = (0..=self.root()).filter(|&id| inner(id).nth(16).is_some());
            let named = |id| inner(id).map(move |child| ((id, self.spec(child).name), child));
            wide.flat_map(named).collect()
        });
        index.get(&(parent, name)).copied()
    }

    /// The spec at a path such as `/Car{paint=red}Door`.
    pub fn find(&self, path: &str) -> Option<SpecId> {
        elements(path).try_fold(self.root(), |parent, name| self.child(parent, Token::new(name)))
    }

    #[inline]
    pub fn properties(&self, id: SpecId) -> impl Iterator<Item = (Token, &Property)> {
        let Range { start, end } = self.spec(id).properties;
        let names = self.property_names[start as usize..end as usize].iter();
        names.map(|&(name, place)| (name, &self.properties[place as usize]))
    }

    pub fn property(&self, id: SpecId, name: Token) -> Option<&Property> {
        self.properties(id).find(|entry| entry.0 == name).map(|entry| entry.1)
    }
}

impl PrimSpec {
    /// The set and the choice, if this is a variant.
    pub fn variant(&self) -> Option<(&'static str, &'static str)> {
        self.name.as_str().strip_prefix('{')?.strip_suffix('}')?.split_once('=')
    }
}

/// The names and variant selections in the path of a spec.
pub fn elements(mut path: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        path = path.trim_start_matches('/');
        let end = match path.starts_with('{') {
            true => path.find('}').map(|close| close + 1),
            false => path.find(['/', '{']),
        };
        let element;
        (element, path) = path.split_at(end.unwrap_or(path.len()));
        (!element.is_empty()).then_some(element)
    })
}

/// Makes `path` that of a child or a variant, and returns its length before.
pub fn push_element(path: &mut String, name: Token) -> usize {
    let (length, name) = (path.len(), name.as_str());
    if !name.starts_with('{') && !path.ends_with(['/', '}']) {
        path.push('/');
    }
    path.push_str(name);
    length
}

/// USD asks for an identifier. Exporters stray from that, so anything passes that can't be
/// mistaken for a path's punctuation.
pub fn is_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_control() || "/.{}[]<>\"\\".contains(c))
}

/// Whether `{set=choice}` can be taken apart again.
pub fn is_variant(set: &str, choice: &str) -> bool {
    is_name(set) && !set.contains('=') && is_name(choice.strip_prefix('.').unwrap_or(choice))
}
