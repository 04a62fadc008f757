//! What stands in parentheses after a layer's first line, a prim's name or a property.

use std::sync::Arc;

use primrow_scene::{Path, Token, Value};

use super::Parser;
use super::scanner::{Kind, Lexeme, Result};
use crate::datum::Datum;
use crate::layer::list::Edit;
use crate::layer::metadata::is_setting;
use crate::layer::{Dictionary, Entry, Metadata, Reference, Target};
use crate::limits;
use crate::time::TimeMap;

impl<'a> Parser<'a> {
    /// Calls `entry` with each key, if parentheses come next. It must pass the value.
    fn entries(&mut self, mut entry: impl FnMut(&mut Self, Edit, &'a str) -> Result) -> Result {
        let is_there = self.scanner.takes(b'(');
        while is_there && self.scanner.has_entry(b')') {
            let first = self.scanner.next()?;
            match first.kind {
                Kind::String => continue,
                Kind::Word => {}
                _ => return Err(first.is_not("metadata or `)`")),
            }
            let (edit, key) = self.edit(first)?;
            self.scanner.mark(b'=')?;
            entry(self, edit, key.text)?;
        }
        Ok(())
    }

    /// The edit that a statement starts with, and the word that follows it.
    pub(super) fn edit(&mut self, first: Lexeme<'a>) -> Result<(Edit, Lexeme<'a>)> {
        let edit = match first.text {
            "add" => Edit::Add,
            "append" => Edit::Append,
            "prepend" => Edit::Prepend,
            "delete" => Edit::Delete,
            "reorder" => Edit::Reorder,
            _ => return Ok((Edit::Set, first)),
        };
        Ok((edit, self.scanner.expect(Kind::Word, "a key or a type")?))
    }

    pub(super) fn prim_metadata(&mut self) -> Result<Option<Arc<Metadata>>> {
        if !self.scanner.sees(b'(') {
            return Ok(None);
        }
        let start = self.scanner.place;
        let mut found = Metadata::default();
        self.entries(|this, edit, key| {
            match key {
                "references" => found.references.push(edit, this.list(Self::reference)?),
                "payload" => found.payloads.push(edit, this.list(Self::reference)?),
                "inherits" => found.inherits.push(edit, this.list(Self::target)?),
                "specializes" => found.specializes.push(edit, this.list(Self::target)?),
                "variantSets" => found.variant_sets.push(edit, this.list(Self::name)?),
                "apiSchemas" => found.api_schemas.push(edit, this.list(Self::name)?),
                "clipSets" => found.clip_sets.push(edit, this.list(Self::name)?),
                "inactiveIds" => found.inactive_ids.push(edit, this.list(Self::integer)?),
                "variants" => found.selections = this.dictionary(0)?,
                "subLayers" => found.sublayers = this.list(Self::reference)?,
                "relocates" => found.relocates = this.relocates()?,
                _ => found.settings.0.extend(this.setting(key)?),
            }
            Ok(())
        })?;
        let Some(found) = found.shared() else { return Ok(None) };
        // Equal text can hold relative paths, which differ by where they stand.
        let text = &self.scanner.text[start..self.scanner.place];
        let known = self.metadata.entry(text).or_insert_with(|| found.clone());
        Ok(Some(if *known == found { known.clone() } else { found }))
    }

    pub(super) fn property_metadata(&mut self, place: u32) -> Result {
        if self.scanner.sees(b'(') {
            self.scanner.stay_in_line();
        }
        self.entries(|this, _, key| {
            if let Some((key, value)) = this.setting(key)? {
                this.builder.stored(place).add_setting(key, value);
            }
            Ok(())
        })
    }

    /// A value whose type is told by its looks, if anything reads `key`.
    fn setting(&mut self, key: &str) -> Result<Option<(Token, Entry)>> {
        let plain = |value: Value| Entry::Datum(Datum::Value(value));
        let value = match key {
            _ if !is_setting(key) => return self.scanner.skip_value().map(|()| None),
            _ if self.scanner.takes_word("None") => return Ok(None),
            _ if self.scanner.sees(b'{') => Entry::Dictionary(self.dictionary(0)?),
            "active" | "instanceable" => plain(self.flag()?.into()),
            _ if self.scanner.sees(b'"') || self.scanner.sees(b'\'') => plain(self.name()?.into()),
            _ => plain(self.real()?.into()),
        };
        Ok(Some((key.into(), value)))
    }

    /// `None`, one item, or any number in brackets.
    pub(super) fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.scanner.takes(b'[') {
            while self.scanner.has_item(b']') {
                items.push(item(self)?);
            }
        } else if !self.scanner.takes_word("None") {
            items = vec![item(self)?];
        }
        Ok(items)
    }

