//! Runs links: those that changed, into what is drawn, or all that lead to a sample.

use std::sync::Arc;

use bevy_ecs::world::World;
use foldhash::{HashMap, HashSet};
use primrow_bridge::Gprim;
use primrow_gpu::{Address, Error, Gpu, Result};
use primrow_runtime::Geometry;
use primrow_scene::schema::primvars;
use primrow_scene::{DataSource, Path, SceneView};

use super::{Chains, sort};
use crate::contract::{
    BoxedLink, ChainView, Channels, Evaluator, Job, Memory, Points, Replay, Run, Scratch, Tap,
    to_gpu_error,
};

/// One pass over the chains, at one time.
pub(crate) struct Evaluation<'a> {
    gpu: &'a Gpu,
    pub scene: &'a dyn SceneView,
    pub geometry: &'a mut Geometry,
    pub chains: &'a mut Chains,
    /// The time, in time codes from the scene's current time.
    offset: f64,
    /// For a sample, its results so far, each under the tap that follows it. Otherwise the results
    /// are drawn, and the chains keep them.
    sample: Option<HashMap<Tap, Written>>,
}

/// What one link wrote, or the authored points that a chain starts from.
#[derive(Clone, Default)]
pub(super) struct Written {
    pub address: Address,
    /// None where the runtime or the chain owns the points.
    memory: Option<Arc<Scratch>>,
    channels: Channels,
}

impl Written {
    fn in_scratch(memory: Arc<Scratch>) -> Self {
        Self { address: memory.address(), memory: Some(memory), channels: Vec::new() }
    }
}

impl<'a> Evaluation<'a> {
    /// The pass whose results are drawn.
    pub fn live(
        gpu: &'a Gpu,
        scene: &'a dyn SceneView,
        geometry: &'a mut Geometry,
        chains: &'a mut Chains,
    ) -> Self {
        Self { gpu, scene, geometry, chains, offset: 0.0, sample: None }
    }

