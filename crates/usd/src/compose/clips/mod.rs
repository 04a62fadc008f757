//! Value clips. Each set becomes one layer, which has its say just after the layer that names the
//! clips. Its attributes are [tracks](track), which open a clip only when it is active.

mod definition;
mod track;

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;
use primrow_scene::{Path, Token};

use self::definition::Definition;
use self::track::{ClipSet, Track};
use super::index::Index;
use super::{Arcs, Opinion, Site};
use crate::datum::Datum;
use crate::hash::fingerprint;
use crate::layer::{Builder, Form, Layer, PrimFields, Property, SpecId};
use crate::library::{FileId, LayerFile, Library};
use crate::time::Signal;

/// A set's layer if it gives any values, the files that it looked at, and its faults.
#[derive(Default)]
struct Stitched {
    layer: Option<Arc<LayerFile>>,
    files: Vec<FileId>,
    faults: Vec<String>,
}

/// By the fingerprints of their definitions, since many prims may name the same set.
#[derive(Default)]
pub struct Clips(Mutex<HashMap<u64, Arc<OnceLock<Stitched>>>>);

impl Clips {
    /// Adds the sets that a prim's own opinions define.
    pub(super) fn add(&self, library: &Library, index: &mut Index, arcs: &mut Arcs) {
        // From the weakest on, so that the places of the others hold.
        for set in definition::sets(index).into_iter().rev() {
            let (node, place) = set.anchor;
            let anchor = index[node].opinions[place].site.clone();
            let key =
                fingerprint((anchor.file.id, &anchor.variables, format!("{:?}", set.definition)));
            let slot = self.0.lock().entry(key).or_default().clone();
            let stitched = slot.get_or_init(|| {
                let mut stitched = Stitched::default();
                match set.definition {
                    Ok(set) => {
                        stitched.layer = Self::stitch(library, &anchor, &set, key, &mut stitched)
                    }
                    Err(fault) => stitched.faults.push(fault.to_string()),
                }
                stitched
            });
            arcs.uses.extend(stitched.files.iter().map(|&file| (file, Token::EMPTY)));
            arcs.problems
                .extend(stitched.faults.iter().map(|it| format!("clip set {}: {it}", set.name)));

            let Some(file) = stitched.layer.clone() else { continue };
            let spec = file.layer.root();
            let variables = anchor.variables.clone();
            let site = Site {
                file,
                time: anchor.time,
                variables,
                paths: anchor.paths.clone(),
                is_clips: true,
            };
            index.nodes[node].opinions.insert(place + 1, Opinion { site: Arc::new(site), spec });
        }
    }

    /// A layer whose root stands for the prim that has the set.
    fn stitch(
        library: &Library,
        anchor: &Site,
        set: &Definition,
        key: u64,
        notes: &mut Stitched,
    ) -> Option<Arc<LayerFile>> {
        let mut find = |asset: &str, may_lack: bool| {
            let asset = anchor
                .variables
                .evaluate(&asset.into())
                .map_err(|why| notes.faults.push(why.to_string()))
                .ok()?;
            let file = library.find(&anchor.file.location, &asset, &mut notes.files);
            if file.is_none() && !may_lack {
                let layer = anchor.file.location.name();
                notes.faults.push(format!("there is no file {asset} from {layer}; check the path"));
            }
            file
        };
        let clips =
            set.active.iter().map(|&(time, clip)| (time, find(&set.assets[clip], set.is_template)));
        let clips: Vec<_> = clips.filter(|(_, file)| file.is_some() || !set.is_template).collect();
        let manifest = set.manifest.as_ref().and_then(|asset| find(asset, false));
        let manifest = manifest.and_then(|file| {
            library.layer(&file).map_err(|error| notes.faults.push(error.to_string())).ok()
        });
        if set.is_template && clips.is_empty() {
            notes
                .faults
                .push(format!("there is no file such as {}; check the path", set.assets[0]));
        }
        let files = || clips.iter().filter_map(|(_, file)| file.as_ref());
        let first = files().next()?.clone();
        let start = fingerprint((key, manifest.as_ref().map(|file| file.checksum)));
        let checksum = files().fold(start, |all, file| fingerprint((all, file.version())));

        // A manifest says which attributes there are. Without one, all that have samples count.
        let prim = Path::new(&set.prim);
        let mut outline = Outline::default();
        let mut read = |file: &LayerFile, is_manifest| {
            file.layer.find(prim).inspect(|&spec| outline.add(&file.layer, spec, is_manifest));
        };
        let clip_set = ClipSet::new(clips.clone(), set, library.cache.clone());
        match &manifest {
            Some(manifest) => read(manifest, true),
            None => (0..clips.len())
                .filter_map(|clip| clip_set.layer(clip))
                .for_each(|it| read(&it, false)),
        }
        let mut builder = Builder::default();
        outline.build(Token::EMPTY, prim, &(Arc::new(clip_set), checksum), &mut builder);
        let location = first.location.clone();
        Some(Arc::new(LayerFile { id: first.id, location, layer: builder.finish(), checksum }))
    }
}

/// The prims and attributes that a set gives values to.
#[derive(Default)]
struct Outline {
    /// Each with the value for clips that lack it, and whether it is an asset.
    attributes: HashMap<Token, (usize, Option<Datum>, bool)>,
    children: HashMap<Token, Outline>,
}

impl Outline {
    fn add(&mut self, layer: &Layer, spec: SpecId, is_manifest: bool) {
        for (name, property) in
            layer.properties(spec).filter(|it| is_manifest || it.1.samples().is_some())
        {
            let fallback = match property.value() {
                Some(Signal::Constant(default)) if is_manifest => Some(default.clone()),
                _ => None,
            };
            let rank = self.attributes.len();
            self.attributes.entry(name).or_insert((rank, fallback, property.is_asset()));
        }
        for &child in layer.children(spec) {
            self.children.entry(layer.spec(child).name).or_default().add(layer, child, is_manifest);
        }
    }

    /// `prim` is its path in the clips. The set comes with its checksum.
    fn build(self, name: Token, prim: Path, set: &(Arc<ClipSet>, u64), builder: &mut Builder) {
        builder.open(name, PrimFields::default());
        let mut attributes = Vec::from_iter(self.attributes);
        attributes.sort_unstable_by_key(|(_, (rank, ..))| *rank);
        for (name, (_, fallback, is_asset)) in attributes {
            let track = Track { set: set.0.clone(), prim, name, fallback };
            let mut property = Property::default();
            property
                .set(Form::Samples, Some(Signal::sourced(fingerprint((set.1, prim, name)), track)));
            if is_asset {
                property.rare_mut().is_asset = true;
            }
            let place = builder.store(property);
            // The layers that it is made from were held to the limit.
            let _ = builder.attach(name, place);
        }
        let mut children = Vec::from_iter(self.children);
        children.sort_unstable_by_key(|(name, _)| name.as_str());
        children
            .into_iter()
            .for_each(|(name, child)| child.build(name, prim.child(name), set, builder));
        builder.close(0);
    }
}
