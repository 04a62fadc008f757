//! The binary format, `.usdc`, as one scan of its tables.
//!
//! Specs with equal fields share one field set in the file. Each set is decoded once, in
//! parallel, and the sharing carries through to the scene's prims.

mod cursor;
mod metadata;
mod numbers;
mod packed;
mod properties;
mod tables;
mod values;

use std::sync::Arc;

use foldhash::HashMap;
use primrow_scene::Token;
use rayon::prelude::*;
use smallvec::SmallVec;

pub use cursor::Corrupt;

use self::cursor::{File, Result};
use self::packed::Packed;
use self::properties::PropertyReader;
use self::tables::{Element, Row, Tables};
use self::values::Values;
use super::{Builder, Input, Layer, Metadata, PrimFields, Specifier};
use crate::limits;
use crate::threads::Pool;

const ABSENT: u32 = u32::MAX;

/// Reads all of a small file, on the caller's thread.
pub fn parse(bytes: &[u8]) -> Result<Layer> {
    read(File::Whole(bytes), None)
}

/// Reads a large file, but for the arrays of its time samples.
pub fn stream(input: &Input) -> Result<Layer> {
    let pages = File::pages_for(&input.blob);
    Pool::Layer.run(|| read(File::Paged(&input.blob, &pages), Some(input)))
}

fn read(file: File<'_>, streamed: Option<&Input>) -> Result<Layer> {
    let tables = &Tables::read(file)?;
    let values = &Values::new(file, tables);
    let mut reader = Reader {
        tables,
        values,
        builder: Builder::default(),
        open: Vec::new(),
        ranks: vec![0; tables.words.len()],
        shadowed: Vec::new(),
        places: vec![ABSENT; tables.field_set_span()],
        properties: Vec::new(),
        metadata: HashMap::default(),
    };
    for row in tables.rows() {
        reader.row(row)?;
    }
    if reader.open.is_empty() {
        return Err(Corrupt("it has no root"));
    }
    while !reader.open.is_empty() {
        reader.close();
    }

    let decoder = PropertyReader::new(values, streamed);
    let decode = |&(element, set): &_| decoder.property(element, set);
    let properties = match streamed {
        Some(_) => reader.properties.par_iter().map(decode).collect::<Result<_>>()?,
        None => reader.properties.iter().map(decode).collect::<Result<_>>()?,
    };
    Ok(Layer { properties, ..reader.builder.finish() })
}

/// A prim or variant whose content is still coming.
struct Open {
    rank: u32,
    /// The length of [`Reader::shadowed`] before this one ranked its children.
    shadowed: usize,
}

/// The fields of a spec, by name, with their values not yet decoded.
type PackedFields<'a> = SmallVec<[(&'a str, Packed); 2]>;

struct Reader<'a> {
    tables: &'a Tables,
    values: &'a Values<'a>,
    builder: Builder,
    open: Vec<Open>,
    /// The table of paths has an order of its own. This is each name's place among the children
    /// that the open prims list.
    ranks: Vec<u32>,
    /// The ranks that were replaced, to put back.
    shadowed: Vec<(u32, u32)>,
    /// Each field set's place in `properties`.
    places: Vec<u32>,
    /// The field sets of the layer's properties, to be decoded afterwards.
    properties: Vec<(Element, usize)>,
    metadata: HashMap<PackedFields<'a>, Option<Arc<Metadata>>>,
}

impl Reader<'_> {
    fn row(&mut self, row: &Row) -> Result<()> {
        while self.open.len() > row.depth.into() {
            self.close();
        }
        // Whatever lies beneath a path with no spec is out of reach.
        let Some(set) = row.field_set().filter(|_| self.open.len() == usize::from(row.depth))
        else {
            return Ok(());
        };
        match row.element {
            Element::None => Ok(()),
            Element::Prim | Element::Variant => self.prim(row, set),
            Element::Attribute | Element::Relationship => {
                if self.places[set] == ABSENT {
                    self.places[set] = self.properties.len() as u32;
                    self.properties.push((row.element, set));
                }
                match self.builder.attach(self.tables.words.token(row.name)?, self.places[set]) {
                    true => Ok(()),
                    false => Err(Corrupt(limits::TOO_MANY_PROPERTIES)),
                }
            }
        }
    }

    fn close(&mut self) {
        let Some(open) = self.open.pop() else { return };
        for (name, rank) in self.shadowed.drain(open.shadowed..).rev() {
            self.ranks[name as usize] = rank;
        }
        self.builder.close(open.rank);
    }

    fn prim(&mut self, row: &Row, set: usize) -> Result<()> {
        let words = &self.tables.words;
        let (name, rank) = match row.element {
            _ if row.depth == 0 => (Token::EMPTY, 0),
            Element::Variant => (words.token(row.name)?, Builder::VARIANT),
            _ => (words.token(row.name)?, self.ranks[row.name as usize]),
        };
        self.open.push(Open { rank, shadowed: self.shadowed.len() });

        let mut fields = PrimFields::default();
        let mut entries = SmallVec::new();
        for (key, packed) in self.tables.fields(set) {
            match (key, packed.payload()) {
                ("specifier", 0) if row.element == Element::Prim => {
                    fields.specifier = Specifier::Def
                }
                ("specifier", 2) => fields.specifier = Specifier::Class,
                ("typeName", _) => {
                    fields.type_name = self.values.token(packed)?.unwrap_or_default()
                }
                ("primChildren", _) => self.rank_children(packed)?,
                ("properties" | "specifier", _) => {}
                _ => entries.push((key, packed)),
            }
        }
        if let Some(known) = self.metadata.get(&entries) {
            fields.metadata = known.clone();
        } else if !entries.is_empty() {
            fields.metadata = self.values.metadata(&entries)?.shared();
            self.metadata.insert(entries, fields.metadata.clone());
        }
        self.builder.open(name, fields);
        Ok(())
    }

    fn rank_children(&mut self, list: Packed) -> Result<()> {
        for (&name, rank) in self.values.list::<u32>(list)?.iter().zip(0..Builder::VARIANT) {
            let slot = self.ranks.get_mut(name as usize).ok_or(Corrupt("a child has no name"))?;
            self.shadowed.push((name, std::mem::replace(slot, rank)));
        }
        Ok(())
    }
}
