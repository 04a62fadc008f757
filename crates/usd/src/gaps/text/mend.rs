//! Follows the outline of a text layer, to rewrite what the parser would refuse and to refuse what
//! would harm it.

use std::borrow::Cow;

use foldhash::HashSet;

use super::escaped_name;
use super::scanner::{Kind, Lexeme, Result, Scanner};
use crate::layer::{is_name, is_used, is_variant};
use crate::limits;

/// Types under names that the parser lacks: those of early USD, and a few that it overlooks.
const TYPES: [(&str, &str); 34] = [
    ("Vec2i", "int2"),
    ("Vec2h", "half2"),
    ("Vec2f", "float2"),
    ("Vec2d", "double2"),
    ("Vec3i", "int3"),
    ("Vec3h", "half3"),
    ("Vec3f", "float3"),
    ("Vec3d", "double3"),
    ("Vec4i", "int4"),
    ("Vec4h", "half4"),
    ("Vec4f", "float4"),
    ("Vec4d", "double4"),
    ("Point", "double3"),
    ("PointFloat", "float3"),
    ("Normal", "double3"),
    ("NormalFloat", "float3"),
    ("Vector", "double3"),
    ("VectorFloat", "float3"),
    ("Color", "double3"),
    ("ColorFloat", "float3"),
    ("Quath", "quath"),
    ("Quatf", "quatf"),
    ("Quatd", "quatd"),
    ("Matrix2d", "matrix2d"),
    ("Matrix3d", "matrix3d"),
    ("Matrix4d", "matrix4d"),
    ("Frame", "matrix4d"),
    ("Transform", "matrix4d"),
    ("PointIndex", "int"),
    ("EdgeIndex", "int"),
    ("FaceIndex", "int"),
    ("uint", "int64"),
    ("uint64", "int64"),
    ("pathExpression", "string"),
];

const LIST_EDITS: [&str; 5] = ["add", "append", "prepend", "delete", "reorder"];

/// The keys that differ from their fields' names.
const KEYS: [&str; 4] = ["inherits", "variants", "variantSets", "relocates"];

/// The same layer, line for line, in forms that the parser reads.
pub fn mend(text: &str) -> Result<Cow<'_, str>> {
    let mut mender = Mender { scanner: Scanner::new(text) };
    mender.scanner.header()?;
    mender.metadata()?;
    mender.body(0)?;
    Ok(mender.scanner.finish())
}

struct Mender<'a> {
    scanner: Scanner<'a>,
}

impl<'a> Mender<'a> {
    /// The content of a layer, a prim or a variant, with its closing brace.
    fn body(&mut self, depth: usize) -> Result {
        let (mut children, mut statements) = (HashSet::default(), 0);
        loop {
            let first = self.scanner.next()?;
            match (first.kind, first.text) {
                _ if depth > limits::DEPTH => return Err(first.mistake(limits::TOO_DEEP)),
                (Kind::End, _) if depth == 0 => return Ok(()),
                (Kind::Mark(b'}'), _) if depth > 0 => return Ok(()),
                (Kind::Mark(b';' | b','), _) => self.scanner.replace(first.span(), " "),
                (Kind::Word, "def" | "over" | "class") => {
                    let name = self.prim_name()?;
                    if !children.insert(name.content()) {
                        return Err(name.mistake(format!("there is a prim {} already", name.text)));
                    }
                    self.block(depth)?;
                }
                (Kind::Word, "variantSet") if depth > 0 => self.variant_set(depth)?,
                _ if statements == limits::PROPERTIES => {
                    return Err(first.mistake(limits::TOO_MANY_PROPERTIES));
                }
                (Kind::Word, word) if depth > 0 || word == "reorder" => {
                    statements += 1;
                    self.property(first)?;
                }
                _ if depth == 0 => return Err(first.is_not("`def`, `over` or `class`")),
                _ => return Err(first.is_not("a property, a prim or `}`")),
            }
        }
    }

