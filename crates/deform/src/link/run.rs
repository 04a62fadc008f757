//! What a link sees while it runs.

use std::sync::Arc;

use bytemuck::Pod;
use glam::DMat4;
use primrow_bridge::ShapeId;
use primrow_gpu::{Address, Gpu, Kernel, Result};
use primrow_runtime::{Geometry, Jobs};
use primrow_scene::{Container, Path, SceneView, Token};

use crate::Scratch;
use crate::chain::{Chains, Sample};

pub(crate) type Channels = Vec<(Token, Arc<Scratch>)>;

/// A place in a prim's chain, for [`Run::sample`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tap {
    pub(crate) path: Path,
    /// The links that come before it.
    pub(crate) links: usize,
}

/// Points on the device, at one place in a chain and at one time.
///
/// Those of a sample last for as long as this value; the others, for the frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Points {
    /// Packed `vec3f`, 16-byte aligned and padded.
    pub address: Address,
    /// How many there are: none for an input that doesn't exist.
    pub count: u32,
    /// The points as they were before any link changed their number.
    pub cage: Address,
    /// The place that they come from.
    pub tap: Tap,
    pub(crate) channels: Channels,
    /// Keeps the memory of the points and of the cage.
    pub(crate) _held: [Option<Arc<Scratch>>; 2],
}

impl Points {
    /// The latest [channel](Job::channel) of this name that a link on the way wrote.
    pub fn channel(&self, name: Token) -> Option<Address> {
        self.channel_memory(name).map(Scratch::address)
    }

    /// The same, if it has this size.
    pub(crate) fn channel_of(&self, name: Token, words: u32) -> Option<Address> {
        self.channel_memory(name).filter(|memory| memory.words() == words).map(Scratch::address)
    }

    pub(crate) fn channel_memory(&self, name: Token) -> Option<&Scratch> {
        self.channels.iter().rfind(|channel| channel.0 == name).map(|channel| &*channel.1)
    }
}

/// One link to run.
#[non_exhaustive]
pub struct Job<'a, L> {
    /// What [`Deformer::build`](crate::Deformer::build) made.
    pub link: &'a mut L,
    /// The link's prim.
    pub path: Path,
    /// The prim's data.
    pub data: Container,
    /// What the earlier links left. Don't write to it.
    pub input: Points,
    /// The points of each of the request's inputs, after all their links.
    pub inputs: Vec<Points>,
    /// Where to write every one of `count` packed `vec3f`; null for a link that keeps its points.
    pub output: Address,
    /// The number of points that the link puts out.
    pub count: u32,
    /// For a link that [grows bounds](crate::Build::grow_bounds), the box; null if none is needed.
    pub bounds: Address,
    /// The prim's drawn shape, unless this run is for a sample.
    pub shape: Option<ShapeId>,
    /// False if the link's channels still hold their values, and only points have moved.
    pub is_changed: bool,
    pub(crate) channels: Channels,
}

impl<'a, L> Job<'a, L> {
    pub(crate) fn map<M>(self, convert: impl FnOnce(&'a mut L) -> &'a mut M) -> Job<'a, M> {
        Job {
            link: convert(self.link),
            path: self.path,
            data: self.data,
            input: self.input,
            inputs: self.inputs,
            output: self.output,
            count: self.count,
            bounds: self.bounds,
            shape: self.shape,
            is_changed: self.is_changed,
            channels: self.channels,
        }
    }

    /// Memory for an array that travels with the points, such as weights. Later links of the prim,
    /// and links that have it as an input, find it with [`Points::channel`].
    pub fn channel(&mut self, name: Token, words: u32, cx: &mut Run<'_>) -> Result<Address> {
        self.channels.retain(|(own, memory)| *own != name || memory.words() == words);
        if let Some((_, memory)) = self.channels.iter().find(|channel| channel.0 == name) {
            return Ok(memory.address());
        }
        let memory = cx.scratch(words)?;
        let address = memory.address();
        self.channels.push((name, Arc::new(memory)));
        Ok(address)
    }
}

/// A link's means to queue work.
pub struct Run<'a> {
    /// The heap and its queue.
    pub gpu: &'a Gpu,
    /// The scene.
    pub scene: &'a dyn SceneView,
    /// What is drawn. Change it only for a job that has a [`shape`](Job::shape).
    pub geometry: &'a mut Geometry,
    pub(crate) chains: &'a mut Chains,
    pub(crate) offset: f64,
    pub(crate) sample: Option<Sample>,
}

impl Run<'_> {
    /// The time to deform for, in time codes from the scene's current time. It is 0 but in samples.
    pub fn offset(&self) -> f64 {
        self.offset
    }

    /// Whether the results go to scratch memory, and not to what is drawn.
    pub fn is_sample(&self) -> bool {
        self.sample.is_some()
    }

    /// From one prim's space to another's, `offset` time codes from the scene's current time.
    pub fn transform(&self, from: Path, to: Path, offset: f64) -> DMat4 {
        crate::spaces::between(self.scene, from, to, offset)
    }

    /// Runs all that leads to `taps`, `offset` time codes from the scene's current time, into
    /// scratch memory. The taps must be those of jobs' `input` or `inputs`.
    pub fn sample(&mut self, taps: &[Tap], offset: f64) -> Result<Vec<Points>> {
        let gpu = self.gpu;
        let scene = self.scene;
        let geometry = &mut *self.geometry;
        let chains = &mut *self.chains;
        let sample = Some(Sample::default());
        Run { gpu, scene, geometry, chains, offset, sample }.evaluate_taps(taps)
    }

    /// Memory that only the device writes. Once dropped it is used again, even in this frame.
    pub fn scratch(&mut self, words: u32) -> Result<Scratch> {
        self.chains.memory.scratch(self.gpu, words)
    }

    /// The address of a copy of `values` that lasts for this frame. Values that a recent frame sent
    /// are not sent again.
    pub fn table<T: Pod>(&mut self, values: &[T]) -> Result<Address> {
        self.chains.memory.table(self.gpu, bytemuck::cast_slice(values))
    }

    /// Queues one dispatch for many pieces of work, each a row of parameters and a number of
    /// threads. The kernel includes `runtime/jobs.wgsl`, which tells each thread its row.
    pub fn dispatch<Row: Pod>(&mut self, kernel: &Kernel, work: &[(Row, u32)]) -> Result<()> {
        let mut jobs = Jobs::default();
        work.iter().for_each(|&(row, threads)| jobs.push(row, threads));
        jobs.dispatch_with(self.gpu, kernel, |words| self.table(words))
    }
}
