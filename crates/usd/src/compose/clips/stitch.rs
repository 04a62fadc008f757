//! Joins a set's clips into one layer.

use std::sync::Arc;

use primrow_scene::Token;

use super::definition::Definition;
use super::timing::Timing;
use crate::file::Location;
use crate::layer::{Builder, Datum, Layer, PrimFields, Property, SpecId};
use crate::library::{LayerFile, Library};
use crate::limits;
use crate::time::{Samples, Signal, TimeMap, grouped};

/// A prim in a clip or in the manifest, if it is there.
type Place<'a> = Option<(&'a Layer, SpecId)>;

/// A layer whose root stands for the prim that has the set; `None` if the set gives no values.
pub fn stitch(
    library: &Library,
    anchor: &Location,
    set: &Definition,
    faults: &mut Vec<String>,
) -> Option<LayerFile> {
    let mut read = |asset: &str| library.find_layer(anchor, asset).map_err(|f| faults.push(f)).ok();
    let exists =
        |clip: usize| !set.is_template || library.find(anchor, &set.assets[clip]).is_some();
    let active = set.active.iter().filter(|entry| exists(entry.1));
    let (starts, files): (Vec<f64>, Vec<Option<Arc<LayerFile>>>) =
        active.map(|&(time, clip)| (time, read(&set.assets[clip]))).unzip();
    let manifest = set.manifest.as_deref().and_then(read);
    if set.is_template && files.is_empty() {
        faults.push(format!("there is no file such as {}; check the path", set.assets[0]));
    }
    let location = files.iter().flatten().next()?.location.clone();

    fn place<'a>(file: &'a Option<Arc<LayerFile>>, prim: &str) -> Place<'a> {
        file.as_ref().and_then(|file| Some((&*file.layer, file.layer.find(prim)?)))
    }
    let mut stitcher = Stitcher {
        starts,
        timing: Timing::new(set.times.clone()),
        bridges_gaps: set.bridges_gaps,
        has_manifest: manifest.is_some(),
        builder: Builder::default(),
        room: limits::CLIP_SAMPLES,
    };
    let clips: Vec<Place<'_>> = files.iter().map(|file| place(file, &set.prim)).collect();
    stitcher.prim(Token::EMPTY, &clips, place(&manifest, &set.prim));
    if stitcher.room == 0 {
        faults.push(format!("it has more than {} samples, and is ignored", limits::CLIP_SAMPLES));
        return None;
    }
    Some(LayerFile::in_memory(stitcher.builder.finish(), location))
}

struct Stitcher {
    /// When each clip becomes active. The first is active before that too.
    starts: Vec<f64>,
    timing: Timing,
    bridges_gaps: bool,
    has_manifest: bool,
    builder: Builder,
    /// The samples that may still be made.
    room: usize,
}

impl Stitcher {
    fn prim(&mut self, name: Token, clips: &[Place<'_>], manifest: Place<'_>) {
        // A manifest says which attributes there are. Without one, all that have samples count.
        let lists = if self.has_manifest { std::slice::from_ref(&manifest) } else { clips };
        let lists = || lists.iter().flatten();
        let has_manifest = self.has_manifest;
        let attributes = lists().flat_map(|&(layer, id)| layer.properties(id));
        let attributes = attributes.filter(|(_, spec)| has_manifest || sampled(spec).is_some());
        let children = lists().flat_map(|&(layer, id)| {
            layer.children(id).iter().map(move |&child| (layer.spec(child).name, ()))
        });

        self.builder.open(name, PrimFields::default());
        for (name, specs) in grouped(attributes) {
            let fallback = match &specs[0].value {
                Some(Signal::Constant(default)) if has_manifest => Some(default),
                _ => None,
            };
            if let Some(signal) = self.attribute(name, clips, fallback) {
                let property = self.builder.store(Property::with_value(signal));
                self.builder.attach(name, property);
            }
        }
        for (name, _) in grouped(children) {
            let inner: Vec<Place<'_>> = clips.iter().map(|&clip| child(clip, name)).collect();
            self.prim(name, &inner, child(manifest, name));
        }
        self.builder.close(0);
    }

    fn attribute(
        &mut self,
        name: Token,
        clips: &[Place<'_>],
        fallback: Option<&Datum>,
    ) -> Option<Signal> {
        let mut samples = Vec::new();
        for (index, (clip, &start)) in clips.iter().zip(&self.starts).enumerate() {
            let from = if index == 0 { f64::NEG_INFINITY } else { start };
            let until = self.starts.get(index + 1).copied().unwrap_or(f64::INFINITY);
            let missing = Signal::Constant(fallback.cloned().unwrap_or(Datum::Block));
            let signal = match clip.and_then(|(layer, id)| sampled(layer.property(id, name)?)) {
                Some(signal) => signal,
                None if self.bridges_gaps && fallback.is_none() => continue,
                None => &missing,
            };
            let room = self.room - samples.len();
            samples.extend(self.timing.samples(signal, start, from..until).take(room));
        }
        self.room -= samples.len();
        let (times, values): (Vec<f64>, Vec<Datum>) = samples.into_iter().unzip();
        Some(Signal::Sampled(Samples::new(times.into(), values)?, TimeMap::IDENTITY))
    }
}

fn child(place: Place<'_>, name: Token) -> Place<'_> {
    place.and_then(|(layer, id)| Some((layer, layer.child(id, name)?)))
}

/// A clip's defaults are never read.
fn sampled(property: &Property) -> Option<&Signal> {
    property.value.as_ref().filter(|value| matches!(value, Signal::Sampled(..)))
}
