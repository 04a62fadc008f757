//! Scene indices that read other scene indices. They chain in any order.

mod dependency_forwarding;
mod flattening;
mod merging;
mod pruning;

pub use dependency_forwarding::DependencyForwarding;
pub use flattening::Flattening;
pub use merging::Merging;
pub use pruning::Pruning;

use crate::{Notice, Path, SceneView};

/// Says "these subtrees are gone", and then adds whatever `view` has there now.
fn push_replaced(view: &dyn SceneView, roots: &[Path], notices: &mut Vec<Notice>) {
    notices.push(Notice::Removed(roots.into()));
    notices.extend(Notice::subtrees_added(view, roots));
}
