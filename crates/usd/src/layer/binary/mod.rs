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
use super::{Builder, Input, Layer, Metadata, PrimFields, Property, Specifier};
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
    let (sets, places) = property_sets(tables);

    let decoder = PropertyReader::new(values, streamed);
    let mut properties = Vec::from_iter(sets.iter().map(|_| Property::default()));
    let decode =
        |(property, &(element, set)): (&mut _, &_)| decoder.read(element, set as usize, property);
    let specs = || read_specs(values, &places);
    let (layer, decoded) = match streamed {
        Some(_) => rayon::join(specs, || properties.par_iter_mut().zip(&sets).try_for_each(decode)),
        None => (specs(), properties.iter_mut().zip(&sets).try_for_each(decode)),
    };
    let layer = layer?;
    decoded.map(|()| Layer { properties, ..layer })
}

/// The field sets that properties have, and for each field set its place among those.
fn property_sets(tables: &Tables) -> (Vec<(Element, u32)>, Vec<u32>) {
    let mut sets = Vec::new();
    let mut places = vec![ABSENT; tables.field_set_span()];
    let is_property =
        |row: &&Row| matches!(row.element, Element::Attribute | Element::Relationship);
    for row in tables.rows().iter().filter(is_property) {
        if let Some(set) = row.field_set().filter(|&set| places[set] == ABSENT) {
            places[set] = sets.len() as u32;
            sets.push((row.element, set as u32));
        }
    }
    (sets, places)
}

/// All of a layer but its properties' values.
fn read_specs<'a>(values: &'a Values<'a>, places: &'a [u32]) -> Result<Layer> {
    let tables = values.tables;
    let mut reader = Reader {
        tables,
        values,
        builder: Builder::default(),
        open: Vec::new(),
        ranks: vec![0; tables.words.len()],
        shadowed: Vec::new(),
        places,
        metadata: HashMap::default(),
    };
    let prims = tables.rows().iter().filter(|row| row.is_prim_or_variant()).count();
    reader.builder.reserve(prims, tables.rows().len() - prims);
    for row in tables.rows() {
        reader.row(row)?;
    }
    if reader.open.is_empty() {
        return Err(Corrupt("it has no root"));
    }
    while !reader.open.is_empty() {
        reader.close();
    }
    Ok(reader.builder.finish())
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
    /// Each field set's place among the layer's properties.
    places: &'a [u32],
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
