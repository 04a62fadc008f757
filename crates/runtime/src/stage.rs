//! What plugs into a frame.

use std::any::Any;

use bevy_ecs::world::World;
use primrow_bridge::{Bridge, Signature};
use primrow_gpu::{Frame, Gpu, GpuFuture};
use primrow_scene::SceneView;

use crate::{Geometry, Result};

/// Work that runs in every frame: a deformer, a renderer, or a mirror of your own data.
///
/// All stages resolve, in the order they were added, and then all update. The bridge's dirty sets
/// hold throughout, and are cleared afterwards.
pub trait Stage: Any + Send + Sync {
    /// Adds the stage's managers and groups, and declares the prim types that it supports.
    fn register(&mut self, _bridge: &mut Bridge) -> Result<()> {
        Ok(())
    }

    /// Queues uploads and dispatches for what is dirty, and [publishes](Resolve::publish) them.
    fn resolve(&mut self, _cx: &mut Resolve<'_>) -> Result<()> {
        Ok(())
    }

    /// The signatures whose futures the device waits on before [`update`](Self::update).
    fn reads(&self) -> Signature {
        Signature::NONE
    }

    /// Draws or reads back.
    fn update(&mut self, _cx: &mut Update<'_>) -> Result<()> {
        Ok(())
    }

    /// Drops all that the stage holds on the device, which is gone after a failed frame or a move
    /// to another device. In the next frame every member of every group is dirty.
    fn reset(&mut self) {}
}

/// The work of one frame, each part under the signature of the data that it writes.
#[derive(Debug, Default)]
pub struct Futures(Vec<(Signature, GpuFuture)>);

impl Futures {
    /// The futures of work that writes any of `bits`.
    pub fn of(&self, bits: Signature) -> impl DoubleEndedIterator<Item = &GpuFuture> {
        self.0.iter().filter(move |entry| entry.0.intersects(bits)).map(|entry| &entry.1)
    }

    pub(crate) fn publish(&mut self, bits: Signature, gpu: &Gpu) {
        self.0.push((bits, gpu.future()));
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}

/// What a stage sees in resolve. Work that it queues runs after all that was queued before.
#[non_exhaustive]
pub struct Resolve<'a> {
    /// The world, equal to the scene.
    pub world: &'a mut World,
    /// Groups, managers and warnings.
    pub bridge: &'a mut Bridge,
    /// The scene, in the state that the world shows.
    pub scene: &'a dyn SceneView,
    /// The heap and its queue.
    pub gpu: &'a Gpu,
    /// Where each shape's arrays are.
    pub geometry: &'a mut Geometry,
    /// What has been published so far.
    pub futures: &'a mut Futures,
}

impl Resolve<'_> {
    /// Publishes the work queued so far as the future of `bits`, and returns that.
    pub fn publish(&mut self, bits: Signature) -> GpuFuture {
        self.futures.publish(bits, self.gpu);
        self.gpu.future()
    }
}

/// What a stage sees in update.
#[non_exhaustive]
pub struct Update<'a> {
    /// The world, equal to the scene.
    pub world: &'a mut World,
    /// Groups, managers and warnings.
    pub bridge: &'a mut Bridge,
    /// The scene, in the state that the world shows.
    pub scene: &'a dyn SceneView,
    /// The open frame, which holds all that resolve queued.
    pub frame: &'a mut Frame,
    /// The tables to draw from.
    pub geometry: &'a Geometry,
    /// All that was published in resolve.
    pub futures: &'a Futures,
}
