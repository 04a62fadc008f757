//! Which of a file's animations play together, and what each node does then.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DMat4, Mat4};
use gltf::json::animation::Property;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Animation, Index, Node};

use super::document::{Document, Fault, Result};
use super::track::Track;

/// What of a node can be animated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    Translation,
    Rotation,
    Scale,
    Weights,
}

/// Tracks that play together, by node.
#[derive(Clone, Default)]
pub struct Clip {
    pub name: String,
    pub tracks: HashMap<(usize, Channel), Arc<Track>>,
}

impl Clip {
    /// A node's track, or else its value at rest.
    pub fn track(&self, document: &Document<'_>, node: usize, channel: Channel) -> Arc<Track> {
        let at_rest =
            || Arc::new(Track::constant(at_rest(document, &document.root.nodes[node], channel)));
        self.tracks.get(&(node, channel)).map_or_else(at_rest, Arc::clone)
    }
}

/// The choices of animation, of which the first plays by default.
///
/// Exporters write one animation for each object's action, and also one for each of a character's
/// moves. So the default plays each animation that moves nothing which an earlier one does.
pub fn clips(document: &Document<'_>) -> Result<Vec<Clip>> {
    let animations = document.root.animations.iter().enumerate();
    let mut clips: Vec<_> =
        animations.map(|(index, it)| clip(document, index, it)).collect::<Result<_>>()?;
    let mut together = Clip { name: "default".into(), ..Clip::default() };
    for clip in &clips {
        if !clip.tracks.keys().any(|key| together.tracks.contains_key(key)) {
            together.tracks.extend(clip.tracks.clone());
        }
    }
    if clips.first().is_none_or(|first| first.tracks.len() < together.tracks.len()) {
        clips.insert(0, together);
    }
    Ok(clips)
}

fn clip(document: &Document<'_>, index: usize, animation: &Animation) -> Result<Clip> {
    let name = animation.name.clone().unwrap_or_else(|| format!("animation{index}"));
    let mut clip = Clip { name, ..Clip::default() };
    for channel in &animation.channels {
        let node: Index<Node> = channel.target.node;
        let (kind, width) = match channel.target.path {
            Valid(Property::Translation) => (Channel::Translation, 3),
            Valid(Property::Rotation) => (Channel::Rotation, 4),
            Valid(Property::Scale) => (Channel::Scale, 3),
            Valid(Property::MorphTargetWeights) => {
                (Channel::Weights, morph_count(document, document.get("node", node)?))
            }
            // It belongs to an extension, which is warned of.
            _ => continue,
        };
        let sampler = animation.samplers.get(channel.sampler.value());
        let sampler =
            sampler.ok_or(Fault::Part("animation", index, "lacks a sampler that it uses"))?;
        if width > 0 {
            let track = Track::read(document, sampler, width, kind == Channel::Rotation)?;
            clip.tracks.insert((node.value(), kind), track.into());
        }
    }
    Ok(clip)
}

/// The number of morph targets of a node's mesh.
pub fn morph_count(document: &Document<'_>, node: &Node) -> usize {
    let count = || Some(document.root.get(node.mesh?)?.primitives.first()?.targets.as_ref()?.len());
    count().unwrap_or(0)
}

fn at_rest(document: &Document<'_>, node: &Node, channel: Channel) -> Vec<f64> {
    let widen = |numbers: &[f32]| Vec::from_iter(numbers.iter().copied().map(f64::from));
    let matrix = node.matrix.map(|it| Mat4::from_cols_array(&it).as_dmat4());
    match (channel, matrix.as_ref().map(DMat4::to_scale_rotation_translation)) {
        (Channel::Translation, Some((_, _, translation))) => translation.to_array().into(),
        (Channel::Rotation, Some((_, rotation, _))) => rotation.to_array().into(),
        (Channel::Scale, Some((scale, _, _))) => scale.to_array().into(),
        (Channel::Translation, None) => widen(&node.translation.unwrap_or_default()),
        (Channel::Rotation, None) => widen(&node.rotation.unwrap_or_default().0),
        (Channel::Scale, None) => widen(&node.scale.unwrap_or([1.0; 3])),
        (Channel::Weights, _) => {
            let of_mesh = || document.root.get(node.mesh?)?.weights.as_deref();
            let mut weights = widen(node.weights.as_deref().or_else(of_mesh).unwrap_or_default());
            weights.resize(morph_count(document, node), 0.0);
            weights
        }
    }
}
