//! What a link sees while it is built.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

use glam::DMat4;
use primrow_bridge::geometry::Shape;
use primrow_scene::{Container, Path, Prim, SceneView, Token};
use smallvec::SmallVec;

use crate::Request;
use crate::chain::{Chain, Chains, Slot};

/// A prim as some first links of its chain leave it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Upstream<'a> {
    /// The prim.
    pub path: Path,
    /// Its type.
    pub kind: Token,
    /// Its data, as authored.
    pub data: &'a Container,
    /// Its shape, as authored. [`Points::cage`](crate::Points::cage) has this topology.
    pub authored: &'a Arc<Shape>,
    /// The topology of the points. Its own points are not the deformed ones.
    pub shape: &'a Arc<Shape>,
    /// The prim in whose space the points lie.
    pub space: Path,
    slots: &'a [Slot],
}

impl<'a> Upstream<'a> {
    pub(crate) fn new(chain: &'a Chain, links: usize) -> Option<Self> {
        let path = chain.path;
        let slots = &chain.slots[..links];
        let authored = chain.shape.as_ref()?;
        let outcomes = || slots.iter().rev().map(|slot| &slot.outcome);
        let shape = outcomes().find_map(|outcome| outcome.shape.as_ref()).unwrap_or(authored);
        let space = outcomes().find_map(|outcome| outcome.space).unwrap_or(path);
        Some(Self { path, kind: chain.kind, data: &chain.data, authored, shape, space, slots })
    }

    /// The data that [`shape`](Self::shape) was read from.
    pub(crate) fn shape_data(&self) -> &'a Container {
        self.slots.iter().rev().find_map(|slot| slot.outcome.data.as_ref()).unwrap_or(self.data)
    }

    /// Those of the links that have type `L`, in order, each with its name.
    pub fn links<L: Any>(&self) -> impl Iterator<Item = (Token, &'a L)> + use<'a, L> {
        let typed = |slot: &'a Slot| Some((slot.request.name, slot.link.as_ref()?.downcast_ref()?));
        self.slots.iter().filter_map(typed)
    }

    /// The last of the links that has type `L`.
    pub fn link<L: Any>(&self) -> Option<&'a L> {
        self.links().last().map(|(_, link)| link)
    }
}

/// What one call of [`Deformer::build`](crate::Deformer::build) said. None carries over.
#[derive(Default)]
pub(crate) struct Outcome {
    pub shape: Option<Arc<Shape>>,
    pub data: Option<Container>,
    pub space: Option<Path>,
    pub keeps_points: bool,
    pub grows_bounds: bool,
    pub is_unchanged: bool,
    pub warnings: Vec<String>,
    pub watched_data: Watched,
    pub watched_transforms: Watched,
}

impl Outcome {
    /// Whether both say the same, but for whether the link is unchanged.
    pub fn repeats(&self, other: &Self) -> bool {
        let flow = |it: &Self| {
            (it.shape.as_ref().map(Arc::as_ptr), it.space, it.keeps_points, it.grows_bounds)
        };
        let is_same_data = match (&self.data, &other.data) {
            (Some(own), Some(other)) => own.is(other),
            (own, other) => own.is_none() && other.is_none(),
        };
        flow(self) == flow(other)
            && is_same_data
            && self.warnings == other.warnings
            && self.watched_data == other.watched_data
            && self.watched_transforms == other.watched_transforms
    }
}

/// The prims that a link reads. An animated link lists them in every frame, and most have few.
pub(crate) type Watched = SmallVec<[Path; 4]>;

/// A link's means to read the scene and to say what it does. Say it again in every build.
pub struct Build<'a> {
    /// The link's own prim, as the earlier links leave it.
    pub prim: Upstream<'a>,
    /// What was asked for.
    pub request: &'a Request,
    /// The scene. Changes to what is read here directly don't build the link again.
    pub scene: &'a dyn SceneView,
    pub(crate) chains: &'a Chains,
    pub(crate) outcome: Outcome,
}

impl<'a> Build<'a> {
    /// One of the request's inputs after all its links, or why there is none.
    pub fn input(&self, index: usize) -> Result<Upstream<'a>, String> {
        let path = *self.request.inputs.get(index).ok_or("an input is missing")?;
        let chain = self.chains.get(path);
        chain.and_then(|chain| Upstream::new(chain, chain.slots.len())).ok_or_else(|| {
            match self.scene.prim(path) {
                Some(_) => format!("{path} has no usable points"),
                None => format!("{path} does not exist"),
            }
        })
    }

    /// Any prim. The link is built again when it comes, goes or changes.
    ///
    /// The root has the current time, so reading it builds the link in every frame.
    pub fn watch(&mut self, path: Path) -> Option<Cow<'a, Prim>> {
        self.outcome.watched_data.push(path);
        self.scene.prim(path)
    }

    /// From one prim's space to another's, `offset` time codes from now. The root's space is the
    /// world. The link is built again when either moves.
    ///
    /// A move of both together changes no bit of it. It is not finite if `to` has no volume.
    pub fn transform(&mut self, from: Path, to: Path, offset: f64) -> DMat4 {
        self.outcome.watched_transforms.extend([from, to]);
        crate::spaces::between(self.scene, from, to, offset)
    }

    /// The offset of the scene's start time. All links are built anew if that time is edited.
    pub fn start_offset(&self) -> f64 {
        self.chains.start_time - self.chains.time
    }

    /// Says that the link does what it did before, so that it runs only if points that it reads
    /// have moved.
    pub fn unchanged(&mut self) {
        self.outcome.is_unchanged = true;
    }

    /// Says that the link's output has another topology, or other primvars: `shape`, which was read
    /// from `data`. Pass the same `Arc` for as long as they stay the same.
    pub fn set_shape(&mut self, shape: Arc<Shape>, data: Container) {
        (self.outcome.shape, self.outcome.data) = (Some(shape), Some(data));
    }

    /// Says that the link's output lies in the space of the prim at `path`.
    pub fn set_space(&mut self, path: Path) {
        self.outcome.space = Some(path);
    }

    /// Says that the link moves no point, and writes only [channels](crate::Job::channel).
    pub fn keep_points(&mut self) {
        self.outcome.keeps_points = true;
    }

    /// Says that the link's kernel grows [`Job::bounds`](crate::Job::bounds) around its points,
    /// with `runtime/group_bounds.wgsl`, which spares a pass over them.
    pub fn grow_bounds(&mut self) {
        self.outcome.grows_bounds = true;
    }

    /// Says what is wrong with a link that runs all the same.
    pub fn warn(&mut self, message: impl Display) {
        self.outcome.warnings.push(message.to_string());
    }
}
