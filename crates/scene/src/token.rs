//! Interned strings.

use std::fmt;
use std::sync::LazyLock;

use crate::interner::Interner;
use crate::schema::NAMES;

/// An interned string: copied, compared and hashed as one integer.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Token(u32);

/// Starts with the schemas' names in order, which is what lets their tokens be constants.
static TOKENS: LazyLock<Interner<Box<str>>> = LazyLock::new(|| {
    let tokens = Interner::new();
    for (position, &name) in NAMES.iter().copied().flatten().enumerate() {
        if intern(&tokens, name) as usize != position {
            tokens.push(name.into());
        }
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
        let mut list = 0;
        let mut id = 0;
        while list < NAMES.len() {
            let mut index = 0;
            while index < NAMES[list].len() {
                if same_text(NAMES[list][index].as_bytes(), text.as_bytes()) {
                    return Self(id);
                }
                index += 1;
                id += 1;
            }
            list += 1;
        }
        panic!("add the schema's module to `schema::NAMES`")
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
        for &name in NAMES.iter().copied().flatten() {
            assert_eq!(Token::known(name), Token::new(name));
            assert_eq!(Token::known(name).as_str(), name);
        }
    }
}
