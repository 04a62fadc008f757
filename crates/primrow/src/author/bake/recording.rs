//! Plays frames, and keeps what the deformers make of each prim.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path as FilePath;

use primrow_bridge::Warning;
use primrow_deform::{read_deformed, seek};
use primrow_gpu::{Device, Submitter};
use primrow_runtime::Runtime;
use primrow_scene::{Container, Path, SceneView};

use super::attributes;
use super::instances::Instances;
use super::tracks::{Content, Frame, Spool, Tracks};
use crate::author::Monitor;
use crate::author::error::{Error, Result};
use crate::author::frames::Frames;
use crate::author::layer::{self, Attribute, Layer};
use crate::author::output::cannot_write;
use crate::{SceneFile, Setup};

/// The frames between two stops on the way to a distant clip.
const STRIDE: usize = 512;

/// What became of one prim.
#[derive(Default)]
pub struct BakedPrim {
    tracks: Tracks,
    /// Its data in the latest frame, if a deformer changed its topology.
    reshaped: Option<Container>,
}

/// The deformed prims of some frames.
pub struct Recording {
    pub prims: HashMap<Path, BakedPrim>,
    spool: Spool,
}

/// A scene on a device. Its simulations go on from one recording to the next.
pub struct Recorder<'a> {
    file: &'a SceneFile,
    runtime: Runtime,
    submitter: Submitter,
    pub monitor: &'a mut dyn Monitor,
    warned: HashSet<Warning>,
    warnings_version: u64,
    /// The prims of which all geometry is kept in every frame, deformed or not.
    pub whole_prims: Vec<Path>,
    /// The frames that have been played, and that are to be played in all.
    done: u32,
    total: u32,
}

impl<'a> Recorder<'a> {
    pub fn new(
        file: &'a SceneFile,
        setup: &Setup,
        device: &Device,
        total: u32,
        monitor: &'a mut dyn Monitor,
    ) -> Result<Self> {
        let runtime = setup.runtime(file.index(), device)?;
        report_progress(monitor, 0, total)?;
        Ok(Self {
            file,
            runtime,
            submitter: Submitter::new(device)?,
            monitor,
            warned: HashSet::new(),
            warnings_version: 0,
            whole_prims: Vec::new(),
            done: 0,
            total,
        })
    }

    /// Takes simulations toward the frame at `index`. They would start afresh after one long jump,
    /// and differ from those of a bake that plays every frame.
    pub fn approach(&mut self, frames: Frames, index: u32) -> Result<()> {
        for stop in (0..index).step_by(STRIDE) {
            self.file.set_time(frames.time(stop));
            let run = |runtime: &mut Runtime, submitter: &mut _| Ok(runtime.run(submitter)?);
            let waiting = |_| report_progress(self.monitor, self.done, self.total);
            seek(&mut self.runtime, &mut self.submitter, run, waiting)?;
        }
        Ok(())
    }

    /// Plays those of `frames` that have these `indices`, for the layer `output`.
    pub fn record(
        &mut self,
        frames: Frames,
        indices: Range<u32>,
        output: &FilePath,
    ) -> Result<Recording> {
        let scene = self.file.index();
        let mut spool = Spool::beside(output).map_err(cannot_write(output))?;
        let mut prims = HashMap::<_, BakedPrim>::new();
        let each_frame = indices.map(|index| Frame { index, time: frames.time(index) });

        for frame in each_frame.clone() {
            self.file.set_time(frame.time);
            let read =
                |runtime: &mut _, submitter: &mut _| Ok(read_deformed(runtime, submitter, 0.0)?);
            let waiting = |_| report_progress(self.monitor, self.done, self.total);
            let deformed = seek(&mut self.runtime, &mut self.submitter, read, waiting)?;

            let view = scene.view();
            let deformed = deformed.into_iter().map(|it| (it.path, (it.data, it.shape.is_some())));
            let whole =
                self.whole_prims.iter().map(|&path| (path, (authored(&*view, path), false)));
            let all: HashMap<_, _> = whole.chain(deformed).collect();
            for (path, (data, is_reshaped)) in all {
                let BakedPrim { tracks, reshaped } = prims.entry(path).or_default();
                let before = authored(&*view, path);
                let attributes = match self.whole_prims.contains(&path) {
                    true => layer::replaced(&data, &before),
                    false => layer::changed(&data, &before, is_reshaped),
                };
                for attribute in attributes {
                    tracks.add(attribute, frame, &mut spool).map_err(cannot_write(output))?;
                }
                *reshaped = is_reshaped.then_some(data);
            }
            drop(view);

            self.pass_on_warnings();
            self.done += 1;
            report_progress(self.monitor, self.done, self.total)?;
        }

        // A prim shows as authored in the frames in which its deformers are off.
        for frame in each_frame {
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

    /// A warning lasts as long as its cause, and is passed on only once.
    fn pass_on_warnings(&mut self) {
        let warnings = self.runtime.bridge().warnings();
        if std::mem::replace(&mut self.warnings_version, warnings.version()) != warnings.version() {
            for warning in warnings.list().into_iter().filter(|it| self.warned.insert(it.clone())) {
                self.monitor.warn(warning.path, &warning.message);
            }
        }
    }
}

fn report_progress(monitor: &mut dyn Monitor, done: u32, total: u32) -> Result<()> {
    monitor.progress(done, total).continue_value().ok_or(Error::Cancelled)
}

impl Recording {
    /// Writes an `over` for each baked prim, and for each other prim that has metadata to get.
    pub fn write(
        &self,
        layer: &mut Layer<'_>,
        content: Content,
        scene: &dyn SceneView,
        instances: &Instances,
    ) -> std::io::Result<()> {
        let with_metadata = layer.over_metadata.keys().map(|&path| (path, None));
        let is_over_scene = matches!(content, Content::All | Content::AllButSamples);
        let written = if is_over_scene { Instances::written } else { Instances::in_clips };
        let baked = self.prims.iter().map(|prim| (written(instances, *prim.0), Some(prim)));
        let mut overs: Vec<_> = with_metadata.chain(baked).collect();
        overs.sort_by_cached_key(|(path, _)| layer::in_order(*path));

        for (written, prim) in overs {
            let writer = layer.enter(written);
            let Some((&path, BakedPrim { tracks, reshaped })) = prim else { continue };
            if is_over_scene {
                attributes::switch_off(writer, &authored(scene, path), reshaped.is_some());
            }
            tracks.write(writer, content, &self.spool)?;
            if let Some(data) = reshaped.as_ref().filter(|_| is_over_scene) {
                attributes::replace_subsets(writer, data, &attributes::subsets(scene, path));
            }
        }
        Ok(())
    }

    /// The prims that have an attribute which they lack in `other`.
    pub fn prims_beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Path> + 'a {
        let is_covered = |path, prim: &BakedPrim| {
            other.prims.get(path).is_some_and(|other| other.tracks.covers(&prim.tracks))
        };
        self.prims.iter().filter(move |(path, prim)| !is_covered(*path, prim)).map(|it| *it.0)
    }
}

/// A prim's data before any deformer, or nothing if there is no such prim.
pub fn authored(scene: &dyn SceneView, path: Path) -> Container {
    scene.prim(path).map(|prim| prim.data.clone()).unwrap_or_default()
}
