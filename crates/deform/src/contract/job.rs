//! One link's inputs and output on the device.

use std::sync::Arc;

use primrow_bridge::ShapeId;
use primrow_gpu::Address;
use primrow_scene::{Container, Path, Token};

use super::channel::{Channel, Channels};
use super::memory::Scratch;

/// A position in a prim's chain, for [`Run::sample`](crate::Run::sample).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tap {
    pub(crate) path: Path,
    /// The links that come before it.
    pub(crate) links: usize,
}

/// Points on the device, at one position in a chain and at one time.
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
    /// Where in the chain they come from.
    pub tap: Tap,
    pub(crate) channels: Channels,
    /// Keeps the memory of the points and of the cage.
    pub(crate) _held: [Option<Arc<Scratch>>; 2],
}

impl Points {
    /// The latest [channel](Job::channel) of this name that a link on the way wrote.
    pub fn channel(&self, name: Token) -> Option<Address> {
        self.find(Channel::Named(name))
    }

    /// The latest array that a link on the way wrote to `channel`.
    pub(crate) fn find(&self, channel: Channel) -> Option<Address> {
        self.memory_of(channel).map(Scratch::address)
    }

    /// The same, if it has this size. A link in between may have changed the number of points.
    pub(crate) fn find_sized(&self, channel: Channel, words: u32) -> Option<Address> {
        self.memory_of(channel).filter(|memory| memory.words() == words).map(Scratch::address)
    }

    pub(crate) fn memory_of(&self, channel: Channel) -> Option<&Scratch> {
        self.channels.iter().rfind(|(own, _)| *own == channel).map(|(_, memory)| &**memory)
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
}
