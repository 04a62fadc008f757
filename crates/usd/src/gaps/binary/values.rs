//! Walks each value of a binary layer as `openusd` is about to, and believes nothing.

use std::io;

use openusd::sdf::{self, Value};
use openusd::usdc::CrateFile;
use primrow_scene::Token;

use super::bytes::{Corrupt, Cursor, Result};
use super::tables::BAD_INDEX;
use super::{Tables, compressed};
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
    pub const BLOCK: u8 = 51;
    pub const PAYLOAD_LIST_OP: u8 = 55;
    pub const TIME_CODE: u8 = 56;
    pub const PATH_EXPRESSION: u8 = 57;
    pub const RELOCATES: u8 = 58;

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

    /// Whether it is an array, or the times of some samples.
    pub fn is_list(self) -> bool {
        self.flags()[0] || self.kind() == kind::DOUBLE_VECTOR
    }
}

pub struct Values<'a> {
    file: &'a [u8],
    tables: &'a Tables,
    decoder: CrateFile<io::Cursor<&'a [u8]>>,
    /// The bytes that values may still take. Offsets can overlap, so the file's size is no bound.
    budget: usize,
}

impl<'a> Values<'a> {
    pub fn new(file: &'a [u8], tables: &'a Tables) -> Result<Self> {
        let decoder = CrateFile::open(io::Cursor::new(file));
        let decoder =
            decoder.map_err(|_| Corrupt("its header or its table of names is damaged"))?;
        Ok(Self { file, tables, decoder, budget: limits::expansion(file.len()) })
    }

    /// A value of a type that nothing here uses is read as none.
    pub fn read(&mut self, packed: Packed) -> Result<Value> {
        if let Some(value) = self.check(packed, 0)? {
            return Ok(value);
        }
        self.decoder.value(bytemuck::cast(packed.0)).map_err(|_| DAMAGED)
    }

    /// A token, without the two copies that `openusd` would make of its text.
    pub fn token(&mut self, packed: Packed) -> Result<Option<Token>> {
        match (packed.kind(), packed.flags()) {
            (kind::TOKEN, [false, true, _]) => {
                self.tables.words.token(packed.payload() as u32).map(Some)
            }
            _ => Ok(self.read(packed)?.try_as_string().map(|text| Token::new(&text))),
        }
    }

