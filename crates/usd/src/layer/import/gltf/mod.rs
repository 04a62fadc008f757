//! glTF 2.0, as text or binary. Its scene lies beneath `/Scene`.
//!
//! A file with several animations has them as the choices of the variant set `animation` there.

mod accessor;
mod animation;
mod document;
mod hierarchy;
mod lighting;
mod material;
mod meshes;
mod primitive;
mod skeleton;
mod track;

use foldhash::HashSet;
use glam::{DVec3, Mat4};
use primrow_scene::{Path, Token};

use self::animation::{Channel, Clip};
use self::document::{Document, Fault, Result};
use self::hierarchy::Hierarchy;
use self::meshes::Meshes;
use self::track::{RATE, rotation, signal, union};
use super::budget::ITEM_BYTES;
use super::draft::{Draft, Spec, identifier};
use crate::Error;
use crate::datum::Datum;
use crate::hash::fingerprint;
use crate::layer::list::Edit;
use crate::layer::{Entry, Input, Layer, variant_name};

const VARIANT_SET: &str = "animation";

/// A node's transform: each op, and what makes its value from that of its channel.
type Op = (&'static str, Channel, fn(&[Vec<f64>]) -> Datum);

const OPS: [Op; 3] = [
    ("xformOp:translate", Channel::Translation, |it| Datum::Vector(DVec3::from_slice(&it[0]))),
    ("xformOp:orient", Channel::Rotation, |it| Datum::Rotation(rotation(&it[0]))),
    ("xformOp:scale", Channel::Scale, |it| Datum::Vector(DVec3::from_slice(&it[0]))),
];

pub fn read(input: &Input) -> std::result::Result<Layer, Error> {
    let bytes =
        input.blob.to_vec().map_err(|cause| Error::unreadable(input.name.clone(), cause))?;
    match Document::read(&bytes, input).and_then(|document| convert(&document)) {
        Ok(draft) => Ok(draft.finish(&input.name)),
        Err(fault @ Fault::Extension(_)) => Err(Error::unsupported(&input.name, fault)),
        Err(fault) => Err(Error::damaged(&input.name, "glTF", fault)),
    }
}

fn convert(document: &Document<'_>) -> Result<Draft> {
    let mut draft = Draft::default();
    for name in document.unread_extensions() {
        draft.warn(format_args!("the extension {name:.80} is left out"));
    }
    let root = draft.define(Path::ROOT, "Scene", "SkelRoot");
    let hierarchy = Hierarchy::define(document, root, &mut draft)?;
    let clips = animation::clips(document)?;
    let tracks = || clips.iter().flat_map(|clip| &clip.tracks);
    let moving =
        HashSet::from_iter(tracks().filter(|it| it.0.1 != Channel::Weights).map(|it| it.0.0));

    let mut meshes = Meshes::new(document, &hierarchy, root, &mut draft);
    let mut animated = Vec::new();
    for &index in &hierarchy.order {
        let Some(placed) = hierarchy.nodes[index] else { continue };
        let node = &document.root.nodes[index];
        let spec = draft.spec(placed.path);
        if moving.contains(&index) {
            animated.push((index, placed.path));
        } else if let Some(matrix) = &node.matrix {
            spec.set("xformOp:transform", Mat4::from_cols_array(matrix).as_dmat4());
            spec.set("xformOpOrder", vec![Token::new("xformOp:transform")]);
        } else {
            transform(document, &Clip::default(), index, 0, spec);
        }
        if let Some(camera) = node.camera {
            lighting::camera(document, camera, placed.path, &mut draft)?;
        }
        lighting::light(document, index, placed.path, &mut draft)?;
        meshes.define(index, placed.path, &mut draft)?;
    }

    // A prim's own opinions are stronger than its variants', so all that any clip moves is left to them.
    for (clip, holder) in clips.iter().zip(holders(&clips, root, &mut draft)) {
        let within = |path: Path| {
            document.budget.spend(path.depth() / 16 + 1, ITEM_BYTES)?;
            let path = path.rebased(root, holder).unwrap_or(path);
            Ok::<_, Fault>((fingerprint((document.input.version, path)), path))
        };
        for &(node, path) in &animated {
            let (id, path) = within(path)?;
            transform(document, clip, node, id, draft.spec(path));
        }
        for skeleton in meshes.skeletons.values() {
            let (id, path) = within(skeleton.animation)?;
            skeleton.animate(document, clip, id, draft.spec(path))?;
        }
    }

    if let Some([start, end]) = union(tracks().filter_map(|(_, track)| track.range())) {
        draft.setting("startTimeCode", start);
        draft.setting("endTimeCode", end);
    }
    draft.setting("timeCodesPerSecond", RATE);
    draft.setting("metersPerUnit", 1.0);
    draft.setting("upAxis", Token::new("Y"));
    draft.setting("defaultPrim", root.name());
    Ok(draft)
}

/// The spec that holds the opinions of each clip: a variant, or `root` if there is no choice.
fn holders(clips: &[Clip], root: Path, draft: &mut Draft) -> Vec<Path> {
    if clips.len() == 1 {
        return vec![root];
    }
    let mut taken = HashSet::default();
    let mut holders = Vec::new();
    for (index, clip) in clips.iter().enumerate() {
        let mut choice = identifier(&clip.name);
        while !taken.insert(choice.clone()) {
            choice = format!("{choice}_{index}");
        }
        if index == 0 {
            let metadata = &mut draft.spec(root).metadata;
            let selection = Entry::Datum(Datum::Value(Token::new(&choice).into()));
            metadata.variant_sets.push(Edit::Set, vec![VARIANT_SET.into()]);
            metadata.selections.0.push((VARIANT_SET.into(), selection));
        }
        draft.spec(*holders.push_mut(root.child(variant_name(VARIANT_SET, &choice))));
    }
    holders
}

fn transform(document: &Document<'_>, clip: &Clip, node: usize, id: u64, spec: &mut Spec) {
    for (name, channel, value) in OPS {
        let track = clip.track(document, node, channel);
        spec.signal(name, signal(fingerprint((id, name)), vec![track], value));
    }
    spec.set("xformOpOrder", Vec::from_iter(OPS.map(|op| Token::new(op.0))));
}
