//! Follows the outline of a text layer, to rewrite what the parser would refuse and to refuse what
//! would harm it.

use std::borrow::Cow;

use foldhash::HashSet;

use super::scanner::{Kind, Lexeme, Result, Scanner};
use super::{ID_EDIT, escaped_name};
use crate::layer::{is_name, is_used, is_variant, unread};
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
    let mut mender = Mender { scanner: Scanner::new(text), unread: None };
    mender.scanner.header()?;
    mender.metadata()?;
    mender.body(0)?;
    Ok(mender.scanner.finish())
}

struct Mender<'a> {
    scanner: Scanner<'a>,
    /// What the property at hand holds that can't be read.
    unread: Option<&'static str>,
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
        let start = self.scanner.start_of(word);
        // The parser takes this edit of targets only after the `=`.
        let reorders_targets = word.text == "reorder"
            && !self.scanner.sees_any(&["nameChildren", "properties", "rootPrims"]);
        if reorders_targets {
            self.scanner.rewrite(start, "");
        }
        while LIST_EDITS.contains(&word.text)
            || ["custom", "uniform", "varying", "config"].contains(&word.text)
        {
            if ["varying", "config"].contains(&word.text) {
                self.scanner.replace(word.span(), "");
            }
            word = self.scanner.expect(Kind::Word, "a type")?;
        }
        // A statement that reorders children or properties has no type.
        let (type_name, name) =
            if self.scanner.sees(b'=') { Default::default() } else { self.declaration(word)? };
        let suffix = match self.scanner.takes(b'.') {
            true => self.scanner.expect(Kind::Word, "`timeSamples` or `connect`")?.text,
            false => "",
        };
        self.metadata()?;
        if self.scanner.sees(b'=') {
            let equals = self.scanner.next()?;
            if reorders_targets {
                self.scanner.replace(equals.span(), "= reorder ");
            }
            match suffix {
                "spline" => self.pass_over(unread::SPLINE)?,
                "connect" => self.value("rel")?,
                _ if is_known(type_name) => self.value(type_name)?,
                _ => self.pass_over(unread::UNKNOWN_TYPE)?,
            }
        }
        self.metadata()?;

        if let Some(what) = self.unread.take() {
            let declaration = format!("{type_name} {name} ({} = {what:?})", unread::KEY);
            self.scanner.rewrite(start, &declaration);
        }
        Ok(())
    }

    /// Passes a value that can't be read. Its property will say so, and have none.
    fn pass_over(&mut self, what: &'static str) -> Result {
        self.unread = Some(what);
        skip_value(&mut self.scanner)
    }

    /// The rest of a type, and the name that follows it. Returns the type of one element, and the
    /// mended name.
    fn declaration(&mut self, word: Lexeme<'a>) -> Result<(&'a str, Cow<'a, str>)> {
        let known = TYPES.iter().find(|(old, _)| *old == word.text).map(|(_, new)| *new);
        if let Some(known) = known {
            self.scanner.replace(word.span(), known);
        }
        if self.scanner.takes(b'[') {
            self.scanner.expect(Kind::Mark(b']'), "`]`")?;
        }
        let name = self.scanner.next()?;
        let mended = match name.kind {
            Kind::Word if !name.text.is_ascii() => {
                let escaped = escaped_name(name.text);
                self.scanner.replace(name.span(), &escaped);
                escaped.into()
            }
            Kind::Word | Kind::String => name.text.into(),
            _ => return Err(name.is_not("a name")),
        };
        Ok((known.unwrap_or(word.text), mended))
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
        let start = self.scanner.start_of(first);
        let is_edit = LIST_EDITS.contains(&first.text);
        let key = if is_edit { self.scanner.expect(Kind::Word, "a key")? } else { first };
        if key.text == "inactiveIds" {
            // The parser takes no edit of a list that it doesn't know.
            self.scanner.rewrite(start, &format!("{ID_EDIT}{} ", first.text));
        }
        self.scanner.expect(Kind::Mark(b'='), "`=`")?;
        if is_used(key.text).is_none() && !KEYS.contains(&key.text) {
            skip_value(&mut self.scanner)?;
            self.scanner.rewrite(start, "");
            return Ok(());
        }
        match key.text {
            "clips" | "variants" | "expressionVariables" => self.dictionary(0),
            "active" | "instanceable" => self.value("bool"),
            "references" | "payload" | "subLayers" => self.arcs(),
            _ => self.value(""),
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
                _ => self.value("double")?,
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
            let (type_name, _) = self.declaration(word)?;
            self.scanner.expect(Kind::Mark(b'='), "`=`")?;
            match type_name {
                "dictionary" => self.dictionary(depth + 1)?,
                _ => self.value(type_name)?,
            }
            while self.scanner.takes(b';') || self.scanner.takes(b',') {}
        }
        Ok(())
    }

    /// A value, or a table of time samples, whose elements have the type `type_name`.
    fn value(&mut self, type_name: &str) -> Result {
        let first = self.scanner.next()?;
        self.value_from(first, (type_name, tuple_size(type_name)), 0, false)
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
                _ if close == b'}' && count % 2 == 0 => self.atom(next, "double", false)?,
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
            (Kind::Word, _) if atom.text == "None" => return Ok(()),
            (Kind::Word, _) if atom.text == "edit" => return self.pass_over(unread::ARRAY_EDIT),
            (Kind::Word, _) if atom.text == "AnimationBlock" => {
                self.unread = Some(unread::ANIMATION_BLOCK);
                return Ok(());
            }
            (Kind::Number | Kind::Word | Kind::String, "bool") => {
                flag(atom).ok_or_else(|| atom.is_not("`true` or `false`"))?.to_string()
            }
            (Kind::Number, _) => match mended_number(atom.text, type_name) {
                Some(number) => number,
                None => return Ok(()),
            },
            (Kind::Word, _) if atom.text == "inf" => "1e999".into(),
            (Kind::Mark(b'-' | b'+'), _) => {
                let start = self.scanner.start_of(atom);
                let word = self.scanner.expect(Kind::Word, "a number")?;
                if word.text != "inf" && word.text != "nan" {
                    return Err(word.is_not("a number"));
                }
                let number =
                    if word.text == "inf" { format!("{}1e999", atom.text) } else { "nan".into() };
                self.scanner.rewrite(start, &number);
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

/// Whether the parser reads values of this type. USD keeps those of any other as text.
fn is_known(type_name: &str) -> bool {
    const PLAIN: &str = "rel bool uchar int int64 half float double timecode string token asset \
                         quath quatf quatd";
    const TUPLES: &str = "int half float double point normal vector color texCoord matrix frame";
    match type_name.split_once(['2', '3', '4']) {
        _ if type_name.is_empty() || PLAIN.split(' ').any(|plain| plain == type_name) => true,
        Some((stem, "" | "h" | "f" | "d")) => TUPLES.split(' ').any(|tuple| tuple == stem),
        _ => false,
    }
}

fn flag(atom: Lexeme<'_>) -> Option<bool> {
    let text = if atom.kind == Kind::String { atom.content() } else { atom.text };
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" => Some(true),
        "false" | "no" => Some(false),
        number => number.parse().ok().map(|number: f64| number != 0.0),
    }
}

/// The parser wants a digit on each side of a point, and no point in an integer.
#[inline]
fn mended_number(number: &str, type_name: &str) -> Option<String> {
    if type_name.starts_with("int") && number.parse::<i64>().is_err() {
        let unsigned = number.parse().map(u64::cast_signed);
        let whole = unsigned.or_else(|_| number.parse().map(|real: f64| real as i64));
        return Some(whole.ok()?.to_string());
    }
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
