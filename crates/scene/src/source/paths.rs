//! The paths that data holds.

use smallvec::SmallVec;

use super::{Container, DataSource};
use crate::{Array, Path, Value};

impl Container {
    /// A copy with `map` applied to each relationship's targets, at any depth. All else is shared.
    /// [Sampled](crate::Sampled) leaves are left as they are.
    #[must_use]
    pub fn map_paths(&self, map: impl Fn(Path) -> Path) -> Self {
        mapped_container(self, &map).unwrap_or_else(|| self.clone())
    }
}

/// Like all that follow, it gives none if nothing changes.
fn mapped_container(data: &Container, map: &dyn Fn(Path) -> Path) -> Option<Container> {
    let sources = mapped_all(data.iter().map(|entry| entry.1), map)?;
    Some(data.iter().map(|entry| entry.0).zip(sources).collect())
}

fn mapped_all<'a>(
    sources: impl Iterator<Item = &'a DataSource>,
    map: &dyn Fn(Path) -> Path,
) -> Option<Vec<DataSource>> {
    // Most data holds no path, and is passed over with no allocation.
    let pairs: SmallVec<[_; 16]> = sources.map(|old| (old, mapped(old, map))).collect();
    let is_changed = pairs.iter().any(|pair| pair.1.is_some());
    let latest = |(old, new): (&DataSource, Option<_>)| new.unwrap_or_else(|| old.clone());
    is_changed.then(|| pairs.into_iter().map(latest).collect())
}

fn mapped(source: &DataSource, map: &dyn Fn(Path) -> Path) -> Option<DataSource> {
    match source {
        &DataSource::Value(Value::Path(old)) => {
            Some(map(old)).filter(|&new| new != old).map(Into::into)
        }
        DataSource::Value(Value::Paths(old)) => {
            let new: Array<Path> = old.iter().map(|&path| map(path)).collect();
            (new != *old).then(|| new.into())
        }
        DataSource::Container(inner) => mapped_container(inner, map).map(Into::into),
        DataSource::Vector(all) => {
            mapped_all(all.iter(), map).map(|it| DataSource::Vector(it.into()))
        }
        DataSource::Value(_) | DataSource::Sampled(_) => None,
    }
}
