//! Values, read as their declared types.

use std::sync::Arc;

use primrow_scene::{Token, Value};

use super::Parser;
use super::scanner::{Kind, Lexeme, Result};
use crate::datum::{Datum, Numeric, Scalar, Shape};
use crate::layer::property::unread;

#[derive(Clone, Copy)]
pub struct Type<'a> {
    /// That of one element.
    pub name: &'a str,
    pub numeric: Option<Numeric>,
    pub is_array: bool,
}

impl Type<'_> {
    pub fn is_known(self) -> bool {
        self.numeric.is_some()
            || matches!(self.name, "string" | "token" | "asset" | "pathExpression")
    }
}

/// Names with a capital are those of early USD.
pub fn numeric(name: &str) -> Option<Numeric> {
    let precision = |letter| match letter {
        "h" | "half" => Some(Scalar::Half),
        "f" | "float" => Some(Scalar::Float),
        "d" | "double" | "timecode" => Some(Scalar::Double),
        "i" | "int" | "PointIndex" | "EdgeIndex" | "FaceIndex" => Some(Scalar::Int),
        _ => None,
    };
    let one = |scalar| Some(Numeric(scalar, Shape::One));
    match name {
        "bool" => return one(Scalar::Bool),
        "uchar" => return one(Scalar::Byte),
        "uint" => return one(Scalar::Uint),
        "int64" | "uint64" => return one(Scalar::Long),
        "Point" | "Normal" | "Vector" | "Color" => return numeric("double3"),
        "PointFloat" | "NormalFloat" | "VectorFloat" | "ColorFloat" => return numeric("float3"),
        "Frame" | "Transform" => return numeric("matrix4d"),
        _ => {}
    }
    if let Some(letter) = name.strip_prefix("quat").or(name.strip_prefix("Quat")) {
        return Some(Numeric(precision(letter)?, Shape::Quat));
    }
    let Some((stem, letter)) = name.split_once(['2', '3', '4']) else {
        return one(precision(name).filter(|_| name.len() > 1)?);
    };
    let size = usize::from(name.as_bytes()[stem.len()] - b'0');
    Some(match stem {
        "matrix" | "Matrix" | "frame" => Numeric(precision(letter)?, Shape::Matrix(size)),
        "point" | "normal" | "vector" | "color" | "texCoord" | "Vec" => {
            Numeric(precision(letter)?, Shape::Vector(size))
        }
        _ => Numeric(precision(stem).filter(|_| letter.is_empty())?, Shape::Vector(size)),
    })
}

