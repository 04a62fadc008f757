//! A runtime with primrow's own stages.

use std::sync::Arc;

use primrow_bridge::Purposes;
use primrow_deform::{Deform, Kernels, Subdivision};
use primrow_gpu::Device;
use primrow_runtime::{Options, Result, Runtime};
use primrow_scene::SceneIndex;

/// How to wire a [`Runtime`]. Start from the default, and set what you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The heap, the upload budget and previous points.
    pub options: Options,
    /// The purposes that are drawn: at first `default` and `render`.
    pub purposes: Purposes,
    /// How often subdivision surfaces are refined, unless they say so themselves.
    pub refine: u32,
    /// Whether the WGSL files that a scene names may run.
    pub allow_kernels: bool,
}

impl Setup {
    /// A runtime that keeps `scene` resident and deformed. To see it, add a stage that draws.
    pub fn runtime(&self, scene: Arc<dyn SceneIndex>, device: &Device) -> Result<Runtime> {
        let mut runtime = Runtime::new(scene, device, self.options)?;
        runtime.bridge_mut().set_purposes(self.purposes);
        runtime.add_stage(self.deform())?;
        Ok(runtime)
    }

    /// The stage that [`runtime`](Self::runtime) adds, to extend for a runtime of your own.
    pub fn deform(&self) -> Deform {
        Deform::default()
            .with(Subdivision::new(self.refine))
            .with(Kernels::default().allowing_files(self.allow_kernels))
    }
}