    fn prim_name(&mut self) -> Result<Lexeme<'a>> {
        let mut name = self.scanner.next()?;
        if name.kind == Kind::Word {
            name = self.scanner.next()?;
        }
        match name.kind == Kind::String && is_name(name.content()) {
            true => Ok(name),
            false => Err(name.is_not("a prim's name in quotes, with no `/`, `.` or brackets")),
        }
    }

    fn block(&mut self, depth: usize) -> Result {
        self.metadata()?;
        self.scanner.expect(Kind::Mark(b'{'), "`{`")?;
        self.body(depth + 1)
    }

    fn variant_set(&mut self, depth: usize) -> Result {
        let set = self.scanner.expect(Kind::String, "the set's name in quotes")?;
        self.scanner.expect(Kind::Mark(b'='), "`=`")?;
        self.scanner.expect(Kind::Mark(b'{'), "`{`")?;
        while !self.scanner.takes(b'}') {
            let choice = self.scanner.next()?;
            if choice.kind != Kind::String || !is_variant(set.content(), choice.content()) {
                return Err(choice.is_not("a variant's name in quotes, or `}`"));
            }
            self.block(depth)?;
        }
        Ok(())
    }

    fn property(&mut self, mut word: Lexeme<'a>) -> Result {
        while LIST_EDITS.contains(&word.text)
            || ["custom", "uniform", "varying", "config"].contains(&word.text)
        {
            if ["varying", "config"].contains(&word.text) {
                self.scanner.replace(word.span(), "");
            }
            word = self.scanner.expect(Kind::Word, "a type")?;
        }
        // A statement that reorders children or properties has no type.
        let type_name = if self.scanner.sees(b'=') { "" } else { self.declaration(word)? };
        let suffix = match self.scanner.takes(b'.') {
            true => self.scanner.expect(Kind::Word, "`timeSamples` or `connect`")?.text,
            false => "",
        };
        self.metadata()?;
        if self.scanner.takes(b'=') {
            match suffix {
                "spline" => {
                    self.scanner.remove(self.scanner.place(), skip_value)?;
                    self.scanner.replace(self.scanner.place()..self.scanner.place(), "{}");
                }
                "connect" => self.value("rel", 0)?,
                _ => self.value(type_name, 0)?,
            }
        }
        self.metadata()
    }

    /// The rest of a type, and the name that follows it. Returns the type of one element.
    fn declaration(&mut self, word: Lexeme<'a>) -> Result<&'a str> {
        let known = TYPES.iter().find(|(old, _)| *old == word.text).map(|(_, new)| *new);
        if let Some(known) = known {
            self.scanner.replace(word.span(), known);
        }
        if self.scanner.takes(b'[') {
            self.scanner.expect(Kind::Mark(b']'), "`]`")?;
        }
        let name = self.scanner.next()?;
        match name.kind {
            Kind::Word if !name.text.is_ascii() => {
                self.scanner.replace(name.span(), &escaped_name(name.text));
            }
            Kind::Word | Kind::String => {}
            _ => return Err(name.is_not("a name")),
        }
        Ok(known.unwrap_or(word.text))
    }

    /// Entries in parentheses, if any come next. Those that nothing uses are removed: they are
    /// where the parser has most gaps.
    fn metadata(&mut self) -> Result {
        if !self.scanner.takes(b'(') {
            return Ok(());
        }
        loop {
            let first = self.scanner.next()?;
            match first.kind {
                Kind::Mark(b')') => return Ok(()),
                Kind::String | Kind::Mark(b';' | b',') => self.scanner.replace(first.span(), " "),
                Kind::Word => self.entry(first)?,
                _ => return Err(first.is_not("metadata or `)`")),
            }
        }
    }

    fn entry(&mut self, first: Lexeme<'a>) -> Result {
        let is_edit = LIST_EDITS.contains(&first.text);
        let key = if is_edit { self.scanner.expect(Kind::Word, "a key")? } else { first };
        if is_used(key.text).is_none() && !KEYS.contains(&key.text) {
            return self.scanner.remove(first.start, |scanner| {
                scanner.expect(Kind::Mark(b'='), "`=`")?;
                skip_value(scanner)
            });
        }
        if key.text == "inactiveIds" {
            // The parser takes no edit of a list that it doesn't know.
            if first.text == "delete" {
                return self.scanner.remove(first.start, |s| s.next().and_then(|_| skip_value(s)));
            } else if is_edit {
                self.scanner.replace(first.span(), "");
            }
        }
        self.scanner.expect(Kind::Mark(b'='), "`=`")?;
        match key.text {
            "clips" | "variants" | "expressionVariables" => self.dictionary(0),
            "active" => self.value("bool", 0),
            "references" | "payload" | "subLayers" => self.arcs(),
            _ => self.value("", 0),
        }
    }

    /// One arc or a list of them, each with an asset, a path and metadata of its own.
    fn arcs(&mut self) -> Result {
        let is_list = self.scanner.takes(b'[');
        while !(is_list && self.scanner.takes(b']')) {
            let first = self.scanner.next()?;
            match first.kind {
                Kind::Asset if self.scanner.sees(b'<') => drop(self.scanner.next()?),
                Kind::Asset | Kind::Path | Kind::Word | Kind::Mark(b',') => {}
                _ => return Err(first.is_not("an asset such as `@file.usd@`, or a path")),
            }
            if self.scanner.takes(b'(') {
                self.arc_settings()?;
            }
            if !is_list {
                break;
            }
        }
        Ok(())
    }

    fn arc_settings(&mut self) -> Result {
        while !self.scanner.takes(b')') {
            let key = self.scanner.expect(Kind::Word, "`offset`, `scale` or `)`")?;
            self.scanner.expect(Kind::Mark(b'='), "`=`")?;
            match key.text {
                "customData" => self.dictionary(0)?,
                _ => self.value("double", 0)?,
            }
            while self.scanner.takes(b';') || self.scanner.takes(b',') {}
        }
        Ok(())
    }

    fn dictionary(&mut self, depth: usize) -> Result {
        let brace = self.scanner.expect(Kind::Mark(b'{'), "`{`")?;
        if depth > limits::NESTING {
            return Err(brace.mistake("dictionaries are nested too deep"));
        }
        while !self.scanner.takes(b'}') {
            let word = self.scanner.expect(Kind::Word, "a type or `}`")?;
            let type_name = self.declaration(word)?;
            self.scanner.expect(Kind::Mark(b'='), "`=`")?;
            match type_name {
                "dictionary" => self.dictionary(depth + 1)?,
                _ => self.value(type_name, 0)?,
            }
            while self.scanner.takes(b';') || self.scanner.takes(b',') {}
        }
        Ok(())
    }

    /// A value, or a table of time samples, whose elements have the type `type_name`.
    fn value(&mut self, type_name: &str, depth: usize) -> Result {
        let first = self.scanner.next()?;
        self.value_from(first, (type_name, tuple_size(type_name)), depth, false)
    }

    fn value_from(
        &mut self,
        first: Lexeme<'a>,
        of: Type<'_>,
        depth: usize,
        is_sample: bool,
    ) -> Result {
        let close = match first.kind {
            Kind::Mark(b'(') => b')',
            Kind::Mark(b'[') => b']',
            Kind::Mark(b'{') if depth == 0 => b'}',
            _ => return self.atom(first, of.0, is_sample),
        };
        // Samples, an array, a matrix and a row.
        if depth == 4 {
            return Err(first.is_not("a number"));
        }
        let mut count = 0;
        loop {
            let next = self.scanner.next()?;
            match next.kind {
                Kind::Mark(mark) if mark == close => break,
                Kind::Mark(b',' | b':' | b';') => continue,
                _ => self.value_from(next, of, depth + 1, close == b'}')?,
            }
            count += 1;
        }
        match of.1.filter(|&size| close == b')' && size != count) {
            Some(size) => Err(first.mistake(format!("a {} has {size} numbers, not {count}", of.0))),
            None => Ok(()),
        }
    }

    fn atom(&mut self, atom: Lexeme<'a>, type_name: &str, is_sample: bool) -> Result {
        let mended = match (atom.kind, type_name) {
            (Kind::Number | Kind::Word, "bool") if !is_sample && atom.text != "None" => {
                let is_false = atom.text == "0" || atom.text.eq_ignore_ascii_case("false");
                (!is_false).to_string()
            }
            (Kind::Number, _) => match mended_number(atom.text) {
                Some(number) => number,
                None => return Ok(()),
            },
            (Kind::Word, _) if atom.text == "inf" => "1e999".into(),
            (Kind::Mark(b'-' | b'+'), _) => {
                let word = self.scanner.expect(Kind::Word, "a number")?;
                if word.text != "inf" && word.text != "nan" {
                    return Err(word.is_not("a number"));
                }
                let number =
                    if word.text == "inf" { format!("{}1e999", atom.text) } else { "nan".into() };
                self.scanner.replace(atom.span(), "");
                self.scanner.replace(word.span(), &number);
                return Ok(());
            }
            (Kind::String, "asset") if !is_sample => format!("@@@{}@@@", atom.content()),
            (Kind::Asset, "asset") if is_sample => quoted(atom.content()),
            (Kind::Path | Kind::Asset, "token" | "string") => quoted(atom.content()),
            (Kind::String, _) if atom.text.contains(['\\', '\n']) => {
                quoted(&unescaped(atom.content()))
            }
            (Kind::Mark(_) | Kind::End, _) => return Err(atom.is_not("a value")),
            _ => return Ok(()),
        };
        self.scanner.replace(atom.span(), &mended);
        Ok(())
    }
}

