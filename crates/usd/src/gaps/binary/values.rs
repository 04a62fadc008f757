//! The values of a binary layer. `openusd` decodes those made of numbers, once their size is checked.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use openusd::sdf::{self, ListOp, Value};
use openusd::usdc::CrateFile;
use primrow_scene::Token;

use super::bytes::{Corrupt, Cursor, Result};
use super::{Tables, compressed};
use crate::layer::unread;
use crate::limits;

const DAMAGED: Corrupt = Corrupt("a value is damaged");

/// The numbers of the format's types.
pub(super) mod kind {
    pub const INT: u8 = 3;
    pub const UINT: u8 = 4;
    pub const INT64: u8 = 5;
    pub const UINT64: u8 = 6;
    pub const HALF: u8 = 7;
    pub const FLOAT: u8 = 8;
    pub const DOUBLE: u8 = 9;
    pub const STRING: u8 = 10;
    pub const TOKEN: u8 = 11;
    pub const ASSET: u8 = 12;
    pub const DICTIONARY: u8 = 31;
    pub const TOKEN_LIST_OP: u8 = 32;
    pub const STRING_LIST_OP: u8 = 33;
    pub const PATH_LIST_OP: u8 = 34;
    pub const REFERENCE_LIST_OP: u8 = 35;
    pub const INT64_LIST_OP: u8 = 37;
    pub const TOKEN_VECTOR: u8 = 41;
    pub const SPECIFIER: u8 = 42;
    pub const VARIANT_SELECTIONS: u8 = 45;
    pub const TIME_SAMPLES: u8 = 46;
    pub const PAYLOAD: u8 = 47;
    pub const DOUBLE_VECTOR: u8 = 48;
    pub const LAYER_OFFSETS: u8 = 49;
    pub const STRING_VECTOR: u8 = 50;
    pub const UNREGISTERED: u8 = 53;
    pub const PAYLOAD_LIST_OP: u8 = 55;
    pub const TIME_CODE: u8 = 56;
    pub const PATH_EXPRESSION: u8 = 57;
    pub const RELOCATES: u8 = 58;
    pub const SPLINE: u8 = 59;
    pub const ANIMATION_BLOCK: u8 = 60;

    /// The bytes of one element, if it is made of numbers.
    pub fn size(kind: u8) -> Option<usize> {
        let index = usize::from(kind);
        Some(match kind {
            1..=DOUBLE => [1, 1, 4, 4, 8, 8, 2, 4, 8][index - 1],
            13..=18 => [32, 72, 128, 32, 16, 8][index - 13],
            19..=30 => [8, 4, 2, 4][(index - 19) % 4] * (2 + (index - 19) / 4),
            TIME_CODE => 8,
            _ => return None,
        })
    }
}

/// A value's type and flags, with either the value itself or its offset in the file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Packed(pub(super) u64);

impl Packed {
    fn kind(self) -> u8 {
        (self.0 >> 48) as u8
    }

    fn payload(self) -> u64 {
        self.0 & ((1 << 48) - 1)
    }

    /// Whether it is an array, inline, and compressed.
    fn flags(self) -> [bool; 3] {
        [63, 62, 61].map(|bit| self.0 >> bit & 1 != 0)
    }

    /// What it is, if it is an attribute's value that can't be read.
    pub fn unread(self) -> Option<&'static str> {
        match self.kind() {
            _ if self.0 >> 60 & 1 != 0 => Some(unread::ARRAY_EDIT),
            kind::SPLINE => Some(unread::SPLINE),
            kind::ANIMATION_BLOCK => Some(unread::ANIMATION_BLOCK),
            kind::UNREGISTERED | kind::ANIMATION_BLOCK.. => Some(unread::UNKNOWN_TYPE),
            _ => None,
        }
    }

    /// Whether it is an array, or the times of some samples.
    pub fn is_list(self) -> bool {
        self.flags()[0] || self.kind() == kind::DOUBLE_VECTOR
    }
}

/// The bytes that a file's values may still take. Offsets can overlap, so its size is no bound.
pub struct Budget(AtomicUsize);

impl Budget {
    pub fn of(file: &[u8]) -> Self {
        Self(limits::expansion(file.len()).into())
    }
}

/// One thread's reader.
pub struct Values<'a> {
    file: &'a [u8],
    tables: &'a Tables,
    budget: &'a Budget,
    numbers: CrateFile<io::Cursor<&'a [u8]>>,
}

impl<'a> Values<'a> {
    pub fn new(file: &'a [u8], tables: &'a Tables, budget: &'a Budget) -> Result<Self> {
        let numbers = CrateFile::open(io::Cursor::new(file));
        Ok(Self {
            file,
            tables,
            budget,
            numbers: numbers.or(Err(Corrupt("its header is damaged")))?,
        })
    }

    /// A value of a type that nothing here uses is read as none.
    pub fn read(&mut self, packed: Packed) -> Result<Value> {
        self.value(packed, 0)
    }