    /// The words in a list of children.
    pub fn names(&mut self, packed: Packed) -> Result<impl Iterator<Item = u32> + use<'a>> {
        let names = self.cursor(packed)?.list()?;
        self.spend(names.len(), size_of::<u64>())?;
        Ok(names)
    }

    /// The times of some samples, and their values: apart, so that equal ones can be shared.
    pub fn samples(
        &mut self,
        packed: Packed,
    ) -> Result<(Packed, impl Iterator<Item = Packed> + use<'a>)> {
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

    fn spend(&mut self, count: usize, size: usize) -> Result<()> {
        let left = count.checked_mul(size).and_then(|bytes| self.budget.checked_sub(bytes));
        self.budget = left.ok_or(Corrupt("its values expand far beyond its size"))?;
        Ok(())
    }

    /// Gives the value, if it is one that `openusd` must not be asked for.
    fn check(&mut self, packed: Packed, depth: usize) -> Result<Option<Value>> {
        let (kind, small) = (packed.kind(), packed.payload() as u32);
        match (kind, packed.flags()) {
            (_, [true, false, _]) => return self.array(packed),
            (_, [true, ..] | [.., true]) => return Err(DAMAGED),
            // `openusd` forgets that these are narrowed when they are inline.
            (kind::INT64, [_, true, _]) => return Ok(Some(Value::Int(small.cast_signed()))),
            (kind::TIME_CODE, [_, true, _]) => return Ok(Some(f32::from_bits(small).into())),
            _ if kind::size(kind).is_some() => {}
            (kind::STRING, [_, true, _]) => self.string_at(small)?,
            (kind::TOKEN | kind::ASSET, [_, true, _]) => self.word_at(small)?,
            (kind::SPECIFIER | kind::BLOCK | kind::DICTIONARY, [_, true, _]) => {}
            (_, [_, true, _]) => return Ok(Some(Value::None)),
            _ => return self.compound(kind, &mut self.cursor(packed)?, depth),
        }
        Ok(None)
    }

    fn array(&mut self, packed: Packed) -> Result<Option<Value>> {
        let (kind, mut cursor) = (packed.kind(), self.cursor(packed)?);
        let count = match self.tables.version {
            _ if packed.payload() == 0 => 0,
            // A rank comes first.
            4 => cursor.read::<[u32; 2]>()?[1] as usize,
            5 | 6 => cursor.read::<u32>()? as usize,
            _ => cursor.count()?,
        };
        match (kind::size(kind), kind) {
            (Some(size), _) if packed.flags()[2] => {
                self.spend(count, size.max(4))?;
                return compressed::decode(cursor, kind, count).map(Some);
            }
            _ if packed.flags()[2] => return Err(DAMAGED),
            (Some(size), _) => {
                cursor.take_items(count, size)?;
                self.spend(count, size)?;
            }
            (_, kind::TOKEN) => cursor.items(count)?.try_for_each(|word| self.word_at(word))?,
            // `openusd` takes their count for 64 bits wide, and there even if they are empty.
            (_, kind::STRING | kind::ASSET) => {
                let mut texts = Vec::new();
                for string in cursor.items(count)? {
                    self.string_at(string)?;
                    texts.push(self.tables.words.string(string)?.to_owned());
                }
                return Ok(Some(match kind {
                    kind::STRING => Value::StringVec(texts),
                    _ => Value::AssetPathVec(texts.into_iter().map(Into::into).collect()),
                }));
            }
            _ => return Ok(Some(Value::None)),
        }
        Ok(None)
    }

    fn compound(&mut self, kind: u8, at: &mut Cursor<'a>, depth: usize) -> Result<Option<Value>> {
        match kind {
            kind::ASSET | kind::PATH_EXPRESSION => self.string(at),
            kind::DICTIONARY => return self.dictionary(at, depth).map(Some),
            kind::TOKEN_LIST_OP => self.list_op(at, Self::word),
            kind::STRING_LIST_OP => self.list_op(at, Self::string),
            kind::PATH_LIST_OP => self.list_op(at, Self::path),
            kind::INT64_LIST_OP => self.list_op(at, |_, at| at.take(8).map(drop)),
            kind::REFERENCE_LIST_OP => self.list_op(at, |this, at| this.reference(at, depth)),
            kind::PAYLOAD_LIST_OP => self.list_op(at, Self::payload),
            kind::PAYLOAD => self.payload(at),
            kind::TOKEN_VECTOR => self.list(at, Self::word),
            kind::STRING_VECTOR => self.list(at, Self::string),
            kind::LAYER_OFFSETS => self.list(at, |_, at| at.take(16).map(drop)),
            kind::VARIANT_SELECTIONS => {
                self.list(at, |this, at| this.string(at).and(this.string(at)))
            }
            kind::RELOCATES => self.list(at, |this, at| this.path(at).and(this.path(at))),
            // `openusd` reads it as an array, whose count differs in old versions.
            kind::DOUBLE_VECTOR => {
                let times = at.list()?;
                self.spend(times.len(), size_of::<f64>())?;
                return Ok(Some(Value::DoubleVec(times.collect())));
            }
            _ => return Ok(Some(Value::None)),
        }
        .map(|()| None)
    }

    /// Reads the entries one by one, since any of them may be one that `openusd` can't read.
    fn dictionary(&mut self, at: &mut Cursor<'a>, depth: usize) -> Result<Value> {
        if depth > limits::NESTING {
            return Err(Corrupt("dictionaries are nested too deep"));
        }
        let mut entries = sdf::Dictionary::new();
        for _ in 0..at.count()? {
            let key = at.read()?;
            self.string_at(key)?;
            self.spend(1, 4 * size_of::<Value>())?;
            at.jump()?;
            let packed = Packed(at.read()?);
            let value = match self.check(packed, depth + 1)? {
                Some(value) => value,
                None => self.decoder.value(bytemuck::cast(packed.0)).map_err(|_| DAMAGED)?,
            };
            entries.insert(self.tables.words.string(key)?.into(), value);
        }
        Ok(Value::Dictionary(entries))
    }

    fn reference(&mut self, at: &mut Cursor<'a>, depth: usize) -> Result<()> {
        self.string(at).and(self.path(at))?;
        at.take(size_of::<sdf::LayerOffset>())?;
        // `openusd` reads the custom data itself, so nothing in it may need reading here.
        for _ in 0..at.count()? {
            self.string(at)?;
            at.jump()?;
            let packed = Packed(at.read()?);
            match self.check(packed, depth + 1)? {
                Some(Value::None) => return Err(DAMAGED),
                _ if depth > limits::NESTING => return Err(DAMAGED),
                _ => {}
            }
        }
        Ok(())
    }

    fn payload(&mut self, at: &mut Cursor<'a>) -> Result<()> {
        self.string(at).and(self.path(at))?;
        at.take(if self.tables.version >= 8 { size_of::<sdf::LayerOffset>() } else { 0 }).map(drop)
    }

    /// A byte with one bit for each of six lists, and then those lists.
    fn list_op(
        &mut self,
        at: &mut Cursor<'a>,
        item: impl Fn(&mut Self, &mut Cursor<'a>) -> Result<()>,
    ) -> Result<()> {
        let lists = (at.read::<u8>()? & 0b111_1110).count_ones();
        (0..lists).try_for_each(|_| self.list(at, &item))
    }

    fn list(
        &mut self,
        at: &mut Cursor<'a>,
        item: impl Fn(&mut Self, &mut Cursor<'a>) -> Result<()>,
    ) -> Result<()> {
        let count = at.count()?;
        self.spend(count, size_of::<String>())?;
        (0..count).try_for_each(|_| item(self, at))
    }

    fn word(&mut self, at: &mut Cursor<'a>) -> Result<()> {
        self.word_at(at.read()?)
    }

    fn word_at(&mut self, index: u32) -> Result<()> {
        self.spend(1, size_of::<String>() + self.tables.words.text(index)?.len())
    }

    fn string(&mut self, at: &mut Cursor<'a>) -> Result<()> {
        self.string_at(at.read()?)
    }

    fn string_at(&mut self, index: u32) -> Result<()> {
        self.spend(1, size_of::<String>() + self.tables.words.string(index)?.len())
    }

    /// Gives the decoder the text of a path, now that a value names it.
    fn path(&mut self, at: &mut Cursor<'a>) -> Result<()> {
        let index = at.read::<u32>()?;
        if index as usize >= self.tables.path_count() {
            return Err(BAD_INDEX);
        }
        let text = self.tables.path(index)?;
        self.spend(1, text.len())?;
        let paths = &mut self.decoder.paths;
        paths.resize_with(paths.len().max(index as usize + 1), sdf::Path::default);
        paths[index as usize] = text.as_str().into();
        Ok(())
    }
}
