//! Plays a scene on the GPU, and writes what its deformers make of it.

mod attributes;
mod clips;
pub(super) mod instances;
mod recording;
mod tracks;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path as FilePath, PathBuf};

use primrow_formats::Format;
use primrow_gpu::Device;
use primrow_scene::schema::{globals, skel};
use primrow_scene::{Container, Path, SceneView};
use primrow_usd::write::{Metadata, Target};

use self::clips::Clips;
use self::instances::Instances;
use self::recording::{Recorder, Recording, authored};
use self::tracks::Content;
use super::Monitor;
use super::error::{Error, Result};
use super::frames::Frames;
use super::layer::{self, Anchor, Layer};
use super::output::{Outputs, cannot_write};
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
    /// Stores the frames in value clips of this many each, beside the layer: for `baked.usda`,
    /// `baked.clip-0001.usdc` and so on, with `baked.manifest.usdc`.
    pub clip_frames: Option<u32>,
    /// Writes only this one of those clips, counted from 1, so that several machines can share a
    /// bake. The layer and the manifest come with the first.
    pub clip: Option<u32>,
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
    /// The value clips of the whole range, if it has any.
    pub clips: u32,
    /// The files that were written.
    pub files: Vec<PathBuf>,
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
        let setup = Setup::default();
        Ok(Self { frames: None, setup, clip_frames: None, clip: None, name, file, variants })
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
        if let Some(length) = self.clip_frames {
            let clips = Clips::new(output, frames, length)?;
            return self.write_clips(&clips, &outputs, output, device, monitor);
        }
        if self.clip.is_some() {
            return Err(Error::Setting { name: "clip", expected: "set together with clip_frames" });
        }

        let mut recorder = Recorder::new(&self.file, &self.setup, device, frames.count(), monitor)?;
        let recording = recorder.record(frames, 0..frames.count(), output)?;
        self.write_layer(&recording, None, &outputs, output, recorder.monitor)?;
        Ok(BakeReport {
            prims: recording.prims.len(),
            frames,
            clips: 0,
            files: vec![output.into()],
        })
    }

    fn write_clips(
        &self,
        clips: &Clips<'_>,
        outputs: &Outputs,
        output: &FilePath,
        device: &Device,
        monitor: &mut dyn Monitor,
    ) -> Result<BakeReport> {
        let count = clips.count();
        let chosen = match self.clip {
            None => 0..count,
            Some(clip) if (1..=count).contains(&clip) => clip - 1..clip,
            Some(clip) => return Err(Error::NoClip { clip, count }),
        };
        let mut files = Vec::from_iter(chosen.clone().map(|clip| clips.file(clip)));
        if chosen.start == 0 {
            files.extend([clips.manifest(), output.into()]);
        }
        outputs.check(files.iter().cloned())?;
        Anchor::of(output)?.asset_path(&clips.manifest())?;

        let total = chosen.clone().map(|clip| clips.frames_of(clip).len() as u32).sum();
        let mut recorder = Recorder::new(&self.file, &self.setup, device, total, monitor)?;
        recorder.whole_prims = clips::switched_prims(&*self.file.index().view());
        recorder.approach(clips.frames, clips.frames_of(chosen.start).start)?;
        let mut first: Option<Recording> = None;
        for clip in chosen.clone() {
            let file = clips.file(clip);
            let recording = recorder.record(clips.frames, clips.frames_of(clip), &file)?;
            self.write_part(&recording, Content::Samples, outputs, &file, recorder.monitor)?;
            for prim in first.iter().flat_map(|first| recording.prims_beyond(first)) {
                let message = "the first clip lacks some of what is deformed later, which is \
                               left out; bake with no clips";
                recorder.monitor.warn(prim, message);
            }
            first.get_or_insert(recording);
        }

        // The layer comes last, so that it names no clip that is still to be written here.
        let first = first.expect("a range has a frame");
        if chosen.start == 0 {
            self.write_part(&first, Content::Names, outputs, &clips.manifest(), recorder.monitor)?;
            self.write_layer(&first, Some(clips), outputs, output, recorder.monitor)?;
        }
        Ok(BakeReport { prims: first.prims.len(), frames: clips.frames, clips: count, files })
    }

    /// Writes the layer that lies over the scene.
    fn write_layer(
        &self,
        recording: &Recording,
        clips: Option<&Clips<'_>>,
        outputs: &Outputs,
        output: &FilePath,
        monitor: &mut dyn Monitor,
    ) -> Result<()> {
        let index = self.file.index();
        let scene = &*index.view();
        let mut layer = Layer::create(outputs, output, &self.settings(scene), Some(&self.name))?;
        let instances = Instances::new(scene);
        layer.over_metadata = self.over_metadata(scene, &instances, recording);
        if let Some(clips) = clips {
            // Clips reach all that lies beneath their prim, but not into an instance.
            let holder = |&path: &Path| match instances.written(path) {
                written if written != path => Some(path),
                _ => path.ancestors().find(|it| it.depth() == 1),
            };
            for prim in HashSet::<_>::from_iter(recording.prims.keys().filter_map(holder)) {
                let written = instances.written(prim);
                let metadata = layer.over_metadata.remove(&written).unwrap_or_default();
                let metadata = clips.describe(metadata, instances.in_clips(prim))?;
                layer.over_metadata.insert(written, metadata);
            }
        }
        let content = if clips.is_some() { Content::AllButSamples } else { Content::All };
        recording.write(&mut layer, content, scene, &instances).map_err(cannot_write(output))?;
        layer.finish(monitor)
    }

    /// Writes a clip or the manifest.
    fn write_part(
        &self,
        recording: &Recording,
        content: Content,
        outputs: &Outputs,
        file: &FilePath,
        monitor: &mut dyn Monitor,
    ) -> Result<()> {
        let index = self.file.index();
        let scene = &*index.view();
        let mut layer = Layer::create(outputs, file, &self.settings(scene), None)?;
        let instances = Instances::new(scene);
        recording.write(&mut layer, content, scene, &instances).map_err(cannot_write(file))?;
        layer.finish(monitor)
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
