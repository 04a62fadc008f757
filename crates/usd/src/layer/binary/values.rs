//! The values of a binary layer's attributes.

use std::sync::Arc;

use bytemuck::Pod;
use primrow_scene::{Array, Token, Value};

use super::cursor::{Cursor, File, Result};
use super::numbers::Numbers;
use super::packed::{Packed, kind, numeric};
use super::tables::Tables;
use crate::datum::Datum;

pub struct Values<'a> {
    pub tables: &'a Tables,
    pub numbers: Numbers<'a>,
}

impl<'a> Values<'a> {
    pub fn new(file: File<'a>, tables: &'a Tables) -> Self {
        Self { tables, numbers: Numbers::new(file, tables.version) }
    }

    pub fn cursor(&self, packed: Packed) -> Cursor<'a> {
        self.numbers.file.at(packed.payload())
    }

    /// A value that is a count and as many items.
    pub fn list<T: Pod>(&self, packed: Packed) -> Result<Array<T>> {
        let items = self.cursor(packed).list()?;
        self.numbers.spend(items.len(), 2 * size_of::<T>()).map(|()| items)
    }

    /// A token, without a copy of its text.
    pub fn token(&self, packed: Packed) -> Result<Option<Token>> {
        match packed.kind() == kind::TOKEN && packed.is_inline() {
            true => self.tables.words.token(packed.payload() as u32).map(Some),
            false => Ok(self.datum(packed)?.token()),
        }
    }

    /// A value of a type that the scene lacks counts as a block.
    pub fn datum(&self, packed: Packed) -> Result<Datum> {
        let words = &self.tables.words;
        let small = packed.payload() as u32;
        let at = &mut self.cursor(packed);
        Ok(match (packed.kind(), packed.is_inline()) {
            _ if packed.is_array() => self.array(packed)?,
            (kind, _) if let Some(numeric) = numeric(kind) => {
                self.numbers.single(packed, numeric)?
            }
            (kind::TOKEN, true) => Datum::Value(words.token(small)?.into()),
            (kind::STRING, true) => {
                Datum::Value(Value::String(self.copy(words.of_string(small)?)?))
            }
            (kind::ASSET, true) => Datum::Asset(self.copy(small)?),
            (kind::ASSET, false) => Datum::Asset(self.string(at)?),
            (kind::PATH_EXPRESSION, false) => Datum::Value(Value::String(self.string(at)?)),
            (kind::DOUBLE_VECTOR, false) => Datum::Value(Value::Doubles(self.list(packed)?)),
            _ => Datum::Block,
        })
    }

    fn array(&self, packed: Packed) -> Result<Datum> {
        if let Some(numeric) = packed.numeric_array() {
            return Ok(self.numbers.array(packed, numeric)?.0);
        }
        let (count, mut at) = self.numbers.open_array(packed)?;
        let mut strings = || self.items(&mut at, count, Self::string).map(Array::from);
        Ok(match packed.kind() {
            kind::STRING => Datum::Value(Value::Strings(strings()?)),
            kind::ASSET => Datum::Assets(strings()?),
            kind::TOKEN => Datum::Value(self.items(&mut at, count, Self::word)?.into()),
            _ => Datum::Block,
        })
    }

    pub fn items<T>(
        &self,
        at: &mut Cursor<'a>,
        count: usize,
        item: impl Fn(&Self, &mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.numbers.spend(count, size_of::<T>())?;
        (0..count).map(|_| item(self, at)).collect()
    }

    fn copy(&self, word: u32) -> Result<Arc<str>> {
        let text = self.tables.words.text(word)?;
        self.numbers.spend(1, text.len()).map(|()| text.into())
    }

    pub fn word(&self, at: &mut Cursor<'a>) -> Result<Token> {
        self.tables.words.token(at.read()?)
    }

    /// A string that is a name.
    pub fn name(&self, at: &mut Cursor<'a>) -> Result<Token> {
        self.tables.words.token(self.tables.words.of_string(at.read()?)?)
    }

    pub fn string(&self, at: &mut Cursor<'a>) -> Result<Arc<str>> {
        self.copy(self.tables.words.of_string(at.read()?)?)
    }
}
