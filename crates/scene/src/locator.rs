//! Names for the parts of a prim's data.

use std::fmt;
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::Token;
use crate::interner::Interner;

/// The way from a container down to one of its data sources, such as `primvars/points`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Locator(pub(crate) &'static [Token]);

static LOCATORS: LazyLock<Interner<Box<[Token]>>> = LazyLock::new(Interner::new);

impl Locator {
    /// The locator of the whole container.
    pub const ALL: Self = Self(&[]);

    /// The locator with the names between the slashes of `text`.
    pub fn new(text: &str) -> Self {
        let names = text.split('/').filter(|name| !name.is_empty());
        Self::from_names(&names.map(Token::new).collect::<SmallVec<[Token; 8]>>())
    }

    /// The locator with these names, outermost first.
    pub fn from_names(names: &[Token]) -> Self {
        Self(LOCATORS.get(LOCATORS.intern(names, |entry| **entry == *names, || names.into())))
    }

    /// The locator of the source called `name` inside this one.
    pub fn child(self, name: impl Into<Token>) -> Self {
        let mut names = SmallVec::<[Token; 8]>::from_slice(self.0);
        names.push(name.into());
        Self::from_names(&names)
    }

    /// The names, outermost first.
    pub fn names(self) -> &'static [Token] {
        self.0
    }

    /// Whether `other` is this or lies inside it: `primvars` covers `primvars/points`.
    pub fn covers(self, other: Self) -> bool {
        other.0.starts_with(self.0)
    }

    /// Whether either covers the other.
    pub fn intersects(self, other: Self) -> bool {
        self.0.iter().zip(other.0).all(|(a, b)| a == b)
    }
}

impl From<&str> for Locator {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|name| name.as_str()).collect::<Vec<_>>().join("/"))
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}

/// A set of locators in which none covers another. Sets that cover the same data are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LocatorSet(SmallVec<[Locator; 2]>);

impl LocatorSet {
    /// Adds a locator, in place of those that it covers.
    pub fn insert(&mut self, locator: impl Into<Locator>) {
        let locator = locator.into();
        if self.covers(locator) {
            return;
        }
        self.0.retain(|member| !locator.covers(*member));

        let ids = |locator: Locator| locator.0.iter().map(|name| name.id());
        let place = self.0.partition_point(|&member| ids(member).lt(ids(locator)));
        self.0.insert(place, locator);
    }

    /// Whether a member covers `locator`.
    pub fn covers(&self, locator: impl Into<Locator>) -> bool {
        let locator = locator.into();
        self.iter().any(|member| member.covers(locator))
    }

    /// Whether a change to this set touches any of the data at `locator`.
    pub fn intersects(&self, locator: impl Into<Locator>) -> bool {
        let locator = locator.into();
        self.iter().any(|member| member.intersects(locator))
    }

    /// Whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The members.
    pub fn iter(&self) -> impl Iterator<Item = Locator> {
        self.0.iter().copied()
    }
}

impl<L: Into<Locator>> Extend<L> for LocatorSet {
    fn extend<I: IntoIterator<Item = L>>(&mut self, locators: I) {
        locators.into_iter().for_each(|locator| self.insert(locator));
    }
}

impl<L: Into<Locator>> FromIterator<L> for LocatorSet {
    fn from_iter<I: IntoIterator<Item = L>>(locators: I) -> Self {
        let mut set = Self::default();
        set.extend(locators);
        set
    }
}

impl<L: Into<Locator>, const N: usize> From<[L; N]> for LocatorSet {
    fn from(locators: [L; N]) -> Self {
        locators.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_keeps_only_the_outermost_locators() {
        let set = LocatorSet::from(["primvars/points", "xform", "primvars", "primvars/st"]);
        assert_eq!(set, ["xform", "primvars"].into());
    }

    #[test]
    fn covering_runs_one_way_and_intersecting_both() {
        let set = LocatorSet::from(["primvars/points"]);
        assert!(set.covers("primvars/points/value") && !set.covers("primvars"));
        assert!(set.intersects("primvars") && set.intersects(Locator::ALL));
        assert!(!set.intersects("primvars/normals"));
    }
}
