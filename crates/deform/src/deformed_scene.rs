//! A scene in which the deformers have done their work.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;
use parking_lot::{Mutex, RwLock};
use primrow_gpu::Submitter;
use primrow_runtime::{Result, Runtime};
use primrow_scene::schema::{curves, mesh, primvars};
use primrow_scene::{
    Array, Container, DataSource, Locator, LocatorSet, Notice, Observer, Observers, Path, Prim,
    Sampled, SceneIndex, SceneView, Value,
};

use crate::readback::{DEFORMERS, DeformedPrim, read_deformed};

/// What is replaced of a deformed prim, all of one moment so that it fits together.
const GEOMETRY: [Locator; 3] =
    [primvars::PRIMVARS.locator(), mesh::MESH.locator(), curves::CURVES.locator()];

type Results = Arc<HashMap<Path, Container>>;

/// A filter that gives deformed points to any consumer of scenes.
///
/// Each deformed prim has its points in its own space, the topology and primvars that go with
/// them, and no data of primrow's deformers, so that nothing deforms it twice. All else passes
/// through. The points are those of the last [`update`](Self::update).
///
/// ```
/// use primrow_deform::{Deform, DeformedScene};
/// use primrow_gpu::{Submitter, testing::TestDevice};
/// use primrow_runtime::{Options, Runtime};
///
/// let scene = primrow_scene::RetainedScene::new();
/// let device = TestDevice::new();
/// let mut runtime = Runtime::new(scene.clone(), &device, Options::default())?;
/// runtime.add_stage(Deform::default())?;
///
/// let deformed = DeformedScene::new(scene);
/// deformed.update(&mut runtime, &mut Submitter::new(&device)?, &[-0.25, 0.25])?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct DeformedScene {
    input: Arc<dyn SceneIndex>,
    results: RwLock<Results>,
    /// Keeps the input's notices and those of an update in order.
    notice_order: Mutex<()>,
    observers: Observers,
}

impl DeformedScene {
    /// Passes all of `input` through until the first update.
    pub fn new(input: Arc<dyn SceneIndex>) -> Arc<Self> {
        let scene = Arc::new(Self {
            input,
            results: RwLock::default(),
            notice_order: Mutex::default(),
            observers: Observers::default(),
        });
        scene.input.observers().add(&scene);
        scene
    }

    /// Runs `runtime`, which must be one of the input, waits for the device, and dirties the prims
    /// whose results changed. Call it after each edit or change of time.
    ///
    /// The points get a sample at each of the `shutter` offsets, besides the one at 0.
    pub fn update(
        &self,
        runtime: &mut Runtime,
        submitter: &mut Submitter,
        shutter: &[f64],
    ) -> Result<()> {
        let now = read_deformed(runtime, submitter, 0.0)?;
        let mut motions: HashMap<_, _> =
            now.iter().map(|prim| (prim.path, Motion(vec![(0.0, prim.points.clone())]))).collect();
        for &offset in shutter.iter().filter(|offset| offset.is_normal()) {
            for DeformedPrim { path, points, .. } in read_deformed(runtime, submitter, offset)? {
                motions.entry(path).and_modify(|motion| motion.insert(offset, points));
            }
        }

        let result = |DeformedPrim { path, data, .. }| match motions.remove(&path) {
            Some(motion) if motion.0.len() > 1 => {
                (path, data.with_source(primvars::POINTS, DataSource::Sampled(Arc::new(motion))))
            }
            _ => (path, data),
        };
        self.publish(Arc::new(now.into_iter().map(result).collect()));
        Ok(())
    }

    fn publish(&self, new: Results) {
        let _in_order = self.notice_order.lock();
        let old = std::mem::replace(&mut *self.results.write(), new.clone());

        let all = || LocatorSet::from_iter(GEOMETRY.into_iter().chain(DEFORMERS));
        let gone = old.keys().filter(|path| !new.contains_key(path)).map(|&path| (path, all()));
        let present = new.iter().map(|(&path, data)| {
            let differences = |old: &Container| {
                let differences = old.differences(data);
                let is_replaced = |at: &Locator| GEOMETRY.iter().any(|part| part.covers(*at));
                differences.iter().filter(is_replaced).collect()
            };
            (path, old.get(&path).map_or_else(all, differences))
        });
        let mut changes: Vec<_> = gone.chain(present).filter(|(_, at)| !at.is_empty()).collect();
        changes.sort_unstable_by_key(|change| change.0.index());

        let notices = changes.chunk_by(|a, b| a.1 == b.1).map(|run| Notice::Dirtied {
            paths: run.iter().map(|change| change.0).collect(),
            locators: run[0].1.clone(),
        });
        self.observers.notify(&notices.collect::<Vec<_>>());
    }
}

