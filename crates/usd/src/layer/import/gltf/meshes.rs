//! Puts each node's mesh beneath it, with its materials, its skin and its morph targets.

use std::rc::Rc;

use foldhash::HashMap;
use glam::Vec3;
use gltf::json::{Index, Mesh};
use primrow_scene::Path;

use super::animation::morph_count;
use super::document::{Document, Result};
use super::hierarchy::Hierarchy;
use super::material::{Fields, Materials};
use super::primitive::Shape;
use super::skeleton::{Morphs, Skeleton};
use crate::layer::import::budget::ITEM_BYTES;
use crate::layer::import::draft::Draft;
use crate::layer::list::Edit;

/// A primitive with its material, and whether that is double-sided.
type Part = (Shape, Option<(Path, bool)>);

pub struct Meshes<'a> {
    document: &'a Document<'a>,
    hierarchy: &'a Hierarchy,
    root: Path,
    materials: Materials<'a>,
    parts: HashMap<usize, Rc<[Part]>>,
    /// By skin. Morph targets take their weights from a skeleton, so a node with any has its own.
    pub skeletons: HashMap<(Option<usize>, Morphs), Skeleton>,
}

impl<'a> Meshes<'a> {
    pub fn new(
        document: &'a Document<'a>,
        hierarchy: &'a Hierarchy,
        root: Path,
        draft: &mut Draft,
    ) -> Self {
        let materials = Materials::new(document, draft.define(root, "Materials", "Scope"));
        Self {
            document,
            hierarchy,
            root,
            materials,
            parts: HashMap::default(),
            skeletons: HashMap::default(),
        }
    }

    /// Defines a prim for each primitive of the node at `path`.
    pub fn define(&mut self, index: usize, path: Path, draft: &mut Draft) -> Result<()> {
        let document = self.document;
        let node = &document.root.nodes[index];
        let Some(mesh) = node.mesh else { return Ok(()) };
        let name = document.get("mesh", mesh)?.name.as_deref().unwrap_or("Mesh");
        let parts = self.parts(mesh, draft)?;

        let morphs = Some((index, morph_count(document, node))).filter(|it| it.1 > 0);
        let key = (node.skin.map(|skin| skin.value()), morphs);
        if key != (None, None) && !self.skeletons.contains_key(&key) {
            let skeleton =
                Skeleton::define(document, self.hierarchy, node.skin, morphs, self.root, draft)?;
            self.skeletons.insert(key, skeleton);
        }

        for (shape, material) in parts.iter() {
            document.budget.spend(8 + 2 * shape.morphs.len(), ITEM_BYTES)?;
            let prim = draft.define(path, name, shape.kind);
            let spec = draft.spec(prim);
            let schemas = vec!["MaterialBindingAPI".into(), "SkelBindingAPI".into()];
            spec.metadata.api_schemas.push(Edit::Set, schemas);
            shape.write(node.skin.is_some(), spec);
            if let Some((material, is_double_sided)) = *material {
                spec.relationship("material:binding", &[material]);
                spec.set("doubleSided", is_double_sided);
            }
            if let Some(skeleton) = self.skeletons.get(&key) {
                bind(shape, prim, skeleton, draft);
            }
        }
        Ok(())
    }

    fn parts(&mut self, index: Index<Mesh>, draft: &mut Draft) -> Result<Rc<[Part]>> {
        if let Some(known) = self.parts.get(&index.value()) {
            return Ok(known.clone());
        }
        let document = self.document;
        let mut parts = Vec::new();
        for primitive in &document.get("mesh", index)?.primitives {
            let fields = primitive.material.map(|it| Fields::material(document, it)).transpose()?;
            let tint = fields.as_ref().map_or(Vec3::ONE, |it| it.base_color().truncate());
            let Some(shape) = Shape::read(document, index.value(), primitive, tint)? else {
                draft.warn(format_args!(
                    "a primitive of mesh {index} has no positions, and is left out"
                ));
                continue;
            };
            let material =
                primitive.material.map(|it| self.materials.get(it, shape.has_colors, draft));
            let is_double_sided = fields.is_some_and(|it| it.0["doubleSided"] == true);
            parts.push((shape, material.transpose()?.map(|path| (path, is_double_sided))));
        }
        Ok(self.parts.entry(index.value()).or_insert(parts.into()).clone())
    }
}

fn bind(shape: &Shape, prim: Path, skeleton: &Skeleton, draft: &mut Draft) {
    let mut targets = Vec::new();
    for (offsets, name) in shape.morphs.iter().zip(skeleton.blend_shapes.iter()) {
        let target = draft.define(prim, name.as_str(), "BlendShape");
        draft.spec(target).set("offsets", offsets.clone());
        targets.push(target);
    }
    let spec = draft.spec(prim);
    spec.relationship("skel:skeleton", &[skeleton.path]);
    spec.set("skel:joints", skeleton.skin_joints.clone());
    spec.set("skel:blendShapes", skeleton.blend_shapes[..targets.len()].to_vec());
    spec.relationship("skel:blendShapeTargets", &targets);
}