    /// A token, without a copy of its text.
    pub fn token(&mut self, packed: Packed) -> Result<Option<Token>> {
        match (packed.kind(), packed.flags()) {
            (kind::TOKEN, [false, true, _]) => {
                self.tables.words.token(packed.payload() as u32).map(Some)
            }
            _ => Ok(self.read(packed)?.try_as_string().map(|text| Token::new(&text))),
        }
    }

    /// The words in a list of children.
    pub fn names(&self, packed: Packed) -> Result<impl Iterator<Item = u32> + use<'a>> {
        let names = self.cursor(packed)?.list()?;
        self.spend(names.len(), size_of::<u64>())?;
        Ok(names)
    }

    /// The times of some samples, and their values: apart, so that equal ones can be shared.
    pub fn samples(
        &self,
        packed: Packed,
    ) -> Result<(Packed, impl ExactSizeIterator<Item = Packed> + use<'a>)> {
        if packed.kind() != kind::TIME_SAMPLES {
            return Err(DAMAGED);
        }
        let mut cursor = self.cursor(packed)?;
        cursor.jump()?;
        let times = Packed(cursor.read()?);
        cursor.jump()?;
        let values = cursor.list()?;
        self.spend(values.len(), size_of::<Value>())?;
        Ok((times, values.map(Packed)))
    }

    fn cursor(&self, packed: Packed) -> Result<Cursor<'a>> {
        Cursor::at(self.file, packed.payload())
    }

    fn spend(&self, count: usize, size: usize) -> Result<()> {
        let less = |left: usize| left.checked_sub(count.checked_mul(size)?);
        let spent = self.budget.0.try_update(Ordering::Relaxed, Ordering::Relaxed, less);
        spent.map(drop).or(Err(Corrupt("its values expand far beyond its size")))
    }

    fn numbers(&mut self, packed: Packed) -> Result<Value> {
        self.numbers.value(bytemuck::cast(packed.0)).or(Err(DAMAGED))
    }

    fn value(&mut self, packed: Packed, depth: usize) -> Result<Value> {
        let (kind, small, words) = (packed.kind(), packed.payload() as u32, &self.tables.words);
        Ok(match (kind, packed.flags()) {
            (_, [true, false, _]) => self.array(packed)?,
            (_, [true, ..] | [.., true]) => return Err(DAMAGED),
            // `openusd` forgets that these are narrowed when they are inline.
            (kind::INT64, [_, true, _]) => Value::Int64(small.cast_signed().into()),
            (kind::TIME_CODE, [_, true, _]) => f32::from_bits(small).into(),
            _ if kind == kind::SPECIFIER || kind::size(kind).is_some() => self.numbers(packed)?,
            (kind::STRING, [_, true, _]) => Value::String(self.copy(words.string(small)?)?),
            (kind::TOKEN, [_, true, _]) => Value::token(self.copy(words.text(small)?)?),
            (kind::ASSET, [_, true, _]) => Value::AssetPath(self.copy(words.text(small)?)?.into()),
            (kind::DICTIONARY, [_, true, _]) => Value::Dictionary(sdf::Dictionary::new()),
            (_, [_, true, _]) => Value::None,
            _ => self.compound(kind, &mut self.cursor(packed)?, depth)?,
        })
    }

    fn array(&mut self, packed: Packed) -> Result<Value> {
        let (kind, at) = (packed.kind(), &mut self.cursor(packed)?);
        let count = match self.tables.version {
            _ if packed.payload() == 0 => 0,
            // A rank comes first.
            4 => at.read::<[u32; 2]>()?[1] as usize,
            5 | 6 => at.read::<u32>()? as usize,
            _ => at.count()?,
        };
        Ok(match (kind::size(kind), kind) {
            (Some(size), _) if packed.flags()[2] => {
                self.spend(count, size.max(4))?;
                compressed::decode(*at, kind, count)?
            }
            _ if packed.flags()[2] => return Err(DAMAGED),
            (Some(size), _) => {
                at.take_items(count, size)?;
                self.spend(count, size)?;
                self.numbers(packed)?
            }
            (_, kind::TOKEN) => Value::TokenVec(self.items(at, count, Self::word)?),
            (_, kind::STRING) => Value::StringVec(self.items(at, count, Self::string)?),
            (_, kind::ASSET) => Value::AssetPathVec(self.items(at, count, Self::asset)?),
            _ => Value::None,
        })
    }

    fn compound(&mut self, kind: u8, at: &mut Cursor<'a>, depth: usize) -> Result<Value> {
        Ok(match kind {
            kind::ASSET => Value::AssetPath(self.asset(at)?),
            kind::PATH_EXPRESSION => Value::PathExpression(self.string(at)?),
            kind::DICTIONARY => Value::Dictionary(self.dictionary(at, depth)?),
            kind::TOKEN_LIST_OP => Value::TokenListOp(self.list_op(at, Self::word)?),
            kind::STRING_LIST_OP => Value::StringListOp(self.list_op(at, Self::string)?),
            kind::PATH_LIST_OP => Value::PathListOp(self.list_op(at, Self::path)?),
            kind::INT64_LIST_OP => Value::Int64ListOp(self.list_op(at, |_, at| at.read())?),
            kind::REFERENCE_LIST_OP => {
                Value::ReferenceListOp(self.list_op(at, |this, at| this.reference(at, depth))?)
            }
            kind::PAYLOAD_LIST_OP => Value::PayloadListOp(self.list_op(at, Self::payload)?),
            // The old form of an explicit list, in which a blank payload stands for none.
            kind::PAYLOAD => {
                let is_blank = |p: &sdf::Payload| p.asset_path.is_empty() && p.prim_path.is_empty();
                let payload = Some(self.payload(at)?).filter(|payload| !is_blank(payload));
                Value::PayloadListOp(ListOp::explicit(payload))
            }
            kind::TOKEN_VECTOR => Value::TokenVec(self.list(at, Self::word)?),
            kind::STRING_VECTOR => Value::StringVec(self.list(at, Self::string)?),
            kind::DOUBLE_VECTOR => Value::DoubleVec(self.list(at, |_, at| at.read())?),
            kind::LAYER_OFFSETS => Value::LayerOffsetVec(self.list(at, |_, at| at.read())?),
            kind::VARIANT_SELECTIONS => {
                let pairs = self.list(at, |this, at| Ok((this.string(at)?, this.string(at)?)))?;
                Value::VariantSelectionMap(pairs.into_iter().collect())
            }
            kind::RELOCATES => {
                Value::Relocates(self.list(at, |this, at| Ok((this.path(at)?, this.path(at)?)))?)
            }
            _ => Value::None,
        })
    }

    fn dictionary(&mut self, at: &mut Cursor<'a>, depth: usize) -> Result<sdf::Dictionary> {
        if depth > limits::NESTING {
            return Err(Corrupt("dictionaries are nested too deep"));
        }
        let entries = self.list(at, |this, at| {
            let key = this.string(at)?;
            at.jump()?;
            Ok((key, this.value(Packed(at.read()?), depth + 1)?))
        })?;
        Ok(entries.into_iter().collect())
    }

    fn reference(&mut self, at: &mut Cursor<'a>, depth: usize) -> Result<sdf::Reference> {
        let (asset_path, prim_path, layer_offset) = (self.string(at)?, self.path(at)?, at.read()?);
        let custom_data = self.dictionary(at, depth)?;
        Ok(sdf::Reference { asset_path, prim_path, layer_offset, custom_data })
    }

    fn payload(&mut self, at: &mut Cursor<'a>) -> Result<sdf::Payload> {
        let (asset_path, prim_path) = (self.string(at)?, self.path(at)?);
        let layer_offset = (self.tables.version >= 8).then(|| at.read()).transpose()?;
        Ok(sdf::Payload { asset_path, prim_path, layer_offset })
    }

    /// A byte with one bit for each of six lists, and then those lists.
    fn list_op<T: Default + Clone + PartialEq>(
        &mut self,
        at: &mut Cursor<'a>,
        item: impl Fn(&mut Self, &mut Cursor<'a>) -> Result<T>,
    ) -> Result<ListOp<T>> {
        let bits = at.read::<u8>()?;
        let mut list =
            |bit: u8| if bits >> bit & 1 == 0 { Ok(Vec::new()) } else { self.list(at, &item) };
        Ok(ListOp {
            explicit: bits & 1 != 0,
            explicit_items: list(1)?,
            added_items: list(2)?,
            prepended_items: list(5)?,
            appended_items: list(6)?,
            deleted_items: list(3)?,
            ordered_items: list(4)?,
        })
    }

    fn list<T>(
        &mut self,
        at: &mut Cursor<'a>,
        item: impl Fn(&mut Self, &mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = at.count()?;
        self.items(at, count, item)
    }

    fn items<T>(
        &mut self,
        at: &mut Cursor<'a>,
        count: usize,
        item: impl Fn(&mut Self, &mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.spend(count, size_of::<T>())?;
        (0..count).map(|_| item(self, at)).collect()
    }

    fn copy(&self, text: &str) -> Result<String> {
        self.spend(1, text.len()).map(|()| text.into())
    }

    fn word(&mut self, at: &mut Cursor<'a>) -> Result<openusd::tf::Token> {
        self.copy(self.tables.words.text(at.read()?)?).map(Into::into)
    }

    fn string(&mut self, at: &mut Cursor<'a>) -> Result<String> {
        self.copy(self.tables.words.string(at.read()?)?)
    }

    fn asset(&mut self, at: &mut Cursor<'a>) -> Result<sdf::AssetPath> {
        self.string(at).map(Into::into)
    }

    fn path(&mut self, at: &mut Cursor<'a>) -> Result<sdf::Path> {
        let text = self.tables.path(at.read()?)?;
        self.spend(1, text.len()).map(|()| text.as_str().into())
    }
}
