//! Interned prim paths.

use std::fmt;
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::Token;
use crate::interner::Interner;

/// The absolute path of a prim, such as `/World/Cube`: copied, compared and hashed as one integer.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Path(u32);

struct Step {
    parent: Path,
    name: Token,
    depth: u32,
}

static PATHS: LazyLock<Interner<Step>> = LazyLock::new(|| {
    let paths = Interner::new();
    paths.push(Step { parent: Path::ROOT, name: Token::EMPTY, depth: 0 });
    paths
});

impl Path {
    /// The path `/`, which every scene has.
    pub const ROOT: Self = Self(0);

    /// The path with the names between the slashes of `text`. Empty names are skipped.
    pub fn new(text: &str) -> Self {
        text.split('/').filter(|name| !name.is_empty()).fold(Self::ROOT, Self::child)
    }

    /// The path of the child called `name`.
    pub fn child(self, name: impl Into<Token>) -> Self {
        let name = name.into();
        Self(PATHS.intern(
            (self, name),
            |step| step.parent == self && step.name == name,
            || Step { parent: self, name, depth: self.step().depth + 1 },
        ))
    }

    /// The path one level up, which the root lacks.
    #[inline]
    pub fn parent(self) -> Option<Self> {
        (self != Self::ROOT).then(|| self.step().parent)
    }

    /// The last name, which is empty for the root.
    pub fn name(self) -> Token {
        self.step().name
    }

    /// The number of names.
    pub fn depth(self) -> usize {
        self.step().depth as usize
    }

    /// This path, its parent, and so on up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |path| path.parent())
    }

    /// Whether this is `prefix` or lies beneath it.
    pub fn starts_with(self, prefix: Self) -> bool {
        // A parent is interned before its children, so ids only fall on the way up.
        self.ancestors().find(|path| path.0 <= prefix.0) == Some(prefix)
    }

    /// This path with the prefix `from` replaced by `to`, if it has that prefix.
    pub fn rebased(self, from: Self, to: Self) -> Option<Self> {
        self.starts_with(from).then(|| self.names_below(from).fold(to, Self::child))
    }

    /// A small number that no other path has, greater than its parent's.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn names_below(self, prefix: Self) -> impl Iterator<Item = Token> {
        let steps = self.ancestors().take_while(|&path| path != prefix);
        steps.map(Self::name).collect::<SmallVec<[Token; 16]>>().into_iter().rev()
    }

    #[inline]
    fn step(self) -> &'static Step {
        PATHS.get(self.0)
    }
}

impl From<&str> for Path {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::ROOT {
            return f.write_str("/");
        }
        self.names_below(Self::ROOT).try_for_each(|name| write!(f, "/{name}"))
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{self}>")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips() {
        for text in ["/", "/a", "/Wörld/髪/c"] {
            assert_eq!(Path::new(text).to_string(), text);
        }
        assert_eq!(Path::new("a//b/"), Path::new("/a/b"));
        assert_eq!(Path::new("/a/b").depth(), 2);
    }

    #[test]
    fn prefixes_are_whole_names() {
        let path = Path::new("/ab/c/d");
        assert!(path.starts_with(path) && path.starts_with(Path::ROOT));
        assert!(!path.starts_with("/a".into()));
        assert_eq!(path.rebased("/ab".into(), "/x/y".into()), Some("/x/y/c/d".into()));
        assert_eq!(path.rebased("/x".into(), "/y".into()), None);
    }
}
