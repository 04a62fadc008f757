//! Skins and morph targets as UsdSkel.

use foldhash::HashMap;
use glam::{DMat4, DVec3, Quat, Vec3};
use gltf::json::{Index, Skin};
use primrow_scene::{Array, Path, Token, Value};

use super::animation::{Channel, Clip};
use super::document::{Document, Fault, Result};
use super::hierarchy::Hierarchy;
use super::track::{rotation, signal};
use crate::datum::Datum;
use crate::hash::fingerprint;
use crate::layer::import::budget::ITEM_BYTES;
use crate::layer::import::draft::{Draft, Spec};
use crate::layer::list::Edit;

/// A skeleton in the scene's own space. It has a skin's joints and all nodes above them, so that
/// whatever moves a joint is in its animation.
pub struct Skeleton {
    pub path: Path,
    /// The prim of its animation.
    pub animation: Path,
    /// The skin's joints, in the order in which meshes count them.
    pub skin_joints: Array<Token>,
    /// The names of the blend shapes, and the node whose weights they take.
    pub blend_shapes: Array<Token>,
    morphed: Option<usize>,
    /// The node of each joint.
    nodes: Vec<usize>,
}

/// A node, and the number of its morph targets.
pub type Morphs = Option<(usize, usize)>;

impl Skeleton {
    pub fn define(
        document: &Document<'_>,
        hierarchy: &Hierarchy,
        skin: Option<Index<Skin>>,
        morphs: Morphs,
        parent: Path,
        draft: &mut Draft,
    ) -> Result<Self> {
        let mut nodes = Vec::new();
        let mut names = HashMap::<usize, Token>::default();
        let mut bind_transforms = HashMap::default();
        let mut skin_joints = Vec::new();
        if let Some(index) = skin {
            let fault = |what| Fault::Part("skin", index.value(), what);
            let skin = document.get("skin", index)?;
            let inverses =
                skin.inverse_bind_matrices.map(|it| document.numbers(it, &[16])).transpose()?;
            let mut inverses =
                inverses.iter().flat_map(|it| it.elements()).map(DMat4::from_cols_slice);
            for joint in skin.joints.iter().map(Index::value) {
                hierarchy
                    .nodes
                    .get(joint)
                    .copied()
                    .flatten()
                    .ok_or(fault("has a joint outside the scene"))?;
                let above = |&node: &usize| hierarchy.nodes[node]?.parent;
                let way = std::iter::successors(Some(joint), above)
                    .take_while(|it| !names.contains_key(it));
                for node in Vec::from_iter(way).into_iter().rev() {
                    document.budget.spend(1, ITEM_BYTES)?;
                    let name = above(&node)
                        .map_or(format!("n{node}"), |it| format!("{}/n{node}", names[&it]));
                    names.insert(node, Token::new(&name));
                    nodes.push(node);
                }
                let inverse = inverses.next().filter(|it| it.determinant().is_normal());
                bind_transforms.insert(joint, inverse.unwrap_or_default().inverse());
                skin_joints.push(names[&joint]);
            }
        }

        let path = draft.define(parent, "Skeleton", "Skeleton");
        let animation = draft.define(path, "Animation", "SkelAnimation");
        let joints = Array::from_iter(nodes.iter().map(|node| names[node]));
        let bound = nodes.iter().map(|node| bind_transforms.get(node).copied().unwrap_or_default());
        let spec = draft.spec(path);
        spec.metadata.api_schemas.push(Edit::Set, vec!["SkelBindingAPI".into()]);
        spec.relationship("skel:animationSource", &[animation]);
        spec.set("joints", joints.clone());
        spec.set("bindTransforms", Array::from_iter(bound));
        // The animation poses every joint, so these never show.
        spec.set("restTransforms", vec![DMat4::IDENTITY; nodes.len()]);

        let targets = 0..morphs.map_or(0, |(_, count)| count);
        let blend_shapes = Array::from_iter(targets.map(|it| Token::new(&format!("target{it}"))));
        draft.spec(animation).set("joints", joints);
        draft.spec(animation).set("blendShapes", blend_shapes.clone());
        let morphed = morphs.map(|(node, _)| node);
        Ok(Self { path, animation, skin_joints: skin_joints.into(), blend_shapes, morphed, nodes })
    }

    /// Writes what `clip` does into a `spec` of the animation. `id` tells that spec from all others.
    pub fn animate(
        &self,
        document: &Document<'_>,
        clip: &Clip,
        id: u64,
        spec: &mut Spec,
    ) -> Result<()> {
        document.budget.spend(self.nodes.len() + self.blend_shapes.len(), ITEM_BYTES)?;
        let mut set = |name, nodes: &[usize], channel, combine| {
            let tracks = nodes.iter().map(|&node| clip.track(document, node, channel));
            spec.signal(name, signal(fingerprint((id, name)), tracks.collect(), combine));
        };
        set("translations", &self.nodes, Channel::Translation, vectors);
        set("rotations", &self.nodes, Channel::Rotation, rotations);
        set("scales", &self.nodes, Channel::Scale, vectors);
        set("blendShapeWeights", self.morphed.as_slice(), Channel::Weights, weights);
        Ok(())
    }
}

fn vectors(values: &[Vec<f64>]) -> Datum {
    let all: Array<Vec3> = values.iter().map(|it| DVec3::from_slice(it).as_vec3()).collect();
    Datum::Value(all.into())
}

fn rotations(values: &[Vec<f64>]) -> Datum {
    let all: Array<Quat> = values.iter().map(|it| rotation(it).as_quat()).collect();
    Datum::Value(all.into())
}

fn weights(values: &[Vec<f64>]) -> Datum {
    Datum::Value(Value::Floats(values.iter().flatten().map(|&it| it as f32).collect()))
}