    /// A pass into scratch memory, `offset` time codes from the scene's current time.
    pub fn at(&mut self, offset: f64) -> Evaluation<'_> {
        let live = Evaluation::live(self.gpu, self.scene, self.geometry, self.chains);
        Evaluation { offset, sample: Some(HashMap::default()), ..live }
    }

    /// Runs what has changed since the last frame, and says whether anything had.
    pub fn run_changes(&mut self, world: &World) -> Result<bool> {
        let mut built = std::mem::take(&mut self.chains.built);
        sort(&mut built);
        for &path in &built {
            let chain = self.chains.chain_mut(path);
            chain.id = world.get::<Gprim>(chain.entity).and_then(Gprim::shape_id);
        }

        let mut has_run = false;
        self.chains.replay.frames_left = 0;
        for mut run in self.chains.schedule(built.iter().flat_map(|&p| self.chains.links_of(p))) {
            run.retain(|&link| self.decide(link));
            has_run |= !run.is_empty();
            self.run_links(&run)?;
        }
        if self.chains.replay.frames_left > 0 {
            // All that ran stays changed, so the next frame runs it again and the replay goes on.
            self.chains.built = built;
            self.chains.is_edited = true;
            return Ok(true);
        }
        for path in built {
            let chain = self.chains.chain_mut(path);
            chain.is_stale = false;
            for slot in &mut chain.slots {
                slot.is_changed = false;
                slot.must_run = false;
            }
        }
        Ok(has_run)
    }

    /// The points at `taps`. A sample first runs all that leads to them.
    pub fn run_to(&mut self, taps: &[Tap]) -> Result<Vec<Points>> {
        if self.sample.is_some() {
            for run in self.chains.schedule(self.chains.leading_to(taps).into_iter()) {
                self.run_links(&run)?;
            }
        }
        taps.iter().map(|&tap| self.points(tap)).collect()
    }

    /// Whether a link has to run, given that those it depends on have been decided.
    fn decide(&mut self, (path, index): (Path, usize)) -> bool {
        let has_moved = |Tap { path, links }| {
            let Some(chain) = self.chains.get(path) else { return false };
            chain.is_stale || chain.slots[..links].iter().any(|slot| slot.must_run)
        };
        let chain = &self.chains.by_path[path];
        let slot = &chain.slots[index];
        // When the runtime makes a shape anew, it forgets the points that the last writer drew and
        // the overlay of the last link.
        let is_drawn = chain.last_writer() == Some(index) || index + 1 == chain.slots.len();
        let has_lost_output =
            is_drawn && chain.id.is_some_and(|id| self.geometry.changed().contains(id.index()));
        let must_run = slot.is_built
            && (slot.is_changed
                || has_lost_output
                || has_moved(Tap { path, links: index })
                || slot.inputs().iter().any(|&input| has_moved(self.chains.end_of(input))));
        self.chains.chain_mut(path).slots[index].must_run = must_run;
        must_run
    }

    /// Runs links of one kind that don't depend on each other.
    fn run_links(&mut self, run: &[(Path, usize)]) -> Result<()> {
        let Some(&(path, index)) = run.first() else { return Ok(()) };
        let deformer = self.chains.by_path[path].slots[index].deformer;
        let deformer = self.chains.deformers[deformer].clone();

        // The links leave their slots, so that the deformer can sample the rest of the chains.
        let take =
            |&(path, index): &(Path, usize)| self.chains.chain_mut(path).slots[index].link.take();
        let mut links = run.iter().map(take).collect::<Option<Vec<_>>>().ok_or_else(|| {
            Error::Misuse("a link can sample only the points that lead to it".into())
        })?;
        let mut jobs = Vec::with_capacity(run.len());
        let mut outputs = Vec::with_capacity(run.len());
        for (&id, link) in run.iter().zip(&mut links) {
            let (job, output) = self.job(id, link)?;
            jobs.push(job);
            outputs.push(output);
        }
        let mut cx = Run {
            gpu: self.gpu,
            scene: self.scene,
            geometry: self.geometry,
            evaluator: self.chains,
            offset: self.offset,
            is_sample: self.sample.is_some(),
        };
        let (future, remains) = deformer.run(jobs, &mut cx)?;

        let ends = links.into_iter().zip(outputs).zip(remains);
        for (&(path, index), ((link, output), (data, channels))) in run.iter().zip(ends) {
            let chain = self.chains.chain_mut(path);
            let written = Written { channels, ..output };
            chain.slots[index].link = Some(link);
            chain.slots[index].job_data = data.is(&chain.data).then_some(data);
            match &mut self.sample {
                Some(sample) => drop(sample.insert(Tap { path, links: index + 1 }, written)),
                None => {
                    chain.slots[index].written = written;
                    chain.future = Some(future.clone());
                }
            }
        }
        Ok(())
    }

    fn job<'l>(
        &mut self,
        (path, index): (Path, usize),
        link: &'l mut BoxedLink,
    ) -> Result<(Job<'l, BoxedLink>, Written)> {
        let input = self.points(Tap { path, links: index })?;
        let others = self.chains.by_path[path].slots[index].inputs().to_vec();
        let inputs = others.into_iter().map(|other| self.points(self.chains.end_of(other)));
        let inputs = inputs.collect::<Result<_>>()?;

        let is_live = self.sample.is_none();
        let chain = self.chains.chain_mut(path);
        let data = chain.slots[index].job_data.take().unwrap_or_else(|| chain.data.clone());
        let shape = chain.id.filter(|_| is_live);
        let drawn = shape.filter(|_| chain.last_writer() == Some(index));
        let slot = &mut chain.slots[index];
        let is_changed = !is_live || slot.is_changed || slot.written.channels.is_empty();
        let count = slot.outcome.shape.as_ref().map_or(input.count, |shape| shape.point_count());
        let Written { memory, channels, .. } =
            if is_live { std::mem::take(&mut slot.written) } else { Written::default() };

        // The last link that moves points writes straight into what is drawn. The others keep
        // their results in scratch memory, so that a later link can run again without them.
        let mut output = Written::default();
        let mut bounds = 0;
        match (drawn, memory.filter(|memory| memory.words() == 3 * count)) {
            _ if !slot.writes() => {}
            (Some(id), _) if slot.outcome.grows_bounds => {
                let redirect = self.geometry.redirect_with_bounds(id).map_err(to_gpu_error)?;
                output.address = redirect.points;
                bounds = redirect.bounds;
            }
            (Some(id), _) => output.address = self.geometry.redirect(id).map_err(to_gpu_error)?,
            (None, Some(memory)) => output = Written::in_scratch(memory),
            (None, None) => {
                let memory = self.chains.memory.scratch(self.gpu, 3 * count)?;
                output = Written::in_scratch(Arc::new(memory));
            }
        }
        let written = output.clone();
        let output = output.address;
        let job = Job {
            link,
            path,
            data,
            input,
            inputs,
            output,
            count,
            bounds,
            shape,
            is_changed,
            channels,
        };
        Ok((job, written))
    }

    /// What the links before `tap` have written.
    fn points(&mut self, tap: Tap) -> Result<Points> {
        let mut points = Points {
            address: 0,
            count: 0,
            cage: 0,
            tap,
            channels: Vec::new(),
            _held: [None, None],
        };
        let Some(chain) = self.chains.get(tap.path) else { return Ok(points) };
        let Some(authored) = &chain.shape else { return Ok(points) };

        points.count = authored.point_count();
        // The latest points, and the latest that still have the authored number: each an address,
        // and the memory that keeps it valid.
        let mut last = None;
        let mut cage = None;
        let mut is_cage = true;
        for (index, slot) in chain.slots[..tap.links].iter().enumerate().filter(|s| s.1.is_built) {
            let written = match &self.sample {
                Some(sample) => &sample[&Tap { links: index + 1, ..tap }],
                None => &slot.written,
            };
            points.channels.extend(written.channels.iter().cloned());
            if slot.writes() {
                points.count =
                    slot.outcome.shape.as_ref().map_or(points.count, |s| s.point_count());
                is_cage &= points.count == authored.point_count();
                last = Some((written.address, written.memory.clone()));
                if is_cage {
                    cage.clone_from(&last);
                }
            }
        }

        let cage = match cage {
            Some(cage) => cage,
            None => self.authored(tap.path).map(|written| (written.address, written.memory))?,
        };
        let last = last.unwrap_or_else(|| cage.clone());
        Ok(Points { address: last.0, cage: cage.0, _held: [last.1, cage.1], ..points })
    }

    fn authored(&mut self, path: Path) -> Result<Written> {
        if let Some(sampled) = self.sampled_points(path)? {
            return Ok(sampled);
        }
        let chain = self.chains.chain_mut(path);
        let is_drawn = chain.end().is_some_and(|end| Arc::ptr_eq(end.shape, end.authored));
        let address = match (chain.id, chain.shape.as_ref().and_then(|shape| shape.points())) {
            (Some(id), _) if is_drawn => self.geometry.authored(id).map_err(to_gpu_error)?.points,
            (_, None) => 0,
            (_, Some(points)) => match &chain.authored {
                Some((id, block)) if *id == points.id() => block.address(),
                _ => chain.authored.insert((points.id(), self.gpu.upload(points)?)).1.address(),
            },
        };
        Ok(Written { address, ..Written::default() })
    }

    /// Animated points at a sample's time. The current ones stand in for any that don't fit.
    fn sampled_points(&mut self, path: Path) -> Result<Option<Written>> {
        let chain = &self.chains.by_path[path];
        let tap = Tap { path, links: 0 };
        let is_animated =
            || matches!(chain.data.source(primvars::POINTS), Some(DataSource::Sampled(_)));
        let Some(sample) = self.sample.as_mut().filter(|_| self.offset != 0.0 && is_animated())
        else {
            return Ok(None);
        };
        if let Some(written) = sample.get(&tap) {
            return Ok(Some(written.clone()));
        }

        let count = chain.shape.as_ref().map_or(0, |shape| shape.point_count() as usize);
        let points = chain.data.get_at(primvars::POINTS, self.offset).unwrap_or_default();
        if points.len() != count || !points.iter().all(|point| point.is_finite()) {
            return Ok(None);
        }
        let written = Written::in_scratch(Arc::new(Scratch::unpooled(self.gpu.upload(&points)?)));
        sample.insert(tap, written.clone());
        Ok(Some(written))
    }
}

impl Chains {
    /// The working links that `taps` depend on.
    fn leading_to(&self, taps: &[Tap]) -> HashSet<(Path, usize)> {
        let mut found = HashSet::default();
        let mut pending = taps.to_vec();
        while let Some(Tap { path, links }) = pending.pop() {
            let slots = self.get(path).map_or(&[][..], |chain| &chain.slots[..links]);
            for (index, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.is_built) {
                if found.insert((path, index)) {
                    pending.extend(slot.inputs().iter().map(|&input| self.end_of(input)));
                }
            }
        }
        found
    }
}

impl Evaluator for Chains {
    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    fn replay(&mut self) -> &mut Replay {
        &mut self.replay
    }

    fn sample(
        &mut self,
        gpu: &Gpu,
        scene: &dyn SceneView,
        geometry: &mut Geometry,
        taps: &[Tap],
        offset: f64,
    ) -> Result<Vec<Points>> {
        Evaluation::live(gpu, scene, geometry, self).at(offset).run_to(taps)
    }
}
