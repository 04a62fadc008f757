//! Interned strings.

mod known;

use std::fmt;
use std::sync::LazyLock;

use self::known::NAMES;
use crate::interner::Interner;

/// An interned string: copied, compared and hashed as one integer.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Token(u32);

/// Starts with the schemas' names in order, which is what lets their tokens be constants.
static TOKENS: LazyLock<Interner<Box<str>>> = LazyLock::new(|| {
    let tokens = Interner::new();
    for name in NAMES {
        intern(&tokens, name);
    }
    tokens
});

fn intern(tokens: &Interner<Box<str>>, text: &str) -> u32 {
    tokens.intern(text, |entry| **entry == *text, || text.into())
}

impl Token {
    /// The empty string, and the type of a prim that has none.
    pub const EMPTY: Self = Self(0);

    /// The token for `text`.
    pub fn new(text: &str) -> Self {
        Self(intern(&TOKENS, text))
    }

    /// The token's text.
    pub fn as_str(self) -> &'static str {
        TOKENS.get(self.0)
    }

    pub(crate) fn id(self) -> u32 {
        self.0
    }

    /// The token for one of the schemas' names, found while compiling.
    pub(crate) const fn known(text: &str) -> Self {
        let mut id = 0;
        while id < NAMES.len() {
            if same_text(NAMES[id].as_bytes(), text.as_bytes()) {
                return Self(id as u32);
            }
            id += 1;
        }
        panic!("add the name to `token/known.rs`")
    }
}

const fn same_text(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    let mut index = 0;
    while index < a.len() && a[index] == b[index] {
        index += 1;
    }
    index == a.len()
}

impl From<&str> for Token {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constant_tokens_equal_interned_ones() {
        assert_eq!(Token::new(""), Token::EMPTY);
        for &name in NAMES {
            assert_eq!(Token::known(name), Token::new(name));
            assert_eq!(Token::known(name).as_str(), name);
        }
    }
}
