//! `bench load`: a file to its first frame, or a retained scene to the device.

use std::path::Path as FilePath;
use std::time::{Duration, Instant};

use primrow::bevy_ecs::world::World;
use primrow::glam::{DMat4, DVec3};
use primrow::gpu::{Device, Submitter};
use primrow::render::{Camera, Renderer, Settings, View};
use primrow::scene::schema::prim::XFORM;
use primrow::scene::{Edit, Path, Prim, RetainedScene, SceneIndex};
use primrow::{OpenOptions, SceneFile, Setup};
use serde::Serialize;

use crate::floor::floor;
use crate::phases::Timed;
use crate::{Cubes, Machine, PhaseTimes, Result, median_ms, peak_rss_mb};

const RUNS: usize = 5;

/// One cold load of a file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The prims in the scene.
    pub prims: usize,
    /// From opening the file until a 64×64 frame is finished, with the camera facing away.
    pub first_frame_ms: f64,
    /// The most memory that the process has held.
    pub peak_rss_mb: Option<f64>,
    /// The parts of that time.
    pub phases: PhaseTimes,
}

/// Loads a file once.
pub fn file(
    device: &Device,
    setup: &Setup,
    file: &FilePath,
    options: &OpenOptions,
) -> Result<FileReport> {
    let start = Instant::now();
    let mut timed = Timed::default();
    let file = SceneFile::open(file, options)?;
    let mut runtime = setup.runtime(file.index(), device)?;
    runtime.add_stage(Renderer::new(facing_away()))?;
    timed.frame(Some(("open", start)), &mut runtime, &mut Submitter::new(device)?)?;
    Ok(FileReport {
        machine: Machine::new(device),
        prims: runtime.bridge().prims().count(),
        first_frame_ms: timed.total_ms(),
        peak_rss_mb: peak_rss_mb(),
        phases: timed.phases(),
    })
}

/// A small picture from far beyond any scene, looking outward: every prim is tested and culled.
fn facing_away() -> Settings {
    let eye = DVec3::Z * 1e9;
    let mut settings = Settings::new([64, 64]);
    settings.view = View::Free(Camera::look_at(eye, eye + DVec3::Z, DVec3::Y, 0.5));
    settings
}

/// Medians over loads of a retained scene. Each time runs until all futures are done.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CubesReport {
    /// The hardware.
    #[serde(flatten)]
    pub machine: Machine,
    /// The cubes.
    pub prims: u32,
    /// From the first notice of the filled scene.
    pub bridge_ms: f64,
    /// Reading each input once, and writing each component and each byte for the device once, on
    /// as many threads.
    pub floor_ms: f64,
    /// The same load with one prim in each batch, run once.
    pub per_prim_ms: f64,
    /// After every prim is added again.
    pub reload_ms: f64,
    /// After the root moves.
    pub move_root_ms: f64,
    /// After the root is removed.
    pub remove_ms: f64,
    /// The most memory that the process held up to the end of the first load, the scene's included.
    pub peak_rss_mb: Option<f64>,
    /// The parts of `bridge_ms`.
    pub phases: PhaseTimes,
}

/// Loads, reloads, moves and removes generated cubes, each time in a new runtime.
pub fn cubes(device: &Device, setup: &Setup, cubes: Cubes) -> Result<CubesReport> {
    let prims = cubes.prims();
    let submitter = &mut Submitter::new(device)?;
    let add_all =
        |edit: &mut Edit<'_>| prims.iter().for_each(|(path, prim)| edit.add(*path, prim.clone()));
    let [mut load, mut reload, mut move_root, mut remove] = <[Timed; 4]>::default();
    let mut floors = Vec::new();
    let mut peak = None;

    for _ in 0..RUNS {
        let scene = RetainedScene::new();
        let runtime = &mut setup.runtime(scene.clone(), device)?;
        Timed::default().frame(None, runtime, submitter)?;

        scene.edit(add_all);
        load.frame(None, runtime, submitter)?;
        peak = peak.or_else(peak_rss_mb);
        floors.push(floor(&prims, cubes.distinct, load.upload_bytes() as usize));

        scene.edit(add_all);
        reload.frame(None, runtime, submitter)?;
        let moved = Prim::default().with(XFORM, DMat4::from_translation(DVec3::X));
        scene.edit(|edit| edit.update(Cubes::ROOT, moved));
        move_root.frame(None, runtime, submitter)?;
        scene.edit(|edit| edit.remove(Cubes::ROOT));
        remove.frame(None, runtime, submitter)?;
    }

    Ok(CubesReport {
        machine: Machine::new(device),
        prims: cubes.count,
        bridge_ms: load.total_ms(),
        floor_ms: median_ms(floors),
        per_prim_ms: median_ms(vec![one_by_one(device, setup, &prims, submitter)?]),
        reload_ms: reload.total_ms(),
        move_root_ms: move_root.total_ms(),
        remove_ms: remove.total_ms(),
        peak_rss_mb: peak,
        phases: load.phases(),
    })
}

/// Produces and applies a batch for each prim, and uploads at the end. Edits are not timed.
fn one_by_one(
    device: &Device,
    setup: &Setup,
    prims: &[(Path, Prim)],
    submitter: &mut Submitter,
) -> Result<Duration> {
    let scene = RetainedScene::new();
    let world = &mut World::new();
    let mut runtime = setup.runtime(scene.clone(), device)?;
    let mut total = Duration::ZERO;
    for (path, prim) in prims {
        scene.edit(|edit| edit.add(*path, prim.clone()));
        let start = Instant::now();
        let view = scene.view();
        if let Some(batch) = runtime.bridge_mut().produce(world, &*view) {
            runtime.bridge_mut().apply(batch, world, &*view);
        }
        total += start.elapsed();
    }
    let start = Instant::now();
    runtime.in_world(world, |runtime| runtime.run(submitter))?;
    submitter.finish()?;
    Ok(total + start.elapsed())
}
