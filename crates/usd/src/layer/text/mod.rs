//! The text format, `.usda`: its prims and properties.

mod metadata;
mod scanner;
mod spline;
mod strictness;
mod values;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use primrow_scene::{Path, Token, decode_text};

use self::scanner::Result;
pub use self::scanner::{Kind, Lexeme, Mistake, Scanner};
use self::strictness::objection_to_encoding;
use self::values::Type;
pub use self::values::numeric;
use super::list::Edit;
use super::property::unread;
use super::{
    Builder, Form, Layer, Metadata, PrimFields, Specifier, is_name, is_variant, variant_name,
};
use crate::datum::Datum;
use crate::names::is_identifier;
use crate::time::Signal;
use crate::{Error, limits};

pub fn parse(bytes: &[u8], file: &str) -> std::result::Result<Layer, Error> {
    let text = decode_text(bytes);
    let parser = Parser::read(&text, objection_to_encoding(bytes));
    let parser = parser.map_err(|mistake| mistake.in_file(file, &text))?;
    let mut layer = parser.builder.finish();
    if let Some(objection) = parser.scanner.objection {
        let cause = objection.in_file(file, &text);
        layer.warnings.push(format!("Pixar's USD will not open {cause}"));
    }
    if text.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(bytes).is_err() {
        layer.warnings.push(format!("some letters of {file} are lost; save it as UTF-8"));
    }
    Ok(layer)
}

/// The layer, a prim or a variant whose content is still coming.
#[derive(Default)]
struct Block<'a> {
    /// Empty but for a prim.
    name: Token,
    rank: u32,
    children: HashSet<Token>,
    properties: HashMap<Token, u32>,
    /// The set whose variants are coming.
    variant_set: Option<&'a str>,
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    builder: Builder,
    /// Outermost first. The parser keeps them here, and not on its thread's stack.
    blocks: Vec<Block<'a>>,
    /// By their types and text, so that equal ones are read once and shared.
    arrays: HashMap<(&'a str, &'a str), Datum>,
    metadata: HashMap<&'a str, Arc<Metadata>>,
    /// What the property at hand holds that is not read.
    unread: Option<&'static str>,
}

impl<'a> Parser<'a> {
    fn read(text: &'a str, objection: Option<&str>) -> Result<Self> {
        let mut parser = Self {
            scanner: Scanner::new(text)?,
            builder: Builder::default(),
            blocks: vec![Block::default()],
            arrays: HashMap::default(),
            metadata: HashMap::default(),
            unread: None,
        };
        objection.inspect(|objection| parser.scanner.object(objection));
        let metadata = parser.prim_metadata()?;
        parser.builder.open(Token::EMPTY, PrimFields { metadata, ..PrimFields::default() });
        while parser.statement()? {}
        Ok(parser)
    }

