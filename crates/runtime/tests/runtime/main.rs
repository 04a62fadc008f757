//! The runtime and the bridge, from notices to buffers.

mod bad_prims;
mod budget;
mod counts;
mod deformers;
mod history;
mod hosts;
mod large;
mod limits;
mod moving;
mod outputs;
mod prims;
mod shading;
mod streams;

use std::sync::Arc;

use primrow_gpu::{Device, Submitter};
use primrow_runtime::{Draw, Options, Runtime, Stats};
use primrow_scene::{Edit, RetainedScene, SceneIndex};

/// A scene, resident.
struct Rig {
    scene: Arc<RetainedScene>,
    runtime: Runtime,
    submitter: Submitter,
}

impl Rig {
    fn new(device: &Device) -> Self {
        Self::with(device, RetainedScene::new(), Options::default())
    }

    fn with(device: &Device, scene: Arc<RetainedScene>, options: Options) -> Self {
        let runtime = Runtime::new(scene.clone() as Arc<dyn SceneIndex>, device, options).unwrap();
        Self { scene, runtime, submitter: Submitter::new(device).unwrap() }
    }

    fn frame(&mut self) -> Stats {
        self.runtime.run(&mut self.submitter).unwrap();
        self.runtime.stats()
    }

    /// Edits the scene, and runs a frame.
    fn edit<T>(&mut self, change: impl FnOnce(&mut Edit<'_>) -> T) -> Stats {
        self.scene.edit(change);
        self.frame()
    }

    /// What is drawn, in an order that history plays no part in.
    fn draws(&mut self) -> Vec<Draw> {
        let mut draws = self.runtime.read_draws(&mut self.submitter).unwrap();
        draws.iter_mut().for_each(|draw| draw.row.shape = 0);
        draws.sort_by_cached_key(|draw| {
            let row: [u32; 20] = bytemuck::cast(draw.row);
            (draw.path.to_string(), row)
        });
        draws
    }

    fn paths(&mut self) -> Vec<String> {
        self.draws().iter().map(|draw| draw.path.to_string()).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.runtime.bridge().warnings().list().iter().map(ToString::to_string).collect()
    }

    fn assert_equals_a_fresh_load(&mut self, context: &str) {
        let device = self.runtime.gpu().device().clone();
        let mut fresh = Self::with(&device, self.scene.clone(), Options::default());
        fresh.frame();
        assert_eq!(self.paths(), fresh.paths(), "{context}");
        for (own, fresh) in self.draws().iter().zip(&fresh.draws()) {
            assert_eq!(own, fresh, "{context}");
        }
        assert_eq!(self.warnings(), fresh.warnings(), "{context}");
    }
}
