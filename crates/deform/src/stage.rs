//! The stage that runs the chains.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use primrow_bridge::{Bridge, Signature, Warnings};
use primrow_gpu::{Address, Error, GpuFuture};
use primrow_runtime::{Resolve, Result, Runtime, Stage};
use primrow_scene::Path;

use crate::chain::{ChainManager, Chains, Evaluation};
use crate::contract::{Deformer, Order};
use crate::deformers::{self, host_points};
use crate::sampled::{SampledPrim, sample_all};

/// The stage that deforms prims on the device. Add it before any stage that draws.
///
/// The default has all of primrow's own kinds of link. Its work is published under
/// [`Signature::DEFORMED`].
pub struct Deform {
    /// The bridge's manager builds the chains, and the stage runs them.
    chains: Arc<RwLock<Chains>>,
    pub(crate) host_inputs: host_points::Inputs,
    was_reset: bool,
    shutter: Vec<f64>,
    samples: Vec<Vec<SampledPrim>>,
    /// A sample for the next frame alone, and what that frame made of it.
    pub(crate) wanted: Option<f64>,
    pub(crate) delivered: Vec<SampledPrim>,
}

impl Default for Deform {
    fn default() -> Self {
        let host_inputs = host_points::Inputs::default();
        Self {
            chains: Arc::new(RwLock::new(Chains::new(deformers::built_in(host_inputs.clone())))),
            host_inputs,
            was_reset: false,
            shutter: Vec::new(),
            samples: Vec::new(),
            wanted: None,
            delivered: Vec::new(),
        }
    }
}

impl Deform {
    /// This stage with one more kind of link. It replaces a deformer of the same type.
    #[must_use]
    pub fn with<D: Deformer>(self, deformer: D) -> Self {
        self.chains.write().add_deformer(deformer);
        self
    }

    /// The future of the last link that ran on a prim.
    pub fn future(&self, path: Path) -> Option<GpuFuture> {
        self.chains.read().get(path)?.future.clone()
    }

    /// The strands of a groom that are simulated, or else those that it is filled from: where their
    /// points are until the next frame, and which of those make each strand.
    #[doc(hidden)]
    pub fn guides(&self, path: Path) -> Option<(Address, Vec<Range<u32>>)> {
        self.chains.read().get(path)?.guides()
    }

    /// Has each frame simulate a bounded piece of the way to a distant time, and returns the setting
    /// as it was. Hair shows unsimulated until no [frames are left](Self::frames_to_simulate).
    ///
    /// By default one frame goes all the way, which can take long enough for a driver to reset the
    /// device. The result has the same bits either way.
    pub fn set_bounded_replay(&mut self, is_bounded: bool) -> bool {
        std::mem::replace(&mut self.chains.write().replay.is_bounded, is_bounded)
    }

    /// Has frames show hair unsimulated, at no cost in simulation, until this is turned off again.
    /// Meanwhile there are always [frames left](Self::frames_to_simulate), so don't seek.
    #[doc(hidden)]
    pub fn suspend_simulation(&mut self, is_suspended: bool) {
        self.chains.write().replay.is_suspended = is_suspended;
    }

    /// The frames of simulation that a [bounded replay](Self::set_bounded_replay) has left undone.
    /// Run frames until there are none.
    pub fn frames_to_simulate(&self) -> u64 {
        self.chains.read().replay.frames_left
    }

    /// Has every frame also deform at these offsets, in time codes from its own time, for motion
    /// blur. Each costs as much as deforming everything once.
    pub fn set_shutter(&mut self, offsets: &[f64]) {
        self.shutter = offsets.to_vec();
        self.samples.clear();
    }

    /// For each offset of [`set_shutter`](Self::set_shutter), every deformed prim as of the last
    /// frame. The points stay on the device until the next.
    pub fn shutter_samples(&self) -> &[Vec<SampledPrim>] {
        &self.samples
    }

    pub(crate) fn of(runtime: &mut Runtime) -> primrow_gpu::Result<&mut Self> {
        runtime.stage_mut().ok_or_else(|| Error::Misuse("the runtime has no Deform stage".into()))
    }

    fn run_chains(&mut self, cx: &mut Resolve<'_>) -> Result<()> {
        let chains = &mut *self.chains.write();
        chains.has_started = true;
        if std::mem::take(&mut self.was_reset) {
            chains.build_anew(cx.scene, cx.bridge.warnings_mut());
        }
        let is_edited = std::mem::take(&mut chains.is_edited);
        let must_sample = is_edited || self.samples.len() != self.shutter.len();
        if !must_sample && self.wanted.is_none() {
            return Ok(());
        }

        let mut evaluation = Evaluation::live(cx.gpu, cx.scene, cx.geometry, chains);
        let scope = cx.gpu.scope("deform")?;
        let has_run = evaluation.run_changes(cx.world)?;
        drop(scope);

        // A sample would do the rest of a replay at once.
        let is_replaying = evaluation.chains.replay.frames_left > 0;
        if is_replaying {
            self.samples.clear();
        } else if must_sample {
            self.samples.clear();
            let samples = self.shutter.iter().map(|&offset| sample_all(&mut evaluation, offset));
            self.samples = samples.collect::<primrow_gpu::Result<_>>()?;
        }
        if let Some(offset) = self.wanted.take().filter(|_| !is_replaying) {
            self.delivered = sample_all(&mut evaluation, offset)?;
        }
        chains.memory.end_frame();
        if has_run || !self.samples.is_empty() {
            cx.publish(Signature::DEFORMED);
        }
        Ok(())
    }

    /// Lets go of the host's buffers, and of what it gave for prims that are not there.
    fn release_host_inputs(&self, warnings: &mut Warnings) {
        let chains = self.chains.read();
        let mut stray = None;
        self.host_inputs.write().retain(|&path, given| {
            let is_taken = chains.has_link(path, Order::HOST_POINTS);
            if std::mem::take(&mut given.is_unread) && !is_taken {
                stray = Some(path);
            }
            is_taken
        });
        let explain =
            |path| format!("the host gave points for {path}, which is no mesh, curves or points");
        warnings.set(Path::ROOT, "host points", stray.map(explain));
    }
}

impl Stage for Deform {
    fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        Ok(bridge.add_manager(ChainManager::new(self.chains.clone()))?)
    }

    fn resolve(&mut self, cx: &mut Resolve<'_>) -> Result<()> {
        let outcome = self.run_chains(cx);
        self.release_host_inputs(cx.bridge.warnings_mut());
        outcome
    }

    fn reset(&mut self) {
        self.chains.write().drop_links();
        self.was_reset = true;
        self.samples.clear();
        self.delivered.clear();
    }
}
