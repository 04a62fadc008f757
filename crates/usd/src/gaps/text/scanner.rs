//! Splits a text layer into lexemes, and keeps a mended copy of what it has passed.

use std::borrow::Cow;
use std::ops::Range;

use crate::Error;
use crate::error::printable;

/// What is wrong with a text layer, and at which byte.
pub struct Mistake {
    place: usize,
    message: String,
}

impl Mistake {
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
    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The text of a string, an asset or a path, without its delimiters.
    pub fn content(self) -> &'a str {
        let is_tripled = self.text.len() >= 6
            && ["\"\"\"", "'''", "@@@"].iter().any(|q| self.text.starts_with(q));
        let width = if is_tripled { 3 } else { 1 };
        &self.text[width..self.text.len() - width]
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

/// A place in the text, and how far the mending had come there.
#[derive(Clone, Copy)]
pub struct Start {
    place: usize,
    mended: usize,
    copied: usize,
}

pub struct Scanner<'a> {
    text: &'a str,
    place: usize,
    /// The mended form of the text up to `copied`.
    mended: String,
    copied: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, place: 0, mended: String::new(), copied: 0 }
    }

    pub fn finish(self) -> Cow<'a, str> {
        match self.copied {
            0 => self.text.into(),
            _ => (self.mended + &self.text[self.copied..]).into(),
        }
    }

    /// Replaces what was just passed. Its line breaks stay, so that errors name the right lines.
    pub fn replace(&mut self, span: Range<usize>, with: &str) {
        self.mended.push_str(&self.text[self.copied..span.start]);
        self.mended.push_str(with);
        self.mended.extend(self.text[span.clone()].matches('\n'));
        self.copied = span.end;
    }

    /// Remembers the start of the lexeme that was just passed.
    pub fn start_of(&self, lexeme: Lexeme<'_>) -> Start {
        Start { place: lexeme.start, mended: self.mended.len(), copied: self.copied }
    }

    /// Replaces all that has been passed since `start`, whatever was mended in it.
    pub fn rewrite(&mut self, start: Start, with: &str) {
        self.mended.truncate(start.mended);
        self.copied = start.copied;
        self.replace(start.place..self.place, with);
    }

    /// Passes the first line, which the parser takes in one spelling only.
    pub fn header(&mut self) -> Result {
        let line = self.text.lines().next().unwrap_or_default();
        if !line.starts_with("#usda") {
            let message = match line.starts_with("version https://git-lfs") {
                true => "this is a Git LFS pointer; fetch the real file with `git lfs pull`",
                false => "this is not a USD file: a text layer starts with `#usda 1.0`",
            };
            return Err(Mistake { place: 0, message: message.into() });
        }
        self.place = line.len();
        if line != "#usda 1.0" {
            self.replace(0..line.len(), "#usda 1.0");
        }
        Ok(())
    }

    /// Whether `mark` comes next.
    pub fn sees(&mut self, mark: u8) -> bool {
        self.skip_blanks();
        self.text.as_bytes().get(self.place) == Some(&mark)
    }

    /// Whether something that starts with one of `words` comes next.
    pub fn sees_any(&mut self, words: &[&str]) -> bool {
        self.skip_blanks();
        words.iter().any(|word| self.text[self.place..].starts_with(word))
    }

    /// Passes `mark` if it comes next.
    pub fn takes(&mut self, mark: u8) -> bool {
        let sees = self.sees(mark);
        self.place += usize::from(sees);
        sees
    }

    pub fn expect(&mut self, kind: Kind, what: &str) -> Result<Lexeme<'a>> {
        let lexeme = self.next()?;
        if lexeme.kind == kind { Ok(lexeme) } else { Err(lexeme.is_not(what)) }
    }

    #[inline]
    pub fn next(&mut self) -> Result<Lexeme<'a>> {
        self.skip_blanks();
        let (start, rest) = (self.place, &self.text.as_bytes()[self.place..]);
        let run = |is_part: fn(u8) -> bool| rest.iter().take_while(|&&byte| is_part(byte)).count();
        let (kind, length) = match rest {
            [] => (Kind::End, Some(0)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9' | b'.', ..] => {
                (Kind::Number, Some(run(|b| b.is_ascii_digit() || b".eE+-".contains(&b))))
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
        Ok(Lexeme { kind, text: &self.text[start..self.place], start })
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            match self.text.as_bytes()[self.place..] {
                [b' ' | b'\t' | b'\n' | 0x0c, ..] => self.place += 1,
                [b'#', ..] | [b'/', b'/', ..] => self.skip_comment("\n"),
                [b'/', b'*', ..] => self.skip_comment("*/"),
                _ => return,
            }
        }
    }

    /// The parser knows no `//`, and takes a comment that starts with `#usda` for a header.
    fn skip_comment(&mut self, end: &str) {
        let (start, rest) = (self.place, &self.text[self.place..]);
        self.place += rest.find(end).map_or(rest.len(), |place| place + end.len());
        if !rest.starts_with("# ") {
            self.replace(start..self.place, " ");
        }
    }
}

/// Strings and asset paths have one delimiter and one line, or three and any number.
fn quoted_length(rest: &[u8]) -> Option<usize> {
    let width = if rest.starts_with(&[rest[0]; 3]) { 3 } else { 1 };
    let mut place = width;
    loop {
        match *rest.get(place)? {
            b'\\' if rest[0] != b'@' => place += 2,
            b'\n' if width == 1 => return None,
            _ if rest[place..].starts_with(&rest[..width]) => return Some(place + width),
            _ => place += 1,
        }
    }
}
