//! Several scenes as one.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::Mutex;

use super::push_replaced;
use crate::{Notice, Observer, Observers, Path, Prim, SceneIndex, SceneView, Token};

/// Several scenes as one. Where they share a path, the prim has the first type that isn't empty,
/// and the data of all, with earlier scenes winning.
pub struct Merging {
    inputs: Vec<Arc<dyn SceneIndex>>,
    /// Inputs change on their own threads; their notices pass one edit at a time.
    editing: Mutex<()>,
    observers: Observers,
}

impl Merging {
    /// Merges `inputs`, strongest first.
    pub fn new(inputs: Vec<Arc<dyn SceneIndex>>) -> Arc<Self> {
        let merging =
            Arc::new(Self { inputs, editing: Mutex::new(()), observers: Observers::default() });
        merging.inputs.iter().for_each(|input| input.observers().add(&merging));
        merging
    }
}

impl SceneIndex for Merging {
    fn view(&self) -> Box<dyn SceneView + '_> {
        Box::new(View(self.inputs.iter().map(|input| input.view()).collect()))
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

impl Observer for Merging {
    fn notify(&self, notices: &[Notice]) {
        let _editing = self.editing.lock();
        let view = self.view();
        let mut merged = Vec::new();
        for notice in notices {
            match notice {
                Notice::Added(prims) => {
                    let kind_at = |path| view.prim(path).map(|prim| prim.kind);
                    let retyped =
                        prims.iter().map(|&(path, own)| (path, kind_at(path).unwrap_or(own)));
                    merged.push(Notice::Added(retyped.collect()));
                }
                Notice::Dirtied { .. } => merged.push(notice.clone()),
                Notice::Removed(paths) => push_replaced(&*view, paths, &mut merged),
                Notice::Renamed(moves) => {
                    let ends: Vec<Path> = moves.iter().flat_map(|&(from, to)| [from, to]).collect();
                    push_replaced(&*view, &ends, &mut merged);
                }
            }
        }
        drop(view);
        self.observers.notify(&merged);
    }
}

struct View<'a>(Vec<Box<dyn SceneView + 'a>>);

impl SceneView for View<'_> {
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
