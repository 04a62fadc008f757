//! Data sources by name.

use std::fmt;
use std::sync::Arc;

use crate::{DataSource, Field, FromSource, Locator, LocatorSet, Token};

/// Data sources by name. It is immutable and shared: an edit copies only the way down to the leaf.
#[derive(Clone, Default)]
pub struct Container(Arc<[(Token, DataSource)]>);

impl Container {
    /// The source called `name`.
    #[inline]
    pub fn child(&self, name: Token) -> Option<&DataSource> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    /// The source at `locator`.
    #[inline]
    pub fn source(&self, locator: impl Into<Locator>) -> Option<&DataSource> {
        let (&last, way) = locator.into().names().split_last()?;
        way.iter().try_fold(self, |inner, &name| inner.child(name)?.as_container())?.child(last)
    }

    /// The container at `locator`.
    #[inline]
    pub fn container(&self, locator: impl Into<Locator>) -> Option<&Container> {
        self.source(locator)?.as_container()
    }

    /// The current value of `field`, if it is there and has the field's type.
    #[inline]
    pub fn get<T: FromSource>(&self, field: Field<T>) -> Option<T> {
        self.get_at(field, 0.0)
    }

    /// The value of `field`, `offset` time codes from now.
    #[inline]
    pub fn get_at<T: FromSource>(&self, field: Field<T>, offset: f64) -> Option<T> {
        self.source(field)?.get_at(offset)
    }

    /// The names and their sources.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Token, &DataSource)> {
        self.0.iter().map(|(name, source)| (*name, source))
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether both are clones of one container, which is quicker to know than equality.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A copy with `field` set.
    #[must_use]
    pub fn with<T: Into<DataSource>>(&self, field: Field<T>, value: impl Into<T>) -> Self {
        self.with_source(field, value.into())
    }

    /// A copy with `source` at `locator`, and containers on the way there.
    #[must_use]
    pub fn with_source(&self, locator: impl Into<Locator>, source: impl Into<DataSource>) -> Self {
        self.replaced(locator.into().names(), Some(source.into()))
    }

    /// A copy with nothing at `locator`.
    #[must_use]
    pub fn without(&self, locator: impl Into<Locator>) -> Self {
        self.replaced(locator.into().names(), None)
    }

    /// This container with all that it lacks, at any depth, taken from `weaker`.
    #[must_use]
    pub fn over(&self, weaker: &Self) -> Self {
        let own = self.iter().map(|(name, source)| match (source, weaker.child(name)) {
            (DataSource::Container(strong), Some(DataSource::Container(weak))) => {
                (name, strong.over(weak).into())
            }
            _ => (name, source.clone()),
        });
        let missing = weaker.0.iter().filter(|entry| self.child(entry.0).is_none());
        own.chain(missing.cloned()).collect()
    }

    /// The locators at which the two differ.
    pub fn differences(&self, other: &Self) -> LocatorSet {
        let mut found = LocatorSet::default();
        self.find_differences(other, &mut Vec::new(), &mut found);
        found
    }

    fn find_differences(&self, other: &Self, way: &mut Vec<Token>, found: &mut LocatorSet) {
        if self.is(other) {
            return;
        }
        let only_other = other.iter().filter(|&(name, _)| self.child(name).is_none());
        for (name, _) in self.iter().chain(only_other) {
            way.push(name);
            match (self.child(name), other.child(name)) {
                (Some(DataSource::Container(a)), Some(DataSource::Container(b))) => {
                    a.find_differences(b, way, found);
                }
                (a, b) if a == b => {}
                _ => found.insert(Locator::from_names(way)),
            }
            way.pop();
        }
    }

    fn replaced(&self, names: &[Token], source: Option<DataSource>) -> Self {
        let Some((&name, rest)) = names.split_first() else {
            return source.and_then(|source| source.get_at(0.0)).unwrap_or_default();
        };
        let source = match (rest, self.child(name).and_then(DataSource::as_container)) {
            ([], _) => source,
            (_, Some(inner)) => Some(inner.replaced(rest, source).into()),
            (_, None) if source.is_none() => return self.clone(),
            (_, None) => Some(Self::default().replaced(rest, source).into()),
        };
        let place = self.0.iter().position(|entry| entry.0 == name).unwrap_or(self.0.len());
        let before = &self.0[..place];
        let after = self.0.get(place + 1..).unwrap_or_default();
        let entry = source.map(|source| (name, source));
        before.iter().cloned().chain(entry).chain(after.iter().cloned()).collect()
    }
}

/// Each name should come once.
impl FromIterator<(Token, DataSource)> for Container {
    fn from_iter<I: IntoIterator<Item = (Token, DataSource)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

/// The order of the names plays no part.
impl PartialEq for Container {
    fn eq(&self, other: &Self) -> bool {
        let is_shared = |(name, source)| other.child(name) == Some(source);
        self.is(other) || (self.0.len() == other.0.len() && self.iter().all(is_shared))
    }
}

impl fmt::Debug for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(entries: &[(&str, i64)]) -> Container {
        entries.iter().fold(Container::default(), |all, &(at, n)| all.with_source(at, n))
    }

    #[test]
    fn overlaying_reaches_into_containers() {
        let merged = numbers(&[("a/x", 1), ("b", 2)]).over(&numbers(&[("a/x", 3), ("a/y", 4)]));
        assert_eq!(merged, numbers(&[("b", 2), ("a/y", 4), ("a/x", 1)]));
    }

    #[test]
    fn differences_name_the_deepest_locators() {
        let before = numbers(&[("a/x", 1), ("a/y", 2), ("b/z", 3)]);
        let after = before.with_source("a/y", 5_i64).without("b").with_source("c", 1_i64);
        assert_eq!(before.differences(&after), ["a/y", "b", "c"].into());
        assert!(before.differences(&before.without("c/d")).is_empty());
    }

    #[test]
    fn a_field_of_another_type_reads_as_absent() {
        let data = numbers(&[("n", 3)]);
        assert_eq!(data.get(Field::<f64>::new("n")), Some(3.0));
        assert_eq!(data.get(Field::<Token>::new("n")), None);
    }
}