    fn reference(&mut self) -> Result<Reference> {
        let mut asset = Arc::default();
        if !self.scanner.sees(b'<') {
            let what = "an asset such as `@file.usd@`, or a path";
            asset = self.scanner.expect(Kind::Asset, what)?.unescaped().into();
        }
        let prim = if self.scanner.sees(b'<') { self.target()?.prim } else { Path::ROOT };
        let mut offset = 0.0;
        let mut scale = 1.0;
        self.entries(|this, _, key| {
            match key {
                "offset" => offset = this.real()?,
                "scale" => scale = this.real()?,
                _ => this.scanner.skip_value()?,
            }
            Ok(())
        })?;
        let prim = (prim != Path::ROOT).then_some(prim);
        Ok(Reference { asset, prim, time: TimeMap::new(offset, scale) })
    }

    /// A path in angle brackets. An empty one is the root.
    pub(super) fn target(&mut self) -> Result<Target> {
        let text = self.scanner.expect(Kind::Path, "a path such as `</World>`")?.content().trim();
        let is_absolute = text.is_empty() || text.starts_with('/');
        let mut prim = if is_absolute { Path::ROOT } else { self.anchor() };
        let mut property = None;
        for step in text.split(['/', '}']) {
            let step = step.split_once('{').map_or(step, |(name, _variant)| name);
            let (name, own) = step.split_once('.').unwrap_or((step, ""));
            if step == ".." {
                prim = prim.parent().unwrap_or_default();
                continue;
            }
            if !name.is_empty() {
                prim = prim.child(name);
            }
            property = (!own.is_empty()).then(|| Token::new(own));
        }
        Ok(Target { prim, property })
    }

    fn relocates(&mut self) -> Result<Vec<(Path, Path)>> {
        let mut pairs = Vec::new();
        self.scanner.mark(b'{')?;
        while self.scanner.has_item(b'}') {
            let source = self.target()?.prim;
            self.scanner.mark(b':')?;
            pairs.push((source, self.target()?.prim));
        }
        Ok(pairs)
    }

    fn dictionary(&mut self, depth: usize) -> Result<Dictionary> {
        let brace = self.scanner.mark(b'{')?;
        if depth > limits::NESTING {
            return Err(brace.mistake("dictionaries are nested too deep"));
        }
        let mut entries = Vec::new();
        while self.scanner.has_entry(b'}') {
            let word = self.scanner.expect(Kind::Word, "a type or `}`")?;
            let kind = self.value_type(word)?;
            let key = match self.scanner.next()? {
                key if key.kind == Kind::Word => Token::new(key.text),
                key if key.kind == Kind::String => Token::new(&key.unescaped()),
                other => return Err(other.is_not("a name")),
            };
            self.scanner.mark(b'=')?;
            match kind.name {
                "dictionary" => entries.push((key, Entry::Dictionary(self.dictionary(depth + 1)?))),
                "double2" if kind.is_array => entries.push((key, Entry::Pairs(self.pairs(kind)?))),
                _ if kind.is_known() => entries.push((key, Entry::Datum(self.value(kind)?))),
                _ => self.scanner.skip_value()?,
            }
        }
        self.unread = None;
        Ok(Dictionary(entries))
    }
}
