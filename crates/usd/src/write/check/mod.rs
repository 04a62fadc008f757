//! Finds what would keep a layer from parsing, a statement at a time and before it is written.

mod metadata;
mod names;
mod value;

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use self::metadata::Owner;
use super::encoder::Declaration;
use super::value::{Literal, Metadata, Target};
use crate::error::printable;
use crate::layer::{Mistake, Scanner};
use crate::names::is_identifier;

/// Why a statement is refused.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{name:?} of type {type_name:?} is not a valid prim: use letters, digits and _")]
    PrimName { name: String, type_name: String },
    #[error("{name:?} of type {type_name:?} is not a valid property: use letters, digits, _ and :")]
    PropertyName { name: String, type_name: String },
    #[error("{0:?} is not a valid variant or variant set: use letters, digits, _, - and |")]
    VariantName(String),
    #[error("there is a prim {0:?} already")]
    Twice(String),
    #[error("{name:?} is declared as {now:?}, and before as {earlier:?}")]
    Retyped { name: String, now: String, earlier: String },
    #[error("the property {0:?} is outside any prim")]
    LooseProperty(String),
    #[error("the variant set {0:?} is outside any prim")]
    LooseVariantSet(String),
    #[error("the variant {0:?} is outside any variant set")]
    LooseVariant(String),
    #[error("the prim {0:?} is in a variant set, and in none of its variants")]
    PrimInVariantSet(String),
    #[error("a variant set has no variant")]
    EmptyVariantSet,
    #[error("a prim was ended that was never opened")]
    NothingOpen,
    #[error("the relationship {0:?} can have targets only")]
    Relationship(String),
    #[error("in {subject}: {cause}")]
    Value { subject: String, cause: String },
}

type Result<T = ()> = std::result::Result<T, Fault>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Kind {
    #[default]
    Layer,
    Prim,
    VariantSet,
    Variant,
}

/// Something that is open.
#[derive(Debug, Default)]
struct Block {
    kind: Kind,
    /// The prims from the root down to it.
    depth: usize,
    /// Its prims, or its variants.
    children: HashSet<String>,
    /// The type of each property.
    properties: HashMap<String, String>,
}

/// What is open in a layer that is being written.
#[derive(Debug, Default)]
pub struct Checker {
    innermost: Block,
    outer: Vec<Block>,
}

impl Checker {
    pub fn has_open_block(&self) -> bool {
        !self.outer.is_empty()
    }

    pub fn layer(&self, metadata: &Metadata) -> Result {
        self.metadata(Owner::Layer, metadata)
    }

    pub fn open_prim(&mut self, type_name: &str, name: &str, metadata: &Metadata) -> Result {
        if !is_identifier(name) || !(type_name.is_empty() || names::is_type(type_name)) {
            return Err(Fault::PrimName { name: name.into(), type_name: type_name.into() });
        }
        if self.innermost.kind == Kind::VariantSet {
            return Err(Fault::PrimInVariantSet(name.into()));
        }
        if !self.innermost.children.insert(name.into()) {
            return Err(Fault::Twice(name.into()));
        }
        self.open(Kind::Prim);
        self.metadata(Owner::Prim, metadata)
    }

    pub fn open_variant_set(&mut self, name: &str) -> Result {
        if name.is_empty() || !names::is_variant(name) {
            return Err(Fault::VariantName(name.into()));
        }
        if !self.is_in_prim() {
            return Err(Fault::LooseVariantSet(name.into()));
        }
        self.open(Kind::VariantSet);
        Ok(())
    }

    pub fn open_variant(&mut self, name: &str, metadata: &Metadata) -> Result {
        if name.is_empty() || !names::is_variant(name) {
            return Err(Fault::VariantName(name.into()));
        }
        if self.innermost.kind != Kind::VariantSet {
            return Err(Fault::LooseVariant(name.into()));
        }
        self.innermost.children.insert(name.into());
        self.open(Kind::Variant);
        self.metadata(Owner::Prim, metadata)
    }

