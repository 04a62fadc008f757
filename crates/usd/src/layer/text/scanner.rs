//! Splits a text layer into lexemes.

use std::borrow::Cow;

use crate::Error;
use crate::error::printable;

/// What is wrong with a text layer, and at which byte.
pub struct Mistake {
    place: usize,
    message: String,
}

impl Mistake {
    pub fn into_message(self) -> String {
        self.message
    }

    pub fn in_file(self, file: &str, text: &str) -> Error {
        let before = &text[..text.floor_char_boundary(self.place)];
        let line = before.matches('\n').count() + 1;
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Error::Syntax { file: file.into(), line, column, message: self.message }
    }
}

pub type Result<T = ()> = std::result::Result<T, Mistake>;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    Number,
    String,
    Asset,
    Path,
    Mark(u8),
    End,
}

#[derive(Clone, Copy)]
pub struct Lexeme<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Lexeme<'a> {
    /// The text of a string, an asset or a path, without its delimiters.
    pub fn content(self) -> &'a str {
        let is_tripled = self.text.len() >= 6
            && ["\"\"\"", "'''", "@@@"].iter().any(|q| self.text.starts_with(q));
        let width = if is_tripled { 3 } else { 1 };
        &self.text[width..self.text.len() - width]
    }

    /// As [`content`](Self::content), with what its escapes stand for.
    pub fn unescaped(self) -> Cow<'a, str> {
        let text = self.content();
        match self.kind {
            _ if !text.contains('\\') => return text.into(),
            Kind::String => {}
            _ => return text.replace("\\@@@", "@@@").into(),
        }
        let mut characters = text.chars();
        let next = || match characters.next()? {
            '\\' => Some(match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            }),
            other => Some(other),
        };
        std::iter::from_fn(next).collect()
    }

    pub fn mistake(self, message: impl Into<String>) -> Mistake {
        Mistake { place: self.start, message: message.into() }
    }

    pub fn is_not(self, expected: &str) -> Mistake {
        let found = match self.kind {
            Kind::End => "the end of the file".into(),
            _ => format!("`{}`", printable(&self.text[..self.text.floor_char_boundary(40)])),
        };
        self.mistake(format!("expected {expected}, but found {found}"))
    }
}

pub struct Scanner<'a> {
    pub text: &'a str,
    pub place: usize,
    /// Where the last lexeme ends. Looking ahead moves `place` past the blanks after it.
    pub last_end: usize,
    pub objection: Option<Mistake>,
}

impl<'a> Scanner<'a> {
    /// Starts after the first line.
    pub fn new(text: &'a str) -> Result<Self> {
        let line = text.lines().next().unwrap_or_default();
        let message = match line {
            _ if line.starts_with("#usda") => {
                return Ok(Self { place: line.len(), ..Self::over(text) });
            }
            _ if line.starts_with("version https://git-lfs") => {
                "this is a Git LFS pointer; fetch the real file with `git lfs pull`"
            }
            _ => "this is not a USD file: a text layer starts with `#usda 1.0`",
        };
        Err(Mistake { place: 0, message: message.into() })
    }

    /// Starts on a piece of a layer.
    pub fn over(text: &'a str) -> Self {
        Self { text, place: 0, last_end: 0, objection: None }
    }

    /// Fails if anything is left, or if Pixar's USD objects to what was passed.
    pub fn expect_end(mut self) -> Result {
        self.expect(Kind::End, "nothing more")?;
        self.objection.map_or(Ok(()), Err)
    }

    /// Passes `TYPE KEY =` in a dictionary, and returns the type and the key.
    pub fn dictionary_key(&mut self) -> Result<(String, Cow<'a, str>)> {
        let mut type_name = self.expect(Kind::Word, "a type or `}`")?.text.to_owned();
        if self.takes(b'[') {
            self.mark(b']')?;
            type_name.push_str("[]");
        }
        let key = match self.next()? {
            key if key.kind == Kind::Word => key.text.into(),
            key if key.kind == Kind::String => key.unescaped(),
            other => return Err(other.is_not("a name")),
        };
        self.mark(b'=')?;
        Ok((type_name, key))
    }

    /// Goes on as if a lexeme ended at `place`.
    #[inline]
    pub fn move_to(&mut self, place: usize) {
        self.place = place;
        self.last_end = place;
    }

    /// Whether `mark` comes next.
    #[inline]
    pub fn sees(&mut self, mark: u8) -> bool {
        self.skip_blanks();
        self.text.as_bytes().get(self.place) == Some(&mark)
    }