impl SceneIndex for DeformedScene {
    fn view(&self) -> Box<dyn SceneView + '_> {
        Box::new(View { input: self.input.view(), results: self.results.read().clone() })
    }

    fn observers(&self) -> &Observers {
        &self.observers
    }
}

impl Observer for DeformedScene {
    fn notify(&self, notices: &[Notice]) {
        let _in_order = self.notice_order.lock();
        // A prim that is replaced shows as authored until the next update.
        for notice in notices {
            let roots: foldhash::HashSet<Path> = match notice {
                Notice::Added(prims) => {
                    let mut results = self.results.write();
                    let results = Arc::make_mut(&mut results);
                    prims.iter().for_each(|(path, _)| drop(results.remove(path)));
                    continue;
                }
                Notice::Removed(roots) => roots.iter().copied().collect(),
                Notice::Renamed(moves) => moves.iter().flat_map(|&(from, to)| [from, to]).collect(),
                Notice::Dirtied { .. } => continue,
            };
            Arc::make_mut(&mut self.results.write())
                .retain(|path, _| !path.ancestors().any(|above| roots.contains(&above)));
        }
        self.observers.notify(notices);
    }
}

struct View<'a> {
    input: Box<dyn SceneView + 'a>,
    results: Results,
}

impl SceneView for View<'_> {
    fn prim(&self, path: Path) -> Option<Cow<'_, Prim>> {
        let prim = self.input.prim(path)?;
        let Some(result) = self.results.get(&path) else { return Some(prim) };
        let data = DEFORMERS.into_iter().fold(prim.data.clone(), |data, at| data.without(at));
        let data = GEOMETRY.into_iter().fold(data, |data, at| match result.source(at) {
            Some(source) => data.with_source(at, source.clone()),
            None => data.without(at),
        });
        Some(Cow::Owned(Prim { kind: prim.kind, data }))
    }

    fn children(&self, path: Path) -> Vec<Path> {
        self.input.children(path)
    }
}

/// Points at rising offsets. They move in straight lines between those, and stay beyond them.
#[derive(PartialEq)]
struct Motion(Vec<(f64, Array<Vec3>)>);

impl Motion {
    fn insert(&mut self, offset: f64, points: Array<Vec3>) {
        let index = self.0.binary_search_by(|sample| sample.0.total_cmp(&offset));
        if let Err(index) = index
            && points.len() == self.0[0].1.len()
        {
            self.0.insert(index, (offset, points));
        }
    }

    /// The last sample at or before `offset`, or else the first.
    fn before(&self, offset: f64) -> usize {
        self.0.partition_point(|sample| sample.0 <= offset).saturating_sub(1)
    }
}

impl Sampled for Motion {
    fn value(&self, offset: f64) -> Option<Value> {
        Some(Value::Vec3s(match &self.0[self.before(offset)..] {
            [(start, from), (end, to), ..] if *start < offset => {
                let share = ((offset - start) / (end - start)) as f32;
                from.iter().zip(to.iter()).map(|(from, to)| from.lerp(*to, share)).collect()
            }
            rest => rest.first()?.1.clone(),
        }))
    }

    fn sample_offsets(&self, interval: RangeInclusive<f64>) -> Vec<f64> {
        let rest = &self.0[self.before(*interval.start())..];
        let within = rest.partition_point(|sample| sample.0 < *interval.end());
        rest.iter().take(within + 1).map(|sample| sample.0).collect()
    }

    fn equals(&self, other: &dyn Sampled) -> bool {
        (other as &dyn std::any::Any).downcast_ref() == Some(self)
    }
}
