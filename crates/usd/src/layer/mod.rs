//! One file's opinions, as immutable tables that any thread can share.
//!
//! Only what can reach a picture is kept. Arrays are converted once, and the scene shares them.

mod binary;
mod builder;
mod import;
mod list;
mod materialx;
mod metadata;
mod property;
mod target;
mod text;

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use foldhash::HashMap;
use primrow_scene::{Path, Token};
use smallvec::SmallVec;

pub use builder::Builder;
pub use list::{ListEdit, reorder};
pub use metadata::{Dictionary, Entry, Metadata, Reference};
pub use property::{Form, Property, RareFields};
pub use target::Target;
pub use text::{Kind, Lexeme, Mistake, Scanner, numeric, parse as parse_text};

use crate::Error;
use crate::blob::{Blob, Stamp};
use crate::cache::Cache;
use crate::file::Location;

/// A place in a layer's list of prim specs.
pub type SpecId = u32;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Specifier {
    Def,
    #[default]
    Over,
    Class,
}

#[derive(Debug, Default)]
pub struct PrimFields {
    pub specifier: Specifier,
    pub type_name: Token,
    /// Specs of one layer with equal metadata share it.
    pub metadata: Option<Arc<Metadata>>,
}

impl PrimFields {
    #[inline]
    pub fn metadata(&self) -> &Metadata {
        static NONE: LazyLock<Metadata> = LazyLock::new(Metadata::default);
        self.metadata.as_deref().unwrap_or_else(|| &NONE)
    }
}

/// A file to read a layer from.
#[derive(Clone)]
pub struct Input {
    pub blob: Blob,
    pub name: String,
    pub location: Location,
    /// No other file has it, nor another version of this one.
    pub version: u64,
    pub cache: Weak<Cache>,
    /// Whether it is the file that was opened, and not one that that names.
    pub is_root: bool,
}

impl Input {
    /// Whether the file is binary, and large enough to leave its time samples in. The thousands of
    /// small files of a set are read in one call each, and closed.
    pub fn is_streamed(&self) -> bool {
        let mut magic = [0; 8];
        self.blob.len() > 256 << 10 && self.blob.read_at(0, &mut magic).is_ok() && magic == *MAGIC
    }
}

const MAGIC: &[u8; 8] = b"PXR-USDC";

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
    /// What was wrong with the file, though it could be read.
    pub warnings: Vec<String>,
    /// The other files that it was made from, or that were looked for.
    pub includes: Vec<Include>,
}

/// A file whose content is part of a layer, as it was when that was read.
#[derive(Debug)]
pub struct Include {
    pub location: Location,
    stamp: Option<Stamp>,
    /// Whether it can't change without its stamp changing.
    is_settled: bool,
}

impl Include {
    fn look(location: Location) -> Self {
        let stamp = location.stamp().ok();
        Self { location, stamp, is_settled: stamp.is_none_or(|stamp| stamp.is_settled()) }
    }

    pub fn may_have_changed(&self) -> bool {
        !self.is_settled || self.location.stamp().ok() != self.stamp
    }
}

impl Layer {
    /// Reads any format, whatever the file is called. Also gives a checksum: of the bytes if
    /// all were read, and else the file's version.
    pub fn read(input: &Input) -> Result<(Self, u64), Error> {
        if let Some(layer) = import::read(input) {
            return Ok((layer?, input.version));
        }
        let in_file = |fault: binary::Corrupt| fault.in_file(&input.name);
        if input.is_streamed() {
            return Ok((binary::stream(input).map_err(in_file)?, input.version));
        }
        let bytes = input.blob.to_vec();
        let bytes = bytes.map_err(|cause| Error::unreadable(input.name.clone(), cause))?;
        let layer = match bytes.starts_with(MAGIC) {
            true => binary::parse(&bytes).map_err(in_file)?,
            false if materialx::is_document(&input.name) => return materialx::parse(&bytes, input),
            false => text::parse(&bytes, &input.name)?,
        };
        Ok((layer, xxhash_rust::xxh3::xxh3_64(&bytes)))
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

    /// The spec at a path, in which a variant is one more name: `/Car/{paint=red}/Door`.
    pub fn find(&self, path: Path) -> Option<SpecId> {
        let way: SmallVec<[Path; 8]> = path.ancestors().collect();
        way.iter().rev().skip(1).try_fold(self.root(), |spec, step| self.child(spec, step.name()))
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

/// The set and the choice, if `name` is that of a variant.
pub fn variant(name: Token) -> Option<(&'static str, &'static str)> {
    name.as_str().strip_prefix('{')?.strip_suffix('}')?.split_once('=')
}

pub fn variant_name(set: &str, choice: &str) -> Token {
    Token::new(&format!("{{{set}={choice}}}"))
}

/// USD asks for an identifier. Exporters stray from that, so anything passes that can't be
/// mistaken for a path's punctuation.
fn is_name(name: &str) -> bool {
    let is_punctuation =
        |c| matches!(c, '/' | '.' | '{' | '}' | '[' | ']' | '<' | '>' | '"' | '\\');
    !name.is_empty() && !name.contains(|c: char| c.is_control() || is_punctuation(c))
}

/// Whether `{set=choice}` can be taken apart again.
fn is_variant(set: &str, choice: &str) -> bool {
    is_name(set) && !set.contains('=') && is_name(choice.strip_prefix('.').unwrap_or(choice))
}
