//! What a link sees while it runs.

use std::sync::Arc;

use bytemuck::Pod;
use glam::DMat4;
use primrow_gpu::{Address, Error, Gpu, Kernel, Result};
use primrow_runtime::{Geometry, Jobs};
use primrow_scene::{Path, SceneView, Token};

use super::channel::Channel;
use super::job::{Job, Points, Tap};
use super::memory::{Memory, Scratch};
use crate::transforms;

/// How simulations reach a distant time.
#[derive(Default)]
pub(crate) struct Replay {
    /// Whether a frame does a bounded piece of that work, and leaves the rest to the next ones.
    pub is_bounded: bool,
    /// Whether a frame does none of it, and shows hair as it is styled.
    pub is_suspended: bool,
    /// The simulated frames that this frame has left undone.
    pub frames_left: u64,
}

/// All chains, as a link sees them while it runs.
pub(crate) trait Evaluator: Send + Sync {
    fn memory(&mut self) -> &mut Memory;

    fn replay(&mut self) -> &mut Replay;

    /// Does the work of [`Run::sample`].
    fn sample(
        &mut self,
        gpu: &Gpu,
        scene: &dyn SceneView,
        geometry: &mut Geometry,
        taps: &[Tap],
        offset: f64,
    ) -> Result<Vec<Points>>;
}

/// A link's means to queue work.
pub struct Run<'a> {
    /// The heap and its queue.
    pub gpu: &'a Gpu,
    /// The scene.
    pub scene: &'a dyn SceneView,
    /// What is drawn. Change it only for a job that has a [`shape`](Job::shape).
    pub geometry: &'a mut Geometry,
    pub(crate) evaluator: &'a mut (dyn Evaluator + 'static),
    pub(crate) offset: f64,
    pub(crate) is_sample: bool,
}

impl Run<'_> {
    /// The time to deform for, in time codes from the scene's current time. It is 0 but in samples.
    pub fn offset(&self) -> f64 {
        self.offset
    }

    /// Whether the results go to scratch memory, and not to what is drawn.
    pub fn is_sample(&self) -> bool {
        self.is_sample
    }

    /// From one prim's space to another's, `offset` time codes from the scene's current time.
    pub fn transform(&self, from: Path, to: Path, offset: f64) -> DMat4 {
        transforms::between(self.scene, from, to, offset)
    }

    /// Runs all that leads to `taps`, `offset` time codes from the scene's current time, into
    /// scratch memory. The taps must be those of jobs' `input` or `inputs`.
    pub fn sample(&mut self, taps: &[Tap], offset: f64) -> Result<Vec<Points>> {
        self.evaluator.sample(self.gpu, self.scene, self.geometry, taps, offset)
    }

    /// Memory that only the device writes. Once dropped it is used again, even in this frame.
    pub fn scratch(&mut self, words: u32) -> Result<Scratch> {
        self.evaluator.memory().scratch(self.gpu, words)
    }

    pub(crate) fn replay(&mut self) -> &mut Replay {
        self.evaluator.replay()
    }

    /// The address of a copy of `values` that lasts for this frame. Values that a recent frame sent
    /// are not sent again.
    pub fn table<T: Pod>(&mut self, values: &[T]) -> Result<Address> {
        self.evaluator.memory().table(self.gpu, bytemuck::cast_slice(values))
    }

    /// Queues one dispatch for many pieces of work, each a row of parameters and a number of
    /// threads. The kernel includes `runtime/jobs.wgsl`, which tells each thread its row.
    pub fn dispatch<Row: Pod>(&mut self, kernel: &Kernel, work: &[(Row, u32)]) -> Result<()> {
        let mut jobs = Jobs::default();
        work.iter().for_each(|&(row, threads)| jobs.push(row, threads));
        jobs.dispatch_with(self.gpu, kernel, |words| self.table(words))
    }
}

impl<L> Job<'_, L> {
    /// Memory for an array that travels with the points, such as weights. Later links of the prim,
    /// and links that have it as an input, find it with [`Points::channel`].
    pub fn channel(&mut self, name: Token, words: u32, cx: &mut Run<'_>) -> Result<Address> {
        self.output_for(Channel::Named(name), words, cx)
    }

    /// Where the link writes `channel`. It keeps its memory from run to run while the size holds.
    pub(crate) fn output_for(
        &mut self,
        channel: Channel,
        words: u32,
        cx: &mut Run<'_>,
    ) -> Result<Address> {
        self.channels.retain(|(own, memory)| *own != channel || memory.words() == words);
        if let Some((_, memory)) = self.channels.iter().find(|(own, _)| *own == channel) {
            return Ok(memory.address());
        }
        let memory = cx.scratch(words)?;
        let address = memory.address();
        self.channels.push((channel, Arc::new(memory)));
        Ok(address)
    }
}

/// An error of [`Run::geometry`], which fails only as the device does.
pub(crate) fn to_gpu_error(error: primrow_runtime::Error) -> Error {
    match error {
        primrow_runtime::Error::Gpu(error) => error,
        other => Error::Misuse(other.to_string()),
    }
}
