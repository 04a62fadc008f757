//! What USD makes of the nodes of a prim's index, where `openusd` makes something else of them.

use std::sync::Arc;

use openusd::pcp::{ArcType, LayerId, Node, PrimIndex};
use openusd::sdf::{LayerOffset, Path, Value};
use openusd::usd::Stage;

use crate::layer::SpecId;
use crate::library::LayerFile;
use crate::time::TimeMap;

/// A stage, and the layers that its skeletons stand for.
pub struct Layers<'a> {
    pub stage: &'a Stage,
    pub file: &'a dyn Fn(LayerId) -> Option<Arc<LayerFile>>,
}

impl Layers<'_> {
    /// A node's layers, strongest first, each with its offset in their stack.
    pub fn of(&self, node: &Node) -> impl Iterator<Item = (Arc<LayerFile>, TimeMap)> {
        let stack = self.stage.node_layer_stack(node).into_iter();
        stack.filter_map(|(id, offset)| Some(((self.file)(id)?, time_map(offset))))
    }

    /// Those of them that have a spec at `path`, each with that too.
    pub fn specs(
        &self,
        node: &Node,
        path: &str,
    ) -> impl Iterator<Item = (Arc<LayerFile>, SpecId, TimeMap)> {
        self.of(node)
            .filter_map(|(file, offset)| file.layer.find(path).map(|spec| (file, spec, offset)))
    }

    /// From the time of a node's stack to the stage's.
    pub fn time(&self, index: &PrimIndex, node: &Node) -> TimeMap {
        let Some(parent) = node.parent().map(|id| index.node(id)) else { return TimeMap::IDENTITY };
        let origin = node.origin().map(|id| index.node(id));
        let is_same_site = |o: &&Node| (o.layer_id(), o.path()) == (node.layer_id(), node.path());
        let arc = time_map(node.map_to_parent().time_offset());
        let arc = match node.arc() {
            // It was moved to the root to make it weakest, and keeps the time of where it was.
            ArcType::Specialize if let Some(origin) = origin.filter(is_same_site) => {
                return self.time(index, origin);
            }
            ArcType::Reference | ArcType::Payload if arc != TimeMap::IDENTITY => {
                self.offset_of_internal_arc(node, parent).map_or(arc, |o| o.inverse().after(arc))
            }
            // A class runs in the time of the stack that it is found in.
            _ => TimeMap::IDENTITY,
        };
        self.time(index, parent).after(arc)
    }

    /// The offset of the layer that makes an arc within its own stack. The target's layers have
    /// their offsets too, so the arc must not add it.
    fn offset_of_internal_arc(&self, node: &Node, parent: &Node) -> Option<TimeMap> {
        if node.layer_id() != parent.layer_id() {
            return None;
        }
        let levels = levels_below_arc(node, parent);
        let source =
            std::iter::successors(Some(parent.path().clone()), Path::parent).nth(levels)?;
        let is_internal = |asset: &str, target: &Path| {
            asset.is_empty() && node.path().as_str().starts_with(target.as_str())
        };
        let has_it = |(_, arcs): &(_, Value)| match arcs {
            Value::ReferenceListOp(l) => l.iter().any(|r| is_internal(&r.asset_path, &r.prim_path)),
            Value::PayloadListOp(l) => l.iter().any(|p| is_internal(&p.asset_path, &p.prim_path)),
            _ => false,
        };
        self.specs(parent, source.as_str()).find_map(|(file, spec, offset)| {
            file.layer.spec(spec).fields.metadata().structure().any(has_it).then_some(offset)
        })
    }
}

/// Whether a node's arc starts at the prim itself, and not above it.
pub fn is_made_here(index: &PrimIndex, node: &Node) -> bool {
    node.parent().is_some_and(|parent| levels_below_arc(node, index.node(parent)) == 0)
}

/// How far above the prim a node's arc starts.
pub fn levels_below_arc(node: &Node, parent: &Node) -> usize {
    parent.path().prim_element_count().saturating_sub(node.namespace_depth().into())
}

/// The prim that a site is of, in whatever variant.
pub fn prim_path(path: &Path) -> primrow_scene::Path {
    match path.contains_prim_variant_selection() {
        true => path.strip_all_variant_selections().as_str().into(),
        false => path.as_str().into(),
    }
}

fn time_map(offset: LayerOffset) -> TimeMap {
    TimeMap::new(offset.offset, offset.scale)
}