    pub fn close(&mut self) -> Result {
        let outer = self.outer.pop().ok_or(Fault::NothingOpen)?;
        let closed = std::mem::replace(&mut self.innermost, outer);
        match closed.kind == Kind::VariantSet && closed.children.is_empty() {
            true => Err(Fault::EmptyVariantSet),
            false => Ok(()),
        }
    }

    /// Several statements may speak of one property, but must agree on its type.
    pub fn declare(&mut self, declaration: Declaration<'_>, metadata: &Metadata) -> Result {
        let Declaration { type_name, name } = declaration;
        let full_type = type_name.strip_prefix("custom ").unwrap_or(type_name);
        let element = bare_type(type_name);
        let element = element.strip_suffix("[]").unwrap_or(element);
        let is_type = full_type.strip_prefix("uniform ") != Some("rel")
            && (element == "rel" || names::is_type(element));
        if !is_type || !name.split(':').all(is_identifier) {
            return Err(Fault::PropertyName { name: name.into(), type_name: type_name.into() });
        }
        if !self.is_in_prim() {
            return Err(Fault::LooseProperty(name.into()));
        }
        match self.innermost.properties.entry(name.into()) {
            Entry::Occupied(known) if known.get() != full_type => {
                let earlier = known.get().clone();
                return Err(Fault::Retyped { name: name.into(), now: full_type.into(), earlier });
            }
            entry => entry.or_insert_with(|| full_type.into()),
        };
        self.metadata(Owner::Property, metadata)
    }

    /// Checks the `text` of a default value or a sample.
    pub fn value(&self, Declaration { type_name, name }: Declaration<'_>, text: &str) -> Result {
        check_text(name, text, |scanner| match bare_type(type_name) {
            "rel" => value::targets(scanner, self.innermost.depth),
            type_name => value::typed(scanner, type_name),
        })
    }

    /// Only an attribute has time samples and connections.
    pub fn expect_attribute(Declaration { type_name, name }: Declaration<'_>) -> Result {
        if bare_type(type_name) == "rel" { Err(Fault::Relationship(name.into())) } else { Ok(()) }
    }

    /// Checks the targets or the connections of the property `name`.
    pub fn targets(&self, name: &str, targets: &[&str]) -> Result {
        let mut text = String::new();
        Vec::from_iter(targets.iter().copied().map(Target)).spell(&mut text);
        check_text(name, &text, |scanner| value::targets(scanner, self.innermost.depth))
    }

    fn is_in_prim(&self) -> bool {
        matches!(self.innermost.kind, Kind::Prim | Kind::Variant)
    }

    fn open(&mut self, kind: Kind) {
        let depth = self.innermost.depth + usize::from(kind == Kind::Prim);
        let inner = Block { kind, depth, ..Block::default() };
        self.outer.push(std::mem::replace(&mut self.innermost, inner));
    }

    fn metadata(&self, owner: Owner, metadata: &Metadata) -> Result {
        metadata.entries.iter().try_for_each(|entry| {
            let key = entry.split(" = ").next().unwrap_or_default();
            check_text(key, entry, |scanner| metadata::entry(scanner, owner, self.innermost.depth))
        })
    }
}

/// The type without its qualifiers, if those are in USD's order.
fn bare_type(type_name: &str) -> &str {
    let rest = type_name.strip_prefix("custom ").unwrap_or(type_name);
    rest.strip_prefix("uniform ").or(rest.strip_prefix("config ")).unwrap_or(rest)
}

/// Has `pass` go through all of `text`, which belongs to `subject`.
fn check_text<'a>(
    subject: &str,
    text: &'a str,
    pass: impl FnOnce(&mut Scanner<'a>) -> std::result::Result<(), Mistake>,
) -> Result {
    let mut scanner = Scanner::over(text);
    pass(&mut scanner).and_then(|()| scanner.expect_end()).map_err(|mistake| Fault::Value {
        subject: printable(subject).to_string(),
        cause: mistake.into_message(),
    })
}
