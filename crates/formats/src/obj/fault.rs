//! What can be wrong with one statement.

use std::fmt;

/// It becomes the problem of a [`ParseError::Line`](crate::ParseError::Line).
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0} is not a number; write numbers like -1.5, with spaces between")]
    NotNumber(Quoted),
    #[error("there are {count} numbers, not {least}; the file may be cut short")]
    TooFewNumbers { count: usize, least: usize },
    #[error("{0} is not a corner such as 1, 1/2, 1//3 or 1/2/3")]
    NotCorner(Quoted),
    #[error("a face uses vertex 0, but they count from 1")]
    VertexZero,
    #[error("{0} reaches back before the file's start")]
    BeforeStart(i32),
    #[error("a face needs three corners; the file may be cut short")]
    ShortFace,
    #[error("a line needs two points; the file may be cut short")]
    ShortLine,
}

/// The start of a word of the file, safe to print.
#[derive(Debug)]
pub struct Quoted(String);

impl Quoted {
    pub fn new(word: &str) -> Self {
        Self(word.chars().take(40).collect())
    }
}

impl fmt::Display for Quoted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}
