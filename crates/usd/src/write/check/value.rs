//! Passes over spelled values. The reader forgives much that Pixar's USD doesn't, so it can't judge.

use foldhash::HashSet;

use super::names;
use crate::datum::{Numeric, Scalar, Shape};
use crate::layer::{Kind, Lexeme, Mistake, Scanner, numeric};
use crate::limits;

pub type Result<T = ()> = std::result::Result<T, Mistake>;

/// A value of an attribute of this type, or a block.
pub fn typed(scanner: &mut Scanner<'_>, type_name: &str) -> Result {
    if scanner.takes_word("None") || scanner.takes_word("AnimationBlock") {
        return Ok(());
    }
    present(scanner, type_name)
}

/// A value of this type.
pub fn present(scanner: &mut Scanner<'_>, type_name: &str) -> Result {
    let element = type_name.strip_suffix("[]");
    let name = element.unwrap_or(type_name);
    let numeric = numeric(name);
    let one = |scanner: &mut Scanner<'_>| match (numeric, name) {
        (Some(numeric), _) => numbers(scanner, name, numeric),
        (_, "string" | "token" | "pathExpression") => text(scanner).map(drop),
        (_, "asset") if scanner.sees(b'@') => scanner.next().map(drop),
        (_, "asset") => scanner.expect(Kind::String, "an asset").map(drop),
        (_, "opaque" | "group") => Err(scanner.next()?.is_not("no value")),
        // USD keeps a value of a type that it doesn't know as text.
        _ => scanner.skip_value(),
    };
    if element.is_none() {
        return one(scanner);
    }
    scanner.mark(b'[')?;
    while scanner.has_item(b']') {
        one(scanner)?;
    }
    Ok(())
}

pub fn text<'a>(scanner: &mut Scanner<'a>) -> Result<Lexeme<'a>> {
    scanner.expect(Kind::String, "text")
}

fn numbers(scanner: &mut Scanner<'_>, name: &str, numeric: Numeric) -> Result {
    let (size, inner) = match numeric {
        Numeric(scalar, Shape::One) => return number(scanner, name, scalar),
        Numeric(_, Shape::Matrix(size)) => (size, Shape::Vector(size)),
        _ => (numeric.width(), Shape::One),
    };
    scanner.mark(b'(')?;
    for index in 1..=size {
        numbers(scanner, name, Numeric(numeric.0, inner))?;
        scanner.mark(if index < size { b',' } else { b')' })?;
    }
    Ok(())
}

fn number(scanner: &mut Scanner<'_>, name: &str, scalar: Scalar) -> Result {
    let mut lexeme = scanner.next()?;
    // The sign of `inf` is a lexeme of its own.
    if lexeme.kind == Kind::Mark(b'-') && scanner.sees(b'i') {
        lexeme = scanner.next()?;
    }
    let range = match scalar {
        Scalar::Bool if matches!(lexeme.text, "true" | "false") => return Ok(()),
        Scalar::Bool | Scalar::Half | Scalar::Float | Scalar::Double => None,
        Scalar::Byte => Some(0..=u8::MAX.into()),
        Scalar::Int => Some(i32::MIN.into()..=i32::MAX.into()),
        Scalar::Uint => Some(0..=u32::MAX.into()),
        Scalar::Long if name == "uint64" => Some(0..=u64::MAX.into()),
        Scalar::Long => Some(i64::MIN.into()..=i128::from(i64::MAX)),
    };
    let real = lexeme.text.parse::<f64>().ok();
    let fits = match range {
        None => real.is_some(),
        Some(range) => {
            let rounded = real.filter(|real| real.is_finite()).map(|real| real as i128);
            lexeme.text.parse().ok().or(rounded).is_some_and(|whole| range.contains(&whole))
        }
    };
    if fits { Ok(()) } else { Err(lexeme.is_not(&format!("a number of a {name}"))) }
}

/// `None`, one item, or any number in brackets of which no two are the same. Returns how many.
pub fn list<'a>(
    scanner: &mut Scanner<'a>,
    mut item: impl FnMut(&mut Scanner<'a>) -> Result,
) -> Result<usize> {
    if scanner.takes_word("None") {
        return Ok(0);
    }
    if !scanner.takes(b'[') {
        return item(scanner).map(|()| 1);
    }
    let mut seen = HashSet::default();
    while scanner.has_item(b']') {
        let start = scanner.place;
        item(scanner)?;
        let text = &scanner.text[start..scanner.last_end];
        if !seen.insert(text) {
            return Err(Lexeme { kind: Kind::Word, text, start }.is_not("each item once"));
        }
    }
    Ok(seen.len())
}

/// A path in angle brackets that `is_valid` takes.
pub fn path(scanner: &mut Scanner<'_>, what: &str, is_valid: impl Fn(&str) -> bool) -> Result {
    let lexeme = scanner.expect(Kind::Path, what)?;
    if is_valid(lexeme.content()) { Ok(()) } else { Err(lexeme.is_not(what)) }
}

/// The targets of a property of a prim that lies at `depth`.
pub fn targets(scanner: &mut Scanner<'_>, depth: usize) -> Result {
    let what = "the path of a prim or a property";
    list(scanner, |scanner| path(scanner, what, |it| names::is_path(it, depth))).map(drop)
}

pub fn dictionary(scanner: &mut Scanner<'_>, nesting: usize) -> Result {
    let brace = scanner.mark(b'{')?;
    if nesting > limits::NESTING {
        return Err(brace.mistake("dictionaries are nested too deep"));
    }
    while scanner.has_entry(b'}') {
        match &*scanner.dictionary_key()?.0 {
            "dictionary" => dictionary(scanner, nesting + 1)?,
            type_name => present(scanner, type_name)?,
        }
    }
    Ok(())
}
