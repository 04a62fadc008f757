//! The stage that runs the chains.

use std::any::{Any, TypeId};
use std::sync::Arc;

use parking_lot::RwLock;
use primrow_bridge::{Bridge, Signature};
use primrow_gpu::GpuFuture;
use primrow_runtime::{Resolve, Result, Stage};
use primrow_scene::Path;

use crate::blend::Blend;
use crate::chain::{ChainManager, Chains};
use crate::displace::Displace;
use crate::display::Display;
use crate::fill::Fill;
use crate::sim::Simulation;
use crate::skin::Skinning;
use crate::strand_scale::StrandScale;
use crate::{Deformer, Hair, Kernels, Run, SampledPrim, Subdivision, WeightMaps};

/// The stage that deforms prims on the device. Add it before any stage that draws.
///
/// The default has all of primrow's own kinds of link. Its work is published under
/// [`Signature::DEFORMED`].
pub struct Deform {
    /// The bridge's manager builds the chains, and the stage runs them.
    pub(crate) chains: Arc<RwLock<Chains>>,
    was_reset: bool,
    shutter: Vec<f64>,
    samples: Vec<Vec<SampledPrim>>,
    /// A sample for the next frame alone, and what that frame made of it.
    pub(crate) wanted: Option<f64>,
    pub(crate) delivered: Vec<SampledPrim>,
}

impl Default for Deform {
    fn default() -> Self {
        let (chains, was_reset, shutter, samples, wanted, delivered) = Default::default();
        Self { chains, was_reset, shutter, samples, wanted, delivered }
            .with(Skinning::default())
            .with(Hair::default())
            .with(WeightMaps::default())
            .with(StrandScale::default())
            .with(Simulation::default())
            .with(Fill::default())
            .with(Blend::default())
            .with(Displace::default())
            .with(Kernels::default())
            .with(Subdivision::default())
            .with(Display)
    }
}

impl Deform {
    /// This stage with one more kind of link. It replaces a deformer of the same type.
    #[must_use]
    pub fn with<D: Deformer>(self, deformer: D) -> Self {
        {
            let kinds = &mut self.chains.write().kinds;
            match kinds.iter().position(|kind| (&**kind as &dyn Any).type_id() == TypeId::of::<D>())
            {
                Some(index) => kinds[index] = Arc::new(deformer),
                None => kinds.push(Arc::new(deformer)),
            }
        }
        self
    }

    /// The future of the last link that ran on a prim.
    pub fn future(&self, path: Path) -> Option<GpuFuture> {
        self.chains.read().get(path)?.future.clone()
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
}

impl Stage for Deform {
    fn register(&mut self, bridge: &mut Bridge) -> Result<()> {
        Ok(bridge.add_manager(ChainManager::new(self.chains.clone()))?)
    }

    fn resolve(&mut self, cx: &mut Resolve<'_>) -> Result<()> {
        let chains = &mut *self.chains.write();
        if std::mem::take(&mut self.was_reset) {
            chains.build_anew(cx.scene, cx.bridge.warnings_mut());
        }
        let is_edited = std::mem::take(&mut chains.is_edited);
        let must_sample = is_edited || self.samples.len() != self.shutter.len();
        if !must_sample && self.wanted.is_none() {
            return Ok(());
        }

        let gpu = cx.gpu;
        let scene = cx.scene;
        let geometry = &mut *cx.geometry;
        let mut run = Run { gpu, scene, geometry, chains, offset: 0.0, sample: None };
        let scope = gpu.scope("deform")?;
        let has_run = run.evaluate_changes(cx.world)?;
        drop(scope);

        if must_sample {
            self.samples.clear();
            let samples = self.shutter.iter().map(|&offset| run.sample_all(offset));
            self.samples = samples.collect::<primrow_gpu::Result<_>>()?;
        }
        if let Some(offset) = self.wanted.take() {
            self.delivered = run.sample_all(offset)?;
        }
        chains.memory.end_frame();
        if has_run || !self.samples.is_empty() {
            cx.publish(Signature::DEFORMED);
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.chains.write().drop_links();
        self.was_reset = true;
        (self.samples, self.delivered) = Default::default();
    }
}
