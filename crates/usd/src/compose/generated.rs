//! Prims that no file has, made from layers without arcs.

use std::sync::Arc;

use primrow_scene::Path;
use smallvec::smallvec;

use super::mapping::Mapping;
use super::{Composed, Opinion, Site, Variables};
use crate::library::LayerFile;
use crate::time::TimeMap;

impl Composed {
    /// A prim at `path` whose children are the root prims of `layers`.
    pub fn holding(path: Path, layers: impl IntoIterator<Item = LayerFile>) -> Self {
        let root_prims = |file: LayerFile| {
            let spec = file.layer.root();
            let site = Site {
                file: Arc::new(file),
                time: TimeMap::IDENTITY,
                variables: Variables::default(),
                paths: Mapping::new([(Path::ROOT, path)]),
                is_clips: false,
            };
            Self::from_spec(path, Opinion { site: Arc::new(site), spec }).children
        };
        Self {
            path,
            children: layers.into_iter().flat_map(root_prims).collect(),
            ..Self::default()
        }
    }

    fn from_spec(path: Path, opinion: Opinion) -> Self {
        let child = |&spec| {
            let opinion = Opinion { site: opinion.site.clone(), spec };
            Arc::new(Self::from_spec(path.child(opinion.spec().name), opinion))
        };
        Self {
            path,
            kind: opinion.spec().fields.type_name,
            is_active: true,
            is_defined: true,
            children: opinion.layer().children(opinion.spec).iter().map(child).collect(),
            opinions: smallvec![opinion],
            ..Self::default()
        }
    }
}
