//! The binary format, `.usdc`, as one scan of its tables.
//!
//! Specs with equal fields share one field set in the file. Each set is decoded once, in
//! parallel, and the sharing carries through to the scene's prims.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use openusd::sdf;
use parking_lot::Mutex;
use primrow_scene::Token;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::{Builder, Datum, Layer, Metadata, PrimFields, Property, is_used, unread};
use crate::gaps::binary::{Budget, Corrupt, Element, Packed, Result, Row, Tables, Values};
use crate::limits;

const ABSENT: u32 = u32::MAX;

type PackedFields = SmallVec<[(&'static str, Packed); 2]>;

/// Enough that sixteen threads seldom meet.
const SHARDS: usize = 64;

pub fn parse(mut file: Vec<u8>) -> Result<Layer> {
    let tables = &Tables::read(&mut file)?;
    let budget = Budget::of(&file);
    let values = || Values::new(&file, tables, &budget);

    let mut reader = Reader {
        tables,
        values: values()?,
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

    let arrays = &std::array::from_fn(|_| Mutex::default());
    let properties = reader.properties.par_iter().map_init(
        || values().map(|values| PropertyReader { tables, values, arrays }),
        |reader, &(element, set)| reader.as_mut().map_err(|fault| *fault)?.property(element, set),
    );
    Ok(Layer { properties: properties.collect::<Result<_>>()?, ..reader.builder.finish() })
}

/// A prim or variant whose content is still coming.
struct Open {
    rank: u32,
    /// The length of [`Reader::shadowed`] before this one ranked its children.
    shadowed: usize,
}

struct Reader<'a> {
    tables: &'a Tables,
    values: Values<'a>,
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
    metadata: HashMap<PackedFields, Option<Arc<Metadata>>>,
}

impl Reader<'_> {
    fn row(&mut self, row: &Row) -> Result<()> {
        while self.open.len() > row.depth.into() {
            self.close();
        }
        // Whatever lies beneath a path with no spec is out of reach.
        let Some(set) = row.field_set().filter(|_| self.open.len() == row.depth.into()) else {
            return Ok(());
        };
        match row.element {
            Element::None => Ok(()),
            Element::Prim | Element::Variant => self.prim(row, set),
            Element::Attribute | Element::Relationship => {
                if self.builder.property_count() == limits::PROPERTIES {
                    return Err(Corrupt(limits::TOO_MANY_PROPERTIES));
                }
                if self.places[set] == ABSENT {
                    self.places[set] = self.properties.len() as u32;
                    self.properties.push((row.element, set));
                }
                self.builder.attach(self.tables.words.token(row.name)?, self.places[set]);
                Ok(())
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

        let (mut fields, mut entries) = (PrimFields::default(), SmallVec::new());
        for (key, packed) in self.tables.fields(set) {
            match key {
                "specifier" if row.element == Element::Prim => {
                    let specifier = self.values.read(packed)?.try_as_specifier();
                    fields.specifier = specifier.unwrap_or(sdf::Specifier::Over);
                }
                "typeName" => fields.type_name = self.values.token(packed)?.unwrap_or_default(),
                "primChildren" => self.rank_children(packed)?,
                "properties" => {}
                _ => entries.extend(is_used(key).zip(Some(packed))),
            }
        }
        if let Some(known) = self.metadata.get(&entries) {
            fields.metadata = known.clone();
        } else if !entries.is_empty() {
            let values = entries.iter().map(|&(key, packed)| Ok((key, self.values.read(packed)?)));
            fields.metadata = Metadata::new(values.collect::<Result<_>>()?);
            self.metadata.insert(entries, fields.metadata.clone());
        }
        self.builder.open(name, fields);
        Ok(())
    }

    fn rank_children(&mut self, list: Packed) -> Result<()> {
        for (name, rank) in self.values.names(list)?.zip(0..Builder::VARIANT) {
            let slot = self.ranks.get_mut(name as usize).ok_or(Corrupt("a child has no name"))?;
            self.shadowed.push((name, std::mem::replace(slot, rank)));
        }
        Ok(())
    }
}

/// One thread's share of decoding the properties.
struct PropertyReader<'a> {
    tables: &'a Tables,
    values: Values<'a>,
    /// Writers store equal arrays once, so sharing by offset shares them all.
    arrays: &'a [Mutex<HashMap<Packed, Datum>>; SHARDS],
}

impl PropertyReader<'_> {
    fn property(&mut self, element: Element, set: usize) -> Result<Property> {
        let mut property = Property::default();
        if element == Element::Relationship {
            property.rare_mut().is_relationship = true;
        }
        for (key, packed) in self.tables.fields(set) {
            match key {
                "typeName" | "custom" | "variability" => {}
                "default" | "spline" if let Some(what) = packed.unread() => {
                    property.set(unread::KEY, what.into());
                }
                "default" => property.set_default(self.datum(packed)?),
                "timeSamples" => self.samples(packed, &mut property)?,
                "interpolation" => property.interpolation = self.values.token(packed)?,
                "targetPaths" | "connectionPaths" => {
                    property.set("targets", self.values.read(packed)?);
                }
                _ => {
                    if let Some(key) = is_used(key) {
                        property.set(key, self.values.read(packed)?);
                    }
                }
            }
        }
        Ok(property)
    }

    fn datum(&mut self, packed: Packed) -> Result<Datum> {
        if !packed.is_list() {
            return Ok(Datum::new(&self.values.read(packed)?));
        }
        let shard = FixedState::default().hash_one(packed) as usize % SHARDS;
        Ok(match self.arrays[shard].lock().entry(packed) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(Datum::new(&self.values.read(packed)?)).clone(),
        })
    }

    fn samples(&mut self, packed: Packed, property: &mut Property) -> Result<()> {
        let (times, packed) = self.values.samples(packed)?;
        let mut values = Vec::with_capacity(packed.len());
        for value in packed {
            if let Some(what) = value.unread() {
                property.set(unread::KEY, what.into());
                return Ok(());
            }
            values.push(self.datum(value)?);
        }
        match self.datum(times)? {
            Datum::Value(primrow_scene::Value::Doubles(times)) if times.len() == values.len() => {
                property.set_samples(times, values);
                Ok(())
            }
            _ => Err(Corrupt("a list of time samples is damaged")),
        }
    }
}
