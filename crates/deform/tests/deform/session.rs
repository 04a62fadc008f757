//! A scene that can be played and edited, with a runtime on it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::DVec3;
use parking_lot::Mutex;
use primrow_deform::Deform;
use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Counters, Submitter};
use primrow_runtime::{Draw, Options, Runtime};
use primrow_scene::schema::globals;
use primrow_scene::{
    Container, DataSource, Locator, LocatorSet, Path, Prim, RetainedScene, Sampled, SceneIndex,
    Token, Value, traverse,
};

/// The time of one scene.
#[derive(Clone, Default)]
pub struct Clock(Arc<Mutex<f64>>);

struct Animated<F>(Clock, F);

impl<F: Fn(f64) -> Value + Send + Sync + 'static> Sampled for Animated<F> {
    fn value(&self, offset: f64) -> Option<Value> {
        let time = *self.0.0.lock() + offset;
        Some(self.1(time))
    }

    fn sample_offsets(&self, interval: RangeInclusive<f64>) -> Vec<f64> {
        vec![*interval.start(), *interval.end()]
    }
}

impl Clock {
    /// A leaf that is a function of the time.
    pub fn animate<T: Into<Value>>(
        &self,
        at: impl Fn(f64) -> T + Send + Sync + 'static,
    ) -> DataSource {
        DataSource::Sampled(Arc::new(Animated(self.clone(), move |time| at(time).into())))
    }
}

/// `prim` with any source at `locator`.
pub fn with(prim: Prim, locator: impl Into<Locator>, source: impl Into<DataSource>) -> Prim {
    Prim { data: prim.data.with_source(locator, source), ..prim }
}

pub struct Session {
    pub scene: Arc<RetainedScene>,
    pub clock: Clock,
    pub runtime: Runtime,
    pub submitter: Submitter,
    pub device: TestDevice,
}

impl Session {
    pub fn new() -> Self {
        Self::with(Deform::default(), Options::default())
    }

    pub fn with(deform: Deform, options: Options) -> Self {
        let scene = RetainedScene::new();
        let device = TestDevice::new();
        let mut runtime = Runtime::new(scene.clone(), &device, options).unwrap();
        runtime.add_stage(deform).unwrap();
        let submitter = Submitter::new(&device).unwrap();
        Self { scene, clock: Clock::default(), runtime, submitter, device }
    }

    pub fn add(&self, path: &str, prim: Prim) {
        self.scene.edit(|edit| edit.add(path, prim));
    }

    pub fn set(&self, path: &str, locator: impl Into<Locator>, source: impl Into<DataSource>) {
        self.scene.edit(|edit| edit.set_source(path, locator, source)).unwrap();
    }

    pub fn remove(&self, path: &str) {
        self.scene.edit(|edit| edit.remove(path));
    }

    pub fn data(&self, path: &str) -> Container {
        self.scene.view().prim(path.into()).unwrap().data.clone()
    }

    /// Changes the time, and dirties every leaf that depends on it.
    pub fn set_time(&self, time: f64) {
        *self.clock.0.lock() = time;
        let view = self.scene.view();
        let varying = traverse(&*view, Path::ROOT).map(|(path, prim)| {
            let mut locators = LocatorSet::default();
            find_sampled(&prim.data, &mut Vec::new(), &mut locators);
            (path, locators)
        });
        let varying: Vec<_> = varying.filter(|(_, locators)| !locators.is_empty()).collect();
        drop(view);
        self.scene.edit(|edit| {
            edit.set(Path::ROOT, globals::TIME, time).unwrap();
            varying.into_iter().for_each(|(path, locators)| edit.dirty([path].into(), locators));
        });
    }

    /// Runs a frame, and says what the device was sent.
    pub fn frame(&mut self) -> Counters {
        self.runtime.run(&mut self.submitter).unwrap();
        self.runtime.stats().device
    }

    /// Runs a frame, and reads back what it draws, in order of path.
    pub fn draws(&mut self) -> Vec<Draw> {
        self.frame();
        let mut draws = self.runtime.read_draws(&mut self.submitter).unwrap();
        draws.sort_by_key(|draw| draw.path.to_string());
        draws
    }

    pub fn draw(&mut self, path: &str) -> Draw {
        self.draws().into_iter().find(|draw| draw.path == path.into()).unwrap()
    }

    /// Runs a frame, and reads back one prim's points in the world.
    pub fn points(&mut self, path: &str) -> Vec<DVec3> {
        self.draw(path).world_points().collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.runtime.bridge().warnings().list().iter().map(ToString::to_string).collect()
    }

    /// Asserts that what is drawn and what is warned of are what a new runtime makes of the scene.
    pub fn assert_equals_a_fresh_load(&mut self, deform: Deform) {
        let played = (self.draws(), self.warnings());
        let mut fresh = Runtime::new(self.scene.clone(), &self.device, Options::default()).unwrap();
        fresh.add_stage(deform).unwrap();
        std::mem::swap(&mut self.runtime, &mut fresh);
        let loaded = (self.draws(), self.warnings());
        std::mem::swap(&mut self.runtime, &mut fresh);

        assert_eq!(played.1, loaded.1);
        let paths = |draws: &[Draw]| draws.iter().map(|draw| draw.path).collect::<Vec<_>>();
        assert_eq!(paths(&played.0), paths(&loaded.0));
        for (played, loaded) in played.0.iter().zip(&loaded.0) {
            let points = |draw: &Draw| draw.world_points().collect::<Vec<_>>();
            assert_close(&points(played), &points(loaded), 1e-6);
        }
    }
}

fn find_sampled(data: &Container, way: &mut Vec<Token>, found: &mut LocatorSet) {
    for (name, source) in data.iter() {
        way.push(name);
        match source {
            DataSource::Sampled(_) => found.insert(Locator::from_names(way)),
            DataSource::Container(inner) => find_sampled(inner, way, found),
            _ => {}
        }
        way.pop();
    }
}

#[track_caller]
pub fn assert_close(found: &[DVec3], expected: &[DVec3], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(found.distance(*expected) <= tolerance, "point {index}: {found}, not {expected}");
    }
}

pub fn widen(points: &[glam::Vec3]) -> Vec<DVec3> {
    points.iter().map(|point| point.as_dvec3()).collect()
}