impl<'a> Parser<'a> {
    /// The rest of a type that starts with `word`.
    pub(super) fn value_type(&mut self, word: Lexeme<'a>) -> Result<Type<'a>> {
        let is_array = self.scanner.takes(b'[');
        if is_array {
            self.scanner.mark(b']')?;
        }
        Ok(Type { name: word.text, numeric: numeric(word.text), is_array })
    }

    /// A value of a known type.
    pub(super) fn value(&mut self, kind: Type<'a>) -> Result<Datum> {
        if self.scanner.takes_word("None") {
            return Ok(Datum::Block);
        }
        if self.scanner.takes_word("AnimationBlock") {
            self.unread = Some(unread::ANIMATION_BLOCK);
            return Ok(Datum::Block);
        }
        if self.scanner.takes_word("edit") {
            self.unread = Some(unread::ARRAY_EDIT);
            return self.scanner.skip_value().map(|()| Datum::Block);
        }
        Ok(match (kind.numeric, kind.name) {
            _ if kind.is_array => self.shared_array(kind)?,
            (Some(Numeric(Scalar::Long, _)), _) => Datum::Value(self.integer()?.into()),
            (Some(numeric), _) => {
                let mut numbers = Vec::with_capacity(numeric.width());
                self.element(kind.name, numeric, &mut numbers)?;
                numeric.single(&numbers)
            }
            (_, "token") => Datum::Value(self.name()?.into()),
            (_, "asset") => Datum::Asset(self.text()?),
            _ => Datum::Value(Value::String(self.text()?)),
        })
    }

    fn shared_array(&mut self, kind: Type<'a>) -> Result<Datum> {
        let start = self.scanner.mark(b'[')?.start;
        let rest = &self.scanner.text[start..];
        // A bracket in a string or a comment ends this early, and it is then no array's text.
        let text = rest.find(']').map_or("", |end| &rest[..=end]);
        if let Some(known) = self.arrays.get(&(kind.name, text)) {
            self.scanner.move_to(start + text.len());
            return Ok(known.clone());
        }
        self.scanner.place = start;
        let array = match (kind.numeric, kind.name) {
            (Some(Numeric(Scalar::Long, _)), _) => Datum::Longs(self.list(Self::integer)?.into()),
            (Some(numeric), _) => numeric.array(&self.numbers(kind.name, numeric)?),
            (_, "token") => Datum::Value(self.list(Self::name)?.into()),
            (_, "asset") => Datum::Assets(self.list(Self::text)?.into()),
            _ => Datum::Value(Value::Strings(self.list(Self::text)?.into())),
        };
        if self.scanner.place == start + text.len() {
            self.arrays.insert((kind.name, text), array.clone());
        }
        Ok(array)
    }

    pub(super) fn pairs(&mut self, kind: Type<'a>) -> Result<Vec<[f64; 2]>> {
        let numbers = self.numbers(kind.name, Numeric(Scalar::Double, Shape::Vector(2)))?;
        Ok(numbers.as_chunks().0.to_vec())
    }

    fn numbers(&mut self, name: &str, numeric: Numeric) -> Result<Vec<f64>> {
        let mut numbers = Vec::new();
        self.scanner.mark(b'[')?;
        while self.scanner.has_item(b']') {
            self.element(name, numeric, &mut numbers)?;
        }
        Ok(numbers)
    }

    #[inline]
    fn element(&mut self, name: &str, numeric: Numeric, numbers: &mut Vec<f64>) -> Result {
        let (size, inner) = match numeric {
            Numeric(Scalar::Bool, _) => return self.flag().map(|flag| numbers.push(flag.into())),
            Numeric(scalar, Shape::One) => {
                return self.real().map(|real| numbers.push(scalar.round(real)));
            }
            Numeric(_, Shape::Matrix(size)) => (size, Shape::Vector(size)),
            _ => (numeric.width(), Shape::One),
        };
        let open = self.scanner.mark(b'(')?;
        let mut count = 0;
        while self.scanner.has_item(b')') {
            self.element(name, Numeric(numeric.0, inner), numbers)?;
            count += 1;
        }
        match count == size {
            true => Ok(()),
            false => Err(open.mistake(format!("a {name} has {size} numbers, not {count}"))),
        }
    }

    #[inline]
    pub(super) fn real(&mut self) -> Result<f64> {
        let mut number = self.scanner.next()?;
        // The sign of `inf` is a lexeme of its own.
        let sign = if number.kind == Kind::Mark(b'-') { -1.0 } else { 1.0 };
        if let Kind::Mark(b'-' | b'+') = number.kind {
            number = self.scanner.next()?;
        }
        match (number.text.parse::<f64>(), number.kind) {
            (Ok(real), _) => Ok(sign * real),
            (_, Kind::Mark(_) | Kind::End) => Err(number.is_not("a value")),
            _ => Err(number.is_not("a number")),
        }
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        let number = self.scanner.next()?;
        let exact = number.text.parse().map(|whole: i128| whole as i64).ok();
        let rounded = || number.text.parse().map(|real: f64| real as i64).ok();
        exact.or_else(rounded).ok_or_else(|| number.is_not("a whole number"))
    }

    pub(super) fn flag(&mut self) -> Result<bool> {
        let flag = self.scanner.next()?;
        let text = if flag.kind == Kind::String { flag.content() } else { flag.text };
        match text.to_ascii_lowercase().as_str() {
            "true" | "yes" => Ok(true),
            "false" | "no" => Ok(false),
            _ if let Ok(number) = text.parse::<f64>() => Ok(number != 0.0),
            _ => Err(flag.is_not("`true` or `false`")),
        }
    }

    fn quoted(&mut self) -> Result<Lexeme<'a>> {
        let text = self.scanner.next()?;
        match text.kind {
            Kind::String | Kind::Asset | Kind::Path => Ok(text),
            _ => Err(text.is_not("a value in quotes")),
        }
    }

    pub(super) fn name(&mut self) -> Result<Token> {
        Ok(Token::new(&self.quoted()?.unescaped()))
    }

    fn text(&mut self) -> Result<Arc<str>> {
        Ok(self.quoted()?.unescaped().into())
    }
}
