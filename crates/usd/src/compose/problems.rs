//! What is wrong with a stage's arcs, in words for the user.

use openusd::pcp::{self, Node};
use primrow_scene::Path;

use crate::error::printable;
use crate::gaps::nodes::{is_made_here, prim_path};

/// Whether a node is a reference made at this very prim that finds nothing.
pub fn leads_nowhere(index: &pcp::PrimIndex, node: &Node) -> bool {
    fn finds_specs(index: &pcp::PrimIndex, node: &Node) -> bool {
        node.has_specs() || node.children().iter().any(|&id| finds_specs(index, index.node(id)))
    }
    node.arc() == pcp::ArcType::Reference && !finds_specs(index, node) && is_made_here(index, node)
}

/// Where an error of composition lies, and what to tell of it.
pub fn problem(error: &pcp::Error) -> (Path, String) {
    use pcp::Error as E;
    let arc_name = |arc: &pcp::ArcType| format!("{arc:?}").to_lowercase();
    // The reason is one of this crate's errors, after the stage's own context.
    let (path, message) = match error {
        E::ArcCycle(cycle) => (
            prim_path(&cycle.composing),
            "its references, payloads or inherits form a cycle, which is cut; remove one".into(),
        ),
        E::SublayerCycle { root_layer, seen_layer } => (
            Path::ROOT,
            format!(
                "the sublayer {seen_layer} of {root_layer} forms a cycle, which is cut; remove it"
            ),
        ),
        E::UnresolvedLayer { asset_path, arc, introduced_by, site_path } => (
            prim_path(site_path),
            format!(
                "the {} {asset_path} in {introduced_by} is missing; check the path",
                arc_name(arc)
            ),
        ),
        E::UnresolvedSublayer { asset_path, introduced_by } => (
            Path::ROOT,
            format!("the sublayer {asset_path} of {introduced_by} is missing; check the path"),
        ),
        E::MalformedLayer { arc, site_path, reason, .. } => {
            (prim_path(site_path), format!("a {} is left out: {reason}", arc_name(arc)))
        }
        E::MalformedSublayer { reason, .. } => {
            (Path::ROOT, format!("a sublayer is left out: {reason}"))
        }
        E::UnresolvedPrimPath { arc, target_layer, prim_path: target, site_path, .. } => (
            prim_path(site_path),
            format!("a {} is left out: {target_layer} has no prim {target}", arc_name(arc)),
        ),
        E::MissingDefaultPrim { layer_id, arc, site_path }
        | E::InvalidDefaultPrim { layer_id, arc, site_path } => (
            prim_path(site_path),
            format!("a {} is left out: {layer_id} has no defaultPrim; name a prim", arc_name(arc)),
        ),
        E::InvalidPrimPath { site_path, .. } | E::InvalidExpression { site_path, .. } => {
            (prim_path(site_path), error.to_string())
        }
        _ => (Path::ROOT, error.to_string()),
    };
    (path, printable(&message))
}
