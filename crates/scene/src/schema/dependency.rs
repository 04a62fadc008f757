//! What a prim's data depends on, for [`DependencyForwarding`](crate::filter::DependencyForwarding).

use crate::{Array, Container, Locator, Path, Token};

schema! {
    fields {
        /// The prim's dependencies.
        DEPENDENCIES: Vec<Container> = "dependencies";

        /// In a dependency: the prim that is depended on.
        SOURCE_PATH: Path = "sourcePath";
        /// In a dependency: the locator, on that prim, that is depended on.
        SOURCE_LOCATOR: Array<Token> = "sourceLocator";
        /// In a dependency: the locator, on this prim, that changes with it.
        AFFECTED_LOCATOR: Array<Token> = "affectedLocator";
    }
}

/// Says that `affected` changes whenever `source` of the prim at `path` does.
pub fn dependency(
    path: Path,
    source: impl Into<Locator>,
    affected: impl Into<Locator>,
) -> Container {
    Container::default()
        .with(SOURCE_PATH, path)
        .with(SOURCE_LOCATOR, source.into().names())
        .with(AFFECTED_LOCATOR, affected.into().names())
}
