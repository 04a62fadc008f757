//! The nodes of a file's scene, as a tree of prims.

use gltf::json::{Index, Node};
use primrow_scene::Path;

use super::document::{Document, Fault, Result};
use crate::layer::import::budget::DEPTH;
use crate::layer::import::draft::Draft;

#[derive(Clone, Copy)]
pub struct Placed {
    pub path: Path,
    pub parent: Option<usize>,
}

pub struct Hierarchy {
    /// For each node of the file; none if the scene lacks it.
    pub nodes: Vec<Option<Placed>>,
    /// The scene's nodes, parents first.
    pub order: Vec<usize>,
}

impl Hierarchy {
    /// Defines a prim beneath `root` for each node of the default scene, or else of the first.
    pub fn define(document: &Document<'_>, root: Path, draft: &mut Draft) -> Result<Self> {
        let scenes = &document.root.scenes;
        let chosen = document.root.scene.map(|it| document.get("scene", it)).transpose()?;
        let roots = chosen.or(scenes.first()).map_or(&[][..], |scene| &scene.nodes);
        match scenes.len() {
            0 => draft.warn("it has no scene, so nothing is drawn"),
            1 => {}
            _ => draft.warn("only the default one of its scenes is read"),
        }

        let mut hierarchy =
            Self { nodes: vec![None; document.root.nodes.len()], order: Vec::new() };
        let mut pending: Vec<(Index<Node>, _, _)> =
            roots.iter().rev().map(|&it| (it, root, None)).collect();
        while let Some((index, above, parent)) = pending.pop() {
            let node = document.get("node", index)?;
            let index = index.value();
            if hierarchy.nodes[index].is_some() {
                return Err(Fault::Part("node", index, "has two parents, or lies beneath itself"));
            }
            if above.depth() > DEPTH {
                return Err(Fault::Part("node", index, "is nested over 256 deep"));
            }
            let name = node.name.clone().unwrap_or_else(|| format!("node{index}"));
            let path = draft.define(above, &name, "Xform");
            hierarchy.nodes[index] = Some(Placed { path, parent });
            hierarchy.order.push(index);
            pending.extend(node.children.iter().flatten().rev().map(|&it| (it, path, Some(index))));
        }
        Ok(hierarchy)
    }
}