    /// Passes `mark` if it comes next.
    #[inline]
    pub fn takes(&mut self, mark: u8) -> bool {
        let sees = self.sees(mark);
        if sees {
            self.move_to(self.place + 1);
        }
        sees
    }

    /// Notes that Pixar's USD refuses the layer after the last lexeme, unless it does so earlier.
    #[cold]
    pub fn object(&mut self, message: &str) {
        let place = self.last_end;
        self.objection.get_or_insert_with(|| Mistake { place, message: message.into() });
    }

    pub fn mark(&mut self, mark: u8) -> Result<Lexeme<'a>> {
        let lexeme = self.next()?;
        match lexeme.kind == Kind::Mark(mark) {
            true => Ok(lexeme),
            false => Err(lexeme.is_not(&format!("`{}`", char::from(mark)))),
        }
    }

    /// Passes one value of any form, without recursion.
    pub fn skip_value(&mut self) -> Result {
        let mut depth = 0_usize;
        loop {
            let lexeme = self.next()?;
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

    /// Passes `word` if it comes next.
    pub fn takes_word(&mut self, word: &str) -> bool {
        self.skip_blanks();
        let start = self.place;
        let last_end = self.last_end;
        let is_next = self.text[start..].starts_with(word)
            && self.next().is_ok_and(|lexeme| lexeme.text == word);
        if !is_next {
            self.place = start;
            self.last_end = last_end;
        }
        is_next
    }

    pub fn expect(&mut self, kind: Kind, what: &str) -> Result<Lexeme<'a>> {
        let lexeme = self.next()?;
        if lexeme.kind == kind { Ok(lexeme) } else { Err(lexeme.is_not(what)) }
    }

    #[inline]
    pub fn next(&mut self) -> Result<Lexeme<'a>> {
        self.skip_blanks();
        let start = self.place;
        let rest = &self.text.as_bytes()[start..];
        let run = |is_part: fn(u8) -> bool| rest.iter().take_while(|&&byte| is_part(byte)).count();
        let (kind, length) = match rest {
            [] => (Kind::End, Some(0)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9' | b'.', ..] => {
                (
                    Kind::Number,
                    Some(run(|b| matches!(b, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'))),
                )
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => (
                Kind::Word,
                Some(run(|b| b.is_ascii_alphanumeric() || b"_:".contains(&b) || b >= 0x80)),
            ),
            [b'"' | b'\'', ..] => (Kind::String, quoted_length(rest)),
            [b'@', ..] => (Kind::Asset, quoted_length(rest)),
            [b'<', ..] => {
                let length = run(|byte| byte != b'>' && byte != b'\n');
                (Kind::Path, (rest.get(length) == Some(&b'>')).then_some(length + 1))
            }
            [mark, ..] => (Kind::Mark(*mark), Some(1)),
        };
        let never_closed = || format!("this `{}` is never closed", char::from(rest[0]));
        self.place += length.ok_or_else(|| Mistake { place: start, message: never_closed() })?;
        self.last_end = self.place;
        Ok(Lexeme { kind, text: &self.text[start..self.place], start })
    }

    #[inline]
    pub fn skip_blanks(&mut self) {
        loop {
            match self.text.as_bytes()[self.place..] {
                [b' ' | b'\t' | b'\n' | 0x0c, ..] => self.place += 1,
                [b'#', ..] | [b'/', b'/', ..] => self.skip_comment("\n"),
                [b'/', b'*', ..] => self.skip_comment("*/"),
                _ => return,
            }
        }
    }

    fn skip_comment(&mut self, end: &str) {
        let rest = &self.text[self.place..];
        self.place += rest.find(end).map_or(rest.len(), |place| place + end.len());
    }
}

/// Strings and asset paths have one delimiter and one line, or three and any number.
fn quoted_length(rest: &[u8]) -> Option<usize> {
    let width = if rest.starts_with(&[rest[0]; 3]) { 3 } else { 1 };
    let mut place = width;
    loop {
        match *rest.get(place)? {
            b'\\' if rest[0] != b'@' => place += 2,
            b'\\' if width == 3 && rest[place + 1..].starts_with(b"@@@") => place += 4,
            b'\n' if width == 1 => return None,
            b'@' if width == 3 && rest[place..].starts_with(b"@@@@") && rest[0] == b'@' => {
                // A name that ends in `@` runs into its delimiter.
                place += 1;
            }
            _ if rest[place..].starts_with(&rest[..width]) => return Some(place + width),
            _ => place += 1,
        }
    }
}
