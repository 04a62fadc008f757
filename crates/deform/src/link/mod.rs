//! What a kind of link is, and what the chain gives it.

mod build;
mod run;

use std::any::Any;

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Result};
use primrow_scene::{LocatorSet, Path, Token};

pub use build::{Build, Upstream};
pub(crate) use build::{Outcome, Watched};
pub(crate) use run::Channels;
pub use run::{Job, Points, Run, Tap};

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
}

/// A link's place in its prim's chain. Lower goes first, and equals go in the order found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order(pub i32);

impl Order {
    /// Blend shapes and joints.
    pub const SKINNING: Self = Self(0);
    /// Strands are carried by their targets.
    pub const HAIR: Self = Self(1000);
    /// Carried strands swing.
    pub const SIMULATION: Self = Self(2000);
    /// Guides make or drive other strands.
    pub const GUIDES: Self = Self(3000);
    /// Refinement comes last.
    pub const SUBDIVISION: Self = Self(1 << 30);

    /// The place of the link that is `index`th among those whose order the scene states.
    pub const fn stated(index: u16) -> Self {
        Self(10_000 + index as i32)
    }
}

/// A link that a prim asks for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// Its place in the chain.
    pub order: Order,
    /// What tells it from the prim's other links of this kind.
    pub name: Token,
    /// The other gprims whose deformed points it reads.
    pub inputs: Vec<Path>,
}

impl Request {
    /// A link with no name and no inputs.
    pub fn new(order: Order) -> Self {
        Self { order, name: Token::EMPTY, inputs: Vec::new() }
    }

    /// This request with a [`name`](Self::name).
    #[must_use]
    pub fn named(self, name: Token) -> Self {
        Self { name, ..self }
    }

    /// This request with [`inputs`](Self::inputs).
    #[must_use]
    pub fn reading(self, inputs: &[Path]) -> Self {
        Self { inputs: inputs.to_vec(), ..self }
    }
}
