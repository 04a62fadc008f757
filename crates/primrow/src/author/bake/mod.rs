//! Plays a scene on the GPU, and writes what its deformers make of it.

mod attributes;
pub(super) mod instances;
mod tracks;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path as FilePath, PathBuf};

use primrow_deform::{read_deformed, seek};
use primrow_formats::Format;
use primrow_gpu::{Device, Submitter};
use primrow_scene::schema::{globals, skel};
use primrow_scene::{Container, Path, SceneView};
use primrow_usd::write::{Metadata, Target};

use self::instances::Instances;
use self::tracks::{Frame, Spool, Tracks};
use super::Monitor;
use super::error::{Error, Result};
use super::frames::Frames;
use super::layer::{self, Anchor, Attribute, Layer};
use super::output::cannot_write;
use crate::{OpenOptions, SceneFile, Setup};

/// Writes a layer over a USD scene with its deformed points, which any USD program shows.
///
/// The layer names the scene as its sublayer. It holds each deformed prim's points in the prim's
/// own space, and switches the prim's deformers off, so that nothing is deformed twice.
#[non_exhaustive]
pub struct Bake {
    /// The time codes to store. The default is each frame of the scene.
    pub frames: Option<Frames>,
    /// The purposes to bake, the level of subdivision, and whether the scene's kernels may run.
    pub setup: Setup,
    name: PathBuf,
    file: SceneFile,
    variants: Vec<(Path, String, String)>,
}

/// What a [`Bake`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakeReport {
    /// The number of prims that were deformed. With none, the layer changes nothing.
    pub prims: usize,
    /// The time codes that were stored.
    pub frames: Frames,
}

/// What became of one prim.
#[derive(Default)]
struct BakedPrim {
    tracks: Tracks,
    /// Its data in the latest frame, if a deformer changed its topology.
    reshaped: Option<Container>,
}

/// The deformed prims of all frames.
struct Recording {
    prims: HashMap<Path, BakedPrim>,
    spool: Spool,
}

impl Bake {
    /// Opens the scene to bake. The variants that `options` selects are written into the layer.
    pub fn open(file: impl Into<PathBuf>, options: &OpenOptions) -> Result<Self> {
        let name = file.into();
        if Format::of(&name).is_some() {
            return Err(Error::NotUsd(name));
        }
        let file = SceneFile::open(&name, options)?;
        let variants = options.variants.clone();
        Ok(Self { frames: None, setup: Setup::default(), name, file, variants })
    }

    /// Plays the frames on `device`, and writes the layer `output`.
    pub fn write(
        &self,
        output: impl AsRef<FilePath>,
        device: &Device,
        monitor: &mut dyn Monitor,
    ) -> Result<BakeReport> {
        let output = output.as_ref();
        let outputs = layer::guard(output, self.file.files())?;
        // A scene that the layer can't name is refused before the long work.
        Anchor::of(output)?.asset_path(&self.name)?;
        let frames = self.frames.map_or_else(|| self.all_frames(), Ok)?;
        let recording = self.record(frames, output, device, monitor)?;

        let index = self.file.index();
        let scene = &*index.view();
        let mut layer = Layer::create(&outputs, output, &self.settings(scene), Some(&self.name))?;
        let instances = Instances::new(scene);
        layer.over_metadata = self.over_metadata(scene, &instances, &recording);
        recording.write(&mut layer, scene, &instances).map_err(cannot_write(output))?;
        layer.finish(monitor)?;
        Ok(BakeReport { prims: recording.prims.len(), frames })
    }

    fn all_frames(&self) -> Result<Frames> {
        let timeline = self.file.timeline();
        let root = authored(&*self.file.index().view(), Path::ROOT);
        // Some exporters give their frame rate as the rate of time codes alone.
        let implied_rate =
            if (24.0..=120.0).contains(&timeline.rate) { timeline.rate } else { 24.0 };
        let step = timeline.rate / root.get(globals::FRAMES_PER_SECOND).unwrap_or(implied_rate);
        let first = timeline.start;
        let last = timeline.end.max(first);
        Frames::new(first..=last, step)
            .map_err(|cause| Error::SceneRange { range: format!("{first}:{last}:{step}"), cause })
    }

