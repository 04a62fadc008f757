//! The binary format, `.usdc`, as one scan of its tables.
//!
//! Specs with equal fields share one field set in the file. Each set is decoded once, and the
//! sharing carries through to the scene's prims.

use std::sync::Arc;

use foldhash::HashMap;
use openusd::sdf;
use primrow_scene::Token;
use smallvec::SmallVec;

use super::{Builder, Datum, Layer, Metadata, PrimFields, Property, is_used};
use crate::gaps::binary::{Corrupt, Element, Packed, Result, Row, Tables, Values};
use crate::limits;
use crate::time::{Samples, Signal, TimeMap};

const ABSENT: u32 = u32::MAX;

type PackedFields = SmallVec<[(&'static str, Packed); 2]>;

pub fn parse(mut file: Vec<u8>) -> Result<Layer> {
    let tables = Tables::read(&mut file)?;
    let mut reader = Reader {
        tables: &tables,
        values: Values::new(&file, &tables)?,
        builder: Builder::default(),
        open: Vec::new(),
        ranks: vec![0; tables.words.len()],
        shadowed: Vec::new(),
        stored: vec![ABSENT; tables.field_set_span()],
        metadata: HashMap::default(),
        arrays: HashMap::default(),
    };
    for row in tables.rows() {
        reader.row(row)?;
    }
    while reader.open.len() > 1 {
        reader.close();
    }
    match reader.open.is_empty() {
        true => Err(Corrupt("it has no root")),
        false => Ok(reader.builder.finish()),
    }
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
    /// The property that each field set has become.
    stored: Vec<u32>,
    metadata: HashMap<PackedFields, Option<Arc<Metadata>>>,
    /// Writers store equal arrays once, so sharing by offset shares them all.
    arrays: HashMap<Packed, Datum>,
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
                if self.stored[set] == ABSENT {
                    let property = self.property(row.element, set)?;
                    self.stored[set] = self.builder.store(property);
                }
                self.builder.attach(self.tables.words.token(row.name)?, self.stored[set]);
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

    fn property(&mut self, element: Element, set: usize) -> Result<Property> {
        let mut property = Property::default();
        if element == Element::Relationship {
            property.rare_mut().is_relationship = true;
        }
        for (key, packed) in self.tables.fields(set) {
            match key {
                "typeName" | "custom" | "variability" => {}
                "default" => property.set_value(Signal::Constant(self.datum(packed)?)),
                "timeSamples" => {
                    self.samples(packed)?.into_iter().for_each(|s| property.set_value(s))
                }
                "interpolation" => property.interpolation = self.values.token(packed)?,
                "spline" => property.rare_mut().has_spline = true,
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
        if let Some(known) = self.arrays.get(&packed) {
            return Ok(known.clone());
        }
        let datum = Datum::new(&self.values.read(packed)?);
        self.arrays.insert(packed, datum.clone());
        Ok(datum)
    }

    fn samples(&mut self, packed: Packed) -> Result<Option<Signal>> {
        let (times, values) = self.values.samples(packed)?;
        let values: Vec<Datum> = values.map(|value| self.datum(value)).collect::<Result<_>>()?;
        match self.datum(times)? {
            Datum::Value(primrow_scene::Value::Doubles(times)) if times.len() == values.len() => {
                let samples = Samples::new(times, values);
                Ok(samples.map(|samples| Signal::Sampled(samples, TimeMap::IDENTITY)))
            }
            _ => Err(Corrupt("a list of time samples is damaged")),
        }
    }
}