/// A type's name, and the size of its tuples if it has any.
type Type<'a> = (&'a str, Option<usize>);

fn tuple_size(type_name: &str) -> Option<usize> {
    match type_name.bytes().find(u8::is_ascii_digit) {
        Some(digit @ b'2'..=b'4') => Some((digit - b'0').into()),
        _ => type_name.starts_with("quat").then_some(4),
    }
}

/// The parser wants a digit on each side of the point.
#[inline]
fn mended_number(number: &str) -> Option<String> {
    let (whole, fraction) = number.split_once('.')?;
    let has_fraction = fraction.starts_with(|c: char| c.is_ascii_digit());
    let zero = |is_needed| if is_needed { "0" } else { "" };
    (whole.is_empty() || !has_fraction)
        .then(|| format!("{whole}{}.{}{fraction}", zero(whole.is_empty()), zero(!has_fraction)))
}

/// The parser keeps escapes as they are written.
fn unescaped(text: &str) -> String {
    let mut characters = text.chars();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next().map(|c| if "ntr".contains(c) { ' ' } else { c }),
        other => Some(other),
    })
    .collect()
}

/// A string that the parser reads as `text`, but for line breaks and the quotes it can't hold.
fn quoted(text: &str) -> String {
    let text = text.replace('\n', " ").replace("'''", "'");
    format!("'''{}'''", text.trim_end_matches('\''))
}

/// Passes one value of any form, without recursion.
fn skip_value(scanner: &mut Scanner<'_>) -> Result {
    let mut depth = 0_usize;
    loop {
        let lexeme = scanner.next()?;
        match lexeme.kind {
            Kind::Mark(b'(' | b'[' | b'{') => depth += 1,
            Kind::Mark(b')' | b']' | b'}') if depth > 0 => depth -= 1,
            Kind::Mark(b'-') => continue,
            Kind::Mark(_) if depth == 0 => return Err(lexeme.is_not("a value")),
            Kind::End => return Err(lexeme.is_not("the rest of a value")),
            _ => {}
        }
        if depth == 0 {
            return Ok(());
        }
    }
}
