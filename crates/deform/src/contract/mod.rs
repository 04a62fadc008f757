//! The contract between the chains and the deformers: what a deformer implements, and what it gets.
//!
//! Deformers don't know each other. On the device, a link passes arrays on in [`Channel`]s. On the
//! host, it tells later links what it has worked out through [`Exports`].

mod build;
mod channel;
mod erased;
mod exports;
mod job;
pub(crate) mod listed;
mod memo;
mod memory;
mod outcome;
mod request;
mod run;
mod upstream;

use std::any::Any;

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Result};
use primrow_scene::LocatorSet;

pub use build::Build;
pub(crate) use build::{Graph, InputError};
pub(crate) use channel::{Channel, Channels, StrandEffect};
pub(crate) use erased::{AnyDeformer, BoxedLink};
pub(crate) use exports::{Attachment, Exports, RestTarget, Skin, SkinBinding, SkinData, Widths};
pub use job::{Job, Points, Tap};
pub(crate) use memo::Memo;
pub(crate) use memory::Memory;
pub use memory::Scratch;
pub(crate) use outcome::{Outcome, Watched};
pub use request::{Order, Request};
pub use run::Run;
pub(crate) use run::{Evaluator, Replay, to_gpu_error};
pub use upstream::Upstream;
pub(crate) use upstream::{ChainView, LinkView};

/// A kind of link: skinning, hair, or your own. Add it with [`Deform::with`](crate::Deform::with).
///
/// Each mesh, curves or points prim has one chain of links, which starts from its authored points.
/// A link passes through three steps, each only when something that it depends on has changed:
///
/// 1. [`find`](Self::find) says which links a prim's data asks for, and in what [`Order`].
/// 2. [`build`](Self::build) checks the data and prepares the link, on the host.
/// 3. [`run`](Self::run) queues the work of many links on the device.
///
/// A link is built and run after the earlier links of its prim, and after all links of its
/// [inputs](Request::inputs). Links whose inputs form a cycle are left out, with a warning.
pub trait Deformer: Any + Send + Sync {
    /// All that one link keeps, on the host and on the device. It is dropped with its prim, and
    /// when the heap is lost; then it is built anew.
    type Link: Any + Send + Sync;

    /// Where this kind's own data lies, on the prims that it deforms or on others that it reads.
    ///
    /// Primvars, topology, implicit shapes and `apiSchemas` are always watched: leave them out.
    fn locators(&self) -> LocatorSet;

    /// Adds the links that `prim` asks for. Every gprim comes here, so return early.
    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>);

    /// Prepares one link. Calls run in parallel.
    ///
    /// It is called whenever the prim, an input or anything read through `cx` may have changed,
    /// which is every frame on an animated prim. So keep what still holds of `previous`, and call
    /// [`Build::unchanged`] if all does. An error becomes the prim's warning, and the chain runs
    /// without this link.
    fn build(
        &self,
        previous: Option<Self::Link>,
        cx: &mut Build<'_>,
    ) -> std::result::Result<Self::Link, String>;

    /// Queues the work of links that don't depend on each other, in shared dispatches, and returns
    /// its future. Upload a link's constant data on its first run.
    ///
    /// One frame may run a link several times, at several [offsets](Run::offset). Read animated
    /// values at that offset, and send them with [`Run::table`]: uploads come before all of a
    /// frame's dispatches, so a block can't be written twice.
    fn run(&self, jobs: &mut [Job<'_, Self::Link>], cx: &mut Run<'_>) -> Result<GpuFuture>;

    /// The heap is lost: drop whatever the deformer itself keeps there.
    fn reset(&self) {}

    /// Whether a link is passed on when its prim is renamed. Only primrow's own deformers say so.
    #[doc(hidden)]
    fn survives_renames(&self) -> bool {
        false
    }

    /// What a link tells later links on the host. Only primrow's own deformers implement this.
    #[doc(hidden)]
    fn exports(_link: &Self::Link) -> Option<&dyn Exports>
    where
        Self: Sized,
    {
        None
    }
}