    /// Plays the frames, and keeps what the deformers make of each prim.
    fn record(
        &self,
        frames: Frames,
        output: &FilePath,
        device: &Device,
        monitor: &mut dyn Monitor,
    ) -> Result<Recording> {
        let scene = self.file.index();
        let mut runtime = self.setup.runtime(scene.clone(), device)?;
        let mut submitter = Submitter::new(device)?;
        let mut spool = Spool::beside(output).map_err(cannot_write(output))?;
        let mut prims = HashMap::<_, BakedPrim>::new();
        let mut warned = HashSet::new();
        let mut warnings_version = 0;
        let each_frame = || (0..).zip(frames.times()).map(|(index, time)| Frame { index, time });
        let report_progress = |monitor: &mut dyn Monitor, done| {
            monitor.progress(done, frames.count()).continue_value().ok_or(Error::Cancelled)
        };

        report_progress(monitor, 0)?;
        for frame in each_frame() {
            self.file.set_time(frame.time);
            let read =
                |runtime: &mut _, submitter: &mut _| Ok(read_deformed(runtime, submitter, 0.0)?);
            let waiting = |_| report_progress(monitor, frame.index);
            for prim in seek(&mut runtime, &mut submitter, read, waiting)? {
                let BakedPrim { tracks, reshaped } = prims.entry(prim.path).or_default();
                let before = authored(&*scene.view(), prim.path);
                for attribute in layer::changed(&prim.data, &before, prim.shape.is_some()) {
                    tracks.add(attribute, frame, &mut spool).map_err(cannot_write(output))?;
                }
                *reshaped = prim.shape.map(|_| prim.data);
            }

            // A warning lasts as long as its cause, and is passed on only once.
            let warnings = runtime.bridge().warnings();
            if std::mem::replace(&mut warnings_version, warnings.version()) != warnings.version() {
                for warning in warnings.list().into_iter().filter(|it| warned.insert(it.clone())) {
                    monitor.warn(warning.path, &warning.message);
                }
            }
            report_progress(monitor, frame.index + 1)?;
        }

        // A prim shows as authored in the frames in which its deformers are off.
        for frame in each_frame() {
            for (&path, prim) in prims.iter_mut().filter(|(_, prim)| prim.tracks.lacks(frame)) {
                self.file.set_time(frame.time);
                for attribute in Attribute::all(&authored(&*scene.view(), path)) {
                    let added = prim.tracks.add_missing(attribute, frame, &mut spool);
                    added.map_err(cannot_write(output))?;
                }
            }
        }
        Ok(Recording { prims, spool })
    }

    /// The scene's units and times, with the range of time narrowed to the frames that were chosen.
    fn settings(&self, scene: &dyn SceneView) -> Container {
        let settings = authored(scene, Path::ROOT);
        let Some(frames) = self.frames else { return settings };
        let first = frames.time(0);
        let last = frames.time(frames.count() - 1);
        settings.with(globals::START_TIME, first.min(last)).with(globals::END_TIME, first.max(last))
    }

    /// The inherits, variant selections and schemas that the layer needs besides its attributes.
    fn over_metadata(
        &self,
        scene: &dyn SceneView,
        instances: &Instances,
        recording: &Recording,
    ) -> HashMap<Path, Metadata> {
        let mut all = HashMap::<_, Metadata>::new();
        let mut amend = |path, change: &dyn Fn(Metadata) -> Metadata| {
            let metadata = all.entry(path).or_default();
            *metadata = change(std::mem::take(metadata));
        };
        for (instance, source) in instances.inherits(recording.prims.keys().copied()) {
            amend(instance, &|it| it.prepend("inherits", &[Target(&source.to_string())]));
        }
        let mut selections = HashMap::<_, BTreeMap<_, _>>::new();
        for (path, set, choice) in &self.variants {
            selections.entry(*path).or_default().insert(set.as_str(), choice.as_str());
        }
        for (path, chosen) in selections {
            amend(path, &|it| it.variants(&Vec::from_iter(chosen.clone())));
        }
        for &path in recording.prims.keys() {
            // Only a prim that has the schema can leave the skeleton that it inherits.
            if authored(scene, path).source(skel::SKINNING).is_some() {
                amend(instances.written(path), &|it| it.prepend("apiSchemas", &["SkelBindingAPI"]));
            }
        }
        all
    }
}

impl Recording {
    /// Writes an `over` for each baked prim, and for each other prim that has metadata to get.
    fn write(
        &self,
        layer: &mut Layer<'_>,
        scene: &dyn SceneView,
        instances: &Instances,
    ) -> std::io::Result<()> {
        let with_metadata = layer.over_metadata.keys().map(|&path| (path, None));
        let baked = self.prims.iter().map(|prim| (instances.written(*prim.0), Some(prim)));
        let mut overs: Vec<_> = with_metadata.chain(baked).collect();
        overs.sort_by_cached_key(|(path, _)| layer::in_order(*path));

        for (written, prim) in overs {
            let writer = layer.enter(written);
            let Some((&path, BakedPrim { tracks, reshaped })) = prim else { continue };
            attributes::switch_off(writer, &authored(scene, path), reshaped.is_some());
            tracks.write(writer, &self.spool)?;
            if let Some(data) = reshaped {
                attributes::replace_subsets(writer, data, &attributes::subsets(scene, path));
            }
        }
        Ok(())
    }
}

/// A prim's data before any deformer, or nothing if there is no such prim.
fn authored(scene: &dyn SceneView, path: Path) -> Container {
    scene.prim(path).map(|prim| prim.data.clone()).unwrap_or_default()
}