    fn block(&mut self) -> &mut Block<'a> {
        self.blocks.last_mut().expect("the layer's own block stays open")
    }

    /// The prim at hand, where relative paths start.
    fn anchor(&self) -> Path {
        let names = self.blocks.iter().map(|block| block.name);
        names.filter(|&name| name != Token::EMPTY).fold(Path::ROOT, Path::child)
    }

    /// Returns whether there was one.
    fn statement(&mut self) -> Result<bool> {
        let first = self.scanner.next()?;
        let is_in_prim = self.blocks.len() > 1;
        if self.blocks.len() > limits::DEPTH + 1 {
            return Err(first.mistake(limits::TOO_DEEP));
        }
        match (first.kind, first.text, self.block().variant_set) {
            (Kind::Mark(b';' | b','), ..) => self.scanner.object("this separator ends nothing"),
            (Kind::Mark(b'}'), _, Some(_)) => {
                self.block().variant_set = None;
                self.scanner.end_block();
            }
            (Kind::String, _, Some(set)) if is_variant(set, first.content()) => {
                self.blocks.push(Block { rank: Builder::VARIANT, ..Block::default() });
                self.open(variant_name(set, first.content()), Specifier::Over, Token::EMPTY)?;
            }
            (.., Some(_)) => return Err(first.is_not("a variant's name in quotes, or `}`")),
            (Kind::End, ..) if !is_in_prim => return Ok(false),
            (Kind::Mark(b'}'), ..) if is_in_prim => {
                let rank = self.blocks.pop().map_or(0, |block| block.rank);
                self.builder.close(rank);
                if rank != Builder::VARIANT {
                    self.scanner.end_block();
                }
            }
            (Kind::Word, "def", _) => self.prim(Specifier::Def)?,
            (Kind::Word, "over", _) => self.prim(Specifier::Over)?,
            (Kind::Word, "class", _) => self.prim(Specifier::Class)?,
            (Kind::Word, "variantSet", _) if is_in_prim => {
                let set = self.scanner.expect(Kind::String, "the set's name in quotes")?;
                self.scanner.mark(b'=')?;
                self.scanner.mark(b'{')?;
                self.block().variant_set = Some(set.content());
            }
            (Kind::Word, word, _) if is_in_prim || word == "reorder" => {
                self.property(first)?;
                self.scanner.end_property();
            }
            _ if is_in_prim => return Err(first.is_not("a property, a prim or `}`")),
            _ => return Err(first.is_not("`def`, `over` or `class`")),
        }
        Ok(true)
    }

    fn prim(&mut self, specifier: Specifier) -> Result {
        self.scanner.stay_in_line();
        let mut quoted = self.scanner.next()?;
        let mut type_name = Token::EMPTY;
        if quoted.kind == Kind::Word && !matches!(quoted.text, "def" | "over" | "class") {
            type_name = Token::new(quoted.text);
            self.scanner.stay_in_line();
            quoted = self.scanner.next()?;
        }
        if quoted.kind != Kind::String || !is_name(quoted.content()) {
            return Err(quoted.is_not("a prim's name in quotes, with no `/`, `.` or brackets"));
        }
        if !is_identifier(quoted.content()) {
            self.scanner.object("a prim's name has letters, digits and `_`, and no digit first");
        }
        let name = Token::new(quoted.content());
        let siblings = &mut self.block().children;
        let rank = siblings.len() as u32;
        if !siblings.insert(name) {
            return Err(quoted.mistake(format!("there is a prim {} already", quoted.text)));
        }
        self.blocks.push(Block { name, rank, ..Block::default() });
        self.open(name, specifier, type_name)
    }

    fn open(&mut self, name: Token, specifier: Specifier, type_name: Token) -> Result {
        let metadata = self.prim_metadata()?;
        self.builder.open(name, PrimFields { specifier, type_name, metadata });
        self.scanner.mark(b'{').map(drop)
    }

    fn property(&mut self, first: Lexeme<'a>) -> Result {
        let (edit, mut word) = self.edit(first)?;
        if edit == Edit::Reorder && self.scanner.takes(b'=') {
            let order = self.list(Self::name)?;
            if let ("nameChildren" | "rootPrims", Some(fields)) = (word.text, self.builder.fields())
            {
                Arc::make_mut(fields.metadata.get_or_insert_default()).child_order = order;
            }
            return Ok(());
        }
        while matches!(word.text, "custom" | "uniform" | "varying" | "config") {
            word = self.scanner.expect(Kind::Word, "a type")?;
        }
        let kind = self.value_type(word)?;
        self.scanner.stay_in_line();
        let name = self.scanner.expect(Kind::Word, "a name")?;
        let place = self.declare(name, kind)?;
        let suffix = match self.scanner.takes(b'.') {
            true => Some(self.scanner.next()?),
            false => None,
        };
        self.property_metadata(place)?;
        if self.scanner.takes(b'=') {
            self.scanner.stay_in_line();
            self.assignment(place, kind, suffix, edit)?;
        }
        self.property_metadata(place)
    }

    /// Several statements may speak of one property. Returns its place in the builder.
    fn declare(&mut self, name: Lexeme<'a>, kind: Type<'a>) -> Result<u32> {
        let token = Token::new(name.text);
        if let Some(&known) = self.block().properties.get(&token) {
            return Ok(known);
        }
        let place = self.builder.store(super::Property::default());
        if !self.builder.attach(token, place) {
            return Err(name.mistake(limits::TOO_MANY_PROPERTIES));
        }
        match kind.name {
            "rel" => self.builder.stored(place).rare_mut().is_relationship = true,
            "asset" => self.builder.stored(place).rare_mut().is_asset = true,
            _ => {}
        }
        self.block().properties.insert(token, place);
        Ok(place)
    }

    fn assignment(
        &mut self,
        place: u32,
        kind: Type<'a>,
        suffix: Option<Lexeme<'a>>,
        edit: Edit,
    ) -> Result {
        let (form, value) = match (kind.name, suffix.map(|suffix| suffix.text)) {
            ("rel", None) | (_, Some("connect")) => {
                let targets = self.list(Self::target)?;
                self.builder.stored(place).rare_mut().targets.push(edit, targets);
                return Ok(());
            }
            ("rel", _) => return self.scanner.skip_value(),
            _ if !kind.is_known() => {
                self.unread = Some(unread::UNKNOWN_TYPE);
                self.scanner.skip_value()?;
                (Form::None, None)
            }
            (_, Some("timeSamples")) => (Form::Samples, self.samples(kind)?),
            (_, Some("spline")) => (Form::Spline, self.spline(kind)?),
            _ if let Some(suffix) = suffix => {
                return Err(suffix.is_not("`timeSamples`, `spline` or `connect`"));
            }
            _ => (Form::Default, Some(Signal::Constant(self.value(kind)?))),
        };
        let property = self.builder.stored(place);
        match self.unread.take() {
            None => property.set(form, value),
            what => property.rare_mut().unread = what,
        }
        Ok(())
    }

    fn samples(&mut self, kind: Type<'a>) -> Result<Option<Signal>> {
        let mut times = Vec::new();
        let mut values = Vec::new();
        self.scanner.mark(b'{')?;
        while self.scanner.has_item(b'}') {
            times.push(self.real()?);
            self.scanner.mark(b':')?;
            values.push(self.value(kind)?);
        }
        Ok(Signal::sampled(times.into(), values))
    }
}
