//! Several views as one.

use std::borrow::Cow;
use std::ops::Deref;

use foldhash::HashSet;

use crate::{Path, Prim, SceneView, Token};

/// Views that are owned or borrowed, strongest first.
pub(super) struct View<V>(pub Vec<V>);

impl<V: Deref<Target: SceneView> + Sync> SceneView for View<V> {
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>> {
        let merged = self.0.iter().filter_map(|view| view.prim(path)).reduce(|strong, weak| {
            let kind = if strong.kind == Token::EMPTY { weak.kind } else { strong.kind };
            Cow::Owned(Prim { kind, data: strong.data.over(&weak.data) })
        });
        merged.or_else(|| (path == Path::ROOT).then(Cow::default))
    }

    fn children(&self, path: Path) -> Vec<Path> {
        let mut seen = HashSet::default();
        let all = self.0.iter().flat_map(|view| view.children(path));
        all.filter(|&child| seen.insert(child)).collect()
    }
}
