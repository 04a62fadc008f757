//! The metadata of a binary layer: dictionaries, edits of lists, and arcs.

use primrow_scene::Path;

use super::cursor::{Corrupt, Cursor, Result};
use super::packed::{Packed, kind};
use super::values::Values;
use crate::datum::{Datum, Numeric, Scalar, Shape};
use crate::layer::list::Edit;
use crate::layer::metadata::is_setting;
use crate::layer::{Dictionary, Entry, ListEdit, Metadata, Reference, Target};
use crate::limits;
use crate::time::TimeMap;

impl<'a> Values<'a> {
    /// A field whose value has another type than its key asks for is passed over.
    pub fn metadata(&self, fields: &[(&str, Packed)]) -> Result<Metadata> {
        let mut found = Metadata::default();
        let mut offsets = Vec::new();
        for &(key, packed) in fields {
            let at = &mut self.cursor(packed);
            match (key, packed.kind()) {
                _ if is_setting(key) => found.settings.0.push((key.into(), self.entry(packed, 0)?)),
                _ if packed.is_inline() || packed.is_array() => {}
                ("references", kind::REFERENCE_LIST_OP) => {
                    found.references = self.edit(at, Self::reference)?;
                }
                ("payload", kind::PAYLOAD_LIST_OP) => {
                    found.payloads = self.edit(at, Self::payload)?
                }
                // The old form of an explicit list, in which a blank payload stands for none.
                ("payload", kind::PAYLOAD) => {
                    let mut payloads = vec![self.payload(at)?];
                    payloads.retain(|payload| !payload.asset.is_empty() || payload.prim.is_some());
                    found.payloads.push(Edit::Set, payloads);
                }
                ("inheritPaths", _) => found.inherits = self.targets(packed)?,
                ("specializes", _) => found.specializes = self.targets(packed)?,
                ("variantSetNames", kind::STRING_LIST_OP) => {
                    found.variant_sets = self.edit(at, Self::name)?;
                }
                ("variantSelection", kind::VARIANT_SELECTIONS) => {
                    found.selections.0 = self.counted(at, |this, at| {
                        Ok((this.name(at)?, Entry::Datum(Datum::Value(this.name(at)?.into()))))
                    })?;
                }
                ("primOrder", kind::TOKEN_VECTOR) => {
                    found.child_order = self.counted(at, Self::word)?
                }
                ("apiSchemas", kind::TOKEN_LIST_OP) => {
                    found.api_schemas = self.edit(at, Self::word)?
                }
                ("clipSets", kind::STRING_LIST_OP) => {
                    found.clip_sets = self.edit(at, Self::name)?
                }
                ("inactiveIds", kind::INT64_LIST_OP) => {
                    found.inactive_ids = self.edit(at, |_, at| at.read())?;
                }
                ("subLayers", kind::STRING_VECTOR) => {
                    found.sublayers = self.counted(at, |this, at| {
                        Ok(Reference {
                            asset: this.string(at)?,
                            prim: None,
                            time: TimeMap::IDENTITY,
                        })
                    })?;
                }
                ("subLayerOffsets", kind::LAYER_OFFSETS) => {
                    offsets = self.counted(at, Self::offset)?
                }
                ("layerRelocates", kind::RELOCATES) => {
                    let pair = |this: &Self, at: &mut _| Ok((this.path(at)?, this.path(at)?));
                    found.relocates = self.counted(at, pair)?;
                }
                _ => {}
            }
        }
        found.sublayers.iter_mut().zip(offsets).for_each(|(layer, time)| layer.time = time);
        Ok(found)
    }

    pub fn entry(&self, packed: Packed, depth: usize) -> Result<Entry> {
        Ok(match (packed.kind(), packed.numeric_array()) {
            (kind::DICTIONARY, _) if packed.is_inline() => Entry::Dictionary(Dictionary::default()),
            (kind::DICTIONARY, _) => {
                Entry::Dictionary(self.dictionary(&mut self.cursor(packed), depth)?)
            }
            (_, Some(Numeric(Scalar::Double, Shape::Vector(2)))) => {
                let (count, mut at) = self.numbers.open_array(packed)?;
                Entry::Pairs(self.items(&mut at, count, |_, at| at.read())?)
            }
            _ => Entry::Datum(self.datum(packed)?),
        })
    }

    pub fn targets(&self, packed: Packed) -> Result<ListEdit<Target>> {
        match packed.kind() == kind::PATH_LIST_OP && !packed.is_inline() {
            true => self.edit(&mut self.cursor(packed), Self::target),
            false => Ok(ListEdit::default()),
        }
    }

    fn dictionary(&self, at: &mut Cursor<'a>, depth: usize) -> Result<Dictionary> {
        if depth > limits::NESTING {
            return Err(Corrupt("dictionaries are nested too deep"));
        }
        let entry = |this: &Self, at: &mut Cursor<'a>| {
            let key = this.name(at)?;
            at.jump()?;
            Ok((key, this.entry(at.read()?, depth + 1)?))
        };
        self.counted(at, entry).map(Dictionary)
    }

    fn reference(&self, at: &mut Cursor<'a>) -> Result<Reference> {
        let reference = self.arc_target(at)?;
        let time = self.offset(at)?;
        // Its custom data.
        self.dictionary(at, 0)?;
        Ok(Reference { time, ..reference })
    }

    fn payload(&self, at: &mut Cursor<'a>) -> Result<Reference> {
        let mut payload = self.arc_target(at)?;
        if self.tables.version >= 8 {
            payload.time = self.offset(at)?;
        }
        Ok(payload)
    }

    fn arc_target(&self, at: &mut Cursor<'a>) -> Result<Reference> {
        let asset = self.string(at)?;
        let prim = Some(self.path(at)?).filter(|&prim| prim != Path::ROOT);
        Ok(Reference { asset, prim, time: TimeMap::IDENTITY })
    }

    fn offset(&self, at: &mut Cursor<'a>) -> Result<TimeMap> {
        at.read().map(|[offset, scale]: [f64; 2]| TimeMap::new(offset, scale))
    }

    fn target(&self, at: &mut Cursor<'a>) -> Result<Target> {
        let (target, depth) = self.tables.target(at.read()?)?;
        self.numbers.spend(depth, 4).map(|()| target)
    }

    fn path(&self, at: &mut Cursor<'a>) -> Result<Path> {
        Ok(self.target(at)?.prim)
    }

    /// A byte with one bit for each of six lists, and then those lists.
    fn edit<T>(
        &self,
        at: &mut Cursor<'a>,
        item: impl Fn(&Self, &mut Cursor<'a>) -> Result<T>,
    ) -> Result<ListEdit<T>> {
        use Edit::{Add, Append, Delete, Prepend, Reorder, Set};
        let bits = at.read::<u8>()?;
        let mut found = ListEdit::default();
        if bits & 1 != 0 {
            found.push(Set, Vec::new());
        }
        for (edit, bit) in
            [(Set, 1), (Add, 2), (Prepend, 5), (Append, 6), (Delete, 3), (Reorder, 4)]
        {
            if bits >> bit & 1 != 0 {
                found.push(edit, self.counted(at, &item)?);
            }
        }
        Ok(found)
    }

    fn counted<T>(
        &self,
        at: &mut Cursor<'a>,
        item: impl Fn(&Self, &mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = at.count()?;
        self.items(at, count, item)
    }
}
